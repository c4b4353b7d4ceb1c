"""Guests' tokens. Each is random, and the table holds only a hash of it, for as long as it keeps a ticket."""

import secrets
from contextlib import suppress
from datetime import datetime, timedelta

from support_crew import identities, ids
from support_crew.errors import UnauthorizedError
from support_crew.store import budgets, rows
from support_crew.store.schema import EXPIRY_ATTRIBUTE
from support_crew.store.table import StaleError, Table, Write
from support_crew.tickets import User

TOKEN_PREFIX = "guest_"
RENEW_SECONDS = 24 * 60 * 60
CLOCK_SKEW = timedelta(minutes=5)


def admit(table: Table, network: str) -> str:
    """A token for a new guest, unless too many have come from this network in this hour."""
    limit, hour = table.settings.guests.new_per_hour, f"{table.now():%Y-%m-%dT%H}"
    refusal = "Too many new conversations have been started from your network. Try again later, or sign in."
    budgets.count_now(table, rows.Key(f"NETWORK#{ids.digest(network, hour)}", "GUESTS"), limit, refusal)
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    table.insist(table.put(rows.bare_row(_key(identities.chat_guest(token)), table.now() + table.retention)))
    return token


def user(table: Table, token: str) -> User:
    guest = identities.chat_guest(token)
    if not table.settings.guests.enabled or (row := table.get_row(_key(guest))) is None:
        raise UnauthorizedError("This guest token has expired, or was never given out.")
    if (table.now() + table.retention).timestamp() - int(row[EXPIRY_ATTRIBUTE]) > RENEW_SECONDS:
        with suppress(StaleError):
            table.insist(_set_expiry(table, guest, table.now() + table.retention))
    return guest


def revoke(table: Table, token: str) -> None:
    with suppress(StaleError):
        table.insist(ending(table, token))


def ending(table: Table, token: str) -> Write:
    """It is stale if the token has already ended."""
    return _set_expiry(table, identities.chat_guest(token), table.now() - CLOCK_SKEW)


def _set_expiry(table: Table, guest: User, expires: datetime) -> Write:
    """Of a token that is still good, so that a renewal cannot bring back one that has just been revoked."""
    now = int(table.now().timestamp())
    return table.put(rows.bare_row(_key(guest), expires), f"{EXPIRY_ATTRIBUTE} > :now", now=now)


def _key(guest: User) -> rows.Key:
    return rows.customer_row_key(ids.customer_key(guest.id), "GUEST")
