// The support lead's report: how the desk did, and what to fix.

import { count, sentence } from "../format.js";
import { link, ticketLink } from "../route.js";
import { directed } from "../ui/directed.js";
import { Icon } from "../ui/icon.js";
import { Link } from "../ui/markdown.js";
import { html } from "../ui/preact.js";
import { Empty, Failure, Loading } from "../ui/states.js";
import { useAnswer } from "./answer.js";
import { Bars, Columns, Legend, Split, percent, sum } from "./charts.js";
import { Dollars, REASONS } from "./labels.js";
import { Export, Period, periodOf } from "./period.js";

const OUTCOMES = { confirmed: "Confirmed", assumed: "Assumed", handed_off: "Went to a person", other: "Unresolved" };
const FATES = { unchanged: "Unchanged", edited: "Edited", discarded: "Discarded" };
const MOST_DAYS = 92;

export function Report({ query }) {
  const period = periodOf(query);
  const { since, until } = period;
  const { value: report, error, retry } = useAnswer(`/staff/report?${new URLSearchParams({ since, until })}`);
  let body = html`<${Loading} />`;
  if (error) body = html`<${Failure} title="The report did not load" error=${error} retry=${retry} />`;
  if (report)
    body = report.tickets
      ? html`<${Findings} report=${report} />`
      : html`<${Empty} icon="chart" title="No ticket was opened in this period" />`;
  return html`
    <div class="scrolls">
      <div class="listing report">
        <header>
          <div><h1>Report</h1><p class="muted">Tickets that were opened in these UTC days, as they stand now.</p></div>
          <${Export} period=${period} />
        </header>
        <${Period} period=${period} />
        ${report?.stand_in && html`<p class="caution"><${Icon} name="flask" />These figures are not from real traffic.</p>`}
        ${body}
      </div>
    </div>
  `;
}

const Card = ({ title, about, kind = "", children }) => html`
  <section class="card ${kind}" aria-label=${title}>
    <div><h2>${title}</h2>${about && html`<p class="why-not">${about}</p>`}</div>
    ${children}
  </section>
`;

const none = (words) => html`<p class="muted">${words}</p>`;
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function Findings({ report }) {
  const { handoffs, first_replies: replies, drafts, gaps, rated_down } = report;
  const reasons = Object.entries(handoffs).map(([reason, number]) => [REASONS[reason] ?? sentence(reason), number]);
  const waits = replies.within.map(({ seconds, tickets }, place) => {
    if (!place) return [`Up to ${lasting(seconds)}`, tickets];
    const from = lasting(replies.within[place - 1].seconds);
    return [seconds ? `${from} to ${lasting(seconds)}` : `Over ${from}`, tickets];
  });
  const partial = report.lists_are_partial ? " There were too many to read, so this is of the period's latest." : "";
  return html`
    <div class="findings">
      <${Headlines} report=${report} />
      <${Card} title="How tickets ended" about=${report.resolved_means} kind="wide"><${Outcomes} days=${report.days} /><//>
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
      <${Card} title="Questions that no article answered" about="The commonest first. What staff wrote is often most of the missing article.${partial}">
        ${gaps.length ? html`<ul class="to-fix">${gaps.map((gap) => html`<${Gap} gap=${gap} />`)}</ul>` : none("There were none.")}
      <//>
      <${Card} title="Articles behind replies rated down" about="They may be wrong, unclear, or found for the wrong question.${partial}">
        ${rated_down.length ? html`<ul class="to-fix">${rated_down.map((article) => html`<${Article} article=${article} />`)}</ul>` : none("There were none.")}
        ${report.ratings.down > 0 && html`<a class="link-button" href=${link("recent", { rated: "down" })}>All tickets that were rated down</a>`}
      <//>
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

function Gap({ gap }) {
  const example = ({ ticket, question, answer }) => html`
    <li>
      <a href=${ticketLink(ticket)} dir="auto">${directed(question)}</a>
      ${answer ? html`<p class="quote plain" dir="auto">${answer}</p>` : html`<p class="why-not">Staff have not answered yet.</p>`}
    </li>
  `;
  return html`
    <li>
      <details>
        <summary><${Icon} name="chevron" /><bdi>${gap.question}</bdi><span class="badge">${counted(gap.count, "ticket")}</span></summary>
        <ul class="examples">${gap.examples.map(example)}</ul>
      </details>
    </li>
  `;
}

const Article = ({ article: { title, url, count: times, tickets } }) => html`
  <li>
    <div><${Link} href=${url}><bdi>${title}</bdi><//><span class="badge bad">${count(times)} down</span></div>
    <p class="ticket-numbers">${tickets.map((id, place) => html`<a class="link-button" href=${ticketLink(id)}>Example ${place + 1}</a>`)}</p>
  </li>
`;

function lasting(seconds) {
  if (seconds < 60) return `${seconds} s`;
  return seconds < 3_570 ? `${Math.round(seconds / 60)} min` : `${count(Math.round(seconds / 360) / 10)} h`;
}
