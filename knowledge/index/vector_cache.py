"""Remembers the vector of every text that has been embedded on this machine."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from knowledge.index.embedding import Embedder, Vectors
from support_crew.errors import SettingsError

SAVE_EVERY = 500


def embed_cached(embedder: Embedder, texts: Sequence[str], progress: Callable[[str], None]) -> Vectors:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "support-crew"
    file = folder / f"vectors-{embedder.files.digest[:16]}.sqlite"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            _add(cache, embedder, [text for text in dict.fromkeys(texts) if _find(cache, text) is None], progress)
            vectors = bytearray()
            for text in texts:
                vectors += _find(cache, text) or b""
            return np.frombuffer(vectors, dtype=np.float32).reshape(len(texts), -1)
    except (OSError, sqlite3.Error) as error:
        raise SettingsError(f"{file}: cannot use this cache ({error}). Delete it, or set XDG_CACHE_HOME") from None


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _find(cache: sqlite3.Connection, text: str) -> bytes | None:
    rows = cache.execute("SELECT vector FROM vectors WHERE key = ?", (_key(text),)).fetchall()
    return rows[0][0] if rows else None


def _add(cache: sqlite3.Connection, embedder: Embedder, texts: list[str], progress: Callable[[str], None]) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for start in range(0, len(texts), SAVE_EVERY):
            batch = texts[start : start + SAVE_EVERY]
            progress(f"Embedding new text: {start:,} of {len(texts):,} pieces done")
            # Computed before the transaction opens, so that another run never waits for the model.
            rows = list(pool.map(lambda text: (_key(text), embedder.embed([text]).tobytes()), batch))
            with cache:
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
