"""The mail function. SES stores each mail in the bucket and announces it on a queue, where it also reports bounces."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import boto3

from bff_lambda import uploads
from bff_lambda.channels.email import authors, incoming, parsing, placing, references, subjects
from bff_lambda.channels.email.answers import with_answers
from bff_lambda.channels.email.authors import Author
from bff_lambda.channels.email.letters import letter_of
from bff_lambda.channels.email.reading import Mail, read
from bff_lambda.channels.email.writing import plain_text
from bff_lambda.telemetry import Telemetry
from support_crew import identities, ids
from support_crew.aws.deployment import Deployment
from support_crew.aws.environment import Environment
from support_crew.aws.logs import start_logging
from support_crew.aws.metrics import MailOutcome
from support_crew.errors import NotFoundError
from support_crew.store import arrivals, rows, sent_mail, set_aside, threads
from support_crew.store.files import MAIL, Files
from support_crew.store.table import StaleError, Table, Write, attempts
from support_crew.text.masking import mask_cards
from support_crew.tickets import MAX_MESSAGE_CHARS, Incoming, Message, Outcome
from support_crew.tickets.events import MailFailure

SETUP_TEST = "AMAZON_SES_SETUP_NOTIFICATION"
FAILURES: dict[str, MailFailure] = {"Bounce": "bounced", "Complaint": "complaint", "Reject": "refused"}
UNSCANNED = "SES could not scan the mail for viruses. Take care with its files and links."
AUTOMATIC = "The mail is marked as automatic, so it got no answer. Some helpdesks mark their people's mail so too."
SUSPECTED = "The mail looks like a program's or a mailing list's, so it got no answer. A person may have written it."
UNREAD = "The mail has words that the crew cannot read: encrypted, wrapped, only in a file, or too many. See its files."
TOO_LONG = f"The mail is longer than the {MAX_MESSAGE_CHARS:,} characters that the crew reads."
FLAGGED = "SES took this reply for spam, so it got no answer."
TAKEN = "The mail was set aside, and {} made a ticket of it."
SHOWN_CHARS = 1_000
"""Of a mail that is set aside."""

Json = dict[str, Any]


class Mailroom:
    def __init__(self, table: Table, files: Files, telemetry: Telemetry) -> None:
        self._table = table
        self._files = files
        self._telemetry = telemetry
        self._email = table.settings.email
        self._address = self._email.address or ""

    def take(self, body: str) -> bool:
        """Says whether the queue is done with this notification."""
        try:
            notification = json.loads(body) if body.startswith("{") else {}  # SES tests a new topic with plain text.
            cause = FAILURES.get(notification.get("eventType", ""))
            if notification.get("notificationType") == "Received" and notification["mail"]["messageId"] != SETUP_TEST:
                self._receive(notification["receipt"])
            elif cause and not _is_out_of_office(notification) and "ticket" in (tags := notification["mail"]["tags"]):
                self._fail(tags["ticket"][0], int(tags["message"][0]), cause)
        except Exception as error:
            self._telemetry.error("could not take a mail", error)
            return False
        return True

    def take_set_aside(self, mail_id: str, staff: str) -> None:
        """Staff have asked for a ticket. It is theirs to answer, as the crew was right to doubt the mail."""
        with suppress(NotFoundError):  # It has just been erased.
            found = set_aside.get(self._table, mail_id)
            if found.reason != "virus" and (raw := self._files.read(MAIL + mail_id)) is not None:
                mail, receipt = read(raw), json.loads(found.receipt)
                ticket = self._accept(mail, self._answered_by(mail, receipt), receipt, TAKEN.format(staff))
                set_aside.mark_taken(self._table, mail_id, ticket)
                self._files.delete(MAIL + mail_id)

    def _receive(self, receipt: Json) -> None:
        key = receipt["action"]["objectKey"]
        if (raw := self._files.read(key)) is None:  # This notification has come before.
            return
        mail = read(raw)
        outcome = self._sort(mail, receipt)
        if outcome == "accepted" or outcome == "report":
            self._files.delete(key)
        else:
            self._set_aside(mail, receipt, outcome)
        self._telemetry.mail_received(outcome, key)

    def _sort(self, mail: Mail, receipt: Json) -> MailOutcome:
        if _verdict(receipt, "virus") == "FAIL":
            return "virus"
        if mail.report and (ours := self._referred_to(receipt, *mail.report.about)):
            if mail.report.kind in ("bounced", "complaint"):
                self._fail(*ours[0], mail.report.kind)
            if mail.robot == "report":
                return "report"
        ours, spam = self._answered_by(mail, receipt), _verdict(receipt, "spam") == "FAIL"
        if spam and not ours:
            return "spam"
        newsletter = mail.robot == "bulk" and not (ours or authors.may_be_a_form(mail, self._email))
        if mail.robot in ("report", "reply") or newsletter or self._is_our_own(mail):
            return "robot"
        if mail.anonymous:
            return "no_sender"
        self._accept(mail, ours, receipt, FLAGGED * spam)
        return "accepted"

    def _set_aside(self, mail: Mail, receipt: Json, reason: set_aside.Why) -> None:
        kept = set_aside.SetAside(
            id=receipt["action"]["objectKey"].removeprefix(MAIL),
            sender=mail.sender,
            subject=mask_cards(mail.subject[: 2 * SHOWN_CHARS])[: incoming.MAX_HEADER_CHARS],
            text=mask_cards(mail.text[: 2 * SHOWN_CHARS])[:SHOWN_CHARS],
            reason=reason,
            at=self._table.now(),
            receipt=json.dumps(receipt),
        )
        set_aside.keep(self._table, kept, filter(None, (mail.sender, *mail.others[: authors.MAX_ADDRESSES])))

    def _is_our_own(self, mail: Mail) -> bool:
        """One of our replies has come back. A form can send from our address too, but gives no reference to answer."""
        return references.is_ours(mail.sender or "", self._address) and bool(
            references.among(mail.others, self._address)
        )

    def _accept(self, mail: Mail, ours: list[tuple[str, int]], receipt: Json, doubt: str) -> str:
        """Returns its ticket. With a `doubt` it goes to a person, and gets no answer before theirs."""
        for _ in attempts():
            with suppress(StaleError):  # Another mail with its subject has just opened a ticket.
                ticket = self._arrive(mail, ours, receipt, doubt)
                break
        return ticket

    def _arrive(self, mail: Mail, ours: list[tuple[str, int]], receipt: Json, doubt: str) -> str:
        table, passed = self._table, _verdict(receipt, "dmarc") == "PASS"
        author = authors.author_of(mail, self._email, passed_dmarc=passed)
        verified = passed and author.is_sender
        arrival_ids, topic = _arrival_ids(mail, receipt), subjects.topic(mail.subject)
        sender = identities.mail_sender(author.addresses[0], verified=verified) if author.is_sender else None
        clues = placing.Clues(
            # An address that is only in the text may be that of a customer whose mail a colleague passes on.
            addresses=[each for each in author.addresses if author.relayed or each in (mail.sender, *mail.others)],
            sender=sender,
            verified=verified,
            ours=ours,
            references=mail.references,
            message_id=mail.message_id or arrival_ids[0],
            arrival_ids=arrival_ids,
            on_topic=threads.on_topic(table, sender, topic) if sender else None,
        )
        place = placing.place_of(table, clues)
        if place.came_before:
            return place.came_before
        ticket = place.ticket
        if ticket and place.answered and (quoted := table.get(Message, rows.message_key(*place.answered))):
            written = plain_text(letter_of(table.settings, ticket, quoted, reference=""))
            mail = replace(mail, text=with_answers(mail, written))
        message, files = incoming.of(mail)
        if ticket:
            author = Author((ticket.address or "",), author.relayed)
        customer = ticket.customer if ticket else sender or identities.mail_writer(arrival_ids[0], author.address)
        counted_as = None
        if address := author.address:
            # A robot may answer each of our mails from a new address, with or without a plus.
            mailbox = address.rpartition("@")[2] if ours and not ticket else references.without_label(address)
            counted_as = identities.mail_sender(mailbox, verified=verified).id
        seen = place.answered[1] if ticket and place.answered and place.answered[0] == ticket.id else 0
        arrival = arrivals.Arrival(
            id=arrival_ids[0],
            customer=customer,
            ticket=ticket.id if ticket else placing.new_id(arrival_ids[0]),
            message=message.but(copied=authors.copied(mail, self._email), seen=seen),
            handoff=_needs_a_person(mail, author, message, receipt, doubt),
            contact=address if customer.guest else None,
            addresses=author.addresses if author.doubt else (),
            counted_as=counted_as,
            related=place.related,
        )

        def with_it(stored: Message) -> Iterator[Write]:
            yield threads.note_message_id(table, stored, clues.message_id)
            if sender:
                yield threads.note_topic(table, stored, sender, topic, clues.on_topic)
            uploads.keep(table, self._files, customer.id, arrival.ticket, files)

        arrivals.arrive(table, arrival, with_it)
        return arrival.ticket

    def _answered_by(self, mail: Mail, receipt: Json) -> list[tuple[str, int]]:
        return self._referred_to(receipt, *mail.recipients, *reversed(mail.references))

    def _referred_to(self, receipt: Json, *named: str) -> list[tuple[str, int]]:
        """The tickets and numbers of our mails."""
        found = references.among([*receipt["recipients"], *named], self._address)
        return [(each.ticket, each.number) for each in sent_mail.referred_to(self._table, found)]

    def _fail(self, ticket: str, number: int, cause: MailFailure) -> None:
        with suppress(NotFoundError):
            if sent_mail.failed(self._table, ticket, number, cause):
                self._telemetry.mail_failed(cause, ticket)


def _verdict(receipt: Json, check: str) -> str:
    return str(receipt.get(f"{check}Verdict", {}).get("status"))


def _is_out_of_office(notification: Json) -> bool:
    """SES reports one as a transient bounce. A real one has a server's status, or a subtype that names its cause."""
    bounce = notification.get("bounce", {})
    reported = any(each.get("status") or each.get("diagnosticCode") for each in bounce.get("bouncedRecipients", ()))
    return (bounce.get("bounceType"), bounce.get("bounceSubType")) == ("Transient", "General") and not reported


