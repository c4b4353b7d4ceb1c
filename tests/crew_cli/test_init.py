import json
import shlex
import sys

import pytest
from typer.testing import CliRunner

from crew_cli.evaluation.case_reader import CaseReader
from crew_cli.main import build
from knowledge.readers import read_articles
from support_crew.errors import ConflictError, SettingsError
from support_crew.project import Project

FAQ = "question,answer\nDo you sell “tea”?,Yes: green and black.\nWhere is the shop?,On the corner.\n"


def init(*arguments):
    return CliRunner().invoke(build(), ["init", *map(str, arguments)], catch_exceptions=False).stdout


def opened(folder):
    """The project, its articles and its cases, read as the other commands read them."""
    project = Project.load(folder)
    articles = read_articles(project.articles, project.settings.articles.locale).articles
    return project.settings, articles, CaseReader.of(project).read(folder / "cases.csv")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def export(tmp_path):
    (tmp_path / "faq.csv").write_text(FAQ, encoding="utf-8")
    return tmp_path / "faq.csv"


def test_a_new_project_is_complete_and_says_what_to_do_next(tmp_path):
    said = init(tmp_path / "my-desk")
    settings, articles, cases = opened(tmp_path / "my-desk")
    assert (settings.name, settings.company.name, len(articles), len(cases)) == ("my-desk", "My Desk", 3, 7)
    assert "cdk.out/" in (tmp_path / "my-desk" / ".gitignore").read_text()
    assert "support-crew ask 'How do I reset my password?'" in said
    assert said.index("support-crew doctor") < said.index("cdk deploy")


@pytest.mark.parametrize(
    ("folder", "name"),
    [("2026 Q1_Desk!", "q1-desk"), ("支持", "support-crew"), ("abcdefghijklmnopqrs tuv", "abcdefghijklmnopqrs")],
)
def test_any_folder_name_and_company_give_valid_settings(tmp_path, folder, name):
    init(tmp_path / folder, "--company", 'Tom\'s "$name" \\ Café')
    settings, *_ = opened(tmp_path / folder)
    assert (settings.name, settings.company.name) == (name, 'Tom\'s "$name" \\ Café')


def test_an_export_is_copied_in_place_of_the_samples(tmp_path, export):
    init(tmp_path / "desk", "--articles", export)
    export.unlink()
    settings, articles, cases = opened(tmp_path / "desk")
    assert [article.title for article in articles] == ["Do you sell “tea”?", "Where is the shop?"]
    assert settings.company.suggestions[0] == "Do you sell “tea”?"
    assert len(cases) == 4


def test_a_copied_folder_reads_as_the_original_does(tmp_path, example):
    init(tmp_path / "desk", "--articles", example / "articles")
    assert opened(tmp_path / "desk")[1] == read_articles(example / "articles").articles


def test_the_copy_of_a_site_keeps_its_includes_variables_and_ignore_list(tmp_path):
    book = tmp_path / "book"
    (book / ".gitbook/includes").mkdir(parents=True)
    (book / ".gitbook/includes/fee.md").write_text("Free for {{ space.vars.days }} days.")
    (book / ".gitbook/vars.yaml").write_text("days: 30")
    (book / "fees.md").write_text('# Fees\n\n{% include ".gitbook/includes/fee.md" %}')
    (book / "api").mkdir()
    for name, text in {"mint.json": "{}", ".mintignore": "wip.md", "wip.md": "Secret"}.items():
        (book / "api" / name).write_text(text)
    init(tmp_path / "desk", "--articles", book)
    assert [each.text for each in read_articles(tmp_path / "desk/articles").articles] == ["Free for 30 days."]


def test_an_export_that_is_already_in_the_folder_stays_where_it_is(tmp_path, export):
    (tmp_path / ".gitignore").write_text("mine\n")
    assert "Add these to your .gitignore" in init(tmp_path, "--articles", export)
    assert opened(tmp_path)[0].articles.path == "faq.csv"
    assert (tmp_path / ".gitignore").read_text() == "mine\n"


@pytest.mark.parametrize("name", ["crew.toml", "cases.csv", "cdk.json", "articles"])
def test_nothing_is_written_if_anything_would_be_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ConflictError, match=name):
        init(tmp_path)
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


@pytest.mark.parametrize(
    ("text", "cause"), [("a,b\n", "no header row"), ("question,answer\n", "no published articles")]
)
def test_a_bad_export_leaves_no_project_behind(tmp_path, export, text, cause):
    export.write_text(text)
    with pytest.raises(SettingsError, match=cause):
        init(tmp_path / "desk", "--articles", export)
    assert not (tmp_path / "desk").exists()


def test_a_project_inside_its_own_help_centre_is_refused(tmp_path, export):
    with pytest.raises(SettingsError, match="inside the help centre"):
        init(tmp_path / "desk", "--articles", tmp_path)


def test_cdk_json_names_no_machine_unless_the_command_is_off_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not on your PATH" in init(tmp_path / "off")
    (tmp_path / "support-crew").touch(mode=0o755)
    init(tmp_path / "on")
    off, on = (json.loads((tmp_path / name / "cdk.json").read_text())["app"] for name in ("off", "on"))
    assert (shlex.split(off), on) == ([sys.executable, "-P", "-m", "stacks"], "support-crew synth")


def test_a_new_projects_production_stage_starts_with_drafts(tmp_path):
    init(tmp_path)
    modes = [Project.load(tmp_path).deployment(stage).settings.rollout.mode for stage in ("dev", "prod")]
    assert modes == ["live", "drafts"]


def test_init_says_when_citations_will_have_no_links(tmp_path, export):
    assert "2 of 2 articles have no address" in init(tmp_path / "bare", "--articles", export)
    template = "https://help.example/{id}"
    assert "no address" not in init(tmp_path / "linked", "--articles", export, "--url-template", template)
    assert opened(tmp_path / "linked")[0].articles.url_template == template


def test_the_suggested_questions_are_ones_that_a_customer_would_ask(tmp_path, export):
    titles = [
        "SEC-26-001 Resolves a buffer overflow",
        "About us",
        "Is version 2.1 affected?",
        "How does it work?",
        "How to change a password",
        "Where is my parcel?",
        "Which cards are accepted?",
    ]
    export.write_text("title,content\n" + "".join(f"{title},Answer {n}.\n" for n, title in enumerate(titles)))
    init(tmp_path / "desk", "--articles", export)
    suggestions = set(opened(tmp_path / "desk")[0].company.suggestions)
    assert suggestions == {"How do I change a password?", "Where is my parcel?", "Which cards are accepted?"}
