"""Brings one ticket and its counterpart in the team's helpdesk into step.

An event here or a change there only wakes it. It reads their ticket, takes in what is new, and then sends one comment
with what they lack, going by the marks on its own. The helpdesk refuses that if their ticket has changed since it was
read. So nothing arrives twice or over an agent's head, whichever answers were lost.
"""

from collections.abc import Sequence
from contextlib import suppress

from bff_lambda.helpdesks import Helpdesk, Post, RemoteTicket, notes
from bff_lambda.helpdesks.intake import Intake
from bff_lambda.worker.payloads import console_link
from bff_lambda.worker.subscribers import SubscriberContext
from support_crew import ids
from support_crew.channels import CHANNELS
from support_crew.errors import NotFoundError, NotYetError, RefusedError
from support_crew.rules import helpdesk as rules
from support_crew.rules.change import Change
from support_crew.rules.transfers import belongs_in_helpdesk, hand_over, keep
from support_crew.store import reads, transfers
from support_crew.store.files import Files, file_key
from support_crew.store.table import Write
from support_crew.subscriptions import Delivered, HelpdeskChanged, is_passed_on
from support_crew.tickets import HelpdeskCopy, Ticket, User, events
from support_crew.tickets.handoffs import HelpdeskState

NOTHING = -1
"""As `through`: not even the messages from before the first event."""


