"""Works out from a page's CSS what a visitor would not see."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import soupsieve
import tinycss2
from bs4 import Tag

OFF_SCREEN = -999
IMPORT_RULE = re.compile(r"""@import\s*(?:url\()?["']?([^"'()\s;]+)["']?\)?\s*;""")

_PROPERTIES = re.compile(
    r"display|(content-)?visibility|opacity|font-size|(max-)?(height|width)|overflow(-[xy])?|left|right|top|clip(-path)?"
    r"|margin-left|text-indent|color|background(-color|-clip)?|text-decoration(-line)?|transition|animation|transform"
)
_FOLDING = {"display", "visibility", "opacity", "height", "max-height"}
_OFFSETS = ("left", "right", "top", "margin-left", "text-indent")
# What a click, the pointer or a script's start changes.
_STATE = re.compile(
    r":(?:hover|focus(?:-within|-visible)?|checked|target)\b|\[(?:open|aria-|data-state|[xv]-cloak|ng-cloak)[^\]]*\]"
    r"|\.(?:is-)?(?:open(?:ed)?|closed|active|show(?:n|ing)?|visible|expanded|collapsed|selected|current)(?![\w-])"
)
_ZERO = re.compile(r"0*\.?0+[a-z%]*")

Style = dict[str, str]


class _Rule(NamedTuple):
    selector: soupsieve.SoupSieve
    specificity: tuple[int, int, int]
    position: int
    declarations: list[tuple[str, str, bool]]
    sometimes: bool
    """It applies only at some screen sizes, or once something is opened."""


class Styles:
    def __init__(self, document: Tag) -> None:
        # Rules are filed under a class, id or tag, so that an element is tried against only a few.
        self._filed: dict[str, list[tuple[int, list[_Rule]]]] = defaultdict(list)
        styles = enumerate(document.find_all("style"))
        last_places = {(style.get_text(), str(style.get("media", ""))): number for number, style in styles}
        for (css, media), number in last_places.items():
            for key, rules in _sheet(css, media).items():
                self._filed[key].append((number, rules))

    def of(self, element: Tag) -> Style:
        """The declarations that win the cascade. Nothing is inherited."""
        ranked = [
            ((important, (1, 0, 0, 0), 0, 0), name, value)
            for name, value, important in _declarations(str(element.get("style", "")))
        ]
        ranked += [
            ((important, (0, *rule.specificity), sheet, rule.position), name, value)
            for sheet, rule in self._rules(element, sometimes=False)
            for name, value, important in rule.declarations
        ]
        return {name: value for _, name, value in sorted(ranked, key=lambda each: each[0])}

    def can_reveal(self, element: Tag) -> bool:
        """Whether a rule for some screen size, or for an opened state, shows it."""
        style = self.of(element)
        return any(
            name in _FOLDING and _is_off(style.get(name, "none" if name == "display" else "")) and not _is_off(value)
            for _, rule in self._rules(element, sometimes=True)
            for name, value, _ in rule.declarations
        )

    def hide(self, element: Tag, style: Style) -> bool:
        visibilities = {style.get("visibility"), style.get("content-visibility")}
        if style.get("display") == "none" or visibilities & {"hidden", "collapse"}:
            return True
        # Text that fades or slides in starts out transparent or flat.
        animated = style.keys() & {"transition", "animation", "transform"} or element.has_attr("data-w-id")
        flat = any(_is_zero(style, name) for name in ("height", "max-height", "width", "max-width"))
        cut_off = any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y"))
        if not animated and (_is_zero(style, "opacity") or (flat and cut_off)):
            return True
        colour, behind = style.get("color"), style.get("background-color", style.get("background"))
        unreadable = "color" if colour and colour in ("transparent", behind) and colour != "inherit" else None
        inherited = "font-size" if _is_zero(style, "font-size") else unreadable
        if not inherited or "background-clip" in style:
            return False
        return not any(inherited in self.of(inner) for inner in element.find_all(True))

    def _rules(self, element: Tag, *, sometimes: bool) -> Iterator[tuple[int, _Rule]]:
        classes = (f".{name}" for name in element.get_attribute_list("class"))
        keys = ["", element.name, f"#{element.get('id')}", *classes]
        for number, rules in (each for key in keys for each in self._filed.get(key, ())):
            for rule in rules:
                if rule.sometimes == sometimes and rule.selector.match(element):
                    yield number, rule


def off_screen(style: Style) -> bool:
    """Placed where only a screen reader finds it."""
    if re.fullmatch(r"rect\(([01](px)?[, ]*){4}\)", style.get("clip", "")):
        return True
    if style.get("clip-path") in ("inset(50%)", "inset(100%)"):
        return True
    offsets = (re.match(r"-\d+", style.get(name, "")) for name in _OFFSETS)
    return any(offset and float(offset[0]) <= OFF_SCREEN for offset in offsets)


def _is_zero(style: Style, name: str) -> bool:
    return bool(_ZERO.fullmatch(style.get(name, "")))


def _is_off(value: str) -> bool:
    return value in ("none", "hidden", "collapse") or bool(_ZERO.fullmatch(value))


@lru_cache(maxsize=32)  # The pages of a site share their sheets.
def _sheet(css: str, media: str) -> dict[str, list[_Rule]]:
    rules = defaultdict(list)
    nodes = tinycss2.parse_stylesheet(f"@media {media} {{{css}}}" if media else css, skip_comments=True)
    for position, (node, conditional) in enumerate(_style_rules(nodes, conditional=False)):
        declarations = _declarations(node.content)
        for written in _selectors(node.prelude) if declarations else ():
            selector = _STATE.sub(":is(*)", written)
            key, stateful = _key(selector), selector != written
            if stateful and not key:  # `.active` alone says nothing of which elements may become so.
                continue
            try:
                compiled = soupsieve.compile(selector)
            except (soupsieve.SelectorSyntaxError, NotImplementedError):  # Such as ::before, which is no element.
                continue
            rules[key].append(_Rule(compiled, _specificity(written), position, declarations, conditional or stateful))
    return rules


def _style_rules(nodes: Iterable[Any], *, conditional: bool) -> Iterator[tuple[Any, bool]]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node, conditional
        elif node.type == "at-rule" and node.content and node.lower_at_keyword in ("media", "supports", "layer"):
            query = tinycss2.serialize(node.prelude).lower() if node.lower_at_keyword == "media" else ""
            if not re.fullmatch(r"\s*(only )?print\b[^,]*", query):
                inner = tinycss2.parse_stylesheet(node.content, skip_comments=True)
                yield from _style_rules(inner, conditional=conditional or "(" in query)


def _declarations(block: Any) -> list[tuple[str, str, bool]]:
    return [
        (each.lower_name, tinycss2.serialize(each.value).strip().lower(), each.important)
        for each in tinycss2.parse_blocks_contents(block, skip_comments=True)
        if each.type == "declaration" and _PROPERTIES.fullmatch(each.lower_name)
    ]


def _selectors(prelude: list[Any]) -> list[str]:
    selectors: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            selectors.append([])
        else:
            selectors[-1].append(token)
    return [tinycss2.serialize(tokens).strip() for tokens in selectors]


def _key(selector: str) -> str:
    """A class, id or tag that whatever the selector matches must have, or nothing."""
    tokens = tinycss2.parse_component_value_list(selector)
    key = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "whitespace" or token in (">", "+", "~"):
            key = ""
        elif token.type == "hash":
            key = f"#{token.value}"
        elif token.type == "ident" and before != ":":
            key = f".{token.value}" if before == "." else token.lower_value
    return key


def _specificity(selector: str) -> tuple[int, int, int]:
    tags = re.findall(r"(?:^|[\s>+~(])[a-z]", selector, re.IGNORECASE)
    return selector.count("#"), len(re.findall(r"[.\[]|:(?!not|is|where)", selector)), len(tags)
