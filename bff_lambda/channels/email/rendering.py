"""A reply's Markdown as HTML and as plain text. Raw HTML stays text, and an image becomes a link."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

_LINK = re.compile(r"(?:https?://|mailto:)[^\s<>]+", re.IGNORECASE)
_CELL = "border:1px solid #d0d7de;padding:6px 12px"
_CODE = "font-family:Consolas,Menlo,monospace;font-size:14px;background:#f3f4f6"
# Many mail programs drop a style sheet, so each element carries its own.
_STYLES = {
    "blockquote": "margin:0 0 16px;padding-left:12px;border-left:3px solid #d0d7de",
    "code": _CODE,
    "h1": "font-size:20px",
    "h2": "font-size:18px",
    "h3": "font-size:16px",
    "table": "border-collapse:collapse;margin:0 0 16px",
    "td": _CELL,
    "th": f"{_CELL};text-align:start",
}


def is_link(url: str) -> bool:
    return bool(_LINK.fullmatch(url))


def literal(text: str) -> str:
    """Markdown that shows the text as it is."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


class _Markdown(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("js-default", {"breaks": True})
        self.add_render_rule("image", _image_as_link)

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return is_link(url)


def _image_as_link(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    target = escape(str(tokens[index].attrs["src"]))
    return f'<a href="{target}">{escape(tokens[index].content) or target}</a>'


def as_html(markdown: str) -> str:
    parser = _Markdown()
    blocks = parser.parse(markdown)
    for block in blocks:
        for token in (block, *(block.children or ())):
            if token.nesting >= 0 and token.tag in _STYLES:
                token.attrSet("style", f"{_STYLES[token.tag]};{token.attrGet('style') or ''}")
    return str(parser.renderer.render(blocks, parser.options, {}))


def as_text(markdown: str) -> str:
    return _blocks(SyntaxTreeNode(_Markdown().parse(markdown)).children)


def _blocks(nodes: Iterable[SyntaxTreeNode], between: str = "\n\n") -> str:
    return between.join(map(_text, nodes))


def _text(node: SyntaxTreeNode) -> str:
    match node.type:
        case "bullet_list" | "ordered_list":
            items = []
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                marker = f"{number}. " if node.type == "ordered_list" else "- "
                items.append(marker + _blocks(item.children, "\n").replace("\n", "\n" + " " * len(marker)))
            return "\n".join(items)
        case "blockquote":
            return _indented(_blocks(node.children))
        case "fence" | "code_block":
            return _indented(node.content.rstrip("\n"))
        case "table" | "thead" | "tbody":
            return _blocks(node.children, "\n")
        case "tr":
            return _blocks(node.children, " | ")
        case "hr":
            return "* * *"
        case "softbreak" | "hardbreak":
            return "\n"
        case "link" | "image":
            shown = _blocks(node.children, "")
            target = str(node.attrs.get("href") or node.attrs.get("src", "")).removeprefix("mailto:")
            return target if shown in ("", target) else f"{shown} ({target})"
        case "s":
            return f"~~{_blocks(node.children, '')}~~"
        case "text" | "code_inline":
            return node.content
        case _:
            return _blocks(node.children, "")


def _indented(text: str) -> str:
    return "    " + text.replace("\n", "\n    ")
