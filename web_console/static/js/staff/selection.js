// Choosing many tickets of a list, what to do with them, and how that went.

import { isBlank, useTooLong, useWriting } from "../chat/composer.js";
import { count, counted } from "../format.js";
import { ticketLink } from "../route.js";
import { Confirm } from "../ui/confirm.js";
import { directed } from "../ui/directed.js";
import { html, useEffect, useRef, useSession, useState } from "../ui/preact.js";
import { Alert, useRequest } from "../ui/states.js";
import { Batch } from "./batch.js";
import { undecided } from "./commands.js";
import { Preview } from "./preview.js";

const MOST = 1_000;
const AFTERWARDS = { "": "Keep them, claimed by me", "hand-back": "Hand them back to the crew", close: "Close them" };

const tickets = (number) => counted(number, "ticket");

/** `chosen` has each ticket as it was when it was ticked, so that whatever comes on it later counts as unseen. */
export function useSelection(shown = []) {
  const [chosen, setChosen] = useState(new Map());
  const last = useRef();
  const set = (some, on) =>
    setChosen((before) => {
      const next = new Map(before);
      for (const ticket of some) {
        if (on) next.set(ticket.id, before.get(ticket.id) ?? ticket);
        else next.delete(ticket.id);
      }
      return next;
    });
  const toggle = (ticket, throughLast) => {
    const [here, there] = [ticket.id, last.current].map((id) => shown.findIndex((each) => each.id === id));
    const from = throughLast && there >= 0 ? there : here;
    set(shown.slice(Math.min(from, here), Math.max(from, here) + 1), !chosen.has(ticket.id));
    last.current = ticket.id;
  };
  return { shown, chosen, set, toggle, clear: () => setChosen(new Map()) };
}

async function allMatching(api, path) {
  const found = [];
  let cursor;
  do {
    const page = await api.get(`${path}&${new URLSearchParams({ limit: 100, ...(cursor && { cursor }) })}`);
    found.push(...page.tickets);
    cursor = page.cursor;
  } while (cursor && found.length < MOST);
  return found.slice(0, MOST);
}

/** `more` says that the list at `path` goes on past what is shown. */
export function SelectionBar({ selection: { shown, chosen, set, clear }, path, more, busy }) {
  const { api } = useSession();
  const [asking, setAsking] = useState(null);
  const request = useRequest();
  const all = shown.every(({ id }) => chosen.has(id));
  const selectMatching = () => request.run(async () => set(await allMatching(api, path), true));
  const start = (command, onDone) => {
    new Batch(api, [...chosen.values()], command, onDone).run();
    clear();
  };
  const ask = (name, label, applies) =>
    html`<button class="button small" disabled=${busy || request.busy || !applies} onClick=${() => setAsking(name)}>${label}</button>`;
  const queued = [...chosen.values()].some(({ handoff }) => handoff);
  const onClose = () => setAsking(null);
  return html`
    <div class="selection" role="group" aria-label="Selection">
      <label>
        <input type="checkbox" aria-label="Select all that are shown" checked=${all} indeterminate=${!all && chosen.size > 0} onChange=${() => (all ? clear() : set(shown, true))} />
        <span aria-live="polite">${chosen.size ? `${count(chosen.size)} selected` : "Select all"}${chosen.size >= MOST && ", and there may be more"}</span>
      </label>
      ${
        all &&
        more &&
        chosen.size <= shown.length &&
        html`<button class="link-button" onClick=${selectMatching}>${request.busy ? "Selecting…" : "Select all that match"}</button>`
      }
      ${chosen.size > 0 && html`<div class="buttons">${ask("answer", "Answer", true)}${ask("hand-back", "Hand back", queued)}</div>`}
      <${Alert} error=${request.error} />
    </div>
    ${asking === "answer" && html`<${Answer} chosen=${[...chosen.values()]} onStart=${start} onClose=${onClose} />`}
    ${
      asking === "hand-back" &&
      html`
        <${Confirm} title="Hand back ${tickets(chosen.size)}?" no="Cancel" yes="Hand them back" onYes=${() => start({ then: "hand-back" })} onClose=${onClose}>
          The crew answers what waits on each. A ticket that needs a person stays in the queue, and is listed.
        <//>
      `
    }
  `;
}

