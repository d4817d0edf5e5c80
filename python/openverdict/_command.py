"""Runs the command, and reads its JSON."""

import json
import os
import subprocess
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]

_BAD_INPUT = 2


class Error(Exception):
    """The command could not do as it was asked."""


class BadInput(Error, ValueError):
    """The input or the configuration is at fault, so trying again unchanged will not help."""


@cache
def binary() -> Path:
    """The `openverdict` command that was installed with this package."""
    for file in metadata.files("openverdict") or []:
        if file.name in ("openverdict", "openverdict.exe"):
            return Path(str(file.locate())).resolve()
    raise Error("the openverdict command is missing; install the package again")


def flags(**values: Paths | None) -> list[str]:
    """Each value is joined to its name, so that none can pass for another option."""
    return [
        f"--{name}={os.fspath(item)}"
        for name, value in values.items()
        if value is not None
        for item in ([value] if isinstance(value, str | os.PathLike) else value)
    ]


def run(command: str, chosen: list[str], subject: StrPath, text: str | None = None) -> dict[str, Any]:
    ran = subprocess.run(
        [binary(), command, "--json", *chosen, "--", subject],
        input=text or "",
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    for line in ran.stderr.splitlines():
        if line.startswith("warning: "):
            warnings.warn(line.removeprefix("warning: "), stacklevel=3)
    if not ran.stdout:
        raise Error(f"openverdict ended with status {ran.returncode}: {ran.stderr.strip()}")
    answer: dict[str, Any] = json.loads(ran.stdout)
    if "error" in answer:
        raise (BadInput if ran.returncode == _BAD_INPUT else Error)(answer["error"])
    return answer
