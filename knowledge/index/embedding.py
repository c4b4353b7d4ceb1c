"""Turns text into unit vectors with a mean-pooled ONNX sentence model."""

import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from knowledge.index.model_files import ModelFiles
from support_crew.errors import SettingsError

Vectors = NDArray[np.float32]

MAX_TOKENS = 256


class Embedder:
    """Safe to share between threads."""

    def __init__(self, files: ModelFiles) -> None:
        # onnxruntime reports to its maker unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More threads spin between calls and save little on one short text.
        options.enable_cpu_mem_arena = False
        self.files = files
        try:
            self._model = onnxruntime.InferenceSession(files.weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        except Exception as error:  # Neither library has an error class of its own to catch.
            raise SettingsError(f"articles.embedding_model: cannot load {files.weights.parent}: {error}") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._inputs = [item.name for item in self._model.get_inputs()]

    @staticmethod
    def load(model: str | Path) -> "Embedder":
        """From a folder, or by Hugging Face name, which is downloaded once."""
        return _loaded(ModelFiles.find(model))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row a text. Texts run one at a time, since a quantised model scales its numbers by the whole batch."""
        if not texts:
            return self.embed([""])[:0]
        return np.stack([self._embed(text) for text in texts])

    def windows(self, text: str, tokens: int) -> list[str]:
        """Cuts text into equal parts of about that many tokens at most, between words."""
        text = _whole_characters(text)
        encoding = self._encode(text, framed=False)
        words, offsets = encoding.word_ids, encoding.offsets
        count = -(-len(words) // tokens)
        cuts = []
        for part in range(1, count):
            cut = len(words) * part // count
            word_start = next((at for at in range(cut, max(cut - 10, 0), -1) if words[at] != words[at - 1]), cut)
            cuts.append(offsets[word_start][0])
        return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]

    def knows(self, word: str) -> bool:
        """Whether the model has a token for the whole word, as it has for the common words of its languages."""
        # Some tokenizers mark the start of a word, in its first token or in one before it.
        tokens = (token.strip("\u2581") for token in self._encode(word, framed=False).tokens)
        return [*filter(None, tokens)] == [word]

    def _encode(self, text: str, *, framed: bool) -> Encoding:
        return self._tokenizer.encode(_whole_characters(text), add_special_tokens=framed)

    def _embed(self, text: str) -> Vectors:
        *start, end = self._encode(text, framed=True).ids
        ids = np.array([[*start[: MAX_TOKENS - 1], end]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._model.run(None, {name: inputs[name] for name in self._inputs})[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


_loaded = lru_cache(maxsize=1)(Embedder)
"""A local run builds the index with the same model as its stand-ins then use."""


def _whole_characters(text: str) -> str:
    """JSON can carry half of a surrogate pair, which the tokenizer refuses."""
    return text.encode(errors="ignore").decode()
