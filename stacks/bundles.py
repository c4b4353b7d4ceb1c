"""Stages the folders that ship. The agent's is both the Docker context and the content of the zip.

Packages are nearly all of a bundle, and the CDK would take long to hash them at every synth. So it is shown only an
empty file that is named after their content, and they are added to its copy afterwards.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from knowledge.index.build import build_index
from stacks.preflight import check_agent
from stacks.target import Target, open_to_all
from support_crew.aws.deployment import INDEX_FOLDER, Deployment
from support_crew.errors import SettingsError
from support_crew.project import Project
from web_console.build import built

SOURCE = Path(__file__).parent.parent  # The checkout, or site-packages.
SHIPPED = SOURCE / "stacks" / "shipped"

# Inside a bundle, which is also each process's working directory.
PROJECT_FOLDER = Path("project")
ZIP_ENTRY_POINT = "main.py"
BFF_START_SCRIPT = "run.sh"


@dataclass(frozen=True)
class Packages:
    folder: Path
    bytecode: bool = True


@dataclass(frozen=True)
class Bundles:
    agent: Path
    bff: Path
    """Also the worker's and the sweeper's. It holds no articles, so that editing one leaves it as it was."""
    console: Path
    packages: Sequence[Packages] = ()

    def add_packages(self, bundle: Path) -> None:
        """To a bundle or a copy of one, those that it names."""
        for each in self.packages:
            if (bundle / each.folder.name).exists():
                unwanted = None if each.bytecode else shutil.ignore_patterns("__pycache__")
                shutil.copytree(each.folder, bundle, ignore=unwanted, copy_function=_copy_once, dirs_exist_ok=True)


def stage_bundles(project: Project, deployment: Deployment, staging: Path, target: Target) -> Bundles:
    project = project.for_stage(deployment.stage_name)
    bundles = Bundles(agent=staging / "agent", bff=staging / "bff", console=built())
    for bundle in (bundles.agent, bundles.bff):
        deployment.write(bundle / PROJECT_FOLDER)

    staged = bundles.agent / PROJECT_FOLDER
    project.copy_code(staged)
    build_index(project.articles, project.settings.articles, staged / INDEX_FOLDER, target.progress, project.procedures)
    _add_code(bundles.agent, ["agent_container", "knowledge", "support_crew"])
    shutil.copyfile(SOURCE / "agent_container" / "Dockerfile", bundles.agent / "Dockerfile")
    shutil.copyfile(SHIPPED / ZIP_ENTRY_POINT, bundles.agent / ZIP_ENTRY_POINT)

    _add_code(bundles.bff, ["bff_lambda", "support_crew"])
    shutil.copyfile(SOURCE / "bff_lambda" / BFF_START_SCRIPT, bundles.bff / BFF_START_SCRIPT)
    (bundles.bff / BFF_START_SCRIPT).chmod(0o755)

    try:
        agents = _finish(bundles.agent, target, SOURCE / "agent_container", project.settings.tools.requirements)
        check_agent(deployment, [bundles.agent, agents], staged, target)
    except SettingsError as error:
        raise project.error(str(error)) from None
    if zipped := deployment.stage.artifact == "zip":  # The Runtime can refuse a zip that holds bytecode.
        for folder in list(bundles.agent.rglob("__pycache__")):
            shutil.rmtree(folder)
    bffs = _finish(bundles.bff, target, SOURCE / "bff_lambda")
    return replace(bundles, packages=[Packages(agents, bytecode=not zipped), Packages(bffs)])


def _add_code(bundle: Path, packages: Sequence[str]) -> None:
    unwanted = shutil.ignore_patterns(
        ".*", "__pycache__", "Dockerfile", BFF_START_SCRIPT, "requirements.txt", "pulling"
    )
    for package in packages:
        shutil.copytree(SOURCE / package, bundle / package, ignore=unwanted)


def _finish(bundle: Path, target: Target, package: Path, extra_requirements: Sequence[str] = ()) -> Path:
    """Returns the folder of its packages."""
    if errors := target.compile(bundle):
        raise SettingsError(f"tools.file: it is not valid Python {target.python}\n{errors}")
    packages = target.packages(package / "requirements.txt", extra_requirements)
    if taken := {path.name for path in packages.iterdir()} & {path.name for path in bundle.glob("[!_]*")}:
        raise SettingsError(f"tools.requirements: a package would overwrite the crew's own {', '.join(sorted(taken))}")
    (bundle / packages.name).touch()
    open_to_all(bundle)
    return packages


def _copy_once(source: str, copy: str) -> None:
    """An earlier synth may have left it there, or been stopped part of the way through it."""
    try:
        Path(copy).hardlink_to(source)
    except OSError:  # It is there, or the cache is on another disk.
        wanted, had = Path(source).stat(), Path(copy).exists() and Path(copy).stat()
        if not had or (had.st_size, had.st_mode) != (wanted.st_size, wanted.st_mode):
            shutil.copy(source, copy)
