"""Turns a message or a button in a scene into a question for one of its characters."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import discord

from bot.admin.services import Services
from bot.chat.admission import WrongChannelError
from bot.chat.conversation import Turn
from bot.chat.framing import Framing
from bot.chat.out_of_character import in_character
from bot.chat.route import Route
from bot.errors import UserError, for_discord
from bot.storage.records import Scene
from bot.storage.roleplay import ListedCharacter
from bot.ui.chat.jobs import PostedReply, Question
from bot.ui.chat.responder import Responder, asker_of, may_answer, mentions_bot
from bot.ui.chat.versions import Version
from bot.ui.chat.voice import Page
from bot.ui.hidden_places import concealed
from bot.ui.respond import FAILURES, MESSAGE_LIMIT, Interaction, explain, fit
from bot.ui.scenes import addressing
from bot.ui.scenes.conversations import NOW, PromptPreview, ReplyRequest, SceneConversations
from bot.ui.scenes.lines import SAID_BY, Line, as_member, edit_time
from bot.ui.scenes.listing import ScenePlaces
from bot.ui.scenes.proxies import Proxies
from bot.ui.scenes.recaps import Recaps
from bot.ui.scenes.speakers import SceneSpeakers
from bot.ui.scenes.transcripts import Transcript, Transcripts
from bot.ui.scenes.voice import CharacterVoice
from bot.ui.scenes.webhooks import Webhooks

NO_INTENT = (
    "A scene has to read the channel's talk, and Discord hides it from me. The bot's host must turn on "
    "**Message Content Intent** on the Bot page of Discord's developer portal, set "
    "`MESSAGE_CONTENT_INTENT=true`, and restart the bot."
)


class SceneResponder:
    def __init__(self, client: discord.Client, services: Services, responder: Responder) -> None:
        self.webhooks = Webhooks()
        self.transcripts = Transcripts(client, self.webhooks)
        self.places = ScenePlaces(services)
        self._client = client
        self._services = services
        self._responder = responder
        self._proxies = Proxies()
        self._conversations = SceneConversations(services)
        self.recaps = Recaps(services, self.transcripts, self._conversations)

    async def _scene_at(self, guild: discord.Guild | None, channel_id: int) -> Scene | None:
        with suppress(UserError):  # The database is away, which a mention is then told.
            return await self._services.scene_characters.scene_at(guild.id, channel_id) if guild else None
        return None

    async def to_message(self, message: discord.Message) -> bool:
        """Handles a message in a scene. Returns False if its channel has no scene."""
        scene = await self._scene_at(message.guild, message.channel.id)
        if scene is None or message.guild is None:
            return False
        try:
            if not self._client.intents.message_content:
                raise UserError(NO_INTENT)
            await self._hear(message, message.guild, scene)
        except UserError as error:
            if not message.author.bot:
                await self._responder.tell(message, for_discord(error))
        return True

    async def _hear(self, message: discord.Message, guild: discord.Guild, scene: Scene) -> None:
        is_foreign = message.webhook_id and not (self.webhooks.is_own(message) or message.author == guild.me)
        if is_foreign:
            self._proxies.pair(message)
        original = None if message.author.bot else self._proxies.heard(message)
        transcript = await self.transcripts.of(message.channel, scene)
        copied = self._proxies.original_of(message)
        if (line := self.transcripts.line_of(message, is_proxied=bool(copied))) is None:
            return
        if not (original and original.is_deleted):
            transcript.put(line)
        if copied:
            transcript.leave_out(copied.message.id)
            self.transcripts.mark_as_proxied(message.channel.id, message.id, is_aside=copied.is_aside)
        if original is None:
            return
        transcript.note_name(message.author)
        line, is_mentioned = (
            transcript.get(await self._proxies.final_id(original)),
            mentions_bot(message, guild),
        )
        is_bare_mention = is_mentioned and not message.content.partition(">")[2].strip()
        if line is None or not (line.text or line.files or is_bare_mention):
            return
        replied_to = transcript.get(line.replies_to) if line.replies_to else None
        if not replied_to and message.reference and isinstance(message.reference.resolved, discord.Message):
            replied_to = self.transcripts.line_of(message.reference.resolved)
        chosen = await self._addressed(guild, scene, transcript, line, replied_to, anyone=is_mentioned)
        if chosen and may_answer(message.channel, guild):
            wanted = ReplyRequest(message.channel, message.author, scene, chosen[0], transcript, line.id)
            with suppress(WrongChannelError):  # The admins want silence here.
                await self._answer(wanted, chosen[1:])

    async def _addressed(
        self,
        guild: discord.Guild,
        scene: Scene,
        transcript: Transcript,
        line: Line,
        replied_to: Line | None,
        *,
        anyone: bool,
    ) -> list[ListedCharacter]:
        """Returns who answers a line. With `anyone`, one that picks nobody goes to who spoke last."""
        cast = await self._services.scene_characters.of(guild.id, scene)
        if len(cast) == 1 and (anyone or scene.always):
            return cast
        speakers, fallback = SceneSpeakers(cast, {}, {}), None
        if (anyone or scene.always) and cast:
            spoken = (speakers.of(each) for each in reversed(transcript.until(line.id)) if each.is_own)
            fallback = next((each for each in spoken if each in speakers.cast), speakers.cast[0])
        target = speakers.of(replied_to) if replied_to else None
        chosen = addressing.addressed(line.text, speakers.cast, target, fallback)
        return [cast[speakers.cast.index(each)] for each in chosen]

    async def _answer(self, first: ReplyRequest, later: Sequence[ListedCharacter] = ()) -> None:
        """Has the characters answer one after another, so that each hears those before it."""
        wanted = first
        for number, who in enumerate((first.who, *later)):
            wanted = replace(first, who=who, until=NOW) if number else first
            question = await self._question(wanted)
            posted = await self._responder.jobs.answer(
                replace(question, asker=replace(question.asker, skips_cooldown=number > 0))
            )
            if number < len(later) and posted:
                await self._catch_up(wanted, posted)
        if wanted.scene.has_recap:
            self.recaps.update(wanted)

    async def _catch_up(self, wanted: ReplyRequest, pages: Sequence[Page]) -> None:
        """Reads a reply back, since the events of its last edits may not have come yet."""
        for page in pages:
            with suppress(*FAILURES):
                if line := self.transcripts.line_of(await wanted.channel.fetch_message(page.id)):
                    wanted.transcript.put(line)

    async def to_command(self, interaction: Interaction, text: str, file: discord.Attachment | None) -> bool:
        """Posts the text of `/chat` as the member's line, and answers it. Returns False outside a scene."""
        channel: Any = interaction.channel
        guild, member = interaction.guild, interaction.user
        if guild is None or (scene := await self._scene_at(guild, channel.id)) is None:
            return False
        if not self._client.intents.message_content:
            raise UserError(NO_INTENT)
        if fit(content := SAID_BY.format(member.id) + text) != content:
            raise UserError(
                f"In a scene a line may have about {MESSAGE_LIMIT:,} characters. Send it in two parts."
            )
        await self._services.chat.route(asker_of(guild.id, member, channel))
        await interaction.response.defer(thinking=True)
        files = [await file.to_file()] if file else []
        posted = await interaction.edit_original_response(content=content, attachments=files)
        transcript = await self.transcripts.of(channel, scene)
        said = in_character(text)
        transcript.put(
            line := Line(
                posted.id, as_member(member), said, posted.attachments if said == text.strip() else ()
            )
        )
        try:
            if said and (chosen := await self._addressed(guild, scene, transcript, line, None, anyone=True)):
                await self._answer(
                    ReplyRequest(channel, member, scene, chosen[0], transcript, line.id), chosen[1:]
                )
        except UserError as refusal:
            await interaction.followup.send(await concealed(interaction, explain(refusal)), ephemeral=True)
        return True

    async def _question(self, wanted: ReplyRequest, webhook: discord.Webhook | None = None) -> Question:
        character = partial(
            self._services.scene_characters.character, wanted.channel.guild.id, wanted.who.key
        )
        voice = CharacterVoice(
            self.webhooks, wanted.channel, wanted.who.name, character, wanted.transcript.leave_out, webhook
        )
        greetings = len((await character()).card.greetings) if wanted.is_opening else 0
        return Question(
            wanted.asker, voice, partial(self._conversations.for_reply, wanted), wanted.channel, greetings
        )

    async def edited(self, message: discord.Message) -> None:
        if message.guild is None:
            return
        where = message.guild.id, message.channel.id, message.id
        if self.transcripts.edited(message):
            await self.recaps.message_changed(*where)
        elif self.transcripts.known(message.channel.id):
            await self.recaps.message_mended(*where, edit_time(message))

    async def deleted(self, guild_id: int | None, channel_id: int, message_ids: Collection[int]) -> None:
        for original in filter(None, (self._proxies.deleted(channel_id, each) for each in message_ids)):
            self.transcripts.mark_as_proxied(channel_id, original.copy_id, is_aside=original.is_aside)
        said = [each for each in message_ids if self.transcripts.deleted(channel_id, each)]
        for message_id in said if guild_id else ():
            await self.recaps.message_changed(guild_id or 0, channel_id, message_id)
        await self._drop_forwards(lambda origin: origin.message_id in message_ids)

    async def _drop_forwards(self, is_gone: Callable[[discord.MessageReference], bool]) -> None:
        found = self.transcripts.forwards_of(is_gone)
        for channel, message_id in [each for each in found if self.transcripts.deleted(each[0].id, each[1])]:
            await self.recaps.message_changed(channel.guild.id, channel.id, message_id)

    async def place_deleted(self, guild_id: int, channel_id: int) -> None:
        self.transcripts.forget(channel_id)
        await self._drop_forwards(lambda origin: origin.channel_id == channel_id)
        with suppress(UserError):
            if await self._services.scene_characters.scene_at(guild_id, channel_id):
                await self._services.scenes.end(guild_id, channel_id)

    async def _request(
        self, channel: Any, member: discord.User | discord.Member, scene: Scene, who: ListedCharacter
    ) -> ReplyRequest:
        return ReplyRequest(channel, member, scene, who, await self.transcripts.of(channel, scene))

    async def greet(self, interaction: Interaction, scene: Scene) -> None:
        who, *_ = await self._services.scene_characters.of(interaction.guild_id or 0, scene)
        await self._answer(
            replace(await self._request(interaction.channel, interaction.user, scene, who), until=0)
        )

    async def preview(self, interaction: Interaction, scene: Scene, who: ListedCharacter) -> PromptPreview:
        return await self._conversations.preview(
            await self._request(interaction.channel, interaction.user, scene, who)
        )

    async def next_conversation(
        self,
        channel: Any,
        member: discord.User | discord.Member,
        scene: Scene,
        who: ListedCharacter,
        route: Route,
    ) -> tuple[Sequence[Turn], Framing, bool]:
        """Returns the talk after one more line by the member, its framing, and whether older talk is cut."""
        wanted = await self._request(channel, member, scene, who)
        read = await self._conversations.read(wanted.with_sample_line(), route)
        return read.turns, read.framing, read.has_older

    async def reply_of(self, interaction: Interaction) -> PostedReply | None:
        """Returns the character's reply whose button was pressed, or None if it is no character's."""
        message = interaction.message
        channel: Any = interaction.channel
        assert message is not None
        is_by_webhook = message.author != self._client.user
        scene = await self._scene_at(interaction.guild, message.channel.id)
        if not (is_by_webhook or (scene and self.transcripts.line_of(message))):
            return None
        transcript = await self.transcripts.of(channel, scene) if scene else None
        last = transcript.get(message.id) if transcript else None
        cast = await self._services.scene_characters.of(interaction.guild_id or 0, scene) if scene else []
        speaker = SceneSpeakers(cast, {}, {}).of(last) if last and last.is_own else None
        who = next((each for each in cast if speaker and each.key == speaker.key), None)
        if not (scene and transcript and last and who):
            raise UserError("That reply is no longer part of a scene, so it stays as it is.")
        webhook = (await self.webhooks.find(channel)).get(message.webhook_id or 0) if is_by_webhook else None
        if is_by_webhook and not webhook:
            raise UserError(
                "I cannot change that reply: its webhook is gone, or I lack Manage Webhooks here."
            )
        pages = _pages(transcript.until(last.id))
        wanted = ReplyRequest(channel, interaction.user, scene, who, transcript, pages[0].id - 1)
        messages = [channel.get_partial_message(page.id) for page in pages]
        shown = Version(
            "\n".join(page.text for page in pages).strip(), last.footer, bool(message.attachments)
        )
        return PostedReply(await self._question(wanted, webhook), messages, shown)


def _pages(lines: Sequence[Line]) -> list[Line]:
    """Returns the messages of the reply that ends with the last line. Others' may stand between them."""
    pages = [lines[-1]]
    for line in reversed(lines[:-1]):
        if line.author == lines[-1].author:
            if line.ends_reply or line.webhook_id != lines[-1].webhook_id:
                break
            pages.insert(0, line)
    return pages
