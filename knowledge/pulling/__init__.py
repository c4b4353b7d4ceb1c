"""Copies a help centre from its address. Only `init` and `articles pull` use this: a deploy never fetches."""

from collections.abc import Callable
from contextlib import closing

from knowledge.articles import Reading
from knowledge.pulling import listings, pages, zendesk
from knowledge.pulling.client import Limits, SiteClient
from support_crew.errors import SettingsError


def fetch_articles(
    address: str, locale: str | None, progress: Callable[[str], None], limits: Limits | None = None
) -> Reading:
    """All of the site's articles, or an error. It never returns those that it had when the site stopped answering."""
    with closing(SiteClient(address, limits or Limits(), progress)) as site:
        site.read_robots()
        reading = zendesk.read_help_centre(site, locale) or pages.read_pages(site, listings.find_pages(site), locale)
    if not reading.articles:
        raise SettingsError(f"{address}: there are no published articles{reading.first_skipped()}")
    return reading
