// What staff do to a ticket, and what stands in the way of it.

import { useSession, useState } from "../ui/preact.js";

/** One for the whole ticket, so that a refusal is still shown when the card that had the button has gone. */
export function useCommands(conversation) {
  const { user } = useSession();
  const [latest, setLatest] = useState({});
  const ownEvents = () => [...conversation.history.values()].filter(({ by }) => by?.id === user.id).length;
  const run = async (path, body, onDone) => {
    if (latest.busy) return;
    const command = { name: path.split("?")[0], eventsBefore: ownEvents() };
    setLatest({ ...command, busy: true });
    try {
      await conversation.command(path, body);
      onDone?.();
      setLatest(command);
    } catch (error) {
      setLatest({ ...command, error });
    }
  };

  // Without an answer, only the ticket itself can say whether the command arrived.
  let { error } = latest;
  if (error?.retryable && ownEvents() > latest.eventsBefore) error = null;
  else if (error?.status === 0) error = new Error(conversation.error ? UNKNOWN : NOT_DONE);
  return { running: latest.busy && latest.name, latest: latest.name, error, dismiss: () => setLatest({}), run };
}

const UNKNOWN = "No answer came. Whether that was done will show once the connection is back.";
const NOT_DONE = "That did not go through. Try again.";

/** The reply that waits for a decision. */
export const undecided = (ticket) => (ticket?.handoff?.held?.decision === null ? ticket.handoff.held : null);

/** Whoever has claimed the ticket, unless that is the reader. */
export function colleagueOn(ticket, user) {
  const assignee = ticket?.handoff?.assignee;
  return assignee && assignee.id !== user.id ? assignee : null;
}

export const hasUncertain = (ticket) => ticket.actions.some(({ state }) => state === "uncertain");

export const runningTask = ({ ticket, turns }) => turns.get(ticket.running_turn)?.task;

/** What must come before the ticket can be closed or handed back. */
export function obstacle(conversation) {
  const { ticket } = conversation;
  if (runningTask(conversation) === "approval") return "wait for the actions";
  if (ticket.handoff && hasUncertain(ticket)) return "first settle the action";
  return ticket.awaiting_approval ? "first decide on the actions" : null;
}

const NOTHING_PASSED_ON = ["takeover", "decided", "rollout"];
const UNANSWERED = "Nobody has replied, and the crew will not go back to the message that brought this ticket here.";
const UNMAILED = "This guest left an address to be answered at, and the crew's own replies are not emailed to it.";

/** Why handing the ticket back may leave its customer without an answer, if it may. */
export function riskOfHandingBack({ handoff, contact, channel }) {
  if (!handoff.waiting_since) return null;
  const askedSince = handoff.reason === "asked_for_person" && handoff.customer_wrote > handoff.answered;
  const takenUp = handoff.staff_wrote || handoff.retry_from || askedSince;
  if (!takenUp && !NOTHING_PASSED_ON.includes(handoff.reason)) return UNANSWERED;
  return contact && channel === "chat" ? UNMAILED : null;
}
