import gzip
from datetime import timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from knowledge.pulling import fetch_articles
from knowledge.pulling.client import Limits
from knowledge.pulling.saved_copy import SavedCopy
from knowledge.readers import read_articles
from support_crew.errors import SettingsError, UnavailableError
from support_crew.record import now
from tests.kit.website import Answer, api, page, plain, redirect, website

RETURNS, DELIVERY = page("Returns", "You have 30 days."), page("Delivery", "It takes three days.")
ZENDESK = "/api/v2/help_center"
FIRST = "articles.json?page%5Bsize%5D=100"


@pytest.fixture
def site():
    with website() as site:
        yield site


@pytest.fixture
def elsewhere():
    with website() as other:
        yield other
        assert other.asked == []


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """A clock that moves only while the pull sleeps."""
    waits = []
    clock = SimpleNamespace(sleep=lambda seconds: seconds and waits.append(seconds), monotonic=lambda: sum(waits))
    monkeypatch.setattr("knowledge.pulling.client.time", clock)
    return waits


def fetch(site, path="", locale=None, **limits):
    return fetch_articles(site.address + path, locale, lambda _: None, Limits(**limits))


def ids(reading):
    return [article.id for article in reading.articles]


def reasons(site, reading):
    return {item.source.removeprefix(site.address): item.reason for item in reading.skipped}


def zendesk_article(site, number, **more):
    address = f"{site.address}/hc/articles/{number}"
    return {"id": number, "title": f"Title {number}", "body": f"<p>Text {number}</p>", "html_url": address, **more}


def test_zendesk_is_read_by_its_api_on_the_sites_own_host_without_drafts(site, elsewhere):
    one, two, draft = zendesk_article(site, 1), zendesk_article(site, 2), zendesk_article(site, 3, draft=True)
    second = f"{ZENDESK}/en-us/articles.json?page%5Bafter%5D=x"
    site.answers = {
        f"{ZENDESK}/locales.json": api(locales=["en-us"], default_locale="en-us"),
        f"{ZENDESK}/en-us/{FIRST}": api(
            articles=[one], meta={"has_more": True}, links={"next": elsewhere.address + second}
        ),
        second: api(articles=[one, two, draft], meta={"has_more": False}, links={"next": site.address + second}),
    }
    reading = fetch(site)
    assert [(each.id, each.text, each.url) for each in reading.articles] == [
        ("1", "Text 1", one["html_url"]),
        ("2", "Text 2", two["html_url"]),
    ]
    assert [item.reason for item in reading.skipped] == ["draft"]
    del site.answers[second]
    with pytest.raises(UnavailableError, match=r"stopped answering after 1 article\."):
        fetch(site)


@pytest.mark.parametrize(
    ("path", "locale", "asked"),
    [("", "de", "de"), ("/hc/de", "en", "en-us"), ("/hc/de/sections/7-Post", None, "de/sections/7")],
)
def test_zendesks_language_and_section_follow_the_setting_and_the_address(site, path, locale, asked):
    site.answers = {
        f"{ZENDESK}/locales.json": api(locales=["de", "en-gb", "en-us"], default_locale="en-us"),
        f"{ZENDESK}/{asked}/{FIRST}": api(articles=[zendesk_article(site, 1)], next_page=None),
    }
    assert ids(fetch(site, path, locale)) == ["1"]
    with pytest.raises(SettingsError, match="no language fr"):
        fetch(site, path, "fr")


