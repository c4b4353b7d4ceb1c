"""How alike two texts are, by meaning or by their words. It is all the understanding that the stand-in has."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from knowledge.index.embedding import Embedder
from knowledge.index.vector_cache import embed_cached

MAX_SENTENCES = 20
_POINTING = {"it", "that", "this", "they", "them", "those"}
_ONLY_ASKS_ABOUT = re.compile(r"\W*(how|what|when|where|why|which|do|does|did|is|are|has|have|if)\b", re.IGNORECASE)
_DECLINES = re.compile(r"\b(don['\u2019]?t|do not|no need)\b", re.IGNORECASE)


class Match(NamedTuple):
    score: float
    name: str
    example: str


class Likeness:
    def __init__(self, embedder: Embedder, examples: Iterable[str]) -> None:
        """The vectors of `examples` come from the cache, so that the first turn does not wait for them."""
        self.kinds: dict[str, list[str]] = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text("utf-8"))
        known = [*examples, *(example for own in self.kinds.values() for example in own)]
        ready = dict(zip(known, embed_cached(embedder, known, lambda _: None), strict=True))
        self.vector = lru_cache(maxsize=8192)(lambda text: ready[text] if text in ready else embedder.embed([text])[0])

    def between(self, one: str, other: str) -> float:
        return float(self.vector(one) @ self.vector(other))

    def nearest(self, text: str, examples: Mapping[str, Iterable[str]]) -> Match:
        matches = (Match(self.between(text, each), name, each) for name, own in examples.items() for each in own)
        return max(matches, default=Match(0, "", ""))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"(?<=[.!?])\s+|\n", text) if part.strip()]


def parts(text: str) -> list[str]:
    """The whole and its sentences, since one alarming sentence is lost in the meaning of a long message."""
    return list(dict.fromkeys([text, *sentences(text)[:MAX_SENTENCES]]))


def words(text: str) -> set[str]:
    return {word.removesuffix("s") if len(word) > 3 else word for word in re.findall(r"[^\W\d_]+", text.casefold())}


def is_follow_up(message: str) -> bool:
    said = message.casefold().split()
    return len(said) <= 8 and (said[:1] == ["and"] or not _POINTING.isdisjoint(words(message)))


def is_request(text: str) -> bool:
    """Whether it states or asks for something, and neither asks about it nor rules it out."""
    return not _ONLY_ASKS_ABOUT.match(text) and not _DECLINES.search(text)
