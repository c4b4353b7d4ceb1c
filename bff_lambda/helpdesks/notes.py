"""A ticket's events as comments in the helpdesk. Each has a mark that says how far it goes."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from bff_lambda.channels.email.rendering import as_html, is_link, literal
from bff_lambda.helpdesks import Comment, RemoteFile
from support_crew.rules.helpdesk import unposted
from support_crew.settings.schema import Settings
from support_crew.text.terminal import printable
from support_crew.text.words import filled, words_for
from support_crew.tickets import DECISIONS, Citation, Draft, Message, Ticket, events
from support_crew.tickets.attachments import MAX_IN_CHAT, Attachment
from support_crew.tickets.events import Event

MAX_NOTE_BYTES = 60_000
"""Zendesk silently cuts a comment at 64 kB."""
MAX_ENTRY_BYTES = 55_000
CUT = "[Cut short. The console has all of it.]"
SPEAKERS = {"customer": "Customer", "crew": "Assistant", "staff": "Staff", "notice": "Notice to the customer"}
REVIEWS = {"approved": "passed review", "rejected": "failed review", "unreviewed": "not reviewed"}
STATES = {"done": "Action done", "failed": "Action failed", "uncertain": "Action may or may not have happened"}
HELD_ACTIONS = {
    "waiting": "Not done. Approve or decline in the console",
    "failed": "Failed. Retry, withdraw or settle in the console",
    "uncertain": "May have happened, so do not do it again. Settle in the console",
}
WHERE_TO_DECIDE = (
    "Approving runs the actions, after any confirmation by the customer, and sends this draft. "
    "Decide in the console, and answer anything else here:"
)


class Entry(NamedTuple):
    through: int
    """The number of the event that it tells of."""
    html: str
    message: Message | None = None
    public: bool = False
    handed_off: bool = False

    def dropped(self) -> "Entry":
        return self._replace(html="", handed_off=False)


class Note(NamedTuple):
    """The next comment. It has no `html` if there is nothing to say."""

    through: int
    mark: str
    html: str
    entries: Sequence[Entry]
    whole: bool
    """Whether it has every entry that it was given."""

    @property
    def public(self) -> bool:
        return any(each.public and each.html for each in self.entries)

    @property
    def handed_off(self) -> bool:
        return any(each.handed_off for each in self.entries)

    @property
    def withheld(self) -> list[int]:
        """The replies that it passes over."""
        return [each.message.number for each in self.entries if each.message and each.public and not each.html]

    @property
    def files(self) -> list[Attachment]:
        return [file for each in self.entries if each.message for file in each.message.attachments if not file.refused]

    @property
    def copied(self) -> list[str]:
        return list(dict.fromkeys(cc for each in self.entries if each.message for cc in each.message.copied))


def entries(
    settings: Settings, ticket: Ticket, happened: Sequence[Event], messages: Iterable[Message], link: str
) -> Iterator[Entry]:
    """Once the agents have taken a ticket that began with them, they hear only of what our staff do."""
    said, there = {message.number: message for message in messages}, ticket.began_in_helpdesk
    silent = bool(ticket.helpdesk_copy and ticket.helpdesk_copy.taken)
    last_held = max((event.number for event in happened if isinstance(event, events.ReplyHeld)), default=0)
    notices = unposted(said.values(), happened)
    for event in happened:
        match event:
            case events.MessageAdded() if not there or said[event.message].related:
                yield Entry(event.number, _paragraph(*_message(said[event.message])), said[event.message])
            case events.MessageAdded():
                message = said[event.message]
                public = message.number not in notices
                own = message.role == "crew" and message.turn and not message.turn.startswith("approval.")
                withheld = silent and own and not message.receipts
                words = _reply(settings, ticket, message) if public and not withheld else ""
                yield Entry(event.number, words, message, public)
            case events.ReplyHeld() if ticket.held and event.number == last_held:
                wanted = ticket.waiting_actions or not silent
                yield Entry(event.number, _draft(ticket, ticket.held.draft, link) if wanted else "")
            case events.TicketHandedOff() if event.reason not in ("rollout", "takeover") and not silent:
                current = ticket.handoff and ticket.handoff.opened_at <= event.at
                heading = f"Needs a person ({event.reason.replace('_', ' ')}, {event.priority} priority)"
                yield Entry(event.number, _paragraph(heading, ticket.summary if current else ""), handed_off=True)
            case _:
                lines = _news(ticket, event)
                yield Entry(event.number, _paragraph(*lines) if lines else "")


def _news(ticket: Ticket, event: Event) -> list[str]:
    who = event.by.name if event.by else "The assistant"
    match event:
        case events.ReplyDecided():
            return [f"{who} {DECISIONS[event.decision]} the draft in the console"]
        case events.ConfirmationOvertaken():
            return ["Not done", "The request to confirm has lapsed, so a yes to it runs nothing."]
        case events.QuestionsDismissed():
            return [f"{who} decided that the customer's last question needs no answer"]
        case events.TicketClaimed():
            return [
                f"{event.assignee.name if event.assignee else who} is answering in the console",
                "Leave it to them.",
            ]
        case events.TicketReleased():
            return ["Nobody has it in the console now, so it is yours to answer"]
        case events.ActionFinished():
            summaries = (report.summary for report in ticket.actions if report.key == event.key)
            return [STATES[event.state], next(summaries, event.action)]
        case events.MailFailed():
            return ["Mail failed", events.MAIL_FAILURES.get(event.cause, "The customer marked a mail as spam.")]
        case events.TicketAdopted():
            return ["The guest has signed in", ticket.customer.email or ticket.customer.name]
        case events.ContactLeft():
            return ["The guest gave an address, which nothing shows to be theirs", ticket.contact or ""]
        case events.TicketClosed() if event.by or not ticket.began_in_helpdesk:
            return [f"{who} closed the conversation"]
        case events.TicketHandedBack() if event.by or not ticket.began_in_helpdesk:
            return ["The conversation went back to the assistant"]
    return []


def earlier_messages(messages: Iterable[Message]) -> Entry:
    """Those of a ticket from before there were events. The latest are kept."""
    kept, room = [], MAX_ENTRY_BYTES
    for paragraph in reversed([_paragraph(*_message(message)) for message in messages]):
        if (room := room - len(paragraph.encode())) < 0:
            kept.append(_paragraph(CUT))
            break
        kept.append(paragraph)
    return Entry(0, "".join(reversed(kept)))


def opening(ticket: Ticket, link: str) -> str:
    asked = "Your public reply goes to the customer. What they add in the conversation will follow as notes."
    who = ticket.contact or ticket.customer.name
    doubt = f"Nothing shows that {who} is theirs. Do not change the requester." if ticket.contact else who
    unverified = "Unverified guest" if ticket.customer.guest else "Signed in, with no verified address"
    about = "" if ticket.customer.email else _paragraph(unverified, doubt)
    return _paragraph("From the support assistant", asked) + _links([Citation(id="", title=link, url=link)]) + about


def parting(through: int, *, left_to_them: bool) -> Entry:
    whose = "Whatever you have not answered yet is still yours." if left_to_them else "It is no longer yours to answer."
    return Entry(through, _paragraph("Nothing more will be passed on", whose))


def note(key: str, waiting: Sequence[Entry], after: int, heading: str = "") -> Note:
    """As many entries as fit, and at least one. A public reply shares its comment with nothing else."""
    taken: list[Entry] = []
    size, files = len(heading.encode()), 0
    for entry in waiting:
        size += len(entry.html.encode())
        files += len(entry.message.attachments) if entry.message else 0
        written = [each for each in taken if each.html]
        apart = entry.public or any(each.public for each in written)
        if entry.html and written and (apart or size > MAX_NOTE_BYTES or files > MAX_IN_CHAT):
            break
        taken.append(entry)
    through = taken[-1].through if taken else after
    found = Note(
        through, f"{key}x{through}", heading + "".join(each.html for each in taken), taken, len(taken) == len(waiting)
    )
    return found._replace(html=f"{found.html}<p>Ref {found.mark}</p>") if found.html and not found.public else found


def marked(key: str, comments: Iterable[Comment]) -> int:
    """How far these comments go, or 0. A customer cannot write a mark, as they never see the key."""
    marks = (comment.mark.partition("x") for comment in comments)
    return max((int(number) for whose, _, number in marks if whose == key), default=0)


def as_link(file: RemoteFile) -> str:
    """An agent's file, in Markdown."""
    return f"[{literal(printable(file.name))}]({quote(file.url, safe=':/?=&%+')})"


