"""Turns a message into a line of a scene."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import discord

from bot.chat.conversation import Turn
from bot.chat.out_of_character import in_character
from bot.chat.speakers import Role, Speaker
from bot.ui.chat import contents, forwards
from bot.ui.notices import control_of, notice_text, spoken_text
from bot.ui.scenes import proxies
from bot.ui.scenes.voice import split_heading

SAID_BY = "-# <@{}> says:\n"  # Heads a member's line that came by `/chat`.
_SAID_BY = re.compile(r"-# <@([0-9]+)> says:\n")
_author = lru_cache(maxsize=4096)(Speaker)  # Lines share their authors, which saves memory and time.


@dataclass(frozen=True, slots=True)
class Line:
    id: int
    author: Speaker  # As Discord showed them. `SceneSpeakers` tells who that is now.
    text: str  # Empty if nothing of it is in character.
    files: Sequence[discord.Attachment] = ()
    webhook_id: int | None = None
    ends_reply: bool = False  # It is the last message of a character's reply.
    footer: str = ""
    replies_to: int | None = None  # A message's id.
    origin: discord.MessageReference | None = None  # Of a forward.
    edited_at: int = 0  # As a snowflake: the last edit that may have taken something back.
    _turns: dict[str | None, Turn] = field(default_factory=dict, init=False, compare=False)

    @property
    def is_own(self) -> bool:
        """Whether one of the bot's characters said it."""
        return self.author.role is Role.CHARACTER

    def as_turn(self, name: str | None) -> Turn:
        """Returns the line under this name, or as the model's own. A turn counts its tokens only once."""
        return self._turns.get(name) or self._turns.setdefault(name, Turn(name, self.text, id=self.id))


def as_member(user: discord.User | discord.Member) -> Speaker:
    return _author(Role.MEMBER, str(user.id), user.display_name)


def edit_time(message: discord.Message) -> int:
    """Returns the time of the last edit as a snowflake, or 0."""
    return discord.utils.time_snowflake(message.edited_at, high=True) if message.edited_at else 0


def of(message: discord.Message, *, by_own_webhook: bool, is_proxied: bool) -> Line | None:
    """Returns the message as a line, or None for Discord's notices, the bot's, and its `/chat` answers."""
    line = _of(message, by_own_webhook, is_proxied)
    return replace(line, edited_at=edit_time(message)) if line and message.edited_at else line


def _of(message: discord.Message, by_own_webhook: bool, is_proxied: bool) -> Line | None:
    if message.is_system() or message.guild is None:
        return None
    name, command = message.author.display_name, message.interaction_metadata
    if not (by_own_webhook or message.author == message.guild.me):
        role = Role.PROXY if is_proxied else Role.BOT
        return _anothers(
            message, _author(role, name, name) if message.author.bot else as_member(message.author)
        )
    if command and (head := _SAID_BY.match(message.content)) and int(head[1]) == command.user.id:
        text = in_character(said := message.content[head.end() :])
        return Line(
            message.id, as_member(command.user), text, message.attachments if text == said.strip() else ()
        )
    text = spoken_text(message)
    if not by_own_webhook:
        if message.type is not discord.MessageType.default or command or not (parts := split_heading(text)):
            return None
        name, text = parts
    author, ends_reply = _author(Role.CHARACTER, name, name), control_of(message) is not None
    return Line(message.id, author, text, (), message.webhook_id, ends_reply, notice_text(message))


def _anothers(message: discord.Message, author: Speaker) -> Line:
    def kept(written: str) -> str:
        return in_character(proxies.without_quote(written) if message.webhook_id else written)

    embeds = [embed for embed in message.embeds if not proxies.is_quote(embed)]
    text = contents.text_of(message, kept, embeds)
    written = message.content, *(each.content for each in message.message_snapshots)
    plain = (proxies.without_quote(each).strip() for each in written)
    files = contents.files_of(message)
    is_aside = files and any(in_character(each) != each for each in plain)  # A file may belong to the aside.
    replies_to = message.reference.message_id if message.reference else proxies.quoted_id(message)
    origin = forwards.origin_of(message)
    return Line(message.id, author, text, () if is_aside else files, replies_to=replies_to, origin=origin)
