"""Shows a reply in Discord's messages while it is written."""

import asyncio
import io
import logging
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import discord

from bot.matching.matcher import empty_matcher
from bot.matching.scanner import Scrubber, scrub
from bot.ui.chat import pages
from bot.ui.chat.controls import RUNNING, Controls
from bot.ui.chat.pacer import Pacer
from bot.ui.chat.versions import Version
from bot.ui.chat.voice import Page, Voice
from bot.ui.respond import FAILURES, fit

RETRY_SECONDS = (1, 2, 4, 8, 15, 30)  # Between the tries to show a finished reply while Discord fails.
_THINKING = "-# 💭 Thinking…"
_TOO_MANY_REQUESTS, _SERVER_ERROR = 429, 500

log = logging.getLogger(__name__)


class _Content(NamedTuple):
    text: str
    controls: Controls | None = None  # Only the last message has them,
    notice_lines: int = 0  # and lines that are the bot's own,
    file: tuple[str, bytes] | None = None  # and a reply that is attached.


class LiveReply:
    """Posts and edits one reply's messages. `messages` are those that it has if it is written anew."""

    def __init__(
        self, pacer: Pacer, channel_id: int, asker_id: int, voice: Voice, messages: Sequence[Page] = ()
    ) -> None:
        self.messages = list(messages)
        self.matcher = empty_matcher()
        self.on_gone: Callable[[], object] = lambda: None  # Called when there is nowhere left to write.
        self.has_written = False
        self._pacer = pacer
        self._channel_id = channel_id
        self._asker_id = asker_id
        self._voice = voice
        self._splitter = pages.Splitter(voice.limit)
        self._scrubbers = cache(lambda matcher, _page: Scrubber(matcher))
        self._shown: dict[int, _Content] = {}
        self._waiting: str | None = None
        self._due = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._task: asyncio.Task[None] | None = None
        self._is_gone = False
        self._is_thinking = False
        self._nonce = secrets.token_hex(8)  # With it, Discord does not post twice what is sent twice.

    @property
    def is_visible(self) -> bool:
        return self.has_written or self._is_thinking

    def show_thinking(self, old_text: str = "") -> None:
        """Shows a thinking line until the first text comes. A reply written anew keeps its old text."""
        if not (self.is_visible or self._is_gone):
            self._is_thinking = True
            self._task = asyncio.create_task(self._show_running(old_text, _THINKING))

    def update(self, text: str) -> None:
        """Has the text shown soon. It never waits, so the stream is read on while Discord is written to."""
        if text.strip():
            self._waiting, self.has_written = text, True
            self._show_if_due()

    def _show_if_due(self) -> None:
        if self._waiting is None or self._task or self._is_gone:
            return
        wait = self._due - self._pacer.clock() if self._due else 0
        if self.messages:
            wait = max(wait, self._pacer.wait_for_update(self._channel_id))
        if wait <= 0:
            text, self._waiting = self._waiting, None
            self._task = asyncio.create_task(self._show_running(text))
        elif self._timer is None:  # For when the stream stalls, and no further chunk asks.
            self._timer = asyncio.get_running_loop().call_later(wait, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._show_if_due()

    async def _show_running(self, text: str, footer: str = "") -> None:
        """Shows the unfinished reply. If Discord fails, the next update or the end makes up for it."""
        try:
            await self._show(await asyncio.to_thread(self._splitter.split, text), RUNNING, footer)
        finally:
            self._task, self._due = None, self._pacer.clock() + self._pacer.interval
        self._show_if_due()

    async def finish(self, version: Version, controls: Controls) -> None:
        self._waiting = None
        if self._timer:
            self._timer.cancel()
        if self._task:
            await self._task
        text, footer, file = version.text, version.footer, None
        is_whole = version.is_whole or version.in_one_piece
        parts = await asyncio.to_thread(pages.split, text, self._voice.limit, is_whole=is_whole)
        if version.in_one_piece and len(parts) > 1:
            name = "reply.json" if text.startswith("```json") else "reply.txt"
            content = text.removeprefix("```json\n").removesuffix("\n```") if name == "reply.json" else text
            parts, file = [], (name, (await asyncio.to_thread(scrub, self.matcher, content)).encode())
            footer = f"-# ⚠️ The reply is too long for one message, so it is attached.\n{footer}"
        for wait in (0, *RETRY_SECONDS):
            await asyncio.sleep(wait)
            if await self._show(parts, controls, footer, file):
                return

    async def _show(
        self, parts: list[str], controls: Controls, footer: str, file: tuple[str, bytes] | None = None
    ) -> bool:
        """Writes the pages to Discord. Returns False if that failed and is worth another try."""
        parts, limit = await asyncio.to_thread(self._scrub, parts), self._voice.limit
        if footer := fit(footer.strip(), limit):
            last = "\n".join([*parts[-1:], footer])
            parts = [*parts[:-1], last] if fit(last, limit) == last else [*parts, footer]
        lines = len(footer.split("\n")) if footer else 0
        contents = [
            *map(_Content, parts[:-1]),
            *(_Content(last, controls, lines, file) for last in parts[-1:]),
        ]
        try:
            for index, content in enumerate(contents if not self._is_gone else ()):
                await self._write(index, content)
            while len(self.messages) > max(1, len(parts)):
                with suppress(discord.NotFound):
                    await self._voice.delete(self.messages[-1])
                self.messages.pop()
                self._shown.pop(len(self.messages), None)
        except FAILURES as error:
            log.warning(
                "A reply could not be posted in channel %d: %s", self._channel_id, type(error).__name__
            )
            if isinstance(error, discord.NotFound | discord.Forbidden):
                self._is_gone = True
                self.on_gone()
                await self._say_why_it_ends(error)
            status = error.status if isinstance(error, discord.HTTPException) else _SERVER_ERROR
            return status != _TOO_MANY_REQUESTS and status < _SERVER_ERROR
        return True

    def _scrub(self, parts: list[str]) -> list[str]:
        """Cuts the bans out of each page, since a page break can leave part of a word standing alone."""
        scrubbed = (self._scrubbers(self.matcher, page).scrub(part) for page, part in enumerate(parts))
        return [part for part in scrubbed if part.strip()]

    async def _write(self, index: int, content: _Content) -> None:
        if self._shown.get(index) == content:
            return
        fields: dict[str, Any] = {"content": content.text}
        if content.controls:
            fields["view"] = content.controls.view(self._asker_id, content.notice_lines)
        files = [discord.File(io.BytesIO(content.file[1]), content.file[0])] if content.file else []
        if index < len(self.messages):
            if wait := self._pacer.book(self._channel_id):
                await asyncio.sleep(wait)
            if files or index not in self._shown or self._shown[index].file:
                fields["attachments"] = files
            self.messages[index] = await self._voice.edit(self.messages[index], **{"view": None, **fields})
        else:
            fields |= {"nonce": self._nonce} | ({"file": files[0]} if files else {})
            self.messages.append(await self._voice.post(self.messages[-1] if index else None, **fields))
            self._nonce = secrets.token_hex(8)
        self._shown[index] = content

    async def _say_why_it_ends(self, error: Exception) -> None:
        """Edits in a note on the lost permission. A bot that may not post can as a rule still edit."""
        if isinstance(error, discord.Forbidden) and self._shown:
            index = max(self._shown)
            note = "\n-# ⚠️ I lost the permission to post here, so the reply ends early."
            parts = await asyncio.to_thread(
                pages.split, self._shown[index].text, self._voice.limit - len(note)
            )
            text = await asyncio.to_thread(scrub, self.matcher, parts[0])
            with suppress(*FAILURES):
                view = Controls().view(self._asker_id, notice_lines=1)
                await self._voice.edit(self.messages[index], content=text + note, view=view)
