// Who is waiting, from any page of the desk: the true counts, and what is new on the reader's own tickets.

import { useLastRead } from "../last-read.js";
import { poll } from "../poll.js";
import { ticketLink } from "../route.js";
import { directed } from "../ui/directed.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useLife, useSession, useState } from "../ui/preact.js";

const POLL_MS = { visible: 10_000, hidden: 60_000 };

/** Gives a test of whether a ticket's customer has the last word, and the reader has not read it. */
export function useIsUnread() {
  const lastRead = useLastRead();
  return ({ id, latest, handoff }) => Boolean(handoff) && latest?.role === "customer" && latest.number > lastRead(id);
}

/** `all` and `mine` count the tickets that wait for staff. It goes on in a hidden tab, whose title shows them. */
export function useWaiting(version) {
  const { api } = useSession();
  const isUnread = useIsUnread();
  const [{ all, mine, paused, tickets = [], news = [] }, setWaiting] = useState({});
  useLife([version], (signal) => {
    const load = async () => {
      const own = await api.get("/staff/queue?assignee=me&waiting=true&limit=100");
      const { waiting: all, waiting_for_me: mine, paused, tickets } = own;
      const news = await api.get("/staff/news");
      if (!signal.aborted) setWaiting({ all, mine, paused, tickets, news });
    };
    const check = () => load().catch(() => {}); // The open page says what is wrong, and the last counts stay.
    check();
    poll(check, () => POLL_MS[document.visibilityState], signal, { whileHidden: true });
  });
  return { all, mine, paused, unread: tickets.filter(isUnread), news };
}

const NEWS = {
  "note.added": "added a note to your ticket",
  "ticket.claimed": "assigned a ticket to you",
  "ticket.merged": "merged a ticket of yours",
};

/** `tickets` are those on which the customer has written. News is read once its ticket, `current`, has been in view. */
export function Arrivals({ tickets, news, current }) {
  const { api } = useSession();
  const [dismissed, setDismissed] = useState([]);
  const dismiss = (items) => {
    setDismissed([...dismissed, ...items.map(({ id }) => id)]);
    const ids = items.filter(({ type }) => type).map(({ id }) => id);
    if (ids.length) api.post("/staff/news/read", { ids }).catch(() => {}); // It then comes again after a reload.
  };
  const written = tickets.map(({ id, customer, latest }) => ({
    id: `${id} ${latest.number}`,
    ticket: id,
    words: html`<strong><bdi>${customer.name}</bdi> wrote:</strong> <bdi>${directed(latest.text)}</bdi>`,
  }));
  const done = news.map((item) => ({
    ...item,
    words: NEWS[item.type]
      ? html`<strong><bdi>${item.by.name}</bdi></strong> ${NEWS[item.type]}`
      : "A message has come that may be about your ticket",
  }));
  const fresh = [...done, ...written].filter(({ id }) => !dismissed.includes(id));
  const inView = fresh.filter(({ ticket }) => ticket === current && !document.hidden);
  useEffect(() => void (inView.length && dismiss(inView)));
  const shown = fresh.filter(({ ticket }) => ticket !== current);
  const [first] = shown;
  const others = new Set(shown.map(({ ticket }) => ticket)).size - 1;
  const bar = () => html`
    <a href=${ticketLink(first.ticket)}>${first.words}</a>
    ${others > 0 && html`<a href="#/queue?assignee=me">${others} more</a>`}
    <button class="icon-button" aria-label="Dismiss new messages" onClick=${() => dismiss(shown)}>
      <${Icon} name="close" />
    </button>
  `;
  return html`<aside class="arrivals" aria-label="New on your tickets" aria-live="polite">${first && bar()}</aside>`;
}
