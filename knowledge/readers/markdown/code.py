"""Code in Markdown. Patterns that look for markup match it first, only to leave it alone."""

import re

FENCE = (
    r"^[ \t>]*+(?:[-*+] ++|\d++[.)] ++)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?!mdx-code-block)"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)"
)
CODE = (
    rf"{FENCE}|(?<!`)(?P<ticks>`{{1,3}}+)(?!`|mdx-code-block)(?:[^\n]|\n(?![ \t]*+[\n{{<`*#|-]))*?(?<!`)(?P=ticks)(?!`)"
    r"|<(?P<element>pre|code)\b(?s:.*?)(?:</(?P=element)>|\Z)"
)


def fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"
