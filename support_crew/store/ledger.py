"""The action ledger: an action runs at most once for its key, and within its limit unless staff approved it."""

from collections.abc import Iterator
from contextlib import suppress

from support_crew import identities, ids
from support_crew.errors import NotFoundError
from support_crew.rules import results as rules
from support_crew.rules.change import Change
from support_crew.store import decisions, reads, rows
from support_crew.store.commit import apply, change_to
from support_crew.store.pages import MAX_EXAMINED, Wanted
from support_crew.store.table import StaleError, Table, Write, attempts
from support_crew.store.turns import LeaseLostError, fence
from support_crew.tickets import Ticket, Turn
from support_crew.tickets.actions import ActionReport, LedgerEntry, Limit, Proposal

ENTRY, FENCE, ADDRESS = 0, 1, 2
"""Positions in the transaction that begins an action."""
BEGUN_ELSEWHERE = "It was not run here, as another ticket from this address has begun it. Settle it there."


def look_up(table: Table, customer: str, key: str) -> LedgerEntry | None:
    return table.get(LedgerEntry, _entry_key(customer, key))


def entries_of(table: Table, customer_key: str) -> Iterator[LedgerEntry]:
    first = rows.customer_row_key(customer_key, "ACTION")
    return (rows.from_row(LedgerEntry, row) for row in table.query(first.pk, prefix=first.sk))


def known(table: Table, customer: str, proposal: Proposal) -> LedgerEntry | None:
    """What the ledger has of a proposed action, whichever way its customer asked for it."""
    own = look_up(table, customer, proposal.key)
    if (own and own.state != "failed") or not table.settings.email.address:
        return own
    other = _under_other_identity(table, customer, proposal)
    return other.but(result="") if other else own  # What it returned was for the other's ticket.


def next_run(table: Table, customer: str, proposal: Proposal) -> tuple[Proposal, LedgerEntry | None]:
    """With what is `known` of it. For an action that may run again, that is the first run which is not done."""
    while (entry := known(table, customer, proposal)) and entry.state == "done" and proposal.earlier_runs is not None:
        proposal = proposal.again()
    return proposal, entry


def _under_other_identity(table: Table, customer: str, proposal: Proposal) -> LedgerEntry | None:
    """The latest attempt at the same action for the same address, if it was by mail and this is not, or the reverse."""
    key = proposal.address_key and rows.address_action_key(proposal.address_key)
    if not key or (latest := table.get_row(key)) is None or latest["by_mail"] == identities.is_mail(customer):
        return None
    return table.get(LedgerEntry, rows.customer_row_key(latest["customer_key"], "ACTION", latest["action_key"]))


def new_entry(table: Table, turn: Turn, proposal: Proposal, attempt: str) -> LedgerEntry:
    customer = ids.customer_key(turn.customer)
    return LedgerEntry(
        customer_key=customer, key=proposal.key, state="started", attempt=attempt, at=table.now(), limit=proposal.limit
    )


def begin(table: Table, turn: Turn, proposal: Proposal, attempt: str) -> LedgerEntry | None:
    """The action may run only if the entry that comes back has this attempt. None means that it needs somebody's yes.

    The entry, the turn's steps and the running total are one transaction, conditional on the lease.
    """
    mine, limit, approved = new_entry(table, turn, proposal, attempt), proposal.limit, turn.approved_by_staff
    needs_approval = proposal.needs_approval or (limit and limit.amount > limit.approve_above)
    if proposal.unconfirmed or (needs_approval and not approved):
        return _taken(table, turn, proposal)
    writes = [table.put(mine, "attribute_not_exists(pk) OR #state = :failed", failed="failed"), fence(table, turn)]
    if proposal.address_key:
        writes.append(_take_address(table, proposal.address_key, turn.customer, mine))
    if limit:
        cap = None if approved else limit.approve_above
        own, *shared = _total_keys(mine, limit)
        writes.append(table.add(own, limit.amount, cap=cap))
        # Without mail, an address is nobody's identity. It is added up all the same, for when mail is switched on.
        writes += [table.add(key, limit.amount, cap=cap if table.settings.email.address else None) for key in shared]
    for _ in attempts():
        try:
            table.insist(*writes)
            break
        except StaleError as error:
            refused = error.positions
        # The entry is looked at first: it may be this attempt's own, from a write whose answer was lost.
        if ENTRY in refused and (entry := _taken(table, turn, proposal)):
            return entry
        if FENCE in refused:
            raise LeaseLostError
        if proposal.address_key and ADDRESS in refused:
            if other := _under_other_identity(table, turn.customer, proposal):
                if other.state != "failed":  # Only its own ticket can settle one that has not finished.
                    if other.state == "done":
                        return other.but(result="", receipt="")
                    return other.but(state="failed", result=BEGUN_ELSEWHERE, receipt="")
                writes[ADDRESS] = _take_address(table, proposal.address_key, turn.customer, mine, other.attempt)
        elif ENTRY not in refused:
            return None
    return mine


def finish(table: Table, turn: Turn, entry: LedgerEntry, report: ActionReport) -> None:
    """Stores an attempt's result together with the turn's steps. If the turn has closed meanwhile, tells its ticket."""
    try:
        table.insist(fence(table, turn), *change_entry(table, entry.but(state="started"), entry))
    except StaleError as error:
        if 0 in error.positions:
            finish_late(table, turn.ticket, entry, report)
            raise LeaseLostError from None
        _overrule(table, entry)  # It may have been settled on another ticket.


