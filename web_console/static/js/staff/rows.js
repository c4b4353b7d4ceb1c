// A table of tickets.

import { age, ago, sentence } from "../format.js";
import { ticketLink } from "../route.js";
import { directed } from "../ui/directed.js";
import { html, useSession } from "../ui/preact.js";
import { undecided } from "./commands.js";
import { Badge, Dollars, reasonOf } from "./labels.js";
import { useIsUnread } from "./waiting.js";

const SPEAKERS = { crew: "Crew: ", staff: "Staff: " };

export function Rows({ tickets, queued, current, selection }) {
  const { user } = useSession();
  const isUnread = useIsUnread();
  const state = (ticket) => html`<${State} ticket=${ticket} />`;
  const category = (ticket) => ticket.category && sentence(ticket.category);
  const claimant = ({ handoff: { assignee } }) => {
    if (!assignee) return html`<span class="muted unclaimed">Unclaimed</span>`;
    return assignee.id === user.id ? "You" : assignee.name;
  };
  const columns = queued
    ? {
        Reason: state,
        Category: category,
        "Claimed by": claimant,
        Waiting: ({ waits_since }) => (waits_since ? age(waits_since) : html`<span class="muted">Answered</span>`),
      }
    : {
        Status: state,
        Category: category,
        Cost: (ticket) => html`<${Dollars} cost=${ticket.cost} />`,
        Updated: (ticket) => ago(ticket.updated_at),
      };
  const row = (ticket) => html`
    <tr key=${ticket.id} class=${isUnread(ticket) ? "is-unread" : ""}>
      <th scope="row">
        ${selection && html`<${Tick} ticket=${ticket} selection=${selection} />`}
        <a href=${ticketLink(ticket.id)} data-ticket=${ticket.id} aria-current=${ticket.id === current ? "page" : undefined}>
          ${isUnread(ticket) && html`<span class="unseen">Unread: </span>`}<bdi>${directed(ticket.subject)}</bdi>
        </a>
        <${Latest} ticket=${ticket} />
      </th>
      ${Object.values(columns).map((cell) => html`<td>${cell(ticket)}</td>`)}
    </tr>
  `;
  return html`
    <table class="tickets">
      <thead>
        <tr>${["Ticket", ...Object.keys(columns)].map((name) => html`<th scope="col">${name}</th>`)}</tr>
      </thead>
      <tbody>${tickets.map(row)}</tbody>
    </table>
  `;
}

const Tick = ({ ticket, selection }) => html`
  <label class="tick">
    <input type="checkbox" aria-label="Select ${ticket.subject}" checked=${selection.chosen.has(ticket.id)} onClick=${({ shiftKey }) => selection.toggle(ticket, shiftKey)} />
  </label>
`;

/** The first message is the subject, so it is not said twice. */
const Latest = ({ ticket: { customer, channel, latest } }) => html`
  <span class="latest">
    ${channel !== "chat" && `${sentence(channel)} · `}<bdi>${customer.name}</bdi>${customer.guest && channel !== "chat" && " (guest)"}${latest?.number > 1 && html` · ${SPEAKERS[latest.role]}<bdi>${directed(latest.role === "customer" ? latest.text : latest.text.replaceAll("**", ""))}</bdi>`}
  </span>
`;

function State({ ticket }) {
  const { handoff, status, running_turn, rated_down } = ticket;
  const withCrew = running_turn ? html`<${Badge} name="running">Answering now<//>` : html`<${Badge} name=${status} />`;
  return html`
    <span class="reason">
      ${["urgent", "high"].includes(handoff?.priority) && html`<${Badge} name=${handoff.priority} />`}
      ${!handoff ? withCrew : handoff.reason === "approval" ? html`<${Badge} name="handoff">${reasonOf(handoff)}<//>` : reasonOf(handoff)}
      ${handoff && html`<${Outstanding} ticket=${ticket} />`}
      ${handoff?.transfer && html`<${Badge} name="transferred">In ${sentence(handoff.transfer.helpdesk)}<//>`}
      ${rated_down && html`<${Badge} name="rated_down" />`}
    </span>
  `;
}

function Outstanding({ ticket }) {
  if (ticket.needs === "settlement") return html`<${Badge} name="uncertain">Uncertain action<//>`;
  if (ticket.awaiting_approval)
    return ticket.handoff.reason !== "approval" && html`<${Badge} name="handoff">Action waiting<//>`;
  const drafted =
    ticket.needs === "decision" && undecided(ticket)?.reason === "rollout" && ticket.handoff.reason !== "rollout";
  return drafted && html`<${Badge} name="draft" />`;
}
