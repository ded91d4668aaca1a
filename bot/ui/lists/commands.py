"""`/config logit-bias`: tending the list."""

from collections.abc import Sequence

import discord
from discord import app_commands
from discord.app_commands import Choice

from bot.admin.changes import Change
from bot.admin.lists import Lists, Removal
from bot.bias import replacements
from bot.bias.entries import MAX_TERM_LENGTH, Entry, Match
from bot.errors import UserError
from bot.ui import markdown as md
from bot.ui import summary
from bot.ui.lists import wording
from bot.ui.notices import spoken_text
from bot.ui.respond import MESSAGE_LIMIT, Interaction, acknowledge, guild_id, say
from bot.ui.views import MAX_OPTIONS, Answer, Button, ModalButton, Pager, Picker, TextModal

PAGE_SIZE = 10
_MESSAGES_READ = 500
_LEAST_REPLIES = 5

MATCHES = [
    Choice(name="word: whole words and phrases, in any case", value="word"),
    Choice(name="tokens: every token of it, which hits other words too", value="tokens"),
    Choice(name="exact: as written, with its spaces and case", value="exact"),
    Choice(name="pattern: eye* glint*, or /regex/", value="pattern"),
]


def match_of(choice: str | None) -> Match | None:
    return choice  # type: ignore[return-value]  # Discord allows only the choices.


def changed(lists: Lists, result: Change) -> Answer:
    server, ids = result.overview.server, result.tokenless_ids
    guild = server.guild_id

    async def use_tokens(revision: int) -> Answer:
        return changed(lists, await lists.rematch(guild, ids, "tokens", revision))

    button = Button(f"Use match:tokens for {md.entries(len(ids))}", use_tokens, discord.ButtonStyle.secondary)
    return Answer(wording.change(result), server.revision, [button] if ids else [])


def replacement_button(lists: Lists, guild: int, entry: Entry) -> ModalButton:
    async def act(text: str) -> Answer:
        return changed(lists, await lists.set_replacement(guild, entry.id, text))

    label, hint = (
        md.visible(entry.text, 30),
        'What I write instead. "" deletes the term, and a|b gives a choice.',
    )
    return ModalButton(
        f"Replace “{label}”",
        lambda: TextModal(
            "A replacement", f"Instead of “{label}”", hint, act, max_length=replacements.MAX_LENGTH
        ),
    )


def _removed(result: Removal) -> Answer:
    return Answer(wording.removal(result), result.overview.server.revision)


@app_commands.describe(
    terms="Words, phrases or token ids, with commas between. Quotes keep a comma",
    bias="From -100 (a ban, the default) to 100. Try -5 or 5 for a nudge",
    match="How the terms are matched",
    replacement='Write this instead, at no cost. "" deletes the term, and a|b gives a choice',
)
@app_commands.rename(replacement="with")
@app_commands.choices(match=MATCHES)
async def add(
    interaction: Interaction,
    terms: str,
    bias: float = -100.0,
    match: str | None = None,
    replacement: str | None = None,
) -> None:
    """Ban, replace, discourage or encourage words"""
    guild, lists = await acknowledge(interaction), interaction.client.services.lists
    await changed(lists, await lists.add(guild, terms, bias, match_of(match), replacement)).send(interaction)


async def _complete_entry(interaction: Interaction, typed: str) -> list[Choice[str]]:
    try:
        found = await interaction.client.services.lists.search(guild_id(interaction), typed)
    except UserError:
        return []
    return [Choice(name=wording.option_label(entry), value=entry.id) for entry in found[:MAX_OPTIONS]]


@app_commands.describe(terms="What to remove, with commas between, or all. Leave it out to pick from a menu")
@app_commands.autocomplete(terms=_complete_entry)
async def remove(interaction: Interaction, terms: str | None = None) -> None:
    """Take entries off the list"""
    guild, lists = await acknowledge(interaction), interaction.client.services.lists
    if terms is None:
        await _pick_to_remove(interaction, lists, guild)
    elif terms.strip().lower() == "all":
        await _confirm_clear(interaction, lists, guild)
    else:
        await _removed(await lists.remove(guild, terms)).send(interaction)


async def _pick_to_remove(interaction: Interaction, lists: Lists, guild: int) -> None:
    server = await lists.filled(guild)
    revision, newest = server.revision, server.entries[: -MAX_OPTIONS - 1 : -1]

    async def act(ids: list[str]) -> Answer:
        return _removed(await lists.remove(guild, ",".join(ids), revision))

    options = [discord.SelectOption(label=wording.option_label(entry), value=entry.id) for entry in newest]
    text = "Pick the entries to remove."
    if len(server.entries) > len(newest):
        text += f" These are the newest {len(newest)}; type in `terms` to find any other."
    await say(interaction, text, view=Picker("Entries to remove", options, act))


