"""The marks by which a record, row or page says that customers may not see it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from knowledge.readers.dates import possible_days
from support_crew.errors import SettingsError
from support_crew.record import now

_YES = {"true", "yes", "y", "1", "x", "on", "checked", "\u2713", "\u2714", "\u2705"}
_NO = {"false", "no", "n", "0", "off", "unchecked"}
_STAFF = r"(internal|private|staff|agents?|employees?)"

# Names are compared by their letters alone, so that `is_draft`, `isDraft` and `Is draft?` are one.
_HIDING = re.compile(
    r"draft|unlisted|restricted|private|internal|hidden|hide|archived|unpublished|deleted|trashed|intrash|disabled"
    r"|headless|inactive|confidential|secret|noindex|wip|expired|retired|(not|donot)(publish(ed)?|public|visible)"
    rf"|(for)?({_STAFF}|admins?)(use)?only|for{_STAFF}|internaluse|(hidden|hide)from(customers?|public|helpcent..)"
)
_SHOWING = {
    "draft": re.compile(r"publish(ed)?|live|approved"),
    "restricted": re.compile(r"public|(customer|public(ly)?)(facing|visible)|(visible|show)to(customers?|public)"),
    "hidden": re.compile(r"visible|listed|show|(visible|show)[io]n(helpcent..|portal|(web)?site)"),
    "archived": re.compile(r"active|enabled"),
}
# Any other value under one of these is a mistake. The other names may mean something else, as MkDocs' `hide` does.
_ALWAYS_FLAGS = re.compile(
    r"draft|unlisted|restricted|private|internal|hidden|archived|published|public|visible|active"
)
_CUSTOMER_CHANNELS = ("visibleinpkb", "visibleincsp")  # Salesforce's public site and customer portal.
_STATE = re.compile(
    r"(publish(ed|ing)?|publication|article|workflow|post|page|content|moderation)?(status|state|visibility)"
)
_PUBLIC_STATES = {"published", "publish", "public", "live", "active", "online", "visible", "everyone", "new"}
_AUDIENCE = re.compile(r"(target)?audiences?|access(level)?|visibleto")
_STAFF_AUDIENCE = re.compile(rf"(for|only)?{_STAFF}+(use)?(only)?|admins?only")
_UNPUBLISHED = re.compile(
    rf"draft|unpublished|archived|inreview|wip|confidential|donotpublish|{_STAFF_AUDIENCE.pattern}"
)
_TAG = re.compile(rf"draft|internal|unpublished|donotpublish|{_STAFF}(use)?only")
_TITLE_WORDS = r"(draft|wip|internal|unpublished|do not publish|(internal|staff|agents?)( use)?[ -]only)"
_TITLE = re.compile(rf"(?i:\[{_TITLE_WORDS}\]|^\({_TITLE_WORDS}\))|\((DRAFT|INTERNAL)\)|^(DRAFT|INTERNAL)(:| - )")
_NESTS = ("metadata", "meta", "attributes", "fields", "properties", "params", "extra", "settings", "flags")


def why_withheld(values: Mapping[str, Any], source: str) -> str | None:
    nested = [nest for name in _NESTS if isinstance(nest := values.get(name), dict)]
    return next((reason for each in (values, *nested) for reason in _reasons(each, source)), None)


def why_title_withholds(title: str) -> str | None:
    found = _TITLE.search(title)
    return f"its title says {found[0].strip('[]():- ').casefold()}" if found else None


def is_mark(name: str) -> bool:
    key = _key(name)
    return is_showing_flag(name) or any(pattern.fullmatch(key) for pattern in (_HIDING, _STATE, _AUDIENCE))


def is_plain_mark(name: str, value: str) -> bool:
    """Beyond doubt, unlike the `Status: Resolved` of a notice about an outage."""
    if _STATE.fullmatch(_key(name)) or _AUDIENCE.fullmatch(_key(name)):
        return is_unpublished_word(value) or _plain(value) == "published"
    return bool(_ALWAYS_FLAGS.fullmatch(_key(name))) and yes_or_no(value) is not None


def is_showing_flag(name: str) -> bool:
    return any(pattern.fullmatch(_key(name)) for pattern in _SHOWING.values())


def is_unpublished_word(value: str) -> bool:
    return bool(_UNPUBLISHED.fullmatch(_letters(value)))


def yes_or_no(value: str) -> bool | None:
    value = _plain(value)
    return value in _YES if value in _YES | _NO else None


def _reasons(values: Mapping[str, Any], source: str) -> Iterator[str]:
    channels = []
    for name, value in values.items():
        key, text = _key(str(name)), "" if value is None else _plain(str(value))
        flag = yes_or_no(text)
        if _ALWAYS_FLAGS.fullmatch(key) and text and flag is None and not (key == "published" and possible_days(text)):
            raise SettingsError(f"{source}: {name} must be true or false, but is {text[:40]!r}")
        if flag and _HIDING.fullmatch(key):
            yield key if _ALWAYS_FLAGS.fullmatch(key) else f"marked {name}"
        if flag is False:
            yield from (reason for reason, names in _SHOWING.items() if names.fullmatch(key))
        # A state that we do not know counts as unpublished, since the other mistake would leak.
        if _STATE.fullmatch(key) and text and text not in _PUBLIC_STATES:
            yield f"{name} is {text[:40]}"
        if _AUDIENCE.fullmatch(key) and (who := _items(text)) and all(map(_STAFF_AUDIENCE.fullmatch, who)):
            yield "its audience is staff"
        if key in ("tags", "labels", "labelnames"):
            yield from (f"tagged {tag}" for tag in _items(text) if _TAG.fullmatch(tag))
        if key in ("usersegmentid", "usersegmentids") and value and text != "[]":
            yield "restricted to a user segment"
        if key == "if" and "visitor." in text:  # GitBook
            yield "shown only to some visitors"
        if (
            key == "build"
            and isinstance(value, dict)
            and _plain(str(value.get("render"))) in ("never", "link", "false")
        ):
            yield "Hugo makes no page of it"
        if key == "robots" and "noindex" in text:
            yield "unlisted (noindex)"
        if key in _CUSTOMER_CHANNELS and flag is not None:
            channels.append(flag)
        if isinstance(value, str | date):
            yield from _out_of_date(key, text)
    if channels and not any(channels):
        yield "not visible to customers"


def _out_of_date(key: str, text: str) -> Iterator[str]:
    starts = bool(re.fullmatch(r"publish(ed)?(at|on|date)?", key))
    if not starts and not re.fullmatch(r"expirydate|(deleted|archived|trashed)(at|on)?", key):
        return
    days = possible_days(text)
    closed = [(day > now().date()) == starts for day in days]
    if any(closed) and not all(closed):
        yield f"its date {text[:40]} may be past or still to come; write it as year-month-day"
    elif any(closed):
        day = text[:40] if days[1:] else days[0]
        yield f"not published until {day}" if starts else f"withdrawn on {day}"


def _plain(value: str) -> str:
    """As typed on any keyboard, with or without a full stop."""
    return unicodedata.normalize("NFKC", value).strip().casefold().removesuffix(".")


def _items(text: str) -> list[str]:
    return list(filter(None, map(_letters, re.split(r"[,;|/&]| and ", text))))


def _key(name: str) -> str:
    """Salesforce ends the name of a custom field with `__c`."""
    return re.sub(r"^(is|markedas)|flag$", "", _letters(re.sub(r"_c$", "", name)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", _plain(text))
