"""The properties that Notion and wikis put under a page's title, in place of front matter."""

import re
from pathlib import Path

from bs4 import BeautifulSoup

from knowledge.readers.publication import is_mark, is_plain_mark

NOTION_NAME = re.compile(r" [0-9a-f]{32}(_all)?$")
_LINE = r"[*_]{0,2}([^\W_][\w ?/-]{0,39})[*_]{0,2}:[*_]{0,2} ([^\n]*)"
_OPENING = re.compile(rf"\s*+(?:# [^\n]*\n\s*+)?(?P<lines>(?>{_LINE}(?:\n|\Z))++)")
_USUAL = re.compile(r"owner|author|tags|category|verification|(created|last edited)( by| time)?", re.IGNORECASE)


def split_properties(markdown: str, file: Path) -> tuple[dict[str, str], str]:
    """An article may open with `Phone: ...` too, so one of the lines must be known for a property."""
    opening = _OPENING.match(markdown)
    if not opening:
        return {}, markdown
    lines = {name: value.strip() for name, value in re.findall(_LINE, opening["lines"])}
    from_notion = NOTION_NAME.search(file.stem) and any(is_mark(name) or _USUAL.fullmatch(name) for name in lines)
    if not from_notion and not any(is_plain_mark(name, value) for name, value in lines.items()):
        return {}, markdown
    return lines, markdown[: opening.start("lines")] + markdown[opening.end() :]


def take_properties(page: BeautifulSoup) -> dict[str, str]:
    """From Notion's table, which is removed, and from `meta` elements."""
    named = ((str(meta["name"]), str(meta["content"])) for meta in page.select("meta[name][content]"))
    properties = {name: value for name, value in named if is_plain_mark(name, value)}
    for table in page.select("table.properties:has(tr.property-row), header table.properties"):
        for row in table.extract().find_all("tr"):
            if row.th and row.td:
                box = row.td.select_one(".checkbox")
                ticked = box and str("checkbox-on" in box.get_attribute_list("class"))
                properties[row.th.get_text()] = ticked or ", ".join(row.td.stripped_strings)
    return properties
