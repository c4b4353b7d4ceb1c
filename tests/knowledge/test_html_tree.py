import random

import pytest

from knowledge.readers.html.tree import MAX_DEPTH, join_strings, parse_html


def test_tags_that_are_never_closed_stop_the_parser():
    assert parse_html("<div>a" * (MAX_DEPTH - 2)).get_text() == "a" * (MAX_DEPTH - 2)
    with pytest.raises(RecursionError):
        parse_html("<div>a" * MAX_DEPTH)


def test_children_can_be_removed_in_any_order():
    document = parse_html("".join(f"<p>{number}</p>" for number in range(40)))
    left = document.find_all("p")
    for paragraph in random.Random(1).sample(left, len(left)):
        left.remove(paragraph.extract())
        assert document.body.contents == left


def test_the_words_around_removed_elements_become_one_string():
    document = parse_html("<p>a<br>b<br>c<!--d-->e</p>")
    for element in document.find_all("br"):
        element.extract()
    join_strings(document)
    assert document.p.contents == ["abc", "d", "e"]
