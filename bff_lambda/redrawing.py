"""Draws the copy of an image, in a process of its own whose memory and time the kernel limits.

A small file can unpack to any size, and not only by its pixels: a progressive JPEG's coefficients, a PNG's rows and
EXIF tags that share their bytes do so too. So no reading of its header would bound what an image takes.
"""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from support_crew import pictures

if TYPE_CHECKING:  # The function's own process is spared its load time.
    from PIL.Image import Image

MAX_MEMORY_BYTES = 300 * 2**20
"""With the API and a message's files, less than half of the API's function."""
MAX_CPU_SECONDS = 5
"""A mail's twenty images fit in its function's time."""
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_HEIF = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
"""From the fifth byte. A video has `ftyp` there too."""


def redrawn(data: bytes) -> list[bytes]:
    """JPEGs of the whole and then of a long image's parts. Nothing if it is no image, is broken or needs too much."""
    if not (data.startswith(_SIGNATURES) or data.startswith(_HEIF, 4)):
        return []
    environ = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}  # Lambda adds the bundle to the path by itself.
    command = [sys.executable, "-P", "-m", __name__]
    drawn = subprocess.run(command, input=data, stdout=subprocess.PIPE, env=environ, check=False)
    return pictures.split(drawn.stdout) if drawn.returncode == 0 else []


def _draw(data: bytes) -> list[bytes]:
    """Upright. Of an animation, the first frame."""
    from PIL import ImageOps

    image = _open(data)
    across, spans = pictures.cuts(*sorted(image.size))
    scale = across / min(image.size) if spans else pictures.SIDE / max(image.size)
    image.draft("RGB", (int(image.width * scale) or 1, int(image.height * scale) or 1))
    image = image.convert("RGBA") if image.mode not in ("RGB", "RGBA") else image
    parts = []
    if spans:
        ImageOps.exif_transpose(image, in_place=True)
        parts = [_jpeg(part) for part in _cut(image, across, spans)]
    longest = spans[-1][1] if spans else pictures.SIDE  # People must be able to read a long one too.
    image.thumbnail((longest, longest))
    return [_jpeg(ImageOps.exif_transpose(image)), *parts]


def _open(data: bytes) -> "Image":
    from PIL import Image

    if data.startswith(_SIGNATURES):
        return Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP"))
    import pillow_heif

    pillow_heif.options.DECODE_THREADS = 1  # Each thread's memory counts against the limit.
    heif = pillow_heif.open_heif(io.BytesIO(data))
    decoded, (width, height) = heif.data, heif.size
    # A phone's 48 megapixels fit in memory only once, so Pillow gets them a few rows at a time, to shrink.
    factor = max(min(width, height) // pictures.SIDE, 1)
    image = Image.new(heif.mode, (width // factor, height // factor))
    for row in range(image.height):
        rows = decoded[row * factor * heif.stride : (row + 1) * factor * heif.stride]
        band = Image.frombytes(heif.mode, (width, factor), rows, "raw", heif.mode, heif.stride)
        image.paste(band.reduce(factor), (0, row))
    return image


def _cut(image: "Image", across: int, spans: list[tuple[int, int]]) -> Iterator["Image"]:
    """From the top, or from the left."""
    scale = max(image.size) / spans[-1][1]
    for start, end in spans:
        first, last = round(start * scale), round(end * scale)
        if image.height > image.width:
            yield image.crop((0, first, image.width, last)).resize((across, end - start))
        else:
            yield image.crop((first, 0, last, image.height)).resize((end - start, across))


def _jpeg(image: "Image") -> bytes:
    """On white, and without what a photo says of where it was taken."""
    from PIL import Image

    canvas, saved = Image.new("RGB", image.size, "white"), io.BytesIO()
    canvas.paste(image, mask=image if image.mode == "RGBA" else None)
    canvas.save(saved, "JPEG", quality=85)
    return saved.getvalue()


if __name__ == "__main__":
    if sys.platform == "linux":  # As Lambda is. Other systems lack or ignore the limit on memory.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
    try:
        sys.stdout.buffer.writelines(_draw(sys.stdin.buffer.read()))
    except Exception as error:  # Pillow raises errors of many kinds, whose words may quote the file.
        sys.exit(f"An image is kept only as a download: {type(error).__name__}")
