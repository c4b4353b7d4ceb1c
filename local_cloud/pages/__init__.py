"""What the mailbox's page and Zendesk's share. Each part that is marked `data-live` keeps itself up to date."""

from collections.abc import Callable
from pathlib import Path
from string import Template

from local_cloud.loopback import Request, Response

FOLDER = Path(__file__).parent
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def serve(request: Request, route: Callable[[Request], Response]) -> Response:
    # Any page can make a browser post here, but the browser then says which page it was.
    if request.headers.get("origin") not in (None, f"http://{request.headers['host']}"):
        return Response.text(403, "This stand-in answers only to its own page.")
    if request.path == "/live.js":
        return Response(200, (FOLDER / "live.js").read_bytes(), {"content-type": "text/javascript"})
    response = route(request)
    response.headers |= {"cache-control": "no-store", "x-content-type-options": "nosniff"}
    return response


def render(name: str, **html: str) -> Response:
    page = _template("frame").substitute(title=name.capitalize(), body=_template(name).substitute(html))
    return Response(200, page.encode(), {"content-type": "text/html; charset=utf-8", "content-security-policy": POLICY})


def _template(name: str) -> Template:
    return Template((FOLDER / f"{name}.html").read_text(encoding="utf-8"))
