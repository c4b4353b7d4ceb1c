// Adding files to a message: by the composer's button, by pasting and by dropping.

import { fileSize } from "../format.js";
import { Icon } from "../ui/icon.js";
import { html, useRef, useSession, useState } from "../ui/preact.js";
import { say } from "../words.js";

const limitsInWords = ({ max_files: count, max_bytes: bytes, types }) =>
  say("file_limits", { count, size: fileSize(bytes), types: types.join(", ") });

/** Gives the listeners for the area that takes files, and whether some are being dragged over it. */
export function useFileTarget(uploads, wanted) {
  const [dragging, setDragging] = useState(false);
  const { attachments: limits } = useSession().config;
  if (!limits || !wanted) return [{}, false];
  const take = (event, { files }) => {
    setDragging(false);
    if (files.length === 0) return;
    event.preventDefault();
    uploads.add([...files]);
  };
  const listeners = {
    onDragOver(event) {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      setDragging(true);
    },
    onDragLeave: ({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget) || setDragging(false),
    onDrop: (event) => take(event, event.dataTransfer),
    onPaste(event) {
      // Office programs put a picture of the copied text beside it.
      const isText = ["text/plain", "text/html"].every((type) => event.clipboardData.types.includes(type));
      if (!isText) take(event, event.clipboardData);
    },
  };
  return [listeners, dragging];
}

export function DropHint() {
  const { attachments: limits } = useSession().config;
  return html`<div class="drop-hint"><strong>${say("attach")}</strong><p>${limitsInWords(limits)}</p></div>`;
}

export function AttachButton({ uploads }) {
  const { attachments: limits } = useSession().config;
  const input = useRef();
  if (!limits) return null;
  const onChange = ({ target }) => {
    uploads.add([...target.files]);
    target.value = "";
  };
  return html`
    <input ref=${input} type="file" hidden multiple accept=${limits.types.map((type) => `.${type}`).join()} onChange=${onChange} />
    <button type="button" class="icon-button attach" aria-label=${say("attach")} title=${limitsInWords(limits)} onClick=${() => input.current.click()}>
      <${Icon} name="clip" />
    </button>
  `;
}

export function ChosenFiles({ uploads }) {
  const { attachments: limits } = useSession().config;
  const { files, refused } = uploads;
  if (files.length + refused.length === 0) return null;
  return html`
    <div class="to-send">
      ${files.length > 0 && html`<ul aria-label=${say("files_to_send")}>${files.map((file) => html`<${Chosen} file=${file} uploads=${uploads} />`)}</ul>`}
      ${refused.map(({ name, reason }) => html`<p class="problem" role="alert"><bdi>${name}</bdi>: ${reason}</p>`)}
      ${uploads.tooMany && html`<p class="problem" role="alert">${say("file_too_many", { count: limits.max_files })}</p>`}
      <p class="muted">${files.some(({ error }) => error) ? say("file_blocks") : limitsInWords(limits)}</p>
    </div>
  `;
}

function Chosen({ file, uploads }) {
  const { id, name, size, error, progress, source } = file;
  return html`
    <li class="file">
      <${Icon} name=${error ? "alert" : id ? "check" : "clip"} />
      <bdi>${name}</bdi>
      ${id && html`<span class="muted">${fileSize(size)}</span>`}
      ${!id && !error && html`<progress value=${progress} aria-label=${say("file_uploading", { name })}></progress>`}
      ${
        error &&
        source &&
        html`<button type="button" class="link-button" aria-label=${say("file_retry", { name })} onClick=${() => uploads.upload(file)}>${say("retry")}</button>`
      }
      <button type="button" class="icon-button" aria-label=${say("file_remove", { name })} onClick=${() => uploads.remove(file)}>
        <${Icon} name="close" />
      </button>
      ${error && html`<p class="problem" role="alert">${error}</p>`}
    </li>
  `;
}
