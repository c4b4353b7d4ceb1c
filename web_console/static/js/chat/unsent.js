// The reader's messages that are on their way, have failed, or wait their turn.

import { html } from "../ui/preact.js";
import { say } from "../words.js";
import { Files } from "./files.js";
import { Words } from "./message.js";

const Contents = ({ message: { role, text, files } }) => html`
  ${text && html`<div class="bubble" dir="auto"><${Words} role=${role} text=${text} /></div>`}
  <${Files} files=${files} />
`;

export function Unconfirmed({ conversation, onEdit }) {
  const { sending } = conversation;
  const { role, error, seen, refused, doubtful } = sending.outbox;
  const overtaken = refused && (role === "staff" ? conversation.reading.shown > seen : sending.arrivedLate);
  const obstacle = role === "staff" && conversation.ticket?.obstacles.replies;
  const edit = () => onEdit(sending.takeBack());
  const retry = html`
    <button class="button small ${overtaken ? "" : "primary"}" onClick=${() => sending.retry()}>
      ${say(overtaken ? "send_anyway" : "retry")}
    </button>
  `;
  return html`
    <div class="message own pending from-${role} ${error ? "unsent" : ""}">
      <${Contents} message=${sending.outbox} />
      ${
        error
          ? html`
            <p class="byline" role="alert">${say(doubtful ? "maybe_not_sent" : "not_sent")} ${obstacle || error}</p>
            <div class="buttons">
              <button class="button small ${overtaken || obstacle ? "primary" : ""}" onClick=${edit}>${say("edit")}</button>
              ${!obstacle && retry}
            </div>
          `
          : html`<p class="byline">${say("sending")}</p>`
      }
    </div>
  `;
}

function whyQueued({ sending, awaitedTurn }) {
  if (sending.outbox) return say("queued_behind_message");
  return say(awaitedTurn ? "queued_behind_answer" : "queued");
}

export const Queued = ({ message, conversation, onEdit }) => html`
  <div class="message own pending queued from-customer">
    <${Contents} message=${message} />
    <p class="byline">
      ${whyQueued(conversation)}
      <button class="link-button" aria-label=${say("edit_queued")} onClick=${() => onEdit(conversation.sending.unqueue(message))}>
        ${say("edit")}
      </button>
    </p>
  </div>
`;
