"""Identifiers. Random ones come from the OS: every Runtime session may be restored from one snapshot."""

import hashlib
import json
import secrets

CLIENT_ID_PATTERN = r"^[A-Za-z0-9_-]{8,64}$"
DOCTORS_TICKET = "doctor-probe-"
"""How the ids of `doctor`'s own tickets begin."""


def random_id() -> str:
    """Sixteen hex digits, which is also the form of a span id."""
    return secrets.token_hex(8)


def own_turn_id(kind: str) -> str:
    return f"{kind}.{random_id()}"  # No client can choose an id with a dot.


def is_own_turn(turn_id: str) -> bool:
    """Whether the service opened the turn, and not a customer's request."""
    return "." in turn_id


def trace_id() -> str:
    return secrets.token_hex(16)


def digest(*parts: str) -> str:
    """Sixty-four hex digits, which suits Memory's actor and session ids and the Runtime's session id alike."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def customer_key(customer: str) -> str:
    return digest("customer", customer)


def name_key(name: str) -> str:
    """For an id or an address as staff might type it."""
    return digest("name", name.strip().casefold())


def memory_actor(customer_key: str, erasures: int) -> str:
    """A customer who has been erased starts again in Memory, as somebody else."""
    return digest("actor", customer_key, str(erasures)) if erasures else customer_key
