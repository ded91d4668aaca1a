"""Gets checked text out of a model. It knows no server, database, setting or Discord."""

from bot.engine.events import EditorFailed, Event, Repair, Retraction, Retry, Spent, Unchecked
from bot.engine.release import Release
from bot.engine.reply import Engine
from bot.engine.request import Request
from bot.engine.tally import Tally
from bot.errors import Cause, Failure
from bot.providers.events import Block, Declined, Extra, Finish, Reasoning, Text, ToolCall, Usage
from bot.providers.target import Target
from bot.rules.compiled import Rules

__all__ = [
    "Block",
    "Cause",
    "Declined",
    "EditorFailed",
    "Engine",
    "Event",
    "Extra",
    "Failure",
    "Finish",
    "Reasoning",
    "Release",
    "Repair",
    "Request",
    "Retraction",
    "Retry",
    "Rules",
    "Spent",
    "Tally",
    "Target",
    "Text",
    "ToolCall",
    "Unchecked",
    "Usage",
]
