// The customer's view: their conversations beside the open one, or one at a time where the window is narrow.

import { useConversation } from "../conversation.js";
import { speak } from "../language.js";
import { useLastRead } from "../last-read.js";
import { go, ticketLink, useRoute } from "../route.js";
import { useInSight } from "../sight.js";
import { useTicketList } from "../ticket-list.js";
import { Account } from "../ui/account.js";
import { Icon, Logo } from "../ui/icon.js";
import { html, useEffect, useLife, useSession, useState } from "../ui/preact.js";
import { Empty, Loaded, Paged } from "../ui/states.js";
import { hasUnsent } from "../unsent.js";
import { say } from "../words.js";
import { Chat, Suggestions } from "./chat.js";
import { useWriting } from "./composer.js";
import { Contact } from "./contact.js";
import { GuestBar } from "./guest-bar.js";
import { NEWS_MS, TicketLinks, isUnread } from "./ticket-links.js";

const LIST_MS = { expecting: 15_000, idle: 60_000 };

export function Messenger() {
  const { user, signOut } = useSession();
  const route = useRoute(user);
  const [list, onTicket] = useOwnTickets(route.ticket);
  const tickets = list.tickets ?? [];
  const lastRead = useLastRead();
  const unread = tickets.filter((ticket) => isUnread(ticket, lastRead(ticket.id)));
  useLauncher(list.tickets, unread, route.ticket);

  const others = tickets.filter(({ id }) => id !== route.ticket);
  const news = others.filter((ticket) => unread.includes(ticket));
  const unfinished = [...new Set([...news, ...others.filter(({ status }) => status !== "closed")])].slice(0, 2);
  const empty = html`<${Empty} icon="chat" title=${say("no_conversations")}><p>${say("no_conversations_detail")}</p><//>`;
  return html`
    <main class="messenger ${route.ticket ? "shows-chat" : "shows-list"}">
      <nav class="conversations" aria-label=${say("conversations")}>
        <header class="bar">
          <h1>${say("conversations")}</h1>
          <a class="button small" href="#/" aria-label=${say("new_conversation")}><${Icon} name="plus" />${say("new")}</a>
          <${Close} />
        </header>
        <div class="scrolls">
          <${Paged} list=${list} empty=${empty}><${TicketLinks} tickets=${tickets} current=${route.ticket} /><//>
        </div>
        ${signOut && html`<${Account} />`}
      </nav>
      ${
        route.ticket
          ? html`<${Conversation} key=${route.ticket} route=${route} unfinished=${unfinished} news=${news.length > 0} onTicket=${onTicket} />`
          : html`<${Empty} icon="chat" title=${say("choose_conversation")} />`
      }
      ${others.map(({ id }) => hasUnsent(user, id) && html`<${Sender} key="sender ${id}" id=${id} onTicket=${onTicket} />`)}
    </main>
  `;
}

/** The list, and a function that brings one of its rows up to date with what an open conversation knows. */
function useOwnTickets(current) {
  const [known, setKnown] = useState({});
  const [expecting, setExpecting] = useState(false);
  const list = useTicketList("/tickets", LIST_MS[expecting ? "expecting" : "idle"], Boolean(current));
  const rows = new Map(list.tickets?.map((ticket) => [ticket.id, ticket]));
  for (const ticket of Object.values(known)) {
    if (!(changedAt(rows.get(ticket.id)) > changedAt(ticket))) rows.set(ticket.id, ticket);
  }
  const tickets = list.tickets && [...rows.values()].sort((a, b) => changedAt(b) - changedAt(a));
  const watched = useInSight() && current; // The conversation that is on the screen polls for itself.
  const expects = Boolean(tickets?.some((ticket) => ticket.id !== watched && expectsAnswer(ticket)));
  useEffect(() => setExpecting(expects), [expects]);
  return [{ ...list, tickets }, (ticket) => setKnown((all) => ({ ...all, [ticket.id]: ticket }))];
}

const changedAt = (ticket) => Date.parse(ticket?.updated_at);
const expectsAnswer = ({ status, running_turn }) => status === "with_human" || Boolean(running_turn);

