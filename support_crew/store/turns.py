"""A turn's life: the BFF accepts its message, one agent runs it, and whoever finds it over closes it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from support_crew import ids
from support_crew.errors import ConflictError, InternalError, NotFoundError, UnavailableError
from support_crew.report.tally import Tally
from support_crew.rules import confirmations, messages
from support_crew.rules import turns as rules
from support_crew.rules.change import Change
from support_crew.store import budgets, reads, rehearsals, rows
from support_crew.store.commit import apply, change_to, evidence_among
from support_crew.store.schema import DUE
from support_crew.store.table import StaleError, Table, Write, attempts, tally
from support_crew.text.masking import mask_cards
from support_crew.tickets import Incoming, Outcome, Ticket, Turn, User


class LeaseLostError(InternalError):
    """The turn was closed or erased under the agent, which must stop."""


def accept(
    table: Table,
    customer: User,
    ticket_id: str,
    turn_id: str,
    message: str | Incoming,
    *,
    person: bool = False,
    trial: bool = False,
    keep_files: Callable[[], object] = lambda: None,
) -> Turn:
    """Stores the message, takes the lease and reserves budget. The same turn again gives the stored one."""
    incoming = masked(Incoming(text=message) if isinstance(message, str) else message)
    turn_key = rows.turn_key(ticket_id, turn_id)

    def decide(also: list[Write]) -> Change:
        now = table.now()
        change, found = change_for_message(
            table, customer, ticket_id, incoming, now, [turn_key, *budgets.keys(customer, now)]
        )
        if trial and change.before is None:
            change.ticket = change.ticket.but(tally=Tally(trial=True))
        ticket = change.ticket
        # The rows are not read at one instant, so the ticket may already name a turn that was not there yet.
        if change.before and (turn_key in found or ticket.running_turn == turn_id):
            change.turn = had = rows.from_row(Turn, found[turn_key]) if turn_key in found else table.get(Turn, turn_key)
            sent = [(sender, incoming.text, incoming.attachments) for sender in (customer.id, ticket.adopted_from)]
            if had is None or (had.customer, had.message, had.attachments) not in sent:
                raise ConflictError("This turn id was already used for a different message. Choose a new id.")
            return change
        change.turn = running = reads.running_turn(table, ticket)
        if running and rules.is_over(running, table.settings.timeouts, now):  # With nobody left to close it.
            close(table, ticket_id, running.id)
            return decide(also)
        reserve = partial(budgets.reserve, table, found, change, also)
        messages.accept(change, turn_id, incoming, reserve, reads.about(table, ticket, {}), person=person)
        also.append(budgets.count_message(table, found, customer.id, now))
        if customer.guest and change.before is None:
            also.append(budgets.count_guest_ticket(table, customer.id, now.date()))
        keep_files()
        return change

    turn = apply(table, decide).turn
    assert turn is not None
    return turn


def press(table: Table, customer: User, ticket_id: str, confirmation: str, confirm: bool) -> Change:
    """Answers a request for confirmation. The same answer again changes nothing."""

    def decide(also: list[Write]) -> Change:
        ticket = close_if_over(table, reads.ticket(table, customer, ticket_id))
        change = change_to(table, ticket, customer)
        if (asked := ticket.open_confirmation(change.now)) and asked.confirmation.id == confirmation:
            found = table.get_rows(budgets.keys(customer, change.now))
            messages.press(change, confirm, partial(budgets.reserve, table, found, change, also))
            also.append(budgets.count_message(table, found, customer.id, change.now))
        else:
            confirmations.require_same_answer(reads.history(table, ticket), confirmation, confirm)
        return change

    return apply(table, decide)


def masked(incoming: Incoming) -> Incoming:
    thread = incoming.thread and incoming.thread.but(subject=mask_cards(incoming.thread.subject))
    whole_text = incoming.whole_text and mask_cards(incoming.whole_text)
    return incoming.but(text=mask_cards(incoming.text), whole_text=whole_text, thread=thread)


def change_for_message(
    table: Table, customer: User, ticket_id: str, incoming: Incoming, now: datetime, keys: Sequence[rows.Key]
) -> tuple[Change, dict[rows.Key, rows.Row]]:
    """A change to the ticket that a message is for, which may be new, and whichever of these other rows exist."""
    ticket_key, erasures_key = rows.ticket_key(ticket_id), rows.erasures_key(ids.customer_key(customer.id))
    found = table.get_rows([ticket_key, erasures_key, *keys], expired_too=True)
    stored = rows.from_row(Ticket, found[ticket_key]) if ticket_key in found else None
    subject = (incoming.thread and incoming.thread.subject) or incoming.text
    ticket = stored or messages.new_ticket(ticket_id, customer, subject, now, int(tally(found, erasures_key)))
    if ticket.customer.id != customer.id:
        raise NotFoundError(reads.NO_TICKET)
    if stored and not table.is_live(found[ticket_key]):  # Its id is free again once it has been deleted.
        raise ConflictError("This conversation has expired. Start a new one.")
    return Change(ticket, table.settings, now, by=customer, new=stored is None), found


def start(table: Table, ticket_id: str, turn_id: str, runner: str, *, cold: bool = False) -> Turn | None:
    """Of all who are asked to run a turn, one gets it. The others get None."""
    mine = {"state": "running", "runner": runner, "revision": 1}
    condition = "#state = :claimed OR (#state = :state AND runner = :runner AND revision = :revision)"
    fields = mine | {"started_at": table.now().isoformat(), "cold_start": cold}
    for _ in attempts():
        try:
            with suppress(UnavailableError):
                row = table.update(rows.turn_key(ticket_id, turn_id), fields, condition, claimed="claimed")
                break
        except StaleError:
            return None
    return rows.from_row(Turn, row)


def fence(table: Table, turn: Turn) -> Write:
    """Stores the agent's view of the turn, if it still holds the lease. A delayed write cannot undo a later one."""
    condition = "#state <> :closed AND runner = :runner AND revision <= :revision"
    return table.put(turn, condition, closed="closed", runner=turn.runner, revision=turn.version)


