"""Runs the `hushword` command. A subcommand imports only what it needs, so the small ones start fast."""

import argparse
import asyncio
import io
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from bot.errors import UserError
from bot.providers.profiles import PROFILES
from bot.settings import load_settings


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="hushword",
        description="Keeps the words that you ban out of a model's replies, in Discord or any client.",
    )
    add = top.add_subparsers(dest="command", required=True, metavar="COMMAND").add_parser

    add("run", help="start the bot, with the settings in .env")

    serve = add("serve", help="give SillyTavern or another client the same bans")
    serve.add_argument("--provider", choices=list(PROFILES), help="where requests go")
    serve.add_argument(
        "--base-url",
        metavar="URL",
        help="the address of a local or unlisted endpoint; with --provider, another address for that one",
    )
    serve.add_argument(
        "--pack", action="append", default=[], help="a pack to turn on, such as cliches; repeatable"
    )
    serve.add_argument(
        "--list",
        action="append",
        default=[],
        type=Path,
        help="a list file, which is read again when it changes; repeatable",
    )
    serve.add_argument(
        "--editor",
        metavar="MODEL",
        help="a cheap or local model for the edits; PROVIDER:MODEL if it is on another provider",
    )
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", type=int, default=8484, help="the port to listen on (default: 8484)")

    demo = add("demo", help="try the bot on a simulated Discord with a small local model")
    demo.add_argument("--serve", action="store_true", help="try `serve` and its page instead of the bot")
    demo.add_argument("--model", type=Path, help="a GGUF file to serve instead of SmolLM2")
    demo.add_argument(
        "--tokenizer",
        help="its vocabulary: a tokenizer.json, a family or a hub repository (default: the file beside it)",
    )

    tokenizers = add("tokenizers", help="list or download vocabularies")
    tokenizers.add_argument("action", choices=["list", "fetch"], help="what to do")
    tokenizers.add_argument("families", nargs="*", help="the families to fetch (default: all)")

    inspect = add("inspect", help="read a list file as an upload would, without Discord or a database")
    inspect.add_argument("file", type=Path, help="the list file")
    inspect.add_argument("--model", help="a model's name or a tokenizer family, to show tokens")
    inspect.add_argument(
        "--format",
        choices=["hushword", "sillytavern", "openai", "llamacpp", "text"],
        help="print this export",
    )
    inspect.add_argument("--bias", type=float, help="as upload's option")
    inspect.add_argument("--match", choices=["word", "tokens", "exact", "pattern"], help="as upload's option")
    inspect.add_argument("--list", help="as upload's option")
    inspect.add_argument("--numbers", choices=["bias", "multipliers", "counts"], help="as upload's option")

    add("doctor", help="check the settings, database, vocabularies and providers").add_argument(
        "--live",
        action="store_true",
        help="spend a few hundred tokens on each provider that has a key, to see what works",
    )
    add("backup", help="write the whole database to a file").add_argument(
        "file", type=Path, help="a new file"
    )
    restore = add("restore", help="read a backup into the database")
    restore.add_argument("file", type=Path, help="a file made by backup")
    restore.add_argument("--replace", action="store_true", help="overwrite a database that is not empty")
    add("rotate-key", help="encrypt every stored key anew under SECRET_KEY")
    return top


async def _dispatch(arguments: argparse.Namespace) -> int:
    settings = load_settings()
    match arguments.command:
        case "run":
            from bot import app

            await app.run(settings)
        case "serve":
            from bot.serve import server

            await server.run(
                settings,
                server.ServeOptions(
                    arguments.provider,
                    arguments.pack,
                    arguments.list,
                    arguments.host,
                    arguments.port,
                    arguments.editor,
                    arguments.base_url,
                ),
            )
        case "demo":
            try:
                from bot.demo import session
            except ModuleNotFoundError as error:
                raise UserError(
                    f"The demo needs {error.name}. Install it in the checkout: pip install '.[demo]'"
                ) from None
            await session.run(settings, arguments.model, arguments.tokenizer, serves=arguments.serve)
        case "tokenizers":
            from bot.host import vocabularies

            return await vocabularies.run(settings, arguments.action, arguments.families)
        case "inspect":
            from bot.host import inspection
            from bot.presets.reading import ReadOptions

            options = ReadOptions(
                arguments.bias, arguments.match, settings.default_match, arguments.list, arguments.numbers
            )
            await inspection.run(settings, arguments.file, options, arguments.model, arguments.format)
        case "doctor":
            from bot.host import doctor

            return await doctor.run(settings, is_live=arguments.live)
        case "backup":
            from bot.host import upkeep

            await upkeep.back_up(settings, arguments.file)
        case "restore":
            from bot.host import upkeep

            await upkeep.restore(settings, arguments.file, replace=arguments.replace)
        case "rotate-key":
            from bot.host import upkeep

            return await upkeep.rotate_key(settings)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Terms are in any script, whatever the locale.
    is_service = arguments.command == "run"
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("bot").setLevel(logging.INFO if is_service else logging.ERROR)
    logging.getLogger("discord").setLevel(logging.WARNING if is_service else logging.ERROR)
    logging.getLogger("discord.client").addFilter(lambda record: "voice will NOT" not in record.getMessage())
    try:
        return asyncio.run(_dispatch(arguments))
    except UserError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # Piped into `head`.
        return 0
