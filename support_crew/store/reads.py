"""Reading tickets, as far as the reader may. Another customer's ticket does not exist."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from pydantic import TypeAdapter

from support_crew import ids
from support_crew.cost.rows import CostRow
from support_crew.errors import NotFoundError
from support_crew.store import rows
from support_crew.store.pages import ALL, Page, TicketList, Wanted
from support_crew.store.schema import DUE, LIST, OWNER
from support_crew.store.table import Table
from support_crew.tickets import LinkReason, Message, Note, Question, Source, Ticket, Turn, User
from support_crew.tickets.events import Event, NoteAdded, TicketEvent
from support_crew.tickets.evidence import TicketEvidence

NO_TICKET = "There is no such ticket."
NO_TURN = "There is no such turn."
OPERATOR = User(id="operator", name="operator", staff=True)
"""Whoever holds AWS credentials for the table."""

_EVENT = TypeAdapter[Event](Event)


class Waiting(NamedTuple):
    since: datetime
    assignee_key: str


def ticket(table: Table, user: User, ticket_id: str) -> Ticket:
    found = table.get(Ticket, rows.ticket_key(ticket_id))
    if found is None or not (user.staff or found.customer.id == user.id):
        raise NotFoundError(NO_TICKET)
    return found


def tickets(table: Table, ticket_ids: Iterable[str]) -> dict[str, Ticket]:
    """Those that still exist."""
    found = table.get_rows([rows.ticket_key(each) for each in set(ticket_ids)])
    return {row["id"]: rows.from_row(Ticket, row) for row in found.values()}


def unmerged(table: Table, ticket_ids: Iterable[str]) -> dict[str, Ticket]:
    """By each id, the ticket in which that conversation goes on."""
    found = tickets(table, ticket_ids)
    targets = [each.merged_into for each in found.values() if each.merged_into]
    further = unmerged(table, targets) if targets else {}
    return {name: further.get(each.merged_into or "", each) for name, each in found.items()}


def about(table: Table, ticket: Ticket, named: Mapping[str, LinkReason]) -> list[tuple[Ticket, LinkReason]]:
    """The other tickets that must hear of a message on this one: those `named` for it, and, while a person has them,
    those that its earlier mails were about or that it has been merged with."""
    followed = (each for each in reversed(ticket.related) if each.why in ("reply_to", "earlier", "merged"))
    reasons = {each.id: each.why for each in followed} | dict(named)
    found = unmerged(table, reasons)
    wanted = (
        (found[name], why) for name, why in reasons.items() if name in found and (name in named or found[name].handoff)
    )
    return list({other.id: (other, why) for other, why in wanted if other.id != ticket.id}.values())


def sources(table: Table, among: Iterable[Message]) -> dict[Source, Message]:
    """What these notices point to, as far as it still exists."""
    keys = {rows.message_key(each.related.ticket, each.related.number) for each in among if each.related}
    found = (rows.from_row(Message, row) for row in table.get_rows(list(keys)).values())
    return {Source.of(said): said for said in found}


def turn(table: Table, user: User, ticket_id: str, turn_id: str) -> Turn:
    found = table.get(Turn, rows.turn_key(ticket_id, turn_id))
    if found is None or not (
        user.staff or found.customer == user.id or found.customer == ticket(table, user, ticket_id).adopted_from
    ):
        raise NotFoundError(NO_TURN)
    if found.rehearses and not user.staff:
        raise NotFoundError(NO_TURN)
    return found


def running_turn(table: Table, ticket: Ticket) -> Turn | None:
    return table.get(Turn, rows.turn_key(ticket.id, ticket.running_turn)) if ticket.running_turn else None


def history(table: Table, ticket: Ticket, since_message: int = 0, until_message: int | None = None) -> list[Event]:
    """The ticket's events, from the one that added the first message, up to those that follow the second."""
    until = ticket.messages if until_message is None else until_message
    if since_message > until:
        return []
    low, high = rows.event_key(ticket.id, since_message, 0), rows.event_key(ticket.id, until, ticket.events)
    found = table.query(low.pk, between=(low.sk, high.sk))
    return [_EVENT.validate_python(rows.readable(TicketEvent, row)) for row in found]


def messages(table: Table, ticket_id: str, first: int, last: int) -> list[Message]:
    if first > last:
        return []
    low, high = rows.message_key(ticket_id, max(first, 1)), rows.message_key(ticket_id, last)
    return [rows.from_row(Message, row) for row in table.query(low.pk, between=(low.sk, high.sk))]


