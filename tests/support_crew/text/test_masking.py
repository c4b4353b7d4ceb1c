import json
import random
import re
import time
import uuid
from itertools import pairwise

import pytest

from support_crew.text.masking import mask_cards

TRIALS = 400
NETWORKS = {
    "Visa": ("4", [4, 4, 4, 4]),
    "Mastercard": ("53", [4, 4, 4, 4]),
    "Mastercard 2": ("2221", [4, 4, 4, 4]),
    "Amex": ("37", [4, 6, 5]),
    "Amex in fours": ("34", [4, 4, 4, 3]),
    "Diners": ("36", [4, 6, 4]),
    "Discover": ("6011", [4, 4, 4, 4]),
    "JCB": ("3530", [4, 4, 4, 4]),
    "UnionPay": ("62", [4, 4, 4, 4, 3]),
    "Maestro": ("6759", [4, 4, 4, 4]),
    "Mir": ("2200", [4, 4, 4, 4]),
    "RuPay": ("81", [4, 4, 4, 4]),
    "Troy": ("9792", [4, 4, 4, 4]),
}
SEPARATORS = ["", " ", "  ", "\u00a0", "\u202f", "\u3000", "-", "\u2011", "\uff0d", "\u30fc", ".", " - "]
ZEROS = "0\uff10\u0660\u06f0\u0966"
SETTINGS = [
    "{}",
    "promo code SV20 {}",
    "カード番号は{}です",
    "请退款到{}谢谢",
    "见https://shop.example/help然后退到{}",
    "**{}** or _this_",
    "_{}_",
    "| Ada | `{}` |",
    "Order 40012345\n{}\n40012346",
    "Please refund my orders.\n{}",
    "The card for this order is {}.",
    "See [it](https://shop.example/1) {}",
    "Call +44 20 7946 0958, {}",
    "9400 1118 9922 3197 4284 90 {}",
    "DE89 3704 0044 0532 0130 00 {}",
]


@pytest.fixture
def rng():
    return random.Random(0)


def digits(rng, length, start=""):
    return start + "".join(rng.choices("0123456789", k=length - len(start)))


def with_luhn(body):
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(body)))
    return f"{body}{-total % 10}"


def with_gs1(body):
    return f"{body}{-sum(int(digit) * (3 - place % 2 * 2) for place, digit in enumerate(reversed(body))) % 10}"


def in_fours(text, separator=" "):
    return separator.join(text[start : start + 4] for start in range(0, len(text), 4))


def card(rng, network):
    """As it might be written, and its mask."""
    start, sizes = NETWORKS[network]
    number, zero = with_luhn(digits(rng, sum(sizes) - 1, start)), ord(rng.choice(ZEROS))
    written = (chr(zero + int(digit)) for digit in number)
    groups = ["".join(next(written) for _ in range(size)) for size in sizes]
    return rng.choice(SEPARATORS).join(groups), f"[card ending {number[-4:]}]"


def order_list(rng):
    length = rng.randint(4, 20)
    return rng.choice(["\n", "\r\n", " ", ", ", ",", "\n- ", "\t"]).join(digits(rng, length) for _ in range(10))


def iban(rng):
    country, bank, length = rng.choice(
        [
            ("DE", "", 18),
            ("AT", "", 16),
            ("BE", "", 12),
            ("ES", "", 20),
            ("FR", "", 23),
            ("PL", "", 24),
            ("GB", "NWBK", 18),
        ]
    )
    account = digits(rng, length, bank)
    check = 98 - int("".join(str(int(each, 36)) for each in f"{account}{country}00")) % 97
    written = in_fours(f"{country}{check:02}{account}", rng.choice(["", " ", "\u00a0", "-"]))
    return rng.choice([written, written.lower()])


def parcel(rng):
    start, length = rng.choice(
        [("70", 20), ("03", 20), ("91", 20), ("94", 22), ("92", 26), ("4201000194", 30), ("42010001123493", 34)]
    )
    return in_fours(with_gs1(digits(rng, length - 1, start)), rng.choice(["", " ", "\u00a0"]))


def link(rng):
    form = rng.choice(
        ["https://a.example/o/{}", "[it](https://a.example/?id={}&b=1)", "a.example/注文/{}", "/orders/{}"]
    )
    return form.format(with_luhn(digits(rng, 15, "4")))


def phones(rng):
    form = rng.choice(
        ["+49 ### ########", "+37#############", "(4##) ###-####", "4###-####", "5### ####", "0# ## ## ## ##"]
    )
    return rng.choice(["\n", " ", ", "]).join(
        "".join(digits(rng, 1) if c == "#" else c for c in form) for _ in range(5)
    )


