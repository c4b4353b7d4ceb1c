// The support lead's report: how the desk did, and what to fix.

import { count, counted, sentence } from "../format.js";
import { poll } from "../poll.js";
import { link } from "../route.js";
import { Icon } from "../ui/icon.js";
import { html, useLayoutEffect, useLife, useRef, useSession, useState } from "../ui/preact.js";
import { Alert, Empty, Pending } from "../ui/states.js";
import { useAnswer } from "./answer.js";
import { Audit } from "./audit.js";
import { Card, none } from "./card.js";
import { Bars, Columns, Legend, Split, percent, sum } from "./charts.js";
import { Dollars, REASONS } from "./labels.js";
import { Export, Period, periodOf, periodQuery } from "./period.js";
import { Sample } from "./spot-checks.js";
import { ToFix } from "./to-fix.js";

const OUTCOMES = { confirmed: "Confirmed", assumed: "Assumed", handed_off: "Went to a person", other: "Unresolved" };
const FATES = { unchanged: "Unchanged", edited: "Edited", discarded: "Discarded" };
const MOST_DAYS = 92;
const POLL_MS = 20_000;

/** The report as it was last shown, so that Back returns to the same place at once. */
let kept = {};

export const Report = ({ query }) => html`<${query.audit ? Audit : Figures} query=${query} />`;

function Figures({ query }) {
  const { user } = useSession();
  const tick = useTick();
  const period = periodOf(query);
  const path = `/staff/report?${periodQuery(period)}`;
  const { value, error, retry } = useAnswer(path, tick);
  if (kept.path !== path) kept = { path, top: 0 };
  const report = (kept.report = value ?? kept.report);
  const scroller = useRef();
  useLayoutEffect(() => void (scroller.current.scrollTop = kept.top), []);

  const caution = (icon, words) => html`<p class="caution"><${Icon} name=${icon} />${words}</p>`;
  return html`
    <div class="scrolls" ref=${scroller} onScroll=${({ target }) => (kept.top = target.scrollTop)}>
      <div class="listing report">
        <header>
          <div>
            <h1>Report</h1>
            <p class="muted">Tickets that were opened in these UTC days, as they stand now. Staff's own are left out.</p>
          </div>
          <${Export} period=${period} path="/staff/export" name="tickets" what="tickets">
            ${user.lead && html`<a class="button" href=${link("report", { audit: true })}><${Icon} name="shield" />Audit log</a>`}
          <//>
        </header>
        <${Period} period=${period} />
        <${Alert} error=${report && error} />
        ${report?.stand_in && caution("flask", "These figures are not from real traffic.")}
        ${report?.deleted > 0 && caution("alert", `Erased or expired, and so in the figures but in no list or export: ${counted(report.deleted, "ticket")}.`)}
        ${report ? html`<${Findings} report=${report} tick=${tick} />` : html`<${Pending} title="The report did not load" error=${error} retry=${retry} />`}
      </div>
    </div>
  `;
}

function useTick() {
  const [tick, setTick] = useState(0);
  const next = () => setTick((last) => last + 1);
  useLife([], (signal) => poll(next, () => POLL_MS, signal));
  return tick;
}

