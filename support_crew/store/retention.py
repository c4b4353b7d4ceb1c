"""A ticket that needs nothing is closed. It is kept until `privacy.transcript_days` after its last change, and then
deleted whole.

So its rows have no expiry of their own, which could neither be put off for a ticket that lives on nor follow a change
of the setting. Readers stop seeing a ticket when its time is up, and the sweeper deletes it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from support_crew import ids
from support_crew.aws.memory import EXTRACTION_LAG, Memory
from support_crew.errors import NotFoundError
from support_crew.rules.change import Change
from support_crew.store import ledger, orphaned_files, reads, reporting, rows
from support_crew.store.commit import apply
from support_crew.store.files import Files
from support_crew.store.schema import DUE
from support_crew.store.table import StaleError, Table, Write
from support_crew.tickets import Ticket, Turn

GRACE = timedelta(minutes=1)
"""By then no change that began before the ticket expired can still be on its way."""
DELETES_AT_ONCE = 25


def idle(table: Table) -> Iterator[rows.Key]:
    return _unchanged_since(table, rows.IDLE, _idle_from(table))


def close_idle(table: Table, key: rows.Key) -> None:
    """Nothing is said to the customer, whose next message opens it again."""

    def decide(_: list[Write]) -> Change:
        ticket = reads.ticket(table, reads.OPERATOR, key.pk.partition("#")[2])
        change = Change(ticket, table.settings, table.now())
        in_hand = ticket.needs or ticket.unanswered or ticket.running_turn
        if ticket.status != "closed" and ticket.updated_at <= _idle_from(table) and not in_hand:
            change.close()
        return change

    with suppress(NotFoundError):  # It has expired.
        apply(table, decide)


def _idle_from(table: Table) -> datetime:
    return table.now() - min(timedelta(days=table.settings.tickets.close_after_days), table.retention)


def expired(table: Table) -> Iterator[rows.Key]:
    """With those that expired before they were closed."""
    for listed in (rows.RETAINED, rows.IDLE):
        yield from _unchanged_since(table, listed, table.now() - table.retention - GRACE)


def _unchanged_since(table: Table, listed: str, moment: datetime) -> Iterator[rows.Key]:
    return map(rows.Key.of, table.query(listed, index=DUE, between=("0", rows.sortable(moment))))


def delete_expired(table: Table, memory: Memory, files: Files, key: rows.Key) -> None:
    """With its files and the facts that Memory took from it. Its own row goes last, so that a repeat finds the rest."""
    if orphaned_files.is_folder(key):
        orphaned_files.expire_folder(table, files, key)
        return
    found = table.partition(key.pk)
    if key not in found or table.is_live(own := found.pop(key)):  # The index may be behind.
        return
    ticket = rows.from_row(Ticket, own)
    for turn in (rows.from_row(Turn, row) for part, row in found.items() if part.sk.startswith("TURN#")):
        for report in turn.actions:
            ledger.drop_words(table, turn.customer, report)
    files.delete_ticket(ids.customer_key(ticket.customer.id), ticket.id)
    delete_rows(table, found)
    actor = ids.memory_actor(ids.customer_key(ticket.customer.id), ticket.erasures)
    memory.forget_ticket(actor, ticket.id, facts_until=ticket.updated_at + EXTRACTION_LAG)
    with suppress(StaleError):
        table.write(*reporting.deletion(table, ticket))


def delete_rows(table: Table, keys: Iterable[rows.Key]) -> Counter[str]:
    """Counts them by kind."""
    listed = list(keys)
    for start in range(0, len(listed), DELETES_AT_ONCE):
        table.delete_batch(listed[start : start + DELETES_AT_ONCE])
    return Counter(key.sk.partition("#")[0] for key in listed)
