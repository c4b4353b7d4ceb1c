"""Mail that goes out. SES cannot tell a repeat from a new mail, so each attempt is stored before it is made."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from support_crew import ids
from support_crew.errors import UnavailableError
from support_crew.report.listings import MailAttempt, MailId
from support_crew.rules.change import Change
from support_crew.rules.turns import mail_failed
from support_crew.store import reads, rows
from support_crew.store.commit import apply, change_to
from support_crew.store.schema import OWNER
from support_crew.store.table import StaleError, Table, Write
from support_crew.tickets import Message, events

READ_MARK_LIFE = timedelta(hours=1)


def record_attempt(table: Table, message: Message, reference: str) -> MailAttempt | None:
    """None if there has been an attempt that may have gone out."""
    mine = MailAttempt(ticket=message.ticket, number=message.number, at=table.now(), key=_key(reference))
    try:
        condition = "attribute_not_exists(pk) OR #state = :unsent OR owner_pk = :mine"
        table.insist(table.put(mine, condition, unsent="unsent", mine=mine.key))
    except StaleError:
        return None
    return mine


def is_open(table: Table, message: Message) -> bool:
    """Whether an attempt began, and nothing says how it ended."""
    attempt = _attempt(table, message.ticket, message.number)
    return attempt is not None and attempt.state == "sending"


def take_back(table: Table, attempt: MailAttempt) -> None:
    """SES is known not to have taken it, so it can be tried again."""
    with suppress(StaleError):
        table.insist(table.put(attempt.but(state="unsent"), "#state = :sending", sending="sending"))


def sent(table: Table, attempt: MailAttempt, ses_id: str) -> None:
    def decide(also: list[Write]) -> Change:
        change = Change(reads.ticket(table, reads.OPERATOR, attempt.ticket), table.settings, table.now())
        if _attempt(table, attempt.ticket, attempt.number) == attempt:  # Its bounce can be quicker than this.
            change.record(events.MailSent, reply=attempt.number)
            by_id = MailId(ticket=attempt.ticket, number=attempt.number, at=attempt.at, key=_key(ses_id))
            also += [table.put(attempt.but(state="sent")), table.put(by_id)]
        return change

    apply(table, decide)


def failed(table: Table, ticket_id: str, number: int, cause: events.MailFailure) -> bool:
    """Says whether that is news. One bounce can be reported both by SES and by a mail."""

    def decide(also: list[Write]) -> Change:
        change = change_to(table, reads.ticket(table, reads.OPERATOR, ticket_id))
        attempt, message = _attempt(table, ticket_id, number), table.get(Message, rows.message_key(ticket_id, number))
        if attempt and message and attempt.state != "failed":
            mail_failed(change, message, cause)
            also.append(table.put(attempt.but(state="failed")))
        return change

    return not apply(table, decide).empty


def referred_to(table: Table, references: Iterable[str]) -> Iterator[MailId]:
    """Our mails that have any of these as their reference or their id in SES."""
    for reference in references:
        yield from (rows.from_row(MailId, row) for row in table.query(_key(reference), index=OWNER))


def mark_read(table: Table, shown: Sequence[Message]) -> None:
    """The customer has been given these in the chat. Without the mark, the worst that happens is a needless mail."""
    now = table.now()
    if waiting := [each for each in shown if each.mailing == "if_unread" and now < each.at + READ_MARK_LIFE]:
        last = waiting[-1]
        mark = rows.bare_row(rows.read_mark_key(last.ticket), now + READ_MARK_LIFE) | {"read_to": last.number}
        with suppress(StaleError, UnavailableError):
            table.write(table.put(mark, "attribute_not_exists(pk) OR read_to < :number", number=last.number))


def was_read(table: Table, message: Message) -> bool:
    mark = table.get_row(rows.read_mark_key(message.ticket))
    return mark is not None and int(mark["read_to"]) >= message.number


def _attempt(table: Table, ticket_id: str, number: int) -> MailAttempt | None:
    return table.get(MailAttempt, rows.listing_key(MailAttempt, ticket_id, number))


def _key(reference: str) -> str:
    return ids.digest("mail", reference.lower())
