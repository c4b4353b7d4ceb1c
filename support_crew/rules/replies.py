"""How a draft becomes a message, or is held, and how a held reply ends."""

from collections.abc import Sequence

from support_crew import events, ids
from support_crew.actions import ActionReport, Receipt
from support_crew.rules import actions, handoffs
from support_crew.rules.change import Change
from support_crew.tickets import Decision, Draft, Handoff, HeldReply, Message, Outcome, Turn

THE_CREW_COULD_GO_ON = ("approval", "action", "veto", "failure", "rollout")
"""Reasons for a hold that say nothing of the ticket's next message."""
OF_THE_LAST_DRAFT = ("veto", "failure", "rollout", "decided")
"""Reasons for a handoff that a later draft's reason replaces."""
BEYOND_THE_CREW = ("no_article", "needs_access", "tool_failed", "policy", "mail")
"""Reasons for a handoff that a draft for a later message does not settle."""
COULD_NOT_DRAFT = ("paused", "budget", "failure")


def send_or_hold(draft: Draft, reports: Sequence[ActionReport], *, live: bool = True) -> Outcome:
    """Decides for an approved draft: it is sent only if the rollout lets it go, and all its actions are done."""
    if not live:
        return Outcome.handoff(
            "rollout", "The reviewer approved this draft, and it waits for a person to send it.", draft
        )
    pending = draft.pending(reports)
    if not pending:
        return Outcome(kind="reply", draft=draft)
    if went_wrong := [report for report in reports if report.key == pending[0].key]:
        return Outcome.handoff("action", actions.explain(went_wrong), draft)
    return Outcome.handoff("approval", f"Needs approval: {pending[0].summary}", draft)


def send(change: Change, draft: Draft, turn: Turn | None = None, receipts: Sequence[Receipt] = ()) -> Message | None:
    """The only place where a draft becomes a message."""
    if not draft.text:  # The resolver proposed actions, and left the words to a person.
        message = actions.send_receipts(change, receipts, turn)
    else:
        message = change.say(
            "staff" if draft.author else "crew",
            draft.text,
            citations=draft.citations,
            receipts=receipts,
            author=draft.author,
            turn=turn and turn.id,
        )
        change.update(replies=change.ticket.replies + (draft.author is None))
    if (handoff := change.ticket.handoff) and handoff.held:
        change.update_handoff(answered=max(handoff.answered, handoff.held.answers), retry_from=None)
        if handoff.next:
            hold_next(change)
        elif _crew_can_go_on(change, handoff.held):
            settled = change.ticket.settled_through
            change.set_status("open")
            change.record(events.TicketHandedBack, by=None)  # Whoever decided pressed no such button.
            change.update(settled_through=settled)  # Triage did not send it to a person, so may go on reading it all.
        elif draft.author or _is_the_last_word(handoff, handoff.held):
            change.update_handoff(waiting_since=None)
    return message


def _is_the_last_word(handoff: Handoff, held: HeldReply) -> bool:
    """The draft that came with a handoff leaves a person something to do, unless they only took over."""
    if handoff.reason in BEYOND_THE_CREW and not handoff.staff_wrote:
        return False
    return held.answers >= handoff.customer_wrote and (held.answers > 0 or held.reason == "takeover")


def owes_a_drafted_reply(handoff: Handoff) -> bool:
    """Whether the rollout held the answer to the customer's question, and nobody has sent that or another."""
    held = handoff.held
    if held is None or held.reason != "rollout" or held.draft.actions or handoff.waiting_since is None:
        return False
    return held.decision is None or (held.decision == "declined" and not handoff.staff_wrote)


def offer(change: Change, outcome: Outcome, turn: Turn) -> None:
    """Takes in what the crew made of a message to a queued ticket. A newer draft replaces one that is only words."""
    if outcome.draft is None and outcome.reason in COULD_NOT_DRAFT:
        return
    if outcome.reason not in (*THE_CREW_COULD_GO_ON, *COULD_NOT_DRAFT):
        change.update_handoff(needs_person=True)
    held = handoffs.held_reply(change, outcome.draft, outcome, turn) if outcome.draft else None
    if change.handoff.waiting_since is None and not _to_run(change, held):
        return  # Staff have answered meanwhile.
    if change.ticket.undecided_actions:
        # An action that only the draft in line has would be lost with it. This message is then left to staff.
        if _to_run(change, change.handoff.next) <= _to_run(change, change.ticket.held) | _to_run(change, held):
            change.update_handoff(next=held)
    elif held:
        _hold_anew(change, held, turn)
    elif change.handoff.reason in OF_THE_LAST_DRAFT:
        change.update_handoff(reason=outcome.reason, detail=outcome.detail)


