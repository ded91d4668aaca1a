"""Keeps each scene's recap up to date in the background, and keeps deleted talk out of it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from cachetools import TTLCache

from bot.admin.services import Services
from bot.chat import recap
from bot.chat.local_engines import EngineBusyError
from bot.concurrency.shared_tasks import SharedTasks
from bot.errors import UserError, for_discord, log_unexpected
from bot.ui.scenes.conversations import NOW, ReplyRequest, SceneConversations
from bot.ui.scenes.transcripts import Transcripts

_MOST_PARTS = 4  # After one reply.
_PAUSE_SECONDS = 300  # After a failure.


class Recaps:
    def __init__(
        self, services: Services, transcripts: Transcripts, conversations: SceneConversations
    ) -> None:
        self._services, self._transcripts, self._conversations = services, transcripts, conversations
        self.folding: SharedTasks[int, None] = SharedTasks()  # By channel.
        self.problems: TTLCache[int, str] = TTLCache(10_000, _PAUSE_SECONDS)

    def update(self, wanted: ReplyRequest) -> None:
        """Starts to fold what has left the context, unless that is running or has just failed."""
        if wanted.channel.id not in self.problems:
            self.folding.start(wanted.channel.id, partial(self._try_to_fold, wanted))

    async def message_changed(self, guild_id: int, channel_id: int, message_id: int) -> None:
        """Withdraws a recap that may tell of a message which was deleted or edited."""
        with suppress(UserError):
            scene = await self._services.scene_characters.scene_at(guild_id, channel_id)
            if scene and scene.starts_after < message_id <= scene.recap.until:
                await self._services.scenes.withdraw_recap(guild_id, channel_id)

    async def message_mended(self, guild_id: int, channel_id: int, message_id: int, edited_at: int) -> None:
        """Notes an edit that took nothing back, so that it does not withdraw the recap after a restart."""
        with suppress(UserError):
            scene = await self._services.scene_characters.scene_at(guild_id, channel_id)
            for part in scene.recap.parts if scene else ():
                if part.first <= message_id <= part.last and part.seen_until < edited_at:
                    transcript = self._transcripts.known(channel_id)
                    if transcript and transcript.still_has([part]):
                        await self._services.scenes.accept_edit(guild_id, channel_id, part.first, edited_at)

    async def _try_to_fold(self, wanted: ReplyRequest) -> None:
        try:
            for _ in range(_MOST_PARTS):
                if not await self._fold(wanted):
                    return
        except EngineBusyError:
            pass  # It starts again after a later reply.
        except UserError as error:
            self.problems[wanted.channel.id] = for_discord(error)
        except Exception as error:
            self.problems[wanted.channel.id] = (
                f"The bot's host can look up `{log_unexpected(error)}` in the log."
            )

    async def _fold(self, wanted: ReplyRequest) -> bool:
        """Folds one part of the talk that has left the context. Returns False if there is none."""
        scenes, chat, where = (
            self._services.scenes,
            self._services.chat,
            (wanted.channel.guild.id, wanted.channel.id),
        )
        scene = await self._services.scene_characters.scene_at(*where)
        if scene is None or not scene.has_recap or scene.recap.is_withheld:
            return False
        transcript = await self._transcripts.of(wanted.channel, scene)
        if not transcript.still_has(scene.recap.parts):
            await scenes.withdraw_recap(*where)
            return True
        route, lines = await chat.route(wanted.asker), transcript.until(NOW)
        talk = await self._conversations.read(
            replace(wanted, scene=scene, transcript=transcript, until=NOW), route
        )
        _, fitted = await chat.request(route, talk.turns, talk.framing, has_older=talk.has_older)
        if not (left := [turn for turn in talk.turns[: -len(fitted)] if turn.id > scene.recap.until]):
            return False
        turns = recap.first_part(left, budget := chat.room_for_summary(route))
        part = transcript.part(turns[0].id, turns[-1].id)
        text = await recap.folded(
            scene.recap.text, turns, talk.framing.speaker, budget, partial(chat.summary, route)
        )
        now = await self._transcripts.of(wanted.channel, scene)
        read = [line for line in lines if part.first <= line.id <= part.last]
        if all((same := now.get(line.id)) and same.text == line.text for line in read):
            await scenes.fold_recap(*where, scene, text, part)
            await chat.route(
                wanted.asker
            )  # The change has dropped the server's plan, and no reply should wait.
        return True