def finish_late(table: Table, ticket_id: str, entry: LedgerEntry, report: ActionReport) -> None:
    """Needs no lease. The ledger and the ticket learn of the result together, so that no reader comes between."""

    def decide(also: list[Write]) -> Change:
        change = change_to(table, reads.ticket(table, reads.OPERATOR, ticket_id))
        if ids.customer_key(change.ticket.customer.id) == entry.customer_key:  # An erased ticket's id is free again.
            stored = table.get(LedgerEntry, rows.key_of(entry))
            rules.take_late(change, report, retried=stored is not None and stored.attempt != entry.attempt)
            if stored and rules.overrules(entry, stored):
                also += change_entry(table, stored, entry)
        return change

    with suppress(NotFoundError):
        apply(table, decide)
    _overrule(table, entry)  # The ticket may be gone, or may have had nothing to learn.


def catch_up(table: Table, ticket: Ticket) -> Ticket:
    """Every reader does this, so that no ticket shows as open an action that the ledger knows the end of."""
    if not rules.open_keys(ticket):
        return ticket
    versions = iter([ticket])

    def decide(_: list[Write]) -> Change:
        current = next(versions, None) or reads.ticket(table, reads.OPERATOR, ticket.id)
        change = Change(current, table.settings, table.now())
        keys = [_entry_key(current.customer.id, key) for key in rules.open_keys(current)]
        found = table.get_rows([*keys, *decisions.keys(table, current)])
        entries = [rows.from_row(LedgerEntry, found[key]) for key in sorted(keys) if key in found]
        for result in rules.missed_by_ledger(current, entries):
            _overrule(table, result)
        entries += _done_under_other_identity(table, current)
        rules.catch_up(change, entries, decisions.elsewhere(table, current, found))
        return change

    return apply(table, decide).ticket


def tell_other_tickets(table: Table, ticket_id: str) -> None:
    """So that those of the same customer, or of their address, leave the queue without anybody opening them."""
    customer = reads.ticket(table, reads.OPERATOR, ticket_id).customer
    for name in filter(None, (customer.id, customer.email)):
        for ticket in reads.customers_tickets(table, name, MAX_EXAMINED, wanted=Wanted(waiting=True))[0]:
            if ticket.id != ticket_id:
                catch_up(table, ticket)


def _done_under_other_identity(table: Table, ticket: Ticket) -> Iterator[LedgerEntry]:
    """Each waiting action under this ticket's key for it. The attempt and its words belong to the other's ticket."""
    for proposal in ticket.undecided_actions if table.settings.email.address else ():
        if (other := _under_other_identity(table, ticket.customer.id, proposal)) and other.state == "done":
            yield other.but(key=proposal.key, attempt="", result="", receipt="")


def drop_words(table: Table, customer: str, report: ActionReport) -> None:
    """What an action returned goes with the ticket that ran it. Its key stays, or it could run again."""
    with suppress(StaleError):
        key, ours = _entry_key(customer, report.key), report.attempt
        table.update(key, {"result": "", "receipt": ""}, "attempt = :ours", ours=ours)


def change_entry(table: Table, stored: LedgerEntry, entry: LedgerEntry) -> list[Write]:
    """A failed action frees its key and its share of the limit."""
    writes = [table.put(entry, "attempt = :attempt AND #state = :was", attempt=stored.attempt, was=stored.state)]
    if entry.limit and (sign := (stored.state == "failed") - (entry.state == "failed")):
        writes += [table.add(key, sign * entry.limit.amount) for key in _total_keys(entry, entry.limit)]
    return writes


def _overrule(table: Table, result: LedgerEntry) -> None:
    for _ in attempts():
        with suppress(StaleError):
            if (stored := table.get(LedgerEntry, rows.key_of(result))) and rules.overrules(result, stored):
                table.insist(*change_entry(table, stored, result))
            return


def _take_address(table: Table, address_key: str, customer: str, entry: LedgerEntry, failed: str = "") -> Write:
    """Two accounts can share an address and stay two customers, so only mail and a sign-in stand in each other's way.

    `failed` is the attempt that had the address before, if that is known to have done nothing.
    """
    by_mail = identities.is_mail(customer)
    latest = {"customer_key": entry.customer_key, "action_key": entry.key, "attempt": entry.attempt, "by_mail": by_mail}
    free = "attribute_not_exists(pk) OR by_mail = :by_mail OR attempt = :failed"
    return table.put(rows.bare_row(rows.address_action_key(address_key)) | latest, free, by_mail=by_mail, failed=failed)


def _taken(table: Table, turn: Turn, proposal: Proposal) -> LedgerEntry | None:
    entry = look_up(table, turn.customer, proposal.key)
    return entry if entry and entry.state != "failed" else None


def _entry_key(customer: str, key: str) -> rows.Key:
    return rows.customer_row_key(ids.customer_key(customer), "ACTION", key)


def _total_keys(entry: LedgerEntry, limit: Limit) -> list[rows.Key]:
    """The customer's, and their address's, which their mail and their sign-in share."""
    own = rows.customer_row_key(entry.customer_key, "TOTAL", limit.key)
    return [own, rows.Key(f"ADDRESS#{limit.address_key}", "TOTAL")] if limit.address_key else [own]
