"""What the API shows. A customer's view lists its fields one by one, so nothing new can leak into it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from support_crew.channels import CHANNELS, Channel, Replies
from support_crew.cost import Cost
from support_crew.record import Record, now
from support_crew.report.counts import can_be_checked
from support_crew.report.tally import SpotCheck
from support_crew.rules.commands import Command, obstacles
from support_crew.rules.helpdesk import unposted
from support_crew.rules.questions import who_answers
from support_crew.settings.schema import Priority
from support_crew.store import reads
from support_crew.store.table import Table
from support_crew.tickets import (
    Citation,
    Confirmation,
    Decision,
    Draft,
    DraftRequest,
    HandoffReason,
    HeldReply,
    Link,
    Mailing,
    Message,
    Need,
    Note,
    OutcomeKind,
    Preview,
    Question,
    Rating,
    Reason,
    Role,
    Source,
    Task,
    Ticket,
    TicketStatus,
    Transfer,
    Triage,
    Turn,
    User,
)
from support_crew.tickets.actions import ActionReport, Proposal, Receipt
from support_crew.tickets.attachments import Attachment
from support_crew.tickets.events import Event
from support_crew.tickets.messages import Connectable
from support_crew.tickets.step_details import ActionDetail
from support_crew.tickets.steps import Failure, Step

MAX_MESSAGE_NUMBER = 999_998


class View(Record):
    @classmethod
    def of(cls, record: Record, **fields: object) -> Self:
        return cls.model_validate({name: getattr(record, name) for name in cls.model_fields.keys() - fields} | fields)


class MessageView(View):
    number: int
    role: Role
    text: str
    citations: tuple[Citation, ...]
    receipts: tuple[Receipt, ...]
    confirmation: Confirmation | None
    connect: tuple[Connectable, ...]
    at: datetime
    turn: str | None
    rating: Rating | None
    channel: Channel
    attachments: tuple[Attachment, ...]


class SourceView(Source):
    """A message of another ticket. Its sender and words are null once that ticket is gone."""

    sender: User | None
    text: str | None


class StaffMessageView(MessageView):
    author: User | None
    reply_id: str | None
    subject: str
    whole_text: str | None
    mailing: Mailing | None
    copied: tuple[str, ...]
    related: SourceView | None
    """What a notice of a link or a merge is about. It must have been seen, like a customer's message."""
    unposted: bool
    """A notice that the customer does not get, as their ticket began in the helpdesk."""

    @classmethod
    def all_of(cls, table: Table, messages: Sequence[Message], unsent: Collection[int]) -> list[Self]:
        said = reads.sources(table, messages)
        tickets = reads.tickets(table, (each.ticket for each in said))

        def shown(source: Source) -> SourceView:
            if (message := said.get(source)) and (ticket := tickets.get(source.ticket)):
                sender = ticket.customer if message.role == "customer" else message.author
                return SourceView(**dict(source), sender=sender, text=message.words)
            return SourceView(**dict(source), sender=None, text=None)

        return [
            cls.of(each, related=each.related and shown(each.related), unposted=each.number in unsent)
            for each in messages
        ]


class OutcomeView(View):
    kind: OutcomeKind
    draft: Draft | None
    reason: HandoffReason | None
    detail: str
    failure: Failure | None
    pending: tuple[Proposal, ...]
    """The draft's actions that were not done when the turn ended."""


class TurnView(View):
    id: str
    task: Task
    playbook: int | None
    """The version that it worked from, which is 0 until one is published."""
    request: DraftRequest | None
    """For a draft that staff have asked for."""
    state: Literal["claimed", "running", "finished", "closed"]
    message_number: int
    answers: tuple[int, ...]
    trace_id: str
    claimed_at: datetime
    closed_at: datetime | None
    triage: Triage | None
    outcome: OutcomeView | None
    steps: tuple[Step, ...]
    cost: Cost

    @classmethod
    def showing(cls, turn: Turn, reports: Sequence[ActionReport] = ()) -> Self:
        """An action's step shows the result that `reports` has for it, which may have come after the turn closed."""
        shown = {report.attempt: report.state for report in turn.actions}
        news = (report for report in reports if not report.repeat and report.state != shown.get(report.attempt))
        known = {report.attempt: ActionDetail.showing(report) for report in news}
        steps = [step.but(detail=known.get(step.id, step.detail)) for step in turn.steps]
        if (outcome := turn.outcome) is None:
            return cls.of(turn, steps=steps)
        pending = outcome.draft.pending([*turn.earlier_actions, *turn.actions]) if outcome.draft else ()
        return cls.of(turn, steps=steps, outcome=OutcomeView.of(outcome, pending=pending))


