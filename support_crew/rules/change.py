"""One change to a ticket, worked out in memory: the ticket as it will be, and the records to be stored with it."""

from datetime import datetime
from typing import Any

from support_crew import events, ids
from support_crew.events import Event
from support_crew.evidence import TicketEvidence
from support_crew.rules.mailing import mailing
from support_crew.settings import Notices, Settings
from support_crew.tickets import Handoff, Message, Preview, Role, Ticket, TicketStatus, Turn, User
from support_crew.words import words_for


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
        self.opened_turn: Turn | None = None
        self.closed_turn: Turn | None = None
        self.evidence: TicketEvidence | None = None
        """What the ticket's earlier turns found, if it was read with the ticket."""
        self.messages: list[Message] = []
        self.events: list[Event] = []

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

    def update(self, **fields: Any) -> None:
        self.ticket = self.ticket.but(updated_at=self.now, **fields)

    def update_handoff(self, **fields: Any) -> None:
        self.update(handoff=self.handoff.but(**fields))

    def record(self, kind: type[Event], *, turn: Turn | None = None, **fields: Any) -> None:
        """Adds an event, which is put down to whoever asked for the change unless `by` says otherwise."""
        self.ticket = ticket = self.ticket.but(events=self.ticket.events + 1)
        about = {"ticket": ticket.id, "customer": ticket.customer.id, "message": ticket.messages}
        about |= {"turn": turn.id, "trace_id": turn.trace_id} if turn else {}
        usual = {"id": ids.random_id(), "number": ticket.events, "at": self.now, "by": self.by}
        self.events.append(kind.model_validate(about | usual | fields))

    def say(self, role: Role, text: str, *, quiet: bool = False, **fields: Any) -> Message:
        """A `quiet` message is not worth a mail, unless it has receipts."""
        ticket, number = self.ticket, self.ticket.messages + 1
        message = Message(
            ticket=ticket.id, number=number, role=role, text=text, at=self.now, channel=ticket.channel, **fields
        )
        if self.settings.email.address and (message.receipts or not quiet):
            message = message.but(mailing=mailing(ticket, message, self.by))
        self.update(messages=number, latest=ticket.latest if role == "notice" else Preview.of(message))
        self.messages.append(message)
        by = ticket.customer if role == "customer" else message.author
        turn = self.turn if self.turn and self.turn.id == message.turn else None
        self.record(events.MessageAdded, turn=turn, role=role, channel=message.channel, mailing=message.mailing, by=by)
        return message

    def set_status(self, status: TicketStatus) -> None:
        was = self.ticket.status
        self.update(status=status)
        if was == "with_human" and status != was:
            self.update(handoff=None, backlog=None, settled_through=self.ticket.messages)
        if status == "closed":
            self.update(backlog=None)
            self.record(events.TicketClosed)
        elif was == "closed":
            self.record(events.TicketReopened)
