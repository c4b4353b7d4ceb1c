"""Parses HTML into a tree whose depth is limited, and whose long rows of children are quick to edit."""

import re
import warnings
from itertools import groupby

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString, PageElement

HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
MAX_DEPTH = 500
"""More could not be converted, and each step that looks at an element's ancestors would be slow to find that out."""


def parse_html(text: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):  # An answer may be just an address.
        # The standard parser garbles HTML that leaves out optional end tags.
        return _Document(text, "lxml", element_classes={Tag: _Element})


def name_words(name: str) -> list[str]:
    """The words of a class, an id or an attribute, whichever way they are joined."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def remove_section(start: Tag) -> None:
    """What follows it, up to the next heading of its rank."""
    ends = HEADINGS[: HEADINGS.index(start.name) + 1] if start.name in HEADINGS else HEADINGS
    while (after := start.next_sibling) is not None and not (isinstance(after, Tag) and after.name in ends):
        after.extract()


def join_strings(element: Tag) -> None:
    """As `Tag.smooth`, which joins two at a time and so copies a long run over and over."""
    for parent in [element, *element.find_all(True)]:
        runs = [
            list(run) for plain, run in groupby(parent.contents, lambda each: type(each) is NavigableString) if plain
        ]
        for first, *rest in runs:
            if rest:
                first.replace_with("".join([str(first), *(str(each.extract()) for each in rest)]))


class _Element(Tag):
    _last_index = 0

    def index(self, element: PageElement) -> int:
        """Every edit asks this. The library counts from the first child, but edits come near the one before."""
        children = self.contents
        for distance in range(len(children)):
            for place in (self._last_index + distance, self._last_index - distance - 1):
                if children[place % len(children)] is element:
                    self._last_index = place % len(children)
                    return self._last_index
        return super().index(element)


class _Document(BeautifulSoup):
    def pushTag(self, tag: Tag) -> None:  # noqa: N802
        if len(self.tagStack) > MAX_DEPTH:
            raise RecursionError
        super().pushTag(tag)
