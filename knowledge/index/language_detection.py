"""Works out the language of articles whose files do not declare it. The agent ships without the detector."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from knowledge.articles import Article, Reading
from knowledge.languages import closest, known_languages, primary
from support_crew.text.languages import ENGLISH

SAMPLE_CHARACTERS = 1_000
SAMPLED_ARTICLES = 50
SURE = 0.9
LOOK_ALIKES = ({"da", "no"}, {"hr", "sr"}, {"id", "ms"}, {"cs", "sk"}, {"hi", "mr", "ne"})

_NOT_PROSE = re.compile(r"(?s:```.*?(?:```|\Z))|`[^`\n]*`|https?://\S+")


def with_languages(reading: Reading) -> Reading:
    languages = languages_of([*map(_without_false_english, reading.articles)])
    articles = (article.but(language=language) for article, language in zip(reading.articles, languages, strict=True))
    return reading.but(articles=tuple(articles))


def languages_of(articles: Sequence[Article]) -> list[str]:
    """An article that is too short to tell by itself gets the likeliest of the languages around it."""
    sure = [article.language or sure_language(_sample([article])) for article in articles]
    unsure = [article for article, language in zip(articles, sure, strict=True) if not language]
    if not unsure:
        return sure
    around = [language for language, _ in Counter(filter(None, sure)).most_common()]
    around = [*filter(None, [*around, sure_language(_sample(unsure))])] or [ENGLISH]
    declared = Counter(article.language for article in articles if article.language)
    guesses = {id(article): _likeliest(article, around) for article in unsure}
    return [
        article.language or closest(found := language or guesses[id(article)], declared) or found
        for article, language in zip(articles, sure, strict=True)
    ]


def could_be_in(language: str, articles: Sequence[Article]) -> bool:
    """Whether a folder such as `it` or `hr` names the language of these articles, and not a department."""
    chances, code = _chances(_sample(articles)), primary(language)
    if chances[found := next(iter(chances))] >= SURE:
        return found == code or any({found, code} <= group for group in LOOK_ALIKES)
    return chances[code] >= chances[ENGLISH]


def _without_false_english(article: Article) -> Article:
    """Themes and help desks say English until somebody changes it, whatever the articles are written in."""
    if primary(article.language) != ENGLISH or article.translations:
        return article
    found = sure_language(_sample([article]))
    return article if found in ("", ENGLISH) else article.but(language=found)


def _likeliest(article: Article, languages: list[str]) -> str:
    if len(set(map(primary, languages))) == 1:
        return languages[0]
    chances = _chances(_sample([article]))
    return max(languages, key=lambda language: chances.get(primary(language), 0))


def sure_language(text: str, least: float = SURE) -> str:
    language, chance = next(iter(_chances(text).items()))
    return language if chance >= least else ""


def _sample(articles: Sequence[Article]) -> str:
    spread = articles[:: -(-len(articles) // SAMPLED_ARTICLES)]
    texts = ("\n".join([each.title, *each.questions, each.text[: 10 * SAMPLE_CHARACTERS]]) for each in spread)
    return "\n".join(_NOT_PROSE.sub(" ", text)[:SAMPLE_CHARACTERS] for text in texts)


def _chances(text: str) -> dict[str, float]:
    """The likeliest first."""
    return dict(_detector().rank(text))


@cache
def _detector() -> LanguageIdentifier:
    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages(list(known_languages()))
    return detector
