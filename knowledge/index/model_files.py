"""Finds an embedding model's files in a folder or on Hugging Face."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from support_crew.errors import SettingsError

TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # The smallest first: it ships with the agent.


@dataclass(frozen=True)
class ModelFiles:
    weights: Path
    tokenizer: Path

    @classmethod
    def find(cls, model: str | Path) -> Self:
        folder = Path(model)
        if folder.is_dir():
            files = cls._by(lambda name: folder / name if (folder / name).is_file() else None)
        else:
            # The cache alone comes first, because the client otherwise asks the hub for news on every run.
            files = cls._by(lambda name: _from_hub(str(model), name, download=False))
            files = files or cls._by(lambda name: _from_hub(str(model), name, download=True))
        if files is None:
            raise SettingsError(
                f"articles.embedding_model: cannot get {model}. It must be a folder, or a Hugging Face model that this "
                f"machine can reach, with {TOKENIZER} and one of {', '.join(WEIGHTS)}"
            )
        return files

    @classmethod
    def _by(cls, locate: Callable[[str], Path | None]) -> Self | None:
        tokenizer = locate(TOKENIZER)
        weights = next(filter(None, map(locate, WEIGHTS)), None) if tokenizer else None
        return cls(weights, tokenizer) if weights and tokenizer else None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.weights.read_bytes() + self.tokenizer.read_bytes()).hexdigest()

    def copy_to(self, folder: Path) -> None:
        shutil.copyfile(self.weights, folder / WEIGHTS[-1])
        shutil.copyfile(self.tokenizer, folder / TOKENIZER)


def _from_hub(model: str, name: str, *, download: bool) -> Path | None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Imported here because the agent, which loads its model from a folder, ships without it.
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        # hf_hub_download may connect even under local_files_only.
        path = hf_hub_download(model, name) if download else try_to_load_from_cache(model, name)
    except (errors.EntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError):
        return None
    return Path(path) if isinstance(path, str) else None
