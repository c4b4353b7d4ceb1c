"""A conversation, and what it needs."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import Field

from support_crew.channels import Channel
from support_crew.cost import Cost
from support_crew.record import Record
from support_crew.report.tally import Tally
from support_crew.settings.schema import Priority
from support_crew.tickets.actions import ActionReport, Declined, Proposal, explain
from support_crew.tickets.handoffs import (
    HOLDS,
    Cause,
    Handoff,
    HeldReply,
    HelpdeskCopy,
    Need,
    Question,
    UnconfirmedReply,
)
from support_crew.tickets.messages import Preview, Thread, User
from support_crew.tickets.turns import TicketStatus

LinkReason = Literal["reply_to", "reply_from", "earlier", "later", "merged"]
"""The other ticket has the thread that a mail here answered, or such a mail; the same sender had it when they wrote
here, or has opened it since; or staff have merged the two."""


class Link(Record):
    id: str
    why: LinkReason


class Ticket(Record):
    id: str
    customer: User
    subject: str
    next_subject: str = ""
    """Of the message that reopened it. That may be no more than thanks, so it counts once it has needed an answer."""
    request: str = ""
    """What the customer wants, as triage last put it."""
    channel: Channel = "chat"
    """How the customer last wrote."""
    language: str | None = None
    contact: str | None = None
    """A guest's address, which nothing shows to be theirs."""
    adopted_from: str | None = None
    """The guest who opened it and then signed in. Its earlier turns and events still have that id."""
    guest_messages: int = 0
    """How many messages it had by then."""
    addresses: tuple[str, ...] = ()
    """Those of a mail that does not show who wrote it. Staff choose one of them as `contact`."""
    thread: Thread | None = None
    status: TicketStatus = "open"
    version: str = Field(default="", alias="revision")
    opened_at: datetime
    updated_at: datetime
    messages: int = 0
    latest: Preview | None = None
    """Of the messages that are not notices."""
    events: int = 0
    running_turn: str | None = None
    """The turn that holds the ticket's lease."""
    questions: tuple[Question, ...] = ()
    """Those that are open, the oldest first."""
    held_replies: tuple[HeldReply, ...] = ()
    """In the order in which staff decide them. An approved one stays at the front while its actions run."""
    unconfirmed: UnconfirmedReply | None = None
    confirming: bool = False
    """The running turn carries out what the customer has just confirmed."""
    signature: tuple[str, ...] = ()
    """Hashes of how their last mail ended, and of its logos, by which a signed "yes" is known for no more than that."""
    category: str | None = None
    priority: Priority = "normal"
    cost: Cost = Cost()
    """Of the closed turns."""
    handoff: Handoff | None = None
    helpdesk_copy: HelpdeskCopy | None = None
    handoffs: int = 0
    replies: int = 0
    settled_through: int = 0
    """A person has dealt with the messages up to this one, so triage is not shown them."""
    actions: tuple[ActionReport, ...] = ()
    declined: tuple[Declined, ...] = ()
    related: tuple[Link, ...] = ()
    merged_into: str | None = None
    """Until its customer writes in it again."""
    erasures: int = 0
    """How often the customer had been erased when it opened."""
    tally: Tally = Tally()
    upgrading: bool = False
    """An earlier release stored it, and the sweeper has yet to work out its tally."""
    counted: bool = False
    """Whether the count of waiting tickets and its assignee's list take it in. Earlier releases kept neither."""

    @property
    def needs(self) -> Need | None:
        """What our staff owe. The queue, the alarms, the closing of idle tickets and the desk all go by this."""
        if self.handoff is None:
            return None
        if self.uncertain_actions:
            return "settlement"
        if self.held and (self.undecided_actions or not self.transferred):
            return "decision"
        return "reply" if self.unanswered else None

    @property
    def waits_since(self) -> datetime | None:
        if self.handoff is None or self.needs is None:
            return None
        began = self.handoff.opened_at
        return max(began, min((each.at for each in self.unanswered or self.held_replies), default=began))

    @property
    def queued(self) -> bool:
        """One that needs nothing stays in view, below the others, unless the helpdesk has it."""
        return self.needs is not None or (self.handoff is not None and not self.transferred)

    @property
    def unanswered(self) -> tuple[Question, ...]:
        """The open questions, apart from those that the helpdesk has."""
        return tuple(question for question in self.questions if not question.with_helpdesk)

    @property
    def causes(self) -> list[Cause]:
        """Of what staff owe, the most pressing first."""
        found = [question.cause for question in self.questions if question.cause]
        found += map(self._why_held, self.held_replies[:1])
        if trouble := (*self.uncertain_actions, *self.failed_actions):
            found.insert(0, Cause(reason="action", detail=explain(trouble)))
        return sorted(found, key=lambda cause: (cause.reason != "action", cause.reason == "decided"))

    def _why_held(self, held: HeldReply) -> Cause:
        if held.reason in ("approval", "action") and held.draft.actions and not self.to_run(held):
            return Cause(reason="approval", detail="Its actions are done. Send its words, or a reply of your own.")
        return Cause(reason=held.reason, detail=held.detail)

    @property
    def cause(self) -> Cause:
        """Why it is with a person, in one reason and all the details. A routine hold says nothing beside the rest."""
        assert self.handoff is not None
        began, last = self.handoff.began_with, self.handoff.decided
        first, *others = self.causes or [last.as_cause if last and began.reason in HOLDS else began]
        details = [first.detail, *(each.detail for each in others if each.reason not in ("rollout", "approval"))]
        return first.but(detail=" ".join(dict.fromkeys(filter(None, details))))

    @property
    def summary(self) -> str:
        """Two lines for whoever takes the ticket: what is wanted, and why that needs a person."""
        lines = (self.request or self.subject, self.cause.detail if self.handoff else "")
        return "\n".join(" ".join(line.split()) for line in lines if line)

    @property
    def address(self) -> str | None:
        """Where mail to the customer goes."""
        return self.contact or self.customer.email

    @property
    def possible_addresses(self) -> tuple[str, ...]:
        return (self.address,) if self.address else self.addresses

    @property
    def assignee(self) -> User | None:
        return self.handoff.assignee if self.handoff else None

    @property
    def transferred(self) -> bool:
        return self.handoff is not None and self.handoff.transfer is not None

    @property
    def began_in_helpdesk(self) -> bool:
        return self.helpdesk_copy is not None and self.helpdesk_copy.began_there

    @property
    def held(self) -> HeldReply | None:
        """The reply that is up for a decision."""
        return self.held_replies[0] if self.held_replies and not self.approving else None

    @property
    def approving(self) -> bool:
        """Whether an approved reply's actions are running."""
        return any(held.decision for held in self.held_replies)

    @property
    def acting(self) -> bool:
        """Whether actions are running that staff have approved, or that the customer has confirmed."""
        return self.approving or self.confirming

    def open_confirmation(self, now: datetime) -> UnconfirmedReply | None:
        return self.unconfirmed if self.unconfirmed and now < self.unconfirmed.confirmation.expires_at else None

    @property
    def rated_down(self) -> bool:
        return self.tally.rated_down > 0

    def to_run(self, held: HeldReply) -> tuple[Proposal, ...]:
        return held.draft.pending(self.actions)

    @property
    def waiting_actions(self) -> tuple[Proposal, ...]:
        return self.to_run(self.held) if self.held else ()

    @property
    def undecided_actions(self) -> tuple[Proposal, ...]:
        """Those that wait, and those of the drafts behind."""
        return tuple(each for held in self.held_replies if not held.decision for each in self.to_run(held))

    @property
    def uncertain_actions(self) -> tuple[ActionReport, ...]:
        return tuple(report for report in self.actions if report.state == "uncertain")

    @property
    def failed_actions(self) -> tuple[ActionReport, ...]:
        """Of those that wait."""
        waiting = {proposal.key for proposal in self.waiting_actions}
        return tuple(report for report in self.actions if report.state == "failed" and report.key in waiting)

    def awaiting_approval(self, replies: Iterable[HeldReply]) -> list[Proposal]:
        """What the customer may be told is waiting: the reviewer found that they asked for it, and it was not tried."""
        tried = {report.key for report in self.actions}
        reviewed = (held for held in replies if held.draft.review == "approved" and not held.decision)
        return [each for held in reviewed for each in held.draft.agreed_actions if each.key not in tried]
