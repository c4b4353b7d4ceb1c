"""The addresses that citations link to, for articles whose files give none."""

import re
from urllib.parse import quote

from knowledge.articles import Article, Reading
from knowledge.languages import as_tag
from knowledge.readers.translations import without_language

# Site generators serve these files at the address of their folder.
_FOLDER_PAGE = re.compile(r"(?:^|(?<=/))(?:_?index|README)$")


def with_links(reading: Reading, url_template: str | None) -> Reading:
    if not url_template:
        return reading
    return reading.but(articles=tuple(_linked(article, url_template) for article in reading.articles))


def missing_links(reading: Reading) -> str | None:
    """What to tell the user, if any article has no address."""
    unlinked = [article for article in reading.articles if not article.url]
    if not unlinked:
        return None
    return (
        f"{len(unlinked):,} of {len(reading.articles):,} articles have no address, so their citations will have no "
        'link. In crew.toml, set articles.url_template to one such as "https://help.example.com/articles/{id}". '
        f"For {unlinked[0].title!r}, {{id}} is {unlinked[0].id}."
    )


def _linked(article: Article, url_template: str) -> Article:
    own = article.url or _address(article, url_template)
    # Where neither the template nor a folder gives a translation's place on the site, the default version's is safer.
    translations = (
        each.but(url=each.url or (_address(each, url_template) if _has_own_page(each, url_template) else own))
        for each in article.translations
    )
    return article.but(url=own, translations=tuple(translations))


def _has_own_page(translation: Article, url_template: str) -> bool:
    return "{locale}" in url_template or as_tag(translation.id.partition("/")[0]) == translation.language


def _address(article: Article, url_template: str) -> str:
    name = without_language(article.id, article.language) if "{locale}" in url_template else article.id
    slug = "-".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", article.title.lower())))
    page = quote(_FOLDER_PAGE.sub("", name).lstrip("/"))
    return url_template.format(id=page, slug=quote(slug), locale=article.language.lower())
