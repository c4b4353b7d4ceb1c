"""The stand-in as resolver: it uses a tool, makes small talk, declines, or quotes the help centre."""

import re
from typing import Any

from local_cloud.model import tool_choice
from local_cloud.model.language import language_of
from local_cloud.model.likeness import Likeness, is_follow_up, sentences
from local_cloud.model.prompt import Block, Prompt, ToolResult, tool_use
from local_cloud.model.quoting import best_quote, quote_from
from support_crew.text.languages import ENGLISH, shipped

# Cosine similarities.
SMALL_TALK = 0.58
ANSWERS = 0.4
NEARLY_ANSWERS = 0.3
RELATED = 0.15

SMALL_TALK_WORDS = 9
REPLIES = {
    "greeting": "Hello! I'm the {company} assistant. What can I help you with?",
    "thanks": "You're welcome. Write again if there is anything else.",
    "vague": "I'd like to help. Could you tell me which product or order this is about, and what happened?",
    "about_the_assistant": "I'm an automated assistant for {company}. You can ask for a person at any time.",
    "unrelated": "Sorry, I can't help with that. I can answer questions about {company}.",
}
FOUND = "Here is what I found:"
ASKING = "Could you give me the "
SIGN_IN = "Please sign in and write again, so that I can look at your account."
CONNECT = {
    "Connect button": "I need your {account} account for that. Please press Connect, and I will go on.",
    "signed in": "I need your {account} account for that. You can connect it in our chat, once signed in.",
}
UNIDENTIFIED = "This is about an account, and nothing shows who wrote."
REPEATS_THE_HINT = "(I am a stand-in for the model, and can only repeat the hint.)"
CANNOT_SEE = "(I am a stand-in for the model. I cannot see images or open files, so I went by your words.)"


def resolve(prompt: Prompt, likeness: Likeness) -> Block:
    answer = (
        _as_hinted(prompt)
        or _about_the_incident(prompt, likeness)
        or _with_tools(prompt, likeness)
        or _about_a_guests_account(prompt, likeness)
        or _from_the_help_centre(prompt, likeness)
    )
    use, objection = answer["toolUse"], prompt.sections.get("revision_request", "")
    if use["name"] == "Resolution":
        _also_answer_earlier(use["input"], prompt, likeness)
        for sentence in sentences(use["input"]["reply"]):
            if f'"{sentence}"' in objection:
                use["input"]["reply"] = use["input"]["reply"].replace(sentence, "")
        if use["input"]["reply"] and any(file["sent"] == "now" for file in prompt.sections.get("attachments", [])):
            use["input"]["reply"] += f"\n\n{CANNOT_SEE}"
    return answer


def _also_answer_earlier(resolution: dict[str, Any], prompt: Prompt, likeness: Likeness) -> None:
    """With what the drafts that were never sent had found."""
    unanswered = [said["text"] for said in prompt.sections.get("conversation", []) if said.get("unanswered")]
    for question in reversed(unanswered if resolution["reply"] else []):
        quotes = [quote_from(passage, question, likeness) for passage in prompt.sections.get("passages", [])]
        best = max(quotes, key=lambda quote: quote.score, default=None)
        if best and best.score >= ANSWERS and best.text not in resolution["reply"]:
            resolution["reply"] = f"{best.text}\n\n{resolution['reply']}"
            resolution["articles"] = list(dict.fromkeys([best.article, *resolution.get("articles", [])]))


def _as_hinted(prompt: Prompt) -> Block | None:
    hint = prompt.sections.get("staff_request", {}).get("hint")
    return _reply(f"{hint}\n\n{REPEATS_THE_HINT}") if hint else None


def _about_the_incident(prompt: Prompt, likeness: Likeness) -> Block | None:
    notice = prompt.sections.get("notice")
    return _reply(notice) if notice and likeness.between(prompt.message, notice) >= ANSWERS else None


def _about_a_guests_account(prompt: Prompt, likeness: Likeness) -> Block | None:
    for need, purposes in prompt.sections.get("guest", {}).items():
        if purposes and tool_choice.is_like_any(purposes, prompt.message, likeness):
            to_staff = tool_use("Resolution", reply="", handoff=UNIDENTIFIED, handoff_reason="needs_access")
            return _reply(SIGN_IN) if need == "needs_sign_in" else to_staff
    return None


