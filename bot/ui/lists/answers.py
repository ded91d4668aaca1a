"""The answer to a change, with the buttons that take it further."""

import discord

from bot import packs
from bot.admin.changes import Change
from bot.admin.lists import Lists, Removal
from bot.admin.where import EVERYWHERE, Where
from bot.bias import replacements
from bot.bias.entries import Entry
from bot.ui import markdown as md
from bot.ui import summary
from bot.ui.lists import details, wording
from bot.ui.respond import admit_editor
from bot.ui.views import Answer, Button, ModalButton, TextModal


def changed(lists: Lists, result: Change) -> Answer:
    server, where = result.overview.server, result.overview.where
    guild, buttons = server.guild_id, list[Button]()

    async def ban(revision: int) -> Answer:
        return changed(lists, await lists.ban(guild, result.mild_ids, revision, where))

    async def add_forms(revision: int) -> Answer:
        return changed(lists, await lists.add_forms(guild, result.other_forms.keys(), revision, where))

    if result.mild_ids:
        count = len(result.mild_ids)
        buttons.append(Button("Ban it" if count == 1 else f"Ban all {count:,}", ban))
    if result.other_forms:
        buttons.append(Button("Add the other forms", add_forms))
    mechanics = Answer(
        details.change(result), server.revision, _tokens_button(lists, result), for_editors=True
    )
    return Answer(wording.change(result), server.revision, buttons, details=mechanics, for_editors=True)


def _tokens_button(lists: Lists, result: Change) -> list[Button]:
    """It shows the harm first, and only a second button acts."""
    server, where, ids = result.overview.server, result.overview.where, result.tokenless_ids

    async def use_tokens(revision: int) -> Answer:
        return changed(lists, await lists.rematch(server.guild_id, ids, "tokens", revision, where))

    async def show_harm(revision: int) -> Answer:
        harmed = await lists.harm_of_tokens(server.guild_id, ids, where)
        harm = f"**It would also hit {wording.bystanders(harmed)}.**" if harmed else "It hits no common word."
        text = (
            f"Nothing is changed yet. `match:tokens` biases every piece of a term, wherever it stands. {harm}"
        )
        confirm = Button("Use it all the same", use_tokens, discord.ButtonStyle.danger)
        return Answer(text, revision, [confirm], for_editors=True)

    label = f"Use match:tokens for {md.entries(len(ids))}"
    return [Button(label, show_harm, discord.ButtonStyle.secondary)] if ids else []


def replacement_button(lists: Lists, guild: int, entry: Entry, where: Where = EVERYWHERE) -> ModalButton:
    async def act(text: str) -> Answer:
        return changed(lists, await lists.set_replacement(guild, entry.id, text, where))

    label = md.visible(packs.example_of(entry) or entry.text, 30)
    hint = 'What I write instead. "" deletes the term, and a|b gives a choice.'
    return ModalButton(
        f"Replace “{label}”",
        lambda: TextModal(
            "A replacement",
            f"Instead of “{label}”",
            hint,
            act,
            admit=admit_editor,
            max_length=replacements.MAX_LENGTH,
        ),
    )


def removed(result: Removal) -> Answer:
    mechanics = Answer(summary.sending(result.overview))
    return Answer(
        wording.removal(result), result.overview.server.revision, details=mechanics, for_editors=True
    )
