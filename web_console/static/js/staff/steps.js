// A turn's steps as a tree on a waterfall, each with its latency, tokens and dollars.

import { TOKEN_KINDS, costOfSteps } from "../cost.js";
import { count, duration, sentence } from "../format.js";
import { Icon } from "../ui/icon.js";
import { html, useState } from "../ui/preact.js";
import { stateOf } from "./actions.js";
import { Badge, Dollars } from "./labels.js";
import { StepDetail } from "./step-detail.js";

const ICONS = { agent: "spark", model: "chip", tool: "tool", memory: "memory", check: "shield", action: "bolt" };
const COLUMNS = 8;

export function Steps({ turn, start, end, cost, onRead }) {
  const rows = turn.steps.filter((step) => !step.parent).flatMap((step) => [step, ...childrenOf(step, turn)]);
  return html`
    <table class="steps">
      <thead>
        <tr>
          <th scope="col">Step</th>
          <th scope="col" class="timeline">Timeline</th>
          <th scope="col" class="number latency">Latency</th>
          ${Object.values(TOKEN_KINDS).map((name) => html`<th scope="col" class="number tokens">${name}</th>`)}
          <th scope="col" class="number dollars">Cost</th>
        </tr>
      </thead>
      <tbody onClick=${onRead}>
        ${rows.map((step) => html`<${Step} key=${step.id} step=${step} turn=${turn} start=${start} end=${end} />`)}
      </tbody>
      <tfoot>
        <tr>
          <th scope="row">${turn.closed_at ? "Turn total" : "Turn so far"}</th>
          <td class="timeline"></td>
          <td class="number">${duration(end - start)}</td>
          <${Figures} cost=${cost} />
        </tr>
      </tfoot>
    </table>
  `;
}

const childrenOf = (step, turn) => turn.steps.filter((other) => other.parent === step.id);

function Step({ step, turn, start, end }) {
  const [open, setOpen] = useState(false);
  const from = Date.parse(step.started_at);
  const to = step.ended_at ? Date.parse(step.ended_at) : end;
  const share = (ms) => `${(100 * ms) / Math.max(end - start, 1)}%`;
  const calls = [step, ...childrenOf(step, turn)].filter((each) => each.call);
  const cost = calls.some((each) => each.finished) ? costOfSteps(calls) : null;
  const unknown = cost && calls.every((each) => !each.call.usage);
  const cited = turn.steps.findLast(({ detail }) => detail.type === "draft")?.detail.articles ?? [];
  const span = { marginLeft: share(from - start), width: share(to - from) };
  const classes = `step kind-${step.kind} ${step.status} ${step.parent ? "child" : ""} ${open ? "open" : ""}`;
  return html`
    <tr class=${classes} onClick=${() => setOpen(!open)}>
      <th scope="row">
        <button aria-expanded=${open}>
          <span class="kind"><${Icon} name=${ICONS[step.kind]} /></span>
          <span class="step-name" title=${step.name}>${title(step)}</span>
          <${Finding} step=${step} cited=${cited} />
        </button>
      </th>
      <td class="timeline"><span class="span" style=${span}></span></td>
      <td class="number">${duration(to - from)}</td>
      <${Figures} cost=${cost} unknown=${unknown} />
    </tr>
    ${open && html`<tr class="step-detail"><td colspan=${COLUMNS}><${StepDetail} step=${step} cited=${cited} /></td></tr>`}
    ${step.kind === "agent" && cost && !unknown && html`<${TokenLine} cost=${cost} />`}
  `;
}

/** Stands in for the four columns where they do not fit. */
function TokenLine({ cost }) {
  const words = Object.entries(TOKEN_KINDS)
    .filter(([kind]) => cost[kind])
    .map(([kind, name]) => `${count(cost[kind])} ${name.toLowerCase()}`);
  return html`<tr class="token-line"><td colspan=${COLUMNS}>${words.join(" · ")}</td></tr>`;
}

function Figures({ cost, unknown }) {
  const tokens = (kind) => (unknown ? "?" : cost && count(cost[kind]));
  return html`
    ${Object.keys(TOKEN_KINDS).map((kind) => html`<td class="number tokens">${tokens(kind)}</td>`)}
    <td class="number">
      ${unknown ? html`<span class="incomplete">unknown</span>` : cost && html`<${Dollars} cost=${cost} />`}
    </td>
  `;
}

/** "us.anthropic.claude-haiku-4-5-20251001-v1:0" is "claude-haiku-4-5". The detail has the whole id. */
function title({ kind, name }) {
  if (kind === "agent") return sentence(name);
  if (kind !== "model") return name;
  const model = name.split(/[./]/).at(-1);
  return model.replace(/(-\d{8})?-v\d+(:\d+)?$/, "");
}

/** What the step came to, at a glance. */
function Finding({ step: { status, detail }, cited }) {
  if (detail.type === "action") return html`<${Badge} name=${stateOf(detail)} />`; // It can outlive its step.
  if (status === "failed" || status === "interrupted") return html`<${Badge} name=${status} />`;
  if (status === "running") return html`<span class="spinner" role="img" aria-label="Running"></span>`;
  if (detail.type === "check" && detail.problems.length) return html`<${Badge} name="revise" />`;
  if (detail.type === "tool" && detail.refused !== null) return html`<${Badge} name="refused" />`;
  if (detail.type === "tool" && detail.proposed) return html`<${Badge} name="proposed" />`;
  if (detail.type === "needs_approval") return html`<${Badge} name="handoff">Needs approval<//>`;
  if (detail.type === "guardrail" && detail.action !== "NONE") return html`<${Badge} name="intervened" />`;
  if (detail.type === "search")
    return html`<${Used} passages=${detail.passages.filter(({ id }) => cited.includes(id))} />`;
  if (detail.type === "triage") return html`<${Badge}>${sentence(detail.category)}<//>`;
  return detail.type === "verdict" && html`<${Badge} name=${detail.decision} />`;
}

function Used({ passages }) {
  const followed = passages.filter(({ procedure }) => procedure).length;
  return Object.entries({ cited: passages.length - followed, followed }).map(
    ([name, number]) => number > 0 && html`<${Badge} name=${name}>${number} ${name}<//>`,
  );
}
