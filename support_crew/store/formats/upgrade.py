"""The sweeper's part: it rewrites the old rows that would otherwise not be delivered, found, reported or closed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime

from support_crew.aws.memory import Memory
from support_crew.errors import InvalidError
from support_crew.report.counts import is_reported
from support_crew.report.listings import Gap, RatedDown
from support_crew.report.tallies import is_answer
from support_crew.report.tally import Tally
from support_crew.rules.change import Change
from support_crew.store import retention, rows
from support_crew.store.commit import commit
from support_crew.store.files import Files
from support_crew.store.schema import DELIVERY, DUE, EXPIRY_ATTRIBUTE, LIST
from support_crew.store.table import StaleError, Table
from support_crew.subscriptions import Delivery
from support_crew.tickets import Message, Preview, Ticket, Turn

MAX_RATED_DOWN = 50
"""They must fit one transaction."""
NOTICE_DESTINATIONS = ("topic", "webhook")
"""Where format 1 sent its handoff notices."""
OLD_ORDER = ("0", "9~")
"""Sort keys that start with a digit, where later ones have a letter: format 1's tickets and format 2's findings."""


def adopt_notices(table: Table) -> None:
    """Turns the handoff notices that format 1 left waiting into deliveries."""
    listed = [row for name in NOTICE_DESTINATIONS for row in table.query(f"NOTICES#{name}", index=DUE)]
    for key, row in table.get_rows([rows.Key.of(row) for row in listed]).items():
        with suppress(StaleError):  # Another sweep has.
            table.write(table.delete(key, "attribute_exists(pk)"), table.put(_as_delivery(row)))


def _as_delivery(row: rows.Row) -> Delivery:
    """It keeps its id, by which a receiver drops repeats, and goes before any event of its ticket."""
    event = row | {"type": "ticket.handed_off", "id": row["handoff"], "number": 0, "message": 0, "at": row["opened_at"]}
    until = datetime.fromtimestamp(int(row["expires"]), UTC)
    return Delivery.model_validate(
        {"subscriber": row["destination"], "event": event, "due": row["due"], "until": until}
    )


def due(table: Table) -> Iterator[rows.Key]:
    """Those that have changed since come first, then the queue, then the latest."""
    yield from map(rows.Key.of, table.query(rows.UPGRADING, index=DUE))
    later = ((listed, OLD_ORDER) for listed in (rows.RECENT, rows.FINDINGS[Gap], rows.RATED_DOWN))
    for listed, order in ((rows.QUEUE, rows.EARLIER_QUEUE), *later):
        yield from map(rows.Key.of, table.query(listed, index=LIST, between=order, descending=True, expired_too=True))


def upgrade(table: Table, memory: Memory, files: Files, key: rows.Key) -> None:
    key = key._replace(sk="TICKET")
    found = table.partition(key.pk)
    if key in found and not table.is_live(found[key]):
        retention.delete_expired(table, memory, files, key)
    elif key in found:
        ticket = rows.from_row(Ticket, found.pop(key))
        own = [row for row in found.values() if not rows.predates(row, ticket)]
        try:
            if ticket.upgrading:
                _add_tally(table, ticket, own)
            else:
                commit(table, Change(ticket, table.settings, table.now()))
        except StaleError:  # It has just changed, and so is still due if it has to be.
            return
        _stop_expiry(table, own)
        _list_by_opening(table, ticket, own)
    table.write(table.delete(key._replace(sk=rows.UPGRADING)))


def _add_tally(table: Table, ticket: Ticket, own: list[rows.Row]) -> None:
    messages = [rows.from_row(Message, row) for row in own if row["sk"].startswith("MESSAGE#")]
    turns = [rows.from_row(Turn, row) for row in own if row["sk"].startswith("TURN#")]
    change = Change(ticket, table.settings, table.now())
    latest = next((Preview.of(each) for each in reversed(messages) if each.role != "notice"), None)
    change.ticket = ticket.but(tally=_tally(ticket, messages, turns), latest=latest, upgrading=False)
    rated_down = [RatedDown.of(ticket, message) for message in messages if message.rating == "down"]
    commit(table, change, *map(table.put, rated_down[-MAX_RATED_DOWN:]))


def _tally(ticket: Ticket, messages: Sequence[Message], turns: Sequence[Turn]) -> Tally:
    """Who closed the ticket, and why a handoff without a turn was made, are unknown."""
    ratings = Counter(message.rating for message in messages)
    handed_off = [turn for turn in turns if turn.outcome and turn.outcome.reason and turn.task == "answer"]
    reasons = Counter[str](turn.outcome.reason or "" for turn in handed_off if turn.outcome)
    reasons["unknown"] = ticket.handoffs - reasons.total()
    notice = next((each.at for each in messages if each.role == "notice" and ticket.handoffs), None)
    reply = next((each.at for each in messages if each.role == "staff"), None)
    return Tally(
        answers=sum(map(is_answer, turns)),
        rated_up=ratings["up"],
        rated_down=ratings["down"],
        handoffs=dict(+reasons),
        waited_from=notice if ticket.handoff else None,
        first_reply_seconds=int((reply - notice).total_seconds()) if reply and notice and reply >= notice else None,
    )


def _stop_expiry(table: Table, own: list[rows.Row]) -> None:
    """Format 1 gave each row an expiry of its own. Those that have expired but are still there are kept too."""
    for row in own:
        if EXPIRY_ATTRIBUTE in row and not row["sk"].startswith((DELIVERY, "NOTICE#")):
            with suppress(StaleError):
                table.write(table.remove_expiry(rows.Key.of(row)))


def _list_by_opening(table: Table, ticket: Ticket, own: list[rows.Row]) -> None:
    """Format 2 listed a finding by its message's time."""
    fields = {LIST.sort_key: rows.recent_order(ticket.opened_at), "reported": is_reported(ticket)}
    for row in own:
        if row.get(LIST.partition_key) in rows.FINDINGS.values():
            with suppress(StaleError):  # The rating has just been taken back.
                table.write(table.set_fields(rows.Key.of(row), fields, f"attribute_exists({LIST.partition_key})"))


def changed_since(table: Table, day: date, limit: int | None) -> Iterator[Ticket]:
    """Format 2 did not list tickets by when they were opened, so they are looked for among these.

    The queue is read on both sides of the rest, so that a ticket that moves is not missed.
    """
    parts, seen = ((rows.QUEUE, None), (rows.RECENT, (rows.recent_order(day), "U")), (rows.QUEUE, None)), set()
    for row in (row for listed, between in parts for row in table.query(listed, index=LIST, between=between)):
        seen.add(row["id"])
        if limit and len(seen) > limit:
            raise InvalidError(f"More than {limit:,} tickets have changed since {day}. Use `support-crew report`.")
        yield rows.from_row(Ticket, row)
