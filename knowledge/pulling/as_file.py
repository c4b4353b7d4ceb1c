"""Gives what was fetched to the readers, which take files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from knowledge.articles import Reading, Skipped
from knowledge.readers import read_articles
from support_crew.errors import SettingsError


def read_as_file(text: str, name: str, address: str) -> Reading:
    """Reasons and errors name `address`, not the file."""
    with TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_text(text, encoding="utf-8", errors="replace")
        try:
            reading = read_articles(file)
        except SettingsError as error:
            raise SettingsError(str(error).replace(str(file), address)) from None

    def renamed(items: tuple[Skipped, ...]) -> tuple[Skipped, ...]:
        return tuple(
            Skipped(source=item.source.replace(str(file), address), reason=item.reason.replace(str(file), address))
            for item in items
        )

    return reading.but(skipped=renamed(reading.skipped), dropped=renamed(reading.dropped))
