"""A consent that a customer has begun, for one of their own accounts. It is found by the hash of a secret."""

from datetime import timedelta
from typing import NamedTuple

from support_crew import ids
from support_crew.errors import NotFoundError
from support_crew.store import budgets, rows
from support_crew.store.table import Table
from support_crew.tickets import Ticket

LIFE = timedelta(minutes=10)
"""That of AgentCore's own session."""
PER_HOUR = 20


class Consent(NamedTuple):
    account: str
    completed: bool = False


def count(table: Table, customer: str) -> None:
    key = rows.customer_row_key(ids.customer_key(customer), "CONSENTS", f"{table.now():%Y-%m-%dT%H}")
    budgets.count_now(table, key, PER_HOUR, f"You can try to connect an account {PER_HOUR} times an hour.")


def keep(table: Table, ticket: Ticket, state: str, session: str, consent: Consent) -> None:
    table.insist(table.put(rows.bare_row(_key(ticket, state, session), table.now() + LIFE) | consent._asdict()))


def find(table: Table, ticket: Ticket, state: str, session: str) -> Consent:
    if (row := table.get_row(_key(ticket, state, session))) is None:
        raise NotFoundError("You did not begin this connection here, or it is over ten minutes old. Begin again.")
    return Consent(row["account"], row["completed"])


def _key(ticket: Ticket, state: str, session: str) -> rows.Key:
    name = ids.digest(ticket.id, str(ticket.erasures), state, session)
    return rows.customer_row_key(ids.customer_key(ticket.customer.id), "CONSENT", name)
