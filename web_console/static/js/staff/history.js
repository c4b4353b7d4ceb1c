// Who did what to the ticket, and when. What the chat and the trace already show has no line here.

import { counted, moment } from "../format.js";
import { html, useState } from "../ui/preact.js";
import { MAIL_FAILURES, transferName } from "./channels.js";
import { REASONS } from "./labels.js";

const LATEST = 5;

const who = ({ by }) => by?.name ?? "The service";
const did = (what) => (event) => `${who(event)} ${what}`;

const LINES = {
  "ticket.opened": did("opened the ticket"),
  "ticket.reopened": did("reopened the ticket"),
  "ticket.claimed": (event) =>
    `${who(event)} ${event.assignee ? `assigned the ticket to ${event.assignee.name}` : "claimed the ticket"}`,
  "ticket.linked": () => "A message that may be about this came on another ticket",
  "ticket.merged": (event, { id }) =>
    `${who(event)} merged ${event.source === id ? "this into another ticket" : "another ticket into this"}`,
  "ticket.released": did("released the ticket"),
  "ticket.handed_back": ({ by }) => (by ? `${by.name} handed the ticket back` : "The ticket went back to the crew"),
  "ticket.transferred": ({ transfer }) => `Went to ${transferName(transfer)}`,
  "transfer.ended": ({ why }) =>
    `Came back, as the helpdesk's ticket was ${why.replace("reassigned", "given to another requester")}`,
  "reply.withheld": () => "A reply was not posted in the helpdesk",
  "ticket.closed": ({ by }) => (by ? `${by.name} closed the ticket` : "The ticket closed, as it needed nothing"),
  "confirmation.overtaken": () => "The request to confirm lapsed, as the helpdesk took or solved the ticket",
  "questions.dismissed": (event) => `${who(event)} dismissed what was unanswered`,
  "ticket.handed_off": (event) => {
    if (event.cause === "priority") return `The priority rose to ${event.priority}`;
    if (event.cause === "action") return null; // The action has a line of its own.
    if (event.by?.staff && event.reason === "takeover") return `${who(event)} took over from the crew`;
    if (event.by && event.reason === "asked_for_person") return `${who(event)} asked for a person`;
    return `Handed off: ${REASONS[event.reason]}`;
  },
  "message.added": (event) => event.role === "staff" && `${who(event)} replied`,
  "reply.held": ({ review, waiting_actions: waiting }) => {
    const reply = { approved: "A reviewed reply", rejected: "A rejected reply", unreviewed: "An unreviewed reply" };
    return `${reply[review]} was held${waiting ? `, with ${counted(waiting, "action")} waiting` : ""}`;
  },
  "reply.decided": (event) => {
    if (event.in_helpdesk && event.decision !== "withdrawn")
      return `${who(event)} ${event.decision !== "approved" ? "did not use" : event.edited ? "changed" : "kept"} the draft in the helpdesk`;
    if (event.by && !event.by.staff) return "The held reply was dropped, as the customer closed the ticket";
    if (event.elsewhere && !event.by) return "The held reply was dropped, as its actions ran on another ticket";
    if (event.decision === "withdrawn" || event.elsewhere)
      return `${who(event)} ${event.decision.replace("withdrawn", "withdrew")} the held reply${event.elsewhere ? " on another ticket" : ""}`;
    const ofDraft =
      event.category && { approved: "approved the draft", declined: "discarded the draft" }[event.decision];
    return `${who(event)} ${event.edited ? "edited and " : ""}${ofDraft || `${event.decision} the held reply`}`;
  },
  "note.added": did("added a private note"),
  "contact.left": (event) => `${who(event)} ${event.by?.staff ? "chose where replies go" : "left an email address"}`,
  "contact.removed": (event) => `${who(event)} removed their email address`,
  "ticket.adopted": (event) => `The guest signed in as ${who(event)}`,
  "mail.failed": ({ cause }) => MAIL_FAILURES[cause],
  "action.finished": ({ by, action, key, state }, ticket) => {
    const summary = ticket.actions.find((report) => report.key === key)?.summary ?? action;
    if (by) return `${by.name} settled as ${state === "done" ? "done" : "not done"}: ${summary}`;
    return `Action ${state}: ${summary}`;
  },
};

/** The latest is at the top, as in the trace. A ticket that was only opened has no card. */
export function History({ conversation: { history, ticket, hasEarlier } }) {
  const [whole, setWhole] = useState(false);
  const lines = [...history.values()]
    .sort((a, b) => b.number - a.number)
    .map((event) => ({ ...event, words: LINES[event.type]?.(event, ticket) }))
    .filter(({ words }) => words);
  if (lines.every(({ type }) => type === "ticket.opened")) return null;
  return html`
    <section class="card history" aria-label="History">
      <header>
        <h2>History</h2>
        ${
          lines.length > LATEST &&
          html`<button class="link-button" onClick=${() => setWhole(!whole)}>${whole ? (hasEarlier ? "Show fewer" : "Show the latest") : `Show ${hasEarlier ? "the latest" : "all"} ${lines.length}`}</button>`
        }
      </header>
      <ol>
        ${(whole ? lines : lines.slice(0, LATEST)).map(
          ({ number, at, words }) =>
            html`<li key=${number}><span dir="auto">${words}</span><time datetime=${at}>${moment(at)}</time></li>`,
        )}
      </ol>
    </section>
  `;
}