async def _confirm_clear(interaction: Interaction, lists: Lists, guild: int) -> None:
    server = await lists.filled(guild)

    async def act(revision: int) -> Answer:
        return _removed(await lists.clear(guild, revision))

    text = f'Remove all {md.entries(len(server.entries))}? For the word itself, type `"all"` in quotes.'
    await Answer(text, server.revision, [Button("Remove all", act, discord.ButtonStyle.danger)]).send(
        interaction
    )


@app_commands.describe(search="Show only entries that hold this text")
async def show(interaction: Interaction, search: str = "") -> None:
    """Show the entries, their tokens, and what each one does"""
    guild, lists = await acknowledge(interaction), interaction.client.services.lists

    async def render(number: int) -> tuple[str, int, int]:
        page = await lists.page(guild, search, number, PAGE_SIZE)
        return wording.page(page, search, MESSAGE_LIMIT), page.number, page.last

    await Pager(render).show(interaction)


async def undo(interaction: Interaction) -> None:
    """Take back the last change to the list or the settings"""
    label, overview = await interaction.client.services.preferences.undo(await acknowledge(interaction))
    size = md.entries(len(overview.server.entries))
    await say(
        interaction, f"**Undid the last change**: {label}. The list has {size}.\n{summary.sending(overview)}"
    )


async def pause(interaction: Interaction) -> None:
    """Stop biasing and checking for now; the list is kept"""
    overview = await interaction.client.services.preferences.set_paused(await acknowledge(interaction), True)
    await say(interaction, summary.sending(overview))


async def resume(interaction: Interaction) -> None:
    """Turn a paused list back on"""
    overview = await interaction.client.services.preferences.set_paused(await acknowledge(interaction), False)
    await say(interaction, f"**The list is on.** {summary.sending(overview)}")


async def suggest(interaction: Interaction) -> None:
    """Find the words and phrases that I overuse in this channel"""
    guild, services = await acknowledge(interaction), interaction.client.services
    replies = await _own_replies(interaction)
    found = await services.diagnostics.overused(guild, replies)
    if not found:
        await say(interaction, f"Nothing stands out in my last {len(replies)} replies here.")
        return

    async def act(phrases: list[str]) -> Answer:
        return changed(services.lists, await services.lists.ban_phrases(guild, phrases))

    options = [
        discord.SelectOption(
            label=phrase.text[:100], description=f"In {phrase.replies} of {len(replies)} replies"
        )
        for phrase in found
    ]
    overused = md.some(phrase.text for phrase in found)
    text = f"In my last {len(replies)} replies here I overused {overused}. Pick any to ban."
    await say(interaction, text, view=Picker("Phrases to ban", options, act))


async def _own_replies(interaction: Interaction) -> Sequence[str]:
    channel, me = interaction.channel, interaction.client.user
    if not (
        isinstance(channel, discord.abc.Messageable) and interaction.app_permissions.read_message_history
    ):
        raise UserError("I may not read this channel's history. Give me Read Message History here.")
    try:
        texts = [spoken_text(m) async for m in channel.history(limit=_MESSAGES_READ) if m.author == me]
    except discord.Forbidden:
        raise UserError("I may not read this channel. Give me View Channel here.") from None
    replies = [text for text in texts if text]
    if len(replies) < _LEAST_REPLIES:
        raise UserError(
            f"I need at least {_LEAST_REPLIES} of my replies in this channel. Chat a little first."
        )
    return replies


async def ban_a_phrase(interaction: Interaction, message: discord.Message) -> None:
    """On one of the bot's replies: trim its text down to a phrase, and ban that"""
    guild, lists = guild_id(interaction), interaction.client.services.lists
    if message.author != interaction.client.user or not spoken_text(message):
        raise UserError("That works on my own replies. For other words, use `/config logit-bias add`.")

    async def act(text: str) -> Answer:
        phrases = [line.strip().rstrip(".,") or line for line in text.splitlines() if line.strip()]
        return changed(lists, await lists.ban_phrases(guild, phrases or [""]))

    hint = f"Delete all but the phrase, {MAX_TERM_LENGTH} characters at most. Each line is one ban."
    await interaction.response.send_modal(
        TextModal(
            "Ban a phrase", "Phrase", hint, act, default=spoken_text(message), style=discord.TextStyle.long
        )
    )
