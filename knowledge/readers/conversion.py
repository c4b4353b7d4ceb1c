"""Turns an entry, as its format gave it, into an article in Markdown."""

import re
import unicodedata
from pathlib import Path

from bs4 import BeautifulSoup

from knowledge import staff_marks
from knowledge.articles import Article
from knowledge.readers.entries import Entry
from knowledge.readers.files import DOCUMENT_SUFFIXES, MAX_ARTICLE_CHARACTERS
from knowledge.readers.generators import templates
from knowledge.readers.generators.site import Site
from knowledge.readers.html import boilerplate, hidden, ticks
from knowledge.readers.html.to_markdown import heading_text, opening_heading, to_markdown, web_address, without_styling
from knowledge.readers.html.tree import HEADINGS, parse_html
from knowledge.readers.markdown.comments import without_comments
from knowledge.readers.markdown.parser import parse_markdown
from support_crew.errors import SettingsError

# Terminal colours and controls, direction overrides, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\ufeff\ud800-\udfff]")


def _parse(entry: Entry, site: Site) -> tuple[BeautifulSoup, list[str]]:
    """With the parts that were dropped."""
    body = _printable(entry.body).replace("&#xNAN;", "")  # GitBook's editor writes that before emphasis.
    if entry.html:
        return parse_html(body), []
    if not entry.page:
        body, notes = without_comments(body)
        return parse_markdown(body), notes
    if (subtitle := one_line(site.subtitle(entry.page))) and subtitle not in body:
        body = f"{subtitle}\n\n{body}"
    file = entry.page.file
    mdx = templates.is_mdx(body, file)
    body, notes = templates.expand(body, file, entry.page.front_matter, site)
    if len(body) > 2 * MAX_ARTICLE_CHARACTERS:
        raise SettingsError(
            f"{entry.source}: with what it includes, longer than the limit of {MAX_ARTICLE_CHARACTERS:,} characters"
        )
    return parse_markdown(body, page=True, mdx=mdx), notes


def to_article(entry: Entry, site: Site, *, as_staff: bool = False) -> tuple[Article, list[str], str | None]:
    """With the parts that were dropped, and the sign that the whole of it is for staff, if there is one."""
    title, url = one_line(without_styling(entry.title)), web_address(_printable(entry.url))
    is_stamped = any(map(staff_marks.is_stamp, entry.margins))
    try:
        document, notes = _parse(entry, site)
        if entry.page and re.search(r"\{[{%]", title):
            title = one_line(templates.expand(title, entry.page.file, entry.page.front_matter, site)[0])
        dropped = [*entry.dropped, *notes]
        if not entry.screened:
            is_stamped |= hidden.remove_unpublished(document, as_staff=as_staff)
            dropped += hidden.take_dropped(document)
        ticks.write_ticks(document)
        boilerplate.remove_boilerplate(document)
        heading = document.find(HEADINGS) if title else document.h1 or opening_heading(document)
        titles = [title, *entry.questions, *([heading_text(top)] if (top := opening_heading(document)) else [])]
        headline = one_line(heading_text(heading)) if heading else ""
        if heading and not entry.titled_by_file and (not title or headline.casefold() == title.casefold()):
            title = title or headline
            heading.extract()
        text = _printable(to_markdown(document, url))
    except RecursionError:
        raise SettingsError(f"{entry.source}: nested too deeply; look for tags that are never closed") from None
    first_line, _, rest = text.partition("\n")
    if rest and one_line(first_line) == title:
        text = rest.strip()
    evidence = _staff_mark(entry, title, titles, text) or ("its text says so" if is_stamped else None)
    if not title and Path(entry.source).suffix.lower() in DOCUMENT_SUFFIXES:
        title = one_line(re.sub("[-_]", " ", Path(entry.source).stem))
    questions = dict.fromkeys(filter(None, (one_line(without_styling(each)) for each in entry.questions)))
    article = Article(id=one_line(entry.id), title=title, url=url, text=text, questions=tuple(questions))
    article = article.but(language=entry.language, translation_key=one_line(entry.translation_key))
    return article, dropped, None if entry.for_customers else evidence


def _staff_mark(entry: Entry, title: str, other_titles: list[str], text: str) -> str | None:
    if any(map(staff_marks.is_labelled_title, {title, *other_titles})):
        return "its title says so"
    if any(staff_marks.is_labelled_name(name, title, text) for name in {entry.id, entry.path}):
        return "its name says so"
    return None


def _printable(text: str) -> str:
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text)).replace("\xa0", " ")


def one_line(text: str) -> str:
    return " ".join(_printable(text).split())
