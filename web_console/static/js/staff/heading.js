// A ticket's title and facts, and the commands that move it. Each button keeps its place and is greyed out when it does
// not apply, so that a second click, however slow, never meets another command.

import { touchScreen } from "../chat/composer.js";
import { moment, sentence } from "../format.js";
import { ticketLink } from "../route.js";
import { Confirm } from "../ui/confirm.js";
import { directed } from "../ui/directed.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useRef, useSession, useState } from "../ui/preact.js";
import { Alert } from "../ui/states.js";
import { Assign } from "./assign.js";
import { languageName } from "./channels.js";
import { colleagueOn } from "./commands.js";
import { Badge } from "./labels.js";
import { nextAfter } from "./lists.js";
import { Dismissal } from "./questions.js";

export const NewHeading = () => html`
  <header class="ticket-heading">
    <h1>New ticket</h1>
    <p class="facts">You are its customer. It runs like any other ticket.</p>
  </header>
`;

/** `replyField` takes the focus after a claim. */
export function Heading({ conversation, commands, origin, replyField }) {
  const { user } = useSession();
  const { ticket } = conversation;
  const { handoff, status } = ticket;
  const [releasing, setReleasing] = useState(null);
  const [assigning, setAssigning] = useState(false);
  const title = useFocusAfter(commands, replyField);
  const assignee = handoff?.assignee;
  const colleague = colleagueOn(ticket, user);
  const { outbox } = conversation.sending;
  const unsent = outbox && `Your reply ${outbox.error ? "has not been sent" : "is still being sent"}.`;
  const step = !colleague && (ticket.obstacles.close || unsent);
  const asksToDismiss = commands.error?.unanswered;
  const next = nextAfter(origin, ticket.id, user);

  const can = (name) => ticket.commands.includes(name);
  const run = (name, query) => () => commands.run(name, { query });
  const release = ({ id }) => commands.run("release", { query: { assignee: id } });
  const button = (label, applies, onClick, kind = "") =>
    html`<button class="button ${kind}" disabled=${!applies} onClick=${onClick}>${label}</button>`;
  const claim = handoff
    ? button(assignee ? "Claimed" : "Claim", can("claim"), run("claim", { takeover: false }), "primary")
    : button("Take over", can("claim"), run("claim"));
  return html`
    <header class="ticket-heading">
      <a class="icon-button to-origin" href=${origin.page ? origin.hash : "#/queue"} aria-label="Back" title="Back">
        <${Icon} name="back" />
      </a>
      <h1 ref=${title} tabindex="-1" title=${ticket.subject}><bdi>${directed(ticket.subject)}</bdi></h1>
      ${
        next &&
        html`<a class="icon-button to-next" href=${ticketLink(next.id)} aria-label="Next waiting ticket" title="Next waiting ticket"><${Icon} name="chevron" /></a>`
      }
      <div class="commands buttons" aria-busy=${Boolean(commands.running)}>
        ${claim}
        ${button("Release", can("release"), () => (colleague ? setReleasing(colleague) : release(user)))}
        ${button("Hand back", can("hand-back") && !unsent, run("hand-back"))}
        ${button("Close", can("close") && !unsent, run("close"))}
      </div>
      <p class="facts">
        <${Badge} name=${status} />
        ${["urgent", "high"].includes(ticket.priority) && html`<${Badge} name=${ticket.priority} />`}
        ${ticket.customer.guest && html`<${Badge} name="guest" />`}
        ${assignee && html`<span>Claimed by ${colleague ? colleague.name : "you"}</span>`}
        ${can("assignment") && html`<span><button class="link-button" onClick=${() => setAssigning(true)}>Assign</button></span>`}
        <bdi>${ticket.customer.name}</bdi>
        <span>${sentence(ticket.channel)}</span>
        ${ticket.language && html`<span>${languageName(ticket.language)}</span>`}
        ${ticket.category && html`<span>${sentence(ticket.category)}</span>`}
        <span>Opened ${moment(ticket.opened_at)}</span>
      </p>
      ${step && html`<p class="why-not">It cannot be handed back or closed yet. ${step}</p>`}
      ${commands.running === "hand-back" && html`<p class="why-not" role="status">Handing back to the crew…</p>`}
      <${Alert} error=${!asksToDismiss && commands.error}>
        <button class="icon-button" aria-label="Dismiss" onClick=${commands.dismiss}><${Icon} name="close" /></button>
      <//>
      ${
        releasing &&
        html`
          <${Confirm} title=${html`Release this ticket from <bdi>${releasing.name}</bdi>?`} no="Leave it with them" yes="Release it" onYes=${() => release(releasing)} onClose=${() => setReleasing(null)}>
            They may be writing to the customer now. The ticket stays in the queue, for anyone to claim.
          <//>
        `
      }
      ${assigning && html`<${Assign} ticket=${ticket} commands=${commands} onClose=${() => setAssigning(false)} />`}
      ${asksToDismiss && html`<${Dismissal} conversation=${conversation} commands=${commands} />`}
    </header>
  `;
}

/** A command greys out or removes the button that had the focus. The ref is for the element that then takes it. */
function useFocusAfter({ running, latest }, replyField) {
  const title = useRef();
  useEffect(() => {
    const { activeElement, body } = document;
    if (running || !latest || !(activeElement === body || activeElement.disabled)) return;
    if (latest === "claim" && !touchScreen()) replyField.current?.focus();
    if (document.activeElement === activeElement) title.current.focus();
  }, [running]);
  return title;
}