function Findings({ report, tick }) {
  if (!report.tickets) return html`<${Empty} icon="chart" title="No ticket was opened in this period" />`;
  const { handoffs, first_replies: replies, drafts } = report;
  const reasons = Object.entries(handoffs).map(([reason, number]) => [REASONS[reason] ?? sentence(reason), number]);
  const waits = replies.within.map(({ seconds, tickets }, place) => {
    if (!place) return [`Up to ${lasting(seconds)}`, tickets];
    const from = lasting(replies.within[place - 1].seconds);
    return [seconds ? `${from} to ${lasting(seconds)}` : `Over ${from}`, tickets];
  });
  return html`
    <div class="findings">
      <${Headlines} report=${report} />
      <${Card} title="How tickets ended" about=${report.resolved_means} kind="wide"><${Outcomes} days=${report.days} /><//>
      <${ToFix} report=${report} />
      <${Sample} report=${report} tick=${tick} />
      <${Parts} title="By category" unit="Category" parts=${report.categories} name=${sentence} report=${report} />
      <${Parts} title="By playbook version" unit="Version" parts=${report.playbooks} name=${version} report=${report} about="A ticket counts under the version of its first turn. " />
      <${Card} title="Handoffs by reason" about="Each time that a ticket went to a person.">
        ${reasons.length ? html`<${Bars} rows=${reasons} />` : none("No ticket went to a person.")}
      <//>
      <${Card} title="Time to a person's first reply" about="From the first handoff, by the clock. Tickets that still wait are left out.">
        ${replies.tickets ? html`<${Bars} rows=${waits} />` : none("Staff have answered none of these tickets.")}
      <//>
      ${
        drafts.length > 0 &&
        html`<${Card} title="Drafts" about="What staff did with the crew's drafts. A category whose drafts nearly all go unchanged is ready to go live." kind="wide">
          <${Drafts} drafts=${drafts} />
        <//>`
      }
    </div>
  `;
}

function Headlines({ report }) {
  const { tickets, confirmed, assumed, handed_off, ratings, first_replies: replies, complete } = report;
  const money = (usd) => (usd === null ? "–" : html`<${Dollars} cost=${{ usd, complete }} />`);
  const figure = (name, value, note) =>
    html`<div class="card"><dt>${name}</dt><dd>${value}</dd><dd class="why-not">${note}</dd></div>`;
  return html`
    <dl class="headlines wide">
      ${figure("Tickets", count(tickets), `${count(handed_off)} went to a person`)}
      ${figure("Confirmed resolved", percent(confirmed, tickets), `${counted(confirmed, "customer")} said so`)}
      ${figure("Assumed resolved", percent(assumed, tickets), `${count(assumed)} did not say`)}
      ${figure("Rated helpful", percent(ratings.up, ratings.up + ratings.down), `${count(ratings.up)} up, ${count(ratings.down)} down`)}
      ${figure("A person's first reply", replies.tickets ? lasting(replies.mean_seconds) : "–", `The mean of ${counted(replies.tickets, "ticket")}`)}
      ${figure("Cost of a resolution", money(report.usd_per_resolution), html`${money(report.usd)} in all`)}
    </dl>
  `;
}

function Outcomes({ days }) {
  const size = days.length > MOST_DAYS ? 7 : 1;
  const year = days[0].day.slice(0, 4) === days.at(-1).day.slice(0, 4) ? undefined : "numeric";
  const dates = new Intl.DateTimeFormat(undefined, { year, month: "short", day: "numeric", timeZone: "UTC" });
  const columns = Array.from({ length: Math.ceil(days.length / size) }, (_, place) => {
    const own = days.slice(place * size, (place + 1) * size);
    const total = (name) => own.reduce((all, day) => all + day[name], 0);
    const [confirmed, assumed, handed_off] = ["confirmed", "assumed", "handed_off"].map(total);
    const label = dates.formatRange(new Date(own[0].day), new Date(own.at(-1).day));
    return { label, confirmed, assumed, handed_off, other: total("tickets") - confirmed - assumed - handed_off };
  });
  const unit = size === 1 ? "Day" : "Week";
  return html`<${Columns} title="Tickets by ${unit.toLowerCase()} and outcome" unit=${unit} series=${OUTCOMES} columns=${columns} />`;
}

const version = (name) => (name === "0" ? "No playbook" : `Version ${name}`);
const resolved = ({ confirmed, assumed, tickets }) => percent(confirmed + assumed, tickets);

function Parts({ title, about = "", unit, parts, name, report }) {
  const { since, until } = report.before;
  const row = (words, part) => html`
    <tr>
      <th scope="row">${words}</th>
      <td>${count(part.tickets)}</td>
      <td>${resolved(part)}</td>
      <td>${count(part.wrong)}</td>
      <td class="muted">${part.before.tickets ? `${resolved(part.before)} of ${count(part.before.tickets)}` : "–"}</td>
    </tr>
  `;
  return html`
    <${Card} title=${title} about="${about}Before is ${since === until ? since : `${since} to ${until}`}.">
      <table class="figures">
        <thead><tr>${[unit, "Tickets", "Resolved", "Marked wrong", "Resolved before"].map((words) => html`<th scope="col">${words}</th>`)}</tr></thead>
        <tbody>${parts.map((part) => row(part.name === null ? "Not recorded" : name(part.name), part))}</tbody>
        <tfoot>${row("All", report)}</tfoot>
      </table>
    <//>
  `;
}

function Drafts({ drafts }) {
  const row = (fates) => html`
    <tr>
      <th scope="row">${sentence(fates.category)}</th>
      ${Object.keys(FATES).map((fate) => html`<td>${count(fates[fate])}</td>`)}
      <td><span class="rate"><${Split} series=${FATES} values=${fates} />${percent(fates.unchanged, sum(FATES, fates))}</span></td>
    </tr>
  `;
  return html`
    <table class="figures drafts">
      <thead><tr>${["Category", ...Object.values(FATES), "Share unchanged"].map((words) => html`<th scope="col">${words}</th>`)}</tr></thead>
      <tbody>${drafts.map(row)}</tbody>
    </table>
    <${Legend} series=${FATES} />
  `;
}

function lasting(seconds) {
  if (seconds < 60) return `${seconds} s`;
  return seconds < 3_570 ? `${Math.round(seconds / 60)} min` : `${count(Math.round(seconds / 360) / 10)} h`;
}
