"""The marks by which a record, row or page says that customers may not see it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from knowledge import staff_marks
from knowledge.readers.dates import possible_days
from knowledge.staff_marks import for_staff
from support_crew.errors import SettingsError
from support_crew.record import now

_YES = {"true", "yes", "y", "1", "x", "on", "checked", "\u2713", "\u2714", "\u2705"}
_NO = {"false", "no", "n", "0", "off", "unchecked"}
_STAFF = r"(internal|private|staff|agents?|employees?)"

# Names are compared by their letters alone, so that `is_draft`, `isDraft` and `Is draft?` are one.
_HIDING = re.compile(
    r"draft|hidden|hide|archived|unpublished|deleted|trashed|intrash|disabled"
    r"|headless|inactive|secret|wip|expired|retired|(not|donot)(publish(ed)?|visible)"
)
_RESTRICTING = re.compile(
    r"unlisted|restricted|noindex|(not|donot)public"
    r"|(hidden|hide)from(customers?|public|helpcent..)|(password)?protected|authenticated"
    r"|(login|signin|auth(entication)?)required|requires?(login|signin|auth(entication)?)"
)
_STAFF_FLAG = re.compile(
    rf"private|internal|confidential|staff|(for)?({_STAFF}|admins?|team)(use)?only|for{_STAFF}"
    rf"|internal(use|article|doc(ument)?|page)|{_STAFF}facing"
)
_OPENING = re.compile(r"public|forcustomers|(customer|public(ly)?)(facing|visible)|(visible|show)to(customers?|public)")
_SHOWING = {
    "draft": re.compile(r"publish(ed)?|live|approved"),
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
    r"|visibilitystatus"
)
_PUBLIC_STATES = {"published", "publish", "public", "live", "active", "online", "visible", "everyone", "new"}
_AUDIENCE = re.compile(
    r"(target|intended)?audiences?|access(level)?|(visible|available|restricted)(to|for)|(intended)?for|permissions?"
    r"|(allowed|required)?(roles|groups)|usersegment(name)?"
)
_CUSTOMERS = {"customer", "customers", "public", "everyone", "external"}
_SOME_READERS = re.compile(r"restricted|protected|authenticated|((logged|signed)in|registered)(users)?")
# What a team files an article under, and the other names that it may have.
_LABELS = re.compile(
    r"tags?|labels?|labelnames|categor(y|ies)|(category|section|folder|collection|space)(name)?|scope"
    r"|(article|content|doc(ument)?|page)?type|(data|security)?classification|sensitivity|confidentiality"
)
_OTHER_TITLES = re.compile(r"subtitle|linktitle|(sidebar|nav)(title|label)")
_STAFF_AUDIENCE = re.compile(rf"(for|only)?{_STAFF}+(use)?(only)?|admins?only")
_UNPUBLISHED = re.compile(
    rf"draft|unpublished|archived|inreview|wip|confidential|donotpublish|{_STAFF_AUDIENCE.pattern}"
)
_TAG = re.compile(r"draft|unpublished|donotpublish")
_TITLE_WORDS = r"(draft|wip|unpublished|do not publish)"
_TITLE = re.compile(rf"\[{_TITLE_WORDS}\]|(?<!\S)\({_TITLE_WORDS}\)|^{_TITLE_WORDS}(:| [-\u2013\u2014] )", re.I)
_STAFF_PREFIX = re.compile(rf"^\W*({_STAFF}|confidential)( use)?( only)?\W+", re.I)
_NESTS = ("metadata", "meta", "attributes", "fields", "properties", "params", "extra", "settings", "flags")


def why_withheld(values: Mapping[str, Any], source: str) -> str | None:
    return why_unpublished(values, source) or next(iter(restrictions(values)), None)


def why_unpublished(values: Mapping[str, Any], source: str) -> str | None:
    """It is for nobody, like a draft."""
    return next((reason for each in _with_nested(values) for reason in _reasons(each, source)), None)


def restrictions(values: Mapping[str, Any]) -> tuple[str, ...]:
    """It is for only some readers, such as staff."""
    return tuple(reason for each in _with_nested(values) for reason in _restrictions(each))


def why_title_withholds(title: str) -> str | None:
    found = _TITLE.search(title) or _TITLE.search(_STAFF_PREFIX.sub("", title))
    return f"its title says {next(filter(None, found.groups())).casefold()}" if found else None


def names_customers(values: Mapping[str, Any]) -> bool:
    return bool(_CUSTOMERS.intersection(map(_letters, _items(str(values.get("audience"))))))


def is_mark(name: str) -> bool:
    key = _key(name)
    kinds = (_HIDING, _RESTRICTING, _STAFF_FLAG, _STATE, _AUDIENCE)
    return is_showing_flag(name) or any(each.fullmatch(key) for each in kinds)


def is_plain_mark(name: str, value: str) -> bool:
    """Beyond doubt, unlike the `Status: Resolved` of a notice about an outage."""
    if _STATE.fullmatch(_key(name)) or _AUDIENCE.fullmatch(_key(name)):
        return is_unpublished_word(value) or _plain(value) == "published"
    if _LABELS.fullmatch(_key(name)):
        return any(map(staff_marks.is_stamp, _items(value)))
    return bool(_ALWAYS_FLAGS.fullmatch(_key(name))) and yes_or_no(value) is not None


def is_showing_flag(name: str) -> bool:
    return any(pattern.fullmatch(_key(name)) for pattern in (_OPENING, *_SHOWING.values()))


def is_unpublished_word(value: str) -> bool:
    return bool(_UNPUBLISHED.fullmatch(_letters(value)))


def yes_or_no(value: str) -> bool | None:
    value = _plain(value)
    return value in _YES if value in _YES | _NO else None


def _with_nested(values: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [values, *(nest for name in _NESTS if isinstance(nest := values.get(name), dict))]


def _reasons(values: Mapping[str, Any], source: str) -> Iterator[str]:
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
        is_state = _STATE.fullmatch(key) and not (
            _staff_mark(key, text, values) or _SOME_READERS.fullmatch(_letters(text))
        )
        if is_state and text and text not in _PUBLIC_STATES:
            yield f"{name} is {text[:40]}"
        if key in ("tags", "labels", "labelnames"):
            yield from (f"tagged {tag}" for tag in map(_letters, _items(text)) if _TAG.fullmatch(tag))
        render = value.get("render") if key == "build" and isinstance(value, dict) else ""
        if _plain(str(render)) in ("never", "link", "false"):
            yield "Hugo makes no page of it"
        if isinstance(value, str | date):
            yield from _out_of_date(key, text)


def _restrictions(values: Mapping[str, Any]) -> Iterator[str]:
    channels = []
    for name, value in values.items():
        key, text = _key(str(name)), "" if value is None else _plain(str(value))
        flag = yes_or_no(text)
        if evidence := _staff_mark(key, text, values):
            yield for_staff(evidence)
        if flag and _RESTRICTING.fullmatch(key):
            yield key if _ALWAYS_FLAGS.fullmatch(key) else f"marked {name}"
        if flag is False and _OPENING.fullmatch(key):
            yield "restricted"
        if (_AUDIENCE.fullmatch(key) or _STATE.fullmatch(key)) and _SOME_READERS.fullmatch(_letters(text)):
            yield f"{name} is {text[:40]}"
        if key in ("usersegmentid", "usersegmentids") and value and text != "[]":
            yield "restricted to a user segment"
        if key == "if" and "visitor." in text:  # GitBook
            yield "shown only to some visitors"
        if key == "robots" and "noindex" in text:
            yield "unlisted (noindex)"
        if key in _CUSTOMER_CHANNELS and flag is not None:
            channels.append(flag)
    if channels and not any(channels):
        yield "not visible to customers"
    elif not channels and "knowledgearticleid" in map(_key, map(str, values)):
        yield "only IsVisibleInPkb or IsVisibleInCsp would say who may read it; export that column too"


def _staff_mark(key: str, text: str, values: Mapping[str, Any]) -> str | None:
    if _STAFF_FLAG.fullmatch(key) and yes_or_no(text):
        return f"marked {key}"
    if _AUDIENCE.fullmatch(key) or _STATE.fullmatch(key):
        who = _items(text)
        is_staff = (staff_marks.is_audience(each) or _STAFF_AUDIENCE.fullmatch(_letters(each)) for each in who)
        return "its audience is staff" if who and all(is_staff) else None
    if _LABELS.fullmatch(key) and not names_customers(values):
        # A label may be a record, as in {"name": "Internal"}, or have a namespace, as in audience:internal.
        labels = (each for item in _items(text) for each in re.split("[:>]", item))
        return next((f"labelled {_letters(each)}" for each in labels if staff_marks.is_label(each)), None)
    if _OTHER_TITLES.fullmatch(key) and not names_customers(values) and staff_marks.is_labelled_title(text):
        return "its title says so"
    return None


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
    return list(filter(_letters, re.split(r"[,;|/&]| and ", text)))


def _key(name: str) -> str:
    """Salesforce ends the name of a custom field with `__c`."""
    return re.sub(r"^(is|markedas)|flag$", "", _letters(re.sub(r"_c$", "", name)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", _plain(text))
