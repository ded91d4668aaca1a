"""Keeps each scene's talk in memory alone: read from Discord once, then updated by its events."""

import asyncio
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import discord
from cachetools import LRUCache

from bot.chat.speakers import Role
from bot.concurrency.shared_tasks import SharedTasks
from bot.errors import UserError
from bot.providers.estimates import BYTES_PER_TOKEN
from bot.providers.sampling import RANGES
from bot.storage.records import RecapPart, Scene
from bot.ui.chat import forwards
from bot.ui.respond import FAILURES
from bot.ui.scenes import lines, proxies
from bot.ui.scenes.lines import Line
from bot.ui.scenes.webhooks import Webhooks

MAX_LINES = 2000  # Even the shortest take more tokens than a conversation may have.
_MAX_CHARACTERS = int(RANGES["context"][1]) * BYTES_PER_TOKEN
_REMEMBERED_SCENES = 400
_LEFT_OUT = 200
_TYPING_ERRORS = 3
_MODULUS = 2**31 - 1
_JUST_NOW = 60  # Seconds.
_CHECKED_FORWARDS = 50
_NAMED_MEMBERS, _NAMES_OF_ONE = 50, 4


def _id(line: Line) -> int:
    return line.id


def _takes_back(old: str, new: str) -> bool:
    """Tells whether an edit does more than add words, or mend a typing error."""
    lost, gained = set(old.split()) - set(new.split()), set(new.split()) - set(old.split())
    return len(lost) > _TYPING_ERRORS or any(
        any(map(str.isdigit, word)) or not get_close_matches(word, gained, 1, 0.7) for word in lost
    )


class Transcript:
    def __init__(self, starts_after: int) -> None:
        self.starts_after = starts_after
        self.has_older = False
        self.member_names: dict[int, list[str]] = {}  # The present one last. Empty if the member has left.
        self.origins: dict[int, discord.MessageReference] = {}  # Of the forwards, by their own ids.
        self._lines: list[Line] = []
        self._characters = 0
        self._left_out: deque[int] = deque(maxlen=_LEFT_OUT)  # No later event brings these back.
        self._newer: set[int] | None = set()  # While it is filled: ids whose events outdate what is fetched.

    def until(self, message_id: int) -> list[Line]:
        return self._lines[: bisect_right(self._lines, message_id, key=_id)]

    def get(self, message_id: int) -> Line | None:
        index = bisect_left(self._lines, message_id, key=_id)
        return next((line for line in self._lines[index : index + 1] if line.id == message_id), None)

    def put(self, line: Line) -> None:
        self.remove(line.id)
        if line.id > self.starts_after and line.id not in self._left_out:
            self._lines.insert(bisect_left(self._lines, line.id, key=_id), line)
            self._characters += len(line.text)
            if line.origin:
                self.origins[line.id] = line.origin
        while len(self._lines) > MAX_LINES or self._characters > _MAX_CHARACTERS:
            self.remove(self._lines[0].id)
            self.has_older = True

    def remove(self, message_id: int) -> None:
        if self._newer is not None:
            self._newer.add(message_id)
        if line := self.get(message_id):
            del self._lines[bisect_left(self._lines, message_id, key=_id)]
            self._characters -= len(line.text)
            self.origins.pop(message_id, None)

    def leave_out(self, message_id: int) -> None:
        self.remove(message_id)
        self._left_out.append(message_id)

    def part(self, first: int, last: int) -> RecapPart:
        """Returns a mark of which messages from `first` to `last` say something, as they read now."""
        seen_until = max((max(line.id, line.edited_at) for line in self._lines), default=0)
        return RecapPart(first, last, self._checksum(first, last, seen_until), seen_until)

    def _checksum(self, first: int, last: int, seen_until: int) -> int:
        lines = self._lines[
            bisect_left(self._lines, first, key=_id) : bisect_right(self._lines, last, key=_id)
        ]
        return sum(line.id for line in lines if line.text and line.edited_at <= seen_until) % _MODULUS

    def still_has(self, parts: Iterable[RecapPart]) -> bool:
        """Tells whether no message of these parts is gone or edited, as far as the talk reaches back."""
        oldest = self._lines[0].id if self._lines and self.has_older else 0
        return all(
            each.checksum == self._checksum(each.first, each.last, each.seen_until)
            for each in parts
            if each.first >= oldest
        )

    def note_name(self, user: discord.User | discord.Member) -> None:
        if isinstance(user, discord.Member):
            earlier = (name for name in self.member_names.get(user.id, ()) if name != user.display_name)
            self.member_names[user.id] = [*earlier, user.display_name][-_NAMES_OF_ONE:]

    async def learn_names(self, guild: discord.Guild, owner_id: int) -> None:
        """Asks Discord for the members' nicknames, which a message that was read back does not carry."""

        async def learn(user_id: int) -> None:
            self.member_names[user_id] = []
            with suppress(*FAILURES):
                member = await guild.fetch_member(user_id)
                self.member_names[user_id] = self.member_names[user_id] or [member.display_name]

        spoken = (int(line.author.key) for line in reversed(self._lines) if line.author.role is Role.MEMBER)
        unknown = [
            each for each in dict.fromkeys((owner_id, *spoken)) if each and each not in self.member_names
        ]
        await asyncio.gather(*map(learn, unknown[:_NAMED_MEMBERS]))

    async def check_forwards(self, client: discord.Client) -> None:
        """Leaves out the forwards whose originals were deleted before the talk was read."""

        async def check(message_id: int, origin: discord.MessageReference) -> None:
            if await forwards.is_deleted(client, origin):
                self.leave_out(message_id)

        await asyncio.gather(*(check(*each) for each in sorted(self.origins.items())[-_CHECKED_FORWARDS:]))

    async def fill(self, channel: Any, read: Callable[[discord.Message], Line | None]) -> None:
        newer = self._newer or set()
        self._newer = newer
        async for message in channel.history(limit=MAX_LINES + 1):
            if message.id <= self.starts_after or self.has_older:
                break
            if message.id not in newer and (line := read(message)):
                self.put(line)
        self._newer = None


