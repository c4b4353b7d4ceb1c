// The words of a reply that waits, and the buttons that send, edit or discard it.

import { speakerOf } from "../chat/message.js";
import { count, moment } from "../format.js";
import { directed } from "../ui/directed.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useRef, useSession, useState } from "../ui/preact.js";
import { asked, runningTask } from "./commands.js";
import { EditField, SourceChoice } from "./editing.js";
import { Preview } from "./preview.js";
import { RelatedWords } from "./related.js";

/** How long a draft that comes up on an open ticket is in view before it can be decided. */
const NOTICE_MS = 2_000;
/** The buttons can cover this much of the window's foot. */
const BUTTONS_PX = 120;

const APPROVAL = { send: "Approve and send", run: "Approve and run", edit: "Edit the words", decline: "Decline" };
const DRAFT = { send: "Send draft", run: "Run and send", edit: "Edit draft", decline: "Discard" };

/** Give it a `key` of the handoff's id. `arrived` says that the ticket was opened before this reply was held. */
export function Decision({ conversation, commands, editing, actions, arrived }) {
  const { config } = useSession();
  const { ticket, reading } = conversation;
  const { id, held } = ticket.handoff;
  const { draft } = held;
  const [readThrough, setReadThrough] = useState(0);
  const [previewing, setPreviewing] = useState(false);
  const [words, noticed] = useNoticed(arrived);

  const labels = held.reason === "rollout" ? DRAFT : APPROVAL;
  const pending = actions.filter(({ state }) => state !== "done");
  const retry = pending.some(({ state }) => state === "failed");
  const asks = pending.findIndex(({ confirm, confirmed }) => confirm && !confirmed);
  const agreed = asks < 0 ? pending : pending.slice(0, asks);
  const awaited = draft.review === "approved" && agreed.some(({ state }) => state === "not_run") && !retry;
  const text = editing.text?.trim() ?? draft.text;
  const edited = text !== draft.text;
  const citations = draft.citations.filter(({ id }) => !editing.removed.includes(id));
  const since = conversation.transcript.filter(
    ({ number, role, related }) => number > held.questions.at(-1) && (role !== "notice" || related),
  );
  const wroteLast = since.findLast(({ role, related }) => role === "customer" || related)?.number ?? 0;
  const answered = asked(conversation, held.questions);
  const oneOfSeveral = answered.some(({ at }) => Date.parse(at) > Date.parse(ticket.handoff.opened_at));
  const leavesOpen =
    !draft.requested && ticket.questions.some((each) => each.needs_own_reply && held.questions.includes(each.number));
  const outgoing = !pending.length && runningTask(conversation) === "draft";
  const limit = config.max_message_chars;
  const cannotDecide =
    ticket.obstacles.approval ||
    (outgoing && "The crew is drafting a reply to the latest message, which will replace this.") ||
    (!noticed && "This has just come up. Read it first.");
  const cannotApprove =
    cannotDecide ||
    (wroteLast > readThrough && "To send it, first read what the customer has written.") ||
    (draft.missing_actions !== false && !edited && "To send it, first change the words.") ||
    (edited && !text && "To send it, write some words.") ||
    (edited && [...text].length > limit && `The limit is ${count(limit)} characters.`);
  const onTurningDown = awaited
    ? `${labels.decline} tells the customer that their request was declined. Withdraw tells them nothing.`
    : `${retry ? "Withdraw" : labels.decline} runs nothing, and tells the customer nothing.`;
  const onSending = "The crew passed this to a person, so it will still wait for a reply of your own.";
  const hints = [cannotApprove || (leavesOpen && onSending), pending.length > 0 && !cannotDecide && onTurningDown];
  const hint = hints.filter(Boolean).join(" ");

  const decide = (body, onDone) => () => commands.run("approval", { body: { handoff: id, ...body }, onDone });
  const without = draft.citations.filter((each) => !citations.includes(each)).map(({ id }) => id);
  const edit = { text: edited ? text : undefined, without_citations: without };
  const approve = decide({ approve: true, ...edit }, editing.discard);
  const turnDown = (label, withdraw) =>
    html`<button class="button" disabled=${Boolean(cannotDecide)} onClick=${decide({ approve: false, withdraw })}>${label}</button>`;
  const beginEdit = () => {
    editing.caret.current = { name: editing.name, at: draft.text.length };
    editing.write(draft.text);
    setPreviewing(false);
  };
  const confirm = (number) => {
    setReadThrough(number);
    if (number) reading.confirm(number);
  };
  const editor = html`
    <${EditField} key=${editing.name} edit=${editing} label="Words of the held reply" />
    ${draft.citations.length > 0 && html`<${SourceChoice} edit=${editing} citations=${draft.citations} />`}
  `;
  return html`
    ${oneOfSeveral && answered.map((message) => html`<${Answering} key=${message.number} message=${message} />`)}
    <div class="deciding">
      <div class="held-words" ref=${words}>
        <header>
          <h3>${pending.length ? "Held words, sent only once every action is done" : "Held words, not yet sent"}</h3>
          ${
            editing.text !== null &&
            html`<button class="link-button" aria-pressed=${previewing} onClick=${() => setPreviewing(!previewing)}>Preview the edit</button>`
          }
        </header>
        ${
          draft.missing_actions !== false &&
          html`<p class="caution"><${Icon} name="alert" />These words may speak of an action that will not run.</p>`
        }
        ${editing.text === null || previewing ? html`<${Words} text=${text} citations=${citations} />` : editor}
        ${draft.translation && html`<${Translation} text=${draft.translation} edited=${edited} />`}
      </div>
      ${wroteLast > 0 && html`<${WrittenSince} since=${since} customer=${ticket.customer} read=${readThrough >= wroteLast} onRead=${confirm} />`}
      <div class="decide">
        <div class="buttons" aria-busy=${Boolean(commands.running)}>
          <button class="button primary" disabled=${Boolean(cannotApprove)} onClick=${approve}>
            ${retry ? "Approve and retry" : asks === 0 ? "Approve and ask the customer" : pending.length ? labels.run : labels.send}
          </button>
          <button class="button" disabled=${editing.text !== null} onClick=${beginEdit}>${draft.text ? labels.edit : "Add words"}</button>
          ${!retry && turnDown(labels.decline)}
          ${(awaited || retry) && turnDown("Withdraw", true)}
          ${editing.text !== null && html`<button class="link-button" onClick=${editing.discard}>Cancel the edit</button>`}
        </div>
        ${hint && html`<p class="why-not">${hint}</p>`}
      </div>
    </div>
  `;
}

