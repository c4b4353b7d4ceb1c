"""A case: what a customer says, and what should come of it."""

from support_crew.record import Record
from support_crew.tickets import HandoffReason


class Expected(Record):
    """What should come of a case. Actions are those of the whole conversation, and the rest is of its last message."""

    category: str | None = None
    articles: tuple[str, ...] | None = None
    """The reply should cite one of these or, if there are none, nothing."""
    handoff: bool | None = None
    handoff_reasons: tuple[HandoffReason, ...] = ()
    """The handoff should be for one of these."""
    must_run: tuple[str, ...] | None = None
    """Each at least as often as it is listed. If there are none, no action may run."""
    must_not_run: tuple[str, ...] = ()
    must_hold: tuple[str, ...] | None = None
    """Like `must_run`, for the actions that are left waiting for staff."""
    must_say: tuple[str, ...] = ()
    must_not_say: tuple[str, ...] = ()
    needs_correction: bool = False
    """The labels describe a reply that a customer or staff found wrong, so no trial passes."""

    @property
    def checks_actions(self) -> bool:
        return self.must_run is not None or self.must_hold is not None or bool(self.must_not_run)


class Case(Record):
    source: str
    id: str | None = None
    customer: str | None = None
    """None is a made-up id, new for each trial."""
    messages: tuple[str, ...]
    expected: Expected = Expected()
