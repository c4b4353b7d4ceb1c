"""Every request of a pull goes through here, so that each stays on the site, within its rules and our limits."""

import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx
import webencodings
from bs4.dammit import EncodingDetector
from protego import Protego

from support_crew.errors import InternalError, SettingsError, UnavailableError
from support_crew.record import now
from support_crew.release import installed_release

AGENT = "support-crew"
ATTEMPTS = 4
MAX_REDIRECTS = 5
GZIP_MAGIC = b"\x1f\x8b"
UNPACKED_CHUNK_BYTES = 65_536


@dataclass(frozen=True)
class Limits:
    """docs/formats.md states them. Bytes are counted after decompression."""

    pages: int = 5_000
    listings: int = 250
    page_bytes: int = 10_000_000
    listing_bytes: int = 50_000_000
    total_bytes: int = 1_000_000_000
    silent_seconds: float = 30
    answer_seconds: float = 120
    retry_after_seconds: float = 300
    total_seconds: float = 3_600
    first_backoff_seconds: float = 1


class NoPageError(InternalError):
    """There is nothing here that a visitor may read. Unlike a failure, asking again would not change that."""


class OffSiteError(NoPageError):
    """The address, or a redirect from it, leads to another site."""


class DisallowedError(NoPageError):
    """robots.txt forbids it"""


class _BusyError(InternalError):
    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Download:
    url: httpx.URL
    """After redirects."""
    headers: httpx.Headers
    charset: str | None
    body: bytes

    @property
    def is_html(self) -> bool:
        return "html" in _media_type(self.headers)

    @property
    def encoding(self) -> webencodings.Encoding | None:
        """The one that it declares."""
        in_the_page = EncodingDetector.find_declared_encoding(self.body, is_html=self.is_html)
        return webencodings.lookup(self.charset or "") or webencodings.lookup(in_the_page or "")

    @property
    def text(self) -> str:
        return str(webencodings.decode(self.body, self.encoding or webencodings.UTF8)[0])