/** A ref for the words, and whether they have been on the screen long enough. A hidden pane or tab does not count. */
function useNoticed(arrived) {
  const element = useRef();
  const [noticed, setNoticed] = useState(!arrived);
  useEffect(() => {
    if (noticed) return;
    let timer;
    const observer = new IntersectionObserver(
      (entries) => {
        clearTimeout(timer);
        if (entries.at(-1).isIntersecting) timer = setTimeout(() => setNoticed(true), NOTICE_MS);
      },
      { rootMargin: `0px 0px -${BUTTONS_PX}px` },
    );
    observer.observe(element.current);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [noticed]);
  return [element, noticed];
}

const Words = ({ text, citations }) =>
  text
    ? html`<${Preview} text=${text} citations=${citations} />`
    : html`<p class="muted">There are none. The customer gets a receipt for each action.</p>`;

const Translation = ({ text, edited }) => html`
  <h3>A model's translation${edited && ", from before your edit"}, for you alone</h3>
  <blockquote class="asked plain" dir="auto">${directed(text)}</blockquote>
`;

const Answering = ({ message }) => html`
  <div>
    <h3>In answer to their message of ${moment(message.at)}</h3>
    <blockquote class="asked plain" dir="auto">${directed(message.text)}</blockquote>
  </div>
`;

/**
 * Quoted beside the buttons, since on a phone the chat is in another pane. It goes back to the first hold, because
 * whoever retries a failed action may not be the one who read these before.
 */
function WrittenSince({ since, customer, read, onRead }) {
  const who = since.some(({ role }) => role === "customer")
    ? "The customer has written"
    : "This has come on another ticket";
  return html`
    <div class="written-since" role="group" aria-label="Written since">
      <p class="caution"><${Icon} name="alert" />${who} since the crew drafted this.</p>
      ${since.map((message) =>
        message.related
          ? html`<${RelatedWords} key=${message.number} source=${message.related} />`
          : html`
          <blockquote key=${message.number} class="quote">
            <p class="plain" dir="auto">${message.text}</p>
            <p class="why-not">${speakerOf(message, customer.name)} · ${moment(message.at)}</p>
          </blockquote>
        `,
      )}
      <label>
        <input type="checkbox" checked=${read} onChange=${() => onRead(read ? 0 : since.at(-1).number)} />
        I have read this
      </label>
    </div>
  `;
}
