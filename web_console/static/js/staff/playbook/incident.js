// The notice and the pause. Neither waits for other changes to be published.

import { moment } from "../../format.js";
import { html, useSession } from "../../ui/preact.js";
import { Alert, useRequest } from "../../ui/states.js";
import { Card, none } from "../card.js";
import { PATH } from "./draft.js";
import { Field, Form } from "./parts.js";

const HOUR_MS = 3_600_000;
const asLocal = (date) => new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function Notice({ draft }) {
  const { lead } = useSession().user;
  const request = useRequest();
  const { notice, notice_until } = draft.latest;
  const showing = Boolean(notice) && Date.parse(notice_until) > Date.now();
  const publish = (parts) => request.run(() => draft.publishNow(parts));
  const announce = ({ text, until }) => publish({ notice: text, notice_until: new Date(until).toISOString() });
  const until = asLocal(new Date(showing ? notice_until : Date.now() + 4 * HOUR_MS));
  return html`
    <${Card} title="Incident notice" about="Customers see it above the chat, and the crew tells those whom it affects.">
      ${showing && html`<p class="caution" role="status"><span><bdi>${notice}</bdi> (until ${moment(notice_until)})</span></p>`}
      ${!showing && !lead && none("There is none.")}
      ${
        lead &&
        html`<${Form} key="${notice} ${notice_until}" onValues=${announce}>
          <${Field} label="Notice" name="text" rows="2" initial=${showing ? notice : ""} placeholder="Card payments are failing. We expect a fix by noon." />
          <div class="buttons" aria-busy=${request.busy}>
            <label class="inline">Ends <input class="chip" type="datetime-local" name="until" required defaultValue=${until} /></label>
            <button class="button">${showing ? "Update the notice" : "Announce now"}</button>
            ${showing && html`<button type="button" class="button" onClick=${() => publish({ notice: null })}>End it now</button>`}
          </div>
        <//>`
      }
      <${Alert} error=${request.error} />
    <//>
  `;
}

export function Pause({ draft }) {
  const { api, user } = useSession();
  const request = useRequest();
  const { paused, pause_message, deployed } = draft.latest;
  // Whatever a colleague has published since the page loaded is no reason to keep the crew running.
  const pause = ({ words }) =>
    request.run(async () => {
      const { version, pause_message: theirs } = await api.get(PATH);
      await draft.publishNow({ base: version, paused: true, pause_message: words || theirs });
    });
  const reword = ({ words }) => request.run(() => draft.publishNow({ pause_message: words }));
  const resume = () => request.run(() => draft.publishNow({ paused: false }));
  return html`
    <${Card} title="Pause" about="Every new message goes to a person, and no model is called.">
      ${paused ? html`<p class="caution" role="status">The crew is paused.</p>` : !user.lead && none("The crew is running.")}
      ${
        user.lead &&
        html`<${Form} key=${pause_message ?? ""} onValues=${paused ? reword : pause}>
          <${Field} label="What customers are told" name="words" rows="2" optional initial=${pause_message ?? ""} placeholder=${deployed.pause_message} />
          <div class="buttons" aria-busy=${request.busy}>
            <button class="button">${paused ? "Update the words" : "Pause the crew"}</button>
            ${paused && html`<button type="button" class="button primary" onClick=${resume}>Resume</button>`}
          </div>
        <//>`
      }
      <${Alert} error=${request.error} />
    <//>
  `;
}
