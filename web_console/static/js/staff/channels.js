// How a ticket's messages came, what became of those that were mailed, and how a reply will reach the customer.

import { sentence } from "../format.js";
import { Icon } from "../ui/icon.js";
import { html } from "../ui/preact.js";

export const MAIL_FAILURES = {
  bounced: "The mail bounced, so the customer did not get it.",
  complaint: "The customer marked the mail as spam.",
  refused: "SES refused the mail, so the customer did not get it.",
  unconfirmed: "The mail may not have gone out. It was not sent again, in case it did.",
};

const WITHHELD =
  "The customer did not get this: an agent had taken the ticket in the helpdesk, or it takes no more replies.";

/** The ticket in the team's own helpdesk, by name. */
export const transferName = ({ helpdesk, id }) => `${sentence(helpdesk)} ticket ${id}`;

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

/** The API takes some tags that `Intl` does not. */
export function languageName(tag) {
  try {
    return LANGUAGES.of(tag);
  } catch {
    return tag;
  }
}

/** Says for the reply box what support_crew/channels/mailing.py will do. */
export function reach({ replies_go: way, contact, customer }, mails) {
  const address = contact ? `${contact} (unverified)` : customer.email;
  if (way === "helpdesk") return "Goes as a public reply on the helpdesk's ticket.";
  if (way === "subscriber") return "Not mailed: the server that sent their message must pass it on.";
  if (address && mails)
    return way === "mail" ? `Goes by mail to ${address}.` : `Goes to their chat, or to ${address} if they have left.`;
  const why = mails ? "there is no address for them" : "email is off";
  if (way === "mail") return `A reply cannot reach them: ${why}.`;
  return `Goes to their chat only: ${why}.`;
}

/** For a mail that does not show who wrote it, such as one from a contact form. */
export function ReplyAddress({ ticket: { addresses, contact, obstacles }, commands }) {
  const option = (address) => html`
    <button key=${address} class="button small" aria-pressed=${address === contact} disabled=${address === contact || Boolean(obstacles.address)} onClick=${() => commands.run("address", { body: { address } })}>
      ${address === contact ? "Replies go to" : "Reply to"} <bdi>${address}</bdi>
    </button>
  `;
  return html`
    <section class="card" aria-label="Reply address">
      <h2>Where should replies go?</h2>
      <p>Nothing shows who wrote this mail.${!contact && " Nothing is mailed until you have chosen."}</p>
      <p class="buttons" aria-busy=${Boolean(commands.running)}>${addresses.map(option)}</p>
    </section>
  `;
}

/** What stands under a customer's mail: who else got it, and the part that was left out. */
export const Received = ({ message: { copied, whole_text: whole } }) => html`
  ${copied.length > 0 && html`<p class="byline">Copied, and not mailed our replies: <bdi>${copied.join(", ")}</bdi></p>`}
  ${
    whole &&
    html`
      <details class="whole-mail">
        <summary>Show the whole mail</summary>
        <p class="plain" dir="auto">${whole}</p>
      </details>
    `
  }
`;

/** What became of a message of ours. Somebody who writes by mail has no other way to see it. */
export function Mailed({ message: { number, channel, mailing, unposted }, history }) {
  const event = (wanted) => [...history.values()].find(({ type, reply }) => type === wanted && reply === number);
  const failure = event("mail.failed");
  if (event("reply.withheld")) return html`<p class="alert mail-failed"><${Icon} name="alert" />${WITHHELD}</p>`;
  if (failure) return html`<p class="alert mail-failed"><${Icon} name="alert" />${MAIL_FAILURES[failure.cause]}</p>`;
  if (unposted) return html`<p class="byline mailed">Not posted in the helpdesk, so the customer did not get it.</p>`;
  const unsent = mailing === "now" ? "Not mailed yet" : !mailing && channel === "email" && "Not mailed";
  const state = event("mail.sent") ? "Mailed" : unsent;
  return state && html`<p class="byline mailed"><${Icon} name="mail" />${state}</p>`;
}
