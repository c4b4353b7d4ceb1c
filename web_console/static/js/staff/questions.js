// What the customer is still owed, and the question before a ticket is let go without it.

import { moment } from "../format.js";
import { Confirm } from "../ui/confirm.js";
import { directed } from "../ui/directed.js";
import { html, useRef } from "../ui/preact.js";
import { asked, undecided } from "./commands.js";
import { Badge, REASONS } from "./labels.js";

const LATEST = 5;
const shortened = (text) => ([...text].length > 200 ? `${[...text].slice(0, 200).join("")}…` : text);

/** The open messages that are easily missed: not the latest alone, nor those that the draft on show already quotes. */
export function StillOpen({ conversation }) {
  const { ticket } = conversation;
  const drafted = undecided(ticket)?.questions ?? [];
  const quoted = ({ number, reason }) => drafted.includes(number) || (!reason && number > drafted.at(-1));
  const open = ticket.questions.filter((question) => !question.with_helpdesk && !quoted(question));
  const reasons = new Map(open.map(({ number, reason }) => [number, reason]));
  const messages = asked(conversation, reasons.keys());
  if (!messages.some(({ number }) => number !== ticket.latest?.number || drafted.length))
    return (
      ticket.needs === "reply" && ticket.handoff.held && html`<p class="caution">The customer still needs a reply.</p>`
    );
  const line = ({ number, text, at }) => {
    const reason = reasons.get(number);
    return html`
      <li key=${number}>
        <blockquote class="asked plain" dir="auto">${directed(text)}</blockquote>
        <p class="why-not">${moment(at)} ${REASONS[reason] && html`<${Badge} name="handoff">${REASONS[reason]}<//>`}</p>
      </li>
    `;
  };
  return html`
    <div class="still-open" role="group" aria-label="Still to answer">
      <h3>Still to answer${messages.length > LATEST && `: the latest ${LATEST} of ${messages.length}`}</h3>
      <ul>${messages.slice(-LATEST).map(line)}</ul>
    </div>
  `;
}

/** It dismisses only what was there when it opened, whatever has come in behind it. */
export function Dismissal({ conversation, commands }) {
  const { latest: name, error } = commands;
  const seen = useRef(conversation.ticket.last_message).current;
  const confirmed = useRef(false);
  const unanswered = asked(conversation, error.unanswered).slice(-LATEST);
  const verb = name === "close" ? "close" : "hand back";
  const dismiss = () => {
    confirmed.current = true;
    commands.run(name, { query: { dismiss: true, seen } });
  };
  return html`
    <${Confirm} title="Leave the customer without an answer?" no="Keep it" yes="Dismiss and ${verb}" onYes=${dismiss} onClose=${() => confirmed.current || commands.dismiss()}>
      ${error.message} The history will show who dismissed it.
      ${unanswered.map(({ number, text }) => html`<span key=${number} class="asked plain" dir="auto">${directed(shortened(text))}</span>`)}
    <//>
  `;
}
