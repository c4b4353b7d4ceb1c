// The window in which a customer connects an account. The chat briefs it, it leaves for the provider's page, and it
// comes back to complete the connection. Only this window keeps the brief, so a return anywhere else completes nothing.

import { Api, Problem } from "./api.js";
import { speak } from "./language.js";
import { tabStorage } from "./storage.js";
import { signInMark } from "./tabs.js";
import { html } from "./ui/preact.js";
import { showFailure, showLoading, showPage } from "./ui/shell.js";
import { say } from "./words.js";

const kept = tabStorage("connecting");
const returned = Object.fromEntries(new URLSearchParams(location.search));

async function main() {
  showLoading();
  const brief = location.search || !window.opener ? kept.read() : await askTheChat();
  await speak(brief?.language);
  if (!brief || brief.mark !== signInMark()) return end("connect_failed");
  const api = new Api({ get: () => brief.token });
  const path = `/tickets/${encodeURIComponent(brief.ticket)}`;
  document.title = say("connect", { account: brief.account.title });
  try {
    if (location.search) return await complete(api, path, brief);
    const { url } = await api.post(`${path}/connections`, { account: brief.account.name, origin: location.origin });
    location.replace(url);
  } catch (error) {
    if (!(error instanceof Problem) || error.retryable) throw error;
    end("connect_failed");
  }
}

async function askTheChat() {
  const answer = new Promise((resolve) =>
    addEventListener("message", ({ source, origin, data }) => {
      if (source === window.opener && origin === location.origin) resolve(data);
    }),
  );
  window.opener.postMessage("ready", location.origin);
  const brief = { ...(await answer), mark: signInMark() };
  sessionStorage.clear(); // It began as a copy of the console's.
  kept.write(brief);
  return brief;
}

async function complete(api, path, { account, turn, language }) {
  const { session_id, state, completion_code } = returned;
  await api.post(`${path}/connections/complete`, { session_id, state, completion_code });
  const body = { turn, language, message: say("connected", { account: account.title }) };
  try {
    // The turn goes on without this window, once its first event has shown that it has begun.
    await api.events(`${path}/turns`, { body, signal: new AbortController().signal }).next();
  } catch {
    return end("connect_done");
  }
  end("connect_done");
  close();
}

function end(words) {
  kept.write(null);
  showPage(() => html`<h1>${document.title}</h1><p role="alert">${say(words)}</p>`);
}

main().catch(showFailure);
