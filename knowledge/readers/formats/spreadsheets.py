"""CSV and Excel tables, as people save them."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from knowledge.articles import Skipped
from knowledge.readers.entries import (
    BODY,
    QUESTION,
    TITLE,
    URL,
    Entries,
    Fields,
    NoArticlesError,
    by_answer,
    check_unpacked_size,
    field_name,
    read_text,
)
from knowledge.readers.formats.notion import NOTION_NAME
from knowledge.readers.formats.number_formats import format_number
from knowledge.readers.publication import is_showing_flag, yes_or_no
from knowledge.staff_marks import for_staff, is_label, is_labelled_title
from support_crew.errors import SettingsError

MAX_HEADER_ROW = 50
MAX_CELLS = 2_000_000

_NO_HEADER = "no header row with the columns question and answer, or title and content"
_LINK_FORMULA = re.compile(r'=HYPERLINK\(\s*"([^"]+)"', re.IGNORECASE)

Row = tuple[str, list[str]]
IsHeader = Callable[[list[str]], bool]


class _Table(NamedTuple):
    source: str
    rows: list[Row]
    """Each with its place, such as `line 3`."""
    hidden_rows: frozenset[str] = frozenset()
    hidden_columns: frozenset[int] = frozenset()
    is_for_staff: bool = False


def read_sheet(file: Path, *, as_staff: bool = False) -> Entries:
    try:
        rows = list(read_table(file, _is_header, _NO_HEADER, as_staff=as_staff))
    except NoArticlesError:
        if NOTION_NAME.search(file.stem):  # A database's list of its pages, which are files of their own.
            raise
        # With only one of the two columns, these are articles with a misnamed column, and not some other table.
        with suppress(NoArticlesError):
            list(read_table(file, _is_half_a_header, _NO_HEADER))
            raise SettingsError(f"{file}: {_NO_HEADER}") from None
        raise
    _undo_export_habits([row for row in rows if isinstance(row, Fields)])
    return by_answer(row.entry() if isinstance(row, Fields) else row for row in _with_ticks_read(rows))


def _undo_export_habits(rows: list[Fields]) -> None:
    # A data frame writes 101 as 101.0. Beside 1.1, though, 1.0 is the number of a section.
    if not any(re.fullmatch(r"\d+[.,](?!0$)[\d.]+", row.text("id")) for row in rows):
        for row in rows:
            row.values["id"] = re.sub(r"^(\d+)[.,]0$", r"\1", row.text("id"))
    for row in rows:
        # QnA Maker types its line breaks. Anywhere else, C:\new means itself.
        if row.values.keys() & {"qnaid", "qna_id"} or row.values.keys() >= {"source", "metadata"}:
            row.values |= {name: row.text(name).replace("\\n", "\n") for name in BODY if name in row.values}


def _with_ticks_read(rows: list[Fields | Skipped]) -> list[Fields | Skipped]:
    """In a column such as Published that only ever says yes, an empty cell is the way to say no."""
    filled = [row for row in rows if isinstance(row, Fields)]
    for name in filter(is_showing_flag, {name for row in filled for name in row.values}):
        if {yes_or_no(row.text(name)) for row in filled if row.text(name)} == {True}:
            for row in filled:
                if name in row.values and not row.text(name):
                    row.values[name] = "no"
    return rows


def read_table(
    file: Path, is_header: IsHeader, no_header: str, *, as_staff: bool = False
) -> Iterator[Fields | Skipped]:
    """Each row below the header, wherever that is. `no_header` is what to say of a table that has none."""
    is_workbook = file.suffix.lower() == ".xlsx"
    tables = _workbook_tables(file, is_header, as_staff=as_staff) if is_workbook else _csv_tables(file, is_header)
    headers = 0
    for table in tables:
        if isinstance(table, Skipped):
            yield table
        elif any(is_header(cells) for _, cells in table.rows[:MAX_HEADER_ROW]):
            headers += 1
            yield from _rows(table, is_header)
        elif table.rows:
            yield Skipped(source=table.source, reason=no_header)
    if not headers:
        raise NoArticlesError(file, no_header)


def _is_header(cells: list[str]) -> bool:
    names = {field_name(cell) for cell in cells}
    return bool(names & {*QUESTION, *TITLE} and names & {*BODY})


def _is_half_a_header(cells: list[str]) -> bool:
    return bool({field_name(cell) for cell in cells} & {*QUESTION, "answer", "answers"})


def _rows(table: _Table, is_header: IsHeader) -> Iterator[Fields | Skipped]:
    rows = iter(table.rows)
    place, header = next((place, cells) for place, cells in rows if is_header(cells))
    names = [field_name(cell) for cell in header]
    # A hidden column of ids or draft marks still counts. Only text that would be quoted or searched does not.
    for column in sorted(table.hidden_columns):
        if names[column] in (*BODY, *QUESTION, *TITLE):
            yield Skipped(source=f"{table.source}: column {header[column]}", reason="hidden column")
            names[column] = ""
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise SettingsError(f"{table.source}: {place}: two columns are named {twice[0]}")
    for place, cells in rows:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise SettingsError(
                f"{table.source}: {place}: more cells than the header has; put quotes around text with a separator"
            )
        if place in table.hidden_rows:
            yield Skipped(source=f"{table.source}: {place}", reason="hidden row")
        elif cells != header:
            values = dict(zip_longest(names, cells[: len(names)], fillvalue=""))
            yield Fields(values | ({"internal": "yes"} if table.is_for_staff else {}), f"{table.source}: {place}")


def _csv_tables(file: Path, is_header: IsHeader) -> Iterator[_Table]:
    text = read_text(file)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    # The separator is the one that gives a header, which is surer than counting marks in prose.
    for delimiter in ",;\t|":
        loosely = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        if any(map(is_header, islice(loosely, MAX_HEADER_ROW))):
            yield _Table(str(file), _filled(csv_rows(io.StringIO(text), delimiter, file)))
            return


def csv_rows(lines: Iterable[str], delimiter: str, file: Path) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if not re.fullmatch(r"```\w*", "".join(cells).strip()):  # Left from copying the table out of a chat.
                yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SettingsError(f"{file}: line {line}: check this row's quotes: {error}") from None


def _filled(rows: Iterator[Row]) -> list[Row]:
    return [(place, cells) for place, cells in rows if any(cell.strip() for cell in cells)]


def _workbook_tables(file: Path, is_header: IsHeader, *, as_staff: bool) -> Iterator[_Table | Skipped]:
    # openpyxl gives either a formula, which may hold a link's address, or its result.
    formulas = _open_workbook(file, data_only=False)
    for sheet in _open_workbook(file, data_only=True).worksheets:
        source = f"{file}: sheet {sheet.title}"
        if sheet.sheet_state != "visible":
            yield Skipped(source=source, reason="hidden sheet")
        elif (is_for_staff := is_label(sheet.title) or is_labelled_title(sheet.title)) and not as_staff:
            yield Skipped(source=source, reason=for_staff("its sheet's name says so"))
        elif sheet.max_row * sheet.max_column > MAX_CELLS:
            raise SettingsError(f"{source}: it spans more than {MAX_CELLS:,} cells; delete unused rows and columns")
        else:
            rows = _sheet_rows(sheet, formulas[sheet.title], is_header)
            yield _Table(source, _filled(rows), _hidden_rows(sheet), _hidden_columns(sheet), is_for_staff)


def _hidden_rows(sheet: Any) -> frozenset[str]:
    return frozenset(f"row {number}" for number, row in sheet.row_dimensions.items() if row.hidden or row.height == 0)


def _hidden_columns(sheet: Any) -> frozenset[int]:
    """Excel saves neighbours that are alike as one range."""
    ranges = [each for each in sheet.column_dimensions.values() if each.hidden or each.width == 0]
    return frozenset(column for each in ranges for column in range(each.min - 1, min(each.max, sheet.max_column)))


def _open_workbook(file: Path, *, data_only: bool) -> Any:
    import openpyxl  # Slow to import, and most help centres have no workbook.

    try:
        check_unpacked_size(file)
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which hold no text.
            return openpyxl.load_workbook(file, data_only=data_only)
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise SettingsError(f"{file}: cannot be read as an .xlsx workbook without a password: {error}") from None


def _sheet_rows(sheet: Any, formulas: Any, is_header: IsHeader) -> Iterator[Row]:
    # One answer is often merged down the side of several questions.
    merged = {
        (row, area.min_col): area.start_cell
        for area in sheet.merged_cells.ranges
        for row in range(area.min_row, area.max_row + 1)
    }
    names: list[str] = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [merged.get((number, cell.column), cell) for cell in row]
        texts = [_shown(cell) for cell in cells]
        for column, name in enumerate(names):
            cell = cells[column]
            # Ids and marks keep their values, whatever their format.
            if name in (*BODY, *QUESTION, *TITLE) and texts[column] and type(cell.value) in (int, float):
                texts[column] = format_number(cell.value, cell.number_format)
            if name in (*URL, *BODY) and (link := _link(formulas.cell(cell.row, cell.column))):
                texts[column] = link if name in URL else _linked(texts[column], link)
        if not names and is_header(texts):
            names = [field_name(text) for text in texts]
        yield f"row {number}", texts


def _link(cell: Any) -> str:
    if formula := _LINK_FORMULA.match(str(cell.value)) if cell.data_type == "f" else None:
        return formula[1]
    target, place = getattr(cell.hyperlink, "target", None), getattr(cell.hyperlink, "location", None)
    return f"{target}#{place}" if target and place else target or ""


def _linked(text: str, address: str) -> str:
    """A link is on the whole cell, but Markdown's cannot cover several paragraphs."""
    if not text or address.removeprefix("mailto:").rstrip("/") in text:
        return text
    return f"{text}\n\n<{address}>" if re.search(r"[\n\[\]]", text) else f"[{text}](<{address}>)"


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None or cell.data_type == "e" or cell.number_format == ";;;":  # That format shows nothing.
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, time) and not value.second:
        return value.isoformat("minutes")
    if type(value) in (int, float):
        return f"{value * 100:.15g}%" if "%" in cell.number_format else f"{value:.15g}"
    return unescape(str(value))
