"""Real `cdk synth` runs, which install and compile the arm64 packages."""

import shutil
import sys

import pytest

from support_crew.project import Project
from tests.kit.synth import CHECKOUT, EXAMPLE, Assembly, cdk, copy_of_example, shipped_stage, synthesise

pytestmark = pytest.mark.slow
UNCHECKED_HASH, AARCH64 = 1, 183


@pytest.fixture(params=["agent_container", "bff_lambda"])
def bundle(request):
    return shipped_stage().bundle(request.param)


def test_every_library_is_for_arm64(bundle):
    machines = {int.from_bytes(file.read_bytes()[18:20], "little") for file in bundle.rglob("*.so")}
    assert machines == {AARCH64}


def test_all_bytecode_is_for_the_target_and_survives_a_zips_timestamps(bundle):
    compiled = {(file.name.split(".")[-2], file.read_bytes()[4]) for file in bundle.rglob("*.pyc")}
    assert compiled == {("cpython-313", UNCHECKED_HASH)}


def test_the_agents_zip_has_no_bytecode_and_the_bffs_does():
    stage = shipped_stage("zip")
    assert list(stage.bundle("agent_container").rglob("*.pyc")) == []
    assert any(stage.bundle("bff_lambda").rglob("*.pyc"))


def test_the_agent_ships_nothing_to_download_models_with():
    bundle = shipped_stage().bundle("agent_container")
    assert [name for name in ("tokenizers", "huggingface_hub", "hf_xet") if (bundle / name).exists()] == ["tokenizers"]


def test_the_agent_ships_nothing_to_fetch_a_help_centre_with():
    assert not (shipped_stage().bundle("agent_container") / "knowledge" / "pulling").exists()


def test_nothing_names_the_machine_that_built_it(bundle):
    places = [str(place).encode() for place in (CHECKOUT, sys.prefix, "/support-crew/packages", "/support-crew-")]
    files = [file for file in bundle.rglob("*") if file.is_file() and file.name != "deployment.json"]
    assert [file for file in files if any(map(file.read_bytes().__contains__, places))] == []


def test_the_bff_has_the_settings_but_no_articles_and_no_tools():
    assert [file.name for file in (shipped_stage().bundle("bff_lambda") / "project").iterdir()] == ["deployment.json"]


def test_another_machine_gets_the_same_assets(tmp_path):
    """It has another folder and a strict umask. Neither uses this machine's cache, which anything may have changed."""
    first = synthesise(
        copy_of_example(tmp_path / "here"), tmp_path / "first", "zip", XDG_CACHE_HOME=str(tmp_path / "own")
    )
    project = copy_of_example(tmp_path / "elsewhere")
    again = synthesise(project, tmp_path / "out", "zip", umask=0o077, XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert again.assets().keys() == first.assets().keys()
    assert again.templates == first.templates
    bff = again.bundle("bff_lambda")
    assert {file.stat().st_mode & 0o444 for file in bff.rglob("*") if file.is_file()} == {0o444}
    assert (bff / "run.sh").stat().st_mode & 0o777 == 0o755


def test_a_synth_mends_what_an_interrupted_one_left(tmp_path):
    project = copy_of_example(tmp_path / "project")
    bundle = synthesise(project, tmp_path / "out").bundle("bff_lambda")
    cut, whole = bundle / "boto3/session.py", (bundle / "boto3/session.py").read_bytes()
    cut.unlink()  # It may be a link into the cache.
    cut.write_bytes(whole[:100])
    shutil.rmtree(bundle / "fastapi")
    assert synthesise(project, tmp_path / "out").bundle("bff_lambda") == bundle
    assert cut.read_bytes() == whole
    assert (bundle / "fastapi/__init__.py").is_file()


def test_changing_an_article_changes_only_the_agents_asset(tmp_path):
    project = copy_of_example(tmp_path / "edited")
    with min(Project.load(project).articles.rglob("*.md")).open("a") as article:
        article.write("\nWe are closed on the first Monday of May.\n")
    edited, first = synthesise(project, tmp_path / "out"), shipped_stage()
    changed = [folder for digest, folder in edited.assets().items() if digest not in first.assets()]
    assert changed == [edited.bundle("agent_container")]


@pytest.mark.parametrize("stage", list(Project.load(EXAMPLE).settings.stages)[1:])  # test_templates.py has the first.
def test_the_checkout_synthesises_each_other_stage_of_the_example_with_no_findings(stage, tmp_path):
    done = cdk("synth", "--quiet", "--strict", "--output", tmp_path, "--context", f"stage={stage}", cwd=CHECKOUT)
    assert done.returncode == 0, done.stderr
    assert Assembly(tmp_path).lint() == ""


@pytest.mark.skipif(sys.version_info[:2] == (3, 13), reason="this Python is the target")
def test_without_the_target_python_it_says_so_and_ships_source(tmp_path):
    project = copy_of_example(tmp_path / "project")
    only_node = tmp_path / "bin"
    only_node.mkdir()
    (only_node / "node").symlink_to(shutil.which("node"))
    done = cdk(
        *("synth", "--quiet", "--output", tmp_path / "out"),
        cwd=project,
        PATH=str(only_node),
        UV_PYTHON_PREFERENCE="only-managed",
        UV_PYTHON_INSTALL_DIR=str(tmp_path / "pythons"),
    )
    assert done.returncode == 0, done.stderr
    assert "no bytecode" in done.stderr
    assert list(Assembly(tmp_path / "out").bundle("agent_container").rglob("*.pyc")) == []


def test_the_tools_own_requirements_ship_with_the_agent_alone(tmp_path):
    project = copy_of_example(tmp_path / "project", tools={"requirements": ["six==1.17.0"]})
    stage = synthesise(project, tmp_path / "out")
    assert (stage.bundle("agent_container") / "six.py").is_file()
    assert not (stage.bundle("bff_lambda") / "six.py").exists()


@pytest.mark.parametrize(
    ("tools", "code", "message"),
    [
        ({"requirements": ["pydantic==1.10.0"]}, "", "crew.toml: tools.requirements: cannot install pydantic==1.10.0"),
        ({"file": "broken.py"}, "def look_up(:\n", "crew.toml: tools.file: it is not valid Python 3.13"),
        ({"file": "broken.py"}, "import stripe\n", "crew.toml: tools.file: line 1 imports stripe"),
    ],
)
def test_tools_that_could_not_run_fail_at_synth(tmp_path, tools, code, message):
    project = copy_of_example(tmp_path / "project", tools=tools)
    (project / "broken.py").write_text(code)
    done = cdk("synth", "--output", tmp_path / "out", cwd=project)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr
