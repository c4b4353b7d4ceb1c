// The support lead's notice of an incident, above the conversation.

import { Api } from "../api.js";
import { poll } from "../poll.js";
import { inSight } from "../sight.js";
import { Icon } from "../ui/icon.js";
import { html, useLife, useState } from "../ui/preact.js";

const POLL_MS = 30_000;

/** It is also read again whenever `version` changes, so that it is no older than the latest reply. */
export function Incident({ version }) {
  const [notice, setNotice] = useState(null);
  useLife([version], (signal) => {
    const show = (answer) => signal.aborted || setNotice(answer.notice);
    const check = () => inSight() && new Api().get("/notice").then(show, () => {});
    check();
    poll(check, () => POLL_MS, signal);
  });
  return (
    notice &&
    html`<p class="caution incident" role="status"><${Icon} name="alert" /><span class="plain" dir="auto">${notice}</span></p>`
  );
}