/** On the team's own site: the launcher's dot, and where a press on it leads. */
function useLauncher(tickets, unread, current) {
  const { host } = useSession();
  const news = unread.length > 0;
  const watch = tickets && (news || tickets.some(expectsAnswer));
  const lead = news && !unread.some(({ id }) => id === current) && unread[0].id;
  useEffect(() => {
    if (tickets) host?.tell("news", { news, watchUntil: watch ? Date.now() + NEWS_MS : 0 });
  }, [news, watch]);
  useLife([lead], (signal) => lead && host?.on("opened", () => go(ticketLink(lead)), signal));
}

function useListedConversation(id, onCreated, onTicket) {
  const conversation = useConversation(id, onCreated);
  const { ticket, sending } = conversation;
  useEffect(() => void (ticket && onTicket(ticket)), [ticket, sending.outbox?.id, sending.outbox?.error]);
  return conversation;
}

/** Goes on sending the queued messages of a conversation that its writer has turned away from. */
function Sender({ id, onTicket }) {
  useListedConversation(id, null, onTicket);
  return null;
}

function Conversation({ route, unfinished, news, onTicket }) {
  const { config, guest } = useSession();
  const conversation = useListedConversation(route.ticket, route.onCreated, onTicket);
  const writing = useWriting(route.ticket);
  const { ticket, isNew } = conversation;
  const { forPerson } = conversation.sending;
  const known = isNew || Boolean(ticket);
  // If the words do not load, those that are showing will do.
  useEffect(() => void (known && speak(ticket?.language).catch(() => {})), [known, ticket?.language]);
  const handoff =
    guest &&
    (ticket?.status === "with_human" || ticket?.contact) &&
    conversation.transcript.findLast(({ role }) => role === "notice");
  const after = (message) => message === handoff && html`<${Contact} key="contact" conversation=${conversation} />`;

  const merged = ticket?.merged_into ? html`<${Merged} into=${ticket.merged_into} writing=${writing} />` : undefined;

  const welcome = forPerson
    ? html`
      <div class="welcome" role="status">
        <h2>${say("welcome_person")}</h2>
        <p>${say("welcome_person_detail")}</p>
      </div>
    `
    : html`
      <div class="welcome">
        <h2>${say("welcome")}</h2>
        <p>${say("welcome_detail")}</p>
        ${unfinished.length > 0 && html`<div class="resume"><h3>${say("carry_on")}</h3><${TicketLinks} tickets=${unfinished} /></div>`}
        <${Suggestions} conversation=${conversation} />
      </div>
    `;
  return html`
    <section class="conversation" aria-label=${say("conversation")}>
      <header class="bar">
        <a
          class="icon-button to-list ${news ? "news" : ""}"
          href="#/tickets"
          aria-label=${say(news ? "all_conversations_news" : "all_conversations")}
        >
          <${Icon} name="back" />
        </a>
        <${Logo} size="32" />
        <div class="bar-title">
          <h1>${config.company}</h1>
          <p>${merged ? say("status_closed") : say(`presence_${ticket?.status ?? (forPerson ? "with_human" : "open")}`)}</p>
        </div>
        <${Close} />
      </header>
      ${guest && html`<${GuestBar} />`}
      <${Loaded} conversation=${conversation} missing=${html`<${Missing} />`}>
        <${Chat} conversation=${conversation} writing=${writing} role="customer" welcome=${welcome} after=${after} composer=${merged} />
      <//>
    </section>
  `;
}

/** In place of the composer, as a message here would split the conversation again. What they had typed goes along. */
function Merged({ into, writing }) {
  const there = useWriting(into);
  const follow = () => {
    there.insert({ text: writing.text, role: "customer", files: writing.uploads.ready ? writing.uploads.take() : [] });
    writing.update({ text: "" });
    go(ticketLink(into));
  };
  return html`<button class="button primary" onClick=${follow}>${say("follow_merge")}</button>`;
}

const Missing = () => html`
  <${Empty} icon="search" title=${say("no_such_conversation")}>
    <p>${say("no_such_detail")}</p>
    <a class="button" href="#/">${say("start_new")}</a>
  <//>
`;

function Close() {
  const { host } = useSession();
  if (!host) return null;
  const close = ({ detail, clientX: x, clientY: y }) => host.tell("close", detail ? { point: { x, y } } : {});
  return html`<button class="icon-button" aria-label=${say("close_chat")} onClick=${close}><${Icon} name="close" /></button>`;
}
