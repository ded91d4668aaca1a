"""The messages that show one reply while it is written."""

import asyncio
import io
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import discord

from bot.bias.matcher import Matcher
from bot.bias.scanner import scrub
from bot.ui.chat import pages
from bot.ui.chat.controls import Action, view_of
from bot.ui.chat.pacer import Pacer
from bot.ui.notices import notice_lines
from bot.ui.respond import FAILURES, MESSAGE_LIMIT, fit

Post = Callable[..., Awaitable[discord.Message]]
_Control = tuple[Action, int]  # The button, and how many lines above it are the bot's own notice.
_THINKING = "-# 💭 Thinking…"

log = logging.getLogger(__name__)


async def reply_to(message: discord.Message, **fields: Any) -> discord.Message:
    """As a reply where the bot may make one, even if `message` was deleted meanwhile."""
    if message.guild is None or message.channel.permissions_for(message.guild.me).read_message_history:
        fields["reference"] = message.to_reference(fail_if_not_exists=False)
    return await message.channel.send(**fields)


class LiveReply:
    """`post` makes the first message. `messages` are there already, when a reply is written anew."""

    def __init__(
        self,
        pacer: Pacer,
        channel_id: int,
        asker_id: int,
        post: Post,
        messages: Sequence[discord.Message] = (),
    ) -> None:
        self.messages = list(messages)
        self.matcher = Matcher(())
        self.on_gone: Callable[[], object] = lambda: None  # There is nowhere left to write.
        self._pacer = pacer
        self._channel_id = channel_id
        self._asker_id = asker_id
        self._post = post
        self._shown: dict[int, tuple[str, _Control | None]] = {}
        self._waiting: str | None = None
        self._due = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._task: asyncio.Task[None] | None = None
        self._is_gone = False
        self._is_thinking = False
        self._has_text = False
        self._old: dict[str, Any] | None = None  # The last message as it was, under a note on thinking.

    @property
    def has_written(self) -> bool:
        return self._has_text

    @property
    def is_visible(self) -> bool:
        return self._has_text or self._is_thinking

    def show_thinking(self) -> None:
        """Until the first text comes. A reply that is written anew keeps its old text meanwhile."""
        if not (self.is_visible or self._is_gone):
            self._is_thinking = True
            self._task = asyncio.create_task(self._show_running(None))

    async def restore(self) -> None:
        """Take the note on thinking off a reply that was not written anew after all."""
        if self._task:
            await self._task
        if self._old:
            with suppress(*FAILURES):
                await self.messages[-1].edit(**self._old)

    async def _mark_as_thinking(self) -> None:
        if not self.messages:
            await self._show([], "stop", _THINKING)
            return
        last = self.messages[-1]
        lines = notice_lines(last)
        self._old = {"content": last.content, "view": view_of("regenerate", self._asker_id, lines)}
        if fit(text := f"{last.content}\n{_THINKING}") == text:
            with suppress(*FAILURES):
                await last.edit(content=text, view=view_of("stop", self._asker_id, lines + 1))

    def update(self, text: str) -> None:
        """Never waits: the stream is read on while Discord is written to."""
        if text.strip():
            self._waiting, self._has_text = text, True
            self._show_if_due()

    def _show_if_due(self) -> None:
        if self._waiting is None or self._task or self._is_gone:
            return
        wait = 0.0
        if self.messages:
            wait = max(self._due - self._pacer.clock(), self._pacer.wait_for_update(self._channel_id))
        if wait <= 0:
            text, self._waiting = self._waiting, None
            self._task = asyncio.create_task(self._show_running(text))
        elif self._timer is None:  # For when the stream stalls, and no further chunk asks.
            self._timer = asyncio.get_running_loop().call_later(wait, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._show_if_due()

    async def _show_running(self, text: str | None) -> None:
        try:
            await (
                self._mark_as_thinking()
                if text is None
                else self._show(pages.split(text, is_whole=False), "stop")
            )
        finally:
            self._task, self._due = None, self._pacer.clock() + self._pacer.interval
        self._show_if_due()

    async def finish(
        self, text: str, footer: str, *, in_one_piece: bool = False, is_whole: bool = True
    ) -> None:
        """A reply that has to stay `in_one_piece` is attached if it is too long for a message."""
        self._waiting = None
        if self._timer:
            self._timer.cancel()
        if self._task:
            await self._task
        parts, file = pages.split(text, is_whole=is_whole or in_one_piece), None
        if in_one_piece and len(parts) > 1:
            name = "reply.json" if text.startswith("```json") else "reply.txt"
            content = text.removeprefix("```json\n").removesuffix("\n```") if name == "reply.json" else text
            parts, file = [], discord.File(io.BytesIO(content.encode()), name)
            footer = f"-# ⚠️ The reply is too long for one message, so it is attached.\n{footer}"
        await self._show(parts, "regenerate", footer, file)

    async def _show(
        self, parts: list[str], action: Action, footer: str = "", file: discord.File | None = None
    ) -> None:
        # A cut can leave part of a word standing alone, so each page is checked as it will be read.
        parts = [p if self._is_shown(i, p) else scrub(self.matcher, p) for i, p in enumerate(parts)]
        parts = [part for part in parts if part.strip()]
        if footer := fit(footer.strip()):
            last = "\n".join([*parts[-1:], footer])
            parts = [*parts[:-1], last] if fit(last) == last else [*parts, footer]
        control = action, len(footer.split("\n")) if footer else 0
        try:
            for index, part in enumerate(parts if not self._is_gone else ()):
                await self._write(index, part, control if index == len(parts) - 1 else None, file)
            while len(self.messages) > max(1, len(parts)):
                self._shown.pop(len(self.messages) - 1, None)
                with suppress(discord.NotFound):
                    await self.messages.pop().delete()
        except FAILURES as error:
            log.warning(
                "A reply could not be posted in channel %d: %s", self._channel_id, type(error).__name__
            )
            if isinstance(error, discord.NotFound | discord.Forbidden):
                self._is_gone = True
                self.on_gone()
                await self._say_why_it_ends(error)

    def _is_shown(self, index: int, text: str) -> bool:
        return self._shown.get(index, ("", None))[0] == text

    async def _write(
        self, index: int, text: str, control: _Control | None, file: discord.File | None
    ) -> None:
        if self._shown.get(index) == (text, control):
            return
        fields: dict[str, Any] = {"view": view_of(control[0], self._asker_id, control[1])} if control else {}
        if index < len(self.messages):
            if wait := self._pacer.book(self._channel_id):
                await asyncio.sleep(wait)
            if file or self.messages[index].attachments:
                fields["attachments"] = [file] if file else []
            await self.messages[index].edit(**{"content": text, "view": None, **fields})
        else:
            fields |= {"content": text} | ({"file": file} if file else {})
            self.messages.append(
                await (reply_to(self.messages[-1], **fields) if index else self._post(**fields))
            )
        self._shown[index] = text, control

    async def _say_why_it_ends(self, error: Exception) -> None:
        """A bot that may no longer post can as a rule still edit what it has posted."""
        if isinstance(error, discord.Forbidden) and self._shown:
            index = max(self._shown)
            note = "\n-# ⚠️ I lost the permission to post here, so the reply ends early."
            text = pages.split(self._shown[index][0], MESSAGE_LIMIT - len(note))[0]
            with suppress(*FAILURES):
                view = view_of("regenerate", self._asker_id, notice_lines=1)
                await self.messages[index].edit(content=scrub(self.matcher, text) + note, view=view)
