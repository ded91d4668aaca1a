"""Builds the framing of one reply from a character's card, its lore and the scene's note."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from bot.cards import macros
from bot.cards.lore import LoreSelection
from bot.cards.lorebook import MAX_SCAN_DEPTH
from bot.chat.characters import Character
from bot.chat.conversation import Turn
from bot.chat.framing import Framing
from bot.chat.requests import history_cap, room_for
from bot.chat.route import Route
from bot.chat.speakers import Participants, Role, Speaker
from bot.errors import UserError
from bot.providers.estimates import estimate_tokens
from bot.storage.records import Scene

_ROLE = "You play {{char}} in a role-play."  # A card's own system prompt takes its place.
_RULES = (
    "Each message from the others begins with its speaker's name. "
    "Write only what {{char}} says and does next, with no name before it. "
    "Never speak, act or decide for the others."
)
_STILL_HOLDS = "[The start of the system message still holds. Never speak, act or decide for the others.]"
_PERSONA_SHARE = 0.15
LORE_SHARE = 0.25  # Of the room that the model has.
_LEAST_HISTORY = 100  # Tokens.


@dataclass(frozen=True)
class ScenePrompt:
    framing: Framing
    lore: LoreSelection
    has_examples: bool


def build(
    route: Route, character: Character, scene: Scene, turns: Sequence[Turn], people: Participants
) -> ScenePrompt:
    """Builds a character's prompt. The server's prompt and the rules of a scene hold under any card."""
    card, room = character.card, room_for(route, Framing(" "))
    user, latest = people.user, people.latest
    expand = partial(
        macros.expand, char=card.nickname, user=user.name, persona=user.description, seed=route.channel_id
    )
    expand_late = partial(expand, user=latest.name, persona=latest.description)
    said = [f"{turn.speaker or card.name}: {turn.text}" for turn in turns[-MAX_SCAN_DEPTH:]]
    lore = character.lore.select(
        said, int(room * LORE_SHARE), expand, partial(expand, draws_anew=True), beyond_budget=room // 2
    )
    prompt = _joined(
        expand(route.plan.config.prompt),
        expand(_RULES if card.system_prompt.strip() else f"{_ROLE} {_RULES}"),
        expand(card.system_prompt, original=expand(_ROLE)),
        *lore.before,
        expand(card.description),
        _headed(f"{card.nickname}'s personality", expand(card.personality)),
        _headed("The situation", expand(card.scenario)),
        *lore.after,
        _headed("The others", _personas(people.others, card.nickname, int(room * _PERSONA_SHARE))),
        _headed("True in this story", expand(scene.note)),
        _headed("Earlier in this story", scene.recap.text * (not scene.recap.is_withheld)),
    )
    ending = _joined(
        f"[{_headed('Background, not to be quoted', _joined(*lore.keyed))}]" if lore.keyed else "",
        expand_late(card.post_history_instructions, draws_anew=True),
        _STILL_HOLDS * bool(card.post_history_instructions.strip()),
    )
    room -= estimate_tokens(prompt) + estimate_tokens(ending)
    if room < _LEAST_HISTORY:
        raise UserError(
            "This character's card and lore fill the model's whole context, so no talk would fit. "
            "Shorten the card with `/character edit`, or choose a larger model with `/model text`."
        )
    examples = _headed(f"Examples of how {card.nickname} talks", expand(_joined(*card.examples)))
    room = min(room - estimate_tokens(examples), history_cap(route))
    has_examples = bool(examples) and sum(map(attrgetter("tokens"), turns)) <= room
    others = ["User", *(name for each in people.others for name in each.names)]
    prompt, told = _joined(prompt, examples * has_examples), (*card.greetings, examples)
    characters = [each.name for each in people.others if each.role is Role.CHARACTER]
    whole = Framing(prompt, ending, card.name, people.own.other_names, others, characters, card_texts=told)
    return ScenePrompt(whole, lore, has_examples)


def _personas(speakers: Sequence[Speaker], char: str, budget: int) -> str:
    """Describes the speakers who have a persona, as far as there is room."""
    lines = []
    for each in (each for each in speakers if each.description):
        line = (
            f"- {each.name}: {' '.join(macros.expand(each.description, char=char, user=each.name).split())}"
        )
        if (budget := budget - estimate_tokens(line)) >= 0:
            lines.append(line)
    return "\n".join(lines)


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))


def _headed(heading: str, text: str) -> str:
    return f"{heading}:\n{text}" if text.strip() else ""
