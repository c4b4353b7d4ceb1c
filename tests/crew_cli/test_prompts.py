import errno
from pathlib import Path

import pytest

from agent_container.briefs import system_prompt
from crew_cli.starter import make_project
from support_crew.errors import SettingsError
from support_crew.project import Project
from support_crew.settings.schema import AGENTS
from tests.kit.commands import invoke

LEAST = '[company]\nname = "Café"  # Ours.\n[categories.general]\ndescription = "All"'


@pytest.fixture
def desk(tmp_path):
    make_project(tmp_path / "desk", None, None, None)
    return tmp_path / "desk"


def prompts(folder, *options):
    return invoke("prompts", "--project", folder, *options).stdout


def in_use(folder):
    project = Project.load(folder)
    project.copy_code(staged := folder.with_name("staged"))
    return {agent: system_prompt(agent, project.settings, staged) for agent in AGENTS}


def test_the_crew_is_told_the_same_until_a_file_is_edited(desk):
    ours, settings = in_use(desk), (desk / "crew.toml").read_text()
    prompts(desk)
    assert in_use(desk) == ours
    assert (desk / "crew.toml").read_text().startswith(settings)
    (desk / "prompts/resolver.md").write_text("Be brief.")
    assert in_use(desk)["resolver"].startswith("Be brief.")


def test_a_repeat_keeps_edits_and_restores_a_deleted_file(desk):
    prompts(desk)
    settings, ours = (desk / "crew.toml").read_bytes(), in_use(desk)
    (desk / "prompts/resolver.md").write_text("Be brief.")
    (desk / "prompts/triage.md").unlink()
    assert "resolver.md, which differs from ours" in prompts(desk)
    assert (desk / "prompts/resolver.md").read_text() == "Be brief."
    assert ((desk / "crew.toml").read_bytes(), in_use(desk)["triage"]) == (settings, ours["triage"])


def test_force_loses_no_edit(desk):
    prompts(desk)
    ours = in_use(desk)
    for edit in ("First.", "Second."):
        (desk / "prompts/resolver.md").write_text(edit)
        prompts(desk, "--force")
    assert in_use(desk) == ours
    assert [file.read_text() for file in sorted(desk.glob("prompts/*.old"))] == ["First.", "Second."]


@pytest.mark.parametrize(
    "text",
    [
        f'[prompts]\n# Theirs.\nreviewer = "own.md"\n\n{LEAST}',
        f'prompts.reviewer = "own.md"\nname = "desk"\n{LEAST}',
        f'prompts = {{ reviewer = "own.md" }}\n{LEAST}',
        f'\ufeff{LEAST}\n[prompts]\nreviewer = "own.md"'.replace("\n", "\r\n"),
    ],
)
def test_a_prompt_that_is_already_set_stays_however_the_settings_are_written(tmp_path, text):
    (tmp_path / "crew.toml").write_bytes(text.encode())
    (tmp_path / "own.md").write_text("Ours.")
    before = Project.load(tmp_path).settings
    prompts(tmp_path)
    files = {"triage": "prompts/triage.md", "resolver": "prompts/resolver.md", "reviewer": "own.md"}
    assert Project.load(tmp_path).settings == before.model_copy(update={"prompts": files})
    assert (tmp_path / "own.md").read_text() == "Ours."
    lines = (tmp_path / "crew.toml").read_bytes().decode().split("\n")
    assert {line for line in text.split("\n") if "own.md" not in line} <= {*lines}


@pytest.mark.parametrize(("text", "error"), [("[company", "line 1"), ('prompts = "a.md"', "must be a table")])
def test_settings_that_cannot_be_read_are_left_alone(tmp_path, text, error):
    (tmp_path / "crew.toml").write_text(text)
    with pytest.raises(SettingsError, match=rf"crew.toml: .*{error}"):
        prompts(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["crew.toml"]


def test_a_full_disk_is_reported_with_the_projects_folder(desk, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(SettingsError, match="desk: No space left"):
        prompts(desk)
