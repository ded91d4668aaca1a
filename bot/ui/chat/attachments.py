"""Reads a message's files as text and pictures for the model."""

import asyncio
import base64
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import discord
from cachetools import LRUCache

from bot.chat.conversation import Turn
from bot.ui import markdown as md
from bot.ui.respond import FAILURES

MAX_TEXT_BYTES = 200_000
MAX_IMAGE_BYTES = 5 << 20
MAX_IMAGES = 5  # In one conversation, the newest first.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif")
_PASTED = "message.txt"  # Discord makes this file of a long message.
_CACHED_BYTES = 32 << 20


class Attachments:
    def __init__(self) -> None:
        self._contents: LRUCache[int, bytes] = LRUCache(_CACHED_BYTES, lambda content: len(content) + 200)

    async def add(
        self,
        turn: Turn,
        files: Sequence[discord.Attachment],
        images_left: int | None,
        kept: Callable[[str], str],
    ) -> tuple[Turn, list[str]]:
        """Adds the files to the turn, and notes any left out.

        `images_left` is None if a model takes none. `kept` takes the asides out of a long message.
        """
        notes = []
        for file in files:
            kind = (file.content_type or "").partition(";")[0]
            try:
                if kind in _IMAGE_TYPES:
                    room = None if images_left is None else images_left - len(turn.images)
                    turn = replace(turn, images=(*turn.images, await self._image(file, kind, room)))
                else:
                    text = await self._text(file)
                    text = await asyncio.to_thread(kept, text) if file.filename == _PASTED else text
                    turn = replace(turn, text=f"{turn.text}\n\n{file.filename}:\n{text}".strip())
            except _LeftOutError as reason:
                notes.append(f"{md.code(file.filename, 40)} was left out: {reason}.")
        return turn, notes

    async def _image(self, file: discord.Attachment, kind: str, room: int | None) -> str:
        if room is None:
            raise _LeftOutError("this model takes no images")
        if room <= 0:
            raise _LeftOutError(f"a conversation may have {MAX_IMAGES} images")
        encoded = await asyncio.to_thread(base64.b64encode, await self._read(file, MAX_IMAGE_BYTES))
        return f"data:{kind};base64,{encoded.decode()}"

    async def _text(self, file: discord.Attachment) -> str:
        if not (file.content_type or "").startswith(("image/", "audio/", "video/", "application/pdf")):
            content = await self._read(file, MAX_TEXT_BYTES)
            with suppress(UnicodeDecodeError):
                if "\0" not in (text := content.decode(json.detect_encoding(content))):
                    return text
        raise _LeftOutError("it is neither UTF-8 text nor a PNG, JPEG, WebP or GIF")

    async def _read(self, file: discord.Attachment, limit: int) -> bytes:
        if file.size > limit:
            raise _LeftOutError(f"it is over {limit / 1e6:.1f} MB")
        if file.id not in self._contents:
            try:
                self._contents[file.id] = await file.read()
            except FAILURES:
                raise _LeftOutError("Discord would not hand it over") from None
        return self._contents[file.id]


class _LeftOutError(Exception):
    pass
