"""Turns the pages of a listing into articles."""

import json
import re
from contextlib import suppress

import httpx
from bs4 import BeautifulSoup
from bs4.element import Stylesheet

from knowledge.articles import Article, Reading, Skipped
from knowledge.pulling.as_file import read_as_file
from knowledge.pulling.client import Download, NoPageError, SiteClient
from knowledge.pulling.listings import Listing
from knowledge.readers.conversion import one_line
from knowledge.readers.html.css import IMPORT_RULE
from knowledge.readers.markdown import front_matter
from knowledge.readers.translations import Version, join_versions
from support_crew.errors import SettingsError

PAGES_PER_REPORT = 25
MAX_IMPORT_DEPTH = 3
MEDIA_TYPES = ("text/html", "application/xhtml+xml", "text/markdown", "text/x-markdown", "text/plain")
# The readers make an id of the file's name, and a title too if the page has none.
FILE_NAME = "untitled"

_MARKDOWN_SUFFIX = re.compile(r"((?<=/)index(\.html)?)?\.mdx?$")
_LINK = re.compile(r"\[[^\[\]]*\]\([^()\s]*\)|<https?://[^<>\s]*>")


def read_pages(site: SiteClient, listing: Listing, locale: str | None) -> Reading:
    site.require_time(len(listing.pages) * site.delay_seconds)
    reader = _PageReader(site, listing)
    articles: dict[str, Article] = {}
    copies: dict[tuple[str, str], Article] = {}
    skipped, dropped = list(listing.skipped), list[Skipped]()
    # Sorted, so that the same copy is kept in whatever order the site lists them.
    for number, url in enumerate(sorted(listing.pages, key=str), 1):
        try:
            reading = reader.read(url)
        except NoPageError as error:
            reading = Reading(skipped=(Skipped(source=str(url), reason=str(error)),))
        skipped += reading.skipped
        dropped += reading.dropped
        for article in reading.articles:
            if _only_links(article.text):
                skipped.append(Skipped(source=str(url), reason="only a list of links"))
            elif (first := copies.setdefault((article.title, article.text), article)) is not article:
                skipped.append(Skipped(source=str(url), reason=f"a copy of {first.url}"))
            else:
                name = f"{article.id} {url}" if article.id in articles else article.id
                articles[name] = article.but(id=name)
        if number % PAGES_PER_REPORT == 0 or number == len(listing.pages):
            site.progress(f"Fetched {number:,} of {len(listing.pages):,} pages")
    joined, _ = join_versions([Version(each, str(each.url), each.id) for each in articles.values()], locale)
    return Reading(articles=tuple(joined), skipped=tuple(skipped), dropped=tuple(dropped))