OTHERS = {
    "order lists": order_list,
    "short order lists": lambda rng: " ".join(digits(rng, 8, "4") for _ in range(rng.randint(2, 4))),
    "named lists of fours": lambda rng: f"orders {in_fours(digits(rng, 4 * rng.randint(4, 6)))}",
    "named long numbers": lambda rng: json.dumps({"paid": "card", "order_id": with_luhn(digits(rng, 15, "4"))}),
    "barcodes": lambda rng: with_gs1(digits(rng, 12, "4")),
    "GTINs": lambda rng: f"GTIN-14: {with_gs1(digits(rng, 13, '30'))}",
    "IMEIs": lambda rng: with_luhn(digits(rng, 14, rng.choice(["35", "86", "01", "49"]))),
    "links": link,
    "parcels": parcel,
    "IBANs": iban,
    "phone numbers": phones,
    "fractions": lambda rng: str(rng.random()),
    "UUIDs": lambda rng: str(uuid.UUID(f"abcd{with_luhn(digits(rng, 15, '4'))}{digits(rng, 12)}")),
    "hashes": lambda rng: f"0af3c9e{with_luhn(digits(rng, 15, '4'))}b77d01e2f",
}


@pytest.mark.parametrize(
    "number",
    [
        "4111111111111111",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111.1111.1111.1111",
        "4111 - 1111 - 1111 - 1111",
        "4111\u00a01111\u00a01111\u00a01111",
        "4111\u20131111\u20131111\u20131111",
        "4111 1111\r\n1111 1111",
        "4111\n1111\n1111\n1111",
        "41111111 11111111",
        "4111/1111/1111/1111",
        " ".join("4111111111111111"),
    ],
)
def test_a_card_is_masked_however_it_is_spaced(number):
    assert mask_cards(f"My card is {number}, thanks") == "My card is [card ending 1111], thanks"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("amex 3782 822463 10005", "amex [card ending 0005]"),
        ("order 1001 4242 4242 4242 4242", "order 1001 [card ending 4242]"),
        ("order 9401 4242 4242 4242 4242", "order 9401 [card ending 4242]"),
        ("+1 555 0100 4242 4242 4242 4242", "+1 555 0100 [card ending 4242]"),
        ("card:4242424242424242.", "card:[card ending 4242]."),
        ("promo code AT20 4111 1111 1111 1111", "promo code AT20 [card ending 1111]"),
        ("Visa 4222222222222", "Visa [card ending 2222]"),
        ("use 4111 1111\n> 1111 1111 please", "use [card ending 1111] please"),
        ("4111 1111 1111 1111 5555 5555 5555 4444", "[card ending 1111] [card ending 4444]"),
        (
            "4111111111111111, 5555555555554444, 4111111111111112",
            "[card ending 1111], [card ending 4444], 4111111111111112",
        ),
        ("my order: 4111111111111111 12/29", "my order: [card ending 1111] [expiry date]"),
        ("https://a.example/?card_number=4111111111111111", "https://a.example/?card_number=[card ending 1111]"),
        ("**4111** **1111** **1111** **1111**", "**[card ending 1111]**"),
    ],
)
def test_what_stands_beside_a_card_is_kept(text, masked):
    assert mask_cards(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "order 4111 1111 1111 1112",
        "Charged to my card: 40012345 40012346",
        "my card 45.99 12.50 30.00 19.99",
        "+44 20 7946 0958",
        "+49 151 23456787",
        "DE89 4111 1111 1111 1111 00",
        "9400 4111 1111 1111 1111 22",
        "IMEI 490154203237518",
        "order 411-1111111-111111",
        "on 2030-01-02 at 10.30",
        "parcel 9400111899223197428490",
    ],
)
def test_other_numbers_are_left_alone(text):
    assert mask_cards(text) == text


@pytest.mark.parametrize("network", NETWORKS)
def test_a_card_of_any_network_is_masked_and_nothing_around_it_changes(rng, network):
    for _ in range(TRIALS):
        (written, mask), setting = card(rng, network), rng.choice(SETTINGS)
        assert mask_cards(setting.format(written)) == setting.format(mask)


def test_a_mistyped_number_is_masked_where_the_words_say_that_it_pays_and_nowhere_else(rng):
    pays = [
        "I cannot remember. My card is {}.",
        "Credit card no. {} 12/29",
        "paid by Visa {}",
        "Meine Kreditkarte ist {}",
        "{} CVV 123",
    ]
    others = ["{}", "My gift card is {}", "My library card is {}", "I paid by card {}", '"card_id": "{}"']
    others += ["My card was charged and the reference is {}", "I have a voucher. The card is {}"]
    for _ in range(TRIALS):
        number = digits(rng, rng.choice([15, 16, 16, 17]), rng.choice(["4", "53", "6011"]))
        if any(with_luhn(number[: length - 1]) == number[:length] for length in range(12, 18)):
            continue
        written = rng.choice(["", " ", "-"]).join([number[:4], number[4:8], number[8:12], number[12:]])
        setting, other = rng.choice(pays), rng.choice(others).format(written)
        assert mask_cards(setting.format(written)) == mask_cards(setting.format(f"[card ending {number[-4:]}]"))
        assert mask_cards(other) == other


