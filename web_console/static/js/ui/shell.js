// What fills the window: a session's view, or a page in its place.

import { hasWords, say, wordChanges } from "../words.js";
import { Icon, Logo } from "./icon.js";
import { Session, html, render } from "./preact.js";
import { Failure, Loading, Wordless } from "./states.js";

let draw;

/** Takes a function, so that the page can be drawn again in another language. */
function show(content) {
  draw = content;
  render(draw(), document.getElementById("app"));
}

wordChanges.addEventListener("change", () => show(draw));

export const showLoading = () => show(() => html`<main class="page"><${Loading} /></main>`);

export function showFailure(error, retry = () => location.reload()) {
  const title = error.status === 401 ? "not_signed_in" : "unavailable";
  show(
    () => html`
    <main class="page">
      ${hasWords() ? html`<${Failure} title=${say(title)} error=${error} retry=${retry} />` : html`<${Wordless} error=${error} retry=${retry} />`}
    </main>
  `,
  );
}

export const showPage = (content) =>
  show(
    () => html`
    <main class="page">
      <div class="page-card"><${Logo} size="48" />${content()}</div>
    </main>
  `,
  );

export function showSession(session, View) {
  show(
    () => html`
    <${Session.Provider} value=${session}>
      <${StandIn} label=${session.config.stand_in} />
      <${View} />
    <//>
  `,
  );
}

const StandIn = ({ label }) =>
  label &&
  html`<aside class="stand-in" aria-label=${say("simulation")}><${Icon} name="flask" /><p lang="en" dir="ltr">${label}</p></aside>`;
