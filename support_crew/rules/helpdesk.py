"""What follows here from what happens in the team's helpdesk. Each of these can be repeated without effect, apart
from a comment, which the copy's count of comments lets in once."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from support_crew.rules import desk, handoffs, questions, replies, transfers, turns
from support_crew.rules.change import Change
from support_crew.text.reuse import reuse
from support_crew.tickets import HelpdeskCopy, Incoming, Message, Outcome, Question, Transfer, events
from support_crew.tickets.handoffs import HelpdeskState

TAKEN = Outcome.handoff("takeover", "The helpdesk's agents have this ticket.")


def copy_of(change: Change) -> HelpdeskCopy:
    assert change.ticket.helpdesk_copy is not None
    return change.ticket.helpdesk_copy


def unposted(messages: Iterable[Message], happened: Sequence[events.Event]) -> set[int]:
    """The notices that are never posted on a ticket that began there, where one would count as the first reply.

    Only a receipt, a decision of staff and a cancellation are news enough.
    """
    cancelled = {each.turn for each in happened if isinstance(each, events.TurnClosed) and each.outcome == "cancelled"}
    decided = {each.message for each in happened if isinstance(each, events.MessageAdded) and each.by}
    notices = (each for each in messages if each.role == "notice" and not each.receipts)
    return {each.number for each in notices if each.number not in decided and each.turn not in cancelled}


def leave_to_agents(change: Change, transfer: Transfer) -> None:
    """For a ticket that began there. It ends a running turn, unless staff have approved what that does."""
    if change.ticket.running_turn and change.turn and change.turn.for_staff:
        turns.close_turn(change, change.turn, Outcome(kind="noted"))
    if not change.ticket.handoff:
        turns.hand_off_now(change, TAKEN)
    if not change.ticket.assignee:
        change.take_up()
        questions.mark_read(change)
        transfers.hand_over(change, transfer)


def tell_of_a_lapse(change: Change) -> None:
    """Or its agents, who see our request to confirm and then a yes, would take the action to be done."""
    if (asked := change.before and change.before.unconfirmed) and not change.ticket.unconfirmed:
        change.record(events.ConfirmationOvertaken, by=None, confirmation=asked.confirmation.id)


def requester_wrote(change: Change, incoming: Incoming) -> None:
    """On a ticket that began here. They answered the helpdesk's own mail, so its agents have that and owe the reply."""
    change.say("customer", incoming.text, attachments=incoming.attachments)


def agent_replied(
    change: Change, transfer: Transfer, text: str, written_at: datetime, given: events.Event | None
) -> None:
    """`given` is the last event that our notes had told of when they wrote."""

    def seen(question: Question) -> bool:
        return copy.began_there or (given is not None and question.number <= given.message and question.at <= given.at)

    copy = copy_of(change)
    if copy.began_there:
        leave_to_agents(change, transfer)
    if (handoff := change.ticket.handoff) and (copy.began_there or (given and given.message >= handoff.message_number)):
        transfers.hand_over(change, transfer, seen)  # Or we may never learn that our note arrived.
        change.take_up()
        answered = max((each.number for each in change.ticket.questions if seen(each)), default=0)
        _end_draft(change, text, answered, given)
        change.update(
            settled_through=max(answered, change.ticket.settled_through),
            questions=tuple(each for each in change.ticket.questions if not seen(each)),
        )
    change.say("staff", text, author=change.by, quiet=copy.requester is not None)
    change.events[-1] = change.events[-1].model_copy(update={"written_at": written_at})


def _end_draft(change: Change, reply: str, answered: int, given: events.Event | None) -> None:
    """The report counts what became of a draft only if it was there to be used."""
    held = change.ticket.held
    if held and held not in replies.with_actions(change) and max(held.questions) <= answered:
        if not (given and given.at >= held.at):
            replies.record_decision(change, held.but(category=None), "withdrawn", change.by)
        elif (how := reuse(held.draft.words, reply, [each.title for each in held.draft.citations])) == "ignored":
            replies.record_decision(change, held, "declined", change.by)
        else:
            replies.record_decision(change, held, "approved", change.by, edited=how == "changed")
        replies.line_up(change, change.ticket.held_replies[1:])
    replies.discard_words(change, answered)


def withhold(change: Change, transfer: Transfer, numbers: Sequence[int], state: HelpdeskState) -> None:
    """These replies will never be posted, so what they answered is with the agents, or else with our staff."""
    for number in numbers:
        change.record(events.ReplyWithheld, by=None, reply=number)
    if numbers and state == "open":
        leave_to_agents(change, transfer)
    elif numbers and not change.ticket.handoff:
        turns.hand_off_now(change, TAKEN)


def follow(change: Change, state: HelpdeskState) -> None:
    """Once the helpdesk has all that it can take. An action that waits keeps the ticket open until it is decided."""
    ticket, copy = change.ticket, copy_of(change)
    with_them = ticket.transferred or (copy.began_there and ticket.status != "closed" and not ticket.assignee)
    if state == "open" or not with_them:
        return
    mailed = state == "merged" and copy.requester is not None
    if ticket.questions and state != "solved" and not (mailed or copy.began_there):
        transfers.keep(change, copy.but(lost_at=ticket.messages))
        change.transfer(None)
        change.record(events.TransferEnded, why=state)
    elif not (
        ticket.running_turn or ticket.needs in ("decision", "settlement") or (ticket.needs and not copy.began_there)
    ):
        if mailed and ticket.questions:
            change.say("notice", handoffs.and_when(change, change.notices.transferred), quiet=True)
        else:
            questions.dismiss(change, ticket.questions, ticket.messages, "", agreed=True)
        desk.end(change)
        transfers.keep(change, copy.but(active=copy.began_there))
