"""Writes a change as a single transaction.

Every change is conditional on the version of the ticket that it was worked out from, so changes to one ticket happen
one after another, however many processes attempt them.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal

from support_crew import ids
from support_crew.cost import Cost
from support_crew.cost.rows import CallCost, CostRow
from support_crew.errors import UnavailableError
from support_crew.report import counts, tallies
from support_crew.report.listings import CustomerName, Gap, GapAnswer, Listing, RatedDown
from support_crew.rules.change import Change
from support_crew.store import budgets, colleagues, reads, rows, waiting
from support_crew.store.table import StaleError, Table, Write, attempts
from support_crew.subscriptions import deliveries
from support_crew.tickets import Ticket, Turn, User
from support_crew.tickets.events import ReplyRated
from support_crew.tickets.evidence import TicketEvidence

REPORT_SHARDS = 16
"""Two transactions that touch one row at the same moment conflict, and one must be tried again."""


def change_to(table: Table, ticket: Ticket, by: User | None = None) -> Change:
    """With the turn that is running, which a rule may have to end."""
    change = Change(ticket, table.settings, table.now(), by=by)
    change.turn = reads.running_turn(table, ticket)
    return change


def apply(table: Table, decide: Callable[[list[Write]], Change]) -> Change:
    """Reads, decides and writes until the write holds.

    `decide` may add writes of its own to the list that it is given. An empty change means that all is done.
    """
    tried: dict[str, Change] = {}
    for _ in attempts():
        also: list[Write] = []
        change = decide(also)
        if change.before and change.before.version in tried:  # The write succeeded, but its answer was lost.
            return tried[change.before.version]
        if change.empty:
            break
        with suppress(StaleError, UnavailableError):
            commit(table, change, *also)
            break
        tried[change.ticket.version] = change
    return change


def commit(table: Table, change: Change, *also: Write) -> None:
    first = secrets.randbelow(REPORT_SHARDS)  # A transaction may not touch one row twice.
    changes = enumerate([change, *change.beside], first)
    table.write(*(write for shard, each in changes for write in _writes(table, each, shard % REPORT_SHARDS)), *also)


def _writes(table: Table, change: Change, shard: int) -> list[Write]:
    tally, listed = (change.ticket.tally, []) if change.ticket.upgrading else tallies.after(change, change.ticket.tally)
    change.ticket = ticket = change.ticket.but(version=ids.random_id(), tally=tally, counted=True)
    before = change.before
    return [
        table.put(ticket, "revision = :seen", seen=before.version) if before else table.put_new(ticket),
        *_turn_writes(table, change),
        *_evidence_writes(table, change),
        *map(table.put, change.messages),
        *map(table.put, change.events),
        *map(table.put, deliveries(table.settings, *change.events)),
        *map(table.put, _cost_rows(change)),
        *_report_writes(table, change, listed, shard),
        *waiting.writes(table, before, ticket, shard),
        *colleagues.news_writes(table, change),
        *([table.put(rows.upgrading_marker(ticket.id))] if before and before.upgrading else []),
    ]


def _turn_writes(table: Table, change: Change) -> list[Write]:
    opened, closed = change.opened_turn, change.closed_turn
    if opened:
        return [table.put_new(closed or opened)]
    if closed:  # Unless the agent has written since the turn was read.
        unchanged = "revision = :seen AND #state <> :closed"
        return [table.put(closed, unchanged, seen=closed.version, closed="closed"), *budgets.settle(table, closed)]
    return []


def evidence_among(found: dict[rows.Key, rows.Row], change: Change) -> TicketEvidence:
    stored = found.get(rows.evidence_key(change.ticket.id))
    return rows.from_row(TicketEvidence, stored) if stored else TicketEvidence(ticket=change.ticket.id, at=change.now)


def _evidence_writes(table: Table, change: Change) -> Iterator[Write]:
    """What a turn found is kept however it ends, and whoever ends it."""
    if (turn := change.closed_turn) and turn.steps:
        before = change.evidence or evidence_among(table.get_rows([rows.evidence_key(turn.ticket)]), change)
        if (after := before.after(turn)) != before:
            yield table.put(after)


def _report_writes(table: Table, change: Change, listed: list[Listing | GapAnswer], shard: int) -> Iterator[Write]:
    """The report's counters move with the ticket, so they are exact without ever being worked out again."""
    ticket, before = change.ticket, change.before
    if (moved := counts.difference(before, ticket)) and counts.is_reported(ticket):
        key = rows.report_key(ticket.opened_at.date(), shard)
        yield table.add_each(key, {rows.COUNTER + name: amount for name, amount in moved.items()})
    if "tickets" in moved or (before and (before.customer, before.contact) != (ticket.customer, ticket.contact)):
        names = CustomerName.all_of(ticket)
        yield from map(table.put, names)
        for left_over in CustomerName.all_of(before)[len(names) :] if before else ():
            yield table.put(rows.bare_row(rows.key_of(left_over)))
    for each in listed:
        if isinstance(each, Listing):
            yield table.put(each)
        else:
            yield table.set_fields(rows.listing_key(Gap, each.ticket, each.number), {"answer": each.answer})
    for event in change.events:
        if isinstance(event, ReplyRated) and event.previous == "down":
            # An empty row is in no list, and the BFF's role may not delete.
            yield table.put(rows.bare_row(rows.listing_key(RatedDown, ticket.id, event.reply)))


def _cost_rows(change: Change) -> Iterator[CostRow]:
    ticket, before, turn = change.ticket, change.before, change.closed_turn
    if turn or (before and (before.upgrading or _results(before) != _results(ticket))):
        yield _cost_row(ticket, "ticket", ticket.cost, at=change.now, **_results(ticket))
    if turn:
        yield turn_cost_row(ticket, turn)


def turn_cost_row(ticket: Ticket, turn: Turn) -> CostRow:
    assert turn.outcome is not None
    calls = [CallCost(step=step.id, agent=step.agent, cost=Cost.of([step.call])) for step in turn.steps if step.call]
    about = {"turn": turn.id, "at": turn.claimed_at, "trace_id": turn.trace_id, "outcome": turn.outcome.kind}
    return _cost_row(ticket, "turn", turn.cost, calls=calls, **about)


def _results(ticket: Ticket) -> dict[str, object]:
    return {"replies": ticket.replies, "handoffs": ticket.handoffs, "resolved": counts.resolution(ticket) is not None}


def _cost_row(ticket: Ticket, level: Literal["turn", "ticket"], cost: Cost, **fields: Any) -> CostRow:
    return CostRow(
        level=level,
        ticket=ticket.id,
        ticket_opened_at=ticket.opened_at,
        customer=ticket.customer.id,
        category=ticket.category,
        cost=cost,
        **fields,
    )
