// What staff do to a ticket. The API says which commands they have, and what stands in the way of the others.

import { useSession, useState } from "../ui/preact.js";

/** One for the whole ticket, so that a refusal is still shown when the card that had the button has gone. */
export function useCommands(conversation) {
  const { user } = useSession();
  const [latest, setLatest] = useState({});
  const lastOwnEvent = () => {
    const own = [...conversation.history.values()].filter(({ by }) => by?.id === user.id);
    return Math.max(0, ...own.map(({ number }) => number));
  };
  const run = async (name, { body, query, onDone } = {}) => {
    if (latest.busy) return;
    const command = { name, eventBefore: lastOwnEvent() };
    setLatest({ ...command, busy: true });
    try {
      await conversation.command(name, body, query);
      onDone?.();
      setLatest(command);
    } catch (error) {
      setLatest({ ...command, error });
    }
  };

  // Without an answer, only the ticket itself can say whether the command arrived.
  let { error } = latest;
  if (error?.retryable && lastOwnEvent() > latest.eventBefore) error = null;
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

export const runningTask = ({ ticket, turns }) => turns.get(ticket.running_turn)?.task;

/** The customer's messages among these numbers. */
export const asked = ({ messages }, numbers) =>
  [...new Set(numbers)].map((number) => messages.get(number)).filter((message) => message?.role === "customer");
