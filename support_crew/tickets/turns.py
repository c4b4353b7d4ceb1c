"""The work on a customer's message: its draft, its budget and how it ends."""

from collections.abc import Iterable
from datetime import date, datetime
from itertools import takewhile
from typing import Literal, Self

from pydantic import Field

from support_crew import ids
from support_crew.channels import Channel
from support_crew.cost import ZERO, Cost, Money
from support_crew.record import Record
from support_crew.settings.schema import Priority
from support_crew.tickets.actions import ActionReport, Declined, Proposal
from support_crew.tickets.attachments import Attachment
from support_crew.tickets.messages import Citation, Connectable, Message, User
from support_crew.tickets.step_details import ActionDetail, ToolDetail
from support_crew.tickets.steps import Failure, Step

TicketStatus = Literal["open", "with_human", "closed"]
HandoffReason = Literal[
    "asked_for_person",
    "no_article",
    "needs_access",
    "tool_failed",
    "veto",
    "policy",
    "budget",
    "failure",
    "approval",
    "action",
    "paused",
    "takeover",
    "rollout",
    "mail",
    "related",
    "unfinished",
]
OutcomeKind = Literal["reply", "handoff", "noted", "stopped", "asked", "cancelled"]
Review = Literal["unreviewed", "rejected", "approved"]
Cap = Literal["turn_usd", "ticket_usd", "customer_day_usd", "service_day_usd"]
Task = Literal["answer", "triage", "draft", "approval", "confirmation"]


class Rest(Record):
    """What a draft leaves to a person."""

    reason: HandoffReason
    detail: str


class Draft(Record):
    """A reply that has not been sent, with the actions that it speaks of. The two never part."""

    text: str
    citations: tuple[Citation, ...] = ()
    procedures: tuple[Citation, ...] = ()
    """For staff alone: those that it says it follows, and those that come with its actions or its category."""
    actions: tuple[Proposal, ...] = ()
    connect: tuple[Connectable, ...] = ()
    review: Review = "unreviewed"
    objection: str = ""
    """Why it was rejected."""
    missing_actions: bool | None = False
    """Whether it may speak of an action that it does not have. None if that is not known."""
    author: User | None = None
    """The member of staff who rewrote it."""
    preface: str = ""
    """Sent with the request for confirmation, which `text` waits for."""
    approved_by_staff: bool = False
    """They approved it before the customer was asked."""
    rest: Rest | None = None
    next_step: str = ""
    """What the crew has yet to do once these actions have run."""
    requested: bool = False
    """Staff asked for it, so it goes out as the reply of whoever sends it."""
    translation: str = ""
    """For them, if they read another language than the customer. No reviewer has seen it."""

    @property
    def words(self) -> str:
        """All that the customer may come to read."""
        return "\n\n".join(filter(None, [self.preface, self.text]))

    @property
    def has_more(self) -> bool:
        return bool(self.preface or self.rest or self.next_step)

    @property
    def agreed_actions(self) -> tuple[Proposal, ...]:
        """Those before the first that the customer has yet to confirm."""
        return tuple(takewhile(lambda proposal: not proposal.unconfirmed, self.actions))

    def pending(self, reports: Iterable[ActionReport]) -> tuple[Proposal, ...]:
        """Its actions that are not done."""
        done = {report.key for report in reports if report.state == "done"}
        return tuple(proposal for proposal in self.actions if proposal.key not in done)


class DraftRequest(Record):
    by: User
    hint: str = ""
    language: str | None = None
    """The one that they read."""


class Triage(Record):
    category: str
    priority: Priority
    reason: str
    summary: str = ""
    language: str = ""


