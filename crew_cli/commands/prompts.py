"""`support-crew prompts`: our three prompts, as files of the project's own."""

import shutil
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from crew_cli.stage import ProjectOption, project_folder
from support_crew.aws.deployment import PROMPTS_FOLDER
from support_crew.errors import SettingsError
from support_crew.project import SETTINGS_FILE
from support_crew.settings.schema import AGENTS


def prompts(
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that differs from ours, and keep a copy of it.")
    ] = False,
    project: ProjectOption = None,
) -> None:
    """Copy the prompts into the project for editing. crew.toml then names the copies."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    folder = project_folder(project)
    settings = folder / SETTINGS_FILE
    try:
        # Not `Project.load`, which refuses the very thing that this mends: a prompt that is named but missing.
        before = settings.read_bytes().decode()
        mark = "\ufeff" * before.startswith("\ufeff")
        document = tomlkit.parse(before.removeprefix(mark))
        named = document.get("prompts", {})
        if not isinstance(named, dict) or not all(isinstance(path, str) for path in named.values()):
            raise SettingsError(f'{settings}: prompts must be a table of files, such as resolver = "resolver.md"')
        unset = {agent: f"{PROMPTS_FOLDER}/{agent}.md" for agent in AGENTS if agent not in named}
        for agent in AGENTS:
            ours = (files("agent_container") / PROMPTS_FOLDER / f"{agent}.md").read_bytes()
            print(_write(folder / (unset.get(agent) or named[agent]), ours, force=force))
        if unset:
            document.setdefault("prompts", tomlkit.table()).update(unset)
            after = mark + tomlkit.dumps(document)
            if before.count("\n") == before.count("\r\n") > 0:
                after = after.replace("\r\n", "\n").replace("\n", "\r\n")
            _replace(settings.resolve(), after.encode())
            print(f"Set {', '.join(f'prompts.{agent}' for agent in unset)} in {settings}.")
    except OSError as error:
        raise SettingsError(f"{error.filename or folder}: {error.strerror}") from None  # A full disk names no file.
    except (UnicodeDecodeError, TOMLKitError) as error:
        raise SettingsError(f"{settings}: {error}") from None
    print("The project uses these files, and an upgrade leaves them as they are. Try an edit with `support-crew eval`.")


def _write(file: Path, ours: bytes, *, force: bool) -> str:
    """Says what it did."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(ours)
        return f"Wrote {file}."
    if file.read_bytes().splitlines() == ours.splitlines():
        return f"{file} is the same as ours."
    if not force:
        return f"Kept {file}, which differs from ours. --force replaces it."
    copy = next(path for number in count(1) if not (path := file.with_name(f"{file.name}.{number}.old")).exists())
    shutil.copyfile(file, copy)
    file.write_bytes(ours)
    return f"Replaced {file}. What it held is in {copy}."


def _replace(file: Path, content: bytes) -> None:
    """A full disk must not destroy the settings."""
    unfinished = file.with_name(f".{file.name}.unfinished")
    unfinished.write_bytes(content)
    shutil.copymode(file, unfinished)
    unfinished.replace(file)
