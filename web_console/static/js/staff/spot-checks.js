// Spot checks: the report's random sample, and the card on a ticket that asks whether the crew was right.

import { count } from "../format.js";
import { link } from "../route.js";
import { directed } from "../ui/directed.js";
import { html } from "../ui/preact.js";
import { Alert } from "../ui/states.js";
import { useAnswer } from "./answer.js";
import { Card, none } from "./card.js";
import { percent } from "./charts.js";
import { periodOf, periodQuery } from "./period.js";
import { TeachLink } from "./playbook/teach-link.js";

const samplePath = (period) => `/staff/spot-checks?${periodQuery(period)}`;
const sampleLink = ({ id }) => link(`tickets/${id}`, { sampled: true });

export function Sample({ report, tick }) {
  const { checked, right, low, high } = report.spot_checks;
  const { value, error } = useAnswer(samplePath(report), tick);
  const [next] = value?.tickets ?? [];
  const rate = html`
    <p>
      <strong>${percent(right, checked)} right</strong>: ${count(right)} of ${count(checked)}. Of all resolutions,
      between ${percent(low, 1)} and ${percent(high, 1)} are right, with 95% confidence.
    </p>
  `;
  return html`
    <${Card} title="Spot checks" about="Staff read a random sample of the crew's resolutions. The more they check, the narrower the range." kind="wide spot-check">
      ${checked ? rate : none("None has been checked yet.")}
      <${Alert} error=${error} />
      ${value && !next && none("No resolution is left to check.")}
      ${next && html`<div class="buttons"><a class="button" href=${sampleLink(next)}>Check the next one</a><bdi class="muted">${directed(next.subject)}</bdi></div>`}
    <//>
  `;
}

export function SpotCheck({ ticket, commands, route, origin }) {
  const { checkable, spot_check: check } = ticket;
  const drawn = Boolean(route.query.sampled);
  // A mark that was made before the sample drew the ticket is asked for again.
  const marked = check && (check.sampled || !drawn) ? check.right : undefined;
  const sample = useAnswer(drawn && (marked !== undefined || !checkable) && samplePath(periodOf(origin.query))).value;
  const next = sample?.tickets.find(({ id }) => id !== ticket.id);
  if (!checkable && !drawn) return null;
  const mark = (right) => commands.run("spot-check", { body: { right, sampled: drawn } });
  const button = (right, words) =>
    html`<button class="chip" aria-pressed=${marked === right} disabled=${!checkable} onClick=${() => mark(right)}>${words}</button>`;
  return html`
    <section class="card spot-check" aria-label="Spot check">
      <div class="buttons">
        <h2>${checkable ? "Did the crew get this right?" : "This no longer counts as resolved"}</h2>
        ${button(true, "Right")}${button(false, "Wrong")}
        ${marked === false && html`<${TeachLink} ticket=${ticket.id} message=${ticket.last_answered} />`}
        ${next && html`<a class="button" href=${sampleLink(next)}>Check the next one</a>`}
        ${sample && !next && html`<a class="button" href=${origin.hash}>That was the last</a>`}
      </div>
    </section>
  `;
}
