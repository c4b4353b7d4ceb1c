"""One change to a ticket, worked out in memory: the ticket as it will be, and the records to be stored with it."""

from datetime import datetime
from typing import Any, TypedDict, Unpack

from support_crew import ids
from support_crew.channels import Channel
from support_crew.channels.mailing import mailing
from support_crew.cost import Cost
from support_crew.playbook import Current
from support_crew.settings import rollout
from support_crew.settings.schema import Notices, Priority, Settings
from support_crew.text.words import words_for
from support_crew.tickets import (
    Handoff,
    HeldReply,
    Link,
    Message,
    Preview,
    Question,
    Role,
    Thread,
    Ticket,
    Transfer,
    Turn,
    UnconfirmedReply,
    User,
    events,
)
from support_crew.tickets.actions import ActionReport, Declined
from support_crew.tickets.events import Event
from support_crew.tickets.evidence import TicketEvidence


class Facts(TypedDict, total=False):
    """What `Change.update` may set. The status and the handoff have transitions of their own."""

    customer: User
    channel: Channel
    language: str | None
    contact: str | None
    addresses: tuple[str, ...]
    thread: Thread | None
    next_subject: str
    request: str
    category: str
    priority: Priority
    running_turn: str | None
    cost: Cost
    replies: int
    settled_through: int
    questions: tuple[Question, ...]
    held_replies: tuple[HeldReply, ...]
    unconfirmed: UnconfirmedReply | None
    confirming: bool
    signature: tuple[str, ...]
    actions: tuple[ActionReport, ...]
    declined: tuple[Declined, ...]
    related: tuple[Link, ...]


class Change:
    def __init__(
        self, ticket: Ticket, settings: Settings, now: datetime, *, by: User | None = None, new: bool = False
    ) -> None:
        self.before = None if new else ticket
        self.ticket = ticket
        self.settings = settings
        self.now = now
        self.by = by
        """Whose request this is."""
        self.turn: Turn | None = None
        """The turn that the change concerns: the one that was running, unless the change opens another."""
        self.playbook: Current | None = None
        """Read with the budgets, for a turn that the change opens."""
        self.opened_turn: Turn | None = None
        self.closed_turn: Turn | None = None
        self.evidence: TicketEvidence | None = None
        """What the ticket's earlier turns found, if it was read with the ticket."""
        self.messages: list[Message] = []
        self.events: list[Event] = []
        self.beside: list[Change] = []
        """Changes to other tickets, which are stored with this one or not at all."""

    @property
    def empty(self) -> bool:
        return self.ticket == self.before

    @property
    def handoff(self) -> Handoff:
        assert self.ticket.handoff is not None
        return self.ticket.handoff

    @property
    def notices(self) -> Notices:
        return words_for(self.settings, self.ticket.language).notices

    def is_live(self, category: str | None) -> bool:
        """Whether the crew may answer by itself. The playbook must have been read."""
        assert self.playbook is not None
        return rollout.is_live(self.settings, self.ticket.customer.id, category, self.playbook)

    def update(self, **facts: Unpack[Facts]) -> None:
        self._set(**facts)

    def record(self, kind: type[Event], *, turn: Turn | None = None, **fields: Any) -> None:
        """Adds an event, which is put down to whoever asked for the change unless `by` says otherwise."""
        self.ticket = ticket = self.ticket.but(events=self.ticket.events + 1)
        about = {"ticket": ticket.id, "customer": ticket.customer.id, "message": ticket.messages}
        about |= {"turn": turn.id, "trace_id": turn.trace_id} if turn else {}
        usual = {"id": ids.random_id(), "number": ticket.events, "at": self.now, "by": self.by}
        self.events.append(kind.model_validate(about | usual | fields))

    def say(self, role: Role, text: str, *, quiet: bool = False, by: User | None = None, **fields: Any) -> Message:
        """A `quiet` message is not worth a mail, unless it has receipts. `by` is whose decision a notice tells of."""
        ticket, number = self.ticket, self.ticket.messages + 1
        message = Message(
            ticket=ticket.id, number=number, role=role, text=text, at=self.now, channel=ticket.channel, **fields
        )
        if message.receipts or not quiet:
            message = message.but(mailing=mailing(self.settings, ticket, message, self.by))
        self._set(messages=number, latest=ticket.latest if role == "notice" else Preview.of(message))
        self.messages.append(message)
        by = ticket.customer if role == "customer" else by or message.author
        turn = self.turn if self.turn and self.turn.id == message.turn else None
        if role == "crew" and (message.citations or message.receipts or (turn and turn.looked_something_up)):
            self._rename()
        self.record(events.MessageAdded, turn=turn, role=role, channel=message.channel, mailing=message.mailing, by=by)
        return message

    def reopen(self) -> None:
        if self.ticket.status == "closed":
            self._set(status="open", merged_into=None)
            self.record(events.TicketReopened)

    def queue(self, handoff: Handoff) -> None:
        self.reopen()
        self._rename()
        self._set(status="with_human", handoff=handoff, handoffs=self.ticket.handoffs + 1, unconfirmed=None)

    def return_to_crew(self, by: User | None) -> None:
        """Whatever is still open is then the crew's to answer."""
        still_open = tuple(each.but(cause=None, with_helpdesk=False) for each in self.ticket.questions)
        self._set(status="open", handoff=None, held_replies=(), questions=still_open)
        self.record(events.TicketHandedBack, by=by)

    def close(self) -> None:
        """It leaves the ticket's time alone, from which its retention runs."""
        settled = self.ticket.messages if self.ticket.handoff else self.ticket.settled_through
        self.ticket = self.ticket.but(
            status="closed", handoff=None, held_replies=(), unconfirmed=None, questions=(), settled_through=settled
        )
        self.record(events.TicketClosed)

    def assign(self, staff: User | None) -> None:
        self._set(handoff=self.handoff.but(assignee=staff))
        by = self.by if self.by and self.by.staff else None
        if staff:
            self.record(events.TicketClaimed, by=by, assignee=None if by and by.id == staff.id else staff)
        else:
            self.record(events.TicketReleased)

    def take_up(self) -> None:
        self._set(handoff=self.handoff.but(taken_up=True))

    def renew_handoff(self) -> None:
        self._set(handoff=self.handoff.but(id=ids.random_id()))

    def show_decided(self, held: HeldReply) -> None:
        self._set(handoff=self.handoff.but(decided=held))

    def transfer(self, transfer: Transfer | None) -> None:
        """The helpdesk has all that is open, or with None, no longer has any of it."""
        given = tuple(each.but(with_helpdesk=transfer is not None) for each in self.ticket.questions)
        if (transfer, given) != (self.handoff.transfer, self.ticket.questions):
            self._set(handoff=self.handoff.but(transfer=transfer), questions=given)

    def _rename(self) -> None:
        if self.ticket.next_subject:
            self._set(subject=self.ticket.next_subject, next_subject="")

    def _set(self, **fields: Any) -> None:
        self.ticket = self.ticket.but(updated_at=self.now, **fields)
