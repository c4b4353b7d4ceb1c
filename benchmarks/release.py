"""The last release's source, to run beside this checkout's with the same packages."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).parents[1]
RELEASE, COMMIT = "0.2.0", "06328ec"


@contextmanager
def released() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=CHECKOUT)
        subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
        yield Path(folder)


def python_in(source: Path, *arguments: str, **variables: str) -> str:
    """Runs in that source's example project, and returns what was printed."""
    environment = os.environ | {"PYTHONPATH": str(source), "AWS_EC2_METADATA_DISABLED": "true", **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Or both sides would mostly time Python's compiler.
    command = [sys.executable, "-P", *arguments]
    done = subprocess.run(command, cwd=source / "example", env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout
