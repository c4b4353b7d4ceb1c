// A request for the customer's yes. Its summaries are in the words of the team's own code, and stay text.

import { Markdown } from "../ui/markdown.js";
import { html, useSession } from "../ui/preact.js";
import { Alert, useRequest } from "../ui/states.js";
import { say } from "../words.js";

/** The answer to a press waits for its actions. If they are slow, a read shows that they have begun. */
const SHOW_PROGRESS_MS = 600;

export function Confirmation({ message: { number, confirmation }, conversation, side }) {
  const { id, preface, summaries } = confirmation;
  const { api } = useSession();
  const request = useRequest();
  const { ticket, sending, awaitedTurn } = conversation;
  const open = ticket?.awaiting_confirmation === id;
  const closed = !open && ticket?.last_message >= number; // The stream brings the message before the ticket.
  const busy = Boolean(request.busy || sending.outbox || sending.queued.length || awaitedTurn);
  const answer = (confirm) => () =>
    request.run(() => {
      setTimeout(() => conversation.refresh(), SHOW_PROGRESS_MS);
      const path = `${conversation.path}/confirmation`;
      return api.post(path, { id, confirm }).finally(() => conversation.refresh());
    });
  const buttons = html`
    <div class="buttons">
      <button class="button primary" disabled=${busy} onClick=${answer(true)}>${say("confirm")}</button>
      <button class="button" disabled=${busy} onClick=${answer(false)}>${say("cancel")}</button>
    </div>
  `;
  return html`
    ${preface && html`<${Markdown} text=${preface} />`}
    <div class="confirmation" role="group" aria-label=${say("confirm_title")}>
      <strong>${say("confirm_title")}</strong>
      <ul>${summaries.map((summary) => html`<li class="plain" dir="auto">${summary}</li>`)}</ul>
      ${open && (side === "customer" ? buttons : html`<p class="muted">Waiting for the customer's answer.</p>`)}
      ${closed && html`<p class="muted">${say("confirm_closed")}</p>`}
      ${open && html`<${Alert} error=${request.error} />`}
    </div>
  `;
}
