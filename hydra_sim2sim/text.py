"""Text for a terminal."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def short(path: str | os.PathLike[str]) -> str:
    """A path as the user would type it."""
    here = Path.cwd()
    text = str(Path(path).relative_to(here) if Path(path).is_relative_to(here) and Path(path) != here else path)
    return one_line(text)


def one_line(text: str) -> str:
    """Spell out line breaks and control characters, so that a name from a file cannot forge a line of output."""
    return printable(text).replace("\n", "\\n")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[object]) -> str:
    """The first ten items, each on an indented line of its own, for the end of a message."""
    return "".join(f"\n  {item}" for item in items[:10]) + ("\n  ..." if len(items) > 10 else "")


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines with the columns lined up. One long cell does not widen its column for the rest."""
    widths = [max((len(cell) for cell in column if len(cell) <= 60), default=0) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def printable(text: str) -> str:
    """Text in which control characters are spelled out, so that a file's name cannot drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def emit(text: str, *, error: bool = False) -> None:
    """Print to stdout or stderr, whatever its encoding, and even if it is a pipe that `head` has closed."""
    stream = sys.stderr if error else sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python would flush into it again as it exits.


def command(name: str, run: Callable[[], int]) -> int:
    """The exit code of a command. Bad input and a crash are both 2, since 1 means that the check found a fault."""
    try:
        return run()
    except Sim2SimError as error:
        emit(f"{name}: {error}", error=True)
    except Exception:
        emit(f"{traceback.format_exc()}{name}: this is a bug, and nothing was checked. Please report it.", error=True)
    return 2
