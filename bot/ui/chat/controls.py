"""The Stop and Regenerate buttons. Their ids say all, so they outlive a restart."""

import re
from typing import Any, Literal, Self

import discord

from bot.errors import UserError
from bot.ui.notices import CONTROL_ID
from bot.ui.respond import fail, is_admin

Action = Literal["stop", "regenerate"]


class Control(discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]], template=CONTROL_ID):
    def __init__(self, action: Action, asker_id: int, notice_lines: int = 0) -> None:
        custom_id = f"reply:{action}:{asker_id}:{notice_lines}"
        super().__init__(discord.ui.Button(label=action.title(), custom_id=custom_id))
        self._action, self._asker_id = action, asker_id

    @classmethod
    async def from_custom_id(cls, _interaction: Any, _item: Any, match: re.Match[str], /) -> Self:
        return cls("stop" if match["action"] == "stop" else "regenerate", int(match["asker"]))

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        responder = interaction.client.responder
        try:
            if interaction.user.id != self._asker_id and not is_admin(interaction):
                raise UserError("Only the member who asked, or an admin, can do that.")
            await interaction.response.defer()
            if self._action == "stop":
                responder.stop(interaction.message)
            else:
                await responder.regenerate(interaction, self._asker_id)
        except Exception as error:
            await fail(interaction, error)


def view_of(action: Action, asker_id: int, notice_lines: int = 0) -> discord.ui.View:
    return discord.ui.View(timeout=None).add_item(Control(action, asker_id, notice_lines))
