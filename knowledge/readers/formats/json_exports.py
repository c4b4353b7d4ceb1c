"""JSON: Zendesk Guide, Intercom, Help Scout, Freshdesk, and plain records."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from knowledge.articles import Skipped
from knowledge.languages import as_tag, matches
from knowledge.readers.entries import BODY, QUESTION, Entries, Entry, Fields, NoArticlesError, by_answer, read_text
from knowledge.readers.formats.paging import ExportPage, describe_page
from knowledge.staff_marks import for_staff, is_label
from support_crew.errors import SettingsError

_NOT_AN_ARTICLE = (
    "this is not an article. Expected an export from Zendesk, Intercom, Help Scout or Freshdesk with the articles' "
    "text, or records with title and content"
)
_ENVELOPES = (
    "articles",
    "data",
    "article",
    "items",
    "category",
    "categories",
    "all_folders",
    "folders",
    "folder",
    "collections",
    "collection",
    "sections",
)
_FRESHDESK_STATES = {"1": "draft", "2": "published"}
_OPEN_TO_ALL = ("", "1", "public")
_OPEN_TO_STAFF = ("3", "private")


@dataclass(frozen=True)
class _Record:
    fields: Fields
    expected: bool
    """It is where an export has its articles."""


@dataclass(frozen=True)
class Folder:
    """Freshdesk and Help Scout say who may read an article on its folder, which may be in another file."""

    id: str
    why_closed: str | None


def closed_folders(entries: Iterable[Entry], folders: list[Folder]) -> dict[str, str]:
    """Each with its reason. Stops at an article whose folder was not saved."""
    known = {folder.id for folder in folders}
    if lone := next((entry for entry in entries if entry.needs_folder and entry.folder not in known), None):
        raise SettingsError(
            f"{lone.source}: only its folder says whether customers may read it, and folder {lone.folder[:40]} is not "
            "here. Save Freshdesk's list of folders, or Help Scout's of collections, in one folder with the articles, "
            "and give that folder as the path"
        )
    return {folder.id: folder.why_closed for folder in folders if folder.why_closed}


def read_json(file: Path, locale: str | None) -> Iterator[Entry | Skipped | ExportPage | Folder]:
    notes: list[ExportPage | Folder] = []
    records = list(_records(_parse(read_text(file), file), str(file), notes))
    yield from (note for note in notes if isinstance(note, Folder))
    _check_holds_articles(records, file)
    yield from _entries(records, locale)
    pages = (note for note in notes if isinstance(note, ExportPage))
    yield from (page for page in pages if not locale or not page.locale or matches(page.locale, locale))


def read_json_lines(file: Path, locale: str | None) -> Entries:
    records = [_Record(_in_common_names(fields), expected=False) for fields in json_lines(file)]
    _check_holds_articles(records, file)
    return _entries(records, locale)


def json_lines(file: Path) -> Iterator[Fields]:
    # Not splitlines: a JSON string may hold U+2028.
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if line.strip():
            yield Fields(_parse(line, file, number), f"{file}: line {number}")


def _parse(text: str, file: Path, first_line: int = 1) -> Any:
    try:
        # Numbers are ids here, and a round trip through a data frame makes 12 into 12.0.
        return json.loads(text, parse_int=str, parse_float=lambda number: number.removesuffix(".0"))
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise SettingsError(f"{file}: line {line}, column {error.colno}: this is not JSON: {error.msg}") from None


def _records(
    document: Any, source: str, notes: list[ExportPage | Folder], within: str = "", folder: str = ""
) -> Iterator[_Record]:
    """From one page of an export, a list of pages, a list of records or one record. Adds to `notes`."""
    if isinstance(document, list):
        for number, item in enumerate(document, 1):
            yield from _records(item, f"{source}: item {number}", notes, within, folder)
        return
    fields = _in_common_names(Fields(document if isinstance(document, dict) else {}, source))
    values, is_article = fields.values, bool(fields.values.keys() & BODY)
    if not is_article and values.get("id") and (values.get("visibility") or within == "sections"):
        notes.append(Folder(str(values["id"]), why_closed := _why_closed(values)))
        folder = str(values["id"]) if why_closed else folder
    names = [name for name in _ENVELOPES if isinstance(values.get(name), list | dict)]
    if is_article or not names or values.get("type") == "article" or (within == "articles" and "id" in values):
        values["folder_id"] = folder or values.get("folder_id")
        yield _Record(fields, expected=within in ("articles", "article") and "id" in values)
        return
    name, inner = within if names[0] == "items" else names[0], values[names[0]]
    if name == "articles" and isinstance(values.get("sections"), list):  # Zendesk's, if it was asked to include them.
        list(_records(values["sections"], source, notes, "sections"))
    if isinstance(inner, list) and name in ("articles", "data") and "id" not in values:
        notes.append(describe_page(values, inner, source))
    yield from _records(inner, source, notes, name, folder)


def _why_closed(folder: dict[str, Any]) -> str | None:
    visibility = str(folder.get("visibility") or "").casefold()
    if visibility in _OPEN_TO_STAFF or is_label(str(folder.get("name"))):
        return for_staff("its folder says so")
    is_open = visibility in _OPEN_TO_ALL and not folder.get("user_segment_id")
    return None if is_open else "in a folder that is not open to everyone"


def _in_common_names(fields: Fields) -> Fields:
    values = fields.values
    names = values.keys()
    if names >= {"title", "description"} and names & {"description_text", "desc_un_html", "folder_id"}:
        if not names & BODY:  # Freshdesk
            state = _FRESHDESK_STATES.get(fields.text("status"), fields.text("status"))
            closed = str(values.get("folder_visibility") or "") not in _OPEN_TO_ALL
            values |= {"body": values["description"], "status": state, "state": "restricted" if closed else ""}
            values["needs_folder"] = not values.get("folder_visibility")
            values.setdefault("language", _freshdesk_language(values.get("hierarchy")))
    elif names >= {"text", "name"} and names & {"public_url", "collection_id", "status"}:  # Help Scout
        values.setdefault("title", values["name"])
        values["needs_folder"] = True
        # It has a site for each language, and nothing but a slug to tie their articles together.
        values.setdefault("translation_key", values.get("slug"))
    return fields


def _freshdesk_language(hierarchy: object) -> object:
    """It is on the category and the folders above an article."""
    levels = (level.get("data") for level in hierarchy if isinstance(level, dict)) if type(hierarchy) is list else ()
    return next((level.get("language") for level in levels if isinstance(level, dict)), None)


def _check_holds_articles(records: list[_Record], file: Path) -> None:
    """Settings and other data hold none. An export without its text, or an API's saved refusal, is broken."""

    def is_from_export(record: _Record) -> bool:
        values = record.fields.values
        has_text = any(isinstance(values.get(name), str) for name in BODY)
        has_both = values.keys() & BODY and values.keys() & {"title", "id"}
        is_refusal = values.keys() & {"error", "errors"} and len(values) < 5 and len(records) == 1
        is_part = values.keys() & QUESTION or values.get("type") == "article" or record.expected
        return bool(has_text or has_both or is_refusal or is_part)

    if records and not any(map(is_from_export, records)):
        raise NoArticlesError(file, "it holds no articles: no record has a title and content")


