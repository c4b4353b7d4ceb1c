"""Erases a customer: their words go, and the cost totals stay without their name."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from support_crew import identities, ids
from support_crew.aws.memory import Memory
from support_crew.channels import CHANNELS
from support_crew.cost.rows import CostRow
from support_crew.record import Record
from support_crew.rules.change import Change
from support_crew.rules.turns import close_turn
from support_crew.store import ledger, orphaned_files, rehearsals, reporting, rows, set_aside
from support_crew.store.commit import commit
from support_crew.store.files import Files
from support_crew.store.retention import delete_rows
from support_crew.store.schema import DUE, OWNER
from support_crew.store.table import StaleError, Table, attempts
from support_crew.store.tombstones import Tombstone
from support_crew.tickets import Outcome, Ticket, Turn

WATCH_FOR = timedelta(hours=24)
"""Memory can extract a record most of an hour after its event."""
FIRST_LOOK = timedelta(seconds=10)
WATCH_EVERY = timedelta(minutes=10)


class Erased(Record):
    tickets: int = 0
    messages: int = 0
    turns: int = 0
    files: int = 0
    action_results: int = 0
    memory_events: int = 0
    memory_records: int = 0
    cost_rows_anonymised: int = 0


def erase(table: Table, memory: Memory, files: Files, customer: str) -> Erased:
    """The tombstone comes first, so that the sweeper finishes an erasure that is cut short.

    With it the customer becomes another actor in Memory, so that what the sweeper deletes there is never new.
    """
    key = ids.customer_key(customer)
    counter = rows.erasures_key(key)
    earlier, now = table.count(counter), table.now()
    tombstone = Tombstone(customer_key=key, erased_at=now, due=now + FIRST_LOOK, earlier_erasures=earlier)
    with suppress(StaleError):  # Somebody is erasing the same customer at this moment.
        table.insist(table.put(tombstone), table.add(counter, 1, cap=earlier + 1))
    return _erase(table, memory, files, tombstone)


def customers_named(table: Table, name: str) -> list[str]:
    """Whoever signed in with this address, wrote from it or left it as a guest, or whom a server calls so.

    An id also stands for the mail that came from its customer's latest verified address, but for no other account.
    """
    keys = {rows.ticket_key(row["ticket"]) for row in table.query(ids.name_key(name), index=OWNER)}
    tickets = [rows.from_row(Ticket, row) for row in table.get_rows(list(keys), expired_too=True).values()]
    found = {each.customer.id for each in tickets if _goes_by(each, name)}
    latest = max((each for each in tickets if each.customer.id == name), key=lambda each: each.updated_at, default=None)
    address = (latest and latest.customer.email) or name.lower()
    # A sender's id is a hash of their address. Cost rows and orphaned files have it where no ticket does.
    for verified in (True, False):
        sender = identities.mail_sender(address, verified=verified).id
        if _tickets(table, key := ids.customer_key(sender)) or orphaned_files.has_any(table, key):
            found.add(sender)
    return sorted(found)


def tickets_of(table: Table, customer: str) -> Iterator[Ticket]:
    """The latest first."""
    listed = table.query(ids.customer_key(customer), index=OWNER, prefix="TICKET#", descending=True)
    return (rows.from_row(Ticket, row) for row in listed)


def _goes_by(ticket: Ticket, name: str) -> bool:
    customer = ticket.customer
    by_a_server = CHANNELS[ticket.channel].replies == "subscriber" and name in (customer.id, customer.name)
    return by_a_server or name.casefold() in map(str.casefold, ticket.possible_addresses)


def due(table: Table) -> Iterator[Tombstone]:
    for row in table.query(rows.ERASURES, index=DUE, between=("0", rows.sortable(table.now()))):
        if tombstone := table.get(Tombstone, rows.Key.of(row)):
            yield tombstone


def repeat(table: Table, memory: Memory, files: Files, tombstone: Tombstone) -> Erased:
    """Catches what an index did not yet show, and what Memory extracted later."""
    erased, now = _erase(table, memory, files, tombstone), table.now()
    unchanged = {"condition": "erased_at = :seen", "seen": tombstone.model_dump(mode="json")["erased_at"]}
    with suppress(StaleError):
        if now < tombstone.erased_at + WATCH_FOR:
            table.write(table.put(tombstone.but(due=now + WATCH_EVERY), **unchanged))
        else:
            table.write(table.delete(rows.key_of(tombstone), **unchanged))
    return erased


def _erase(table: Table, memory: Memory, files: Files, tombstone: Tombstone) -> Erased:
    """Tickets that the customer opened or adopted after the erasure are left alone."""
    counts, customer = Counter[str](), tombstone.customer_key
    for ticket, opened_at in _tickets(table, customer):
        if opened_at > tombstone.erased_at:
            continue
        stored = table.get(Ticket, rows.ticket_key(ticket))
        if stored and stored.adopted_from and stored.opened_at == opened_at:
            # A guest's cost rows can still name a ticket that has become an account's.
            if ids.customer_key(stored.customer.id) != customer or stored.erasures > tombstone.earlier_erasures:
                continue
            files.erase(ids.customer_key(stored.adopted_from), table.now())
            counts["files"] += files.delete_ticket(customer, ticket)  # They may have been copied since the erasure.
        deleted = _delete_ticket(table, ticket, opened_at)
        counts.update(tickets=deleted["TICKET"], messages=deleted["MESSAGE"], turns=deleted["TURN"])
        for row in list(table.query(rows.ticket_cost_key(ticket, opened_at).pk)):
            if row["customer"]:
                table.write(table.put(rows.from_row(CostRow, row).but(customer=None)))
                counts["cost_rows_anonymised"] += 1
    counts["files"] += files.erase(customer, tombstone.erased_at)
    counts["files"] += set_aside.erase(table, files, customer, tombstone.erased_at)
    # An entry's key is a hash. It stays, or erasure would let the same refund run again.
    for entry in ledger.entries_of(table, customer):
        if (entry.result or entry.receipt) and entry.at <= tombstone.erased_at:
            table.write(table.put(entry.but(result="", receipt="")))
            counts["action_results"] += 1
    for erasures in range(tombstone.earlier_erasures + 1):
        events, records = memory.forget(ids.memory_actor(customer, erasures))
        counts.update(memory_events=events, memory_records=records)
    return Erased(**counts)


def _tickets(table: Table, customer_key: str) -> set[tuple[str, datetime]]:
    """Cost rows never expire, so they also name a ticket whose own row went before its messages did."""
    found = set()
    for row in table.query(customer_key, index=OWNER, expired_too=True):
        is_cost = row["pk"].startswith("COST#")
        ticket, opened_at = (row["ticket"], row["ticket_opened_at"]) if is_cost else (row["id"], row["opened_at"])
        found.add((ticket, datetime.fromisoformat(opened_at)))
    return found


def _delete_ticket(table: Table, ticket_id: str, opened_at: datetime) -> Counter[str]:
    """The ticket's own row goes last: while it is there, a repeat finds the rest."""
    key, deleted = rows.ticket_key(ticket_id), Counter[str]()
    for _ in attempts():
        found = table.partition(key.pk)
        ticket = rows.from_row(Ticket, found.pop(key)) if key in found else None
        if ticket is None or ticket.opened_at != opened_at:  # The id may be another ticket's by now.
            return delete_rows(table, [part for part, row in found.items() if rows.predates(row, ticket)])
        with suppress(StaleError):
            if running := found.get(rows.turn_key(ticket.id, ticket.running_turn or "")):
                change = Change(ticket, table.settings, table.now())
                close_turn(change, rows.from_row(Turn, running), Outcome(kind="stopped"))
                change.events.clear()  # Nobody is to hear of it.
                commit(table, change)
                continue
            rehearsals.stop_among(table, found)
            deleted += delete_rows(table, found)
            table.write(*reporting.deletion(table, ticket))
            break
    return deleted + Counter(TICKET=1)
