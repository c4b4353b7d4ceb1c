"""Walks a help centre's files, and gives each to the reader for its kind."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from knowledge.articles import Skipped
from knowledge.readers.entries import MAX_PAGE_BYTES, Entry, NoArticlesError, read_text
from knowledge.readers.formats import (
    json_exports,
    llms_full,
    markdown_files,
    paging,
    pdf,
    spreadsheets,
    web_pages,
    word,
)
from knowledge.readers.generators.projects import FOR_CONTRIBUTORS, Rule, check_is_whole_project, rules_of
from knowledge.readers.html import boilerplate
from knowledge.readers.markdown import parser
from knowledge.staff_marks import for_staff, is_label, is_labelled_title
from support_crew.errors import SettingsError

MAX_FILE_BYTES = 100_000_000
MAX_ARTICLE_CHARACTERS = 1_000_000

_TEXTS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), markdown_files.read_markdown),
    ".txt": markdown_files.read_plain_text,
}
_PAGES = (".html", ".htm")
_ONE_ARTICLE = (*_TEXTS, *_PAGES)
_MANUALS = {".pdf": pdf.read_pdf, ".docx": word.read_word}
_RECORDS = {".json": json_exports.read_json, **dict.fromkeys((".jsonl", ".ndjson"), json_exports.read_json_lines)}
_SHEETS = (".csv", ".tsv", ".xlsx")
_SUFFIXES = (*_ONE_ARTICLE, *_RECORDS, *_SHEETS)
DOCUMENT_SUFFIXES = (*_ONE_ARTICLE, *_MANUALS)
WHOLE_SITE = re.compile(r"llms-full\b.*\.txt", re.IGNORECASE)
_SITE_FILE = re.compile(r"_category_\.json|[tj]sconfig.*\.json|package(-lock)?\.json|(robots|llms|requirements)\.txt")
_MENUS = ("SUMMARY.md", "_sidebar.md", "_navbar.md")
_UNPUBLISHED_FOLDER = re.compile(r"_?(drafts?|unpublished)", re.IGNORECASE)
# In lower case, most of these could be an article's name.
_REPOSITORY_FILE = re.compile(
    r"(AGENTS?|CLAUDE|GEMINI|QWEN|WARP|CODEX|CURSOR|COPILOT|SKILL|CONVENTIONS|RULES|INSTRUCTIONS|CONTRIBUTING"
    r"|CONTRIBUTORS|AUTHORS|MAINTAINERS|GOVERNANCE|DEVELOP(MENT|ING|ERS)|HACKING|RELEASING|TODO|NOTES|STYLE[_-]?GUIDE"
    r"|CODE[_-]OF[_-]CONDUCT|(?i:copilot-instructions|(pull_request|issue)_template|.+\.(instructions|prompt)))"
    r"(\.\w+)?\.(md|txt)"
)
USE_KNOWLEDGE_BASE = "For more, use a Bedrock Knowledge Base (articles.knowledge_base_id)"

_Findings = Iterator[Entry | Skipped | paging.ExportPage | json_exports.Folder]


def read_path(path: Path, locale: str | None, *, as_staff: bool = False, without: Path | None = None) -> _Findings:
    """`as_staff` also opens what is labelled for staff. `without` is a file or a folder to pass over."""
    try:
        if path.is_dir():
            yield from _read_folder(path, locale, without, as_staff=as_staff)
        elif not path.is_file():
            raise SettingsError(f"{path}: there is no such file or folder")
        elif path.suffix.lower() not in (kinds := (*_SUFFIXES, *_MANUALS)):
            raise SettingsError(f"{path}: cannot read this kind of file; the kinds are {', '.join(kinds)}")
        else:
            yield from _read_file(path, path.stem, locale, as_staff=as_staff)
    except OSError as error:
        raise SettingsError(f"{error.filename or path}: {error.strerror}") from None
    except RecursionError:
        raise SettingsError(f"{path}: a menu or a folder in it is nested too deeply") from None


def _read_folder(folder: Path, locale: str | None, without: Path | None, *, as_staff: bool) -> _Findings:
    files = {file: why for file, why in _files(folder) if not (without and file.resolve().is_relative_to(without))}
    check_is_whole_project(folder, [file for file in files if file.suffix in (".md", ".mdx")])
    if sum(file.stat().st_size for file in files if file.suffix.lower() in _SUFFIXES) > MAX_FILE_BYTES:
        raise SettingsError(f"{folder}: more than the limit of {MAX_FILE_BYTES:,} bytes. {USE_KNOWLEDGE_BASE}")
    stems = Counter(file.with_suffix("") for file in files if file.suffix.lower() in set(_ONE_ARTICLE) - {".mdx"})
    for file, unpublished in files.items():
        inside, suffix = file.relative_to(folder), file.suffix.lower()
        # An id loses its suffix unless another page has its name. MDX gives way, and manuals always keep theirs.
        shared = suffix in _MANUALS or stems[file.with_suffix("")] > (suffix != ".mdx")
        labelled = (name for name in inside.parent.parts if is_label(name) or is_labelled_title(name))
        closed = next((for_staff(f"in {name}") for name in labelled), None)
        try:
            if reason := unpublished or _why_not_read(file, inside, None if as_staff else closed):
                yield Skipped(source=str(file), reason=reason)
                continue
            name = (inside if shared else inside.with_suffix("")).as_posix()
            for each in _read_file(file, name, locale, as_staff=as_staff):
                yield each.restricted(closed) if isinstance(each, Entry) else each
        except NoArticlesError as error:
            yield Skipped(source=str(file), reason=error.reason)


def _why_not_read(file: Path, inside: Path, closed: str | None) -> str | None:
    if kept_in := next(filter(_UNPUBLISHED_FOLDER.fullmatch, inside.parts), None):
        return "draft" if "draft" in kept_in.casefold() else f"in {kept_in}"
    if closed:
        return closed
    if _REPOSITORY_FILE.fullmatch(file.name):
        return FOR_CONTRIBUTORS
    if file.is_dir():
        return "a link to a folder"
    if file.suffix.lower() not in (*_SUFFIXES, *_MANUALS) or _SITE_FILE.fullmatch(file.name):
        return "not a kind of file that holds articles"
    if re.fullmatch(r"_(?!index\.).*\.mdx", file.name):
        return "a part that other pages include"
    if (
        file.name in _MENUS
        and file.stat().st_size <= MAX_ARTICLE_CHARACTERS
        and boilerplate.is_only_links(parser.parse_markdown(read_text(file)))
    ):
        return "a table of contents"
    return None


def _files(folder: Path, rules: tuple[Rule, ...] = ()) -> Iterator[tuple[Path, str | None]]:
    """Each with the reason why its site does not publish it, if any. A folder that has one is not entered."""
    rules = (*rules, *rules_of(folder))
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):  # What editors and archivers leave behind.
            continue
        reason = next(filter(None, (rule(path) for rule in rules)), None)
        if path.is_dir() and not path.is_symlink() and not reason:
            yield from _files(path, rules)
        else:
            yield path, reason


def _read_file(file: Path, name: str, locale: str | None, *, as_staff: bool) -> _Findings:
    suffix = file.suffix.lower()
    limit = MAX_PAGE_BYTES if suffix in _ONE_ARTICLE and not WHOLE_SITE.fullmatch(file.name) else MAX_FILE_BYTES
    if file.stat().st_size > limit:
        cause = f"larger than the limit of {limit:,} bytes"
        raise NoArticlesError(file, cause) if suffix in _MANUALS else SettingsError(f"{file}: {cause}")
    found: _Findings
    try:
        if WHOLE_SITE.fullmatch(file.name):
            found = llms_full.read_llms_full(file, name)
        elif suffix in _PAGES:
            found = web_pages.read_page(file, name, as_staff=as_staff)
        elif read := _TEXTS.get(suffix) or _MANUALS.get(suffix):
            found = read(file, name)
        elif suffix in _RECORDS:
            found = _RECORDS[suffix](file, locale)
        else:
            found = spreadsheets.read_sheet(file, as_staff=as_staff)
        for each in chain([next(found, Skipped(source=str(file), reason="it holds no articles"))], found):
            yield replace(each, path=name) if isinstance(each, Entry) else each
    except RecursionError:
        raise SettingsError(f"{file}: nested too deeply") from None
