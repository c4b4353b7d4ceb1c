"""A refund whose payment service does what files in a folder tell it to, and keeps its ledger there."""

import sys
import time
from decimal import Decimal
from pathlib import Path

from support_crew.tools import Context, Limit, Plan, Receipt, Refusal, action, tool


@tool()
def quit_abruptly(context: Context) -> str:
    """Exit."""
    sys.exit()


@tool()
def refuse_at_length(context: Context) -> str:
    """Refuse."""
    raise Refusal("No. " * 150_000)


def plan(context: Context, item: str, price: float) -> Plan:
    above = Decimal(Path(context.settings["folder"], "approve_above").read_text())
    limit = Limit(on="order", amount=Decimal(price), approve_above=above)
    return Plan(key=[item], summary=f"Refund ${price:.2f} for the {item}", limit=limit)


@action(plan=plan)
def refund(context: Context, item: str, price: float) -> object:
    """Refund an item."""
    folder = Path(context.settings["folder"])
    if (folder / "mood").read_text() == "refuses":
        raise Refusal("The account is frozen.")
    with (folder / "ledger").open("a") as ledger:
        print(item, file=ledger)
    while (mood := (folder / "mood").read_text()) == "slow":
        time.sleep(0.05)
    if mood == "crashes":
        raise ConnectionResetError
    if receipt := (folder / "receipt").read_text():
        return Receipt(receipt)
    return b"\xff" if mood == "returns bytes" else "Paid."
