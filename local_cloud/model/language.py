"""Names the language of a message, if it is plain which that is."""

import re

from knowledge.index.language_detection import sure_language
from local_cloud.model.likeness import words

FEWEST_BYTES = 12
LIKELY = 2 / 3
"""Less than is asked of an article, as a message is short and the next one can put it right."""
SAMPLE_CHARS = 1000


def language_of(message: str) -> str:
    """Empty if it cannot tell."""
    prose = re.sub(r"\S*[\d@/]\S*", " ", message[:SAMPLE_CHARS])
    long_enough = sum(len(word.encode()) for word in words(prose)) >= FEWEST_BYTES
    return sure_language(prose, least=LIKELY) if long_enough else ""