def hold_next(change: Change) -> None:
    """A later draft that only asks again for what staff have just declined is not put to them."""
    if held := change.handoff.next:
        change.update_handoff(next=None)
        wanted = _to_run(change, held)
        if not wanted or wanted - _to_run(change, change.handoff.held):
            _hold_anew(change, held)


def _hold_anew(change: Change, held: HeldReply, turn: Turn | None = None) -> None:
    """With a new id, no decision about the draft before can be taken for one about this."""
    if change.handoff.reason in OF_THE_LAST_DRAFT:
        change.update_handoff(reason=held.reason, detail=held.detail)
    change.update_handoff(id=ids.random_id(), next=None)
    handoffs.hold(change, held, turn)


def _to_run(change: Change, held: HeldReply | None) -> set[str]:
    """The keys of its actions that are not done."""
    return {proposal.key for proposal in held.draft.pending(change.ticket.actions)} if held else set()


def hold_again(change: Change, outcome: Outcome, turn: Turn, receipts: Sequence[Receipt]) -> Message | None:
    """An approved reply whose actions did not all run waits for another decision. Approving it again is the retry."""
    held = change.handoff.held
    assert held is not None
    if any(report.state != "done" for report in turn.actions):
        handoffs.renew(change, outcome.detail, turn)
    else:
        change.update_handoff(reason=outcome.reason, detail=outcome.detail)
    undecided = {"decision": None, "decided_by": None, "category": None}  # The report has counted its first decision.
    handoffs.hold(change, held.but(after=change.ticket.messages, **undecided), turn)
    if change.ticket.uncertain_actions:  # The customer was last told that it had not been done.
        return change.say("notice", change.notices.unconfirmed, turn=turn.id, receipts=receipts)
    return actions.send_receipts(change, receipts, turn)


def record_decision(change: Change, held: HeldReply, decision: Decision, *, edited: bool = False) -> None:
    handoff = change.handoff
    change.update_handoff(held=held.but(decision=decision, decided_by=change.by))
    if handoff.reason in ("approval", "action", "rollout") and change.by:
        change.update_handoff(reason="decided", detail=f"{change.by.name} {decision} the held reply.")
    change.record(events.ReplyDecided, handoff=handoff.id, decision=decision, edited=edited, category=held.category)


def discard_words(change: Change) -> None:
    """To write one's own reply, or to let the ticket go, is to decline a held reply that is only words."""
    if change.ticket.handoff and not _to_run(change, change.handoff.next):
        change.update_handoff(next=None)
    if (held := change.ticket.held) and not change.ticket.waiting_actions:
        record_decision(change, held, "declined")
        hold_next(change)


def keep_for_a_person(change: Change) -> None:
    """The customer has pressed the button on a queued ticket, which a decision might give back to the crew."""
    handoff = change.handoff
    if handoff.reason == "rollout":  # They have not yet been told of a person.
        change.update_handoff(reason="asked_for_person", detail=handoffs.ASKED_FOR_PERSON.detail, needs_person=True)
        change.say("notice", change.notices.handoff)
    elif handoff.reason in (*THE_CREW_COULD_GO_ON, "decided") and not handoff.needs_person:
        change.update_handoff(needs_person=True)


def _crew_can_go_on(change: Change, held: HeldReply) -> bool:
    handoff = change.handoff
    all_answered = not (handoff.staff_wrote or handoff.needs_person) and handoff.customer_wrote <= held.answers
    taken_up_by_a_person = held.draft.author is not None and not held.draft.actions and held.reason != "rollout"
    reasons = {held.reason, handoff.reason} - {"decided"}
    return reasons.issubset(THE_CREW_COULD_GO_ON) and all_answered and not taken_up_by_a_person
