from email.message import EmailMessage

import pytest

from bff_lambda.mail import incoming
from bff_lambda.mail.reading import read


def message_of(subject="A question", text="Hello", file=None):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ann@example.com", subject
    mail.set_content(text)
    if file:
        kind, name = file
        mail.add_attachment(b"Subject: Bytes", *kind.split("/"), filename=name)
    return incoming.of(read(mail.as_bytes()))[0]


@pytest.mark.parametrize("text", ["", "Thanks"])
def test_a_question_that_was_typed_into_the_subject_is_kept_whole(text):
    subject = "word " * 80 + "so where is my order?"
    assert message_of(subject, text).text == f"{subject}\n\n{text}".strip()


def test_a_card_number_is_masked_where_a_long_subject_is_cut():
    message = message_of("word " * 47 + "4111 1111 1111 1111 was declined")
    assert "4111" not in message.model_dump_json()


@pytest.mark.parametrize(
    ("kind", "name", "kept_as"),
    [
        ("image/png", "Outlook-k3j2h1", "Outlook-k3j2h1.png"),
        ("image/jpeg", "photo.jfif", "photo.jfif.jpeg"),
        ("image/jpeg", "photo.JPG", "photo.JPG"),
        ("image/png", "png", "png.png"),
        ("message/rfc822", "Your order from shop.com", "Your order from shop.com.eml"),
        ("application/octet-stream", "setup.exe", None),
    ],
)
def test_a_file_whose_name_has_no_ending_is_kept_by_its_type(kind, name, kept_as):
    [file] = message_of(file=(kind, name)).attachments
    assert (None if file.refused else file.name) == kept_as


@pytest.mark.parametrize(("subject", "text"), [("Is this torn?", "Is this torn?"), ("Re: My tent", "tent.pdf")])
def test_a_mail_with_only_a_file_says_its_subject_unless_that_is_an_earlier_mails(subject, text):
    assert message_of(subject, "", ("application/pdf", "tent.pdf")).text == text
