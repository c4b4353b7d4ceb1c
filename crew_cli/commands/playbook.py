"""`support-crew playbook`: keep the playbook in git, and move it between stages."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from crew_cli.operating import JsonOption, operator, table_of
from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, StageOption, find_stage
from support_crew.errors import InvalidError
from support_crew.playbook import Playbook, Switches, difference
from support_crew.record import now
from support_crew.text.terminal import printable

MAX_FILE_BYTES = 1_000_000
NOT_IMPORTED = ("version", "deployed", "paused")
"""The API's own answer can be imported too. Only `pause` and `resume` stop and start a stage."""

FileOption = Annotated[
    Path | None, typer.Option("--playbook", metavar="FILE", help="Use what `playbook export` wrote.")
]

commands = typer.Typer(help="Export and import what the support lead has taught the crew.", no_args_is_help=True)


@commands.command("export")
def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Default: standard output.")] = None,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Write the latest version as JSON."""
    from support_crew.store import audit, playbooks

    running = find_stage(project, stage, local, ready_file)
    with table_of(running) as table:
        version, playbook = playbooks.latest(table)
        table.write(audit.entry(table, "playbook.exported", operator(running), version=version))
        ended = () if playbook.notice_at(table.now()) else ("notice", "notice_until")
    # A file from a stage that has no notice or rollout of its own must not end another stage's.
    unset = Switches.model_fields.keys() - playbook.model_dump(exclude_defaults=True).keys()
    text = playbook.model_dump_json(indent=2, exclude={"paused", *ended, *unset}) + "\n"
    if file is None:
        sys.stdout.buffer.write(text.encode())
        return
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InvalidError(f"{file}: {error.strerror}") from None
    print(f"Wrote version {version} of {running.deployment.prefix} to {file}.")


@commands.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the difference, and publish nothing.")] = False,
    as_json: JsonOption = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Publish a file as a new version. Parts that it leaves out stay as they are, and so does a pause."""
    from support_crew.store import playbooks

    parts, running = read(file), find_stage(project, stage, local, ready_file)
    with table_of(running) as table:
        base, before = playbooks.latest(table)
        edits = difference(before, playbooks.changed(table, before, parts))
        version = base if dry_run else playbooks.publish(table, operator(running), base, parts)
    if as_json:
        print(json.dumps({"version": version, "changed": version != base, "edits": [dict(each) for each in edits]}))
        return
    for edit in edits:
        print(printable(f"{'+' if edit.added else '-'} {edit.part}: " + edit.text.replace("\n", "\n    ")))
    print(f"{running.deployment.prefix} is {'now' if version != base else 'still'} on version {version}.")


def read(file: Path) -> Playbook:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InvalidError(f"{file}: it is over {MAX_FILE_BYTES // 1_000_000} MB, which no playbook is.")
        fields = json.loads(content, object_pairs_hook=_each_once)  # From bytes, it knows UTF-16 and byte-order marks.
        if not isinstance(fields, dict):
            raise ValueError("it must be one JSON object, as `support-crew playbook export` writes")
        playbook = Playbook.model_validate({name: fields[name] for name in fields.keys() - {*NOT_IMPORTED}})
    except OSError as error:
        raise InvalidError(f"{file}: {error.strerror}") from None
    except ValidationError as error:
        cause = error.errors()[0]
        place = "".join(f"{step + 1 if isinstance(step, int) else step}: " for step in cause["loc"])
        raise InvalidError(f"{file}: {place}{cause['msg'].removeprefix('Value error, ')}") from None
    except UnicodeDecodeError:
        raise InvalidError(f"{file}: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"{file}: {error}") from None
    if playbook.notice_until and playbook.notice_until <= now():  # The file has outlived its incident.
        return Playbook(**playbook.model_dump(exclude_unset=True, exclude={"notice", "notice_until"}))
    return playbook


def _each_once(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A merge in git can leave a key twice, and JSON would keep only the last."""
    fields: dict[str, object] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"{name} is given twice")
        fields[name] = value
    return fields
