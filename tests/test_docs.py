import asyncio
import re
import sys

import discord
import pytest

from bot.settings import Settings
from bot.ui import tree
from tests.references import PAGES
from tests.vocabularies import ROOT


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_generated_page_is_not_stale(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "run `make docs`"


def test_the_commands_page_has_a_row_for_every_command_in_the_tree():
    def paths(node):
        below = [each for each in node.get("options", []) if each["type"] in (1, 2)]  # Commands and groups.
        return [f"{node['name']} {path}" for each in below for path in paths(each)] or [node["name"]]

    registry = discord.app_commands.CommandTree(discord.Client(intents=discord.Intents.default()))
    commands = [path for top in tree.commands() for path in paths(top.to_dict(registry))]
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert "lorebook import" in commands
    assert re.findall(r"(?m)^\| (?:`/|Apps → )([\w -]+)`? \|", page.partition("What it does")[2]) == commands


def test_every_link_leads_to_a_file_and_the_readme_links_every_page():
    pages = {*(ROOT / "docs").glob("*.md")}
    links = {
        page: {
            page.parent / link
            for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
        }
        for page in (ROOT / "README.md", *pages)
    }
    assert [link for found in links.values() for link in found if not link.exists()] == []
    assert pages <= links[ROOT / "README.md"]


def test_the_example_env_names_only_real_settings():
    names = re.findall(r"(?m)^#?([A-Z_]+)=", (ROOT / ".env.example").read_text())
    assert {"discord_token"} <= {name.lower() for name in names} <= Settings.model_fields.keys()


async def test_the_engines_example_runs(provider):
    program = re.search(
        r"(?s)```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    )[1]
    provider.will("Oh dear. Sorry!", "Forgive me!")
    settings = {"DEEPSEEK_BASE_URL": f"{provider.url}/deepseek", "DEEPSEEK_API_KEY": "sk-0123456789"}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, cwd=ROOT, env=settings, stdout=asyncio.subprocess.PIPE
    )
    assert (await process.communicate())[0] == b"Oh dear. Forgive me!"
