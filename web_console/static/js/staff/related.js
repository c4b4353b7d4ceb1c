// Other tickets that may be the same problem, and merging into one of them.

import { ago } from "../format.js";
import { ticketLink } from "../route.js";
import { Confirm } from "../ui/confirm.js";
import { directed } from "../ui/directed.js";
import { html, useState } from "../ui/preact.js";
import { useAnswer } from "./answer.js";
import { Badge } from "./labels.js";

const WHY = {
  reply_to: "This mail answers that ticket's thread",
  reply_from: "Answered this ticket's thread",
  earlier: "Earlier, from this address",
  later: "Later, from this address",
  merged: "Merged",
};
/** Past the last message of any ticket, so that only its summary comes. */
const NO_MESSAGES = 999_998;

export const isRelated = (ticket, id) => ticket.related.some((link) => link.id === id);

export function Related({ ticket, commands }) {
  const line = (link) => html`<${Linked} key=${link.id} link=${link} ticket=${ticket} commands=${commands} />`;
  return html`
    <section class="card customer" aria-label="Related tickets">
      <h2>${ticket.merged_into ? "This conversation goes on in another ticket" : "Related tickets"}</h2>
      <ul>${ticket.related.toReversed().map(line)}</ul>
    </section>
  `;
}

function Linked({ link, ticket, commands }) {
  const { value: other, error, retry } = useAnswer(`/tickets/${link.id}?after=${NO_MESSAGES}`, ticket.last_message);
  if (error?.status === 404) return html`<li class="muted">A ticket that has been erased, or has expired</li>`;
  if (error) return html`<li><button class="link-button" onClick=${retry}>Load ticket ${link.id}</button></li>`;
  if (!other) return null;
  const another = other.customer.id !== ticket.customer.id;
  const from = another && html` · <bdi>${other.customer.name}</bdi>, who may be somebody else`;
  return html`
    <${OtherTicket} other=${other} ticket=${ticket} commands=${commands}>
      <p class="why-not">${link.id === ticket.merged_into ? "It goes on there" : WHY[link.why]}${from}</p>
    <//>
  `;
}

/** The API judges a merge. It is offered where the two tickets have a customer or a verified address in common. */
export function OtherTicket({ other, ticket, commands, children }) {
  const [asking, setAsking] = useState(false);
  const [one, two] = [ticket.customer, other.customer];
  const same = one.id === two.id || (one.email && one.email === two.email);
  const merge = () => commands.run("merge", { body: { into: other.id } });
  return html`
    <li class="other-ticket">
      <a href=${ticketLink(other.id)}>
        <bdi>${directed(other.subject)}</bdi>
        ${two.guest && !one.guest && html`<${Badge} name="unverified" />`}
        <${Badge} name=${other.status} /><time>${ago(other.updated_at)}</time>
      </a>
      ${
        same &&
        !other.merged_into &&
        ticket.commands.includes("merge") &&
        html`<button class="link-button" onClick=${() => setAsking(true)}>Merge into it</button>`
      }
      ${children}
      ${
        asking &&
        html`
          <${Confirm} title=${html`Merge into “<bdi>${directed(other.subject)}</bdi>”?`} no="Keep them apart" yes="Merge" onYes=${merge} onClose=${() => setAsking(false)}>
            This ticket closes, and its unanswered messages move there. Its notes stay here. That cannot be undone.
          <//>
        `
      }
    </li>
  `;
}

/** What a notice of a link or a merge is about. */
export function RelatedWords({ source: { ticket, sender, text } }) {
  if (text === null) return html`<p class="why-not">The ticket that this came on is gone.</p>`;
  return html`
    <blockquote class="quote related-words">
      <p class="plain" dir="auto">${directed(text)}</p>
      <p class="why-not">
        ${sender && html`<bdi>${sender.name}</bdi>${sender.guest && " (unverified)"}, on `}
        <a href=${ticketLink(ticket)}>another ticket</a>. Only staff see this here.
      </p>
    </blockquote>
  `;
}
