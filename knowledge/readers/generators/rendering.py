"""Writes a component, an HTML element or a block of code as Markdown and HTML that the parser will read as meant."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from markdown_it.common.html_blocks import block_names

from knowledge.readers.generators import components
from knowledge.readers.generators.layout import Layout, block, dedent
from knowledge.readers.generators.tags import SiteTag
from knowledge.readers.html.tree import HEADINGS
from knowledge.readers.markdown.code import fenced


def is_html(tag: SiteTag) -> bool:
    return tag.syntax == "jsx" and (tag.name[:1].islower() or (tag.name.isupper() and tag.name.lower() in block_names))


@dataclass(frozen=True)
class Renderer:
    layout: Layout
    expand: Callable[[str], str]
    """Replaces the tags in an argument."""

    def component(self, tag: SiteTag, content: str) -> str:
        title = " ".join(self.expand(components.title(tag)).split())
        address = self.expand(components.address(tag))
        content = "\n\n".join(filter(str.strip, (self.expand(components.text(tag)), dedent(content))))
        if self.layout.in_address(tag):
            return address or "#"
        if address and title:
            title = f"[{title}](<{address}>)"
        elif address and content and "\n" not in content.strip() and "](" not in content:
            content = f"[{content.strip()}](<{address}>)"
        elif re.match(r"https?://", address):
            content += f"\n\n<{address}>" if content else f"<{address}>"
        indent, attributes = self.layout.indent(tag), components.attributes(tag)
        if not content and not title:
            return ""
        if not self.layout.is_block(tag, content):
            words = f"{title}: {content}" if title and content else title or content
            return f"<span{attributes}>{words.strip()}</span>"
        label = f'<div class="admonition-title">\n\n{title}\n\n</div>\n\n' if title else ""
        return block(f"<div{attributes}>\n\n{label}{content}\n\n</div>", indent)

    def element(self, tag: SiteTag, content: str) -> str:
        """MDX reads Markdown inside any element, and MkDocs and Jekyll inside those that ask for it."""
        name = tag.name.lower()
        if not self.layout.mdx and "markdown" not in tag.named:
            closer = self.layout.as_written(tag.closer) if tag.closer else ""
            return f"<{self.expand(self.layout.as_written(tag)[1:])}{content}{closer}"
        if tag.closing or name in ("head", "script", "style"):
            return f"</{name}>" if tag.closing else ""
        attributes = self.expand(components.attributes(tag))
        if not tag.closer:
            return f"<{name}{attributes}>" + (f"</{name}>" if tag.self_closing and name != "br" else "")
        indent = self.layout.indent(tag)
        if name not in block_names or indent is None:
            return f"<{name}{attributes}>{content if name in block_names else dedent(content).strip(chr(10))}</{name}>"
        if name in (*HEADINGS, "summary") and not tag.named.keys() - {"id"}:
            return block(f"{'#' * int(name[1] if name in HEADINGS else 3)} {' '.join(content.split())}", indent)
        name = "div" if name == "p" else name  # A paragraph cannot hold paragraphs.
        return block(f"<{name}{attributes}>\n\n{dedent(content)}\n\n</{name}>", indent)

    def code(self, tag: SiteTag, code: str) -> str:
        language = tag.named.get("codelang") or tag.named.get("language") or next(iter(tag.positional), "")
        title = f"**{components.title(tag)}:**\n\n" if components.title(tag) else ""
        return block(title + fenced(dedent(code), language), self.layout.indent(tag))
