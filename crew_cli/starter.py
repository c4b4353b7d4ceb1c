"""Makes a new project from template/."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from crew_cli.suggestions import suggest_questions
from knowledge.articles import Reading
from knowledge.index.language_detection import with_languages
from knowledge.index.model_fit import language_notes
from knowledge.links import missing_links, with_links
from knowledge.pulling import fetch_articles
from knowledge.pulling.saved_copy import SavedCopy
from knowledge.readers import read_articles
from knowledge.readers.formats.web_pages import saved_style_sheets
from knowledge.readers.generators.projects import DOT_NAMES
from knowledge.staff_marks import is_for_staff
from support_crew.errors import ConflictError, SettingsError
from support_crew.project import SETTINGS_FILE
from support_crew.release import installed_release
from support_crew.settings.schema import AGENTS, Articles, Models
from support_crew.text.terminal import counted

TEMPLATE = Path(__file__).with_name("template")
SAMPLE_QUESTIONS = ["How do I reset my password?", "Where can I download an invoice?", "I want to talk to a person"]
SAMPLES_NOTE = "Its three articles are samples. Put your own help centre in their place."
PORTABLE_APP = "support-crew synth"


@dataclass(frozen=True)
class Starter:
    question: str
    """One that the project's articles answer."""
    notes: list[str]


def make_project(
    folder: Path,
    export: Path | None,
    settings: Articles | None,
    company: str | None,
    progress: Callable[[str], None] = print,
) -> Starter:
    """The articles come from `export`, or `settings.source`, or the samples. All is checked before any is written."""
    settings = settings or Articles()
    home, source = folder.resolve(), (export or TEMPLATE / "articles").resolve()
    if home.is_relative_to(source):
        raise SettingsError(f"{folder} is inside the help centre. Make the project beside it instead.")
    already_inside = bool(export) and source.is_relative_to(home)
    articles = source.relative_to(home) if already_inside else Path("articles")
    new = [folder / name for name in (SETTINGS_FILE, "cases.csv", "cdk.json")]
    new += [] if already_inside else [folder / articles]
    _require_absent(new)
    if settings.source:
        reading = fetch_articles(settings.source, settings.locale, progress)
        _require_absent(new)  # A pull can take many minutes.
    else:
        reading = read_articles(export or source, settings.locale)
        if not reading.articles:
            raise SettingsError(f"{export}: there are no published articles. `support-crew articles list` says why.")
    reading = with_languages(pulled := reading)
    samples = not export and not settings.source
    questions = SAMPLE_QUESTIONS if samples else suggest_questions(reading.articles)
    app = PORTABLE_APP if shutil.which("support-crew") else f"{shlex.quote(sys.executable)} -P -m stacks"
    files = {
        SETTINGS_FILE: _settings(
            home.name, company, questions, settings.model_copy(update={"path": articles.as_posix()})
        ),
        "cases.csv": _cases(with_samples=samples),
        "cdk.json": json.dumps({"app": app}, indent=2) + "\n",
    }
    notes = [SAMPLES_NOTE] if samples else _describe(reading, settings, articles)
    if app != PORTABLE_APP:
        notes.append(
            "support-crew is not on your PATH, so cdk.json names this machine's Python. "
            f'To share the project, put the command on the PATH and set "app" to "{PORTABLE_APP}".'
        )
    ignored = template_text("gitignore")
    if (folder / ".gitignore").exists():
        notes.append(f"Add these to your .gitignore: {' '.join(ignored.split())}")
    else:
        files[".gitignore"] = ignored
    try:
        if settings.source:
            SavedCopy(folder / articles).replace(pulled.articles)
        elif not already_inside:
            folder.mkdir(parents=True, exist_ok=True)
            _copy(source, folder / articles)
            _copy_style_sheets(source, folder / articles)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise SettingsError(f"The project could not be written to {folder}: {error}") from None
    return Starter(questions[0], notes)


def _require_absent(paths: list[Path]) -> None:
    if taken := [str(path) for path in paths if path.exists() or path.is_symlink()]:
        raise ConflictError(f"Nothing was written, because these exist: {', '.join(taken)}. Choose another folder.")


def _describe(reading: Reading, settings: Articles, articles: Path) -> list[str]:
    parts = f", and {len(reading.dropped):,} had hidden or unpublished parts dropped" if reading.dropped else ""
    command = "pull` refreshes them, and" if settings.source else f"list {shlex.quote(str(articles))}`"
    counts = (
        f"It has {counted(len(reading.articles), 'article')}; {len(reading.skipped):,} skipped{parts}. "
        f"`support-crew articles {command} shows which."
    )
    unlinked = missing_links(with_links(reading, settings.url_template))
    for_staff = any(is_for_staff(each.reason) for each in reading.skipped)
    hint = "To have the crew follow those for staff, set articles.internal_as_procedures." if for_staff else None
    return [counts, *filter(None, [hint, *language_notes(reading), unlinked])]


def _settings(folder_name: str, company: str | None, questions: list[str], articles: Articles) -> str:
    def toml(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    slug = "-".join(re.findall(r"[a-z0-9]+", folder_name.lower())).lstrip("0123456789-")[:20].rstrip("-")
    from_folder = " ".join(re.findall(r"[^\W_]+", folder_name)).title()
    given = articles.model_dump(exclude={"path"}, exclude_defaults=True)
    return Template(template_text(SETTINGS_FILE)).substitute(
        {agent: getattr(Models(), agent) for agent in AGENTS},
        name=toml(slug or "support-crew"),
        release=toml(installed_release()),
        company=toml((company or "").strip() or from_folder or "Our company"),
        suggestions=toml(questions),
        articles=toml(articles.path),
        article_settings="".join(f"{key} = {toml(value)}\n" for key, value in given.items()),
    )


def _cases(*, with_samples: bool) -> str:
    """Without the sample articles, the cases that expect them would be refused."""
    samples = [] if with_samples else [f",{file.stem}," for file in (TEMPLATE / "articles").iterdir()]
    lines = template_text("cases.csv").splitlines(keepends=True)
    return "".join(line for line in lines if not any(sample in line for sample in samples))


def template_text(name: str) -> str:
    return (TEMPLATE / name).read_text(encoding="utf-8")


def _copy_style_sheets(source: Path, destination: Path) -> None:
    """Without them, a single page would give up the text that they hide."""
    for sheet in saved_style_sheets(source) if source.is_file() and source.suffix.lower() in (".html", ".htm") else ():
        copy = destination / sheet.relative_to(source.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sheet, copy)


def _copy(source: Path, destination: Path) -> None:
    """Leaves out what the readers do not enter: hidden files, such as .git, and links to folders."""
    destination.mkdir()
    for path in [source] if source.is_file() else source.iterdir():
        if path.name.startswith(".") and path.name not in DOT_NAMES:
            continue
        if path.is_file():
            shutil.copyfile(path, destination / path.name)
        elif path.is_dir() and not path.is_symlink():
            _copy(path, destination / path.name)
