"""A PDF's page as Markdown. LiteParse finds its blocks, and its picture shows which of them can be trusted."""

import io
import math
import re
from collections.abc import Callable
from itertools import chain, pairwise

from liteparse.types import AnnotationRect, LayoutBlock, LayoutCell, ParsedPage, ScreenshotResult, TextItem, WordBox
from PIL import Image

from knowledge.readers.formats import pdf_drawings, pdf_marks
from knowledge.readers.formats.pdf_columns import as_rows, in_reading_order, missed_tables, text_lines
from knowledge.readers.formats.symbol_fonts import TICK, in_unicode
from knowledge.readers.markdown.code import fenced

DPI = 72
NO_TEXT = "no text; a scan needs text recognition (OCR) first"
LINE_END = "\ufdd0"
"""Stands for a hyphen at the end of a line, until the whole document is known."""

_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_WIDE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_BORDER = 3  # Points at a cell's edge, where its lines are drawn.
_UNMAPPED = "text in a font that cannot be read"


class Page:
    def __init__(self, page: ParsedPage, picture: ScreenshotResult, close_up: Callable[[], bytes]) -> None:
        self._page, self._items = page, page.text_items
        self._picture = Image.open(io.BytesIO(picture.image_bytes)).convert("L")
        self.losses: set[str] = set()
        """What was left out."""
        if not self._items and not picture.is_solid_fill:
            self.losses.add(NO_TEXT)
        self._rewritten = set(map(id, pdf_marks.raise_marks(page, close_up)))
        if any(pdf_marks.UNREAD in item.text for item in self._items):
            self.losses.add("a figure with a raised mark")
        self._struck, self._ticked = pdf_drawings.struck_out(page), pdf_drawings.after_tick_boxes(page)
        self._symbols = {
            ord(each): in_unicode(each, item.font_name or "")
            for item in self._items
            for each in re.findall("[\uf020-\uf0ff]", item.text)
        }
        # A file need not embed its Chinese, Japanese or Korean font, and this machine may have none to draw with.
        wide = [item for item in self._items if _WIDE.search(item.text) and item.fill_color != "ffffffff"]
        is_drawn = any(self._has_middle_ink(item) for item in wide)
        self._undrawn = set() if is_drawn else {id(word) for item in wide for word in _words(item)}
        self._in_list = False
        prose = (block for block in page.blocks or () if block.kind in ("paragraph", "heading"))
        self._missed_tables: dict[int, str] = {}
        """What stands in the place of each item of a table that LiteParse took for prose."""
        for run in missed_tables([self._items[place] for block in prose for place in block.text_item_indices]):
            items = [item for line in run for item in line]
            self._missed_tables |= dict.fromkeys(map(id, items), "")
            self._missed_tables[id(items[0])] = f"\n\n{self._table(as_rows(run), items)}\n\n"

    def blocks(self) -> list[str]:
        # Words from a font with no map are garbage, even those that happen to be letters.
        if self._page.complexity and self._page.complexity.is_garbled:
            self.losses.add(_UNMAPPED)
            return []
        return list(filter(str.strip, map(self._block, self._page.blocks or ())))

    def margins(self) -> list[str]:
        """Watermarks, and the lines that stand alone at its top and bottom."""
        texts = [block for block in self._page.blocks or () if block.bbox and block.text]
        texts.sort(key=lambda block: block.bbox.y if block.bbox else 0)
        ends = ([self._items[place] for place in block.text_item_indices] for block in (*texts[:1], *texts[-1:]))
        lines = [item for items in ends if len(text_lines(items)) == 1 for item in items]
        return [item.text for item in (*lines, *(item for item in self._items if round(item.rotation) % 90))]

    def _block(self, block: LayoutBlock) -> str:
        text = self._grid(block) if block.rows or block.header or block.lines else self._prose(block)
        text = text.translate(self._symbols)
        if _NO_LETTER.search(text):
            self.losses.add(_UNMAPPED)
            return ""
        return text

    def _prose(self, block: LayoutBlock) -> str:
        items, text = [self._items[place] for place in block.text_item_indices], block.text or ""
        if self._ticked.intersection(map(id, items)):
            self.losses.add("a list with drawn ticks")
            return ""
        if any(id(item) in self._missed_tables for item in items):
            self._in_list = False
            return " ".join(filter(None, (self._missed_tables.get(id(item), self._plain([item])) for item in items)))
        ordered = in_reading_order(items)
        if ordered == items and not self._unseen(items) and self._rewritten.isdisjoint(map(id, items)):
            text = _with_hyphens(_without_html(text), items)
        else:
            text = self._plain(ordered).removeprefix(_escaped(block.marker or "")).lstrip()
        if text and block.kind == "heading":
            text = f"{'#' * min((block.level or 1) + 1, 6)} {text}"
        elif text and block.kind == "list_item":
            marker = (block.marker or "").translate(self._symbols)
            if not re.fullmatch(r"\d+[.)]", marker):
                marker = f"- {marker}" if block.ordered or TICK.fullmatch(marker) else "-"
            text = f"{'    ' * (block.level or 0) * self._in_list}{marker} {text}"
        self._in_list = block.kind == "list_item" and (self._in_list or not block.level)
        return text

    def _plain(self, items: list[TextItem]) -> str:
        self.losses |= self._unseen(items)
        lines = (pdf_marks.joined([word for word in _words(item) if not self._why_unseen(word)]) for item in items)
        return _escaped(re.sub(r"(?<=\w)-\n(?=\w)", LINE_END, "\n".join(filter(None, lines))).replace("\n", " "))

    def _grid(self, block: LayoutBlock) -> str:
        self._in_list = False
        items = [item for item in self._items if block.bbox and _is_inside(item, block.bbox)]
        if block.lines:
            return self._plain(items) if self._unseen(items) else fenced("\n".join(block.lines), "")
        return self._table(self._cells([*filter(None, [block.header]), *(block.rows or ())], items), items)

    def _table(self, rows: list[list[str]] | None, items: list[TextItem]) -> str:
        """All of it or none, since a cell that is left blank would mean no."""
        unseen = self._unseen(items)
        if not rows or unseen:
            self.losses.add(f"a table with {min(unseen)}" if rows else "a table whose cells cannot be read")
            return ""
        texts = [[_without_html(cell).replace("|", r"\|") for cell in row] for row in rows]
        width = max(map(len, texts))
        lines = [texts[0] + [""] * (width - len(texts[0])), ["---"] * width, *texts[1:]]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _cells(self, rows: list[list[LayoutCell]], items: list[TextItem]) -> list[list[str]] | None:
        for cell in chain(*rows) if self._rewritten.intersection(map(id, items)) else ():
            if cell.text and not cell.bbox:
                return None
            own = [item for item in items if cell.bbox and _is_inside(item, cell.bbox)]
            if self._rewritten.intersection(map(id, own)):
                cell.text = self._plain(own)
        blanks = (cell.bbox for row in rows for cell in row if cell.bbox and not cell.text.strip())
        is_upright = 2 * sum(not round(item.rotation) % 360 for item in items) > len(items)
        if not is_upright or any(self._has_ink(blank, _BORDER) for blank in blanks):  # A tick may be a drawing.
            return None
        neighbours = (pair for row in rows for pair in pairwise(row))
        if all(self._is_parted(left.bbox, right.bbox, across=True) is not None for left, right in neighbours):
            self._fill_merged(rows[1:], across=True)
            self._fill_merged([list(column) for column in zip(*rows, strict=False)], across=False)
        elif len(lines := text_lines(sorted(items, key=lambda item: item.y))) != len(rows):
            # With no rules to go by, LiteParse may take a row with blanks for the second line of the row above.
            return as_rows(lines)
        return [[cell.text for cell in row] for row in rows]

    def _fill_merged(self, runs: list[list[LayoutCell]], *, across: bool) -> None:
        """Two cells are one where a line that parts their neighbours is missing. Each gets the text."""
        boundaries = list(zip(*(pairwise(run) for run in runs), strict=False))
        for pairs in (*boundaries, *reversed(boundaries)):
            parted = [self._is_parted(first.bbox, second.bbox, across) for first, second in pairs]
            for (first, second), is_parted in zip(pairs, parted, strict=True):
                if is_parted is False and any(parted) and None not in parted:
                    first.text, second.text = first.text or second.text, second.text or first.text

    def _is_parted(self, first: AnnotationRect | None, second: AnnotationRect | None, across: bool) -> bool | None:
        """None unless they touch, as the cells of a ruled table do."""
        if not first or not second or not first.width or not second.width:
            return None
        if across:
            gap = second.x - first.x - first.width
            edge = AnnotationRect(second.x - _BORDER, second.y + _BORDER, 2 * _BORDER, second.height - 2 * _BORDER)
        else:
            gap = second.y - first.y - first.height
            edge = AnnotationRect(second.x + _BORDER, second.y - _BORDER, second.width - 2 * _BORDER, 2 * _BORDER)
        return self._has_ink(edge, 0) if abs(gap) < 1 else None

    def _unseen(self, items: list[TextItem]) -> set[str]:
        return {reason for item in items for word in _words(item) if (reason := self._why_unseen(word))}

    def _why_unseen(self, word: WordBox | TextItem) -> str | None:
        if id(word) in self._struck:
            return "struck-out text"
        is_shown = not re.search(r"[^\W_]", word.text) or id(word) in self._undrawn or self._has_middle_ink(word)
        return None if is_shown else "white or covered text"

    def _has_middle_ink(self, word: WordBox | TextItem) -> bool:
        """Only the middle of its height is looked at, since lines of text overlap."""
        middle = AnnotationRect(word.x, word.y + word.height / 3, word.width, word.height / 3)
        return self._has_ink(middle, 0) is not False

    def _has_ink(self, box: AnnotationRect, inset: int) -> bool | None:
        """None if it is too small to tell."""
        scale = self._picture.width / self._page.width
        left, top = (math.ceil((edge + inset) * scale) for edge in (box.x, box.y))
        right, bottom = (math.floor((edge - inset) * scale) for edge in (box.x + box.width, box.y + box.height))
        if right - left < 2 or bottom <= top:
            return None
        return self._picture.crop((left, top, right, bottom)).getcolors(1) is None


def _words(item: TextItem) -> list[WordBox] | list[TextItem]:
    return item.words or [item]


def _is_inside(item: TextItem, box: AnnotationRect) -> bool:
    return 0 <= item.x + item.width / 2 - box.x <= box.width and 0 <= item.y + item.height / 2 - box.y <= box.height


def _with_hyphens(text: str, items: list[TextItem]) -> str:
    """LiteParse takes out one that ends a line, though it may belong to the word."""
    for above, below in pairwise(items):
        start, end = re.search(r"\b(\w+)-$", above.text), re.match(r"\w+", below.text)
        if start and end:
            text = re.sub(rf"\b{start[1]}{end[0]}\b", start[1] + LINE_END + end[0], text, count=1)
    return text


def _escaped(text: str) -> str:
    return re.sub(r"[\\*_`#\[<]", r"\\\g<0>", text)


def _without_html(markdown: str) -> str:
    """LiteParse escapes Markdown's marks, but not a tag. It writes two tags of its own."""
    markdown = re.sub(r"<(su[bp])>([^<>]*)</\1>", lambda found: found[2] + " " * found[2].isdecimal(), markdown)
    return re.sub(r"(`[^`]*`)|(?<!\\)<", lambda found: found[1] or "&lt;", markdown)
