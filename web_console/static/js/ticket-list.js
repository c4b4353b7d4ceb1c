// A paged list of tickets that keeps itself current.

import { poll } from "./poll.js";
import { useLife, useSession, useState } from "./ui/preact.js";

/**
 * Loads again every `everyMs`, and whenever `version` changes. `tickets` is undefined until the first answer, unless
 * `kept` is the list as it was last shown. `field` is where a page has its rows.
 */
export function useTicketList(path, everyMs, version, kept = {}, field = "tickets") {
  const { api } = useSession();
  const [pages, setPages] = useState(kept.pages ?? 1);
  const [retries, setRetries] = useState(0);
  const [list, setList] = useState({ tickets: kept.tickets, more: kept.more });

  useLife([path, everyMs, pages, retries, version], (signal) => {
    const load = async () => {
      const result = await readPages(api, path, pages, field).catch((error) => ({ error }));
      if (!signal.aborted) setList((shown) => ({ ...shown, error: null, ...result }));
    };
    load();
    poll(load, () => everyMs, signal);
  });

  return { ...list, pages, showMore: () => setPages(pages + 1), retry: () => setRetries(retries + 1) };
}

async function readPages(api, path, pages, field) {
  const tickets = new Map(); // A ticket that moves while we read can be on two pages.
  let cursor = null;
  do {
    const page = await api.get(
      cursor ? `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams({ cursor })}` : path,
    );
    for (const ticket of page[field]) tickets.set(ticket.id, ticket);
    cursor = page.cursor;
  } while (cursor && --pages);
  return { tickets: [...tickets.values()], more: Boolean(cursor) };
}
