"""Each vocabulary's `TokenUse` over all languages: counted once in a worker, then kept on disk."""

import logging
import zlib
from contextlib import suppress
from pathlib import Path

from bot import workers
from bot.bias.lexicon import RULE_VERSION
from bot.bias.token_use import TokenUse
from bot.vocab import word_lists
from bot.vocab.families import Family
from bot.vocab.loaders import LOADERS

log = logging.getLogger(__name__)

_SECONDS = 180
_MEGABYTES = 2000


def load(family: Family, source: Path, digest: str, folder: Path) -> TokenUse | None:
    """Blocks, for some seconds the first time. None if it could not be counted."""
    path = folder / f"{digest[:16]}-{RULE_VERSION}.use"  # Families that share a file share its table.
    with suppress(OSError, zlib.error):  # The checksum also finds a file that is half written.
        return TokenUse.from_bytes(path.read_bytes())
    try:
        packed = workers.call(_count, family, source, seconds=_SECONDS, megabytes=_MEGABYTES)
    except workers.WorkerError:
        log.warning("Counting the tokens of %s failed, so only English words are protected.", family.key)
        return None
    with suppress(OSError):  # In a read-only folder it is counted at each load.
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(packed)
    return TokenUse.from_bytes(packed)


def _count(family: Family, source: Path) -> bytes:
    vocabulary = LOADERS[family.format](family, source)
    return TokenUse.count(vocabulary, map(word_lists.bands, word_lists.codes())).to_bytes()
