"""What happened to a ticket: its history for staff, and the one source of everything that follows a change.

An event holds no text. It points to messages by number, and to actions by key.
"""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from support_crew.channels import Channel
from support_crew.record import Record
from support_crew.settings.schema import Priority
from support_crew.tickets import Decision, HandoffReason, Mailing, OutcomeKind, Rating, Review, Role, Transfer, User
from support_crew.tickets.actions import ActionState

MailFailure = Literal["bounced", "complaint", "refused", "unconfirmed"]
MAIL_FAILURES: dict[MailFailure, str] = {
    "bounced": "A mail to the customer bounced, so they have not read it.",
    "refused": "SES refused a mail to the customer, so they have not read it.",
    "unconfirmed": "A mail to the customer may not have gone out. It was not sent again, in case it did.",
}
"""Those that leave the customer without their answer, in words for staff."""


class TicketEvent(Record):
    id: str
    ticket: str
    customer: str
    number: int
    """Its place among the ticket's events, from 1."""
    message: int
    """The ticket's last message at the time."""
    at: datetime
    by: User | None = None
    """None for what the crew or the service did."""
    turn: str | None = None
    trace_id: str | None = None
    in_helpdesk: bool = False
    """It was done in the team's helpdesk, or follows from that."""


class TicketOpened(TicketEvent):
    type: Literal["ticket.opened"] = "ticket.opened"


class TicketReopened(TicketEvent):
    type: Literal["ticket.reopened"] = "ticket.reopened"


class MessageAdded(TicketEvent):
    type: Literal["message.added"] = "message.added"
    role: Role
    channel: Channel = "chat"
    mailing: Mailing | None = None
    written_at: datetime | None = None
    """Of a reply that came back from the helpdesk."""


class ActionStatus(Record):
    action: str
    key: str
    state: ActionState


class TicketHandedOff(TicketEvent):
    """A person is needed."""

    type: Literal["ticket.handed_off"] = "ticket.handed_off"
    cause: Literal["new", "priority", "action"] = "new"
    """Or why a ticket that is already with a person needs them anew: its priority rose, or an action went wrong."""
    handoff: str
    reason: HandoffReason
    priority: Priority
    category: str | None
    actions: tuple[ActionStatus, ...]


class TicketTransferred(TicketEvent):
    """It comes again if the helpdesk's ticket was closed or deleted, and another has taken its place."""

    type: Literal["ticket.transferred"] = "ticket.transferred"
    handoff: str
    transfer: Transfer


class TransferEnded(TicketEvent):
    """The helpdesk can no longer answer what it was given, so that is our staff's again."""

    type: Literal["transfer.ended"] = "transfer.ended"
    why: Literal["merged", "reassigned", "deleted"]


class ReplyWithheld(TicketEvent):
    """It is in the transcript, but was never posted in the helpdesk, where an agent was quicker or the ticket gone."""

    type: Literal["reply.withheld"] = "reply.withheld"
    reply: int


class TicketClaimed(TicketEvent):
    type: Literal["ticket.claimed"] = "ticket.claimed"
    assignee: User | None = None
    """If `by` gave it to somebody else."""


class TicketReleased(TicketEvent):
    type: Literal["ticket.released"] = "ticket.released"


class TicketHandedBack(TicketEvent):
    type: Literal["ticket.handed_back"] = "ticket.handed_back"


class TicketClosed(TicketEvent):
    type: Literal["ticket.closed"] = "ticket.closed"


class ReplyHeld(TicketEvent):
    type: Literal["reply.held"] = "reply.held"
    handoff: str
    review: Review
    waiting_actions: int


class ReplyDecided(TicketEvent):
    type: Literal["reply.decided"] = "reply.decided"
    handoff: str
    decision: Decision
    edited: bool = False
    category: str | None = None
    """For a draft that only the rollout held."""
    waiting_actions: int = 0
    elsewhere: bool = False
    """Its actions were decided, or ran, on another of the customer's tickets."""


class ConfirmationAnswered(TicketEvent):
    type: Literal["confirmation.answered"] = "confirmation.answered"
    confirmation: str
    confirmed: bool


class ConfirmationOvertaken(TicketEvent):
    """A request has lapsed, because the helpdesk's agents took or solved its ticket."""

    type: Literal["confirmation.overtaken"] = "confirmation.overtaken"
    confirmation: str


class QuestionsDismissed(TicketEvent):
    """Staff let the ticket go with these messages unanswered."""

    type: Literal["questions.dismissed"] = "questions.dismissed"
    questions: tuple[int, ...]


class ReplyRated(TicketEvent):
    type: Literal["reply.rated"] = "reply.rated"
    reply: int
    rating: Rating | None
    previous: Rating | None


class ActionFinished(TicketEvent, ActionStatus):
    """An uncertain action finishes again once its result is known. `by` is whoever settled it."""

    type: Literal["action.finished"] = "action.finished"


class NoteAdded(TicketEvent):
    type: Literal["note.added"] = "note.added"
    note: str


class ContactLeft(TicketEvent):
    type: Literal["contact.left"] = "contact.left"


class ContactRemoved(TicketEvent):
    type: Literal["contact.removed"] = "contact.removed"


class TicketAdopted(TicketEvent):
    """Its guest signed in, and `by` is their account."""

    type: Literal["ticket.adopted"] = "ticket.adopted"


class TicketLinked(TicketEvent):
    """A message that may be about this ticket has come on another."""

    type: Literal["ticket.linked"] = "ticket.linked"
    other: str


class TicketMerged(TicketEvent):
    """Both tickets have one."""

    type: Literal["ticket.merged"] = "ticket.merged"
    source: str
    target: str


class TicketChecked(TicketEvent):
    """Staff said whether the crew's resolution was right."""

    type: Literal["ticket.checked"] = "ticket.checked"
    right: bool
    sampled: bool


class MailSent(TicketEvent):
    type: Literal["mail.sent"] = "mail.sent"
    reply: int


class MailFailed(TicketEvent):
    """`unconfirmed`: it may or may not have gone out, so it is not sent again."""

    type: Literal["mail.failed"] = "mail.failed"
    reply: int
    cause: MailFailure


class TurnClosed(TicketEvent):
    type: Literal["turn.closed"] = "turn.closed"
    outcome: OutcomeKind


Event = Annotated[
    TicketOpened
    | TicketReopened
    | MessageAdded
    | TicketHandedOff
    | TicketTransferred
    | TransferEnded
    | ReplyWithheld
    | TicketClaimed
    | TicketReleased
    | TicketHandedBack
    | TicketClosed
    | ReplyHeld
    | ReplyDecided
    | ConfirmationAnswered
    | ConfirmationOvertaken
    | QuestionsDismissed
    | ReplyRated
    | ActionFinished
    | NoteAdded
    | ContactLeft
    | ContactRemoved
    | TicketAdopted
    | TicketLinked
    | TicketMerged
    | TicketChecked
    | MailSent
    | MailFailed
    | TurnClosed,
    Field(discriminator="type"),
]