def _message(message: Message) -> list[str]:
    author = f" ({message.author.name})" if message.author else ""
    return [
        f"{SPEAKERS[message.role]}{author}, {message.at:%Y-%m-%d %H:%M} UTC",
        message.words,
        *([f"Read ticket {message.related.ticket} in the console first."] if message.related else []),
        *([f"Copied: {', '.join(message.copied)}"] if message.copied else []),
        *(f"Done: {receipt.text}" for receipt in message.receipts),
        *(f"Source: {citation.title} {citation.url or ''}" for citation in message.citations),
        *(f"File: {file.name}" + f" ({file.refused})" * bool(file.refused) for file in message.attachments),
    ]


def _reply(settings: Settings, ticket: Ticket, message: Message) -> str:
    """The helpdesk mails it, so it reads as our own mail would."""
    mail = words_for(settings, ticket.language).mail
    said = {name: _escaped(filled(text, company=settings.company.name)) for name, text in mail.items()}
    parts = [_markdown(message.text) if message.role != "notice" else f"<p>{_escaped(message.text)}</p>"]
    if message.receipts:
        receipts = "".join(f"<li>{_escaped(each.text)}</li>" for each in message.receipts)
        parts.append(f"<p><strong>{said['receipts']}</strong></p><ul>{receipts}</ul>")
    if message.citations:
        parts.append(f"<p><strong>{said['sources']}</strong></p>{_links(message.citations)}")
    return "".join([*parts, f"<p><em>{said['by_crew']}</em></p>" * (message.role == "crew")])


