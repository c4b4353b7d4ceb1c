"""What a site's component shows a reader. Every theme has its own, so they are known by their arguments' names."""

import html
import re
from pathlib import PurePosixPath

from knowledge.readers.generators.tags import SiteTag
from knowledge.readers.html.tree import name_words

_CALLOUTS = (
    *("note", "tip", "info", "important", "warning", "caution", "danger", "error", "success", "attention"),
    *("deprecated", "beta"),
)
_TITLE = ("title", "label", "header", "heading", "summary", "question", "tabname", "tabtitle", "caption", "h2")
_TEXT = ("content", "text", "description", "subtitle", "answer", "message", "body")
_ADDRESS = ("href", "url", "link", "to")
# These have their title as `name`, or as their first argument.
_NAMED = {
    "tab",
    "details",
    "expand",
    "accordion",
    "collapse",
    "spoiler",
    "step",
    "field",
    "parameter",
    "param",
    "option",
    "response",
}
_VIDEO_SITES = {"youtube": "https://www.youtube.com/watch?v=", "vimeo": "https://vimeo.com/"}
_PICTURES = {"img", "image", "figure", "icon", "screenshot", "picture", "svg"}


def title(tag: SiteTag) -> str:
    words = _words(tag)
    if words & _PICTURES:
        return tag.named.get("caption", "")
    if found := _first(tag, _TITLE) or (_phrase(tag) if tag.closer else ""):
        return found
    if words & _NAMED and (found := _first(tag, ("name", "value", "path", "query", "body", "status")) or _unnamed(tag)):
        return found
    if tag.name == "update" and "date" in tag.named:
        return tag.named["date"]
    if "method" in tag.named and "path" in tag.named:
        return f"{tag.named['method'].upper()} {tag.named['path']}"
    kinds = [tag.named.get(name, "") for name in ("type", "style", "variant", "kind", "color", "level", "context")]
    kind = next((kind for kind in (*kinds, _unnamed(tag), *sorted(words)) if kind.lower() in _CALLOUTS), "")
    return kind.capitalize() if tag.closer or text(tag) else ""


def text(tag: SiteTag) -> str:
    """The words that it is given as an argument."""
    if tag.name.lower() in ("kbd", "badge", "label", "tooltip") and tag.positional:
        return tag.positional[0]
    found = _first(tag, _TEXT) or ("" if tag.closer else _phrase(tag))
    return "" if "field" in _words(tag) and found == tag.named.get("body") else found


def address(tag: SiteTag) -> str:
    words = _words(tag)
    if words & _PICTURES or tag.name.startswith(("swagger", "openapi", "content-ref")):
        return ""
    if found := _first(tag, (*_ADDRESS, "src")):
        return found
    site, video = _VIDEO_SITES.get(tag.name.lower()), _first(tag, ("id", "videoid")) or _unnamed(tag)
    if re.match(r"https?://", video):
        return video
    return f"{site}{video}" if site and video else ""


def attributes(tag: SiteTag) -> str:
    """As HTML, with its name as a class, so that `<StaffOnly>` is hidden as `<div class="staff-only">` would be."""
    values = {name: value for name, value in tag.named.items() if re.fullmatch(r"[a-z][\w-]*", name)}
    name = "-".join(name_words(tag.name)) if tag.name[:1].isupper() or tag.syntax != "jsx" else ""
    values["class"] = f"{name} {values.get('class', '')}".strip()
    return "".join(f' {name}="{html.escape(" ".join(value.split()))}"' for name, value in values.items())


def _words(tag: SiteTag) -> set[str]:
    """Jekyll's components are files, as in `include note.html`."""
    return set(name_words(PurePosixPath(_unnamed(tag)).stem if tag.name == "include" else tag.name))


def _first(tag: SiteTag, names: tuple[str, ...]) -> str:
    return next((tag.named[name] for name in names if tag.named.get(name, "") not in ("", "true", "false")), "")


def _phrase(tag: SiteTag) -> str:
    """An unnamed argument of several words is for the reader, unless it is a file's name or describes a picture."""
    if _words(tag) & _PICTURES:
        return ""
    return next((each for each in tag.positional if " " in each and not re.search(r"\.[a-z]{2,4}$", each)), "")


def _unnamed(tag: SiteTag) -> str:
    return next(iter(tag.positional), "")