def asked(table: Table, ticket: Ticket, questions: Iterable[Question]) -> list[Message]:
    """The customer's messages among these questions."""
    keys = sorted({rows.message_key(ticket.id, question.number) for question in questions})
    found = table.get_rows(keys)
    return [rows.from_row(Message, found[key]) for key in keys if key in found and found[key]["role"] == "customer"]


def last_asked(table: Table, ticket: Ticket) -> list[Message]:
    """The customer's last message, if it is among the last fifty."""
    latest = messages(table, ticket.id, max(ticket.messages - 49, 1), ticket.messages)
    return [each for each in latest if each.role == "customer"][-1:]


def so_far(table: Table, ticket_id: str, first: int, last: int) -> tuple[list[Message], TicketEvidence | None]:
    """A few messages and the ticket's evidence, in one request."""
    keys, evidence = [rows.message_key(ticket_id, n) for n in range(first, last + 1)], rows.evidence_key(ticket_id)
    found = table.get_rows([*keys, evidence]) if keys else {}
    said = [rows.from_row(Message, found[key]) for key in keys if key in found]
    return said, rows.from_row(TicketEvidence, found[evidence]) if evidence in found else None


def turns(table: Table, ticket: Ticket, among: Iterable[Message | Event]) -> list[Turn]:
    """The turns behind these messages and events, and the one that is running, oldest first."""
    wanted = {turn_id for turn_id in (ticket.running_turn, *(each.turn for each in among)) if turn_id}
    found = table.get_rows([rows.turn_key(ticket.id, turn_id) for turn_id in wanted])
    return sorted((rows.from_row(Turn, row) for row in found.values()), key=lambda turn: turn.claimed_at)


def notes(table: Table, among: Iterable[Event]) -> list[Note]:
    keys = [rows.note_key(event.ticket, event.note) for event in among if isinstance(event, NoteAdded)]
    found = table.get_rows(keys)
    return [rows.from_row(Note, found[key]) for key in keys if key in found]


def own_tickets(table: Table, customer: str, limit: int, cursor: str | None = None) -> Page:
    return TicketList(OWNER, ids.customer_key(customer), descending=True, prefix="TICKET#").page(table, limit, cursor)


def queue(table: Table, limit: int, cursor: str | None = None, wanted: Wanted = ALL) -> Page:
    """Tickets that are with a person: those that wait for staff first, then the most urgent, then the oldest."""
    return TicketList(LIST, rows.QUEUE).page(table, limit, cursor, wanted)


def recent_tickets(table: Table, limit: int, cursor: str | None = None, wanted: Wanted = ALL) -> Page:
    """Tickets that are not in the queue, the latest first. Those that were rated down are listed wherever they are."""
    listed = rows.RATED_DOWN if wanted.rated_down else rows.RECENT
    return TicketList(LIST, listed, descending=True).page(table, limit, cursor, wanted)


def customers_tickets(table: Table, name: str, limit: int, cursor: str | None = None, wanted: Wanted = ALL) -> Page:
    """Of whoever has this id or address, in any letter case. The latest to be opened comes first."""
    return TicketList(OWNER, ids.name_key(name), descending=True).page(table, limit, cursor, wanted)


def waiting(table: Table) -> list[Waiting]:
    """The tickets that wait for staff, the longest first. It reads only the index's keys."""
    orders = (row[DUE.sort_key].partition("#") for row in table.query(rows.WAITING, index=DUE))
    return [Waiting(datetime.fromisoformat(since), assignee_key) for since, _, assignee_key in orders]


def day_counts(table: Table, between: tuple[str, str]) -> Iterator[tuple[date, dict[str, Decimal]]]:
    """The report's counters. A day has several rows, which add up."""
    for row in table.query(rows.REPORT, between=between):
        counters = {name.removeprefix(rows.COUNTER): row[name] for name in row if name.startswith(rows.COUNTER)}
        yield date.fromisoformat(row["sk"].partition("#")[0]), counters


def cost_rows(table: Table, first: date, last: date) -> Iterator[CostRow]:
    """The call and turn rows of these UTC days, both included."""
    for offset in range((last - first).days + 1):
        for row in table.query(rows.cost_day(first + timedelta(days=offset)), index=LIST):
            yield from rows.from_row(CostRow, row).with_its_calls()
