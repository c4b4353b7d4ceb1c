"""Where each record lives in the table, and how it is written there."""

import json
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from support_crew import ids
from support_crew.cost.rows import CostRow
from support_crew.record import Record
from support_crew.report.listings import (
    CustomerName,
    Finding,
    Gap,
    Listing,
    MailAttempt,
    MailId,
    MarkedWrong,
    RatedDown,
)
from support_crew.settings.schema import PRIORITIES
from support_crew.store.formats import AGENTS_FORMAT, FORMAT, upgraded
from support_crew.store.schema import DELIVERY, DUE, EXPIRY_ATTRIBUTE, LIST, OWNER
from support_crew.store.tombstones import Tombstone
from support_crew.subscriptions import Delivery, RequestFailed
from support_crew.tickets import Message, Note, Ticket, Turn
from support_crew.tickets.actions import LedgerEntry
from support_crew.tickets.events import TicketEvent
from support_crew.tickets.evidence import TicketEvidence

Row = dict[str, Any]
OfTicket = Ticket | Message | Note | Turn | TicketEvent | TicketEvidence | Listing
Stored = OfTicket | Delivery | CostRow | LedgerEntry | Tombstone
R = TypeVar("R", bound=Record)
AS_JSON = {"steps", "items"}
"""Tools' arguments are arbitrary JSON, which DynamoDB's types cannot always hold."""

QUEUE, RECENT, RATED_DOWN, REPORT = "QUEUE", "RECENT", "RATED_DOWN", "REPORT"
NEEDS_STAFF, NEEDS_NOTHING, EARLIER_QUEUE = "C#", "D#", ("0", "B~")
"""How sort keys start in the queue. Format 1's have a digit, and format 2's A or B."""
FINDINGS: dict[type[Finding], str] = {Gap: "GAPS", RatedDown: RATED_DOWN, MarkedWrong: "MARKED_WRONG"}
OPENED = [f"OPENED#{digit:x}" for digit in range(16)]
"""Every ticket by when it was opened, under the first digit of its lot, so that each is a random sample."""
COUNTER = "count:"
"""Starts the name of each counter in a row of the report."""
LEASES, ERASURES, WAITING = "LEASES", "ERASURES", "WAITING"
IDLE, RETAINED, UPGRADING = "IDLE", "RETAINED", "EXPIRING_ROWS"


class Key(NamedTuple):
    pk: str
    sk: str

    @classmethod
    def of(cls, row: Row) -> "Key":
        return cls(row["pk"], row["sk"])


PAUSE_KEY = Key("SERVICE", "PAUSE")
FEED_KEY = Key("SERVICE", "HELPDESK")


def ticket_key(ticket: str) -> Key:
    return Key(f"TICKET#{ticket}", "TICKET")


def message_key(ticket: str, number: int) -> Key:
    return Key(f"TICKET#{ticket}", f"MESSAGE#{number:06}")


def turn_key(ticket: str, turn: str) -> Key:
    return Key(f"TICKET#{ticket}", f"TURN#{turn}")


def note_key(ticket: str, note: str) -> Key:
    return Key(f"TICKET#{ticket}", f"NOTE#{note}")


def listing_key(kind: type[Listing], ticket: str, number: int) -> Key:
    names = {CustomerName: "NAME", MailAttempt: "MAIL", MailId: "MAIL_ID"}
    name = (names | {Gap: "GAP", RatedDown: "DOWN", MarkedWrong: "WRONG"})[kind]
    return Key(f"TICKET#{ticket}", f"{name}#{number:06}")


def evidence_key(ticket: str) -> Key:
    return Key(f"TICKET#{ticket}", "EVIDENCE")


def event_key(ticket: str, message: int, number: int) -> Key:
    """Events sort by the message before them, so that one query finds all that has happened since a message."""
    return Key(f"TICKET#{ticket}", f"EVENT#{message:06}#{number:08}")


def delivery_prefix(subscriber: str) -> str:
    return f"{DELIVERY}{subscriber}#"


def reply_id_key(ticket: str, reply: str) -> Key:
    """Marks the id that a client gave a staff reply as used."""
    return Key(f"TICKET#{ticket}", f"RECEIPT#{reply}")


def arrival_key(ticket: str, arrival: str) -> Key:
    """Marks the id that a channel gave a message as used."""
    return Key(f"TICKET#{ticket}", f"ARRIVAL#{arrival}")


def read_mark_key(ticket: str) -> Key:
    return Key(f"TICKET#{ticket}", "READ")


def customer_row_key(customer_key: str, kind: str, name: str = "") -> Key:
    return Key(f"CUSTOMER#{customer_key}", f"{kind}#{name}")


def address_action_key(address_key: str) -> Key:
    """Says whose ledger has an action that was begun for a verified address."""
    return Key(f"ADDRESS#{address_key}", "ACTION")


def erasures_key(customer_key: str) -> Key:
    return customer_row_key(customer_key, "ERASURES")


def upgrading_marker(ticket: str) -> Row:
    return bare_row(Key(f"TICKET#{ticket}", UPGRADING)) | DUE.entry(UPGRADING, ticket)


def service_day_key(day: date, shard: int, *, guests: bool = False) -> Key:
    return Key(f"{'GUESTS' if guests else 'SERVICE'}#{day}#{shard}", "SPEND")


def report_key(day: date, shard: int) -> Key:
    return Key(REPORT, f"{day}#{shard}")


def ticket_cost_key(ticket: str, opened_at: datetime) -> Key:
    return Key(f"COST#{ticket}#{sortable(opened_at)}", "TICKET")


def cost_day(day: date) -> str:
    return f"COSTS#{day}"


def outbox(subscriber: str) -> str:
    return f"OUTBOX#{subscriber}"


