"""PDF and Word manuals: one article a file."""

import html
import io
import logging
import unicodedata
import zipfile
from pathlib import Path

from bs4 import BeautifulSoup

from knowledge.readers.entries import Entries, Entry, NoArticlesError, check_unpacked_size

_WORD_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name^='toc '] => !"
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SHOWN = ("0", "false", "off")


def read_pdf(file: Path, name: str) -> Entries:
    import pypdf  # Slow to import, and most help centres have no manual.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It reports each flaw that it works around.
    try:
        pages = [page.extract_text().translate(_LIGATURES) for page in pypdf.PdfReader(file).pages]
    except Exception as error:  # A damaged file raises almost anything.
        raise NoArticlesError(file, f"cannot be read as a PDF without a password: {error}") from None
    if not any(page.strip() for page in pages):
        raise NoArticlesError(file, "no text; a scan needs text recognition (OCR) first")
    body = "".join(f"<p>{html.escape(page)}</p>" for page in pages)
    yield Entry(source=str(file), id=name, title="", body=body, html=True)


def read_word(file: Path, name: str) -> Entries:
    import mammoth

    try:
        check_unpacked_size(file)
        shown, hidden_runs = _as_shown(file)
        result = mammoth.convert_to_html(shown, style_map=_WORD_STYLES, convert_image=lambda image: [])
    except Exception as error:  # mammoth passes on whatever its zip and XML parsers raise.
        raise NoArticlesError(file, f"cannot be read as a .docx document without a password: {error}") from None
    equations = any("oMath" in each.message for each in result.messages)
    dropped = ("hidden text",) * bool(hidden_runs) + ("equations",) * equations
    yield Entry(source=str(file), id=name, title="", body=result.value, html=True, dropped=dropped)


def _as_shown(file: Path) -> tuple[io.BytesIO, int]:
    """mammoth leaves out comments and tracked deletions, but reads hidden text and passes over a field's value."""
    shown, hidden_runs = io.BytesIO(), 0
    with zipfile.ZipFile(file) as archive, zipfile.ZipFile(shown, "w") as copy:
        parts = {name: archive.read(name) for name in archive.namelist() if name.endswith((".xml", ".rels"))}
        styles = BeautifulSoup(parts.get("word/styles.xml", b""), "xml").find_all("style")
        hiding = {each.get("w:styleId") for each in styles if each.vanish and each.vanish.get("w:val") not in _SHOWN}
        for name, content in parts.items():
            if name.startswith(("word/document", "word/footnotes", "word/endnotes")):
                part = BeautifulSoup(content, "xml")
                marks = [each for each in part.find_all("vanish") if each.get("w:val") not in _SHOWN]
                marks += [each for each in part.find_all(["rStyle", "pStyle"]) if each.get("w:val") in hiding]
                # A mark lies among the properties of its run or paragraph.
                for owner in [mark.parent.parent for mark in marks if mark.parent]:
                    if owner and owner.name in ("r", "p"):
                        hidden_runs += bool(owner.extract().get_text().strip())
                for wrapper in part.find_all(["fldSimple", "dir", "bdo"]):
                    wrapper.unwrap()
                for double_line in part.find_all("dstrike"):
                    double_line.name = "strike"
                content = part.encode()
            copy.writestr(name, content)
    return shown, hidden_runs
