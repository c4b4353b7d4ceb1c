"""Whether a message is nothing but a yes, or nothing but a no. In any doubt it is neither, and the crew reads it."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from support_crew import ids

MAX_CHARS = 4_000
ENDING_LINES = 30
_PUNCTUATION = re.compile(r"""[\s.,!¡;:"'\u2018\u2019“”„«»*_-]+""")
_POSTSCRIPT = re.compile(r"(p ?)+(s|d)\b|n ?b\b")
_CONTACT = re.compile(r"\S*[@/]\S*|www\.\S+|\b(of|and|at|de|del|la|van|von|und|et|y)\b")

Answers = Mapping[str, str]
"""A language's `answers`: lists of phrases, with commas between."""


def meaning(text: str, languages: Sequence[Answers], signer: str | None, familiar: Collection[str]) -> bool | None:
    """With the `signer`'s name it is a mail, which may have a greeting and a signature. `familiar` is an `ending`."""
    yes, no, polite, device = (_any_of(languages, kind) for kind in ("yes", "no", "polite", "device"))
    lines = [line for line in text.splitlines() if line.strip()] if len(text) <= MAX_CHARS else []
    if signer is not None and lines and _is_courtesy(lines[0], polite):
        del lines[0]
    if signer is not None and _is_signature(lines[1:], polite, device, signer, familiar):
        del lines[1:]
    said = _plain(" ".join(lines))
    found = (answer for answer, words in ((True, yes), (False, no)) if _is_only(said, words, polite))
    return next(found, None)


def ending(text: str) -> list[str]:
    """What a later mail's signature is known by, without the words themselves."""
    return [_mark(line) for line in text.splitlines() if line.strip()][1:][-ENDING_LINES:]


def _is_signature(lines: Sequence[str], polite: str, device: str, signer: str, familiar: Collection[str]) -> bool:
    """After a closing or their name, it has only names and contact details, and what ended their earlier mail too."""
    names, signed, delimited = set(_plain(signer.partition("@")[0]).split()), False, False
    for line in lines:
        words, known = _plain(line), _mark(line) in familiar
        delimited = delimited or line.strip() == "--"
        if _POSTSCRIPT.match(words):
            return False
        if delimited or not words or (signed and (known or _is_name(line))):
            continue
        their_name = _is_name(line) and (known or names & set(words.split()))
        signed = bool(their_name or _is_courtesy(line, polite) or re.fullmatch(rf"({device})( \w+){{1,3}}", words))
        if not signed:
            return False
    return True


def _is_courtesy(line: str, polite: str) -> bool:
    """As "Hello," or "Thanks, Ada" is."""
    words, _, name = line.partition(",")
    return _is_only(_plain(line), polite, polite) or (_is_only(_plain(words), polite, polite) and _is_name(name))


def _is_name(line: str) -> bool:
    """Or a title, an address or a number to ring: no sentence, and nothing shouted."""
    words = re.findall(r"[^\W\d_]+", _CONTACT.sub("", line))
    return not re.search(r"[?!]", line) and all(word.istitle() or (word.isupper() and len(word) < 3) for word in words)


def _is_only(said: str, words: str, polite: str) -> bool:
    return re.fullmatch(rf"({words})( ({words}|{polite})){{0,5}}", said) is not None


def _any_of(languages: Sequence[Answers], kind: str) -> str:
    phrases = {_plain(phrase) for answers in languages for phrase in answers[kind].split(",")}
    return "|".join(map(re.escape, sorted(phrases - {""})))


def _plain(text: str) -> str:
    """Without case, punctuation and the accents of Latin letters. A question mark stays."""
    bare = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text.casefold()))
    return _PUNCTUATION.sub(" ", bare).strip()


def _mark(line: str) -> str:
    return ids.digest(_plain(line))[:8]
