"""Finds case files, and reads their rows. docs/evaluation.md describes the formats."""

import re
from collections.abc import Iterator
from pathlib import Path

from crew_cli.evaluation import columns
from crew_cli.evaluation.columns import MESSAGE
from crew_cli.launch import progress
from knowledge.articles import Skipped
from knowledge.readers.entries import Fields
from knowledge.readers.formats.json_exports import json_lines
from knowledge.readers.formats.spreadsheets import read_table
from support_crew.errors import SettingsError

MAX_BYTES = 20_000_000
TABLES, JSON_LINES = (".csv", ".tsv", ".xlsx"), (".jsonl", ".ndjson")


def read_rows(*paths: Path) -> Iterator[Fields]:
    """From files, and from each case file in a folder. A file that is named twice is read once."""
    try:
        files = {file.resolve(): file for path in paths for file in _case_files(path)}.values()
        if sum(file.stat().st_size for file in files) > MAX_BYTES:
            raise SettingsError(f"{', '.join(map(str, paths))}: larger than the limit of {MAX_BYTES:,} bytes")
        for file in files:
            if file.suffix.lower() in JSON_LINES:
                yield from json_lines(file)
            elif file.suffix.lower() in TABLES:
                yield from _table_rows(file)
            else:
                kinds = ", ".join((*TABLES, *JSON_LINES))
                raise SettingsError(f"{file}: cases are read from {kinds} files, or a folder of them")
    except OSError as error:
        raise SettingsError(f"{error.filename}: {error.strerror}") from None
    except RecursionError:
        raise SettingsError(f"{file}: nested too deeply") from None


def _case_files(path: Path) -> list[Path]:
    visible = (
        (file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$"))) if path.is_dir() else ()
    )
    return [file for file in visible if file.suffix.lower() in (*TABLES, *JSON_LINES)] or [path]


def _table_rows(file: Path) -> Iterator[Fields]:
    for row in read_table(file, _is_header, "no header row with a column named message or question"):
        if isinstance(row, Skipped):
            progress(f"Skipped {row.source}: {row.reason}")
        elif any(columns.known_name(row.text("")) in column for column in (MESSAGE, *columns.CHECKS)):
            raise SettingsError(f"{row.source}: the title above this header reads as a header too. Delete the title")
        else:
            yield row


def _is_header(cells: list[str]) -> bool:
    """One column is enough, so a line that was split at the wrong separator must not pass for one."""
    return any(columns.known_name(cell) in MESSAGE and not re.search(r"[,;\t|]", cell) for cell in cells)
