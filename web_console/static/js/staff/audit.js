// The audit log, for leads.

import { moment, sentence } from "../format.js";
import { html, useState } from "../ui/preact.js";
import { Empty, Pending } from "../ui/states.js";
import { useAnswer } from "./answer.js";
import { Export, Period, periodOf, periodQuery } from "./period.js";

export function Audit({ query }) {
  const period = periodOf(query);
  const path = `/staff/audit?${periodQuery(period)}`;
  return html`
    <div class="scrolls">
      <div class="listing report">
        <header>
          <div><h1>Audit log</h1><p class="muted">Who published, paused, exported or erased, the latest first.</p></div>
          <${Export} period=${period} path="/staff/audit/export" name="audit" what="the log" />
        </header>
        <${Period} period=${period} audit />
        <ol class="card audit"><${Entries} key=${path} path=${path} /></ol>
      </div>
    </div>
  `;
}

function Entries({ path, cursor }) {
  const { value, error, retry } = useAnswer(cursor ? `${path}&${new URLSearchParams({ cursor })}` : path);
  const [more, setMore] = useState(false);
  const alone = (content) => html`<li class="alone">${content}</li>`;
  if (!value) return alone(html`<${Pending} title="The log did not load" error=${error} retry=${retry} />`);
  if (!value.entries.length) return alone(html`<${Empty} icon="shield" title="Nothing was recorded in this period" />`);
  const line = ({ id, at, action, by_name, detail }) => {
    const details = Object.entries(detail)
      .sort()
      .map(([name, text]) => `${name} ${text}`);
    return html`
      <li key=${id}>
        <span><strong>${sentence(action.replace(".", " "))}</strong> by <bdi>${by_name}</bdi></span>
        <span class="muted">${details.join(", ")}</span>
        <time class="muted" datetime=${at}>${moment(at)}</time>
      </li>
    `;
  };
  const rest = more
    ? html`<${Entries} path=${path} cursor=${value.cursor} />`
    : alone(html`<button class="button more" onClick=${() => setMore(true)}>Show more</button>`);
  return html`${value.entries.map(line)}${value.cursor && rest}`;
}
