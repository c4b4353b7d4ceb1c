"""One action can wait on several of a customer's tickets. An approval on one stands for all, as does a decline
that the customer was told of. Any other way of turning it down is a withdrawal, and frees the others.
"""

from datetime import datetime, timedelta

from support_crew import identities, ids
from support_crew.store import rows
from support_crew.store.table import Table, Write
from support_crew.tickets import Decision, SharedDecision, Ticket, User
from support_crew.tickets.actions import Proposal

KEPT_FOR = timedelta(days=7)
"""The other tickets take it in at once. This is for when the worker is down."""


def keys(table: Table, ticket: Ticket) -> list[rows.Key]:
    return list({_key(table, ticket, proposal) for proposal in ticket.undecided_actions})


def elsewhere(table: Table, ticket: Ticket, found: dict[rows.Key, rows.Row]) -> dict[str, SharedDecision]:
    """By the action's key, those among the rows `found` that were made on another ticket while it waited on this."""
    made = {}
    for held in (each for each in ticket.held_replies if not each.decision):
        for proposal in ticket.to_run(held):
            row = found.get(_key(table, ticket, proposal))
            stands = row and row["decision"] != "withdrawn" and row["made"] >= _stamp(held.at)
            if row and stands and row["ticket"] != ticket.id and _is_theirs(row, ticket):
                made[proposal.key] = rows.from_row(SharedDecision, row)
    return made


def make(table: Table, ticket: Ticket, staff: User, decision: Decision) -> list[Write]:
    """For the actions that wait. Of two decisions at the same moment, one is refused when it is tried again."""
    if not (held := ticket.held) or not ticket.waiting_actions:
        return []
    now, told = table.now(), ticket.awaiting_approval([held])
    unopposed = (
        "attribute_not_exists(pk) OR ticket = :ticket OR made <= :before OR decision = :withdrawn OR expires <= :now"
        " OR (by_mail = :by_mail AND customer_key <> :customer_key)"
    )
    values = {"ticket": ticket.id, "before": _stamp(held.at) - 1, "withdrawn": "withdrawn", "now": int(now.timestamp())}
    writes = {}
    for proposal in ticket.waiting_actions:
        # An approval that still needs the customer's yes may never run, and must not hold the others up.
        stands = proposal in (told if decision == "declined" else held.draft.agreed_actions)
        shared: Decision = decision if stands else "withdrawn"
        made = SharedDecision(ticket=ticket.id, decision=shared, by=staff, at=now).model_dump(mode="json")
        row = rows.bare_row(key := _key(table, ticket, proposal), now + KEPT_FOR) | made | _whose(ticket)
        writes[key] = table.put(row | {"made": _stamp(now)}, unopposed, **values, **_whose(ticket))
    return list(writes.values())


def _key(table: Table, ticket: Ticket, proposal: Proposal) -> rows.Key:
    if proposal.address_key and table.settings.email.address:
        return rows.address_action_key(proposal.address_key)._replace(sk="DECISION")
    return rows.customer_row_key(ids.customer_key(ticket.customer.id), "DECISION", proposal.key)


def _whose(ticket: Ticket) -> rows.Row:
    customer = ticket.customer.id
    return {"customer_key": ids.customer_key(customer), "by_mail": identities.is_mail(customer)}


def _is_theirs(row: rows.Row, ticket: Ticket) -> bool:
    """Their mail and their sign-in are one person. Two accounts with one address are not."""
    whose = _whose(ticket)
    return bool(row["customer_key"] == whose["customer_key"] or row["by_mail"] != whose["by_mail"])


def _stamp(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)
