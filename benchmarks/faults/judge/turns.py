"""Each turn and what it cost, against what the customers received and what the model billed."""

import json
from collections import defaultdict
from decimal import Decimal

from benchmarks.faults.ledgers import Breaches, Ledgers, grouped
from benchmarks.faults.model import MARK
from support_crew.cost import TOKEN_KINDS, Cost
from support_crew.tickets import Message


def no_message_unanswered(ledgers: Ledgers) -> Breaches:
    for sent in (each for each in ledgers.world.sent if each.mark not in ledgers.erased_marks):
        where, transcript = f"{sent.ticket} {sent.turn}", ledgers.transcripts[sent.ticket]
        own = [message for message in transcript if message.turn == sent.turn]
        asked = [message for message in own if (message.role, message.text) == ("customer", sent.text)]
        answers = [message.text for message in own if message.role != "customer"]
        told = {event["delta"] for event in sent.events if event["type"] == "TEXT_MESSAGE_CONTENT"}
        if sent.gave_up or len(asked) != 1:
            yield f"{where}: stored {len(asked)} times" + ", and the customer gave up" * sent.gave_up
        elif len(answers) != (0 if ledgers.with_a_person(asked[0]) else 1):
            yield f"{where}: {len(answers)} answers"
        elif told != set(answers) and any(event["type"] == "RUN_FINISHED" for event in sent.events):
            yield f"{where}: the stream said {told}, and the transcript {answers}"
    for ticket, transcript in ledgers.transcripts.items():
        waiting = False
        for message in transcript:
            if message.role != "notice":
                waiting = message.role == "customer" and ledgers.with_a_person(message)
            elif waiting and message.text == ledgers.settings.notices.handed_back:
                waiting = False
                taken_up = any(later.turn and later.role != "customer" for later in transcript[message.number :][:1])
                if not (taken_up or _dismissed_as_unaffordable(ledgers, message)):
                    yield f"{ticket}: a question was handed back, and the crew did not take it up"


def _dismissed_as_unaffordable(ledgers: Ledgers, notice: Message) -> bool:
    """Staff were told that the crew is paused or has no budget, and handed the ticket back all the same."""
    path = f"/api/staff/tickets/{notice.ticket}/hand-back"
    told = (each.text for each in ledgers.world.refusals if each.url.path == path)
    dismissed = (each.message for each in ledgers.histories[notice.ticket] if each.type == "questions.dismissed")
    return notice.number - 1 in dismissed and any("paused" in why or "budget" in why for why in told)


def no_turn_run_twice(ledgers: Ledgers) -> Breaches:
    runners = defaultdict(set)
    for call in ledgers.world.run.aws.calls:
        if (call.caller, call.operation, call.status) == ("agent", "UpdateItem", 200):
            key, given = call.parameters["Key"], call.parameters["ExpressionAttributeValues"]
            runners[key["pk"]["S"], key["sk"]["S"]].add(given[":runner"]["S"])
    yield from (f"{' '.join(turn)}: {len(agents)} agents ran it" for turn, agents in runners.items() if len(agents) > 1)


def no_draft_leaked(ledgers: Ledgers) -> Breaches:
    world, approved = ledgers.world, defaultdict(set)
    for call in ledgers.approvals:
        approved[call.metadata["ticket"]].update(MARK.findall(call.prompt.sections["draft"]))
    for ticket, draft in ledgers.approved_by_staff:
        approved[ticket].update(MARK.findall(draft["text"]))
    shown = [
        *((page.ticket, json.dumps(page.body)) for page in ledgers.pages if not page.staff),
        *((mail.ticket, mail.html) for mail in ledgers.mails),
        *((sent.ticket, json.dumps(sent.events)) for sent in world.sent),
        *((ticket, message.text) for ticket, transcript in ledgers.transcripts.items() for message in transcript),
    ]
    leaks = {(ticket, mark) for ticket, text in shown for mark in MARK.findall(text) if mark not in approved[ticket]}
    yield from (f"{ticket}: the customer could read {mark}" for ticket, mark in sorted(leaks))
    # What Memory holds comes back to the customer on a later ticket.
    remembered = set(MARK.findall(json.dumps(world.run.memory.events))).difference(*approved.values())
    yield from (f"Memory was given {mark}" for mark in sorted(remembered))


def no_cap_passed(ledgers: Ledgers) -> Breaches:
    for name, cap, spent in ledgers.spending():
        yield from (f"{scope}: billed ${usd}, and {name} is ${cap}" for scope, usd in spent.items() if usd > cap)


def no_lease_left(ledgers: Ledgers) -> Breaches:
    """Nor any reservation: the day's counters must have come to rest at what the turns were charged."""
    yield from (f"{' '.join(key)}: still {turn.state}" for key, turn in ledgers.turns.items() if turn.state != "closed")
    yield from (f"{' '.join(key)}: the sweeper did not close it" for key in ledgers.unswept)
    yield from (f"{ticket.id}: still leased" for ticket in ledgers.tickets.values() if ticket.running_turn)
    charged = sum((turn.cost.charge for turn in ledgers.turns.values()), Decimal(0))
    charged += sum(row.cost.charge for ticket in ledgers.world.erased for row in ledgers.cost_rows[ticket, "ticket"])
    for name, owners in {"customers'": ("CUSTOMER",), "service's": ("SERVICE", "GUESTS")}.items():
        counters = [row for row in ledgers.rows if row["pk"].startswith(owners) and row["sk"].startswith("SPEND")]
        if (held := sum(row["tally"] for row in counters)) != charged:
            yield f"the {name} counters hold ${held}, and the turns were charged ${charged}"


def every_cost_exact_or_flagged(ledgers: Ledgers) -> Breaches:
    """A flag is no excuse: the bill must then lie between the known dollars and those plus the unknown calls' worst."""
    billed = grouped(ledgers.billed, lambda call: call.metadata["ticket"])
    for ticket in ledgers.tickets.values():
        calls, cost = billed[ticket.id], ticket.cost
        usd, counts = ledgers.usd(calls), [sum(getattr(call.usage, kind) for call in calls) for kind in TOKEN_KINDS]
        if cost.complete and (usd, counts) != (cost.usd, [getattr(cost, kind) for kind in TOKEN_KINDS]):
            yield f"{ticket.id}: billed ${usd}, and booked as exactly ${cost.usd}"
        elif not cost.usd <= usd <= cost.charge:
            yield f"{ticket.id}: billed ${usd}, and flagged as ${cost.usd} to ${cost.charge}"
        for level in ("call", "turn", "ticket"):
            total = sum((row.cost for row in ledgers.cost_rows[ticket.id, level]), Cost())
            if (total.usd, total.charge, total.usage) != (cost.usd, cost.charge, cost.usage):
                yield f"{ticket.id}: its {level} rows add up to ${total.usd}, and not ${cost.usd}"