def test_a_card_split_anywhere_is_masked_in_a_sentence_about_a_card(rng):
    settings = ["The card I used was {}.", "I paid with my Visa, {}", "my card number's {}", "{} exp 12/29"]
    for _ in range(TRIALS):
        number, cuts = with_luhn(digits(rng, 15, "4")), sorted({rng.randint(5, 8), rng.randint(9, 11), 13})
        written = " ".join(number[start:end] for start, end in pairwise([0, *cuts, 16]))
        setting, other = rng.choice(settings), f"My card was charged for orders {written}"
        assert mask_cards(setting.format(written)) == mask_cards(setting.format(f"[card ending {number[-4:]}]"))
        assert mask_cards(other) == other


def test_json_stays_json_and_its_escapes_hide_no_card(rng):
    for _ in range(TRIALS):
        written, mask = card(rng, rng.choice(list(NETWORKS)))
        around = rng.choice(["é{}é", "Paid\n{}\n", "https://a.example/1\n{}", "C:\\{}"])
        assert json.loads(mask_cards(json.dumps([around.format(written)]))) == [around.format(mask)]


@pytest.mark.parametrize("kind", OTHERS)
def test_numbers_of_other_kinds_are_never_changed(rng, kind):
    for _ in range(TRIALS):
        text = rng.choice(["{}", "Here: {}.", "I paid by card. Where is\n{}\nThanks"]).format(OTHERS[kind](rng))
        assert mask_cards(text) == text


def test_what_a_card_paid_for_is_not_taken_for_the_card(rng):
    for _ in range(TRIALS):
        orders = "\n".join(digits(rng, 8) for _ in range(10))
        text = f"These went on my card:\n{rng.choice([orders, OTHERS['barcodes'](rng)])}"
        assert mask_cards(text) == text


def test_neighbouring_digits_hide_no_card_unless_together_they_make_a_parcel_number(rng):
    for _ in range(TRIALS):
        before, after = ("".join(rng.choices("0123456789 -.x", k=rng.randint(0, 12))) for _ in range(2))
        if not re.search(r"9[1-59]\d\d$", before):
            assert "1051 05" not in mask_cards(f"{before} 5105 1051 0510 5100 {after}")


def test_masking_again_changes_nothing(rng):
    words = ["card", "order", "orders", "12/29", "1001", "4111 1111", "1111 1111", "41111111", "11111111", "SV20"]
    words += ["cvv", "exp", "123", "code", "1229", "on"]
    makers = [
        *OTHERS.values(),
        *[lambda rng: card(rng, rng.choice(list(NETWORKS)))[0], lambda rng: rng.choice(words)] * 14,
    ]
    for _ in range(TRIALS):
        masked = mask_cards("".join(rng.choice(makers)(rng) + rng.choice([" ", "\n", ", ", "-", ""]) for _ in range(6)))
        assert mask_cards(masked) == masked


WITH_DETAILS = [
    "CARD exp <12/29> cvv {123}",
    "CARD <12/29> {123}",
    "CARD <12/29> {123} Ada Lovelace",
    "CARD {123} <12/29>",
    "CARD, <12/2029>, {1234}",
    "CARD,<12/29>,{123}",
    "CARD <1229> {123}",
    "CARD <12 29> {123}",
    "CARD|<12|2029>|{123}",
    "CARD/<12/29>/{123}",
    "CARD <12-29>",
    "CARD <12/29> {123} 90210",
    "CARD ex <12/29> cv {123}",
    "CARD, cvv, {123}",
    "CARD cvv {1 2 3}",
    "CARD security code {1, 2, 3}",
    "CARD cvv {1 2 3} <12/29>",
    "CARD exp <12/29>, security code {1-2-3-4}",
    "CARD runs out <12/29>. The CVV on the back of it should be {123}",
    "CARD, <12/29> is the expiry and {123} the cvv",
    "CARD scadenza <12/29> codice di sicurezza {123}",
    "CARD 有効期限 <12/29> セキュリティコード {123}",
    "CARD <12/19> {123}",
    "CARD expiry month <12> year <2029>, c.v.v. {123}",
    "CARD {123}",
    "CARD exp <12/29> {123} is all of it",
    "CARD exp<12/29> cvv{123}",
    "CARD EXP. <1229> CVV2: {123}",
    "CARD (exp: <3/29>, CVC #{012})",
    "CARD expiry <2029-12>, CID {1234}",
    "CARD, expiration date: <12/31/2029>",
    "CARD valid thru <12 / 29> and the code is {123}",
    "exp <12/29> CARD cvv {123}",
    "cvv {123}, exp <12/29>, CARD",
    "<12/29> {123} CARD",
    "<12/29> CARD cvv {123}",
    "CARD\nAda Lovelace\n<12/29>\n{123}",
    "CARD Ada Lovelace <12/29> cvc {123}",
    "Number: CARD\r\nName: Ada\r\nExpiry (MM/YY): <12/29>\r\n**Security code**: {123}\r\nOrder: 1001",
    "My card is CARD. It expires in <December 2029>, and the three digits on the back are {123}.",
    "CARD, and {123} is the CVV",
    "For my order use the card that expires <12/29>, CARD",
    "Karte CARD, gültig bis <12/29>, Prüfnummer {123}",
    "CARD Ablaufdatum: <12.2029> Sicherheitscode lautet {123}",
    "CARD läuft im <März 2029> ab, Kartenprüfnummer {123}",
    "Tarjeta CARD, fecha de caducidad <12/29>, código de seguridad {123}",
    "CARD vence en <diciembre de 2029> y el código es {123}",
    "Carte CARD, date d'expiration : <12/29>, cryptogramme : {123}",
    "CARD expire fin <12/29>, code de sécurité {123}",
    "CARD valable jusqu'au <12/29>, les 3 chiffres au dos : {123}",
    "CARD exp <\uff11\uff12\uff0f\uff12\uff19> cvv {\uff11\uff12\uff13}",
    '["card": "CARD", "exp_month": "<12>", "exp_year": "<2029>", "card_cvc": "{123}", "order": "1001"]',
    "CARD exp <12/29> cvv {123}, order 1001 of 12/28, $149",
]