@pytest.mark.parametrize(("path", "order"), [("", ["en-US", "de"]), ("/hc/de", ["de", "en-US"])])
def test_zendesk_gives_all_of_its_languages_and_the_copy_keeps_them_together(site, tmp_path, path, order):
    german = [zendesk_article(site, number, title=f"Titel {number}", locale="de") for number in (1, 2)]
    site.answers = {
        f"{ZENDESK}/locales.json": api(locales=["de", "en-us"], default_locale="en-us"),
        f"{ZENDESK}/en-us/{FIRST}": api(articles=[zendesk_article(site, 1, locale="en-us")]),
        f"{ZENDESK}/de/{FIRST}": api(articles=german),
    }
    assert len(SavedCopy(tmp_path).replace(fetch(site, path).articles).added) == 3
    saved = read_articles(tmp_path).articles
    assert [[version.language for version in article.versions] for article in saved] == [order, ["de"]]

    site.answers[f"{ZENDESK}/de/{FIRST}"] = api(articles=[german[0] | {"title": "Neu"}, german[1]])
    assert SavedCopy(tmp_path).replace(fetch(site, path).articles).changed == {"1" if path else "1 (de)": "Neu"}
    del site.answers[f"{ZENDESK}/{order[1].lower()}/{FIRST}"]
    with pytest.raises(UnavailableError, match=f"did not give the articles in {order[1].lower()}"):
        fetch(site, path)


def test_a_sites_pages_in_two_languages_are_versions_of_one_article(site, tmp_path):
    site.publish(
        {
            "/en/returns": page("Returns", "You can return it within thirty days."),
            "/de/returns": page("Rückgabe", "Sie können Artikel innerhalb von dreißig Tagen zurückgeben."),
        }
    )
    SavedCopy(tmp_path).replace(fetch(site).articles)
    [article] = read_articles(tmp_path).articles
    assert [each.url for each in article.versions] == [f"{site.address}/en/returns", f"{site.address}/de/returns"]


def test_llms_txt_leads_to_markdown_that_is_cited_by_its_web_page(site, elsewhere):
    links = ["returns.md", "/help/bare.md", "/help/llms-full.txt", "/help/more/llms.txt", elsewhere.address, "/blog"]
    site.publish({"/help/unlisted": DELIVERY})
    site.answers |= {
        "/help/llms.txt": plain("# Shop\n\n" + "".join(f"- [Listed]({link}): about it\n" for link in links)),
        "/help/bare.md": plain("It has no heading."),
        "/help/bare": page("Bare", "It has no heading."),
        "/help/returns.md": plain("---\ntitle: Returns\nurl: /x\n---\nSee [delivery](more/delivery)."),
        "/help/more/llms.txt": plain("- [Delivery](delivery)\n- [Back](../llms.txt)"),
        "/help/more/delivery": DELIVERY,
    }
    bare, delivery, returns = fetch(site, "/help").articles
    assert (bare.title, delivery.title, returns.id) == ("Listed", "Delivery", "help/returns")
    assert (returns.url, returns.text) == (f"{site.address}/help/returns", f"See [delivery]({delivery.url}).")
    assert not {"/blog", "/help/llms-full.txt", "/sitemap.xml"} & set(site.asked)


def test_markdown_with_no_web_page_is_cited_itself(site):
    site.answers = {"/llms.txt": plain("- [A](/a.md)"), "/a.md": plain("# A\n\nText.")}
    assert fetch(site).articles[0].url == f"{site.address}/a.md"


def test_sitemaps_are_found_by_robots_txt_nested_and_packed(site, elsewhere):
    packed = gzip.compress(gzip.compress(site.sitemap("/help/returns/", "/helpers", "/help/index.html").body.encode()))
    site.answers = {
        "/robots.txt": plain(f"Sitemap: {site.address}/all.xml\nSitemap: {elsewhere.address}/all.xml"),
        "/llms.txt": page("Home", "The site answers [any address](/help/returns/) with this."),
        "/all.xml": site.sitemap("/part.xml.gz", "/all.xml", f"{elsewhere.address}/part.xml", index=True),
        "/part.xml.gz": Answer(packed, "application/gzip", headers={"Content-Encoding": "gzip"}),
        "/help/returns/": RETURNS,
        "/help/index.html": DELIVERY,
        "/helpers": page("Helpers", "Not in the folder."),
    }
    assert ids(fetch(site, "/help")) == ["help", "help/returns"]
    assert len(fetch(site, "/all.xml").articles) == 3
    del site.answers["/part.xml.gz"]
    with pytest.raises(UnavailableError, match="this part of the sitemap cannot be read: HTTP 404"):
        fetch(site)


