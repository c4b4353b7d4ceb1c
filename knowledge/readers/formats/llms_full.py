"""`llms-full.txt`: all of a site's pages as Markdown in one file."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from knowledge.articles import Skipped
from knowledge.readers.entries import Entries, Entry, read_text
from knowledge.readers.formats.markdown_files import markdown_entry
from knowledge.readers.markdown.code import FENCE

_MAX_INTRODUCTION_HEADINGS = 2
_ADDRESS = r"https?://[^\s<>()]++"
# Each generator has its own way to open a page. Code is matched only to be passed over.
_PAGE = re.compile(
    rf"(?P<code>{FENCE})"
    r"|^(?P<front_matter>---[ \t]*+\n(?=\w+:)(?=(?:[\w ][^\n]*+\n){0,40}?(?:title|url): )"
    r"(?>[\w ][^\n]*+\n|- [^\n]*+\n)++---[ \t]*+$)"
    rf"|^# (?:\[(?P<linked>[^\]\n]++)\]\((?P<link>{_ADDRESS})\)|(?P<title>[^\n]++))"
    rf"(?:\n\s*+[*>_ ]*+(?i:source|url|source url|canonical url)[*_]*+:[*_ ]*+<?(?P<url>{_ADDRESS}|/\S*+)>?[ \t]*+$)?",
    re.MULTILINE,
)
_TITLE_WITH_ADDRESS = re.compile(rf"(.*) \(({_ADDRESS}|/[^\s()]*+)\)")


def read_llms_full(file: Path, name: str) -> Entries:
    text = read_text(file)
    openings = [found for found in _PAGE.finditer(text) if not found["code"]]
    # A page may have top-level headings of its own, so those count only where nothing better marks the pages.
    markers = (
        [each for each in openings if each["front_matter"]],
        [each for each in openings if _title_and_address(each)[1]],
    )
    from_the_top = [each for each in markers if each and each[0] in openings[: _MAX_INTRODUCTION_HEADINGS + 1]]
    starts = max(from_the_top, key=len, default=openings)
    if starts and text[: starts[0].start()].strip():
        yield Skipped(source=f"{file}: line 1", reason="the introduction to the file")
    line, counted, ids = 1, 0, Counter[str]()
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        title, address = _title_and_address(start)
        page = text[start.start() : end] if start["front_matter"] else f"# {title}\n{text[start.end() : end]}"
        entry = markdown_entry(page, file, name, source=f"{file}: line {line}")
        if isinstance(entry, Entry):
            address = address or entry.url
            path = re.sub(r"^https?://[^/]*|\.mdx?$", "", address).strip("/")
            ids[path] += 1
            entry = replace(entry, id=f"{name}/{path}" if path and ids[path] == 1 else "", url=address)
        yield entry


def _title_and_address(opening: re.Match[str]) -> tuple[str, str]:
    title = opening["linked"] or (opening["title"] or "").strip()
    if both := _TITLE_WITH_ADDRESS.fullmatch(title):
        return both[1], both[2]
    return title, opening["url"] or opening["link"] or ""