def checkpoint(table: Table, turn: Turn) -> None:
    try:
        table.insist(fence(table, turn))
    except StaleError:
        raise LeaseLostError from None


def close(
    table: Table, ticket_id: str, turn_id: str, otherwise: Outcome | None = None, *, only_unstarted: bool = False
) -> Change:
    """Closes a turn with its own outcome, or else with `otherwise`. Closing it again changes nothing."""
    ticket_key, turn_key = rows.ticket_key(ticket_id), rows.turn_key(ticket_id, turn_id)

    def decide(also: list[Write]) -> Change:
        found = table.get_rows([ticket_key, turn_key, rows.evidence_key(ticket_id)])
        if ticket_key not in found or turn_key not in found:
            raise NotFoundError(reads.NO_TURN)
        change = Change(rows.from_row(Ticket, found[ticket_key]), table.settings, table.now())
        change.turn = turn = rows.from_row(Turn, found[turn_key])
        if turn.state == "closed" or (only_unstarted and turn.state == "running"):
            return change
        outcome = turn.outcome or otherwise or rules.crew_failed()
        if turn.rehearses:
            try:
                change.turn = rehearsals.close(table, turn, outcome)
            except StaleError:
                return decide(also)
        else:
            change.evidence = evidence_among(found, change)
            rules.close_turn(change, turn, outcome)
        return change

    return apply(table, decide)


def close_if_over(table: Table, ticket: Ticket) -> Ticket:
    """Every reader does this, so that nobody waits for the sweeper after a crash."""
    turn = reads.running_turn(table, ticket)
    if turn is None or not rules.is_over(turn, table.settings.timeouts, table.now()):
        return ticket
    return close(table, ticket.id, turn.id).ticket


def overdue(table: Table) -> Iterator[tuple[str, str]]:
    """The ticket and turn ids whose lease has run out."""
    for row in table.query(rows.LEASES, index=DUE, between=("0", rows.sortable(table.now()))):
        yield row["pk"].partition("#")[2], row["sk"].partition("#")[2]
