"""`support-crew init`: a new project."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from crew_cli.commands.articles import LocaleOption, UrlTemplateOption, article_settings
from crew_cli.launch import progress
from support_crew.project import SETTINGS_FILE


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the project.", show_default=False)],
    articles: Annotated[
        str | None,
        typer.Option(metavar="PATH|URL", help="Your help centre's files or address. Default: three samples."),
    ] = None,
    url_template: UrlTemplateOption = None,
    locale: LocaleOption = None,
    company: Annotated[str | None, typer.Option(metavar="NAME", help="Default: from the folder's name.")] = None,
    github_actions: Annotated[
        bool,
        typer.Option(
            "--github-actions", help="Also write a workflow that evaluates and deploys. In a project, write only that."
        ),
    ] = False,
) -> None:
    """Make a project: crew.toml, articles, eval cases and cdk.json. Nothing is overwritten."""
    from crew_cli.starter import make_project
    from crew_cli.workflow import require_no_workflow, write_workflow

    if github_actions:
        require_no_workflow(folder)
        if (folder / SETTINGS_FILE).exists() and not (articles or url_template or locale or company):
            print(write_workflow(folder))
            return
    address = articles if articles and re.match(r"\w+://", articles) else None
    export = Path(articles) if articles and not address else None
    settings = article_settings(source=address, url_template=url_template, locale=locale)
    starter = make_project(folder, export, settings, company, progress)
    print(f"Made a project in {folder}.", *starter.notes, sep="\n")
    if github_actions:
        print(write_workflow(folder))
    print(f"""
Try it, with no AWS account:
  cd {shlex.quote(str(folder))}
  support-crew ask {shlex.quote(starter.question)}
  support-crew local            # the chat and the staff console, in a browser
  support-crew eval cases.csv   # a score; add your own questions to that file

Then describe your company and categories in crew.toml, and deploy:
  support-crew doctor           # credentials, Docker and access to the models
  npx aws-cdk bootstrap
  npx aws-cdk deploy --all""")
