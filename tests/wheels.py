"""`make check-wheels`: the pinned dependencies resolve to wheels, and to nothing unpinned, on each system."""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PLATFORMS = (
    "x86_64-manylinux_2_31",
    "aarch64-manylinux_2_31",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
OLDEST_MACOS = "13.0"


def _names(requirements):
    return {re.sub(r"[_.]", "-", name).lower() for name in re.findall(r"^([\w.-]+)==", requirements, re.M)}


def problem(python, platform):
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--extra=demo", "--quiet"]
    command += ["--constraint=constraints.txt", "--only-binary=:all:", "--system-certs"]
    command += [f"--python={sys.executable}", f"--python-version={python}", f"--python-platform={platform}"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if result.returncode:
        return " ".join(result.stderr.split())
    unpinned = _names(result.stdout) - _names((ROOT / "constraints.txt").read_text())
    return f"not pinned: {', '.join(sorted(unpinned))}" if unpinned else None


def main():
    failed = False
    for python, platform in itertools.product(PYTHONS, PLATFORMS):
        found = problem(python, platform)
        print(f"{python}  {platform:24}  {found or 'ok'}", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