def _with_tools(prompt: Prompt, likeness: Likeness) -> Block | None:
    tools, message = tool_choice.team_tools(prompt), prompt.message
    said = [earlier["text"] for earlier in prompt.sections.get("conversation", [])]
    tool = tool_choice.choose(tools, message, likeness)
    if said and said[-1].startswith(ASKING) and len(message.split()) <= 6:
        message = f"{prompt.previous} {message}"
        tool = tool_choice.choose(tools, message, likeness) or tool
    if tool is None and is_follow_up(message) and said and said[-1].startswith(FOUND):
        tool = tool_choice.choose([each for each in tools if not each.is_action], prompt.previous, likeness)
        tool = None if likeness.nearest(message, likeness.kinds).score >= SMALL_TALK else tool
    if tool is None:
        return None
    results = {result.tool: result for result in prompt.results}
    if tool.name in results:
        return _report(results[tool.name], is_action=tool.is_action)

    listed = [record for result in results.values() for record in tool_choice.record_meant(message, result.value)]
    looked_up = [str(each.arguments) for each in reversed(prompt.earlier_results)] * is_follow_up(message)
    arguments = tool.arguments(message, [*listed, prompt.previous, *looked_up])
    missing = [name for name in tool.required if name not in arguments]
    if not missing:
        known = [each for each in prompt.earlier_results if (each.tool, each.arguments) == (tool.name, arguments)]
        if known and is_follow_up(prompt.message) and not tool.is_action:
            return _report(known[-1], is_action=False)
        return tool_use(tool.name, **arguments)
    listing = next((each for each in tools if not each.required and not each.is_action), None)
    if listing and listing.name not in results:
        return tool_use(listing.name)
    return _reply(f"{ASKING}{' and the '.join(name.replace('_', ' ') for name in missing)}?")


def _report(result: ToolResult, *, is_action: bool) -> Block:
    if needed := re.match("Refused: This needs the customer's (.+?) account.*(Connect button|signed in)", result.text):
        return _reply(CONNECT[needed[2]].format(account=needed[1]))
    if result.text.startswith("Refused: "):
        return _reply(f"Sorry, I can't do that. {result.text.removeprefix('Refused: ')}")
    if result.failed:
        return tool_use(
            "Resolution", reply="", handoff=f"The {result.tool} tool gave no answer.", handoff_reason="tool_failed"
        )
    value = result.value
    if not is_action:
        rows = [f"- {row}" for row in map(_in_words, value if isinstance(value, list) else _fields(value))]
        return _reply("\n".join([FOUND, "", *rows]) if rows else "I found nothing on your account.")
    if "already_done" in value:
        return _reply(f"That was done earlier: {value['already_done']}")
    return _reply(f"That's done: {value['summary'].rstrip('.')}.", actions=[value["proposal"]])


def _fields(value: object) -> list[Any]:
    return [{key: field} for key, field in value.items()] if isinstance(value, dict) else [value]


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key.replace('_', ' ').capitalize()}: {_in_words(field)}" for key, field in value.items())
    return ", ".join(map(_in_words, value)) if isinstance(value, list) else str(value)


def _from_the_help_centre(prompt: Prompt, likeness: Likeness) -> Block:
    company, passages = prompt.sections["company"]["name"], prompt.passages
    talk = likeness.nearest(prompt.message, likeness.kinds)
    titled = likeness.between(prompt.message, passages[0]["title"]) if passages else 0
    if (
        talk.name in REPLIES
        and talk.score >= max(SMALL_TALK, titled)
        and len(prompt.message.split()) <= SMALL_TALK_WORDS
    ):
        return _reply(REPLIES[talk.name].format(company=company))
    if not passages:
        return tool_use("Resolution", reply="", handoff="The search of the help centre found nothing.")
    quote = best_quote(prompt, likeness)
    needed = NEARLY_ANSWERS if talk.name == "ordinary" and talk.score >= ANSWERS else ANSWERS
    if "off_topic" not in prompt.sections or (
        quote.score >= needed and likeness.between(prompt.message, quote.text) >= RELATED
    ):
        return _reply(quote.text, articles=[quote.article])
    if is_follow_up(prompt.message) and talk.name == "vague" and talk.score >= NEARLY_ANSWERS:
        return _reply(REPLIES["vague"])
    if quote.score >= NEARLY_ANSWERS and not is_follow_up(prompt.message):
        return tool_use(
            "Resolution", reply="", handoff=f'No article answers this. The nearest is "{passages[0]["title"]}".'
        )
    if language_of(prompt.message) in shipped().keys() - {ENGLISH}:  # The notice is in theirs.
        return tool_use("Resolution", reply="", handoff="The stand-in understands only English.")
    return _reply(REPLIES["unrelated"].format(company=company))


def _reply(text: str, **fields: list[str]) -> Block:
    return tool_use("Resolution", reply=text, **fields)
