// What somebody has written and the server has not taken, under their id. Staff's outlives the tab, as does a message on
// which a customer has pressed Send. All tabs show the one copy, so that what one of them sends is gone from the others.

import { browserStorage, isRefused, itemsIn, tabStorage } from "./storage.js";
import { useLife, useRedraw, useSession } from "./ui/preact.js";

export const ON_THEIR_WAY = ["outbox", "queued"];
const KEPT_MS = 7 * 86_400_000;
const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));
addEventListener("storage", announce);

const reasons = new Set();
addEventListener("beforeunload", (event) => reasons.size > 0 && event.preventDefault());

/** Whether the browser asks before the page is left. It asks while there is any reason. */
export const warnOnLeaving = (reason, holds) => void reasons[holds ? "add" : "delete"](reason);

/** Of all who have used this browser. */
export const allKept = () =>
  itemsIn("browser")
    .filter(([, item]) => Number.isFinite(item.at))
    .map(([[owner, ticketId, name], { at, value }]) => ({ owner, ticketId, name, at, value }));

/** Removes what has been left too long, whoever's it is, and whatever else is `unwanted`. */
export function forgetStale(unwanted = () => false) {
  for (const each of allKept()) {
    if (Date.now() - each.at > KEPT_MS || unwanted(each))
      browserStorage(each.owner, each.ticketId, each.name).write(null);
  }
}

export function kept(user, ticketId, name) {
  const item = (user.staff || ON_THEIR_WAY.includes(name) ? browserStorage : tabStorage)(user.id, ticketId, name);
  return {
    read: () => item.read()?.value ?? null,
    write(value) {
      item.write(value && { at: Date.now(), value });
      warnOnLeaving(`${ticketId} ${name}`, isRefused(user.id, ticketId, name));
      announce();
    },
  };
}

/** Hears of a change by any tab, this one too. */
export const onKept = (hear, signal) => changes.addEventListener("change", hear, { signal });

/** Renders again at every such change. */
export function useKept(ticketId, name) {
  const redraw = useRedraw();
  useLife([], (signal) => onKept(redraw, signal));
  return kept(useSession().user, ticketId, name);
}
