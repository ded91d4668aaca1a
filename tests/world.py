"""The real bot under simcord, with a server, an admin, a member and a channel."""

import json
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

import asyncpg
import discord
import simcord

from bot.admin.switching import SwitchRequest
from bot.app import App
from bot.chat.admission import Asker
from bot.chat.conversation import Turn
from bot.chat.reply import Reply
from bot.errors import UserError
from tests.scripted import PREFILLS, Provider

GUILD = 4242
HOST_KEY = "sk-host-0123456789abcdef"


@dataclass
class Shown:
    """An answer to an interaction."""

    result: simcord.InteractionResult

    @property
    def message(self):
        return self.result.followups[-1] if self.result.followups else self.result.response

    @property
    def text(self):
        return self.message.content

    @property
    def buttons(self):
        return labels(self.message)

    @property
    def options(self):
        return self.message.message.components[0].children[0].options

    async def file(self):
        return await self.message.attachments[0].read()


def labels(message):
    return [item.label for row in getattr(message, "message", message).components for item in row.children]


@dataclass
class World:
    app: App
    provider: Provider
    env: simcord.Env

    def __post_init__(self):
        self.bot = self.env.bot
        self.guild = self.env.create_guild(id=GUILD)
        self.admins = self.guild.create_role("Admins", permissions=discord.Permissions(manage_guild=True))
        self.admin = self.guild.add_member(self.env.create_user("admin"), roles=[self.admins])
        self.member = self.guild.add_member(self.env.create_user("member"))
        self.channel = self.guild.create_text_channel("general")
        self.mention = f"<@{self.bot.user.id}>"

    async def run(self, command, by=None, at=None, **options):
        named = {name.replace("_", "-"): value for name, value in options.items()}
        return Shown(await (by or self.admin).slash(at or self.channel, command, **named))

    async def bias(self, command, **options):
        return await self.run(f"config logit-bias {command}", **options)

    async def upload(self, content, **options):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        return await self.bias("upload", file=("list.json", data), **options)

    async def switch(self, provider, key=None, **options):
        shown = await self.run("config provider switch", provider=provider, **options)
        return await self.submit(shown, key or f"sk-{provider}-0123456789") if shown.result.modal else shown

    async def forget(self, provider):
        return await self.click(await self.run("config provider forget", provider=provider), "Forget it")

    async def use(self, model="openai/gpt-4o"):
        await self.switch("openrouter")
        return await self.run("model text", model=model)

    async def submit(self, shown, text):
        return Shown(await self.admin.submit_modal(shown.result, {"text": text}))

    async def click(self, shown, label, by=None):
        return Shown(await (by or self.admin).click(getattr(shown, "message", shown), label=label))

    async def thread(self, channel=None, owner=None):
        channel = channel or self.channel
        self.env.backend.create_thread(channel.id, "thread", (owner or self.admin).id)
        await self.env.settle()
        return channel.threads[-1]

    async def details(self, shown):
        return (await self.click(shown, "Details")).text

    async def pick(self, shown, *values, menu=""):
        """Picks from the first menu whose placeholder begins with `menu`."""
        menus = (row.children[0] for row in shown.message.message.components)
        custom_id = next(each.custom_id for each in menus if each.placeholder.startswith(menu))
        return Shown(await self.admin.select(shown.message, list(values), custom_id=custom_id))

    async def ask(self, text="Hello?", by=None, channel=None, **options):
        """Mentions the bot, and returns its messages in answer."""
        channel = channel or self.channel
        question = await (by or self.member).send(channel, f"{self.mention} {text}", **options)
        return [message for message in channel.history() if message.id > question.id]

    async def reply(self, text="Hello?", **options):
        (message,) = await self.ask(text, **options)
        return message.content

    async def entries(self):
        """Returns the server's entries as the database holds them."""
        async with self.app.database.reading() as connection:
            stored = await connection.fetchval(
                "SELECT llm_logit_biases FROM server_chat_configs WHERE guild_id = $1", GUILD
            )
        return json.loads(stored or "[]")

    async def dump(self):
        return json.dumps(await all_rows(self.app.database.url))

    async def values(self):
        return {entry["text"]: entry["value"] for entry in await self.entries()}

    def everything_posted(self):
        """Returns the text of every message and edit in the channel, in order."""
        calls = (
            call for call in self.env.http_requests if f"/channels/{self.channel.id}/messages" in call.path
        )
        return [call.json["content"] for call in calls if call.json and call.json.get("content")]


async def all_rows(url):
    """Returns the rows of every table that holds servers' data. The database lists the tables."""
    connection = await asyncpg.connect(url)
    try:
        tables = await connection.fetch(
            "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'schema_migrations'"
        )
        return {
            name: sorted(row[0] for row in await connection.fetch(f"SELECT t::text FROM {name} t"))
            for (name,) in tables
        }
    finally:
        await connection.close()


@asynccontextmanager
async def open_world(app, provider, settle_timeout=20):
    async with simcord.run(app.make_bot(), settle_timeout=settle_timeout) as env:
        yield World(app, provider, env)
        # simcord also records the errors that a command has answered.
        for error in env.errors:
            if not isinstance(getattr(error, "original", error), UserError):
                raise error


async def set_up(app, guild_id=GUILD, provider="openrouter", model="openai/gpt-4o", terms=None):
    """Gives a server a provider, a model and bans through the services, without Discord."""
    await app.services.switching.switch(SwitchRequest(guild_id, provider, key=f"sk-{guild_id}-0123456789"))
    if model:
        await app.services.switching.set_model(guild_id, model)
    if model == PREFILLS:  # As a probe would have found.
        async with app.store.edit(guild_id) as edit:
            await edit.set_probe(edit.server.config.setup.prefill_probe_key, "honoured")
    if terms:
        await app.services.lists.add(guild_id, terms, -100)


async def answer(app, text="Hello?", guild_id=GUILD, reply=None):
    """Asks the chat service, without Discord, and returns the reply."""
    reply = reply or Reply()
    chat, turns = app.services.chat, [Turn("member", text)]
    async with (
        chat.admit(Asker(guild_id, 1)) as route,
        aclosing(chat.stream(route, turns)) as events,
    ):
        async for event in events:
            reply.apply(event)
    return reply
