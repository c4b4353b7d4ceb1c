"""What a page of a generated site takes from the files around it: variables, and included text."""

import os
import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from knowledge.readers.entries import read_text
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

    def _holds(self, file: Path) -> bool:
        return file.resolve().is_relative_to(self._folder) and file.is_file()

    @cached_property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for file in filter(self._holds, (self._folder / name for name in _SETTINGS)):
            try:
                text = read_text(file)
                values = tomllib.loads(text) if file.suffix == ".toml" else yaml.load(text, yaml.BaseLoader)
            except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
                raise SettingsError(f"{file}: {' '.join(str(error).split())}") from None
            settings |= values if isinstance(values, dict) else {}
        return settings
