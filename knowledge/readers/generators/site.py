"""What a page of a generated site takes from the files around it: its generator, settings and included text."""

import os
import re
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from knowledge.readers.entries import SourcePage, read_text
from knowledge.readers.generators.projects import Generator, generator_of
from knowledge.readers.markdown.front_matter import read_settings
from knowledge.readers.publication import why_withheld
from support_crew.errors import SettingsError

MAX_INCLUDED_BYTES = 20_000_000
_LEAST_INCLUDED_BYTES = 200

_SETTINGS = ("_config.yml", "mkdocs.yml", ".gitbook/vars.yaml", "hugo.yaml", "hugo.toml", "config.toml")
_INCLUDE_FOLDERS = ("", "_includes", "includes", "snippets", "docs")


class Site:
    """Reads nothing outside its folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._included_bytes = 0
        self._generator_of = cache(generator_of)

    def subtitle(self, page: SourcePage) -> str:
        """GitBook and Mintlify show a page's description under its title."""
        description = page.front_matter.get("description")
        return description if isinstance(description, str) and self._generator(page) in ("gitbook", "mintlify") else ""

    def why_withheld(self, page: SourcePage) -> str | None:
        """By front matter that means this to only one generator."""
        values, generator = page.front_matter, self._generator(page)
        if generator == "mintlify" and values.get("groups"):
            return "restricted to groups of users"
        if generator == "hugo" and not values.keys() & {"publishdate", "publish_date"}:
            return why_withheld({"publish_date": values.get("date")}, str(page.file))
        return None

    def include(self, path: str, page: Path) -> tuple[Path, str] | None:
        if not re.fullmatch(r"[^\0\n]{1,250}", path):
            return None
        inside = path.removeprefix("@site").lstrip("/")
        for place in (page.parent / path, *(self._folder / each / inside for each in _INCLUDE_FOLDERS)):
            for name in (str(place), f"{place}.md"):
                file = Path(os.path.realpath(name))
                if file.suffix in (".md", ".mdx") and self._holds(file):
                    self._included_bytes += max(file.stat().st_size, _LEAST_INCLUDED_BYTES)
                    if self._included_bytes > MAX_INCLUDED_BYTES:
                        raise SettingsError(
                            f"{page}: the pages include more than the limit of {MAX_INCLUDED_BYTES:,} bytes"
                        )
                    return file, read_text(file)
        return None

    def _generator(self, page: SourcePage) -> Generator | None:
        folders = page.file.parents[: page.name.count("/") + 1]
        return next(filter(None, map(self._generator_of, folders)), None)

    def _holds(self, file: Path) -> bool:
        return file.resolve().is_relative_to(self._folder) and file.is_file()

    @cached_property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for file in filter(self._holds, (self._folder / name for name in _SETTINGS)):
            settings |= read_settings(file)
        return settings
