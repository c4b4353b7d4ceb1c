"""Writes a project's GitHub Actions workflow."""

import json
from pathlib import Path
from string import Template

from crew_cli.starter import template_text
from knowledge.pulling.saved_copy import COPY_FILE
from support_crew.errors import ConflictError, SettingsError
from support_crew.project import Project
from support_crew.release import installed_release

WORKFLOW_FILE = Path(".github/workflows/support-crew.yml")
NIGHTLY = '  schedule:\n    - cron: "17 3 * * *"\n'


class WorkflowTemplate(Template):
    delimiter = "%"  # The shell and GitHub both use the dollar sign.


def require_no_workflow(folder: Path) -> None:
    if (file := folder / WORKFLOW_FILE).exists() or file.is_symlink():
        raise ConflictError(f"Nothing was written, because {file} exists.")


def write_workflow(folder: Path) -> str:
    """It deploys the first production stage, or else the first stage. Returns what to tell the user."""
    project, file = Project.load(folder), folder / WORKFLOW_FILE
    if project.settings.release is None:
        raise project.error(
            f'release: the workflow installs the release that is named here. Add release = "{installed_release()}" '
            "at the top of the file."
        )
    name, stage = min(project.settings.stages.items(), key=lambda item: not item[1].production)
    workflow = template_text("workflow.yml")
    articles = project.settings.articles
    if articles.source:
        workflow += template_text("pull-job.yml")
    text = WorkflowTemplate(workflow).substitute(
        stage=name,
        region=stage.region,
        install=template_text("install-steps.yml").rstrip(),
        schedule=NIGHTLY if articles.source else "",
        copy=json.dumps(Path(articles.path, COPY_FILE).as_posix()),
    )
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SettingsError(f"{file} could not be written: {error.strerror}") from None
    nightly = ", and pulls the help centre into main each night" if articles.source else ""
    return (
        f"{file} deploys the stage {name} from main{nightly}. "
        "Its first lines list the repository variables that it needs."
    )
