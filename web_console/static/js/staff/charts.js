// The report's charts, made of plain elements. Each gives its figures as text too.

import { count } from "../format.js";
import { html } from "../ui/preact.js";

const MOST_GRID_LINES = 5;

export const percent = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
const share = (part, whole) => `${whole ? (100 * part) / whole : 0}%`;

/** `rows` is a list of `[label, number]`. */
export function Bars({ rows }) {
  const most = Math.max(...rows.map(([, number]) => number));
  const bar = ([label, number]) => html`
    <dt>${label}</dt>
    <dd><span class="track"><i style=${{ width: share(number, most) }}></i></span>${count(number)}</dd>
  `;
  return html`<dl class="bars">${rows.map(bar)}</dl>`;
}

/** One bar, divided among the keys of `series`. */
export function Split({ series, values }) {
  const whole = sum(series, values);
  const part = (name) => html`<i class="is-${name}" style=${{ width: share(values[name], whole) }}></i>`;
  return html`<span class="track" aria-hidden="true">${Object.keys(series).map(part)}</span>`;
}

export const Legend = ({ series }) => html`
  <ul class="legend">${Object.entries(series).map(([name, words]) => html`<li><i class="is-${name}"></i>${words}</li>`)}</ul>
`;

/** Stacked columns. Each of `columns` has a `label`, and a number for each key of `series`. */
export function Columns({ title, unit, series, columns }) {
  const names = Object.keys(series);
  const most = Math.max(1, ...columns.map((column) => sum(series, column)));
  const step = roundStep(most / MOST_GRID_LINES);
  const lines = Math.ceil(most / step);
  const top = step * lines;
  const ticks = Array.from({ length: lines + 1 }, (_, line) => top - line * step);
  const told = (column) => [column.label, ...names.map((name) => `${series[name]}: ${count(column[name])}`)].join("\n");
  const stack = (column) => html`
    <div title=${told(column)}>
      ${names.map((name) => html`<i class="is-${name}" style=${{ height: share(column[name], top) }}></i>`)}
    </div>
  `;
  const labelled = new Set([
    columns[0],
    columns.length % 2 ? columns[(columns.length - 1) / 2] : columns[0],
    columns.at(-1),
  ]);
  return html`
    <div class="columns" role="img" aria-label="${title}. The table below has the figures.">
      <div class="ticks">${ticks.map((tick) => html`<span>${count(tick)}</span>`)}</div>
      <div class="plot" style=${{ backgroundSize: `100% ${share(1, lines)}` }}>${columns.map(stack)}</div>
      <div class="labels">${[...labelled].map(({ label }) => html`<span>${label}</span>`)}</div>
    </div>
    <${Legend} series=${series} />
    <details>
      <summary class="link-button">Show as a table</summary>
      <table class="figures">
        <thead><tr>${[unit, ...Object.values(series)].map((words) => html`<th scope="col">${words}</th>`)}</tr></thead>
        <tbody>
          ${columns.map(
            (column) =>
              html`<tr><th scope="row">${column.label}</th>${names.map((name) => html`<td>${count(column[name])}</td>`)}</tr>`,
          )}
        </tbody>
      </table>
    </details>
  `;
}

export const sum = (series, values) => Object.keys(series).reduce((total, name) => total + values[name], 0);

/** The next of 1, 2, 5, 10, 20 and so on. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((times) => times * power >= least);
}