class Approval(Record):
    proposals: tuple[Proposal, ...]
    decision: Decision | None
    decided_by: User | None


class QuestionView(View):
    number: int
    """The customer's message. For a request for a person, a bounce or a late result, the last message at the time."""
    reason: Reason | None
    """Why it needs a person, if it does."""
    needs_own_reply: bool
    """No draft answers it, even one that was written for it."""
    with_helpdesk: bool

    @classmethod
    def showing(cls, question: Question) -> Self:
        reason = question.cause and question.cause.reason
        return cls.of(question, reason=reason, needs_own_reply=not who_answers(question).its_draft)


class HeldReplyView(View):
    draft: Draft
    reason: HandoffReason
    detail: str
    questions: tuple[int, ...]
    """The messages that it was written for."""
    decision: Decision | None
    decided_by: User | None

    @classmethod
    def showing(cls, held: HeldReply) -> Self:
        """The words of one that was turned down stay in the trace, and are not offered again."""
        sendable = held.decision in (None, "approved")
        return cls.of(held, draft=held.draft if sendable else held.draft.but(text="", translation="", citations=()))


class HandoffView(View):
    id: str
    reason: Reason
    """The most pressing of the reasons why it is with a person now."""
    detail: str
    summary: str
    """Two lines: what the customer wants, and why that needs a person."""
    priority: Priority
    opened_at: datetime
    waiting_since: datetime | None
    assignee: User | None
    transfer: Transfer | None
    held: HeldReplyView | None
    """The reply that is up for a decision, or else the last one that was decided."""
    next: HeldReplyView | None
    """The one that waits behind it."""
    draft: Draft | None
    """That of `held`, unless it was turned down or speaks of an action that it does not have."""
    approval: Approval | None
    """The actions of `held` that wait, or that were decided."""

    @classmethod
    def showing(cls, ticket: Ticket) -> Self | None:
        if (handoff := ticket.handoff) is None:
            return None
        held, behind = (*(ticket.held_replies or [handoff.decided]), None)[:2]
        sendable = held and held.decision in (None, "approved") and not held.draft.missing_actions
        approval = None
        if held and (proposals := ticket.to_run(held) or (held.decision and held.draft.actions)):
            approval = Approval(proposals=proposals, decision=held.decision, decided_by=held.decided_by)
        return cls.of(
            handoff,
            reason=ticket.cause.reason,
            detail=ticket.cause.detail,
            summary=ticket.summary,
            priority=ticket.priority,
            waiting_since=ticket.waits_since,
            held=held and HeldReplyView.showing(held),
            next=behind and HeldReplyView.showing(behind),
            draft=held.draft if held and sendable else None,
            approval=approval,
        )


class TicketSummary(View):
    id: str
    subject: str
    status: TicketStatus
    opened_at: datetime
    updated_at: datetime
    running_turn: str | None
    channel: Channel
    language: str | None
    contact: str | None
    guest_messages: int
    """If it was a guest's until they signed in, how many messages it had by then."""
    last_message: int
    """Its number. A client that remembers the last one it showed can mark the ticket as unread."""
    latest: Preview | None
    """The start of the latest message that is not a notice."""
    awaiting_approval: bool
    """Whether an action that the customer asked for waits for staff."""
    awaiting_confirmation: str | None
    """The id of the request that the customer can still confirm or cancel."""
    transferred: bool
    """Whether it went to the team's own helpdesk."""
    merged_into: str | None
    """The ticket in which this conversation goes on."""

    @classmethod
    def of(cls, record: Record, **fields: object) -> Self:
        assert isinstance(record, Ticket)
        awaiting = bool(record.awaiting_approval(record.held_replies))
        asked = record.open_confirmation(now())
        waiting = {"awaiting_approval": awaiting, "awaiting_confirmation": asked and asked.confirmation.id}
        return super().of(record, **{"last_message": record.messages} | waiting | fields)


