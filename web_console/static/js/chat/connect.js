// The buttons by which a customer connects an account of their own. The rest happens in connect.html's window.

import { poll } from "../poll.js";
import { Icon } from "../ui/icon.js";
import { html, useLife, useSession, useState } from "../ui/preact.js";
import { Alert } from "../ui/states.js";
import { say } from "../words.js";

const POLL_MS = 2_500;
const CONSENT_MS = 10 * 60_000;
/** How the id begins of the turn that connecting.js starts. */
const CONNECTED = "connected-";

export function Connect({ message, conversation, side }) {
  const later = conversation.transcript.filter(({ number }) => number > message.number);
  if (later.some(({ connect, turn }) => connect?.length || turn?.startsWith(CONNECTED))) return null;
  if (side !== "customer") {
    return html`<p class="connect muted">Asked to connect: ${message.connect.map(({ title }) => title).join(", ")}</p>`;
  }
  return html`<${Buttons} accounts=${message.connect} conversation=${conversation} />`;
}

function Buttons({ accounts, conversation }) {
  const { api } = useSession();
  const [attempt, setAttempt] = useState(null);
  const [error, setError] = useState(null);
  useLife([attempt], (signal) => {
    if (!attempt) return;
    // The window cannot report back, as a provider's page may cut it off from this one.
    const refresh = () => conversation.refresh();
    poll(refresh, () => POLL_MS, AbortSignal.any([signal, AbortSignal.timeout(CONSENT_MS)]));
  });
  const begin = (account) => () => {
    const popup = open("/connect.html", "_blank", "popup,width=560,height=720");
    setError(popup ? null : new Error(say("connect_blocked")));
    setAttempt(popup);
    const brief = async ({ source, origin }) => {
      if (source !== popup || origin !== location.origin) return;
      removeEventListener("message", brief);
      const about = { account, ticket: conversation.id, language: document.documentElement.lang };
      try {
        const token = await api.lastingToken();
        popup.postMessage({ ...about, token, turn: CONNECTED + crypto.randomUUID() }, origin);
      } catch (problem) {
        popup.close();
        setError(problem);
      }
    };
    if (popup) addEventListener("message", brief);
  };
  return html`
    <div class="connect buttons">
      ${accounts.map(
        (account) => html`
          <button class="button primary" onClick=${begin(account)}>
            <${Icon} name="lock" />${say("connect", { account: account.title })}
          </button>
        `,
      )}
    </div>
    <${Alert} error=${error} />
  `;
}
