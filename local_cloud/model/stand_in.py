"""Plays whichever agent a request is for. It keeps nothing between requests, so it works behind any proxy."""

from collections.abc import Iterable

from knowledge.index.embedding import Embedder
from local_cloud.model.likeness import Likeness
from local_cloud.model.prompt import Block, Prompt, tool_use
from local_cloud.model.reviewer import review
from local_cloud.model.steps import resolve
from local_cloud.model.triage import classify
from support_crew.settings.schema import Category


def translate(prompt: Prompt, likeness: Likeness) -> Block:
    excuse = f"(I am a stand-in for the model, and cannot translate this into {prompt.sections['language']}.)"
    return tool_use("Translation", text=f"{prompt.sections['reply']}\n\n{excuse}")


ROLES = {"triage": classify, "resolver": resolve, "reviewer": review, "translator": translate}


class StandIn:
    def __init__(self, embedder: Embedder, categories: Iterable[Category]) -> None:
        examples = (text for category in categories for text in (category.description, *category.examples))
        self._likeness = Likeness(embedder, examples)

    def __call__(self, prompt: Prompt) -> list[Block]:
        if prompt.agent is None:
            return [{"text": "This is a stand-in, not a language model. It can only play the crew's agents."}]
        return [ROLES[prompt.agent](prompt, self._likeness)]
