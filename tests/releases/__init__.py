"""Earlier releases, taken from the repository's own history, and programs that were written against them."""

import io
import subprocess
import tarfile

from tests.vocabularies import CACHE, ROOT, filling

FIRST = "b47f7a2"


def checkout(commit):
    """The folder that holds that commit's files. None where the history is not at hand."""
    folder = CACHE.parent / "releases" / commit
    with filling():
        if not folder.exists():
            archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
            if archive.returncode:
                return None
            with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
                files.extractall(folder.with_suffix(".part"), filter="data")
            folder.with_suffix(".part").rename(folder)
    return folder
