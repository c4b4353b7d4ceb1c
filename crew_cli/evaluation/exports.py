"""Reads Zendesk's ticket exports, as rows of a case file. They can be huge, so they are read a ticket at a time."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from crew_cli.evaluation import columns
from knowledge.articles import Skipped
from knowledge.readers.entries import Fields, field_name
from knowledge.readers.formats.spreadsheets import MAX_HEADER_ROW, csv_rows
from support_crew.errors import SettingsError

MAX_BYTES = 20_000_000
"""Of what has to be read at once."""
SYSTEM = "-1"
"""The author of what Zendesk itself writes."""
SPOKEN = ("chat", "native_messaging", "messaging", "voice", "phone", "phone_call_inbound", "phone_call_outbound")
_WORDS = {"subject", "description", "comments"}
_MARKS = {"id", "requester", "requester_id", "status", "description"}

Json = Mapping[str, Any]


class Exported(Fields):
    """A past ticket. It names no customer, as `eval` really runs actions."""

    subject_only = False
    unread: tuple[str, ...] = ()
    """Columns that would have had an effect in a case file."""


def is_export(names: Iterable[str]) -> bool:
    """By a header's or a record's names. With a column for the message, it is a case file whatever else it has."""
    own = set(map(_name, names))
    is_case_file = any(columns.known_name(name) in columns.OPENINGS for name in own)
    return bool(own & _WORDS and own & _MARKS) and len(own) > 1 and not is_case_file


def from_json(file: Path) -> Iterator[Exported | Skipped] | None:
    """None if it is no export. The admin's export has a ticket on each line, and the API's a list of them."""
    records = _records(file)
    start = list(islice(records, MAX_HEADER_ROW))
    first = next((record for _, record in start if isinstance(record, dict)), {})
    return (as_row(record, place) for place, record in chain(start, records)) if is_export(first) else None


def from_csv(file: Path) -> Iterator[Exported | Skipped] | None:
    """None if it is no export."""
    csv.field_size_limit(max(MAX_BYTES, csv.field_size_limit()))
    for delimiter in ",;\t|":
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            rows = csv.reader(stream.read(100_000).splitlines()[:MAX_HEADER_ROW], delimiter=delimiter)
            header = next((cells for cells in rows if is_export(cells) or columns.is_header(cells)), [])
        if header:
            return _csv_tickets(file, delimiter) if is_export(header) else None
    return None


def as_row(ticket: object, source: str) -> Exported | Skipped:
    """What the customer wrote before the team first answered, and that answer. No private note is read."""
    if not isinstance(ticket, dict):
        return Skipped(source=source, reason="it is not a ticket in JSON")
    ticket = {_name(name): value for name, value in ticket.items()}
    requester = _text(ticket.get("requester_id") or _within(ticket, "requester", "id"))
    comments = [each for each in _objects(ticket, "comments") if "author_id" in each]  # Too many are only an error.
    comments.sort(key=lambda each: _text(each.get("created_at")))
    if reason := _why_skipped(ticket, requester, comments):
        return Skipped(source=source, reason=reason)
    asked, answer = _first_exchange(ticket, requester, comments)
    subject, body = _text(ticket.get("subject")), asked or _text(ticket.get("description"))
    repeated = " ".join(body.split()).startswith(" ".join(subject.rstrip(".\u2026").split()))  # Zendesk makes one up.
    named = {columns.known_name(name): _text(value) for name, value in ticket.items()}
    row = Exported(
        {
            "id": (number := _text(ticket.get("id")).removeprefix("#")) and f"#{number}",
            "message": body if repeated else f"{subject}\n\n{body}",
            "team_answer": answer or next(filter(None, map(named.get, columns.TEAM_ANSWER)), ""),
        },
        source,
    )
    row.subject_only = not ticket.keys() & {"description", "comments"}
    row.unread = tuple(name for column in (columns.CUSTOMER, *columns.CHECKS) for name in column if named.get(name))
    return row


def _why_skipped(ticket: Json, requester: str, comments: list[Json]) -> str | None:
    if _text(ticket.get("status")).casefold() == "deleted":
        return "the ticket was deleted"
    if field_name(_text(_within(ticket, "via", "channel") or ticket.get("via"))) in SPOKEN:
        return "it is a chat or a call, which has no opening message"
    if comments and not requester:
        return "it does not say who the customer is"
    if comments and (_text(comments[0]["author_id"]) != requester or not comments[0].get("public")):
        return "the customer did not write first"
    return None


def _first_exchange(ticket: Json, requester: str, comments: list[Json]) -> tuple[str, str]:
    copied = [each.get("id") for each in _objects(ticket, "collaborator") if each.get("role") == "end-user"]
    if isinstance(more := ticket.get("email_cc_ids"), list):
        copied += more
    asked = []
    for comment in comments:
        author, words = _text(comment["author_id"]), _text(comment.get("body") or comment.get("plain_body"))
        automatic = author == SYSTEM or _within(comment, "via", "channel") == "rule"
        if not comment.get("public") or _within(comment, "via", "source", "rel") == "merge":
            continue
        if author == requester:
            asked.append(words)
        elif words and not automatic and author not in map(_text, copied):
            return "\n\n".join(asked), words
    return "\n\n".join(asked), ""


def _records(file: Path) -> Iterator[tuple[str, object]]:
    """A line that is not JSON, as when a download was cut short, gives None."""
    with file.open("rb") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_BYTES + 1), b""), 1):
            document = _parsed(line) if len(line) <= MAX_BYTES else None
            indented = document is None and number == 1 and file.stat().st_size <= MAX_BYTES
            if indented and (whole := _parsed(file.read_bytes())) is not None:
                yield from _unwrapped(whole, str(file))
                return
            if line.strip():
                yield from _unwrapped(document, f"{file}: line {number}")


def _unwrapped(document: object, source: str) -> Iterator[tuple[str, object]]:
    if isinstance(document, dict) and not document.keys() & {*_WORDS, *columns.OPENINGS}:
        document = next((document[name] for name in ("tickets", "results", "ticket") if name in document), document)
    if not isinstance(document, list):
        yield source, document
        return
    for number, item in enumerate(document, 1):
        yield from _unwrapped(item, f"{source}: item {number}")


def _parsed(text: bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _csv_tickets(file: Path, delimiter: str) -> Iterator[Exported | Skipped]:
    header: list[str] = []
    with file.open(encoding="utf-8-sig") as stream:
        try:
            for place, cells in csv_rows(stream, delimiter, file):
                if not header:
                    header = cells if is_export(cells) else []
                elif any(map(str.strip, cells[len(header) :])):
                    yield Skipped(source=f"{file}: {place}", reason="it has more cells than the header")
                elif cells != header and any(cell.strip("` ") for cell in cells):
                    named = list(zip_longest(header, cells[: len(header)], fillvalue=""))
                    # Custom fields come last, and may have any name, even twice.
                    yield as_row(dict(reversed(named)), f"{file}: {place}")
        except UnicodeDecodeError:
            raise SettingsError(f"{file}: this is not UTF-8; save the file as UTF-8") from None


@lru_cache(maxsize=1024)
def _name(heading: str) -> str:
    """Zendesk Explore has `Ticket subject`."""
    return field_name(heading).removeprefix("ticket_")


def _within(record: object, *path: str) -> object:
    for name in path:
        record = record.get(name) if isinstance(record, dict) else None
    return record


def _objects(record: Json, name: str) -> list[Json]:
    listed = record.get(name)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _text(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int) else ""
