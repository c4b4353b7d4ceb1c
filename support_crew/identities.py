"""Customers who have not signed in. Their ids have prefixes that no token and no server may use."""

from support_crew import ids
from support_crew.tickets import User

GUEST, MAIL = "guest:", "mail:"
STAFF = "staff-directory:"
"""Before the ids of `auth.staff`, since two directories may give one id to two people."""
RESERVED = (GUEST, MAIL, STAFF)


def is_mail(customer: str) -> bool:
    return customer.startswith(MAIL)


def chat_guest(token: str) -> User:
    key = ids.digest("guest", token)[:32]
    return User(id=GUEST + key, name=f"Guest {key[:6]}", guest=True)


def server_guest(server: str, name: str) -> User:
    """Somebody whom one of the team's servers knows only by a name of its own, such as a phone number."""
    return User(id=GUEST + ids.digest("server", server, name)[:32], name=name, guest=True)


def mail_writer(arrival: str, address: str | None) -> User:
    """Of a mail whose From is not its writer. Anybody can give any address, so no two such mails share a guest."""
    key = ids.digest("writer", arrival)[:32]
    return User(id=GUEST + key, name=address or f"Guest {key[:6]}", guest=True)


def mail_sender(address: str, *, verified: bool) -> User:
    """Not the customer who signs in with the same address: a mailbox is easier to get into than a sign-in."""
    key = ids.digest("sender", address)[:32]
    if verified:
        return User(id=MAIL + key, name=address, email=address)
    return User(id=GUEST + key, name=address, guest=True)