def lot_of(row: Row) -> str:
    """Of a row in `OPENED`. The microseconds keep a client, which chooses the id, from choosing this."""
    return ids.digest("lot", row["ticket"], row[LIST.sort_key])


def recent_order(moment: date) -> str:
    return f"T{sortable(moment)}"


def queue_order(ticket: Ticket) -> str:
    assert ticket.handoff is not None
    part = NEEDS_STAFF if ticket.needs else NEEDS_NOTHING
    return f"{part}{PRIORITIES.index(ticket.priority)}#{sortable(ticket.handoff.opened_at)}"


def sortable(moment: date) -> str:
    return f"{moment.year:04}{moment:-%m-%dT%H:%M:%S.%fZ}"


def key_of(record: Stored) -> Key:
    match record:
        case Ticket():
            return ticket_key(record.id)
        case Message():
            return message_key(record.ticket, record.number)
        case Note():
            return note_key(record.ticket, record.id)
        case Listing():
            return listing_key(type(record), record.ticket, record.number)
        case Turn():
            return turn_key(record.ticket, record.id)
        case TicketEvent():
            return event_key(record.ticket, record.message, record.number)
        case TicketEvidence():
            return evidence_key(record.ticket)
        case Delivery():
            event, prefix = record.event, delivery_prefix(record.subscriber)
            if isinstance(event, RequestFailed):
                return Key(f"ERROR#{event.id}", prefix)
            return ticket_key(event.ticket)._replace(sk=f"{prefix}{event.number:08}#{event.id}")
        case CostRow():
            order = "#".join(filter(None, (record.level.upper(), record.turn, record.step)))
            return ticket_cost_key(record.ticket, record.ticket_opened_at)._replace(sk=order)
        case LedgerEntry():
            return customer_row_key(record.customer_key, "ACTION", record.key)
        case Tombstone():
            return customer_row_key(record.customer_key, "ERASED")


def bare_row(key: Key, expires: datetime | None = None) -> Row:
    return {**key._asdict(), "format": FORMAT} | ({EXPIRY_ATTRIBUTE: int(expires.timestamp())} if expires else {})


def to_row(record: Stored) -> Row:
    fields = record.model_dump(mode="json", by_alias=True)
    for name in AS_JSON & fields.keys():
        fields[name] = json.dumps(fields[name], ensure_ascii=False, separators=(",", ":"))
    expires = record.until if isinstance(record, Delivery) else None
    written_as = {"format": AGENTS_FORMAT} if isinstance(record, Turn | LedgerEntry) else {}
    return fields | bare_row(key_of(record), expires) | written_as | _index_entries(record)


def from_row(kind: type[R], row: Row) -> R:
    return kind.model_validate(readable(kind, row))


def readable(kind: type[Record], row: Row) -> Row:
    """The record's fields, in today's format."""
    return upgraded(kind, row | {name: json.loads(row[name]) for name in AS_JSON & row.keys()})


def is_live(row: Row, now: datetime, retention: timedelta) -> bool:
    """Neither DynamoDB nor the sweeper deletes a row the moment that it expires."""
    transferred = row.get(LIST.partition_key) == RECENT
    kept_for_retention = "updated_at" in row and (row["status"] != "with_human" or transferred)  # Never in the queue.
    if kept_for_retention and datetime.fromisoformat(row["updated_at"]) + retention <= now:
        return False
    return EXPIRY_ATTRIBUTE not in row or row[EXPIRY_ATTRIBUTE] > int(now.timestamp())


def predates(row: Row, ticket: Ticket | None) -> bool:
    """Whether a row in a ticket's partition was left there by an earlier ticket with the same id."""
    written = row.get("at") or row.get("claimed_at") or row.get("opened_at")
    return ticket is None or (written is not None and datetime.fromisoformat(written) < ticket.opened_at)


def _index_entries(record: Stored) -> Row:
    match record:
        case Ticket():
            owned = OWNER.entry(ids.customer_key(record.customer.id), f"TICKET#{sortable(record.updated_at)}")
            return owned | _listed(record)
        case CustomerName():
            at = sortable(record.at)
            opened = OPENED[int(lot_of({"ticket": record.ticket, LIST.sort_key: at})[0], 16)]
            return OWNER.entry(record.name_key, at) | ({} if record.number else LIST.entry(opened, at))
        case MailAttempt() | MailId():
            return OWNER.entry(record.key, sortable(record.at))
        case Finding():
            return LIST.entry(FINDINGS[type(record)], recent_order(record.at))
        case Turn() if record.state != "closed":
            return DUE.entry(LEASES, sortable(record.lease_until))
        case Delivery():
            return DUE.entry(outbox(record.subscriber), f"{sortable(record.due)}#{sortable(record.event.at)}")
        case Tombstone():
            return DUE.entry(ERASURES, sortable(record.due))
        case CostRow():
            at = sortable(record.at)
            entries = OWNER.entry(ids.customer_key(record.customer), f"COST#{at}") if record.customer else {}
            return entries | (LIST.entry(cost_day(record.at.date()), at) if record.level != "ticket" else {})
    return {}


def _listed(ticket: Ticket) -> Row:
    due = DUE.entry(RETAINED if ticket.status == "closed" else IDLE, sortable(ticket.updated_at))
    if (handoff := ticket.handoff) is None or not ticket.queued:
        return LIST.entry(RECENT, recent_order(ticket.updated_at)) | due
    if since := ticket.waits_since:
        assignee = ids.name_key(handoff.assignee.id) if handoff.assignee else ""
        due = DUE.entry(WAITING, f"{sortable(since)}#{assignee}")
    return LIST.entry(QUEUE, queue_order(ticket)) | due
