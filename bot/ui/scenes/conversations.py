"""Reads a scene as one character's conversation: for a reply, for a preview, or for a recap."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import discord
from msgspec import structs

from bot.admin.diagnostics import SAMPLE_TEXT
from bot.admin.services import Services
from bot.bias import scopes
from bot.chat import scene_prompt
from bot.chat.admission import Asker
from bot.chat.requests import history_cap
from bot.chat.route import Route
from bot.chat.scene_prompt import ScenePrompt
from bot.chat.speakers import Participants
from bot.providers import prices
from bot.providers.estimates import estimate_tokens
from bot.providers.events import Usage
from bot.providers.prompt import Message, text_of
from bot.storage.records import Recap, Scene
from bot.storage.roleplay import ListedCharacter
from bot.ui.chat.attachments import Attachments
from bot.ui.chat.history import Conversation
from bot.ui.chat.responder import asker_of
from bot.ui.scenes import reading
from bot.ui.scenes.lines import Line, as_member
from bot.ui.scenes.speakers import SceneSpeakers
from bot.ui.scenes.transcripts import Transcript

REPLY_TOKENS = 300
NOW = 1 << 63  # Later than every message's id.


@dataclass(frozen=True)
class ReplyRequest:
    """Says which character is to answer the talk up to a message, and for which member."""

    channel: Any
    member: discord.User | discord.Member
    scene: Scene
    who: ListedCharacter
    transcript: Transcript
    until: int = NOW
    more_lines: Sequence[Line] = ()

    @property
    def lines(self) -> list[Line]:
        return [*self.transcript.until(self.until), *self.more_lines]

    @property
    def asker(self) -> Asker:
        return asker_of(self.channel.guild.id, self.member, self.channel, scopes.of_character(self.who.key))

    @property
    def is_opening(self) -> bool:
        """Whether nothing has been said before it."""
        return not (self.transcript.has_older or any(line.text for line in self.lines))

    def with_sample_line(self) -> "ReplyRequest":
        return replace(self, more_lines=[Line(NOW, as_member(self.member), SAMPLE_TEXT)])


@dataclass(frozen=True)
class PromptPreview:
    """What a character's model would be sent, for `/scene show`."""

    messages: Sequence[Message]
    prompt: ScenePrompt
    lines: int
    sent: int  # How many of those lines fit.
    tokens: int
    dollars: float | None  # For a reply, where the model's price is known.
    history_cap: int


class SceneConversations:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._attachments = Attachments()

    async def for_reply(self, wanted: ReplyRequest, route: Route, version: int) -> Conversation:
        """Returns the conversation. A scene's first reply is the card's greeting with that number."""
        conversation, _, people = await self._read(wanted, route)
        if not wanted.is_opening:
            return conversation
        character = await self._services.scene_characters.character(route.plan.guild_id, wanted.who.key)
        greeting = reading.greeting(character, version, people.user)
        return replace(conversation, framing=replace(conversation.framing, given_text=greeting))

    async def read(self, wanted: ReplyRequest, route: Route) -> Conversation:
        return (await self._read(wanted, route))[0]

    async def _read(
        self, wanted: ReplyRequest, route: Route
    ) -> tuple[Conversation, ScenePrompt, Participants]:
        guild_id, cache, transcript = route.plan.guild_id, self._services.scene_characters, wanted.transcript
        scene = route.plan.scenes.get(wanted.channel.id, wanted.scene)  # Its recap may have changed since.
        if not transcript.still_has(scene.recap.parts):  # A message changed while the bot was away.
            scene = structs.replace(scene, recap=Recap())
        character, cast = await cache.character(guild_id, wanted.who.key), await cache.of(guild_id, scene)
        cast = [*(each for each in cast if each.key != wanted.who.key), wanted.who]
        transcript.note_name(wanted.member)
        speakers, lines = SceneSpeakers(cast, route.plan.personas, transcript.member_names), wanted.lines
        own, asker = speakers.cast[-1], speakers.member(wanted.member.id, wanted.member.display_name)
        authors = speakers.of_each(lines)
        spoken = [each for each, line in zip(authors, lines, strict=True) if line.text or line.files]
        people = speakers.participants(own, spoken, asker, scene.owner_id)
        names = [None if each is own else each.name for each in authors]
        turns, notes = await reading.turns_of(lines, names, speakers, route, self._attachments)
        prompt = scene_prompt.build(route, character, scene, turns, people)
        return Conversation(turns, notes, transcript.has_older, prompt.framing), prompt, people

    async def preview(self, wanted: ReplyRequest) -> PromptPreview:
        chat = self._services.chat
        route = await chat.route(wanted.asker)
        read, prompt, _ = await self._read(wanted, route)
        request, fitted = await chat.request(route, read.turns, read.framing, has_older=read.has_older)
        said, sent = (sum(turn.speaker != "" for turn in each) for each in (read.turns, fitted))
        tokens = sum(estimate_tokens(text_of(message)) for message in request.messages)
        priced = Usage(tokens, REPLY_TOKENS), route.profile.price_table, route.model.id, datetime.now(UTC)
        dollars = await asyncio.to_thread(prices.dollars, *priced)
        return PromptPreview(request.messages, prompt, said, sent, tokens, dollars, history_cap(route))
