"""Tells a closed panel, accordion or tab, which a visitor can open, from a block that is hidden for good."""

import re

from bs4 import Tag

from knowledge.readers.html.tree import HEADINGS, name_words

_PANEL = {
    *("accordion", "collapse", "collapsed", "collapsible", "expandable", "expander", "fold", "folded", "disclosure"),
    *("tab", "tabs", "tabbed", "tabpanel", "tabcontent", "pane", "toggle", "spoiler", "answer", "more", "slide"),
}
_GROUP = _PANEL | {"faq", "faqs", "carousel", "slider"}
_CONTROL = {"toggle", "toggler", "trigger", "question", "expander", "collapsible"}
_CAPTION = {"title", "header", "heading", "head", "label", "q"}
_RETIRED = {"old", "legacy", "deprecated", "outdated", "obsolete"}
_POINTS_AT_ID = re.compile(r"aria-controls|popovertarget|on(click|change)|data-.*(target|tab|toggle|panel|href).*")


class Collapsibles:
    def __init__(self, document: Tag) -> None:
        self._opened_ids = {
            name
            for element in document.find_all(True)
            for attribute, value in element.attrs.items()
            if _POINTS_AT_ID.fullmatch(attribute) or (attribute == "href" and str(value).startswith("#"))
            for name in re.findall(r"[\w:-]+", str(value))
        }

    def include(self, element: Tag) -> bool:
        if element.get("id") in self._opened_ids or element.get("hidden") == "until-found":
            return True
        if element.get("role") in ("tabpanel", "tooltip") or element.has_attr("x-show"):
            return True
        words = _words(element)
        if words & _RETIRED:
            return False
        if words & _PANEL or element.get("data-state") in ("closed", "inactive"):
            return True
        before = element.find_previous_sibling(True)
        return bool(before and _opens(before)) or _is_one_of_several_panes(element)


def _words(element: Tag) -> set[str]:
    """Not a heading's id, which is made from its text."""
    names = [*element.get_attribute_list("class"), *(name for name in element.attrs if name.startswith("data-"))]
    return set(name_words(" ".join([*names, "" if element.name in HEADINGS else str(element.get("id", ""))])))


def _opens(before: Tag) -> bool:
    """Whether it is the control of what follows it: a button, or the caption of an item in an accordion."""
    inner = before.find(True) if before.name in (*HEADINGS, "dt", "div") else None
    wrapped = [inner] if inner and inner.get_text().strip() == before.get_text().strip() else []
    for each in (before, *wrapped):
        if each.has_attr("aria-controls"):  # It names its panel, and this is another.
            return False
        if each.name == "button" or each.get("role") == "button" or each.attrs.keys() & {"aria-expanded", "onclick"}:
            return True
    if _words(before) & _CONTROL:
        return True
    is_caption = before.name in (*HEADINGS, "dt", "label", "a") or _words(before) & _CAPTION
    groups = before.find_parents(limit=2)
    in_panel = _words(groups[0]) & {"body", "content", "answer", "pane", "panel"} or groups[0].get("role") == "tabpanel"
    return bool(is_caption and not in_panel and any(_words(each) & _GROUP for each in (before, *groups)))


def _is_one_of_several_panes(element: Tag) -> bool:
    if not element.parent or not _words(element.parent) & {"tab", "tabs", "tabbed", "carousel", "slider"}:
        return False
    beside = (element.find_previous_sibling(True), element.find_next_sibling(True))
    return element.name in ("div", "section") and any(each and each.name == element.name for each in beside)
