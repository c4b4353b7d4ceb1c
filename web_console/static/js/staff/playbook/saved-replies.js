// The playbook's answers, for staff to insert in a reply. They are read when asked for, so they are never out of date.

import { html, useState } from "../../ui/preact.js";
import { Alert } from "../../ui/states.js";
import { useAnswer } from "../answer.js";
import { PATH } from "./draft.js";

export function SavedReplies({ onChoose }) {
  const { value, error } = useAnswer(PATH);
  const [sought, setSought] = useState("");
  const words = sought.toLowerCase().split(/\s+/);
  const fits = ({ question, text }) => words.every((word) => `${question} ${text}`.toLowerCase().includes(word));
  const found = value?.answers.filter(fits);
  const onKeyDown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault(); // It would send the reply.
    if (found?.length) onChoose(found[0].text);
  };
  const choice = ({ question, text }) =>
    html`<li><button type="button" title=${text} onClick=${() => onChoose(text)}><bdi>${question}</bdi></button></li>`;
  return html`
    <div class="saved-replies" role="group" aria-label="Saved replies">
      <input class="chip" type="search" aria-label="Find a saved reply" placeholder="Find…" onInput=${({ target }) => setSought(target.value)} onKeyDown=${onKeyDown} />
      <${Alert} error=${error} />
      ${found?.length === 0 && html`<p class="why-not">${value.answers.length ? "None has those words." : "A support lead adds them as the playbook's answers."}</p>`}
      <ul>${found?.map(choice)}</ul>
    </div>
  `;
}
