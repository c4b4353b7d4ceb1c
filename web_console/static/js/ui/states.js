// Loading, empty and failed, wherever they occur.

import { Api } from "../api.js";
import { pageLanguage } from "../language.js";
import { poll } from "../poll.js";
import { go } from "../route.js";
import { say } from "../words.js";
import { Icon } from "./icon.js";
import { html, useEffect, useLife, useState } from "./preact.js";

const RECOVERY_MS = 5_000;

/** While `error` says that support could not be reached, calls `onBack` whenever it can be. */
function useRecovery(error, onBack) {
  useLife([error], (signal) => {
    if (!error?.unreachable) return;
    const back = () => signal.aborted || onBack();
    const check = () => new Api().get("/health").then(back, () => {});
    poll(check, () => RECOVERY_MS, signal);
  });
}

export const Loading = () =>
  html`<div class="state" role="status"><span class="spinner"></span><p>${say("loading")}</p></div>`;

export const Empty = ({ icon, title, children }) => html`
  <div class="state">
    <span class="state-icon"><${Icon} name=${icon} /></span>
    <h2>${title}</h2>
    ${children}
  </div>
`;

export function Failure({ title, error, retry }) {
  useRecovery(error, retry);
  return html`
    <${Empty} icon="alert" title=${title}>
      <p role="alert">${error.message}</p>
      <button class="button" onClick=${retry}>${say("try_again")}</button>
    <//>
  `;
}

/** In place of something that has not loaded: yet, or because of `error`. */
export const Pending = ({ title, error, retry }) =>
  error ? html`<${Failure} title=${title} error=${error} retry=${retry} />` : html`<${Loading} />`;

/** `unavailable` and `try_again` of each translation that ships. */
const BUILT_IN = new Map([
  ["en", ["Support is not available", "Try again"]],
  ["de", ["Der Support ist nicht verfügbar", "Erneut versuchen"]],
  ["es", ["El soporte no está disponible", "Intentar de nuevo"]],
  ["fr", ["L'assistance n'est pas disponible", "Réessayer"]],
]);

/** For when the API, which has every other word, did not answer. */
export function Wordless({ error, retry }) {
  useRecovery(error, retry);
  const language = [pageLanguage.toLowerCase().split(/[-_]/)[0], "en"].find((each) => BUILT_IN.has(each));
  const [title, again] = BUILT_IN.get(language);
  return html`
    <div lang=${language}>
      <${Empty} icon="alert" title=${title}><button class="button" onClick=${retry}>${again}</button><//>
    </div>
  `;
}

export const Alert = ({ error, children }) =>
  error && html`<p class="alert" role="alert"><${Icon} name="alert" />${error.message}${children}</p>`;

/** Everything around a ticket list's rows. A list that was loaded once stays on screen when a later load fails. */
export function Paged({ list, empty, children }) {
  useRecovery(list.tickets && list.error, list.retry);
  if (!list.tickets) return html`<${Pending} title=${say("list_failed")} error=${list.error} retry=${list.retry} />`;
  return html`
    <${Alert} error=${list.error} />
    ${list.tickets.length ? children : empty}
    ${list.more && html`<button class="button more" onClick=${list.showMore}>${say("show_more")}</button>`}
  `;
}

/** Shows `children` once the conversation has something to show, or `missing` if there is no such ticket. */
export function Loaded({ conversation, missing, children }) {
  const { id, ticket, error, isNew } = conversation;
  // A client may choose an id with capitals, so those are tried first. The service's own have none.
  const lowered = error?.status === 404 && id !== id.toLowerCase();
  useEffect(() => void (lowered && go(location.hash.replace(id, id.toLowerCase()))), [lowered]);
  if (lowered) return html`<${Loading} />`;
  if (error?.status === 404 || error?.status === 400) return missing;
  if (ticket || isNew) return children;
  const retry = () => conversation.refresh();
  return html`<${Pending} title=${say("conversation_failed")} error=${error} retry=${retry} />`;
}

/** For buttons that call the API. `run` ignores a second press while the first is under way. */
export function useRequest() {
  const [state, setState] = useState({});
  const dismiss = () => setState({});
  useRecovery(state.error, dismiss);
  const run = async (request) => {
    if (state.busy) return;
    setState({ busy: true });
    setState(
      await request().then(
        () => ({}),
        (error) => ({ error }),
      ),
    );
  };
  return { ...state, run, dismiss };
}