class Transcripts:
    def __init__(self, client: discord.Client, webhooks: Webhooks) -> None:
        self._client, self._webhooks = client, webhooks
        self._channels: WeakKeyDictionary[Transcript, Any] = WeakKeyDictionary()
        self._known: LRUCache[int, Transcript] = LRUCache(_REMEMBERED_SCENES)
        self._filling: SharedTasks[Transcript, None] = SharedTasks()

    def line_of(self, message: discord.Message, *, is_proxied: bool = False) -> Line | None:
        is_proxied = is_proxied or message.application_id in proxies.APPLICATIONS
        return lines.of(message, by_own_webhook=self._webhooks.is_own(message), is_proxied=is_proxied)

    async def of(self, channel: Any, scene: Scene) -> Transcript:
        transcript = self._known.get(channel.id)
        if transcript is None or transcript.starts_after != scene.starts_after:
            transcript = self._known[channel.id] = Transcript(scene.starts_after)
            self._channels[transcript] = channel
            self._filling.start(transcript, partial(self._fill, transcript, channel, scene.owner_id))
        await self._filling.wait(transcript)
        return transcript

    async def _fill(self, transcript: Transcript, channel: Any, owner_id: int) -> None:
        try:
            await self._webhooks.find(channel)
            await transcript.fill(channel, self.line_of)
            await transcript.check_forwards(self._client)
            await transcript.learn_names(channel.guild, owner_id)
        except FAILURES as error:
            self.forget(channel.id)
            raise UserError(
                "I may not read this channel's talk. Give me Read Message History here."
                if isinstance(error, discord.Forbidden)
                else "Discord would not hand over this channel's talk. Try again in a moment."
            ) from None

    def edited(self, message: discord.Message) -> bool:
        """Takes in an edit. Returns whether it may have changed what was said."""
        transcript = self._known.get(message.channel.id)
        known = transcript.get(message.id) if transcript else None
        if not (transcript and (known or transcript in self._filling.running)):
            now = discord.utils.utcnow()  # Pinning an edited message makes the same event.
            return bool(message.edited_at and abs((now - message.edited_at).total_seconds()) < _JUST_NOW)
        if (line := self.line_of(message, is_proxied=bool(known and known.author.is_player))) is None:
            return False
        is_harmless = known is not None and not _takes_back(known.text, line.text)
        transcript.put(replace(line, edited_at=known.edited_at) if known and is_harmless else line)
        return bool(known) and not is_harmless

    def known(self, channel_id: int) -> Transcript | None:
        """Returns the channel's transcript if it has been read."""
        transcript = self._known.get(channel_id)
        return None if transcript in self._filling.running else transcript

    def mark_as_proxied(self, channel_id: int, message_id: int, *, is_aside: bool) -> None:
        if (transcript := self._known.get(channel_id)) and is_aside:
            transcript.leave_out(message_id)
        elif transcript and (line := transcript.get(message_id)):
            transcript.put(replace(line, author=line.author._replace(role=Role.PROXY)))

    def deleted(self, channel_id: int, message_id: int) -> bool:
        """Takes in a deletion. Returns whether something may have been said in that message."""
        transcript = self._known.get(channel_id)
        known = transcript.get(message_id) if transcript else None
        if transcript:
            transcript.leave_out(message_id)
        return bool(known.text if known else transcript and transcript.has_older)

    def forwards_of(self, matches: Callable[[discord.MessageReference], bool]) -> list[tuple[Any, int]]:
        """Returns the channel and the id of each forward, in any scene, whose origin matches."""
        return [
            (channel, message_id)
            for transcript, channel in self._channels.items()
            for message_id, origin in transcript.origins.items()
            if matches(origin)
        ]

    def forget(self, channel_id: int) -> None:
        self._known.pop(channel_id, None)

    def forget_all(self) -> None:
        """Drops every transcript, for when events may have been missed."""
        self._known.clear()
