// Where messages are written. What is typed is saved at every keystroke, and cleared only into the outbox.

import { count } from "../format.js";
import { useKept } from "../kept.js";
import { Icon } from "../ui/icon.js";
import { html, useLayoutEffect, useLife, useRef, useSession, useState } from "../ui/preact.js";
import { useUploads } from "../uploads.js";
import { say } from "../words.js";
import { AttachButton, ChosenFiles } from "./attaching.js";

export const touchScreen = () => matchMedia("(pointer: coarse)").matches;

/** The API's own rule. Unicode counts the five fillers as letters or symbols, and they show as nothing. */
export const isBlank = (text) => !/[[\p{L}\p{N}\p{P}\p{S}]--[\u115f\u1160\u2800\u3164\uffa0]]/v.test(text);

/** The composer's contents, which other parts of a view can add to. `role` is who they would be sent as. */
export function useWriting(ticketId) {
  const saved = useKept(ticketId, "writing");
  const [lastRole, setLastRole] = useState("customer");
  const writing = saved.read() ?? { text: "", role: lastRole };
  const field = useRef();
  const uploads = useUploads(ticketId);
  const update = (changes) => {
    const next = { ...writing, ...saved.read(), ...changes };
    setLastRole(next.role);
    saved.write(next.text && next);
  };
  const insert = ({ text, role, answers, files = [] }) => {
    uploads.putBack(files);
    update({
      role,
      answers,
      text: writing.text.includes(text) ? writing.text : [text, writing.text].join("\n\n").trim(),
    });
    requestAnimationFrame(() => field.current?.focus());
  };
  return { ...writing, field, uploads, update, insert };
}

export function useFittedHeight({ field, text }) {
  useLayoutEffect(() => {
    field.current.style.height = "";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);
}

/** Gives the warning to show if `text` is over the limit. The server counts code points. */
export function useTooLong(text) {
  const limit = useSession().config.max_message_chars;
  const warning = say("too_long", { limit: count(limit) });
  return [...text].length > limit && html`<p class="too-long" role="alert">${warning}</p>`;
}

export function Composer({ conversation, writing, children }) {
  const { text, field, uploads } = writing;
  const tooLong = useTooLong(text);
  const ready = (!isBlank(text) || uploads.files.length > 0) && !tooLong && uploads.ready;

  useLife([], (signal) => {
    const takeFocus = () => !touchScreen() && document.hasFocus() && field.current.focus({ preventScroll: true });
    // The framed chat is given the focus when it is opened, with nothing in it focused.
    const onFocus = () => window !== parent && document.activeElement === document.body && takeFocus();
    takeFocus();
    addEventListener("focus", onFocus, { signal });
  });
  useFittedHeight(writing);

  const submit = (event) => {
    event.preventDefault();
    if (!ready) return;
    conversation.sending.send(isBlank(text) ? "" : text.trim(), "customer", uploads.take());
    writing.update({ text: "" });
    field.current.focus();
  };
  const onInput = (event) => {
    writing.update({ text: event.target.value });
    conversation.warm();
  };
  const onKeyDown = (event) => {
    // Safari confirms an input method's choice with an Enter that only its key code gives away.
    const composing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !composing && !touchScreen()) submit(event);
  };

  return html`
    <form class="composer" onSubmit=${submit}>
      ${children}
      <${ChosenFiles} uploads=${uploads} />
      <div class="composer-row">
        <textarea
          ref=${field}
          rows="1"
          dir=${text ? "auto" : undefined}
          aria-label=${say("message")}
          placeholder="${say("message")}…"
          value=${text}
          onInput=${onInput}
          onKeyDown=${onKeyDown}
        ></textarea>
        <${AttachButton} uploads=${uploads} />
        <button class="send" aria-label=${say("send")} disabled=${!ready}><${Icon} name="send" /></button>
      </div>
      ${tooLong}
    </form>
  `;
}
