"""The deliveries that are owed. One is written with its event, leased while it is sent, and then deleted."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from support_crew import ids
from support_crew.store import rows
from support_crew.store.schema import DELIVERY, DUE
from support_crew.store.table import StaleError, Table
from support_crew.subscriptions import Delivery, RequestFailed, subscriptions
from support_crew.tickets.steps import Failure

LEASE = timedelta(seconds=30)
"""Longer than any subscriber takes over one event."""
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=15)
TRIES_IN_ORDER = 3
"""An event that has failed this often no longer holds up the ticket's later ones. It is still tried before them."""


class Inbox(NamedTuple):
    """What one subscriber is owed of one ticket."""

    partition: str
    subscriber: str

    @classmethod
    def of(cls, key: rows.Key) -> "Inbox":
        return cls(key.pk, key.sk.split("#")[1])


class Owed(NamedTuple):
    inbox: Inbox
    due: datetime
    since: datetime


def lease_next(table: Table, inbox: Inbox, tried: Collection[str] = ()) -> Delivery | None:
    """The next delivery to attempt, unless none is due or somebody else is at this inbox. `tried` are event ids."""
    now = table.now()
    found = table.query(inbox.partition, prefix=rows.delivery_prefix(inbox.subscriber), page_size=10)
    reachable = []
    for delivery in (rows.from_row(Delivery, row) for row in found):
        if delivery.runner and delivery.due > now:
            return None
        if delivery.event.id not in tried:
            reachable.append(delivery)
        if delivery.attempts < TRIES_IN_ORDER:
            break
    # A new delivery is due even if its writer's clock is ahead, as the stream announces it only once.
    if not any(delivery.due <= now or not delivery.attempts for delivery in reachable):
        return None
    seen = reachable[0]
    mine = seen.but(attempts=seen.attempts + 1, runner=ids.random_id(), due=now + LEASE)
    try:
        table.insist(table.put(mine, "attempts = :seen OR runner = :mine", seen=seen.attempts, mine=mine.runner))
    except StaleError:
        return None
    return mine


def remove(table: Table, delivery: Delivery) -> bool:
    """Says whether it was this runner that removed it, which is true of at most one."""
    key = rows.key_of(delivery)
    try:
        table.insist(table.delete(key, "runner = :mine", mine=delivery.runner))
    except StaleError:  # A row that went during the lease was taken by an earlier try, whose answer was lost.
        return table.now() < delivery.due and table.get(Delivery, key) is None
    return True


def postpone(table: Table, delivery: Delivery, retry_after: int = 0) -> None:
    """`retry_after` is the seconds for which the receiver asked to be left alone."""
    backoff = FIRST_WAIT * 2 ** min(delivery.attempts - 1, 10)
    wait = min(max(backoff, timedelta(seconds=retry_after)), LONGEST_WAIT)
    _release(table, delivery.but(due=table.now() + wait))


def give_back(table: Table, delivery: Delivery) -> None:
    """It is due again at once, and the attempt does not count as a failure."""
    _release(table, delivery.but(due=table.now(), attempts=delivery.attempts - 1))


def _release(table: Table, delivery: Delivery) -> None:
    with suppress(StaleError):  # Taken over, or erased.
        table.insist(table.put(delivery.but(runner=None), "runner = :mine", mine=delivery.runner))


def owed(table: Table, subscriber: str) -> Iterator[Owed]:
    """The soonest due first."""
    given_up = table.now() - subscriptions(table.settings)[subscriber].retry_for  # The index does not show expiry.
    for row in table.query(rows.outbox(subscriber), index=DUE):
        due, since = map(datetime.fromisoformat, row[DUE.sort_key].split("#"))
        if since > given_up:
            yield Owed(Inbox.of(rows.Key.of(row)), due, since)


def count(table: Table) -> int:
    return sum(1 for subscriber in subscriptions(table.settings) for _ in owed(table, subscriber))


def of_ticket(table: Table, ticket: str) -> list[Delivery]:
    return [rows.from_row(Delivery, row) for row in table.query(rows.ticket_key(ticket).pk, prefix=DELIVERY)]


def probe(table: Table) -> rows.Key:
    """Stores a delivery that has no effect. It is not in the sweeper's index, so only the worker can remove it."""
    now = table.now()
    event = RequestFailed(id=ids.random_id(), at=now, what="probe", failure=Failure(type="Probe"), process="doctor")
    row = rows.to_row(Delivery(subscriber="metrics", event=event, due=now, until=now + timedelta(days=1)))
    table.write(table.put({name: row[name] for name in row.keys() - {DUE.partition_key, DUE.sort_key}}))
    return rows.Key.of(row)
