"""Removes what helps to get round a page and says nothing: contents, breadcrumbs, bylines and icons."""

import re

from bs4 import BeautifulSoup, Tag

from knowledge.readers.html.tree import HEADINGS, remove_section

MAX_LABEL = 60
MAX_OPENING_BLOCKS = 4

_NOT_CONTENT = [
    *("script", "style", "noscript", "template", "title", "nav", "svg", "object", "video", "audio"),
    *("input", "select", "textarea", "dialog", "hr"),
]
_NOT_CONTENT_MARKS = {
    *("navigation", "search", "breadcrumb", "breadcrumbs", "toc", "table-of-contents", "headerlink", "hash-link"),
    *("byline", "post-meta", "entry-meta", "last-updated", "edit-this-page", "toc-inline"),
    *("toc-macro", "page-metadata", "expand-control-icon"),  # Confluence
    *("theme-doc-toc-mobile", "theme-doc-footer", "theme-doc-version-badge", "theme-last-updated"),  # Docusaurus
    "agent-instructions",  # Mintlify's, for language models that fetch a page
    *("md-source-file", "md-content__button", "md-feedback", "td-page-meta"),  # MkDocs, Hugo
}
_NOT_CONTENT_IDS = {"breadcrumb-section", "breadcrumbs", "breadcrumb", "toc", "TableOfContents", "markdown-toc"}
_CONTENTS_LABELS = ("in this article", "contents", "on this page", "table of contents")
_TRAILING_LABEL = re.compile(r"(In this article|On this page):\s*$")
_DATE = r"(?:\w{3,9}\.? \d\d?,? \d{4}|\d\d? \w{3,9},? \d{4}|\d{4}-\d\d-\d\d|(?:\w+ ){2,3}ago|this week|yesterday)"
_NAME = r"(?>[A-Z][\w.'-]* ?){1,4}+(?:\(\w+\) ?)?"
_BYLINE = re.compile(
    rf"(?:Created|Written|Posted) by {_NAME}(?:,? ?(?:[Ll]ast )?(?:[Mm]odified|[Uu]pdated)(?: by {_NAME})?)?"
    rf" ?(?:on )?{_DATE}|Written by {_NAME}"
)


def remove_boilerplate(document: BeautifulSoup) -> None:
    _remove_notes_for_models(document)
    for element in document.find_all(True):
        marks = {*element.get_attribute_list("class"), element.get("role")}
        by_id = element.get("id") in _NOT_CONTENT_IDS and element.name in ("div", "ol", "ul") and not element.h1
        if element.name in _NOT_CONTENT or marks & _NOT_CONTENT_MARKS or by_id or _is_icon(element):
            if by_id or marks & {"toc", "toc-macro"}:
                _remove_contents_label(element)
            is_whole_cell = _is_icon(element) and element.parent and element.parent.string == element.string
            if is_whole_cell and element.parent and element.parent.name == "td":
                element.replace_with(f"({element.get_text().strip(':')})")
            else:
                element.extract()
    for heading in document.find_all(HEADINGS):
        for link in heading.find_all("a", href=re.compile("^#")):
            if not re.search(r"\w", link.get_text()):
                link.extract()
        if not heading.get_text().strip():
            heading.unwrap()
    for items in document.find_all(["ul", "ol"]):
        if not items.find_parent("li") and _is_table_of_contents(items):
            _remove_with_label(items)
    for block in document.find_all(["p", "ol"], limit=MAX_OPENING_BLOCKS):
        if _is_breadcrumb(block) or _BYLINE.fullmatch(" ".join(block.get_text().split())):
            block.extract()
    for table in document.find_all("table"):
        _remove_hidden_columns(table)


def is_only_links(document: BeautifulSoup) -> bool:
    """Apart from its headings, as a site's menu is."""
    blocks = [each for each in document.find_all(["p", "ul", "ol", "pre", "table"]) if not each.find_parent("li")]
    linked = sum(len(link.get_text().strip()) for each in blocks for link in each.find_all("a"))
    return 2 * linked > sum(len("".join(each.stripped_strings)) for each in blocks)


def _remove_notes_for_models(document: BeautifulSoup) -> None:
    """What GitBook, Mintlify and others put around a page that they serve as Markdown."""
    for quote in document.find_all("blockquote", limit=MAX_OPENING_BLOCKS):
        if "llms.txt" in (words := quote.get_text()) and "complete documentation index" in words:
            quote.extract()
    for heading in document.find_all("h1", string=re.compile("^Agent Instructions")):
        following = heading.find_next_sibling(HEADINGS)
        if any(each and each.get_text().endswith("Querying This Documentation") for each in (heading, following)):
            remove_section(heading)
            heading.extract()


def _is_icon(element: Tag) -> bool:
    """GitBook writes an icon's name inside it."""
    return element.name == "i" and bool(re.fullmatch(r":[\w-]+:", element.string or ""))


def _is_breadcrumb(block: Tag) -> bool:
    """Links with arrows between them, above all other text. Lower down, that is a way through menus."""
    links = block.find_all("a")
    between = "".join(block.find_all(string=True, recursive=False))
    if block.name == "ol":
        is_trail = bool(links) and links[0].get("href") == "index.html" and len(links) == len(block.find_all("li"))
    else:
        is_trail = len(links) > 1 and bool(
            re.fullmatch(r"(?:\s*[>/\u203a\u00bb]){2,}[^.:>]{0,80}|\s*[>\u203a\u00bb]\s*", between)
        )
    return is_trail and not block.find_previous([*HEADINGS[1:], "p", "li", *(["h1"] if block.name == "ol" else [])])


def _remove_hidden_columns(table: Tag) -> None:
    """GitBook keeps a card's picture and target in columns that it does not show."""
    headers = table.tr.find_all("th", recursive=False) if table.tr else []
    hidden = {column for column, header in enumerate(headers) if header.has_attr("data-hidden")}
    for row in table.find_all("tr") if hidden else ():
        for column, cell in enumerate(row.find_all(["td", "th"], recursive=False)):
            if column in hidden:
                cell.extract()


def _is_table_of_contents(items: Tag) -> bool:
    jumps = "".join(link.get_text() for link in items.find_all("a", href=re.compile("^#")))
    # The numbers of its sections may stand outside the links.
    return bool(jumps) and re.sub(r"[\W\d]", "", jumps) == re.sub(r"[\W\d]", "", items.get_text())


def _remove_contents_label(contents: Tag) -> None:
    before = contents.find_previous_sibling(True)
    if before and before.get_text().strip().rstrip(":").casefold() in _CONTENTS_LABELS:
        before.extract()


def _remove_with_label(contents: Tag) -> None:
    before, after = contents.find_previous_sibling(True), contents.find_next_sibling(True)
    if before and len(label := before.get_text().strip()) <= MAX_LABEL:
        left_empty = before.name in HEADINGS[1:] and (not after or after.name in HEADINGS)
        if left_empty or label.endswith(":") or label.casefold() in _CONTENTS_LABELS:
            before.extract()
    elif before and (words := before.find(string=_TRAILING_LABEL)):
        words.replace_with(_TRAILING_LABEL.sub("", str(words)))
    contents.extract()