class Outcome(Record):
    """How a turn ends. `noted`: the ticket is with a person. `stopped`: it was closed in mid-turn.

    `asked`: the customer is asked to confirm. `cancelled`: they said no, or `detail` says why their yes came too late.
    """

    kind: OutcomeKind
    draft: Draft | None = None
    """Sent for a reply, and held for a handoff."""
    reason: HandoffReason | None = None
    detail: str = ""
    failure: Failure | None = None
    quiet: bool = False
    """The notice of this handoff is not to be mailed."""
    meaning: str = ""
    """Of a message that no article answers, for the report to group it by."""

    @property
    def lapsed(self) -> bool:
        return self.kind == "cancelled" and bool(self.detail)

    @classmethod
    def handoff(cls, reason: HandoffReason, detail: str, draft: Draft | None = None) -> Self:
        return cls(kind="handoff", reason=reason, detail=detail, draft=draft)


class Reservation(Record):
    usd: Money = ZERO
    day: date
    shard: int = 0
    guest: bool = False
    """It comes out of the guests' budgets."""
    cap: Cap = "turn_usd"
    """The budget that left the least, and so set the amount."""


class Turn(Record):
    ticket: str
    id: str
    customer: str
    customer_email: str | None = None
    guest: bool = False
    channel: Channel = "chat"
    language: str | None = None
    erasures: int = 0
    task: Task = "answer"
    """`triage` only ranks a message to a queued ticket, and `draft` also drafts a reply to it for staff.

    `approval` runs a held reply's actions, with no model, and `confirmation` those that the customer has confirmed.
    """
    playbook: int | None = None
    """The version that it works from. None for an approval, a rehearsal, and a turn from before there was one."""
    rehearses: str | None = None
    """The turn that it runs again, on a playbook that is not published."""
    request: DraftRequest | None = None
    """For a draft that staff have asked for."""
    message: str
    message_number: int
    """For an approval, which has no message of its own, the last one before it."""
    answers: tuple[int, ...] = ()
    """If `message` was put together from stored messages, their numbers."""
    questions: tuple[int, ...] = ()
    """All that its reply must answer: `message`, and any earlier messages that are still open."""
    after: int = 0
    """With `answers`, the ticket's last message when the turn opened. A reply may have come between."""
    attachments: tuple[Attachment, ...] = ()
    settled_through: int = 0
    """Messages up to this number were dealt with by a person, so they are no cause for another handoff."""
    earlier_actions: tuple[ActionReport, ...] = ()
    declined: tuple[Declined, ...] = ()
    state: Literal["claimed", "running", "finished", "closed"] = "claimed"
    version: int = Field(default=0, alias="revision")
    runner: str | None = None
    cold_start: bool = False
    trace_id: str
    span_id: str
    reservation: Reservation
    claimed_at: datetime
    deadline: datetime
    lease_until: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    closed_at: datetime | None = None
    steps: tuple[Step, ...] = ()
    triage: Triage | None = None
    draft: Draft | None = None
    """The latest, stored as the turn goes, so that it can be held however the turn ends."""
    outcome: Outcome | None = None
    published: Message | None = None
    """What the customer was told when the turn closed."""
    ticket_status: TicketStatus | None = None
    """The ticket's status just after the turn closed."""

    @property
    def for_staff(self) -> bool:
        """Its ticket is with a person, so it runs no action and tells the customer nothing."""
        return self.task in ("triage", "draft")

    @property
    def approved_by_staff(self) -> bool:
        """Of its present draft."""
        return self.task == "approval" or bool(self.draft and self.draft.approved_by_staff)

    @property
    def looked_something_up(self) -> bool:
        return any(isinstance(each.detail, ToolDetail) and not each.detail.proposed for each in self.steps)

    @property
    def memory_actor(self) -> str:
        return ids.memory_actor(ids.customer_key(self.customer), self.erasures)

    @property
    def cost(self) -> Cost:
        return Cost.of(step.call for step in self.steps if step.call)

    @property
    def actions(self) -> tuple[ActionReport, ...]:
        """An action's step is opened as uncertain, and says otherwise only once the result is known."""
        return tuple(step.detail.report for step in self.steps if isinstance(step.detail, ActionDetail))
