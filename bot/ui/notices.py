"""Tells the bot's own notices from the model's words, by how a message is marked and not by its text.

A message that is all notice is sent silently. Under a reply, the button's id counts the notice's lines.
"""

import re

import discord

CONTROL_ID = r"reply:(?P<action>stop|regenerate):(?P<asker>[0-9]+)(?::(?P<notice_lines>[0-9]+))?"
_UNCOUNTED_NOTICE = re.compile(r"(?m)^(?:⚠️ .*\n?)?(?:-# ⚠️ .*\n?)*+\Z")  # Posted by the first release.


def spoken_text(message: discord.Message) -> str:
    """Of one of the bot's messages, what the model wrote."""
    if message.flags.silent:
        return ""
    ids = (
        getattr(item, "custom_id", None)
        for row in message.components
        for item in getattr(row, "children", ())
    )
    control = next(filter(None, (re.fullmatch(CONTROL_ID, custom_id or "") for custom_id in ids)), None)
    if control is None:
        return message.content.strip()
    if control["notice_lines"] is None:
        return _UNCOUNTED_NOTICE.sub("", message.content).strip()
    lines = message.content.split("\n")
    return "\n".join(lines[: max(0, len(lines) - int(control["notice_lines"]))]).strip()
