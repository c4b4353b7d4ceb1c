"""Keeps track of how much of a ticket the team's helpdesk has, and of how much of the helpdesk's ticket we have."""

from collections.abc import Callable

from support_crew import ids
from support_crew.errors import NotFoundError, NotYetError
from support_crew.rules import helpdesk
from support_crew.rules import transfers as rules
from support_crew.rules.change import Change
from support_crew.store import reads
from support_crew.store.commit import apply, change_to
from support_crew.store.table import Table, Write
from support_crew.subscriptions import is_passed_on
from support_crew.tickets import HelpdeskCopy, Ticket, User, events
from support_crew.tickets.events import Event


def prepare_copy(table: Table, ticket_id: str) -> Ticket:
    """Stored before the helpdesk is written to, so that a ticket there whose answer was lost is looked for."""

    def decide(_: list[Write]) -> Change:
        change = Change(reads.ticket(table, reads.OPERATOR, ticket_id), table.settings, table.now())
        if rules.belongs_in_helpdesk(table.settings, change.ticket):
            rules.keep(change, (change.ticket.helpdesk_copy or HelpdeskCopy(key=ids.random_id())).but(active=True))
        return change

    return apply(table, decide).ticket


def edit(table: Table, seen: Ticket, by: User | None, rule: Callable[[Change, list[Write]], None]) -> Ticket:
    """For what was found in the helpdesk after `seen` was read. Two that found the same cannot both store it."""

    def decide(also: list[Write]) -> Change:
        ticket = reads.ticket(table, reads.OPERATOR, seen.id)
        if ticket.opened_at != seen.opened_at:  # It was erased, and its id is now another ticket's.
            raise NotFoundError(reads.NO_TICKET)
        if ticket.helpdesk_copy != seen.helpdesk_copy:
            raise NotYetError
        change = change_to(table, ticket, by)
        rule(change, also)
        return from_helpdesk(change)

    return apply(table, decide).ticket


def from_helpdesk(change: Change) -> Change:
    """It is not told its own news, but only what its agents cannot know to follow from that."""
    helpdesk.tell_of_a_lapse(change)
    ours = events.ReplyHeld | events.TransferEnded | events.ConfirmationOvertaken
    change.events = [each.but(in_helpdesk=not isinstance(each, ours)) for each in change.events]
    return change


def events_after(table: Table, ticket: Ticket, after: int) -> list[Event]:
    history = reads.history(table, ticket) if after < ticket.events else []
    return [event for event in history if event.number > after]


def to_pass_on(table: Table, ticket: Ticket, after: int) -> list[Event]:
    return list(filter(is_passed_on, events_after(table, ticket, after)))
