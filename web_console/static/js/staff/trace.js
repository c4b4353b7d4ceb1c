// The trace: a card for each turn, which opens on its steps.

import { noteServerTime, serverNow } from "../clock.js";
import { costOfSteps } from "../cost.js";
import { duration, moment } from "../format.js";
import { directed } from "../ui/directed.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useRedraw, useRef, useState } from "../ui/preact.js";
import { Empty } from "../ui/states.js";
import { Badge, Dollars, REASONS } from "./labels.js";
import { Steps } from "./steps.js";

const TICK_MS = 100;

const FOR_STAFF = {
  triage: { label: "Triage only", said: "The ticket was with a person, so the crew did not answer." },
  draft: { label: "Draft only", said: "The ticket was with a person, so the crew sent nothing and ran no action." },
};

export const turnsInOrder = ({ turns }) =>
  [...turns.values()]
    .filter((turn) => turn.claimed_at)
    .sort((a, b) => Date.parse(a.claimed_at) - Date.parse(b.claimed_at));

/** Turns can be counted only from the first, so until that is loaded each goes by its message. */
export const turnName = ({ hasEarlier }, turn, index) =>
  hasEarlier ? `Message ${turn.message_number}` : `Turn ${index + 1}`;

/** The latest turn is at the top, and open. `sought` is a new `{id}` each time that a turn is asked for. */
export function Trace({ conversation, sought }) {
  const turns = turnsInOrder(conversation);
  if (!turns.length) {
    return html`
      <${Empty} icon="trace" title="The trace grows here">
        <p>Triage, the resolver and the reviewer appear as they run, with every model call, tool call and dollar.</p>
      <//>
    `;
  }
  const latest = turns.findLast((turn) => turn.steps.length || turn.state !== "closed");
  const question = ({ id, task, message_number, answers }) => {
    if (task === "approval") return "Approved actions";
    const asked = (answers.length > 0 ? answers : [message_number]).map(
      (number) => conversation.messages.get(number)?.text,
    );
    const several = asked.length > 1 ? `${asked.length} messages: ` : "";
    return `${id.startsWith("hand-back.") ? "Handed back: " : ""}${several}${asked.join(" · ")}`;
  };
  const card = (turn, index) => html`
    <${Turn} key=${turn.id} turn=${turn} name=${turnName(conversation, turn, index)} question=${question(turn)} latest=${turn === latest} sought=${sought?.id === turn.id && sought} />
  `;
  return turns.map(card).reverse();
}

function Turn({ turn, name, question, latest, sought }) {
  const [chosen, setChosen] = useState(null);
  const open = chosen ?? latest;
  const toggle = useRef();
  useEffect(() => {
    if (!sought) return;
    setChosen(true);
    toggle.current.focus({ preventScroll: true });
    requestAnimationFrame(() => toggle.current?.closest("section").scrollIntoView({ block: "nearest" }));
  }, [sought]);
  const start = Date.parse(turn.claimed_at);
  const end = useEnd(turn);
  const cost = costOfSteps(turn.steps);
  const { kind = "running", reason, detail } = turn.outcome ?? {};
  const figures = html`
    <span class="number">${duration(end - start)}</span>
    <span class="number"><${Dollars} cost=${cost} /></span>
  `;
  const keepOpen = () => setChosen(true); // A turn that is being read stays open when the next one starts.
  const steps = html`<${Steps} turn=${turn} start=${start} end=${end} cost=${cost} onRead=${keepOpen} />`;
  const body = html`
    ${turn.steps.length > 0 && steps}
    <footer>
      <span>${FOR_STAFF[turn.task]?.said ?? detail}</span>
      <span>${turn.playbook > 0 && `Playbook version ${turn.playbook} · `}Trace <code>${turn.trace_id}</code></span>
    </footer>
  `;
  return html`
    <section class="card turn ${sought ? "sought" : ""}" aria-label=${name}>
      <h2>
        <button ref=${toggle} aria-expanded=${open} onClick=${() => setChosen(!open)}>
          <${Icon} name="chevron" />
          <span>${name}</span>
          <time datetime=${turn.claimed_at}>${moment(turn.claimed_at)}</time>
          <span class="question" dir="auto">${directed(question)}</span>
          <${Badge} name=${kind}>${FOR_STAFF[turn.task]?.label ?? (reason && kind !== "handoff" ? "Part handed off" : REASONS[reason])}<//>
          ${!open && figures}
        </button>
      </h2>
      ${open && body}
    </section>
  `;
}

/** When the turn ended, or for a running one the time now. */
function useEnd(turn) {
  const redraw = useRedraw();
  useEffect(() => {
    if (turn.closed_at) return;
    const timer = setInterval(redraw, TICK_MS);
    return () => clearInterval(timer);
  }, [turn.closed_at]);
  const times = [turn.claimed_at, turn.closed_at, ...turn.steps.flatMap((step) => [step.started_at, step.ended_at])];
  const known = times.filter(Boolean);
  known.forEach(noteServerTime); // An answer's date is cut to the second.
  return turn.closed_at ? Math.max(...known.map(Date.parse)) : serverNow();
}
