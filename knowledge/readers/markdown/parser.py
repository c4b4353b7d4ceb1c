"""Parses Markdown with the extensions that help centres use."""

import html
import re
import unicodedata
from typing import Any

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, emphasis
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from knowledge.readers.html.tree import parse_html
from knowledge.readers.markdown.code import CODE, FENCE
from knowledge.readers.markdown.inline_marks import ATTRIBUTE_LIST, read_inline_marks
from knowledge.readers.markdown.lenient import lenient_plugin

_MAX_OPEN_DIRECTIVES = 10
_UNCLOSED_ELEMENTS = {*block_names, "a", "b", "br", "i", "img", "input", "meta", "source", "span", "wbr"}
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]*)[^<>]*(?<!/)>")
_DIRECTIVE = re.compile(
    r"(?::{3,}+|/{3,}+(?= |$)|::(?=$|[a-z][\w-]*+(?:$|[\[{])))"
    r" *+(?:\{?(?P<kind>[\w.-]++)\}?(?P<title>.*)|(?P<classes>\{.*))?"
)
_UNTITLED_DIRECTIVES = ("raw", "tabs", "steps")
_MKDOCS_BLOCK = re.compile(r"""^[ \t>]*+(?:!!!|\?\?\?|===[+!]* ["'])""", re.MULTILINE)
_MKDOCS_LAYOUT = re.compile(
    rf"(?P<code>{CODE})"
    r"""|^(?P<kindless>[ \t]*+(?:!!!|\?\?\?\+?) )(?=")"""
    r"""|^(?P<indent>[ \t>]*+)===[+!]* (?=["'][^\n]*+\n(?>[ \t>]*+\n)*+(?P=indent)[ \t])""",
    re.MULTILINE,
)


def parse_markdown(text: str, *, page: bool = False, mdx: bool = False) -> BeautifulSoup:
    """`page` is for a site's source file, as against a cell or a record."""
    closed = _closed_names(text) | _UNCLOSED_ELEMENTS

    def keep_placeholders(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
        """`<your name>` is words, not an element."""
        content = tokens[index].content
        closed.update(_closed_names(content))  # Markdown inside HTML has become elements by now.
        return _OPENING_TAG.sub(lambda tag: tag[0] if tag[1].lower() in closed else html.escape(tag[0]), content)

    parser = _parser().use(lenient_plugin) if page else _parser()
    if page and re.search(r"^ *+: ", text, re.MULTILINE):  # Not always, as it also takes "~ 5 days" for a definition.
        parser.use(deflist_plugin)
    if mdx:  # It has no indented code, so a fence ends a paragraph however far it is indented.
        parser.disable("code")
        text = re.sub(FENCE, lambda code: "\n" * code[0].startswith(("    ", "\t")) + code[0], text, flags=re.MULTILINE)
    parser.add_render_rule("html_inline", keep_placeholders)
    parser.add_render_rule("html_block", keep_placeholders)
    document = parse_html(parser.render(text))
    if page:
        read_inline_marks(document)
    return document


def indented_code_lines(text: str) -> list[list[int]]:
    return [token.map for token in _parser().disable("inline").parse(text) if token.type == "code_block" and token.map]


def rewrite_mkdocs_blocks(text: str) -> str:
    """A tab is laid out as an admonition is. The plugin ends those at two empty lines, which MkDocs does not."""

    def rewritten(found: re.Match[str]) -> str:
        if found["kindless"]:
            return f"{found['kindless']}note "
        return found["code"] or f"{found['indent']}!!! tab "

    if not _MKDOCS_BLOCK.search(text):
        return text
    return _MKDOCS_LAYOUT.sub(rewritten, re.sub(r"\n(?:[ \t]*+\n){2,}", "\n\n", text))


def _closed_names(text: str) -> set[str]:
    return {name.lower() for name in re.findall(r"</([\w-]+)", text)}


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(admon_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=False)
    parser.add_render_rule(
        "footnote_ref", lambda _, tokens, index, *rest: f"[{html.escape(tokens[index].meta['label'])}]"
    )
    parser.add_render_rule("footnote_reference_open", _open_footnote)
    parser.add_render_rule("footnote_reference_close", lambda *_: "</div>")
    parser.block.ruler.before(
        "fence", "directive", _directive, {"alt": ["paragraph", "reference", "blockquote", "list"]}
    )
    parser.inline.ruler.at("emphasis", _emphasis)
    return parser


def _open_footnote(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    return f'<div><p class="admonition-title">[{html.escape(tokens[index].meta["label"])}]</p>'


def _directive(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """`:::tip Title`, `::tip` and `/// tip | Title`. The container plugin would end one at such a line in its code."""
    found = _DIRECTIVE.fullmatch(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip())
    if not found or state.is_code_block(line) or silent:
        return bool(found) and not state.is_code_block(line)
    state.line, depth = line + 1, state.env.get("directives", 0)
    if not found["kind"] and not found["classes"]:
        state.push("html_block", "", 0).content = "</div>" if depth else ""
        state.env["directives"] = max(depth - 1, 0)
        return True
    kind, title = found["kind"] or "", found["title"] or ""
    if "." in kind and not title:  # mkdocstrings' `::: package.module`, with its options below.
        while state.line < end and not state.isEmpty(state.line) and state.sCount[state.line] > state.sCount[line]:
            state.line += 1
    named = re.search(r"""\btitle=["']([^"']*)""", title)
    title = named[1] if named else ATTRIBUTE_LIST.sub("", title).removesuffix("{open}").strip(" |:")
    title = title[1:-1] if title.startswith("[") and title.endswith("]") else title
    is_leaf = found[0].startswith(f"::{kind}[")
    whole = "." in kind or is_leaf or found[0].endswith(":::") or depth == _MAX_OPEN_DIRECTIVES
    untitled = "-" in kind or kind in _UNTITLED_DIRECTIVES
    classes = " ".join([kind, *re.findall(r"[{ ]\.([\w-]+)", found[0])])
    label = "" if whole else "admonition-title"
    state.push("html_block", "", 0).content = f'<div class="{classes}"><p class="{label}">'
    words = state.push("inline", "", 0)
    words.content, words.children = title or ("" if untitled else kind if whole else kind.capitalize()), []
    state.push("html_block", "", 0).content = "</p></div>" if whole else "</p>"
    state.env["directives"] = depth + (not whole)
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside `**「this」**`, which Chinese, Japanese and Korean do not write."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if state.src[start] == "*" and any(unicodedata.east_asian_width(each) in "WF" for each in (before, after)):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True
