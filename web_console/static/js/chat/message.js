// One message in the transcript.

import { moment } from "../format.js";
import { useShown } from "../reading.js";
import { namesOf } from "../sending.js";
import { directed } from "../ui/directed.js";
import { Icon } from "../ui/icon.js";
import { Link, Markdown } from "../ui/markdown.js";
import { html } from "../ui/preact.js";
import { Alert, useRequest } from "../ui/states.js";
import { say } from "../words.js";
import { Confirmation } from "./confirmation.js";
import { Connect } from "./connect.js";
import { Files } from "./files.js";
import { Receipts } from "./receipts.js";

const RATINGS = ["up", "down"];

/** `side` is whose messages are the reader's own: the customer's, or those of staff and the crew. */
export function Message({ message, conversation, side, byline, below }) {
  const { role, text, at, citations, attachments: files = [], subject } = message;
  const language = conversation.ticket?.language ?? undefined;
  const element = useShown(conversation.reading, message.number);
  const receipts = html`<${Receipts} receipts=${message.receipts} />`;
  if (role === "notice")
    return html`<div class="notice" ref=${element}>${receipts}<p class="plain" dir="auto">${text}</p>${below?.(message)}</div>`;
  const own = (role === "customer") === (side === "customer");
  const speaker = speakerOf(message, own ? say("from_you") : conversation.ticket?.customer?.name);
  const words = message.confirmation
    ? html`<${Confirmation} message=${message} conversation=${conversation} side=${side} />`
    : html`<${Words} role=${role} text=${text} />`;
  const onlyFiles = files.length > 0 && text === namesOf(files) && !subject;
  return html`
    <div class="message from-${role} ${own ? "own" : ""}" ref=${element}>
      <div class="bubble" dir="auto" hidden=${onlyFiles}>
        ${subject && subject !== text && html`<p class="plain subject"><strong>${subject}</strong></p>`}
        <div lang=${language}>${words}</div>
        ${message.connect?.length > 0 && html`<${Connect} message=${message} conversation=${conversation} side=${side} />`}
        ${citations.length > 0 && html`<${Sources} citations=${citations} />`}
      </div>
      <${Files} files=${files} links=${(file) => conversation.links(message.number, file)} />
      ${receipts}
      <div class="byline">
        <span>
          ${role !== "customer" && html`<${Icon} name=${role === "crew" ? "spark" : "person"} />`}
          ${speaker} · <time datetime=${at}>${moment(at)}</time>
        </span>
        ${byline?.(message)}
        ${
          role === "crew" &&
          (side === "customer"
            ? html`<${Rating} message=${message} conversation=${conversation} />`
            : message.rating && html`<span>· Rated ${say(`rate_${message.rating}`).toLowerCase()}</span>`)
        }
      </div>
      ${below?.(message)}
    </div>
  `;
}

export const speakerOf = ({ role, author }, customer) =>
  author?.name ?? (role === "customer" ? customer : say(`from_${role}`));

export const Words = ({ role, text }) =>
  role === "customer" ? html`<p class="plain">${directed(text)}</p>` : html`<${Markdown} text=${text} />`;

export const Sources = ({ citations }) => html`
  <ul class="sources" aria-label=${say("sources")}>
    ${citations.map(({ title, url }) => html`<li><${Link} href=${url}><${Icon} name="article" /><bdi>${title}</bdi><//></li>`)}
  </ul>
`;

function Rating({ message, conversation }) {
  const request = useRequest();
  return html`
    <span class="rating">
      ${RATINGS.map(
        (rating) => html`
          <button
            class="icon-button ${rating}"
            aria-label=${say(`rate_${rating}`)}
            title=${say(`rate_${rating}`)}
            aria-pressed=${message.rating === rating}
            onClick=${() => request.run(() => conversation.rate(message.number, message.rating === rating ? null : rating))}
          >
            <${Icon} name="thumb" />
          </button>
        `,
      )}
    </span>
    <${Alert} error=${request.error} />
  `;
}
