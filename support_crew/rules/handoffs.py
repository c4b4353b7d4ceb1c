"""How a ticket joins the queue, and what the customer and the subscribers are told of that."""

from collections.abc import Sequence
from typing import Literal

from support_crew import ids
from support_crew.rules import actions, transfers
from support_crew.rules.change import Change
from support_crew.settings.schema import PRIORITIES
from support_crew.tickets import Cause, Handoff, Message, Triage, Turn, events
from support_crew.tickets.actions import Receipt


def open_handoff(change: Change, cause: Cause) -> None:
    """`tell` must follow, once the ticket holds all that waits."""
    notice, taken_up = change.ticket.messages + 1, cause.reason == "takeover"
    change.queue(
        Handoff(id=ids.random_id(), began_with=cause, opened_at=change.now, message_number=notice, taken_up=taken_up)
    )


def tell(change: Change, turn: Turn | None = None, receipts: Sequence[Receipt] = ()) -> Message:
    cause, notices = change.handoff.began_with, change.notices
    paused = change.playbook and change.playbook.pause_message
    apart = transfers.answers_by_its_own_mail(change.settings, change.ticket) and notices.transferred
    special = {"takeover": notices.takeover, "rollout": apart or notices.received, "paused": paused}
    words = special.get(cause.reason) or apart or notices.handoff
    joined = cause.reason == "takeover"
    text = "\n\n".join([words if joined else and_when(change, words), *actions.standing(change)])
    told = change.say("notice", text, quiet=cause.quiet or joined, turn=turn and turn.id, receipts=receipts)
    announce(change, "new", turn)
    return told


def tell_again(change: Change, turn: Turn, receipts: Sequence[Receipt], *, urgent: bool) -> Message:
    """For a turn that leaves more to staff, who had the ticket already."""
    if urgent:
        announce(change, "action", turn)
    text = "\n\n".join([and_when(change, change.notices.handoff), *actions.standing(change)])
    return change.say("notice", text, turn=turn.id, receipts=receipts)


def and_when(change: Change, promise: str) -> str:
    """Outside the team's hours, a promise of a person says when one will be there."""
    if not (back := change.settings.hours and change.settings.hours.back_at(change.now)):
        return promise
    day = "".join(change.notices.weekdays.split(",")[back.weekday() :][:1]).strip()
    return f"{promise} {change.notices.away} {day} {back:%Y-%m-%d, %H:%M} ({back.tzinfo})."


def rank(change: Change, triage: Triage) -> bool:
    """In the queue a priority only rises, so that a "thanks" cannot bury what came before it. Says if it has."""
    ticket = change.ticket
    change.update(language=triage.language or ticket.language)
    if triage.summary and not any(question.cause for question in ticket.questions):  # Or that is what they want.
        change.update(request=triage.summary)
    risen = PRIORITIES.index(triage.priority) < PRIORITIES.index(ticket.priority)
    if risen or ticket.handoff is None:
        change.update(category=triage.category, priority=triage.priority)
    elif ticket.category is None:
        change.update(category=triage.category)
    return risen and ticket.handoff is not None


def announce(change: Change, news: Literal["new", "priority", "action"], turn: Turn | None = None) -> None:
    ticket, handoff = change.ticket, change.handoff
    reason = {"new": handoff.began_with.reason, "priority": ticket.cause.reason, "action": "action"}[news]
    change.record(
        events.TicketHandedOff,
        turn=turn,
        id=ids.random_id() if news == "priority" else handoff.id,  # Receivers drop an id that they have seen.
        cause=news,
        handoff=handoff.id,
        reason="takeover" if reason == "decided" else reason,
        priority=ticket.priority,
        category=ticket.category,
        actions=[report.model_dump(include={"action", "key", "state"}) for report in ticket.actions],
    )