@pytest.mark.parametrize("form", WITH_DETAILS)
@pytest.mark.parametrize("number", ["4111 1111 1111 1111", "4111111111111111", "[card ending 1111]"])
def test_the_expiry_date_and_the_security_code_go_with_the_card(form, number):
    masked = re.sub("{.*?}", "[security code]", re.sub("<.*?>", "[expiry date]", form))
    masked = masked.replace("CARD", "[card ending 1111]")
    assert mask_cards(re.sub("[<>{}]", "", form).replace("CARD", number)) == masked
    assert mask_cards(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("my card ending in 1111, security code 123", "my card ending in 1111, security code [security code]"),
        ("cvv 1 2 3", "cvv [security code]"),
        ("**** **** **** 1111 exp 12/29", "**** **** **** 1111 exp [expiry date]"),
        (
            "Sorry, the CVV is 123 and it expires 12/29",
            "Sorry, the CVV is [security code] and it expires [expiry date]",
        ),
    ],
)
def test_details_are_masked_without_the_whole_number(text, masked):
    assert mask_cards(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "CARD was charged on 12/29",
        "On 12/29 CARD was charged 149",
        "CARD, order 123",
        "CARD, steps 1 2 3",
        "CARD. The CVV for that order 1001 was refused",
        "order 123 CARD 1001",
        "CARD 12/29/2026",
        "CARD, 29.12.2026",
        "CARD 2026-12-29",
        "CARD 12.29",
        "CARD 149.00",
        "CARD, 149,00 €",
        "CARD, 149 dollars",
        "CARD $149",
        "CARD #123",
        "CARD 555 123 4567",
        "CARD 555-0100",
        "CARD\n123 Main Street",
        "CARD gave error code 402",
        "CARD, zip code 1010",
        "CARD. My voucher expires 12/29",
        "CARD. My gift card expires 12/29",
        "CARD am 12.10. belastet, Bestellung 4711",
        "CARD, commande 123 du 12/10",
        "CARD. I typed the CVV 100 times",
        "CARD, order 1001 CVV refused",
        "It expires 12/29, and the security code 1234 does not open the door",
        "CARD" + " and so on" * 20 + " it expires 12/29",
    ],
)
def test_ordinary_dates_and_numbers_beside_a_card_are_kept(text):
    text = text.replace("CARD", "[card ending 1111]")
    assert mask_cards(text) == text


@pytest.mark.parametrize("piece", ["12/29 123 ", "cvv ", "exp ( ", "[card ending 1111] ", "****", "123, "])
def test_time_grows_with_the_length_of_the_text(piece):
    def seconds(times):
        started = time.process_time()
        mask_cards(f"{piece * times} 4111 1111 1111 1111 {piece * times}")
        return time.process_time() - started

    assert seconds(2000) < 25 * max(seconds(250), 0.01)


def test_a_test_card_that_an_article_publishes_can_be_quoted():
    reply = "Try 4242424242424242, not 4111 1111 1111 1111."
    assert mask_cards(reply, published="Use 4242 4242 4242 4242.") == "Try 4242424242424242, not [card ending 1111]."
    article = "Use 4242 4242 4242 4242, 12/34 and CVC 123."
    assert mask_cards(article, published=article) == article
