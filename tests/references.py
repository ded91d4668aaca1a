"""The docs pages that are written from the code. As a program, it writes them."""

import argparse
from pathlib import Path

from discord import app_commands

from bot import cli
from bot.providers.profiles import PROFILES
from bot.settings import Settings
from bot.ui import tree
from tests.vocabularies import ROOT

_GENERATED = "<!-- Written from the code by `make docs`. -->"
# Options whose names say enough, by the command that they stand under.
_PLAIN = {
    "config": ("channel", "character", "role"),
    "character": ("character", "picture"),
    "scene": ("character",),
}


def _table(head, rows):
    lines = [head, ["---"] * len(head), *([cell.replace("|", r"\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _choices(values, is_short):
    """Lists an option's choices, or links to the page that does."""
    values = list(values)
    if is_short and set(values) == set(PROFILES):
        return " ([providers](settings.md#providers))"
    if is_short and "cliches" in values:
        return " ([packs](packs.md))"
    return f" ({', '.join(f'`{value}`' for value in values)})" if values else ""


def _option(option, described, is_short):
    """Describes an option, unless an earlier one of its name was described in the same way."""
    name = f"**`{option.display_name}`**" if option.required else f"`{option.display_name}`"
    text = option.description.replace("*", "&ast;") + _choices(
        (each.value for each in option.choices), is_short
    )
    key = (option.display_name, text)
    plain = _PLAIN.get(option.command.qualified_name.split()[0], ())
    if is_short and (key in described or option.display_name in plain):
        return name
    described.add(key)
    return f"{name}: {text}"


def _slash_rows(is_short):
    names, described = {}, set()
    for top in tree.commands():
        if isinstance(top, app_commands.ContextMenu):
            yield f"Apps → {top.name}", top.callback.__doc__, ""
            continue
        for command in top.walk_commands() if isinstance(top, app_commands.Group) else [top]:
            if isinstance(command, app_commands.Command):
                name = f"`/{command.qualified_name}`"
                if (first := names.setdefault(command.callback, name)) == name:
                    options = (_option(option, described, is_short) for option in command.parameters)
                    yield name, command.description, "<br>".join(options)
                else:
                    yield name, first, ""


def _terminal_rows(is_short):
    (commands,) = (a for a in cli.parser()._actions if isinstance(a, argparse._SubParsersAction))
    for entry in commands._choices_actions:
        arguments = (
            f"`{(a.option_strings or [a.dest.upper()])[0]}`: {a.help}" + _choices(a.choices or (), is_short)
            for a in commands.choices[entry.dest]._actions[1:]
        )
        yield f"`hushword {entry.dest}`", entry.help, "<br>".join(arguments)


def commands_page(is_short=True):
    """Returns the page. A short one describes a repeated option once, and links to long lists of choices."""
    return f"""{_GENERATED}
# Commands

## In Discord

| Commands | Who may use them |
| --- | --- |
| `/chat`, `/usage`, `/help`, `/persona`, `/character list` | Everyone |
| `/scene` | Admins, the [editor role](lists.md#editors), and a member in a thread of their own |
| `/words`, `/character`, `/lorebook`, Ban a phrase | Admins and the editor role |
| `/config`, `/model` | Admins, who are the members with Manage Server. Only the admin sees the answers |

Required options are in bold, and a repeated option is described once. In list commands, `channel` and
`character` choose [whose list](lists.md#lists-for-a-channel) is meant.
Each `/words` command is the same as the one beside it.

{_table(["Command", "What it does", "Options"], _slash_rows(is_short))}

## In a terminal

`python -m bot` is the same as `hushword`.

{_table(["Command", "What it does", "Arguments"], _terminal_rows(is_short))}
"""


def settings_page():
    fields = Settings.model_fields
    general = (
        (
            f"`{name.upper()}`",
            f"`{field.default}`" if isinstance(field.default, str | int | Path) else "",
            field.description,
        )
        for name, field in fields.items()
        if not name.endswith(("_api_key", "_base_url"))
    )
    providers = (
        (
            f"`{name}`",
            f"`{prefix.upper()}_API_KEY`, `{prefix.upper()}_BASE_URL`",
            fields[f"{prefix}_base_url"].default or "",
        )
        for name in PROFILES
        for prefix in [name.replace("-", "_")]
    )
    return f"""{_GENERATED}
# Settings

They come from the environment, or from `.env` in the working folder.

{_table(["Name", "Default", "Meaning"], general)}

## Providers

A key here serves only [trusted servers](hosting.md#whose-key-is-spent).
Addresses are never set from Discord.

{_table(["Provider", "Settings", "Default address"], providers)}
"""


PAGES = {ROOT / "docs/commands.md": commands_page, ROOT / "docs/settings.md": settings_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")
