"""How a ticket comes to need a person, and what the customer and the helpdesk are told of that."""

from collections.abc import Sequence
from typing import Literal

from support_crew import events, ids
from support_crew.actions import Receipt
from support_crew.rules.change import Change
from support_crew.settings import PRIORITIES
from support_crew.tickets import Draft, Handoff, HandoffReason, HeldReply, Message, Outcome, Triage, Turn

ASKED_FOR_PERSON = Outcome.handoff("asked_for_person", "The customer asked for a person.")


def hand_off(change: Change, outcome: Outcome, turn: Turn | None = None, receipts: Sequence[Receipt] = ()) -> Message:
    """Queues a ticket that was with the crew, and holds the outcome's draft."""
    reason, notices = outcome.reason or "failure", change.notices
    change.set_status("with_human")
    handoff = Handoff(
        id=ids.random_id(),
        reason=reason,
        detail=outcome.detail,
        priority=change.ticket.priority,
        opened_at=change.now,
        waiting_since=change.now,
        message_number=change.ticket.messages + 1,
    )
    if backlog := change.ticket.backlog:
        handoff = handoff.but(unread_from=backlog.first, customer_wrote=backlog.last)
    if turn and _may_be_tried_again(turn, outcome):
        handoff = handoff.but(retry_from=turn.message_number)
    change.update(handoff=handoff, handoffs=change.ticket.handoffs + 1)
    if outcome.draft:
        hold(change, held_reply(change, outcome.draft, outcome), turn)

    words = [{"takeover": notices.takeover, "rollout": notices.received}.get(reason, notices.handoff)]
    if change.ticket.uncertain_actions:
        words.append(notices.unconfirmed)
    elif change.ticket.waiting_actions:
        words.append(notices.awaiting_approval)
    quiet = outcome.quiet or reason == "takeover"
    told = change.say("notice", " ".join(words), quiet=quiet, turn=turn and turn.id, receipts=receipts)
    _announce(change, "new", reason, turn)
    return told


def _may_be_tried_again(turn: Turn, outcome: Outcome) -> bool:
    """Whether what stopped the crew will pass, so that it should answer the message when the ticket is handed back."""
    if turn.actions or (outcome.draft and outcome.draft.actions):
        return False
    if outcome.reason == "budget":
        return turn.reservation.cap in ("customer_day_usd", "service_day_usd")
    return outcome.reason in ("paused", "failure", "tool_failed", "takeover")


def held_reply(change: Change, draft: Draft, outcome: Outcome, turn: Turn | None = None) -> HeldReply:
    """`turn` is one that drafted for a ticket which was already with a person."""
    triaged = turn.triage.category if turn and turn.triage else change.ticket.category
    return HeldReply(
        draft=draft,
        reason=outcome.reason or "failure",
        detail=outcome.detail,
        after=backlog.first - 1 if (backlog := change.ticket.backlog) else change.ticket.messages,
        answers=turn.last_answered if turn else 0,
        category=triaged if outcome.reason == "rollout" else None,
    )


def hold(change: Change, held: HeldReply, turn: Turn | None = None) -> None:
    change.update_handoff(held=held)
    about = {"handoff": change.handoff.id, "review": held.draft.review}
    change.record(events.ReplyHeld, turn=turn, by=None, waiting_actions=len(change.ticket.waiting_actions), **about)


def renew(change: Change, detail: str, turn: Turn | None = None) -> None:
    """An action went wrong on a queued ticket. With a new id, no decision from before can be taken for a new one."""
    waiting_since = change.handoff.waiting_since or change.now
    change.update_handoff(id=ids.random_id(), reason="action", detail=detail, waiting_since=waiting_since)
    _announce(change, "action", "action", turn)


def bring_to_a_person(change: Change, outcome: Outcome) -> None:
    """For a ticket that may be with one already."""
    if change.ticket.handoff:
        add_cause(change, outcome.detail)
    else:
        hand_off(change, outcome)


def add_cause(change: Change, detail: str) -> None:
    """One more reason why a queued ticket needs a person."""
    change.update_handoff(detail=joined(change.handoff.detail, detail), needs_person=True)


def joined(detail: str, more: str) -> str:
    return detail if more in detail else f"{detail} {more}".strip()


def rank(change: Change, triage: Triage, turn: Turn) -> None:
    """In the queue a priority only rises, so that a "thanks" cannot bury what came before it."""
    handoff = change.ticket.handoff
    change.update(request=triage.summary or change.ticket.request, language=triage.language or change.ticket.language)
    if handoff is None:
        change.update(category=triage.category, priority=triage.priority)
    elif PRIORITIES.index(triage.priority) < PRIORITIES.index(handoff.priority):
        change.update(category=triage.category, priority=triage.priority)
        change.update_handoff(priority=triage.priority)
        _announce(change, "priority", "takeover" if handoff.reason == "decided" else handoff.reason, turn)
    elif change.ticket.category is None:
        change.update(category=triage.category)


def _announce(
    change: Change, cause: Literal["new", "priority", "action"], reason: HandoffReason, turn: Turn | None
) -> None:
    ticket, handoff = change.ticket, change.handoff
    change.record(
        events.TicketHandedOff,
        turn=turn,
        id=ids.random_id() if cause == "priority" else handoff.id,  # Receivers drop an id that they have seen.
        cause=cause,
        handoff=handoff.id,
        reason=reason,
        priority=handoff.priority,
        category=ticket.category,
        actions=[report.model_dump(include={"action", "key", "state"}) for report in ticket.actions],
    )
