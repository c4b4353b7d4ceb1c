"""Where a tag stands in its page, which decides how the text that replaces it must be laid out."""

import re
from bisect import bisect
from dataclasses import dataclass
from functools import cached_property

from knowledge.readers.generators.tags import SiteTag
from knowledge.readers.markdown.parser import indented_code_lines


@dataclass(frozen=True)
class Layout:
    text: str
    mdx: bool

    def as_written(self, tag: SiteTag) -> str:
        return self.text[tag.start : tag.end]

    def _before(self, tag: SiteTag) -> str:
        """The end of what comes before it on its line."""
        return self.text[max(0, tag.start - 200) : tag.start].rpartition("\n")[2]

    def indent(self, tag: SiteTag) -> str | None:
        """Where its lines go, if it is the first thing in its line, quotation or list item."""
        before = self._before(tag)
        return re.sub(r"[^>\t]", " ", before) if re.fullmatch(r"[ \t>]*+(?:[-*+] ++|\d++[.)] ++)?", before) else None

    def is_block(self, tag: SiteTag, content: str) -> bool:
        end = (tag.closer or tag).end
        alone = self.indent(tag) is not None and not self.text[end : end + 200].partition("\n")[0].strip()
        return (alone and ">" not in self._before(tag)) or bool(re.search(r"\n[ \t]*\n", content))

    def in_address(self, tag: SiteTag) -> bool:
        return bool(re.search(r"""(\]\( ?|^ *\[[^\]]*\]: *|(href|src)=["']?)$""", self._before(tag)))

    def is_indented_code(self, tag: SiteTag) -> bool:
        if self.mdx or not self._code_spans:
            return False
        place = bisect(self._code_spans, tag.start, key=lambda span: span.start)
        return bool(place) and tag.start in self._code_spans[place - 1]

    @cached_property
    def _code_spans(self) -> list[range]:
        if not re.search(r"^[> ]*?(    |\t)", self.text, re.MULTILINE):
            return []
        starts = [0, *(found.end() for found in re.finditer("\n", self.text)), len(self.text)]
        return [range(starts[first], starts[last]) for first, last in indented_code_lines(self.text)]


def dedent(content: str) -> str:
    """Authors indent what is inside a tag, and Markdown would take that for code."""
    first, *lines = content.rstrip().split("\n")
    margin = next((len(line) - len(line.lstrip()) for line in lines if line.strip()), 0)
    lines = [line[min(margin, len(line) - len(line.lstrip())) :] for line in lines]
    return "\n".join([first if not lines else first.lstrip(), *lines]).strip("\n")


def block(text: str, indent: str | None) -> str:
    """The first line already has its indent."""
    return ("\n\n" if indent is None else "") + f"{text}\n\n".replace("\n", f"\n{indent or ''}")