def _draft(ticket: Ticket, draft: Draft, link: str) -> str:
    """Its words are laid out as a reply, to be copied."""
    warning = "It may speak of an action that will not run." * (draft.missing_actions is not False)
    states = {report.key: report.state for report in ticket.actions}
    held = [f"{HELD_ACTIONS[states.get(each.key, 'waiting')]}: {each.summary}" for each in ticket.waiting_actions]
    return "".join(
        [
            _paragraph(f"Draft, not sent ({REVIEWS[draft.review]})", *held, f"{draft.objection} {warning}".strip()),
            f"<blockquote>{_markdown(draft.words)}{_links(draft.citations)}</blockquote>" * bool(draft.words),
            (f"<p>{WHERE_TO_DECIDE}</p>" + _links([Citation(id="", title=link, url=link)])) * bool(held),
        ]
    )


def _markdown(text: str) -> str:
    """Rendering can join the two halves of a placeholder, so they are parted afterwards."""
    rendered = inert(as_html(printable(text)))
    return rendered if len(rendered.encode()) <= MAX_ENTRY_BYTES else f"<p>{_escaped(text)}</p>"


def _links(sources: Sequence[Citation]) -> str:
    def item(title: str, url: str | None) -> str:
        return f'<a href="{html.escape(inert(url))}">{title}</a>' if url and is_link(url) else title

    items = "".join(f"<li>{item(_escaped(each.title), each.url)}</li>" for each in sources)
    return items and f"<ul>{items}</ul>"


def _paragraph(heading: str, *lines: str) -> str:
    """People's words are quoted, so that they cannot pass for a heading of ours."""
    body = _escaped("\n".join(filter(None, lines)))
    if len(encoded := body.encode()) > MAX_ENTRY_BYTES:
        body = re.sub(r"[&<][^;>]*$", "", encoded[:MAX_ENTRY_BYTES].decode(errors="ignore")) + f"<br>{CUT}"
    return f"<p><strong>{_escaped(heading)}</strong></p>" + (f"<blockquote>{body}</blockquote>" if body else "")


def _escaped(text: str) -> str:
    return html.escape(inert(text), quote=False).replace("\n", "<br>")


def inert(text: str) -> str:
    """A helpdesk fills in Liquid placeholders, such as {{ticket.comments}}, in what an agent's credentials write."""
    return re.sub(r"\{(?=[{%])", "{ ", text)
