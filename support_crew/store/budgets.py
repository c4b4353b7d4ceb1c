"""Budgets and rate limits. A turn reserves the most it may spend, and gives back the rest when it closes."""

import secrets
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_DOWN, Decimal

from support_crew import ids
from support_crew.cost import ZERO
from support_crew.errors import RateLimitedError
from support_crew.rules.change import Change
from support_crew.settings.schema import Budgets, Settings
from support_crew.store import playbooks
from support_crew.store.rows import Key, Row, customer_row_key, service_day_key
from support_crew.store.table import StaleError, Table, Write, tally
from support_crew.tickets import Cap, Reservation, Ticket, Turn, User

MAX_SHARDS = 16
TURNS_A_SHARD = 10
WARMINGS_PER_MINUTE = 6
GUEST_TICKETS_PER_DAY = 20
EDITS_PER_MINUTE = 30
"""Ratings and closings together."""


def keys(customer: User, now: datetime) -> list[Key]:
    """The rows that `reserve` and `count_message` need to have been read."""
    day = now.date()
    own = [message_count_key(customer.id, now), day_key(customer.id, "SPEND", day)]
    return [*playbooks.KEYS, *own, *_shard_keys(day, guests=customer.guest)]


def message_count_key(customer: str, now: datetime) -> Key:
    return _minute_key(customer, "TURNS", now)


def count_message(table: Table, rows: dict[Key, Row], customer: str, now: datetime) -> Write:
    key, limit = message_count_key(customer, now), table.settings.budgets.customer_turns_per_minute
    if tally(rows, key) >= limit:
        raise RateLimitedError(f"You can send {limit} messages a minute. Wait a moment and send it again.")
    return table.add(key, 1, cap=limit, expires=now + timedelta(hours=1))


def count_guest_ticket(table: Table, guest: str, day: date) -> Write:
    """A guest whose budget is spent still reaches a person, so this is what keeps one from filling the queue."""
    key = day_key(guest, "TICKETS", day)
    if table.count(key) >= GUEST_TICKETS_PER_DAY:
        raise RateLimitedError(
            f"A guest can start {GUEST_TICKETS_PER_DAY} conversations a day. Go on with an earlier one."
        )
    return table.add(key, 1, cap=GUEST_TICKETS_PER_DAY, expires=expiry(day))


def count_edit(table: Table, customer: str, now: datetime) -> Write:
    key = _minute_key(customer, "EDITS", now)
    if table.count(key) >= EDITS_PER_MINUTE:
        raise RateLimitedError(f"You can rate or close {EDITS_PER_MINUTE} times a minute. Wait a moment.")
    return table.add(key, 1, cap=EDITS_PER_MINUTE, expires=now + timedelta(hours=1))


def count_warming(table: Table, customer: str) -> None:
    key = _minute_key(customer, "WARMINGS", table.now())
    count_now(table, key, WARMINGS_PER_MINUTE, f"You can warm {WARMINGS_PER_MINUTE} sessions a minute.")


def count_now(table: Table, key: Key, limit: int, refusal: str) -> None:
    """For a limit of a day or less, on something that writes nothing else."""
    try:
        table.write(table.add(key, 1, cap=limit, expires=expiry(table.now().date())))
    except StaleError:
        raise RateLimitedError(refusal) from None


def reserve(
    table: Table, rows: dict[Key, Row], change: Change, writes: list[Write], too_little: Decimal = ZERO
) -> Reservation | None:
    """For a turn that the change opens, which gets the playbook that was read with the budgets. None if paused."""
    change.playbook = playbooks.current_among(table, rows)
    return None if change.playbook.paused else take(table, rows, change.ticket, change.now.date(), writes, too_little)


