"""The YAML or TOML at the top of a page."""

import re
import tomllib

import yaml

from knowledge.readers.entries import Fields
from support_crew.errors import SettingsError


def split_front_matter(text: str, source: str) -> tuple[Fields, str]:
    opening = re.match(r"\s*(---|\+\+\+)[^\S\n]*\n", text)
    if not opening:
        return Fields({}, source), text
    closing = re.compile(rf"^({re.escape(opening[1])}|\.\.\.)[^\S\n]*$", re.MULTILINE).search(text, opening.end())
    if not closing:
        raise SettingsError(f"{source}: the front matter has no closing {opening[1]}")
    # The padding makes the parsers count lines as the file does.
    front = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    try:
        values = tomllib.loads(front) if opening[1] == "+++" else yaml.load(front.replace("\t", " "), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{source}: line {line}: the front matter is not YAML: {error.problem}") from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise SettingsError(f"{source}: front matter: {error}") from None
    return Fields(values or {}, source), text[closing.end() :]


class _TextLoader(yaml.BaseLoader):
    """Leaves values as they are written, where YAML would read the id 007 as 7 and the title No as false."""


_TextLoader.add_implicit_resolver("null", re.compile(r"(~|null)$"), ["~", "n"])
_TextLoader.add_constructor("null", lambda loader, node: None)