class StaffTicketSummary(TicketSummary):
    customer: User
    addresses: tuple[str, ...]
    """Those of a mail that does not show who wrote it. `contact` is the one that staff have chosen."""
    category: str | None
    priority: Priority
    handoff: HandoffView | None
    replies_go: Replies
    """By the channel on which the customer last wrote. `subscriber`: one of the team's own systems passes them on."""
    needs: Need | None
    """What staff owe."""
    waits_since: datetime | None
    """Null unless it needs something."""
    questions: list[QuestionView]
    """Those that are open."""
    commands: list[Command]
    """What the caller can do now. `close` and `hand-back` may first ask for a dismissal."""
    obstacles: dict[Command, str]
    """Why each of the others that would apply is refused."""
    related: tuple[Link, ...]
    rated_down: bool
    checkable: bool
    """Whether staff can mark the crew's resolution right or wrong."""
    spot_check: SpotCheck | None
    last_answered: int | None
    """The latest message that the crew answered from an article, a tool or an action."""
    actions: tuple[ActionReport, ...]
    cost: Cost

    @classmethod
    def for_staff(cls, ticket: Ticket, staff: User, **fields: object) -> Self:
        applying = obstacles(ticket, staff)
        return cls.of(
            ticket,
            handoff=HandoffView.showing(ticket),
            awaiting_approval=bool(ticket.undecided_actions),
            checkable=can_be_checked(ticket),
            spot_check=ticket.tally.check,
            last_answered=ticket.tally.last_answered or None,
            replies_go=CHANNELS[ticket.channel].replies,
            questions=list(map(QuestionView.showing, ticket.questions)),
            commands=[command for command, obstacle in applying.items() if not obstacle],
            obstacles={command: obstacle for command, obstacle in applying.items() if obstacle},
            **fields,
        )


class Part(Record):
    """Of a ticket. Each field that is set narrows it."""

    after: int = Field(default=0, ge=0, le=MAX_MESSAGE_NUMBER, description="Only messages with a higher number.")
    before: int | None = Field(default=None, ge=1, le=MAX_MESSAGE_NUMBER, description="Only those with a lower one.")
    last: int | None = Field(
        default=None, ge=1, description="Only the last so many. Without `before`, staff also get all that is open."
    )
    events: int | None = Field(
        default=None, ge=0, description="The last event that staff have. If none has come since, no history is read."
    )

    def numbers(self, ticket: Ticket, *, staff: bool = False) -> tuple[int, int]:
        """Of its first and last messages. A reply settles the open ones, so staff are never left to ask for those."""
        last = min(self.before - 1, ticket.messages) if self.before else ticket.messages
        starts = [last - self.last + 1 if self.last else 1]
        if staff and not self.before:
            starts += (question.number for question in ticket.unanswered)
            starts += (number for held in ticket.held_replies for number in held.questions)
        return max(self.after + 1, min(starts)), last


WHOLE = Part()


class TicketView(TicketSummary):
    messages: list[MessageView]
    stand_in: str | None


class StaffTicketView(StaffTicketSummary):
    """`cost` takes in the running turn as far as it has got; `closed_cost` leaves it out."""

    messages: list[StaffMessageView]
    turns: list[TurnView]
    history: list[Event]
    notes: list[Note]
    closed_cost: Cost
    stand_in: str | None

    @classmethod
    def read(
        cls, table: Table, ticket: Ticket, stand_in: str | None, part: Part = WHOLE, staff: User = reads.OPERATOR
    ) -> Self:
        first, last = part.numbers(ticket, staff=True)
        messages = reads.messages(table, ticket.id, first, last)
        history = [] if part.events == ticket.events else reads.history(table, ticket, first - 1, last)
        # A turn can end with no message, and is then found by its event.
        silent = [event for event in history if event.type == "turn.closed" and event.outcome != "reply"]
        turns = reads.turns(table, ticket, [*messages, *silent])
        unsent = unposted(messages, history) if ticket.began_in_helpdesk else ()
        return cls.for_staff(
            ticket,
            staff,
            messages=StaffMessageView.all_of(table, messages, unsent),
            turns=[TurnView.showing(turn, ticket.actions) for turn in turns],
            history=history,
            notes=reads.notes(table, history),
            cost=ticket.cost + next((turn.cost for turn in turns if turn.id == ticket.running_turn), Cost()),
            closed_cost=ticket.cost,
            stand_in=stand_in,
        )


class TicketPage(Record):
    tickets: list[TicketSummary]
    cursor: str | None


class StaffTicketPage(Record):
    tickets: list[StaffTicketSummary]
    cursor: str | None


class QueuePage(StaffTicketPage):
    waiting: int
    """How many tickets in the whole queue wait for staff, whatever the filters."""
    waiting_for_me: int
    """How many of those the caller has claimed."""
    paused: bool