def take(
    table: Table, rows: dict[Key, Row], ticket: Ticket, day: date, writes: list[Write], too_little: Decimal = ZERO
) -> Reservation:
    """As much of a turn's budget as every cap leaves, or nothing if that is too little."""
    guest, customer_day = ticket.customer.guest, day_key(ticket.customer.id, "SPEND", day)
    budgets, shard_keys = caps(table.settings, guests=guest), _shard_keys(day, guests=guest)
    held = [tally(rows, key) for key in shard_keys]
    left: dict[Cap, Decimal] = {
        "turn_usd": budgets.turn_usd,
        "ticket_usd": budgets.ticket_usd - ticket.cost.charge,
        "customer_day_usd": budgets.customer_day_usd - tally(rows, customer_day),
    }
    shards, share = _split(budgets, held)
    room = [min(*left.values(), share - held[shard]) for shard in range(shards)]
    usd = max(room)
    cap = next((cap for cap in left if left[cap] <= usd), "service_day_usd")
    if usd <= too_little:
        return Reservation(day=day, guest=guest, cap=cap)
    shard = secrets.choice([shard for shard in range(shards) if room[shard] == usd])
    writes += [
        table.add(customer_day, usd, cap=budgets.customer_day_usd, expires=expiry(day)),
        table.add(shard_keys[shard], usd, cap=share, expires=expiry(day)),
    ]
    return Reservation(usd=usd, day=day, shard=shard, guest=guest, cap=cap)


def read_and_reserve(
    table: Table, change: Change, writes: list[Write], too_little: Decimal = ZERO
) -> Reservation | None:
    return reserve(table, table.get_rows(keys(change.ticket.customer, change.now)), change, writes, too_little)


def settle(table: Table, turn: Turn) -> list[Write]:
    held = turn.reservation
    if not (difference := turn.cost.charge - held.usd):
        return []
    counters = (day_key(turn.customer, "SPEND", held.day), service_day_key(held.day, held.shard, guests=held.guest))
    return [table.add(key, difference, expires=expiry(held.day)) for key in counters]


def caps(settings: Settings, *, guests: bool) -> Budgets:
    """Guests spend from daily budgets of their own, which are never larger than everybody else's."""
    budgets = settings.budgets
    own = {
        "customer_day_usd": min(budgets.customer_day_usd, settings.guests.each_day_usd),
        "service_day_usd": min(budgets.service_day_usd, settings.guests.day_usd),
    }
    return budgets.model_copy(update=own) if guests else budgets


def service_day_used(table: Table, *, guests: bool = False) -> Decimal:
    """Today's spending, with what running turns have reserved."""
    rows = table.get_rows(_shard_keys(table.now().date(), guests=guests))
    return sum((tally(rows, key) for key in rows), ZERO)


def _split(budgets: Budgets, held: list[Decimal]) -> tuple[int, Decimal]:
    """How many shards the service's cap has, and the most that each may hold.

    Shards keep one row out of every turn's transaction, but each must be big enough to hold several turns. On a day
    when a cap changed, some hold more than an even share or are out of use, and the others share what those leave.
    """
    shards = max(1, min(MAX_SHARDS, int(budgets.service_day_usd // (TURNS_A_SHARD * budgets.turn_usd or 1))))
    left, sharing = budgets.service_day_usd - sum(held[shards:]), sorted(held[:shards])
    while len(sharing) > 1 and sharing[-1] * len(sharing) > left:
        left -= sharing.pop()
    return shards, (left / len(sharing)).quantize(Decimal("0.000001"), ROUND_DOWN)


def day_key(customer: str, kind: str, day: date) -> Key:
    return customer_row_key(ids.customer_key(customer), kind, str(day))


def expiry(day: date) -> datetime:
    """For a day's counter."""
    return datetime.combine(day + timedelta(days=3), time(), UTC)


def _shard_keys(day: date, *, guests: bool) -> list[Key]:
    return [service_day_key(day, shard, guests=guests) for shard in range(MAX_SHARDS)]


def _minute_key(customer: str, kind: str, now: datetime) -> Key:
    return customer_row_key(ids.customer_key(customer), kind, f"{now:%Y-%m-%dT%H:%M}")
