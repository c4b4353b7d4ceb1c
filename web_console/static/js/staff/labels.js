// The words and colours in which staff see the API's names.

import { dollars } from "../cost.js";
import { sentence } from "../format.js";
import { html } from "../ui/preact.js";

export const REASONS = {
  action: "Action went wrong",
  approval: "Needs approval",
  asked_for_person: "Asked for a person",
  budget: "Budget reached",
  failure: "Crew failed",
  mail: "Mail needs a person",
  needs_access: "Needs a person's access",
  no_article: "No article",
  paused: "Crew paused",
  policy: "Policy",
  rollout: "Draft to send",
  takeover: "Taken over",
  related: "Related ticket",
  tool_failed: "Tool failed",
  unfinished: "Steps left",
  veto: "Vetoed",
};

const DRAFT_DECISIONS = { approved: "Draft approved", declined: "Draft discarded", withdrawn: "Withdrawn" };

export const decisionOn = ({ reason, decision }) =>
  reason === "rollout" ? DRAFT_DECISIONS[decision] : sentence(decision);

export function reasonOf({ reason, held, transfer }) {
  if (reason === "rollout" && transfer && (!held || held.decision)) return "With its agents";
  if (reason !== "decided") return REASONS[reason];
  return held?.decision ? decisionOn(held) : "Needs a reply";
}

const WORDS = {
  asked: "Asked to confirm",
  cancelled: "Not confirmed",
  open: "With the crew",
  with_human: "With a person",
  reply: "Replied",
  handoff: "Handed off",
};
const TONES = {
  good: ["reply", "approve", "approved", "done"],
  warn: [
    "with_human",
    "handoff",
    "high",
    "revise",
    "uncertain",
    "interrupted",
    "refused",
    "incomplete",
    "unreviewed",
    "guest",
    "unverified",
  ],
  bad: ["urgent", "escalate", "failed", "declined", "rejected", "rated_down", "intervened"],
  info: ["asked", "open", "running", "draft", "cited", "followed", "proposed"],
};

export function Badge({ name, children }) {
  const tone = Object.keys(TONES).find((tone) => TONES[tone].includes(name)) ?? "";
  return html`<span class="badge ${tone}">${children ?? WORDS[name] ?? sentence(name)}</span>`;
}

/** An incomplete total is only a floor, and says so. */
export const Dollars = ({ cost }) =>
  cost.complete
    ? html`<span title="$${cost.usd}">${dollars(cost.usd)}</span>`
    : html`
        <span class="incomplete" title="The usage of a call is unknown, so this total is incomplete.">
          ≥ ${dollars(cost.usd)}<span class="unseen">, incomplete</span>
        </span>
      `;
