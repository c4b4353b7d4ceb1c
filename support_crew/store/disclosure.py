"""All that is held on a person, in two parts: what they can be given as it is, and what somebody must read first.

Neither has an article, a procedure, an agent's reasoning about them, or a word of a related ticket.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from support_crew import ids
from support_crew.api.views import MessageView
from support_crew.aws.memory import Memory
from support_crew.channels import CHANNELS
from support_crew.cost.rows import CostRow
from support_crew.store import erasure, ledger, reads, rows, set_aside
from support_crew.store.files import MAIL, Files, file_key
from support_crew.store.schema import OWNER
from support_crew.store.table import Table
from support_crew.tickets import Message, Ticket, Turn
from support_crew.tickets.step_details import ToolDetail

UNSAFE_IN_A_NAME = re.compile(r"[^\w.-]+")
UNSENT = "files/not-in-a-message/"
Json = dict[str, object]


@dataclass
class Part:
    records: defaultdict[str, list[object]] = field(default_factory=lambda: defaultdict(list))
    files: dict[str, str] = field(default_factory=dict)
    """The key in the bucket, by the path to save it under."""


@dataclass
class Disclosure:
    theirs: Part = field(default_factory=Part)
    to_review: Part = field(default_factory=Part)


def gather(
    table: Table, memory: Memory, files: Files, name: str, accounts: Collection[str], others: Collection[str]
) -> Disclosure:
    """`accounts` are certainly the person's ids. `others` only go by their `name`, as anybody can give an address."""
    found = Disclosure()
    tickets = {customer: list(erasure.tickets_of(table, customer)) for customer in (*accounts, *others)}
    addresses = {name.lower(), *(each.customer.email for account in accounts for each in tickets[account][:1])} - {None}
    for customer, own in tickets.items():
        proven = customer in accounts or any(_is_proven(each, name, addresses) for each in own[:1])
        part, key = found.theirs if proven else found.to_review, ids.customer_key(customer)
        for ticket in own:
            said = reads.messages(table, ticket.id, 1, ticket.messages)
            part.records["tickets" if proven else "unproven_tickets"].append(_conversation(ticket, said, part))
            if proven:
                found.to_review.records["work_on_tickets"].append(_work(table, ticket, said))
        if proven:
            _outside_tickets(table, memory, key, found)
            unsent = files.originals(key).difference(part.files.values())
            part.files |= {f"{UNSENT}{ids.digest(each)[:12]}": each for each in sorted(unsent)}
        for mail in set_aside.sent_by(table, key):
            found.to_review.records["set_aside_mail"].append(mail.model_dump(exclude={"receipt"}))
            if mail.reason != "virus" and not mail.ticket:
                found.to_review.files[f"mail/{_safe(mail.id)}.eml"] = MAIL + mail.id
    return found


def _is_proven(ticket: Ticket, name: str, addresses: Collection[str | None]) -> bool:
    """A server's guest is known only by the name that the server vouches for, such as a phone number."""
    customer = ticket.customer
    if customer.guest:
        return CHANNELS[ticket.channel].replies == "subscriber" and customer.name == name
    return customer.email in addresses


def _conversation(ticket: Ticket, said: list[Message], part: Part) -> Json:
    """As the customer sees it."""

    def shown(message: Message) -> Json:
        kept = (each for each in message.attachments if not each.refused)
        saved = {
            f"files/{ticket.id}/{each.id[:12]}-{_safe(each.name)}": file_key(ticket.customer.id, ticket.id, each)
            for each in kept
        }
        part.files |= saved
        return MessageView.of(message).model_dump(exclude={"turn"}) | {"subject": message.subject, "files": [*saved]}

    facts = {"id", "customer", "contact", "subject", "status", "channel", "language", "opened_at", "updated_at"}
    actions = [each.model_dump(include={"summary", "state", "receipt"}) for each in ticket.actions]
    return ticket.model_dump(include={*facts, "merged_into"}) | {"messages": [*map(shown, said)], "actions": actions}


def _work(table: Table, ticket: Ticket, said: list[Message]) -> Json:
    """A note, a tool's result and a quoted mail can all speak of somebody else."""
    history = reads.history(table, ticket)
    mails = (each for each in said if each.whole_text or each.copied)
    return ticket.model_dump(include={"id", "category", "priority", "request"}) | {
        "notes": [each.model_dump(include={"at", "text"}) for each in reads.notes(table, history)],
        "whole_mails": [each.model_dump(include={"number", "whole_text", "copied"}) for each in mails],
        "turns": [*map(_turn, reads.turns(table, ticket, [*said, *history]))],
        "history": [each.model_dump(include={"at", "type"}) for each in history],
    }


def _turn(turn: Turn) -> Json:
    calls = ((step.name, step.detail) for step in turn.steps if isinstance(step.detail, ToolDetail))
    return {
        "at": turn.claimed_at,
        "message": turn.message_number,
        "triage": turn.triage,
        "tools": [{"name": name, "arguments": call.arguments, "result": call.result} for name, call in calls],
        "draft": turn.draft and turn.draft.text,
        "went_to_a_person": turn.outcome and turn.outcome.reason,
    }


def _outside_tickets(table: Table, memory: Memory, customer_key: str, found: Disclosure) -> None:
    actor = ids.memory_actor(customer_key, table.count(rows.erasures_key(customer_key)))
    found.theirs.records["remembered_facts"] += ({"at": at, "text": text} for at, text in memory.facts(actor))
    found.theirs.records["costs"] += _costs(table, customer_key)
    entries = ledger.entries_of(table, customer_key)
    found.to_review.records["actions"] += (each.model_dump(include={"at", "state", "result"}) for each in entries)


def _costs(table: Table, customer_key: str) -> Iterator[Json]:
    """These outlive their tickets."""
    for cost in (rows.from_row(CostRow, row) for row in table.query(customer_key, index=OWNER, prefix="COST#")):
        if cost.level == "ticket":
            yield cost.model_dump(include={"ticket", "ticket_opened_at", "category"}) | {"usd": cost.cost.usd}


def _safe(name: str) -> str:
    return UNSAFE_IN_A_NAME.sub("_", name)