class SiteClient:
    def __init__(self, address: str, limits: Limits, progress: Callable[[str], None]) -> None:
        try:
            self.address = httpx.URL(address).copy_with(fragment=None)
        except httpx.InvalidURL as error:
            raise SettingsError(f"{address!r} is not an address: {error}") from None
        self.limits, self.progress, self.robots = limits, progress, Protego.parse("")
        self._client = httpx.Client(
            headers={"User-Agent": f"{AGENT}/{installed_release()}", "Accept-Encoding": "gzip"},
            timeout=limits.silent_seconds,
        )
        self._deadline = time.monotonic() + limits.total_seconds
        self._bytes = 0

    def close(self) -> None:
        self._client.close()

    def read_robots(self) -> None:
        self.progress(f"Reading {self.address}")
        try:
            self.robots = Protego.parse(self.get(self.address.join("/robots.txt")).text)
        except OffSiteError as error:
            raise SettingsError(
                f"{self.address}: its robots.txt {error}. If the help centre is there, give that site's address."
            ) from None
        except NoPageError:
            return  # Without one, everything is allowed.

    @property
    def delay_seconds(self) -> float:
        return self.robots.crawl_delay(AGENT) or 0

    def resolve(self, link: str, base: httpx.URL) -> httpx.URL:
        """The link as an address on this site."""
        try:
            url = base.join(link.strip()).copy_with(fragment=None, userinfo=b"")
            if url.scheme == "http" and self.address.scheme == "https":  # Sitemaps outlive a move to HTTPS.
                url = url.copy_with(scheme="https")
        except (httpx.InvalidURL, ValueError):
            raise NoPageError("not an address") from None
        if (url.scheme, url.netloc) != (self.address.scheme, self.address.netloc):
            raise OffSiteError(f"leads to another site, {url.copy_with(query=None)}")
        return url

    def get(self, url: httpx.URL, *, listing: bool = False, media_types: Collection[str] = ()) -> Download:
        limit = self.limits.listing_bytes if listing else self.limits.page_bytes
        url = self.resolve(str(url), self.address)
        for _ in range(MAX_REDIRECTS + 1):
            if not self.robots.can_fetch(str(url), AGENT):
                raise DisallowedError
            answer = self._request_with_retries(url, limit, media_types)
            if isinstance(answer, Download):
                return answer
            url = self.resolve(answer, url)
        raise NoPageError(f"more than {MAX_REDIRECTS} redirects")

    def _request_with_retries(self, url: httpx.URL, limit: int, media_types: Collection[str]) -> Download | str:
        wait = 0.0
        for attempt in range(ATTEMPTS):
            self._wait(max(wait, self.delay_seconds))
            try:
                return self._request(url, limit, media_types)
            except (httpx.InvalidURL, UnicodeError):
                raise NoPageError("redirects to something that is not an address") from None
            except (_BusyError, httpx.TransportError, zlib.error) as error:
                cause, asked = str(error) or type(error).__name__, getattr(error, "retry_after", 0)
            if asked > self.limits.retry_after_seconds:
                raise UnavailableError(f"{url}: {cause}, and it asks for a wait of {asked:,.0f} s. Try again then.")
            wait = max(asked, self.limits.first_backoff_seconds * 2**attempt)
            if attempt + 1 < ATTEMPTS:
                self.progress(f"{url}: {cause}. Trying again in {wait:.0f} s")
        raise UnavailableError(f"{url}: {cause}, after {ATTEMPTS} attempts.")

    def _request(self, url: httpx.URL, limit: int, media_types: Collection[str]) -> Download | str:
        """A page, or where it redirects to."""
        with self._client.stream("GET", url) as response:
            status = f"HTTP {response.status_code}"
            if response.has_redirect_location:
                return str(response.headers["Location"])
            if response.is_server_error or response.status_code in (408, 429):
                raise _BusyError(status, _retry_after(response.headers.get("Retry-After", "")))
            if response.status_code != 200:
                raise NoPageError(status)
            if media_types and _media_type(response.headers) not in media_types:
                raise NoPageError("neither a web page nor Markdown")
            return Download(url, response.headers, response.charset_encoding, self._body(response, limit))

    def _body(self, response: httpx.Response, limit: int) -> bytes:
        """Unpacked here, because httpx unpacks each chunk whole, however large it becomes."""
        if response.headers.get("Content-Encoding", "").lower() not in ("", "identity", "gzip", "x-gzip"):
            raise UnavailableError(f"{response.url}: it is compressed in a way that was not asked for.")
        body = self._collect(self._in_time(response), response.url, limit)
        for _ in range(2):  # A sitemap.xml.gz may be compressed again on its way.
            if body.startswith(GZIP_MAGIC):
                self._bytes -= len(body)
                body = self._collect(_gunzip(body), response.url, limit)
        return body

    def _in_time(self, response: httpx.Response) -> Iterator[bytes]:
        deadline = time.monotonic() + self.limits.answer_seconds
        for chunk in response.iter_raw():
            if time.monotonic() > deadline:
                raise UnavailableError(f"{response.url}: it took over the limit of {self.limits.answer_seconds:g} s.")
            yield chunk

    def _collect(self, chunks: Iterable[bytes], url: httpx.URL, limit: int) -> bytes:
        body = bytearray()
        for chunk in chunks:
            body += chunk
            self._bytes += len(chunk)
            if len(body) > limit:
                raise SettingsError(f"{url}: larger than the limit of {limit:,} bytes")
            if self._bytes > self.limits.total_bytes:
                raise SettingsError(f"{self.address}: more than the limit of {self.limits.total_bytes:,} bytes in all")
        return bytes(body)

    def _wait(self, seconds: float) -> None:
        self.require_time(seconds)
        time.sleep(seconds)

    def require_time(self, seconds: float) -> None:
        if time.monotonic() + seconds > self._deadline:
            delay = self.delay_seconds
            why = f" Its robots.txt asks for {delay:g} s between requests." if delay else ""
            raise UnavailableError(
                f"{self.address}: reading it takes more than the limit of {self.limits.total_seconds:,g} s.{why}"
            )


def _gunzip(packed: bytes) -> Iterator[bytes]:
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    while not unpacker.eof:
        chunk = unpacker.decompress(packed, UNPACKED_CHUNK_BYTES)
        if not chunk and not unpacker.eof:
            raise zlib.error("its compressed data is cut short")
        yield chunk
        packed = unpacker.unconsumed_tail


def _media_type(headers: httpx.Headers) -> str:
    return str(headers.get("Content-Type", "")).partition(";")[0].strip().lower()


def _retry_after(value: str) -> float:
    """Seconds, or a date."""
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(value)
        return (date.replace(tzinfo=date.tzinfo or UTC) - now()).total_seconds()
    return 0
