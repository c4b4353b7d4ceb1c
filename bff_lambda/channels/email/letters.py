"""The letter in which a ticket's message is mailed."""

import re

from bff_lambda.channels.email import references
from bff_lambda.channels.email.authors import leads_back
from bff_lambda.channels.email.rendering import literal
from bff_lambda.channels.email.subjects import reply_subject
from bff_lambda.channels.email.writing import Letter
from support_crew import ids
from support_crew.settings.schema import Settings
from support_crew.text.words import filled, words_for
from support_crew.tickets import Message, Ticket


def letter_of(settings: Settings, ticket: Ticket, message: Message, reference: str) -> Letter:
    """A chat's own words are not its subject, as a guest chooses both those and the address."""
    address, company, thread = settings.email.address or "", settings.company.name, ticket.thread
    words = words_for(settings, ticket.language)
    said = {name: filled(text, company=company) for name, text in words.mail.items()}
    to = ticket.address or ""
    answered = thread.message_id if thread else None
    root = references.as_message_id(ids.digest("thread", ticket.id)[:32], address)  # It keeps a chat's mails together.
    earlier = thread.references if thread else [root]
    return Letter(
        sender=address,
        sender_name=company,
        to="" if leads_back(to, settings.email) else to,  # Which cannot be sent, so staff are told.
        reply_to=references.reply_address(reference, address),
        subject=reply_subject(thread.subject) if thread and thread.subject else said["subject"],
        in_reply_to=answered,
        references=(*earlier, references.as_message_id(reference, address), *filter(None, [answered])),
        markdown=_as_markdown(message),
        receipts=tuple(receipt.text for receipt in message.receipts),
        sources=tuple((citation.title, citation.url) for citation in message.citations),
        receipts_heading=said["receipts"],
        sources_heading=said["sources"],
        footer=said["by_crew" if message.role == "crew" else "by_staff"],
        language=ticket.language or words.language,
        automatic=message.role != "staff",
        at=message.at,
    )


def _as_markdown(message: Message) -> str:
    """Code names requests by their summaries, which can hold what the customer typed."""
    written = message.confirmation.preface if message.confirmation else message.text * (message.role != "notice")
    by_code = message.text.removeprefix(written)
    return written + re.sub(r"(?m)^• .*", lambda line: literal(line[0]), by_code)