class Forwarder:
    def __init__(self, context: SubscriberContext, name: str, helpdesk: Helpdesk, files: Files) -> None:
        self._context = context
        self._name = name
        self._table = context.table
        self._helpdesk = helpdesk
        self._files = files
        self._intake = Intake(context.table, files, name, helpdesk)

    def deliver(self, event: Delivered) -> None:
        assert event.ticket is not None
        if isinstance(event, HelpdeskChanged) and event.begins:
            self._intake.begin(event.ticket, event.begins)
        try:
            with suppress(NotFoundError):  # The customer was erased.
                ticket = transfers.prepare_copy(self._table, event.ticket)
                if ticket.helpdesk_copy and (ticket.helpdesk_copy.active or isinstance(event, HelpdeskChanged)):
                    self._bring_into_step(ticket)
        except RefusedError as error:
            if error.status == 409:  # An agent was quicker.
                raise NotYetError from None
            if error.status != 422:
                raise
            # Such as a suspended requester. The ticket is in our queue, and its next event tries again.
            self._context.telemetry.delivery_failed(self._name, event, error, for_good=True, tell_sinks=True)

    def _bring_into_step(self, ticket: Ticket) -> None:
        ticket, theirs = self._read(ticket)
        if ticket.began_in_helpdesk:
            self._answer_there(ticket, theirs)
        elif belongs_in_helpdesk(self._table.settings, ticket):
            self._forward(ticket, theirs)
        elif _copy(ticket).active:
            self._end_transfer(ticket, theirs)

    def _read(self, ticket: Ticket) -> tuple[Ticket, RemoteTicket | None]:
        """The helpdesk's latest ticket for ours, and ours with all that theirs has to tell."""
        copy = _copy(ticket)
        theirs = self._helpdesk.ticket(copy.id) if copy.id else None
        if theirs:
            if copy.requester_id is None:
                copy = copy.but(requester=theirs.requester.email, requester_id=theirs.requester.id)
            through = max(copy.through, notes.marked(copy.key, theirs.comments) or NOTHING)
            ticket = self._store(ticket, copy.but(through=through))
        ticket = self._intake.catch_up(ticket, theirs)
        # Even once the transfer has ended, as a request that timed out may have opened a ticket since.
        replaceable = not copy.began_there and not _takes_comments(ticket, theirs)
        if replaceable and (successor := self._helpdesk.find(_external_id(ticket))):
            return self._read(self._store(ticket, HelpdeskCopy(key=copy.key, id=successor, through=NOTHING)))
        return ticket, theirs

    def _forward(self, ticket: Ticket, theirs: RemoteTicket | None) -> None:
        """For a ticket that began here. All that we write there is private."""
        copy, needs_a_person = _copy(ticket), bool(ticket.unanswered) or not ticket.transferred
        if theirs and _takes_comments(ticket, theirs):
            note = notes.note(copy.key, self._entries(ticket, copy.through), copy.through)
            if note.html:
                self._helpdesk.post(theirs, self._post(ticket, note, for_agents=needs_a_person))
            state = "open" if note.html and needs_a_person else theirs.state
            self._advance(ticket, copy.but(through=note.through), note, state)
        elif needs_a_person:
            self._open(ticket, follows=theirs if theirs and _is_theirs(ticket, theirs) else None)
        else:  # What they lack is not worth another ticket.
            self._advance(ticket, copy, None, _state(ticket, theirs))

    def _open(self, ticket: Ticket, follows: RemoteTicket | None) -> None:
        """A follow-up goes on from where a solved ticket ended. Any other has the whole conversation."""
        copy = _copy(ticket)
        waiting = self._entries(ticket, copy.through if follows and follows.state == "solved" else NOTHING)
        note = notes.note(copy.key, waiting, copy.through, notes.opening(ticket, self._link(ticket)))
        opened, requester = self._helpdesk.open(_external_id(ticket), ticket, self._post(ticket, note), follows)
        about = {"id": opened, "requester": ticket.customer.email, "requester_id": requester}
        self._advance(ticket, HelpdeskCopy(key=copy.key, through=note.through, **about), note, "open")

    def _answer_there(self, ticket: Ticket, theirs: RemoteTicket | None) -> None:
        """For a ticket that began there. Its replies are public comments, and each goes alone."""
        copy, state = _copy(ticket), _state(ticket, theirs)
        waiting = self._entries(ticket, copy.through)
        if not (theirs and _takes_comments(ticket, theirs)):
            waiting = [entry.dropped() for entry in waiting]
        note = notes.note(copy.key, waiting, copy.through)
        if theirs and note.html:
            theirs_to_answer = belongs_in_helpdesk(self._table.settings, ticket) and bool(ticket.unanswered)
            post = self._post(ticket, note, for_agents=theirs_to_answer and ticket.cause.reason != "rollout")
            if note.public and note.whole and state == "open" and not (ticket.questions or theirs.others_wrote):
                post = post._replace(turn_of="customer")
            try:
                self._helpdesk.post(theirs, post)
            except RefusedError as error:
                if error.status == 422:  # The question is still open there.
                    ticket = transfers.edit(self._table, ticket, None, self._intake.stand_aside)
                    note = notes.note(copy.key, [entry.dropped() for entry in waiting], copy.through)
                    self._advance(ticket, _copy(ticket).but(through=note.through), note, state)
                raise
            state = "open" if post.turn_of == "agents" else state
        self._advance(ticket, copy.but(through=note.through), note, state)

    def _end_transfer(self, ticket: Ticket, theirs: RemoteTicket | None) -> None:
        """The ticket was closed, handed back or claimed here. The helpdesk's own is left for its agents to solve."""
        copy = _copy(ticket)
        since = transfers.to_pass_on(self._table, ticket, copy.through - 1)  # It may have the end already.
        ends = [each for each in since if each.type in ("ticket.closed", "ticket.handed_back", "ticket.claimed")]
        end = next((each.number for each in ends if each.type != "ticket.claimed"), ticket.events)
        left_to_them = any(each.type == "ticket.closed" and (each.by is None or each.by.staff) for each in ends[:1])
        if theirs and not theirs.closed and copy.through < end:
            waiting = [entry for entry in self._entries(ticket, copy.through) if entry.through <= end]
            note = notes.note(copy.key, [*waiting, notes.parting(end, left_to_them=left_to_them)], copy.through)
            self._helpdesk.post(theirs, self._post(ticket, note)._replace(priority=None, copied=()))
            self._store(ticket, copy.but(through=note.through, active=not note.whole))
            if not note.whole:
                raise NotYetError
        else:
            self._store(ticket, copy.but(active=False))

    def _advance(self, ticket: Ticket, copy: HelpdeskCopy, note: notes.Note | None, state: HelpdeskState) -> None:
        """The ticket leaves our queue, or follows theirs, unless something has happened that the helpdesk lacks."""
        transfer = self._intake.transfer(copy.id or "")

        def edit(change: Change, _: list[Write]) -> None:
            lacking = note and transfers.to_pass_on(self._table, change.before or ticket, copy.through)
            keep(change, copy)
            if note:
                rules.withhold(change, transfer, note.withheld, state)
            if note and not lacking:
                hand_over(change, transfer)
            if not lacking:
                rules.follow(change, state)

        transfers.edit(self._table, ticket, User(id=self._name, name=self._name.title(), staff=True), edit)
        if note and not note.whole:  # One comment a delivery, which keeps it within its lease.
            raise NotYetError

    def _store(self, ticket: Ticket, copy: HelpdeskCopy) -> Ticket:
        if copy == ticket.helpdesk_copy:
            return ticket
        return transfers.edit(self._table, ticket, None, lambda change, _: keep(change, copy))

    def _post(self, ticket: Ticket, note: notes.Note, *, for_agents: bool = False) -> Post:
        """Anybody can forge a mail with any Cc, so only a verified sender's are copied."""
        read = ((each.name, self._files.read(file_key(ticket.customer.id, ticket.id, each))) for each in note.files)
        may_copy = ticket.customer.email and CHANNELS[ticket.channel].replies == "mail"
        return Post(
            html=note.html,
            mark=note.mark,
            public=note.public,
            files=[(name, data) for name, data in read if data],
            copied=note.copied if may_copy else (),
            priority=ticket.priority if note.handed_off else None,
            turn_of="agents" if for_agents and not note.public else None,
        )

    def _entries(self, ticket: Ticket, after: int) -> Sequence[notes.Entry]:
        """A ticket that starts from nothing is also told what its predecessor told us."""
        happened = transfers.events_after(self._table, ticket, after)
        added = [event for event in happened if isinstance(event, events.MessageAdded)]
        first = added[0].message if added else ticket.messages + 1
        messages = reads.messages(self._table, ticket.id, 1 if after == NOTHING else first, ticket.messages)
        earlier = [message for message in messages if message.number < first]
        lacking = [each for each in happened if is_passed_on(each) or (after == NOTHING and each in added)]
        told = notes.entries(self._table.settings, ticket, lacking, messages, self._link(ticket))
        return [*([notes.earlier_messages(earlier)] if earlier else []), *told]

    def _link(self, ticket: Ticket) -> str:
        return console_link(self._context.outputs.value.url, ticket.id)


def _copy(ticket: Ticket) -> HelpdeskCopy:
    assert ticket.helpdesk_copy is not None
    return ticket.helpdesk_copy


def _state(ticket: Ticket, theirs: RemoteTicket | None) -> HelpdeskState:
    return "deleted" if theirs is None else theirs.state if _is_theirs(ticket, theirs) else "reassigned"


def _is_theirs(ticket: Ticket, theirs: RemoteTicket) -> bool:
    """Its requester is still our customer. One with no address stays so when a guest signs in."""
    copy = _copy(ticket)
    same_address = copy.began_there or copy.requester in (None, ticket.customer.email)
    return theirs.requester.id == copy.requester_id and same_address


def _takes_comments(ticket: Ticket, theirs: RemoteTicket | None) -> bool:
    return theirs is not None and not theirs.closed and _is_theirs(ticket, theirs)


def _external_id(ticket: Ticket) -> str:
    """Of the helpdesk's ticket that comes after the one in its copy."""
    return f"{ticket.id}:{ids.digest(_copy(ticket).key, _copy(ticket).id or '')[:16]}"
