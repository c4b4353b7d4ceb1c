// The last message that a user has had on the screen in each ticket, for the unread marks in lists. It outlives the tab,
// so it holds no words and does not name its user. The console's sign-out removes it, and embed.js spares it by its name.

import { browserStorage } from "./storage.js";
import { useLife, useSession, useState } from "./ui/preact.js";

const MOST_TICKETS = 500;
const changes = new EventTarget();

/** FNV-1a. It only has to tell the few users of one browser apart. */
export const tag = ({ id }) =>
  [...id].reduce((hash, each) => Math.imul(hash ^ each.codePointAt(0), 0x01000193), 0x811c9dc5);
const saved = (user) => browserStorage(tag(user), "last read");

/** By ticket id, the one that was read longest ago first. */
export const lastRead = (user) => new Map(saved(user).read());

export function markRead(user, ticketId, number) {
  const numbers = lastRead(user);
  if (number <= (numbers.get(ticketId) ?? 0)) return;
  numbers.delete(ticketId);
  saved(user).write([...numbers.set(ticketId, number)].slice(-MOST_TICKETS));
  changes.dispatchEvent(new Event("change"));
}

export const forgetRead = (user) => saved(user).write(null);

/** Gives a function from a ticket's id to that number, or to 0. Renders again when any tab reads on. */
export function useLastRead() {
  const { user } = useSession();
  const [numbers, setNumbers] = useState(() => lastRead(user));
  useLife([user], (signal) => {
    const update = () => setNumbers(lastRead(user));
    changes.addEventListener("change", update, { signal });
    addEventListener("storage", update, { signal });
    update();
  });
  return (ticketId) => numbers.get(ticketId) ?? 0;
}
