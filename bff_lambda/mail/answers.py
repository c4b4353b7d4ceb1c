"""Finds the answers that a sender typed into our own mail where their reply quotes it.

Nothing in the reply marks them: Outlook marks no quoted line, and others mark the answers too. We know what we wrote.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, takewhile

from bff_lambda.mail.reading import Mail

MAX_CHARS = 100_000
"""Of a reply that is compared. Our mail is the first that it quotes."""
DISTINCTIVE = 16
"""A line with this many letters that is in our mail was quoted. "Large" may be an answer, though we said it too."""

_MARKUP = re.compile(r"^[> \t]*\d{1,3}[.)] |<[^\s<>]+>|https?://[^\s<>]+|[\W_]", re.MULTILINE)
"""What mail programs change as they quote: numbering, links, bullets and the ends of lines."""


def with_answers(mail: Mail, ours: str) -> str:
    """The sender's new text, and then each line of theirs that it lacks, under the line of ours that it follows."""
    text = "" if mail.only_history else mail.text
    kept, added, before = set(text.split("\n")), [], ""
    below = dropwhile(kept.__contains__, mail.whole_text[:MAX_CHARS].split("\n"))
    quotation = list(_quotation(below, _letters(ours)))
    for line, is_ours in quotation:
        words = line.lstrip("> ")
        if not is_ours and line not in kept:
            added += ["", f"> {before}", words] if before else [words]
        before = words if is_ours else ""
    return "\n".join([text, *added]).strip() if quotation else mail.text


def _quotation(lines: Iterable[str], ours: str) -> Iterator[tuple[str, bool]]:
    """From the first line of ours to the last, so without a gateway's banner. Says of each whether it is ours."""
    position, typed = 0, list[tuple[str, bool]]()
    for line in lines:
        if position == len(ours):
            return
        if not (letters := _letters(line)):
            continue
        found = ours.find(letters, position)
        if found == position or (found > position and len(letters) >= DISTINCTIVE):
            yield from typed
            yield line, True
            position, typed = found + len(letters), []
        elif position := position + _shared_start(letters, ours[position : position + len(letters)]):
            typed.append((line, False))


def _shared_start(letters: str, ours: str) -> int:
    """How much of our mail a line begins with, as it does when an answer is typed at the end of a question."""
    shared = sum(takewhile(bool, map(str.__eq__, letters, ours)))
    return shared if shared >= DISTINCTIVE // 2 else 0


def _letters(text: str) -> str:
    return _MARKUP.sub("", text).casefold()
