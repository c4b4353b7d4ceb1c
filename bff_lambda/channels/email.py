"""The mail function. SES stores each mail in the bucket and announces it on a queue, where it also reports bounces."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any, Self

import boto3

from bff_lambda import uploads
from bff_lambda.mail import incoming, references
from bff_lambda.mail.answers import with_answers
from bff_lambda.mail.letters import letter_of
from bff_lambda.mail.reading import Mail, read
from bff_lambda.mail.writing import plain_text
from bff_lambda.telemetry import Telemetry
from support_crew import identities, ids
from support_crew.deployment import Deployment
from support_crew.environment import Environment
from support_crew.errors import NotFoundError
from support_crew.events import MailFailure
from support_crew.logs import start_logging
from support_crew.metrics import MailOutcome
from support_crew.store import arrivals, loose_files, rows
from support_crew.store import mail as sent_mail
from support_crew.store.files import Files
from support_crew.store.table import Table
from support_crew.tickets import MAX_MESSAGE_CHARS, MAX_MESSAGES, Message, Outcome, Ticket

SETUP_TEST = "AMAZON_SES_SETUP_NOTIFICATION"
FAILURES: dict[str, MailFailure] = {"Bounce": "bounced", "Complaint": "complaint", "Reject": "refused"}
UNSCANNED = "SES could not scan the mail for viruses. Take care with its files and links."
AUTOMATIC = "The mail is marked as automatic, so it got no answer. Some helpdesks mark their people's mail so too."
UNREAD = "The mail has too many parts or lines to be read. It is attached as it came."
TOO_LONG = f"The mail is longer than the {MAX_MESSAGE_CHARS:,} characters that the crew reads."

Json = dict[str, Any]


class Mailroom:
    def __init__(self, table: Table, files: Files, telemetry: Telemetry) -> None:
        self._table = table
        self._files = files
        self._telemetry = telemetry
        self._address = table.settings.email.address or ""

    @classmethod
    def start(cls, environment: Environment, session: boto3.Session) -> Self:
        deployment = Deployment.read(environment.project)
        table = Table(session, environment.table, deployment.settings)
        return cls(
            table, Files(session, environment.bucket), Telemetry(deployment.prefix, table, start_logging("mail"))
        )

    def take(self, body: str) -> bool:
        """Says whether the queue is done with this notification."""
        try:
            notification = json.loads(body) if body.startswith("{") else {}  # SES tests a new topic with plain text.
            cause = FAILURES.get(notification.get("eventType", ""))
            if notification.get("notificationType") == "Received" and notification["mail"]["messageId"] != SETUP_TEST:
                self._receive(notification["receipt"])
            elif cause and "ticket" in (tags := notification["mail"]["tags"]):
                self._fail(tags["ticket"][0], int(tags["message"][0]), cause)
        except Exception as error:
            self._telemetry.error("could not take a mail", error)
            return False
        return True

    def _receive(self, receipt: Json) -> None:
        """A mail that is set aside stays in the bucket until it expires, in case a person wrote it after all."""
        key = receipt["action"]["objectKey"]
        if (raw := self._files.read(key)) is None:  # This notification has come before.
            return
        mail = read(raw)
        outcome = self._sort(mail, receipt)
        if outcome in ("accepted", "report"):
            self._files.delete(key)
        elif mail.sender:
            loose_files.note_set_aside(self._table, mail.sender, key)
        self._telemetry.mail_received(outcome, key)

    def _sort(self, mail: Mail, receipt: Json) -> MailOutcome:
        if _verdict(receipt, "virus") == "FAIL":
            return "virus"
        if mail.report and (ours := self._referred_to(receipt, *mail.report.about)):
            if mail.report.kind in ("bounced", "complaint"):
                self._fail(*ours[0], mail.report.kind)
            return "report"
        if _verdict(receipt, "spam") == "FAIL":
            return "spam"
        if mail.robot not in (None, "generated") or (mail.sender and references.is_ours(mail.sender, self._address)):
            return "robot"
        if mail.sender is None:
            return "no_sender"
        self._accept(mail, mail.sender, receipt)
        return "accepted"

    def _accept(self, mail: Mail, sender: str, receipt: Json) -> None:
        table, verified = self._table, _verdict(receipt, "dmarc") == "PASS"
        arrival_ids = _arrival_ids(mail, receipt)
        ours = self._referred_to(receipt, *mail.recipients, *reversed(mail.references))
        ticket, answered = self._continued(sender, ours, arrival_ids, verified=verified)
        if any(arrivals.has_arrived(table, ticket.id if ticket else f"mail-{each}", each) for each in arrival_ids[1:]):
            return
        if ticket and (quoted := table.get(Message, rows.message_key(ticket.id, answered))):
            written = plain_text(letter_of(table.settings, ticket, quoted, reference=""))
            mail = replace(mail, text=with_answers(mail, written))
        message, files = incoming.of(mail)
        customer = ticket.customer if ticket else identities.mail_sender(sender, verified=verified)
        # A robot may answer each of our mails from a new address, with or without a plus.
        mailbox = sender.rpartition("@")[2] if ours and not ticket else references.without_label(sender)
        arrival = arrivals.Arrival(
            id=arrival_ids[0],
            customer=customer,
            ticket=ticket.id if ticket else f"mail-{arrival_ids[0]}",
            message=message,
            handoff=_needs_a_person(mail, message.text, receipt),
            contact=sender if customer.guest else None,
            counted_as=identities.mail_sender(mailbox, verified=verified).id,
        )
        arrivals.arrive(table, arrival, partial(uploads.keep, table, self._files, customer.id, arrival.ticket, files))

    def _continued(
        self, sender: str, ours: list[tuple[str, int]], arrival_ids: list[str], *, verified: bool
    ) -> tuple[Ticket | None, int]:
        """The ticket, and the number of the message that the mail answers.

        A reference can be forwarded and a From forged, so it takes both, and DMARC too unless the ticket is a guest's.
        """
        for ticket_id, number in ours:
            ticket = self._table.get(Ticket, rows.ticket_key(ticket_id))
            if not (ticket and ticket.address == sender and (verified or ticket.customer.guest)):
                continue
            repeated = (arrivals.has_arrived(self._table, ticket_id, each) for each in arrival_ids)
            if ticket.messages < MAX_MESSAGES or any(repeated):
                return ticket, number
        return None, 0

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


def _arrival_ids(mail: Mail, receipt: Json) -> list[str]:
    """Its id, and any under which it may have come before. A sender's server that missed SES's answer sends it again.

    One with neither Message-ID nor Date is known by its content for a day or two. Later, the same words are news.
    """
    if stamp := mail.message_id or mail.date:
        stamps = [stamp]
    else:
        day = datetime.fromisoformat(receipt["timestamp"]).date()
        stamps = [f"{day - timedelta(days)} {mail.references} {mail.recipients}" for days in (0, 1)]
    verified, files = _verdict(receipt, "dmarc") == "PASS", [uploads.content_id(file.data) for file in mail.files]
    return [
        ids.digest(str(mail.sender), str(verified), each, mail.subject, mail.whole_text, *files)[:32] for each in stamps
    ]


def _needs_a_person(mail: Mail, text: str, receipt: Json) -> Outcome | None:
    causes = {
        UNSCANNED: _verdict(receipt, "virus") != "PASS",
        AUTOMATIC: mail.robot,
        UNREAD: mail.unread,
        TOO_LONG: len(text) > MAX_MESSAGE_CHARS,
    }
    detail = " ".join(cause for cause, applies in causes.items() if applies)
    return Outcome.handoff("mail", detail).but(quiet=bool(mail.robot)) if detail else None


@cache
def _mailroom() -> Mailroom:
    return Mailroom.start(Environment.read(os.environ), boto3.Session())


def handler(event: Json, context: object) -> dict[str, object]:
    left = [record["messageId"] for record in event["Records"] if not _mailroom().take(record["body"])]
    return {"batchItemFailures": [{"itemIdentifier": each} for each in left]}
