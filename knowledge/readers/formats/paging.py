"""Checks that every page of a paged export was saved."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from support_crew.errors import SettingsError

MAX_PAGES_NAMED = 10


@dataclass(frozen=True)
class ExportPage:
    source: str
    articles: frozenset[str]
    locale: str
    number: int | None
    page_count: int | None
    total: int | None
    has_more: bool


def describe_page(envelope: Mapping[str, Any], records: list[Any], source: str) -> ExportPage:
    """Zendesk puts its figures beside the articles or under `meta`, and Intercom under `pages`."""
    values = dict(envelope)
    for nest in ("pages", "meta", "pagination"):
        if isinstance(values.get(nest), dict):
            values |= values.pop(nest)
    values = {name.replace("_", "").casefold(): value for name, value in values.items()}

    def figure(*names: str) -> int | None:
        return next(
            (int(text) for name in names if (text := str(values.get(name))).isdecimal() and len(text) < 7), None
        )

    records = [record for record in records if isinstance(record, dict)]
    total, size = figure("totalcount", "total", "count"), figure("perpage")
    more = values["hasmore"] if "hasmore" in values else values.get("nextpage") or values.get("next")
    return ExportPage(
        source=source,
        articles=frozenset(str(record.get("id", record)) for record in records),
        locale=str(records[0].get("locale") or "") if records else "",
        number=figure("page", "currentpage"),
        page_count=figure("pagecount", "totalpages", "pages") or (math.ceil(total / size) if total and size else None),
        total=total,
        has_more=bool(more) and "endtime" not in values,  # Zendesk's incremental export always offers a next page.
    )


def check_complete(pages: Iterable[ExportPage]) -> None:
    exports: dict[int | None, list[ExportPage]] = defaultdict(list)
    for page in pages:
        exports[page.page_count if page.number else None].append(page)
    for export in exports.values():
        for language in _by_language(export):
            _check(language)


def _by_language(pages: list[ExportPage]) -> Iterable[list[ExportPage]]:
    """Each language is an export of its own, unless one run of pages passes through several."""
    languages = defaultdict(list)
    for page in pages:
        if page.articles:
            languages[page.locale].append(page)
    one_run = len({page.number for page in pages}) == len({(page.number, page.locale) for page in pages})
    empty = [page for page in pages if not page.articles]  # A last page may be, and then it names no language.
    return [pages] if one_run or not languages else [each + empty for each in languages.values()]


def _check(pages: list[ExportPage]) -> None:
    first, here = pages[0], len(frozenset().union(*(page.articles for page in pages)))
    total = max(page.total or 0 for page in pages)
    if first.number and first.page_count:
        missing = sorted(set(range(1, first.page_count + 1)) - {page.number for page in pages})
        if not missing or 0 < total <= here:  # The pages may have been joined into one.
            return
        named = ", ".join(map(str, missing[:MAX_PAGES_NAMED])) + (" and more" if missing[MAX_PAGES_NAMED:] else "")
        gap = f"page {named} is missing" if len(missing) == 1 else f"pages {named} are missing"
    elif here < total:
        gap = "some pages are missing"
    elif all(page.has_more for page in pages) and total <= max(len(page.articles) for page in pages):
        gap, total = "the last page is missing", 0
    else:
        return
    found = f"{here:,} of {total:,}" if total else f"only {here:,} of the"
    raise SettingsError(
        f"{first.source}: {found} articles are here; {gap}. Save every page of the export in one folder, and give "
        "that folder as the path"
    )
