"""`support-crew articles`: see what the crew would read and what it would find, and refresh it from its site."""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from pydantic import ValidationError

from crew_cli.launch import progress
from crew_cli.operating import JsonOption
from crew_cli.stage import ProjectOption, project_folder
from knowledge.articles import Reading
from knowledge.languages import as_tag
from support_crew.errors import CrewError, SettingsError
from support_crew.project import Project
from support_crew.settings.schema import Articles

RESULTS = 10
LEFT_OUT = {"skipped", "dropped"}

PathArgument = Annotated[Path, typer.Argument(help="A file or folder of articles.", show_default=False)]
LocaleOption = Annotated[
    str | None, typer.Option(help="The default language, and the only one to take from a JSON export or Zendesk.")
]
UrlTemplateOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The link of an article that has none: https://help.example.com/articles/{id}"),
]
ProceduresOption = Annotated[Path | None, typer.Option(help="A folder of procedures, which customers never see.")]
InternalOption = Annotated[
    bool, typer.Option("--internal-as-procedures", help="Take the articles that are labelled for staff as procedures.")
]

commands = typer.Typer(help="Check a help centre before you deploy it, or refresh it.", no_args_is_help=True)


def article_settings(*, internal_as_procedures: bool = False, **options: str | None) -> Articles:
    """The `[articles]` table that a command's options amount to."""
    try:
        given = {key: value for key, value in options.items() if value and value.strip()}
        return Articles.model_validate(given | {"internal_as_procedures": internal_as_procedures})
    except ValidationError as error:
        problem = error.errors()[0]
        option = "articles" if problem["loc"][0] == "source" else str(problem["loc"][0]).replace("_", "-")
        raise SettingsError(f"--{option}: {problem['msg'].removeprefix('Value error, ')}") from None


@commands.command("list")
def list_articles(
    path: PathArgument,
    locale: LocaleOption = None,
    url_template: UrlTemplateOption = None,
    procedures_path: ProceduresOption = None,
    internal_as_procedures: InternalOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show what is read, and what is skipped or dropped from an article, and why."""
    from knowledge.index.model_fit import language_notes
    from knowledge.procedures import read_knowledge

    settings = article_settings(locale=locale, url_template=url_template, internal_as_procedures=internal_as_procedures)
    reading = read_knowledge(path, settings, procedures_path)
    multilingual = len(reading.languages()) > 1
    if as_json:
        shown = {"id", "title", "url", "text", *(["language"] if multilingual else [])}
        fields = dict.fromkeys(shown, True) | ({"translations": {"__all__": shown}} if multilingual else {})
        listed = [article.model_dump(include=fields) for article in reading.articles]
        procedures = [each.model_dump(include=fields) for each in reading.procedures]
        found = {"articles": listed} | ({"procedures": procedures} if procedures else {})
        print(json.dumps(found | reading.model_dump(include=LEFT_OUT)))
        for note in language_notes(reading):
            progress(note)
        return
    width = min(max((len(article.id) for article in reading.articles), default=0), 40)
    for article in reading.articles:
        for version in article.versions:
            name, language = article.id if version is article else "", f"{version.language:5}  " if multilingual else ""
            print(f"{name:{width}}  {language}{version.title}" + (f"  {version.url}" if url_template else ""))
    for procedure in reading.procedures:
        print(f"procedure {procedure.id}: {procedure.title}")
    _print_left_out(reading)
    print(*language_notes(reading), reading.summary(), sep="\n")


@commands.command("search")
def search_articles(
    path: PathArgument,
    text: Annotated[str | None, typer.Argument(help="A customer's message.", show_default=False)] = None,
    queries: Annotated[Path | None, typer.Option(help="A file with one message a line, in place of TEXT.")] = None,
    locale: LocaleOption = None,
    language: Annotated[
        str | None, typer.Option(help="The customer's language, such as pt-BR. Default: from the message's words.")
    ] = None,
    embedding_model: Annotated[str | None, typer.Option(help="A Hugging Face name or a folder.")] = None,
    procedures_path: ProceduresOption = None,
    internal_as_procedures: InternalOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show the articles that a message finds, best first."""
    from knowledge.index.build import build_index
    from knowledge.search.index_search import IndexSearch

    messages = _messages(text, queries)
    if language and not as_tag(language):
        raise SettingsError(f"--language: {language!r} is not a language tag, such as de or pt-BR")
    settings = article_settings(
        locale=locale, embedding_model=embedding_model, internal_as_procedures=internal_as_procedures
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as index:
        build_index(path, settings, Path(index), progress, procedures_path)
        search = IndexSearch(Path(index))
        for message in messages:
            found = search.search(message, limit=RESULTS, language=language)
            passages, on_topic = found.passages, found.on_topic
            if as_json:
                print(json.dumps({"query": message, "ids": [passage.id for passage in passages], "on_topic": on_topic}))
                continue
            print(f"{message!r}: {'on topic' if on_topic else 'off topic, so these are only the nearest'}")
            for passage in passages:
                print(f"{passage.score:6.2f}  {passage.title}  [{passage.id}]" + "  (procedure)" * passage.procedure)


def _messages(text: str | None, queries: Path | None) -> list[str]:
    from knowledge.readers.entries import read_text

    if text and text.strip() and not queries:
        return [text]
    if text or not queries:
        raise SettingsError("Give the help centre's path, and then either a message to search for or --queries FILE.")
    try:
        return [line.strip() for line in read_text(queries).split("\n") if line.strip()]
    except OSError as error:
        raise SettingsError(f"{queries}: {error.strerror}") from None


@commands.command("pull")
def pull_articles(
    folder: ProjectOption = None,
    allow_removals: Annotated[
        bool, typer.Option("--allow-removals", help="Accept that most of the articles are gone from the site.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Refresh the project's copy of the site at articles.source, and say what was added, changed and removed."""
    from knowledge.pulling import fetch_articles
    from knowledge.pulling.saved_copy import SavedCopy

    project = Project.load(project_folder(folder))
    settings = project.settings.articles
    if not settings.source:
        raise project.error('articles.source: set it to the address to pull, such as "https://help.example.com"')
    copy = SavedCopy(project.articles)
    try:
        reading = fetch_articles(settings.source, settings.locale, progress)
        changes = copy.replace(reading.articles, allow_removals=allow_removals)
    except CrewError:
        progress(f"Nothing in {project.articles} was changed.")
        raise
    if as_json:
        print(json.dumps(asdict(changes) | reading.model_dump(include=LEFT_OUT)))
        return
    _print_left_out(reading)
    for change, titles in (("added", changes.added), ("changed", changes.changed), ("removed", changes.removed)):
        for name, title in titles.items():
            print(f"{change:7}  {title}  [{name}]")
    print(changes.summary())


def _print_left_out(reading: Reading) -> None:
    for item in reading.skipped:
        print(f"skipped {item.source}: {item.reason}")
    for item in reading.dropped:
        print(f"dropped from {item.source}: {item.reason}")
