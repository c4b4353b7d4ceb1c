"""What a help centre is, whatever it was exported from."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from support_crew.record import Record
from support_crew.text.terminal import counted

WebAddress = Annotated[str, Field(pattern=r"^https?://\S+$")]


class Article(Record):
    id: str
    title: str
    url: WebAddress | None = None
    text: str
    """Markdown that is fit to quote to a customer."""
    questions: tuple[str, ...] = ()
    """Ways in which customers ask for this article."""
    language: str = ""
    """A BCP 47 tag. Empty if no file declares it and it has not been detected yet."""
    translation_key: str = ""
    """A name that its source gives to all of its versions."""
    translations: tuple["Article", ...] = ()
    """The versions in other languages. The article itself is the default one, and its id stands for all."""

    @property
    def versions(self) -> tuple["Article", ...]:
        return (self, *self.translations)


class Skipped(Record):
    source: str
    reason: str


class Reading(Record):
    articles: tuple[Article, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    dropped: tuple[Skipped, ...] = ()
    """One for each article that lost a part, such as hidden text."""
    procedures: tuple[Article, ...] = ()
    """For the agents to follow. No customer may see one."""

    def languages(self) -> dict[str, int]:
        """How many articles each has, the commonest first."""
        versions = (each for article in (*self.articles, *self.procedures) for each in article.versions)
        return dict(Counter(each.language for each in versions).most_common())

    def first_skipped(self) -> str:
        return "".join(f"\n  skipped {item.source}: {item.reason}" for item in self.skipped[:5])

    def summary(self) -> str:
        parts = f", {len(self.dropped):,} with hidden or unpublished parts dropped" if self.dropped else ""
        procedures = f" and {counted(len(self.procedures), 'procedure')}" if self.procedures else ""
        return f"{len(self.articles):,} read{procedures}, {len(self.skipped):,} skipped{parts}"
