"""What code says to a customer, in their language."""

from support_crew.record import Record
from support_crew.settings.schema import Notices, Settings
from support_crew.text.languages import ENGLISH, PLACEHOLDER, broader, shipped


class Words(Record):
    language: str
    """The nearest to the customer's that there are words for."""
    notices: Notices
    answers: dict[str, str]
    mail: dict[str, str]
    chat: dict[str, str]


def words_for(settings: Settings, language: str | None) -> Words:
    """Each text is the project's own in that language, or else the one that ships, or else the English.

    A notice that `[notices]` changes may promise something, such as a time to reply, so no stock translation hides it.
    """
    known = [each for each in broader(language) if each in shipped() or each in settings.languages] or [ENGLISH]
    changed = {"notices": settings.notices.model_dump(exclude_defaults=True)}
    own = {name: each.model_dump() for name, each in settings.languages.items()}
    layers = [
        shipped()[ENGLISH],
        own.get(ENGLISH, {}),
        *(shipped().get(each, {}) for each in known[::-1]),
        changed,
        *(own.get(each, {}) for each in known[::-1]),
    ]
    parts = {
        part: {name: text for layer in layers for name, text in layer.get(part, {}).items()}
        for part in shipped()[ENGLISH]
    }
    return Words.model_validate({"language": known[0], **parts})


def filled(text: str, **values: str) -> str:
    return PLACEHOLDER.sub(lambda found: values[found[1]], text)
