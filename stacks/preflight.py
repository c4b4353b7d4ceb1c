"""Refuses an agent that would deploy and then never start.

The bundle is for another processor. So the tools file's imports are looked up in it, and the agent is then started with
this machine's copies of the same packages.
"""

import ast
import json
import os
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from stacks.target import Target
from support_crew.aws.deployment import TOOLS_FILE, Deployment
from support_crew.errors import SettingsError
from support_crew.tool_packages import install_requirements

START_SECONDS = 120
INHERITED = ("LD_LIBRARY_PATH", "PATH", "PYTHONPATH")


def check_agent(deployment: Deployment, bundle: Sequence[Path], staged: Path, target: Target) -> None:
    """`bundle` is the folders that it is made of, and `staged` the project's among them."""
    settings = deployment.settings
    if not (settings.tools.file or settings.prompts or settings.named_procedures):
        return
    if settings.tools.file:
        try:
            code = ast.parse((staged / TOOLS_FILE).read_bytes())
        except SyntaxError as error:
            if not target.interpreter:  # Otherwise the target's Python has compiled it, and only this one cannot.
                raise SettingsError(f"tools.file: line {error.lineno} is not valid Python: {error.msg}") from None
            _undecided(target, "the Python that runs support-crew is too old for your tools file")
            return
        _require_imports(code, bundle, target.standard_modules())
    _start(deployment, staged, target)


def _require_imports(code: ast.AST, bundle: Sequence[Path], standard: Collection[str]) -> None:
    for line, module in _imports(code):
        if module.partition(".")[0] not in standard and not any(_is_in(each, module) for each in bundle):
            raise SettingsError(
                f"tools.file: line {line} imports {module}, which the deployed agent would not have. "
                "Add its package to tools.requirements. No other file of the project is deployed."
            )


def _imports(node: ast.AST) -> Iterator[tuple[int, str]]:
    """Also those inside functions, but none that may be optional."""
    if isinstance(node, ast.Import):
        yield from ((node.lineno, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.lineno, "." * node.level + (node.module or "")
    elif not isinstance(node, ast.If | ast.Try | ast.With):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)


def _is_in(folder: Path, module: str) -> bool:
    """Only a namespace package, such as `google`, is looked into. Any other can make up its own submodules."""
    name, _, rest = module.partition(".")
    if name and (folder / name).is_dir():
        return not rest or (folder / name / "__init__.py").is_file() or _is_in(folder / name, rest)
    return bool(name) and any(file.suffix in (".py", ".so") for file in folder.glob(f"{name}.*"))


def _start(deployment: Deployment, staged: Path, target: Target) -> None:
    try:
        packages = install_requirements(deployment.settings, target.progress)
    except SettingsError:
        _undecided(target, "tools.requirements cannot be installed for this machine")
        return
    # None of the deployer's credentials or variables, which the Runtime would not have either.
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "unused")
    environment |= dict.fromkeys(("AWS_DEFAULT_REGION", "AWS_REGION"), deployment.stage.region)
    environment |= {"AWS_EC2_METADATA_DISABLED": "true", "ORT_DISABLE_TELEMETRY": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(str(path) for path in (packages, os.environ.get("PYTHONPATH")) if path)
    with TemporaryDirectory() as home:
        report = Path(home, "report")
        # -B, since bytecode that was written into the bundle would ship.
        command = [sys.executable, "-B", "-P", "-m", "agent_container.preflight", str(staged), str(report)]
        try:
            done = subprocess.run(
                command,
                cwd=home,
                env=environment | {"HOME": home},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=START_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise SettingsError(f"tools.file: the agent had not started after {START_SECONDS} seconds") from None
        if not report.exists():
            raise SettingsError(f"the agent exited as it started, with status {done.returncode}\n{done.stderr[-2000:]}")
        found = json.loads(report.read_bytes())
    if found["problem"]:
        raise SettingsError(found["problem"])
    if found["connects"]:
        _undecided(target, "the tools file uses the network while it is imported")


def _undecided(target: Target, reason: str) -> None:
    target.progress(f"Warning: could not check that the agent starts, as {reason}. After deploying, run doctor.")
