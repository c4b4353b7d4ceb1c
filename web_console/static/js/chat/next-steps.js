// What a customer can do besides writing: close the ticket, ask for a person, or ask again once signed in.

import { Icon } from "../ui/icon.js";
import { html } from "../ui/preact.js";
import { Alert, useRequest } from "../ui/states.js";
import { say } from "../words.js";

/** Asking for a person comes first in the row, so that an answer does not move it from under a finger. */
export function NextSteps({ conversation, writing }) {
  const request = useRequest();
  const { ticket, transcript, sending } = conversation;
  const { outbox, queued, forPerson } = sending;
  const awaiting = ticket?.awaiting_approval;
  const answered = ["crew", "staff"].includes(transcript.at(-1)?.role) && !outbox && !queued.length;
  // The crew answered this without their account, and may have asked them to sign in for it.
  const asked = transcript.findLast(({ role }) => role === "customer");
  const askedAsGuest = answered && ticket?.status === "open" && asked?.number <= ticket.guest_messages;
  const act = (action) => () => request.run(() => conversation.act(action));
  const address = (person) => () => {
    sending.addressPerson(person);
    writing.field.current.focus();
  };
  const button = (icon, label, onClick) => html`
    <button key=${label} class="button small round" onClick=${onClick}><${Icon} name=${icon} />${say(label)}</button>
  `;
  return html`
    <${Alert} error=${request.error} />
    ${awaiting && html`<p class="caution" role="status"><${Icon} name="clock" />${say("awaiting")}</p>`}
    <div class="buttons next-steps">
      ${ticket && ticket.status !== "with_human" && button("person", "ask_person", act("handoff"))}
      ${!ticket && !outbox && !forPerson && button("person", "ask_person", address(true))}
      ${!ticket && !outbox && forPerson && button("spark", "ask_assistant", address(false))}
      ${askedAsGuest && button("spark", "ask_again", () => sending.send(asked.text, "customer"))}
      ${ticket && ticket.status !== "closed" && answered && !awaiting && !ticket.awaiting_confirmation && button("check", "solved", act("close"))}
    </div>
  `;
}
