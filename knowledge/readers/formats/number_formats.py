"""Writes a number as a spreadsheet's format shows it, so that £4.50 is not read as 4.5."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|(?P<padding>\[[^\]]*\]|[_*].)'
    r"|(?P<general>(?i:general)|@)|(?P<digits>\.?[0#?][0#?,]*(?:\.[0#?]*)?,*)|(?P<mark>.)"
)
# Fractions, powers of ten and conditions. Such a number is given in full.
_UNSUPPORTED = re.compile(r"[0#?]/[\d#?]|[0#][Ee][+-]|\[[<>=]")
_EVERY_DIGIT = Context(prec=1000, rounding=ROUND_HALF_UP)


def format_number(value: float, number_format: str) -> str:
    sections: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer("General" if _UNSUPPORTED.search(number_format) else number_format):
        if token["mark"] == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    # They are for positive numbers, negative ones and zero. The second brings its own sign.
    chosen = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = sections[chosen]
    number = Decimal(f"{abs(value):.15g}") * (100 if any(token["mark"] == "%" for token in tokens) else 1)
    digits = iter(_digits(number, [token["digits"] for token in tokens if token["digits"]]))
    text = "".join(_written(token, number) if not token["digits"] else next(digits) for token in tokens)
    return ("-" if value < 0 and not chosen else "") + text.strip()


def _written(token: re.Match[str], number: Decimal) -> str:
    return f"{number:f}" if token["general"] else "" if token["padding"] else token[str(token.lastgroup)]


def _digits(number: Decimal, patterns: list[str]) -> list[str]:
    """A telephone number's format has several runs of digits, which are filled from the right."""
    if not patterns:
        return []
    pattern = "".join(patterns)
    whole, _, fraction = pattern.rstrip(",").partition(".")
    number /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    rounded = number.quantize(Decimal(10) ** -len(fraction), context=_EVERY_DIGIT)
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    text = before.lstrip("0").zfill(whole.count("0")) + (f".{after}" if after else "")
    runs = []
    for run in reversed(patterns[1:]):
        runs.append(text[-len(run) :])
        text = text[: -len(run)]
    return [text, *reversed(runs)]
