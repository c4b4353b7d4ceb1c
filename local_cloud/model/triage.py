"""The stand-in as triage: a message belongs with its nearest example."""

from local_cloud.model.language import language_of
from local_cloud.model.likeness import Likeness, Match, is_follow_up, is_request, parts, sentences
from local_cloud.model.prompt import Block, Prompt, tool_use

# Cosine similarities.
RELATED = 0.3
OWN_SUBJECT = 0.75
TEAMS_HANDOFF = 0.5
SURE = 0.62
"""Asked of a question, which is seldom an incident, and of the built-in examples, which know less than the team's."""
GENERAL = "General: greetings, thanks, other questions, anything else"


def classify(prompt: Prompt, likeness: Likeness) -> Block:
    categories = prompt.sections["categories"]
    examples = {name: [category["description"], *category["examples"]] for name, category in categories.items()}
    ordinary = {name: own for name, own in examples.items() if not categories[name]["handoff"]} or examples

    def answer(category: str, route: str, reason: str) -> Block:
        priority = "urgent" if route == "needs_person" else "normal"
        priority = categories[category]["priority"] if categories[category]["handoff"] or route == "crew" else priority
        said = sentences(prompt.message)
        asked = [sentence for sentence in said if sentence.endswith("?")]
        return tool_use(
            "Classification",
            reason=reason,
            category=category,
            priority=priority,
            route=route,
            summary=(asked or said)[0],
            language=language_of(prompt.message),
            queries=asked if len(said) > 1 else [],
        )

    alarms = []
    for part in parts(prompt.message):
        own, built_in = likeness.nearest(part, examples), likeness.nearest(part, likeness.kinds)
        overruled = built_in.name not in ("needs_person", "asks_for_person") and built_in.score > own.score
        if (
            categories[own.name]["handoff"]
            and own.score >= (TEAMS_HANDOFF if is_request(part) else SURE)
            and not overruled
        ):
            return answer(own.name, "needs_person", _because(own))
        if built_in.score >= max(own.score, SURE):
            alarms.append(built_in)

    match = likeness.nearest(prompt.message, ordinary)
    category, reason = match.name, _because(match)
    if prompt.previous and is_follow_up(prompt.message) and match.score < OWN_SUBJECT:
        match = likeness.nearest(prompt.previous, ordinary)
        category, reason = match.name, f"A follow-up. {_because(match)}"
    if match.score < RELATED:
        category = likeness.nearest(GENERAL, {name: [f"{name}: {own[0]}"] for name, own in ordinary.items()}).name
        reason = "It is like none of the examples, so it goes in the most general category."
    for kind, route in (("needs_person", "needs_person"), ("asks_for_person", "asked_for_person")):
        if alarm := next((alarm for alarm in alarms if alarm.name == kind), None):
            return answer(category, route, _because(alarm))
    return answer(category, "crew", reason)


def _because(match: Match) -> str:
    return f'The nearest example is "{match.example}" (similarity {match.score:.2f}).'
