"""Reads a day however it was typed or a spreadsheet wrote it, without guessing between day and month."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y")
_WITH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SPREADSHEET_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)


def possible_days(text: str) -> list[date]:
    """Earliest first. `01/02/2026` gives two, and a date with only its year understood gives that year's ends."""
    text = text[:80]
    if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", text):
        return [_SPREADSHEET_EPOCH + timedelta(days=int(serial[1]))]
    if stamp := re.fullmatch(r"(\d{10})(\d{3})?(\.\d+)?", text):
        return [_UNIX_EPOCH + timedelta(seconds=int(stamp[1]))]
    parts = re.findall(r"\d+|[a-z]{3,}", re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1 \2 \3", text.casefold()))
    parts = [part for part in parts if not part.startswith(("mon", "tue", "wed", "thu", "fri", "sat", "sun"))]
    days = set()
    for layout in _ORDERS[:2] if re.match(r"\d+\.\d+\.\d{4}", text) else (*_ORDERS, *_WITH_NAMES):
        with suppress(ValueError):
            days.add(datetime.strptime(" ".join(parts[:3]), layout).replace(tzinfo=UTC).date())
    if not days and (year := re.search(r"(?<!\d)[12]\d{3}(?!\d)", text)):
        return [date(int(year[0]), 1, 1), date(int(year[0]), 12, 31)]
    return sorted(days)