def _arrival_ids(mail: Mail, receipt: Json) -> list[str]:
    """Its id, and any under which it may have come before. A sender's server that missed SES's answer sends it again.

    One with neither Message-ID nor Date is known by its content for a day or two. Later, the same words are news.
    """
    if stamp := mail.message_id or mail.date:
        stamps = [stamp]
    else:
        day = datetime.fromisoformat(receipt["timestamp"]).date()
        stamps = [f"{day - timedelta(days)} {mail.references} {mail.recipients}" for days in (0, 1)]
    # A copy of the mail itself has the servers' stamps, which differ each time.
    own = [file for file in mail.files if file.name != parsing.UNREAD] or mail.files
    verified, files = _verdict(receipt, "dmarc") == "PASS", [uploads.content_id(file.data) for file in own]
    content = (mail.subject, mail.whole_text, *files, *mail.others)
    return [ids.digest(str(mail.sender), str(verified), each, *content)[:32] for each in stamps]


def _needs_a_person(mail: Mail, author: Author, message: Incoming, receipt: Json, doubt: str) -> Outcome | None:
    # Whatever a form or a forwarding rule sends is generated.
    automatic = mail.robot == "generated" and not author.relayed
    suspected = mail.robot in ("suspected", "bulk")
    only_files = not mail.whole_text and not all(file.image for file in message.attachments)
    causes = {
        doubt: bool(doubt),
        author.doubt: bool(author.doubt),
        UNSCANNED: _verdict(receipt, "virus") != "PASS",
        AUTOMATIC: automatic,
        SUSPECTED: suspected,
        UNREAD: mail.unread or only_files,
        TOO_LONG: len(message.text) > MAX_MESSAGE_CHARS,
    }
    detail = " ".join(cause for cause, applies in causes.items() if applies)
    quiet = automatic or suspected or bool(doubt or author.doubt)
    return Outcome.handoff("mail", detail).but(quiet=quiet) if detail else None


@cache
def _mailroom() -> Mailroom:
    environment, session = Environment.read(os.environ), boto3.Session()
    deployment = Deployment.read(environment.project)
    table = Table(session, environment.table, deployment.settings)
    telemetry = Telemetry(deployment.prefix, table, start_logging("mail"))
    return Mailroom(table, Files(session, environment.bucket), telemetry)


def handler(event: Json, context: object) -> dict[str, object]:
    if "set_aside" in event:  # From the API, and not from the queue.
        _mailroom().take_set_aside(event["set_aside"], event["staff"])
        return {}
    left = [record["messageId"] for record in event["Records"] if not _mailroom().take(record["body"])]
    return {"batchItemFailures": [{"itemIdentifier": each} for each in left]}
