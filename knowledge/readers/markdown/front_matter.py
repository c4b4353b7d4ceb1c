"""The YAML, TOML or JSON at the top of a page, and a site's settings files."""

import re
import tomllib
from pathlib import Path
from typing import Any

import yaml

from knowledge.readers.entries import Fields, read_text
from support_crew.errors import SettingsError

OPENING = re.compile(r"\s*(---|\+\+\+)[^\S\n]*\n")
_JSON = re.compile(r'\s*\{\s*\n\s*".*?^\}', re.DOTALL | re.MULTILINE)
# Prose that YAML refuses without quotes. Only in these fields, where a mistake cannot hide a draft mark.
_UNQUOTED_PROSE = re.compile(
    r"^(\w*(?:title|description|label|summary): ++)"
    r"""(?!["'|>#{])((?=(?:(?! #)[^\n])*?:(?!\S)|[`@%]|\[[^\]\n]*+\] *+\S)[^\n]++)$""",
    re.IGNORECASE | re.MULTILINE,
)


def split_front_matter(text: str, source: str) -> tuple[Fields, str]:
    if whole := _JSON.match(text):  # Hugo's. JSON is YAML too.
        return _fields(whole[0], source), text[whole.end() :]
    opening = OPENING.match(text)
    if not opening:
        return Fields({}, source), text
    closing = re.compile(rf"^({re.escape(opening[1])}|\.\.\.)[^\S\n]*$", re.MULTILINE).search(text, opening.end())
    if not closing:
        raise SettingsError(f"{source}: the front matter has no closing {opening[1]}")
    # The padding makes the parsers count lines as the file does.
    front = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    return _fields(front, source, toml=opening[1] == "+++"), text[closing.end() :]


def read_settings(file: Path) -> dict[str, Any]:
    try:
        values = (
            tomllib.loads(read_text(file)) if file.suffix == ".toml" else yaml.load(read_text(file), yaml.BaseLoader)
        )
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise SettingsError(f"{file}: {' '.join(str(error).split())}") from None
    return values if isinstance(values, dict) else {}


def _fields(front: str, source: str, *, toml: bool = False) -> Fields:
    try:
        values = tomllib.loads(front) if toml else yaml.load(_with_prose_quoted(front.replace("\t", " ")), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{source}: line {line}: the front matter is not YAML: {error.problem}") from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise SettingsError(f"{source}: front matter: {error}") from None
    return Fields(values or {}, source)


def _with_prose_quoted(front: str) -> str:
    """Jekyll, MkDocs and GitBook publish a page that has `title: Error: no port`, so it must not stop the build."""
    return _UNQUOTED_PROSE.sub(lambda line: "{}'{}'".format(line[1], line[2].replace("'", "''")), front)


class _TextLoader(yaml.BaseLoader):
    """Leaves values as they are written, where YAML would read the id 007 as 7 and the title No as false."""


_TextLoader.add_implicit_resolver("null", re.compile(r"(~|null)$"), ["~", "n"])
_TextLoader.add_constructor("null", lambda loader, node: None)
