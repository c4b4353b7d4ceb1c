// Routes live in the hash, so that CloudFront needs no rewrite rule and no error page.

import { tabStorage } from "./storage.js";
import { useLife, useMemo, useState } from "./ui/preact.js";
import { leftUnopened } from "./unsent.js";

export const ticketLink = (id) => `#/tickets/${id}`;

/** A page's address. What is empty or false in `query` is left out. */
export function link(page, query = {}) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${page}${text && `?${text}`}`;
}

export function parse(hash) {
  const [path, ...query] = hash.split("?");
  const [, page = "", id] = path.split("/");
  const ticket = page === "tickets" ? id : undefined;
  return { hash, page, ticket, query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** Adds no entry to the history. */
export const go = (hash) => location.replace(hash);

/** Whether a first message has been sent to the home page's ticket, which may therefore exist. */
export const begun = (user, ticketId) => tabStorage(user.id, ticketId, "begun");

/**
 * `page` is the first part of the route, and `ticket` the id of the ticket to show. The home page shows a ticket that
 * does not exist yet, under an id that holds across reloads until its first message is accepted.
 */
export function useRoute(user) {
  const [hash, setHash] = useState(location.hash);
  useLife([], (signal) => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update, { signal });
    update();
  });

  return useMemo(() => {
    const route = parse(hash);
    const saved = tabStorage(user.id, "next ticket");
    // Not before the address names it, or a reload in between would lose it.
    if (route.ticket && route.ticket === saved.read())
      for (const each of [saved, begun(user, route.ticket)]) each.write(null);
    if (route.page) return route;
    const next = saved.read() ?? leftUnopened(user) ?? crypto.randomUUID();
    saved.write(next);
    return { ...route, ticket: next, onCreated: () => go(ticketLink(next)) };
  }, [hash]);
}