def test_each_page_that_is_no_article_is_skipped_with_its_reason(site, elsewhere):
    skipped = {
        "/away": (redirect(f"{elsewhere.address}/x"), "leads to another site"),
        "/mail": (redirect("mailto:help"), "not an address"),
        "/loop": (redirect("/loop"), "more than 5 redirects"),
        "/sneaks": (redirect("/private/a"), "robots.txt forbids it"),
        "/private/b": (DELIVERY, "robots.txt forbids it"),
        "/gone": (Answer(status=410), "HTTP 410"),
        "/members": (redirect("/login"), "sign-in page"),
        "/logo": (Answer(b"\x89PNG", "image/png"), "neither a web page nor Markdown"),
        "/unlisted": (Answer(DELIVERY.body, headers={"X-Robots-Tag": "noindex"}), "noindex"),
        "/same": (RETURNS, "a copy of"),
        "/topics": (
            page("Topics", '<a href="/a">One</a> <a href="/b">Two</a> <a href="/c">Three</a>'),
            "list of links",
        ),
        "/addresses": (
            page("Addresses", " ".join(f'<a href="https://a.example/{n}">https://a.example/{n}</a>' for n in "123")),
            "list of links",
        ),
        "/broken.md": (plain("---\ntitle: [\n---\nText"), "not YAML"),
    }
    site.publish({"/returns": RETURNS} | {path: answer for path, (answer, _) in skipped.items()})
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /priv*e/")
    site.answers["/login"] = page("Sign in", 'Welcome back. <input type="password">')
    reading = fetch(site)
    found = reasons(site, reading)
    assert ids(reading) == ["returns"]
    assert {path: found.get(path) for path, (_, reason) in skipped.items() if reason not in found.get(path, "")} == {}
    assert not any(path.startswith("/private") for path in site.asked)


def test_text_that_the_sites_style_sheets_hide_is_dropped(site, elsewhere):
    head = f'<link rel="stylesheet" href="/a.css?v=1"><link rel="stylesheet" href="{elsewhere.address}/b.css">'
    site.publish({f"/{name}": page(name, 'Shown. <span class="k">Code 42.</span>', head) for name in "ab"})
    site.answers["/a.css?v=1"] = Answer('@import "c.css"; p:after { content: "</style>" }', "text/css")
    site.answers["/c.css"] = Answer('@import "c.css"; p > .k { display: none }', "text/css")
    said = []
    reading = fetch_articles(site.address, None, said.append)
    assert sum("b.css hides will be read" in line for line in said) == 1
    assert ([article.text for article in reading.articles], len(reading.dropped)) == (["Shown."] * 2, 2)
    assert site.asked.count("/c.css") == 1


@pytest.mark.parametrize(
    ("encoding", "media_type", "head"),
    [
        ("utf-8", "text/html", ""),
        ("utf-16", "text/html", ""),
        ("cp1252", "text/html; charset=ISO-8859-1", ""),
        ("iso-8859-15", "text/html", '<meta charset="iso-8859-15">'),
        ("utf-8", "text/html; charset=nonsense", ""),
        ("cp1252", "text/html; charset=nonsense", '<meta charset="windows-1252">'),
    ],
)
def test_a_page_is_read_in_its_own_encoding(site, encoding, media_type, head):
    site.publish({"/a": Answer(page("Café", "It is 5 €.", head).body.encode(encoding), media_type)})
    assert [(each.title, each.text) for each in fetch(site).articles] == [("Café", "It is 5 €.")]


