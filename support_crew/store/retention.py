"""A ticket is kept whole until `privacy.transcript_days` after its last change, and then deleted whole.

So its rows have no expiry of their own, which could neither be put off for a ticket that lives on nor follow a change
of the setting. Readers stop seeing a ticket when its time is up, and the sweeper deletes it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta

from support_crew import ids
from support_crew.memory import EXTRACTION_LAG, Memory
from support_crew.store import ledger, loose_files, rows
from support_crew.store.files import Files
from support_crew.store.schema import DUE
from support_crew.store.table import StaleError, Table
from support_crew.tickets import Ticket, Turn

GRACE = timedelta(minutes=1)
"""By then no change that began before the ticket expired can still be on its way."""
DELETES_AT_ONCE = 25


def expired(table: Table) -> Iterator[rows.Key]:
    last_change = rows.sortable(table.now() - table.retention - GRACE)
    return map(rows.Key.of, table.query(rows.RETAINED, index=DUE, between=("0", last_change)))


def delete_expired(table: Table, memory: Memory, files: Files, key: rows.Key) -> None:
    """With its files and the facts that Memory took from it. Its own row goes last, so that a repeat finds the rest."""
    if loose_files.is_folder(key):
        loose_files.expire_folder(table, files, key)
        return
    found = {rows.Key.of(row): row for row in table.query(key.pk, expired_too=True)}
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
        table.write(table.delete(key, "revision = :seen", seen=ticket.version))


def delete_rows(table: Table, keys: Iterable[rows.Key]) -> Counter[str]:
    """Counts them by kind."""
    listed = list(keys)
    for start in range(0, len(listed), DELETES_AT_ONCE):
        table.delete_batch(listed[start : start + DELETES_AT_ONCE])
    return Counter(key.sk.partition("#")[0] for key in listed)
