"""The comments and internal blocks that site generators leave out of a page."""

import re

_KIND = r"(?:(?:internal|staff|agents?|employees?)[_-]?(?:only|notes?)|internal|private|draft|comment|hidden)"
# Code comes first, and is matched only to be left alone.
_COMMENT = re.compile(
    r"(?P<code>^[ >]*+(?P<fence>`{3,}+|~{3,}+).*?(?:^[ >]*+(?P=fence)|\Z)|(?P<ticks>`{1,2})[^`\n]++(?P=ticks)"
    r"|<(?P<tag>pre|code)\b.*?(?:</(?P=tag)>|\Z))"
    r"|\{%-? *comment *-?%\}.*?(?:\{%-? *endcomment *-?%\}|\Z)"  # Liquid
    r"|\{\{?/\*\s.*?(?:\*/\}\}?|\Z)"  # MDX, Hugo
    rf"|\{{\{{[<%] *(?P<shortcode>{_KIND}) *[>%]\}}\}}.*?(?:\{{\{{[<%] */ *(?P=shortcode) *[>%]\}}\}}|\Z)"
    r"|\{#\s(?>(?!\{#|#\}|\n\n).)*+#\}"  # Jinja
    r"|\{::comment\}.*?(?:\{:/(?:comment)?\}|\Z)"  # kramdown
    r"|^%%[ ]*\n.*?(?:%%|\Z)|(?<!\S)%%[^%\n]++%%(?!\S)"  # Obsidian
    rf"|^ *+(?P<colons>:{{3,}}+) *{_KIND}\b.*?(?:^ *+(?P=colons) *$|\Z)"  # Docusaurus, VitePress
    rf"|^(?:!!!|\?\?\?\+?) {_KIND}\b[^\n]*(?:\n++(?: {{4}}|\t)[^\n]*)*",  # MkDocs
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


def without_comments(markdown: str) -> tuple[str, list[str]]:
    """Also says what was removed."""
    removed = any(not found["code"] for found in _COMMENT.finditer(markdown))
    text = _COMMENT.sub(lambda found: found["code"] or "", markdown)
    return text, ["a comment or an internal block in the Markdown"] if removed else []
