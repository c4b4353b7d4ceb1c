// Where staff write replies, notes and hints. Each keeps its own words, so that a change of tab cannot send a note to a customer.

import { isBlank, touchScreen, useFittedHeight, useTooLong } from "../chat/composer.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useSession, useState } from "../ui/preact.js";
import { Alert, useRequest } from "../ui/states.js";
import { say } from "../words.js";
import { reach } from "./channels.js";
import { runningTask, undecided } from "./commands.js";
import { SavedReplies } from "./playbook/saved-replies.js";
import { Preview } from "./preview.js";

const MODIFIER = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
const ICONS = { "as-note": "lock", "as-hint": "spark" };
const LEAVES_LATER_ONES = "This was written before their latest message, which will still wait for an answer.";

export function ReplyComposer({ conversation, writing, tabs }) {
  const { ticket, sending } = conversation;
  const { config } = useSession();
  const [choosing, setChoosing] = useState(false);
  const refused = ticket?.obstacles.replies;
  if (refused && !writing.text) return html`<div class="composer">${tabs}<p class="hint alone">${refused}</p></div>`;
  const answers = (writing.text && writing.answers) || undefined;
  const later = answers && ticket?.questions.some(({ number }) => number > answers);
  const effects = [later ? LEAVES_LATER_ONES : effectOfReplying(ticket), ticket && reach(ticket, config.email)];
  const send = (text) => {
    sending.send(text, "staff", [], answers);
    writing.update({ text: "", answers: null });
  };
  const update = ({ text }) => writing.update({ text, answers: text && answers });
  const insert = (text) => {
    setChoosing(false);
    update({ text: [writing.text.trimEnd(), text].filter(Boolean).join("\n\n") });
    writing.field.current.focus();
  };
  const tools = html`
    ${later && html`<button type="button" class="link-button" onClick=${() => writing.update({ answers: null })}>It answers everything</button>`}
    <button type="button" class="link-button" aria-expanded=${choosing} onClick=${() => setChoosing(!choosing)}>Saved replies</button>
  `;
  return html`
    <${Editor} writing=${{ ...writing, update }} label="Reply to the customer" verb="Send" hint=${refused || effects.filter(Boolean).join(" ")} blocked=${refused || sending.outbox} tabs=${tabs} tools=${tools} onSend=${send}>
      ${choosing && html`<${SavedReplies} onChoose=${insert} />`}
    <//>
  `;
}

function effectOfReplying(ticket) {
  if (ticket?.status === "closed") return "Replying reopens the ticket.";
  if (!ticket?.handoff) return "Replying takes the ticket over from the crew.";
  if (ticket.transferred) return "Replying takes the ticket back from your helpdesk.";
  if (ticket.awaiting_approval) return "Replying leaves the actions waiting.";
  return undecided(ticket) && "Replying discards the crew's draft.";
}

/** A note keeps its id until its words change, so sending it again adds nothing. The words stay until it is on the ticket. */
export function NoteComposer({ conversation, writing, tabs }) {
  const request = useRequest();
  const added = conversation.notes.has(writing.id);
  useEffect(() => {
    if (!added) return;
    writing.update({ text: "", id: null });
    request.dismiss();
  }, [added, request.error]);
  const send = (text) => request.run(() => conversation.command("notes", { id: writing.id, text }));
  const update = ({ text }) => writing.update({ text, id: crypto.randomUUID() });
  return html`
    <${Alert} error=${request.error && { message: `The note was not confirmed. ${request.error.message}` }} />
    <${Editor} kind="as-note" writing=${{ ...writing, update }} label="Private note" verb="Add note" hint="Only staff see a note." frozen=${request.busy} tabs=${tabs} onSend=${send} />
  `;
}

/** Asks the crew for a draft. The hint stays, so that it can be changed for another. */
export function HintComposer({ conversation, writing, tabs, onDraft }) {
  const { ticket, turns } = conversation;
  const request = useRequest();
  const [id, setId] = useState(() => crypto.randomUUID());
  const latest = [...turns.values()].findLast((turn) => turn.request);
  useEffect(() => void (latest?.id.endsWith(id) && setId(crypto.randomUUID())), [latest?.id]);
  const ask = (hint) =>
    request.run(async () => {
      const { handoff } = await conversation.command("draft", {
        id,
        hint: hint || undefined,
        language: navigator.language,
      });
      if (handoff?.held?.draft.requested) onDraft();
    });
  const drafting = request.busy || runningTask(conversation) === "draft";
  const refused = ticket.obstacles.draft;
  const effect =
    ticket.handoff && !ticket.transferred ? "You read it before it is sent." : "This takes the ticket over.";
  const nothing = latest?.outcome && !latest.outcome.draft && { message: `No draft came. ${latest.outcome.detail}` };
  return html`
    <${Alert} error=${!drafting && (request.error ?? nothing)} />
    <${Editor} kind="as-hint" optional writing=${writing} label="What the draft should say (optional)" verb="Ask for a draft" hint=${refused || (drafting ? "The crew is drafting…" : effect)} blocked=${refused} frozen=${drafting} tabs=${tabs} onSend=${ask} />
  `;
}

/** Staff write in paragraphs, so Enter is a new line. */
function Editor({ kind = "", writing, label, verb, hint, blocked, frozen, optional, tabs, tools, onSend, children }) {
  const { text, field } = writing;
  const [previewing, setPreviewing] = useState(false);
  const tooLong = useTooLong(text);
  const ready = (optional || !isBlank(text)) && !tooLong && !blocked && !frozen;
  useEffect(() => {
    const typingElsewhere = document.activeElement.matches("input, textarea");
    if (!touchScreen() && document.hasFocus() && !typingElsewhere) field.current.focus({ preventScroll: true });
  }, []);
  useFittedHeight(writing);

  const submit = (event) => {
    event.preventDefault();
    if (!ready) return;
    onSend(text.trim());
    field.current.focus();
  };
  const onKeyDown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event);
  const onInput = (event) => writing.update({ text: event.target.value });
  return html`
    <form class="composer ${kind}" onSubmit=${submit}>
      <div class="composer-bar">
        ${tabs}
        <div class="tools">
          ${tools}
          <button type="button" class="link-button" aria-pressed=${previewing} onClick=${() => setPreviewing(!previewing)}>Preview</button>
        </div>
      </div>
      ${children}
      ${previewing && !isBlank(text) && html`<${Preview} text=${text} />`}
      ${hint && html`<p class="hint">${hint}</p>`}
      <div class="composer-row">
        <textarea
          ref=${field}
          rows="1"
          dir="auto"
          aria-label=${label}
          placeholder=${touchScreen() ? `${label}…` : `${label}… (${MODIFIER}+Enter)`}
          readonly=${frozen}
          value=${text}
          onInput=${onInput}
          onKeyDown=${onKeyDown}
        ></textarea>
        <button class="send" aria-label=${verb} title="${verb} (${MODIFIER}+Enter)" disabled=${!ready}>
          <${Icon} name=${ICONS[kind] ?? "send"} />
        </button>
      </div>
      ${tooLong}
    </form>
  `;
}