class _PageReader:
    def __init__(self, site: SiteClient, listing: Listing) -> None:
        self._site, self._listing = site, listing
        self._style_sheets: dict[httpx.URL, str] = {}
        self._unread_sheets: set[str] = set()
        self._markdown_has_web_pages = False

    def read(self, url: httpx.URL) -> Reading:
        page = self._site.get(url, media_types=MEDIA_TYPES)
        if not self._listing.covers(page.url):
            raise NoPageError(f"leads out of the help centre, to {page.url.copy_with(query=None)}")
        # A page's Markdown is marked so only to keep search engines from listing both.
        if page.is_html and "noindex" in page.headers.get("X-Robots-Tag", "").lower():
            raise NoPageError("unlisted (noindex)")
        if not page.encoding and "\N{REPLACEMENT CHARACTER}" in page.text:
            raise NoPageError("not UTF-8, and it does not say what its encoding is")
        if page.is_html:
            cited, suffix, text = page.url, "html", self._whole_page(page, redirected=page.url != url)
        else:
            cited = self._web_page_of(page.url)
            suffix, text = "md", _with_address(page.text, cited)
        try:
            reading = read_as_file(text, f"{FILE_NAME}.{suffix}", str(url))
        except SettingsError as error:
            raise NoPageError(str(error).removeprefix(f"{url}: ")) from None
        name = _id(cited)
        articles = (
            article.but(
                id=name if len(reading.articles) == 1 or article.id == FILE_NAME else f"{name}#{article.id}",
                title=one_line(self._listing.pages[url] or name) if article.title == FILE_NAME else article.title,
            )
            for article in reading.articles
        )
        return reading.but(articles=tuple(articles))

    def _whole_page(self, page: Download, *, redirected: bool) -> str:
        """With its address, and with its style sheets, which say what text a visitor does not see."""
        document = BeautifulSoup(page.text, "lxml")
        if redirected and document.select_one("input[type=password i]"):
            raise NoPageError("leads to a sign-in page")
        for element in document.select("style, link[rel~=stylesheet i][href]"):
            if element.name == "link":
                css = self._style_sheet(str(element["href"]), page.url, MAX_IMPORT_DEPTH)
            else:
                css = self._with_imports(element.get_text(), page.url, MAX_IMPORT_DEPTH)
            content = Stylesheet(css.replace("</", "<\\/"))
            element.replace_with(document.new_tag("style", string=content, media=str(element.get("media", ""))))
        for element in document.select("link[rel=canonical i]"):
            element.extract()
        (document.head or document).insert(0, document.new_tag("link", rel="canonical", href=str(page.url)))
        return str(document)

    def _style_sheet(self, link: str, base: httpx.URL, depth: int) -> str:
        try:
            url = self._site.resolve(link, base)
            if url not in self._style_sheets:
                self._style_sheets[url] = ""
                sheet = self._site.get(url)
                self._style_sheets[url] = self._with_imports(sheet.text, sheet.url, depth - 1)
        except NoPageError as error:
            if link not in self._unread_sheets:
                self._unread_sheets.add(link)
                self._site.progress(f"Any text that the style sheet {one_line(link)} hides will be read: {error}")
            return ""
        return self._style_sheets[url]

    def _with_imports(self, css: str, base: httpx.URL, depth: int) -> str:
        links = dict.fromkeys(IMPORT_RULE.findall(css)) if depth else ()
        sheets = [*(self._style_sheet(link, base, depth) for link in links), IMPORT_RULE.sub("", css)]
        if sum(map(len, sheets)) > self._site.limits.page_bytes:
            raise SettingsError(f"{base}: its styles are over the limit of {self._site.limits.page_bytes:,} bytes")
        return "\n".join(sheets)

    def _web_page_of(self, url: httpx.URL) -> httpx.URL:
        """llms.txt lists `returns.md`, but customers should be sent to `returns`, on a site that has such pages."""
        web_page = httpx.URL(_MARKDOWN_SUFFIX.sub("", str(url)))
        if web_page != url and not self._markdown_has_web_pages:
            with suppress(NoPageError):
                self._markdown_has_web_pages = self._site.get(web_page).is_html
        return web_page if self._markdown_has_web_pages else url


def _with_address(markdown: str, url: httpx.URL) -> str:
    """Under the name that the readers prefer to any `url` of the page's own."""
    opening = front_matter.OPENING.match(markdown)
    if not opening:
        return f"---\nhtml_url: {json.dumps(str(url))}\n---\n{markdown}"
    sign = ":" if opening[1] == "---" else " ="
    return f"{opening[0]}html_url{sign} {json.dumps(str(url))}\n{markdown[opening.end() :]}"


def _id(url: httpx.URL) -> str:
    path = re.sub(r"(/index)?(\.html?)?(\.mdx?)?$", "", url.path.rstrip("/")).strip("/") or "index"
    return one_line(f"{path}?{url.query.decode()}" if url.query else path)


def _only_links(text: str) -> bool:
    """Such as a category's page, whose titles would compete with the articles that it lists."""
    rest, links = _LINK.subn("", re.sub(r"(?m)^#+ .*", "", text))
    return links >= 3 and len(re.findall(r"[^\W\d_]", rest)) < 3 * links
