"""Turns a scene's lines into one character's conversation."""

from collections.abc import Sequence
from dataclasses import replace

import discord

from bot.cards import greetings
from bot.chat.characters import Character
from bot.chat.conversation import Turn
from bot.chat.out_of_character import in_character
from bot.chat.route import Route
from bot.chat.speakers import Role, Speaker
from bot.ui.chat.attachments import MAX_IMAGES, Attachments
from bot.ui.chat.history import RawTurn
from bot.ui.notices import spoken_text
from bot.ui.scenes.lines import Line
from bot.ui.scenes.lines import of as line_of
from bot.ui.scenes.speakers import SceneSpeakers

_LINES_WITH_FILES = 20  # Only the newest have their files read.
_GO_ON = Turn("", "(The scene goes on.)")
_BEGIN = Turn("", "(The scene begins.)")


async def turns_of(
    lines: Sequence[Line],
    names: Sequence[str | None],
    speakers: SceneSpeakers,
    route: Route,
    attachments: Attachments,
) -> tuple[list[Turn], list[str]]:
    """Returns the lines as turns under these names, and notes on the last line's files that were left out."""
    turns = list(map(Line.as_turn, lines, names))
    turns = [replace(t, text=speakers.with_personas(t.text)) if "@" in t.text else t for t in turns]
    images_left = MAX_IMAGES if route.model.takes_images or route.profile.takes_images else None
    notes: list[str] = []
    for back, line in enumerate(lines[: -_LINES_WITH_FILES - 1 : -1], 1):
        if line.files:
            turns[-back], left_out = await attachments.add(
                turns[-back], line.files, images_left, in_character
            )
            images_left = images_left and images_left - len(turns[-back].images)
            notes += left_out * (back == 1)
    turns = [turn for turn in turns if turn.text or turn.images]
    if not turns or turns[-1].speaker is None:
        turns.append(_GO_ON if turns else _BEGIN)
    return turns, notes


def raw_turn(message: discord.Message) -> RawTurn:
    """Reads a message of a scene, or a forward of one, for a reply outside that scene."""
    if (line := line_of(message, by_own_webhook=False, is_proxied=False)) is None:
        return RawTurn(None, spoken_text(message))
    user_id = int(line.author.key) if line.author.role is Role.MEMBER else 0
    return RawTurn(line.author.name, line.text, line.files, user_id, kept=in_character)


def greeting(character: Character, number: int, user: Speaker) -> str:
    """Returns the card's greeting with this number, or an empty text if it has no more."""
    text = "".join(character.card.greetings[number : number + 1])
    return greetings.shown(text, char=character.card.nickname, user=user.name, persona=user.description)
