"""Finds case files, and reads their rows. docs/evaluation.md describes the formats."""

from collections.abc import Iterator
from pathlib import Path

from crew_cli.evaluation import columns, exports
from crew_cli.evaluation.exports import MAX_BYTES
from knowledge.articles import Skipped
from knowledge.readers.entries import Fields
from knowledge.readers.formats.json_exports import json_lines
from knowledge.readers.formats.spreadsheets import read_table
from support_crew.errors import SettingsError

TABLES, JSON_LINES = (".csv", ".tsv", ".xlsx"), (".jsonl", ".ndjson")
NO_HEADER = "no header row with a column named message or question, or Zendesk's Id and Subject"


def read_rows(*paths: Path) -> Iterator[Fields | Skipped]:
    """From files, and from each case file in a folder. A file that is named twice is read once."""
    size = 0
    try:
        for file in {file.resolve(): file for path in paths for file in _case_files(path)}.values():
            if tickets := _tickets(file):
                yield from tickets
            elif (size := size + file.stat().st_size) > MAX_BYTES:
                raise SettingsError(
                    f"{', '.join(map(str, paths))}: larger than the limit of {MAX_BYTES:,} bytes. "
                    "Only a Zendesk export may be larger, as CSV or with a ticket on each line"
                )
            elif file.suffix.lower() in JSON_LINES:
                yield from json_lines(file)
            elif file.suffix.lower() in TABLES:
                yield from _table_rows(file)
            else:
                raise SettingsError(
                    f"{file}: cases are read from {', '.join((*TABLES, *JSON_LINES))} files, from Zendesk's export of "
                    "tickets as .json (unzipped, in UTF-8), or from a folder of them"
                )
    except OSError as error:
        raise SettingsError(f"{error.filename or file}: {error.strerror}") from None
    except RecursionError:
        raise SettingsError(f"{file}: nested too deeply") from None


def _case_files(path: Path) -> list[Path]:
    visible = (
        (file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$"))) if path.is_dir() else ()
    )
    return [file for file in visible if file.suffix.lower() in (*TABLES, *JSON_LINES) or _tickets(file)] or [path]


def _tickets(file: Path) -> Iterator[Fields | Skipped] | None:
    if file.suffix.lower() in (".json", *JSON_LINES):
        return exports.from_json(file)
    return exports.from_csv(file) if file.suffix.lower() in (".csv", ".tsv") else None


def _table_rows(file: Path) -> Iterator[Fields | Skipped]:
    for row in read_table(file, lambda cells: columns.is_header(cells) or exports.is_export(cells), NO_HEADER):
        if isinstance(row, Skipped):
            yield row
        elif any(columns.known_name(row.text("")) in column for column in (columns.MESSAGE, *columns.CHECKS)):
            raise SettingsError(f"{row.source}: the title above this header reads as a header too. Delete the title")
        else:
            yield exports.as_row(row.values, row.source) if exports.is_export(row.values) else row
