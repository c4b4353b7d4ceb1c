"""A parser plugin for what other Markdown parsers and editors take as markup, and CommonMark shows as typed."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

# `[a-z][0-9]`, `rows[1][2]` and `[Ctrl][C]` are not links.
_REFERENCE = re.compile(
    r"(?<![\w\]\\])\[(?!\w-\w)(?P<words>[^\[\]]{1,300}+)\]\[(?P<name>(?:[a-z_]|\w++[. -])[^\[\]]{1,200}+)?\]"
)
_HEADING = re.compile(r"(#{2,6})(\w[^\n]*+)")
_BOLD = re.compile(r"(?<![*/])\*\*(?![*/]|kw)")
_LAST_BREAK = re.compile(r"(?:^|(?<=[.!?])) ?\\$")
_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<code>pre|code|script|style|textarea)\b.*?(?:</(?P=code)|\Z)"
    r"""|<(?>"[^"<]*+"|'[^'<]*+'|[^<>])*+>|(?P<words>[^<]++)""",
    re.DOTALL | re.IGNORECASE,
)
_SIGNS_OF_MARKDOWN = re.compile(r"\*\*\w[^*]*+\*\*|\]\([^\s()\]]++[ )]|`[^`\n]++`")


def lenient_plugin(parser: MarkdownIt) -> None:
    parser.core.ruler.before("inline", "outside_references", _define_references)
    parser.core.ruler.before("inline", "tight_headings", _read_tight_headings)
    parser.core.ruler.before("inline", "markdown_in_html", _read_markdown_in_html)
    parser.core.ruler.before("text_join", "stray_marks", _remove_stray_marks)  # Escaped marks are still apart.


def _define_references(state: StateCore) -> None:
    """MkDocs finds the address for `[words][name]` on other pages. Here the words stay, without a link."""
    references = state.env.setdefault("references", {})
    for token in state.tokens:
        for found in _REFERENCE.finditer(token.content) if token.type == "inline" else ():
            references.setdefault(normalizeReference(found["name"] or found["words"]), {"href": "#", "title": ""})


def _read_tight_headings(state: StateCore) -> None:
    """`##Returns`. With one mark it may be a hashtag or a number."""
    for opening, words, closing in zip(state.tokens, state.tokens[1:], state.tokens[2:], strict=False):
        if opening.type == "paragraph_open" and not opening.hidden and (found := _HEADING.fullmatch(words.content)):
            opening.tag = closing.tag = f"h{len(found[1])}"
            words.content = found[2]


def _read_markdown_in_html(state: StateCore) -> None:
    """CommonMark reads it only after an empty line, which authors leave out."""

    def rendered(found: re.Match[str]) -> str:
        is_markdown = found["words"] and _SIGNS_OF_MARKDOWN.search(found["words"])
        return str(state.md.renderInline(found[0], state.env)) if is_markdown else found[0]

    for token in state.tokens:
        if token.type == "html_block":
            token.content = _HTML.sub(rendered, token.content)


def _remove_stray_marks(state: StateCore) -> None:
    """Editors write `**Note: **text`, and end a paragraph with the backslash of a line break."""
    for opening, token in pairwise(state.tokens):
        children = token.children or []
        texts = [each for each in children if each.type == "text"]
        if _has_bold_pairs(texts):
            for text in texts:
                text.content = _BOLD.sub("", text.content)
        if opening.type == "paragraph_open" and children and children[-1].type == "text":
            children[-1].content = _LAST_BREAK.sub("", children[-1].content)


def _has_bold_pairs(texts: list[Token]) -> bool:
    """Unlike the powers in `2 ** 3 ** 4`, some mark touches a word."""
    marks = [found for text in texts for found in _BOLD.finditer(text.content)]
    return len(marks) % 2 == 0 and any(
        each.string[max(each.start() - 1, 0) : each.end() + 1] != " ** " for each in marks
    )
