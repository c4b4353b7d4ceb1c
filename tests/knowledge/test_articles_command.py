import json

import pytest
from typer.testing import CliRunner

from crew_cli.commands import articles
from crew_cli.starter import make_project
from knowledge.index.build import build_index
from support_crew.errors import SettingsError
from support_crew.settings.schema import Articles


@pytest.fixture
def faq(tmp_path):
    file = tmp_path / "faq.csv"
    file.write_text(
        "id,question,answer,draft\n"
        "pay,Which cards do you take?,Visa and Mastercard.,\n"
        "hours,When is the [bold]shop open?,From nine to five.,\n"
        "sale,When is the sale?,In May.,yes\n"
    )
    return file


def command(*arguments):
    return CliRunner().invoke(articles.commands, [*map(str, arguments)], catch_exceptions=False).stdout


def test_list_shows_what_was_read_and_skipped(faq):
    assert command("list", faq).splitlines()[1:] == [
        "hours  When is the [bold]shop open?",
        f"skipped {faq}: line 4: draft",
        "2 read, 1 skipped",
    ]
    listed = json.loads(command("list", faq, "--json"))
    first = {"id": "pay", "title": "Which cards do you take?", "url": None, "text": "Visa and Mastercard."}
    assert listed["articles"][0] == first
    assert listed["skipped"] == [{"source": f"{faq}: line 4", "reason": "draft"}]


def test_list_and_init_and_a_build_say_that_parts_were_dropped_without_repeating_them(tmp_path):
    page = tmp_path / "returns.html"
    page.write_text('<link rel="stylesheet" href="css/a.css"><h1>Returns</h1><p>Thirty days.<p class="x">SORRY50')
    (tmp_path / "css").mkdir()
    (tmp_path / "css/a.css").write_text(".x { display: none }")
    summary = "1 read, 0 skipped, 1 with hidden or unpublished parts dropped"
    assert command("list", page).splitlines()[1:] == [f'dropped from {page}: hidden text in <p class="x">', summary]
    assert "1 had hidden or unpublished parts dropped" in make_project(tmp_path / "new", page, None, None).notes[0]
    assert "SORRY50" not in command("list", tmp_path / "new/articles", "--json")
    said = []
    build_index(page, Articles(), tmp_path / "index", said.append)
    assert f"Articles: {summary}. `support-crew articles list` shows which" in said


def test_search_prints_a_json_line_for_each_query(faq, tmp_path):
    (tmp_path / "queries.txt").write_bytes(b"\xef\xbb\xbfCan I use my Visa card?\r\n\r\nWho wrote Middlemarch?\r\n")
    lines = command("search", faq, "--queries", tmp_path / "queries.txt", "--json").splitlines()
    first, second = map(json.loads, lines)
    assert first == {"query": "Can I use my Visa card?", "ids": ["pay", "hours"], "on_topic": True}
    assert second["on_topic"] is False


def test_search_needs_something_to_search_for(faq):
    with pytest.raises(SettingsError, match="path, and then either a message"):
        command("search", faq)


def test_list_and_init_name_the_languages_and_say_which_are_searched_by_keywords(tmp_path):
    faq = tmp_path / "faq.csv"
    faq.write_text("id,locale,question,answer\npay,en,Cards?,Visa.\npay,de,Karten?,Visa.\n")
    *lines, languages, keywords, _ = command("list", faq).splitlines()
    assert lines == ["pay  en     Cards?", "     de     Karten?"]
    assert ("1 in German (de)" in languages, "in German are searched by keywords" in keywords) == (True, True)
    assert make_project(tmp_path / "new", faq, None, None).notes[1:3] == [languages, keywords]
    [article] = json.loads(command("list", faq, "--json"))["articles"]
    assert article["translations"] == [
        {"id": "pay", "title": "Karten?", "url": None, "text": "Visa.", "language": "de"}
    ]
    assert "Karten?" in command("search", faq, "Visa", "--language", "de-CH")
    with pytest.raises(SettingsError, match="--language: 'German' is not a language tag"):
        command("search", faq, "Visa", "--language", "German")
