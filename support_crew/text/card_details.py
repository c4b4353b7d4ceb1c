"""Finds the expiry date and the security code that stand beside a card, in the plain copy that `masking` makes.

Three digits or a month could be anything. So the less that the words say of one, the closer to a card it must be.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

MASKS = {"date": "[expiry date]", "code": "[security code]"}
CARD, MASKED = "\1", "\2"
"""What stands in the text for each character of a card, and of a detail that is masked already."""

Place = Literal["anywhere", "near", "next"]
"""`near` is within reach of a card or of another of its details, and `next` is straight after one."""

_REACH = 160
_CLAUSE = 40

# A mask counts as the digits that it replaced, so that masking again finds nothing new.
_DIGIT = rf"[\d{MASKED}]"
_START = rf"(?<![\w$€£#+{MASKED}])(?<!{_DIGIT}[-./:])(?<![a-z]-)"
_END = (
    rf"(?![^\W_]|{MASKED}|[-./:]{_DIGIT}|,{_DIGIT}{{2}}(?![\d/])"
    r"| ?(?:[$€£%]|(?:usd|eur|euros?|gbp|chf|dollars?|dólares|pounds?|times|mal|veces|fois)\b))"
)
_ENDS_CLAUSE = rf"(?= {{0,4}}+(?:\Z|[^\w {MASKED}]|(?:and|und|y|et|thanks?|please|danke|bitte|gracias|merci)\b))"
_NO_MORE = rf"(?! (?!\d{{5}}\b){_DIGIT})"
"""As a phone number would have. A ZIP code may follow."""
_GAP = r"[ ,;|*_`\"'()\n>-]{1,8}+"

_MONTH, _YEAR = r"(?:0?[1-9]|1[0-2])", r"(?:20)?[2-4]\d"
_MONTH_NAME = (
    r"(?:jan|jän|ene|f[eé][bv]|m[aä]r|a[pbv]r|ma[yi]|jun|jul|jui|aug|ago|ao[uû]|sep|o[ck]t|nov|d[eéi][cz])[a-zéû]{0,7}+"
)
_PLAIN_DATE = rf"(?:{_MONTH} ?/ ?{_YEAR}|(?:0[1-9]|1[0-2])(?:-{_YEAR}|\.20[2-4]\d))"
_ANY_DATE = (
    rf"(?:{_MONTH}(?: ?[-/.|\\] ?| )(?:20)?\d\d|(?:0[1-9]|1[0-2])(?:20)?\d\d|20\d\d[-/]{_MONTH}"
    rf"|{_MONTH_NAME}[ .,/'\u2019-]{{0,3}}+(?:del? |of )?(?:20\d\d|\d\d(?!,? 20\d\d)))"
)
_WITH_A_DAY = r"(?:\d\d?[-/.]\d\d?[-/.](?:20)?\d\d|20\d\d-\d\d-\d\d)"
_CODE = r"(?P<code>\d{3,4}|\d(?:(?:, ?|[ -])\d){2,3})"
_BARE_CODE = r"(?P<code>\d{3}|(?!19|20)\d{4})"

_ONLY_A_CARDS_CODE = (
    r"(?:cv[vcn]2?(?:[.,](?= \d))?|c\.v\.[vc]\.?|ccv|cv2|card[ _-]?(?:security|verification)[ _-]?(?:code|value|number)"
    r"|kartenprüf(?:nummer|ziffer|wert|code)|cryptogramme(?: visuel)?)"
)
_BACK = r"(?:on (?:the )?back|(?:auf der )?rückseite|hinten|(?:al|del) (?:dorso|reverso)|de atrás|au (?:dos|verso))"
_CALLED_CODE = (
    rf"(?:{_ONLY_A_CARDS_CODE}|{_BACK}|csc|cid|cvd?|(?:security|sec\.?|verification|card)[ _-]?(?:code|number|no\.?)"
    r"|(?:[34]|three|four)[ -]digits?(?: code)?|(?:karten)?pr(?:ü|ue|u)f(?:nummer|ziffer|zahl|code|nr\.?)|kpn"
    r"|sicherheits(?:code|nummer)|(?:c[oó]d(?:igo|\.)?|clave|n[uú]mero) (?:de )?(?:seguridad|verificaci[oó]n)"
    r"|code (?:de )?(?:s[eé]curit[eé]|v[eé]rification)|crypto|(?:3|trois) chiffres|(?:3|tres) d[ií]gitos"
    r"|codice di sicurezza|c[oó]digo de seguran[cç]a|beveiligingscode|セキュリティコ-ド|安全码)"
)
_CALLED_EXPIRY = (
    r"(?:exp(?:ir[a-zéó]{1,6}+|y|\.)?|(?:valid|good)[ _-]?(?:thru|through|until|till?|to)|valid(?:ity)?"
    r"|g(?:ü|ue|u)ltig(?:keit)?(?:sdatum)?|ablauf(?:datum)?|verfall(?:s?datum)?|läuft"
    r"|caduc(?:a|idad|ó)|venc(?:e|imiento|ió)|vto\.?|cad\.?|v[aá]lid[ao] hasta|validez|vigencia"
    r"|validit[eé]|valable|valide|[eé]ch[eé]ance|runs out|end date|scadenza|validade|vervaldatum"
    r"|有効期限|有效期|mm ?/ ?(?:yy|jj|aa){1,2})"
)
_LEADS_TO = (
    r"(?>(?:[ *_`\"'\u2019#=:|>→\n-]|\([^()\n]{0,30}\)|[()]|(?:"
    r"is|s|was|are|of|on|in|at|end|the|my|card|date|code|number|no\.?|back"
    r"|for|that|this|it|one|should|be"
    r"|ist|lautet|bis|zum|im|am|ab|ende|der|meiner|karte"
    r"|es|son|el|en|de|la|mi|tarjeta|hasta|est|le|ma|carte|fin|jusqu|au|à|a"
    r")(?![a-z])){0,24})"
)
_JOINS = re.compile(
    r"(?:[ ,;:.|/*_`\"'=&()\n>-]|(?:and|with|the|its|my|und|mit|der|die|y|con|el|la|su|et|avec|le)\b){0,16}"
)
_OF_SOMETHING_ELSE = re.compile(
    r"(?:voucher|coupon|promo|offer|warranty|member|subscription|trial|plan\b|passport|licen[cs]e|gift|order|return"
    r"|gutschein|angebot|garant|\babo|mitglied|cup[oó]n|oferta|suscripci|regalo|offre|cadeau)"
    rf"(?:(?!card|karte|tarjeta|carte)[^\d\n,.;!?{CARD}{MASKED}]|(?<=gift )card)*\Z"
)
_ON_A_DAY = re.compile(r"\b(?:on|since|from|by|dated|am|vom|seit|el|del|desde|le|du|depuis) \Z")


class _Rule(NamedTuple):
    place: Place
    pattern: re.Pattern[str]
    unless_after: re.Pattern[str] | None = None


def _rule(place: Place, pattern: str, unless_after: re.Pattern[str] | None = None) -> _Rule:
    return _Rule(place, re.compile(pattern), unless_after)


def _called(label: str, value: str) -> str:
    return rf"(?<![^\W\d_]){label}{_LEADS_TO}(?<!\d){value}{_END}"


_THEN_A_CODE = rf"{_GAP}(?:{_CALLED_CODE}|code|c[oó]digo){_LEADS_TO}\d{{3}}"
_RULES = (
    _rule("anywhere", _called(_ONLY_A_CARDS_CODE, _CODE)),
    _rule("near", _called(_CALLED_CODE, _CODE)),
    _rule("near", rf"{_START}{_CODE} (?:(?:\(|the |(?:is|ist|es|est) \w{{2,3}} ){_CALLED_CODE}|{_BACK})(?![a-z])"),
    _rule("near", _called(_CALLED_EXPIRY, rf"(?P<date>{_ANY_DATE})"), _OF_SOMETHING_ELSE),
    _rule("near", rf"(?<![a-z])exp[a-z]{{0,7}}[ _-]?(?:month|year){_LEADS_TO}(?P<date>\d{{1,4}}){_END}"),
    _rule("near", rf"{_START}(?P<date>{_PLAIN_DATE})(?={_THEN_A_CODE}| \({_CALLED_EXPIRY})", _ON_A_DAY),
    _rule("near", rf"{_START}(?P<date>{_PLAIN_DATE})(?={_GAP}{CARD}++{_GAP}(?:{_CALLED_CODE}|\d{{3}}\b))", _ON_A_DAY),
    _rule("near", rf"{_START}(?P<date>{_PLAIN_DATE}){_GAP}{_BARE_CODE}{_END}{_ENDS_CLAUSE}", _ON_A_DAY),
    _rule("near", rf"(?<![^\n])(?P<date>{_PLAIN_DATE})(?= {{0,4}}(?:\n|\Z))"),
    _rule("near", rf"(?<![^\n])(?P<code>\d{{3}}){_GAP}(?P<date>{_PLAIN_DATE}){_END}"),
    _rule("next", _called(_CALLED_EXPIRY, rf"(?P<date>{_WITH_A_DAY})")),
    _rule("next", _called("(?:code|c[oó]digo|clave|security|sec|pin)", _CODE)),
    _rule("next", rf"{_START}(?P<code>\d{{3}}) is the code"),
    _rule("next", _called("year", rf"(?P<date>{_YEAR})")),
    _rule("next", _called("(?:date|datum|fecha|bis|hasta)", rf"(?P<date>{_PLAIN_DATE})")),
    _rule("next", rf"{_START}(?P<date>{_PLAIN_DATE}){_END}"),
    _rule("next", rf"{_START}(?P<date>{_MONTH}/\d\d){_GAP}(?P<code>\d{{3}}){_END}{_ENDS_CLAUSE}"),
    _rule("next", rf"{_START}(?P<date>{_ANY_DATE})(?={_THEN_A_CODE})"),
    _rule("next", rf"{_START}(?P<date>{_MONTH}[ /|:,.-]?{_YEAR})[ /|:,-]{{1,3}}(?P<code>\d{{3}}){_END}{_NO_MORE}"),
    _rule("next", rf"{_START}(?P<date>{_MONTH}[ |]{_YEAR})[ |]{_BARE_CODE}{_END}{_NO_MORE}"),
    _rule("next", rf"{_START}{_BARE_CODE}{_GAP}(?P<date>{_PLAIN_DATE}){_END}"),
    _rule("next", rf"{_START}(?P<code>\d{{3}}){_END}(?:{_ENDS_CLAUSE}|(?= {_CALLED_EXPIRY}))"),
    _rule("next", _called(_CALLED_EXPIRY, rf"(?P<date>{_ANY_DATE}){_GAP}{_BARE_CODE}{_ENDS_CLAUSE}")),
    _rule("next", _called(_CALLED_EXPIRY, rf"(?P<date>{_ANY_DATE}) (?P<code>\d{{3}})")),
)


class _Reading(NamedTuple):
    start: int
    end: int
    place: Place
    found: re.Match[str]


def find(text: str, cards: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, str]]:
    """Each detail's span and its mask. One that is found brings others within reach, and each is visited once."""
    beside = [*cards, *(found.span() for found in _RULES[0].pattern.finditer(text))]
    if not beside:
        return
    readings = sorted(_readings(text), key=lambda reading: reading.start)
    starts, taken = [reading.start for reading in readings], set[int]()
    while beside:
        start, end = beside.pop()
        for index in range(bisect_left(starts, start - _REACH), bisect_left(starts, end + _REACH)):
            reading = readings[index]
            if index not in taken and (reading.place != "next" or _is_next(text, end, reading)):
                taken.add(index)
                beside.append((reading.start, reading.end))
                yield from ((*reading.found.span(kind), MASKS[kind]) for kind in reading.found.groupdict())


def _readings(text: str) -> Iterator[_Reading]:
    for place, pattern, unless_after in _RULES:
        for found in pattern.finditer(text):
            if not (unless_after and unless_after.search(text, max(found.start() - _CLAUSE, 0), found.start())):
                yield _Reading(*found.span(), place, found)


def _is_next(text: str, end: int, reading: _Reading) -> bool:
    return end <= reading.start and bool(_JOINS.fullmatch(text, end, reading.start))