def _entries(records: list[_Record], locale: str | None) -> Entries:
    answers: list[Entry] = []
    for fields in (record.fields for record in records):
        if not fields.values.keys() & BODY:
            raise SettingsError(f"{fields.source}: {_NOT_AN_ARTICLE}")
        folder = str(next(filter(None, map(fields.values.get, ("folder_id", "collection_id", "section_id"))), ""))
        needs_folder = bool(folder and fields.values.get("needs_folder"))
        for entry in _versions(fields, locale):
            if isinstance(entry, Skipped):
                yield entry
            elif entry.questions and not entry.id:
                answers.append(replace(entry, folder=folder, needs_folder=needs_folder))
            else:
                yield replace(entry, folder=folder, needs_folder=needs_folder)
    yield from by_answer(answers)


def _versions(fields: Fields, locale: str | None) -> list[Entry | Skipped]:
    """The record and the translations inside it, or only the one in `locale`."""
    from_help_desk = "body" in fields.values and bool(fields.values.keys() & {"html_url", "state", "draft"})
    language = fields.text("locale", "default_locale")
    entry = fields.entry(html=from_help_desk or fields.values.keys() >= {"text", "public_url"})
    if isinstance(entry, Skipped) or (locale and matches(language, locale)):
        return [entry]
    translations = {
        name: Fields({"url": entry.url, **values, "id": entry.id, "locale": name}, f"{fields.source}: {name}")
        for name, values in _translations(fields)
        if as_tag(name) not in ("", entry.language) and (not locale or matches(name, locale))
    }
    own = (translation.entry(html=True) for translation in translations.values())
    entries = [each.restricted(*entry.restrictions) if isinstance(each, Entry) else each for each in own]
    if not locale:
        return [entry, *entries]
    return entries[:1] or [Skipped(source=fields.source, reason=f"in {language}, not {locale}") if language else entry]


def _translations(fields: Fields) -> list[tuple[str, dict[str, Any]]]:
    """Intercom has them by locale, and Zendesk in a list if it was asked to include them."""
    if isinstance(by_locale := fields.values.get("translated_content"), dict):
        return [(name, values) for name, values in by_locale.items() if isinstance(values, dict)]
    listed = fields.values.get("translations")
    records = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    return [(str(each.get("locale")), each) for each in records]
