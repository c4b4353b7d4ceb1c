// Why a ticket is with a person, and what the crew left for them.

import { ago } from "../format.js";
import { Icon } from "../ui/icon.js";
import { Link } from "../ui/markdown.js";
import { html } from "../ui/preact.js";
import { transferName } from "./channels.js";
import { runningTask, undecided } from "./commands.js";
import { HeldReply } from "./held-reply.js";
import { REASONS, reasonOf } from "./labels.js";
import { StillOpen } from "./questions.js";

const WHERE = {
  draft: "Its agents have this draft as a private note. Sending it from here takes the ticket back.",
  nothing: "Its agents answer it, and their replies appear here. Claim it to answer here instead.",
  reply: "The latest has yet to reach it. Claim the ticket to answer here instead.",
  decision:
    "Approving runs the actions, after any confirmation by the customer, and sends this draft. Decide here, and answer anything else there.",
  settlement: "Settle the action here, and answer there.",
};

/** `opening` is the id of the handoff that the ticket had when it was opened. */
export function Handoff({ conversation, commands, editing, opening }) {
  const { handoff, latest, needs } = conversation.ticket;
  const { reason, detail, held, opened_at, summary, transfer } = handoff;
  const saidBelow =
    ["decided", "rollout"].includes(reason) || detail.startsWith(REASONS.approval) || detail === held?.draft.objection;
  const waiting = undecided(conversation.ticket);
  const showsSummary = !waiting || waiting.questions.includes(latest?.number); // Or it is of a later message.
  const drafting = runningTask(conversation) === "draft" && !waiting;
  return html`
    <section class="card handoff ${reason === "rollout" ? "routine" : ""}" aria-label="Handoff">
      <header>
        <${Icon} name=${reason === "rollout" ? "spark" : "person"} />
        <h2>${reasonOf(handoff)}</h2>
        <span>Handed off ${ago(opened_at).toLowerCase()}</span>
      </header>
      ${showsSummary && html`<p class="plain" dir="auto"><strong>${summary.split("\n")[0]}</strong></p>`}
      ${!((held || (transfer && reason === "rollout")) && saidBelow) && html`<p class="plain" dir="auto">${detail}</p>`}
      ${transfer && html`<p>It went to <${Link} href=${transfer.url}>${transferName(transfer)}<//>. ${WHERE[needs ?? (waiting ? "draft" : "nothing")]}</p>`}
      <${StillOpen} conversation=${conversation} />
      ${held && html`<${HeldReply} conversation=${conversation} commands=${commands} editing=${editing} opening=${opening} />`}
      ${drafting && html`<p class="progress" role="status"><span class="spinner"></span>The crew is drafting a reply…</p>`}
    </section>
  `;
}
