"""Installs and compiles for the machines that run the bundles, from any machine that synthesises them."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from uv import find_uv_bin

from support_crew.errors import SettingsError, UnavailableError

PYTHON = "3.13"
ARM64 = "aarch64-manylinux_2_28"


@dataclass(frozen=True)
class Target:
    platform: str
    python: str
    interpreter: str | None
    """The same version of Python on this machine. Bytecode depends on the version, not on the processor."""
    cache: Path
    progress: Callable[[str], None]

    @classmethod
    def aws(cls, progress: Callable[[str], None]) -> Self:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "support-crew" / "packages"
        if sys.version.startswith(f"{PYTHON}."):
            return cls(ARM64, PYTHON, sys.executable, cache, progress)
        script = "import sys; print(sys.executable)"
        found = _uv("run", "--no-project", "--python", f"cpython@{PYTHON}", "python", "-c", script)
        if found.returncode:
            progress(
                f"uv could neither find nor fetch Python {PYTHON}, so the bundles will have no bytecode. They work, "
                f"but each cold start takes seconds longer. Put python{PYTHON} on the PATH to avoid that."
            )
        return cls(ARM64, PYTHON, None if found.returncode else found.stdout.strip(), cache, progress)

    def packages(self, pins: Path, extra: Sequence[str] = ()) -> Path:
        """A folder in the cache that holds these packages, installed and compiled. It is named after its content."""
        files = [file.read_text(encoding="utf-8") for file in (pins, Path(__file__))]  # What to install, and how.
        recipe = [*files, *extra, self.platform, self.python, bool(self.interpreter)]
        cached = self.cache / hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:32]
        if not cached.is_dir():
            self.progress(f"Installing the packages of {pins.parent.name} for {self.platform}; later runs reuse them")
            self.cache.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.cache, prefix="unfinished-") as work:
                folder = Path(work, "entry", "packages")
                self._install(pins, extra, folder)
                self.compile(folder)  # Some packages carry templates that are not valid Python, and never import them.
                open_to_all(folder)
                folder.rename(folder.with_name(f"packages-{_digest(folder)}"))
                with suppress(OSError):  # Another synth finished first, with the same result.
                    folder.parent.rename(cached)
        return next(cached.glob("packages-*"))

    def compile(self, folder: Path) -> str:
        """Returns the syntax errors. The bytecode is never checked against its source, since zips reset timestamps."""
        if not self.interpreter:
            return ""
        options = ["-q", "--invalidation-mode", "unchecked-hash"]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        # A fixed seed, relative names and a single process keep the output, and so the asset's hash, the same.
        done = subprocess.run(
            [self.interpreter, "-P", "-S", "-W", "ignore", "-m", "compileall", *options, "."],
            cwd=folder,
            env=inherited | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        return (done.stdout + done.stderr).strip() if done.returncode else ""

    def standard_modules(self) -> list[str]:
        script = "import sys; print(*sys.stdlib_module_names)"
        return subprocess.check_output([self.interpreter or sys.executable, "-I", "-c", script], text=True).split()

    def _install(self, pins: Path, extra: Sequence[str], folder: Path) -> None:
        install = (
            *("pip", "install", "--quiet", "--no-compile", "--only-binary", ":all:", "--link-mode", "copy"),
            *("--python", sys.executable, "--python-platform", self.platform, "--python-version", self.python),
            *("--target", str(folder)),
        )
        # The pins are complete, and leave out on purpose what a package asks for and never uses here.
        if (done := _uv(*install, "--no-deps", "--requirement", str(pins))).returncode:
            raise UnavailableError(f"Cannot install the packages in {pins}.\n{done.stderr.strip()}")
        if extra and (done := _uv(*install, "--constraint", str(pins), *extra)).returncode:
            raise SettingsError(
                f"tools.requirements: cannot install {', '.join(extra)}. Each needs a wheel for Python {self.python} "
                f"on {self.platform}, and must agree with the versions in {pins}.\n{done.stderr.strip()}"
            )
        # The scripts name this machine's interpreter, and the records hold the scripts' hashes. A wheel's own
        # bytecode is for whichever Python built it, and the Runtime refuses a zip with another version's.
        for leftover in [*folder.glob("bin"), *folder.rglob("__pycache__")]:
            shutil.rmtree(leftover)
        for leftover in [*folder.glob(".lock"), *folder.glob("*.dist-info/RECORD")]:
            leftover.unlink()


def open_to_all(folder: Path) -> None:
    """Both services run the code as another user, whatever this machine's umask is."""
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() or path.stat().st_mode & 0o100 else 0o644)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(f"{file.relative_to(folder)}\0".encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:32]


def _uv(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([find_uv_bin(), *arguments], capture_output=True, text=True)
