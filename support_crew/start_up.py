"""What a process does before it imports anything large."""

import gc
import os


def economise() -> None:
    """The Runtime and Lambda bill for this time, and a command's user waits for it."""
    gc.set_threshold(50_000)  # Importing makes many objects and no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads would spin after each search.
