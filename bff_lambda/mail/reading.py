"""A received mail, as what the sender wrote and attached. `read` accepts any bytes."""

import re
from dataclasses import dataclass

from bff_lambda.mail.addresses import addresses_in, message_ids_in, sendable
from bff_lambda.mail.characters import one_line
from bff_lambda.mail.content import Content, File, content_of
from bff_lambda.mail.parsing import MAX_HEADER_CHARS, UNREAD, Part, parse
from bff_lambda.mail.quotes import ThreadHeaders, new_text
from bff_lambda.mail.reports import Report, report_of
from bff_lambda.mail.robots import Robot, robot_of

MAX_REFERENCES = 200
MAX_RECIPIENTS = 200
MAX_FORWARDS_READ = 10
"""Of the mails that are attached to one. All of them are among its files."""

_NOT_ADDRESS = re.compile(r'"(?>[^"\\]|\\.)*+"?|\([^()]*\)|=\?[^?\s]+\?[bq]\?[^?\s]*\?=(?=\s|<)', re.IGNORECASE)
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{1,8}){0,3}(?![\w-])")


@dataclass(frozen=True)
class Mail:
    sender: str | None
    """From's address, in lower case and with its domain in ASCII. None unless there is just one, and it is usable."""
    subject: str
    message_id: str | None
    date: str
    """As it was written."""
    references: tuple[str, ...]
    """References and then In-Reply-To, in angle brackets."""
    recipients: tuple[str, ...]
    text: str
    """Without quoted history, but with a forwarded mail and with the quoted lines that an inline reply answers."""
    only_history: bool
    """Nothing in it looks new, so `text` is all of it."""
    whole_text: str
    files: tuple[File, ...]
    language: str | None
    robot: Robot | None
    report: Report | None
    """Set when `robot` is "report"."""

    @property
    def unread(self) -> bool:
        """It is past the parser's limits, and has itself as its one file."""
        return not self.whole_text and [file.name for file in self.files] == [UNREAD]


def read(raw: bytes) -> Mail:
    message = parse(raw)
    sender = _sender(message)
    subject = _decoded(message, "Subject")
    content = content_of(message)
    references = _references(message)
    recipients = _recipients(message)
    robot = robot_of(message, subject, sender, content.text)
    forwards = [] if robot == "report" else _forwards(content)
    new = new_text(content.text, ThreadHeaders(subject, bool(references), recipients))
    language = _LANGUAGE.match(message.first("Content-Language"))
    return Mail(
        sender=sender,
        subject=subject,
        message_id=_message_id(message),
        date=message.first("Date"),
        references=references,
        recipients=recipients,
        text="\n\n".join([new or content.text, *forwards]).strip(),
        only_history=not (new or forwards),
        whole_text="\n\n".join([content.text, *forwards]).strip(),
        files=tuple(content.files),
        language=language[0] if language else None,
        robot=robot,
        report=report_of(message, subject, content.text) if robot == "report" else None,
    )


def _sender(message: Part) -> str | None:
    written = message.written("From")
    if len(written) != 1 or len(written[0]) >= MAX_HEADER_CHARS:
        return None
    # Parsers differ on which address `a@one.example <b@two.example>` is, and DMARC may have checked the other.
    found = set(addresses_in(_NOT_ADDRESS.sub(" ", written[0])))
    parsed = [address for address in getattr(message["From"], "addresses", ()) if address.domain]
    if len(parsed) != 1 or found != {parsed[0].addr_spec.lower()}:
        return None
    address = sendable(parsed[0].addr_spec)
    return address.lower() if address else None


def _decoded(message: Part, header: str) -> str:
    return one_line(str(message.get(header, "")))


def _message_id(message: Part) -> str | None:
    written = message.first("Message-ID")
    return next(iter(message_ids_in(written) or message_ids_in(f"<{written}>")), None)


def _references(message: Part) -> tuple[str, ...]:
    """Some programs, Python's own among them, fold an id as long as SES's into encoded words."""
    headers = [
        text for name in ("References", "In-Reply-To") for text in (*message.written(name), _decoded(message, name))
    ]
    found = tuple(dict.fromkeys(message_ids_in(" ".join(headers))))
    return found[:1] + found[1:][1 - MAX_REFERENCES :]


def _recipients(message: Part) -> tuple[str, ...]:
    values = (value[: 10 * MAX_HEADER_CHARS] for value in message.written("To", "Cc", "Delivered-To"))
    found = (address for value in values for address in addresses_in(_NOT_ADDRESS.sub(" ", value)))
    return tuple(dict.fromkeys(found))[:MAX_RECIPIENTS]


def _forwards(content: Content) -> list[str]:
    """Mails that were forwarded as attachments, written out as if they had been forwarded in the text."""
    texts = []
    for raw in content.messages[:MAX_FORWARDS_READ]:
        message = parse(raw)
        headers = [f"{name}: {_decoded(message, name)}" for name in ("From", "Date", "Subject") if name in message]
        texts.append("\n".join(["---------- Forwarded message ----------", *headers, "", content_of(message).text]))
    return texts