/** The words keep their id until they change, so sending them again reaches only those who have not had them. */
function Answer({ chosen, onStart, onClose }) {
  const { id, text, update } = useWriting("many");
  const [then, setThen] = useState("");
  const dialog = useRef();
  useEffect(() => dialog.current.showModal(), []);
  const drafts = chosen.filter((ticket) => undecided(ticket) && !ticket.awaiting_approval).length;
  const elsewhere = chosen.filter(({ handoff, transferred }) => !handoff || transferred).length;
  const tooLong = useTooLong(text);
  const send = () => {
    dialog.current.close();
    onStart({ reply: { id, text: text.trim() }, then }, () => update({ text: "" }));
  };
  return html`
    <dialog ref=${dialog} class="answer-many" aria-labelledby="answer-title" onClose=${onClose}>
      <h2 id="answer-title">Answer ${tickets(chosen.length)}</h2>
      <p class="muted">
        Each gets these words, untranslated, as your answer to all that its customer has asked.
        ${drafts > 0 && ` It discards the crew's draft on ${tickets(drafts)}.`}
        ${elsewhere > 0 && ` It brings ${tickets(elsewhere)} back from the crew, your helpdesk or being closed.`}
      </p>
      <textarea class="quote edit" dir="auto" aria-label="Reply to all of them" value=${text} onInput=${(event) => update({ text: event.target.value, id: crypto.randomUUID() })}></textarea>
      ${tooLong}
      ${!isBlank(text) && html`<${Preview} text=${text} />`}
      <label>
        Afterwards
        <select class="chip" value=${then} onChange=${(event) => setThen(event.target.value)}>
          ${Object.entries(AFTERWARDS).map(([value, label]) => html`<option value=${value}>${label}</option>`)}
        </select>
      </label>
      <div class="buttons">
        <button class="button" onClick=${() => dialog.current.close()}>Cancel</button>
        <button class="button primary" disabled=${isBlank(text) || Boolean(tooLong)} onClick=${send}>Send to ${count(chosen.length)}</button>
      </div>
    </dialog>
  `;
}

export function BatchReport({ batch }) {
  const { done, total, refused, running, stopping, reply, then, worthAnotherTry } = batch;
  const heading = useRef();
  // The button that began it, or stopped it, has gone.
  useEffect(() => void (document.activeElement === document.body && heading.current.focus()), [running]);
  const verbs = [reply && "answered", { "hand-back": "handed back", close: "closed" }[then]].filter(Boolean);
  const row = ({ ticket, why }) => html`
    <li key=${ticket.id}>
      <a href=${ticketLink(ticket.id)}><bdi>${directed(ticket.subject)}</bdi></a> <span class="muted">${why}</span>
    </li>
  `;
  return html`
    <section class="card batch" aria-label="Many tickets">
      <h2 ref=${heading} tabindex="-1" aria-live=${running ? "off" : "polite"}>${count(done)} of ${tickets(total)} ${verbs.join(" and ")}</h2>
      <div class="buttons">
        ${running && html`<button key="stop" class="button small" disabled=${stopping} onClick=${() => batch.stop()}>${stopping ? "Stopping…" : "Stop"}</button>`}
        ${!running && worthAnotherTry.length > 0 && html`<button class="button small" onClick=${() => batch.run()}>Go on with ${tickets(worthAnotherTry.length)}</button>`}
        ${!running && html`<button class="button small" onClick=${() => batch.dismiss()}>Done</button>`}
      </div>
      ${running && html`<progress aria-label="Progress" max=${total} value=${done + refused.length}></progress><p class="muted">Keep this tab open.</p>`}
      <${Alert} error=${batch.gaveUp && { message: "It stopped, because several tickets in a row failed." }} />
      ${refused.length > 0 && html`<h3>${tickets(refused.length)} to look at</h3><ul>${refused.map(row)}</ul>`}
    </section>
  `;
}
