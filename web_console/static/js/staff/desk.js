// The staff view: its bar, and beneath it a list, the report, the playbook, or one ticket beside the list that led to it.

import { count } from "../format.js";
import { parse, useRoute } from "../route.js";
import { tabStorage } from "../storage.js";
import { Account } from "../ui/account.js";
import { Icon, Logo } from "../ui/icon.js";
import { html, useEffect, useMemo, useSession, useState } from "../ui/preact.js";
import { useColleagues } from "./assign.js";
import { Listing, isList } from "./lists.js";
import { Playbook } from "./playbook/page.js";
import { Report } from "./report.js";
import { SearchBox } from "./search.js";
import { SetAside } from "./set-aside.js";
import { Ticket } from "./ticket.js";
import { Arrivals, useWaiting } from "./waiting.js";

export function Desk() {
  const { config, user } = useSession();
  const route = useRoute(user);
  const origin = useOrigin(route);
  const [standing, setStanding] = useState(); // Of the open ticket. The lists and counts change with it.
  const waiting = useWaiting(`${route.page} ${standing}`);
  useColleagues();
  const written = waiting.unread.filter(({ id }) => id !== route.ticket);
  const anyNews = written.length > 0 || waiting.news.some(({ ticket }) => ticket !== route.ticket);
  const title = `${anyNews ? "● " : ""}${waiting.all ? `(${count(waiting.all)}) ` : ""}${config.company} support`;
  useEffect(() => void (document.title = title), [title]);

  const tab = (page, icon, label, extra) => html`
    <a href="#/${page}" aria-current=${route.page === page ? "page" : undefined}>
      <${Icon} name=${icon} />${label}${extra}
    </a>
  `;
  const badge =
    waiting.all > 0 && html` <span class="count">${count(waiting.all)}<span class="unseen"> waiting</span></span>`;
  return html`
    <header class="desk-bar">
      <span class="brand"><${Logo} size="26" /><span>${config.company}</span></span>
      <nav aria-label="Desk">
        ${tab("queue", "inbox", "Queue", badge)}
        ${tab("recent", "clock", "Recent")}
        ${config.email && tab("set-aside", "mail", "Set aside")}
        ${tab("report", "chart", "Report")}
        ${tab("playbook", "article", "Playbook")}
        ${tab("", "spark", "Try the crew")}
      </nav>
      <${SearchBox} route=${route} />
      <${Account} />
    </header>
    ${
      waiting.paused &&
      route.page !== "playbook" &&
      html`<p class="caution paused" role="status">The crew is paused, and answers nothing until a lead resumes it in the playbook.</p>`
    }
    <main class="desk">
      ${isList(origin) && html`<${Listing} route=${origin} current=${route.ticket} waiting=${waiting} version=${standing} />`}
      ${route.page === "set-aside" && html`<${SetAside} />`}
      ${route.page === "report" && html`<${Report} query=${route.query} />`}
      ${route.page === "playbook" && html`<${Playbook} query=${route.query} />`}
      ${route.ticket && html`<${Ticket} key=${route.ticket} route=${route} origin=${origin} onStanding=${setStanding} />`}
    </main>
    <${Arrivals} tickets=${written} news=${waiting.news} current=${route.ticket} />
  `;
}

/** The page that is open, or on a ticket the one that led to it. An address that names no page is the queue's. */
function useOrigin(route) {
  const saved = tabStorage(useSession().user.id, "origin");
  return useMemo(() => {
    if (route.page === "tickets" && route.ticket) return parse(saved.read() ?? "");
    const origin =
      ["", "report", "playbook", "set-aside"].includes(route.page) || isList(route) ? route : parse("#/queue");
    saved.write(origin.hash);
    return origin;
  }, [route]);
}
