// A held reply: its words and its actions together, and what has been decided about both.

import { html } from "../ui/preact.js";
import { stateOf } from "./actions.js";
import { runningTask } from "./commands.js";
import { Decision } from "./decision.js";
import { Badge, REASONS, decisionOn } from "./labels.js";
import { Preview } from "./preview.js";

export function HeldReply({ conversation, commands, editing, opening }) {
  const { handoff, actions: reports } = conversation.ticket;
  const { held, next } = handoff;
  const { draft, decision, decided_by, reason, detail } = held;
  const running = runningTask(conversation) === "approval";
  const actions = draft.actions.map((proposal) => {
    const report = reports.find(({ key }) => key === proposal.key);
    const state = report ? stateOf(report) : "not_run";
    return { ...proposal, state: running && state !== "done" ? "running" : state };
  });
  const proposed = actions.length > 0 && html`<${Proposed} actions=${actions} open=${!decision} />`;
  const following =
    next && html`<p class="why-not">A draft for the customer's later message comes up after this one.</p>`;
  if (decision) {
    return html`
      <p>
        <${Badge} name=${decision}>${decisionOn(held)}<//>${decided_by && ` by ${decided_by.name}`}.${" "}
        ${running && "The reply goes out once all is done."}
      </p>
      ${proposed}
      ${following}
    `;
  }
  const heldForMore = !handoff.detail.includes(detail) && !["approval", "action", "rollout"].includes(reason);
  return html`
    ${heldForMore && html`<p class="plain muted" dir="auto">Held as “${REASONS[reason]}”: ${detail}</p>`}
    <${Review} draft=${draft} />
    ${proposed}
    ${draft.next_step && html`<p class="plain muted" dir="auto">Still to do afterwards: ${draft.next_step}</p>`}
    ${draft.preface && !draft.author && html`<${Preface} text=${draft.preface} />`}
    <${Decision} key=${handoff.id} conversation=${conversation} commands=${commands} editing=${editing} actions=${actions} arrived=${handoff.id !== opening} />
    ${following}
  `;
}

function Review({ draft: { review, objection, author, requested } }) {
  const findings = {
    approved: "The reviewer approved this draft.",
    rejected: `This draft was rejected. ${objection}`,
    unreviewed: "No reviewer has passed this draft. Check it yourself.",
  };
  return html`
    <p class="plain" dir="auto">
      <${Badge} name=${review}>${review === "approved" ? "Reviewed" : undefined}<//> ${findings[review]}
      ${requested && " It goes out as your own reply."}
      ${author && !requested && ` ${author.name} has since rewritten its words.`}
    </p>
  `;
}

const Preface = ({ text }) => html`
  <div>
    <h3>Sent with the request to confirm, unless you edit the words below</h3>
    <${Preview} text=${text} />
  </div>
`;

/** In drafts mode every action waits, and these would otherwise look like the rest. */
function needsStaff({ limit, needs_approval }) {
  if (limit && Number(limit.amount) > Number(limit.approve_above))
    return `${limit.amount} is above the crew's own limit of ${limit.approve_above}.`;
  if (needs_approval) return "This always needs a person's approval.";
  return (
    limit && `${limit.amount} counts with any earlier ones towards the crew's own limit of ${limit.approve_above}.`
  );
}

const needsCustomer = ({ confirm, confirmed }) =>
  confirm &&
  (confirmed ? "The customer has confirmed this." : "The customer has not confirmed this, and will be asked first.");

const Proposed = ({ actions, open }) => html`
  <div>
    <h3>Held actions</h3>
    <ul class="actions">
      ${actions.map(
        (action) => html`
          <li key=${action.key}>
            <${Badge} name=${action.state} />
            <div><strong dir="auto">${action.summary}</strong><code>${action.action} ${action.arguments}</code>
              ${open && action.state === "not_run" && [needsStaff(action), needsCustomer(action)].map((words) => words && html`<span>${words}</span>`)}
            </div>
          </li>
        `,
      )}
    </ul>
  </div>
`;