def test_a_page_in_an_encoding_that_it_does_not_name_is_skipped_and_not_garbled(site):
    site.publish({"/a": RETURNS, "/b": Answer(page("Café", "It is 5 €.").body.encode("cp1252"), "text/html")})
    reading = fetch(site)
    assert (len(reading.articles), ["not UTF-8" in each.reason for each in reading.skipped]) == (1, [True])


def test_pages_whose_paths_give_one_id_are_all_kept(site):
    site.publish({"/a": RETURNS, "/a.html": DELIVERY})
    assert len(set(ids(fetch(site)))) == 2


def test_retry_after_and_crawl_delay_are_waited_for(site, waits):
    later = format_datetime(now() + timedelta(seconds=200), usegmt=True)
    busy = [Answer(status=429, headers={"Retry-After": "7"}), Answer(status=503, headers={"Retry-After": later})]
    site.publish({"/returns": [*busy, RETURNS]})
    site.answers["/robots.txt"] = plain("User-agent: *\nCrawl-delay: 2")
    assert ids(fetch(site, "/sitemap.xml")) == ["returns"]
    assert waits == [2, 2, 7, pytest.approx(150, abs=50)]


@pytest.mark.parametrize(
    ("path", "answer", "error", "cause"),
    [
        ("/delivery", Answer(status=500), UnavailableError, "HTTP 500, after 4 attempts"),
        (
            "/delivery",
            Answer(status=429, headers={"Retry-After": "86400"}),
            UnavailableError,
            "asks for a wait of 86,400 s",
        ),
        ("/delivery", Answer("<p>Half", headers={"Content-Length": 999}), UnavailableError, "complete message body"),
        ("/delivery", Answer(gzip.compress(DELIVERY.body.encode())[:-20]), UnavailableError, "cut short"),
        ("/delivery", Answer(b"?", headers={"Content-Encoding": "br"}), UnavailableError, "not asked for"),
        ("/robots.txt", Answer(status=503), UnavailableError, "robots.txt: HTTP 503"),
        ("/robots.txt", plain("User-agent: *\nCrawl-delay: 700"), UnavailableError, "asks for 700 s between requests"),
        ("/robots.txt", plain("User-agent: *\nDisallow: /"), SettingsError, "robots.txt forbids it"),
        ("/sitemap.xml", Answer("<urlset><url><loc>/returns</loc></url>"), SettingsError, "not XML"),
        ("/sitemap.xml", Answer(status=404), SettingsError, "found no Zendesk API, and no llms.txt or sitemap"),
    ],
)
def test_a_site_that_fails_gives_an_error_and_never_a_part_of_its_articles(site, path, answer, error, cause):
    site.publish({"/returns": RETURNS, "/delivery": DELIVERY})
    site.answers[path] = answer
    with pytest.raises(error, match=cause):
        fetch(site)


def test_a_site_that_has_moved_says_where_to(site, elsewhere):
    site.answers["/robots.txt"] = redirect(f"{elsewhere.address}/robots.txt")
    with pytest.raises(SettingsError, match=f"{elsewhere.address}.*give that site's address"):
        fetch(site)


@pytest.mark.parametrize(
    ("limits", "error", "cause"),
    [
        ({"pages": 1}, SettingsError, "limit of 1 pages"),
        ({"listings": 0}, SettingsError, "limit of 0 sitemaps"),
        ({"listing_bytes": 50}, SettingsError, "sitemap.xml: larger than the limit of 50 bytes"),
        ({"page_bytes": 100_000}, SettingsError, "packed: larger than the limit of 100,000 bytes"),
        ({"total_bytes": 100_000}, SettingsError, "limit of 100,000 bytes in all"),
        ({"answer_seconds": -1}, UnavailableError, "took over the limit"),
    ],
)
def test_each_limit_stops_the_pull(site, limits, error, cause):
    packed = Answer(gzip.compress(b" " * 1_000_000), headers={"Content-Encoding": "gzip"})
    site.publish({"/returns": RETURNS, "/packed": packed})
    with pytest.raises(error, match=cause):
        fetch(site, **limits)
