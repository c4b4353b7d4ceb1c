// A ticket's transcript and composer, for customers and staff alike.

import { Icon } from "../ui/icon.js";
import { html, useEffect, useLayoutEffect, useRef, useSession } from "../ui/preact.js";
import { scrollGuarded } from "../ui/second-press.js";
import { say } from "../words.js";
import { DropHint, useFileTarget } from "./attaching.js";
import { Composer, touchScreen } from "./composer.js";
import { Earlier } from "./earlier.js";
import { Incident } from "./incident.js";
import { Message } from "./message.js";
import { NextSteps } from "./next-steps.js";
import { Queued, Unconfirmed } from "./unsent.js";

const NEAR_END_PX = 80;
const MARGIN_PX = 16;

/**
 * `role` is who the reader writes as. `welcome` fills an empty chat, and `children` go at the top of the composer.
 * Each message can be given a `byline`, something `below` that and something `after` it. The desk brings a `composer`.
 */
export function Chat({ conversation, writing, role, welcome, children, byline, below, after, composer }) {
  const { awaitedTurn, error, transcript: messages } = conversation;
  const { outbox, queued, arrivedLate } = conversation.sending;
  const empty = !messages.length && !outbox;
  const scroller = useStickToEnd(!empty, queued.at(-1)?.id ?? outbox?.id);
  // On a touch screen, focus in the composer would raise the keyboard over the answer.
  const notePress = useFocusAfterPress(() => (!touchScreen() && writing.field.current) || scroller.current);
  const [fileTarget, dragging] = useFileTarget(writing.uploads, !composer);
  useEffect(() => {
    const { uploads } = writing;
    for (const file of uploads.files) if (arrivedLate?.files?.some(({ id }) => id === file.id)) uploads.remove(file);
    if (!arrivedLate || !writing.text.startsWith(arrivedLate.text)) return;
    writing.update({ text: writing.text.slice(arrivedLate.text.length).trimStart() });
  }, [arrivedLate]);
  const toEnd = () => scrollGuarded(scroller.current, scroller.current.scrollHeight);
  return html`
    <div class="chat" onClickCapture=${notePress} ...${fileTarget}>
      ${role === "customer" && html`<${Incident} version=${messages.findLast((each) => each.role !== "customer")?.number} />`}
      <div class="transcript" ref=${scroller} role="log" aria-label=${say("messages")} tabindex="0">
        <div class="thread">
          ${empty && welcome}
          ${conversation.hasEarlier && html`<${Earlier} conversation=${conversation} scroller=${scroller} />`}
          ${messages.flatMap((message) => [
            html`<${Message} key=${message.number} message=${message} conversation=${conversation} side=${role} byline=${byline} below=${below} />`,
            after?.(message),
          ])}
          ${outbox && html`<${Unconfirmed} conversation=${conversation} onEdit=${writing.insert} />`}
          ${
            awaitedTurn &&
            html`
            <p class="progress">
              <span class="dots" aria-hidden="true"><i></i><i></i><i></i></span>
              ${say(`stage_${conversation.stages.get(awaitedTurn) ?? "understanding"}`)}
            </p>
          `
          }
          ${queued.map(
            (message) =>
              html`<${Queued} key=${message.id} message=${message} conversation=${conversation} onEdit=${writing.insert} />`,
          )}
        </div>
      </div>
      <div class="chat-foot">
        ${conversation.unread.length > 0 && html`<button class="button small round unread" onClick=${toEnd}>${say("new_message")}</button>`}
        ${error && html`<p class="reconnecting" role="status"><span class="spinner"></span>${say("reconnecting")}</p>`}
        ${arrivedLate && !outbox && html`<p class="caution" role="status"><${Icon} name="check" />${say("arrived_late")}</p>`}
        ${role === "customer" && !conversation.ticket?.merged_into && html`<${NextSteps} conversation=${conversation} writing=${writing} />`}
        ${composer ?? html`<${Composer} conversation=${conversation} writing=${writing}>${children}<//>`}
      </div>
      ${dragging && html`<${DropHint} />`}
    </div>
  `;
}

export function Suggestions({ conversation: { sending } }) {
  const { suggestions } = useSession().config;
  const ask = (text) => sending.outbox || sending.send(text, "customer");
  return html`
    <ul class="choices" aria-label=${say("suggestions")}>
      ${suggestions.map(
        (text) =>
          html`<li><button onClick=${() => ask(text)}><bdi>${text}</bdi><${Icon} name="chevron" /></button></li>`,
      )}
    </ul>
  `;
}

/** When a button that was pressed goes, and the focus with it, gives that to `fallback()`. Returns the click's listener. */
export function useFocusAfterPress(fallback) {
  const pressed = useRef();
  useLayoutEffect(() => {
    if (!pressed.current || pressed.current.isConnected) return;
    pressed.current = null;
    if (document.hasFocus() && document.activeElement === document.body) fallback()?.focus({ preventScroll: true });
  });
  return (event) => (pressed.current = event.target.closest("button"));
}

/**
 * Keeps the newest message in view, unless the reader has scrolled up and sent nothing since. One that has come is
 * shown from its first line. One that is unsent is shown to its last, under which its state and its buttons are.
 */
function useStickToEnd(active, sending) {
  const scroller = useRef();
  const stuck = useRef(true);
  useLayoutEffect(() => {
    if (sending) stuck.current = true;
  }, [sending]);
  useEffect(() => {
    if (!active) return;
    const box = scroller.current;
    let top = box.scrollTop;
    box.onscroll = () => {
      const nearEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
      stuck.current = nearEnd || (stuck.current && box.scrollTop >= top);
      top = box.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      const newest = box.querySelector(".unsent") ?? box.firstElementChild.lastElementChild;
      if (!stuck.current || !newest) return;
      const end = newest.offsetTop + newest.offsetHeight + MARGIN_PX - box.clientHeight;
      scrollGuarded(box, Math.max(box.scrollTop, newest.matches(".pending") ? end : newest.offsetTop - MARGIN_PX));
    });
    observer.observe(box);
    observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, [active]);
  return scroller;
}
