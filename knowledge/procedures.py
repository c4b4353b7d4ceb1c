"""Reads the procedures: what the team wrote for its staff, and has told the crew to follow."""

from pathlib import Path

from knowledge.articles import Article, Reading
from knowledge.index.language_detection import with_languages
from knowledge.links import with_links
from knowledge.readers import NOT_FOR_STAFF, read_articles
from support_crew.errors import SettingsError
from support_crew.settings.schema import Articles


def read_knowledge(source: Path, settings: Articles, folder: Path | None = None) -> Reading:
    """The articles are read by themselves, so that no setting for procedures can publish anything."""
    locale, folder = settings.locale, folder and folder.resolve()
    reading = Reading()
    if not settings.knowledge_base_id:
        if folder and source.resolve().is_relative_to(folder):
            raise SettingsError(f"{folder}: the procedures need a folder that does not hold the articles, {source}")
        reading = with_links(with_languages(read_articles(source, locale, without=folder)), settings.url_template)
        if settings.internal_as_procedures:
            internal = read_articles(source, locale, "for_staff", without=folder)
            others = {item.source for item in internal.skipped if item.reason == NOT_FOR_STAFF}
            reading = _with_procedures(
                reading.but(skipped=tuple(item for item in reading.skipped if item.source in others)),
                internal.but(skipped=tuple(item for item in internal.skipped if item.source not in others)),
            )
    if folder:
        listed = read_articles(folder, locale, "everything")
        if not listed.articles:
            raise SettingsError(f"{folder}: there are no procedures in it{listed.first_skipped()}")
        reading = _with_procedures(reading, listed)
    return reading


def _with_procedures(reading: Reading, found: Reading) -> Reading:
    taken = {each.id for each in (*reading.articles, *reading.procedures)}
    procedures = []
    for each in with_languages(found).articles:
        name = each.id
        while name in taken:  # An article and a procedure may well both be returns.md.
            name += "-procedure"
        taken.add(name)
        procedures.append(_without_links(each).but(id=name))
    return reading.but(
        procedures=(*reading.procedures, *procedures),
        skipped=(*reading.skipped, *found.skipped),
        dropped=(*reading.dropped, *found.dropped),
    )


def _without_links(procedure: Article) -> Article:
    return procedure.but(url=None, translations=tuple(map(_without_links, procedure.translations)))
