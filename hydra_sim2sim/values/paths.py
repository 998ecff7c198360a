"""Values that name files. A run from another machine has them in other folders."""

import filecmp
import os
import re
from pathlib import Path, PureWindowsPath

from hydra_sim2sim.values.keys import Key, Value

_PATH_KEY = re.compile(r"(path|file|filename|dir|folder)s?$", re.IGNORECASE)
_FILE_IN_A_FOLDER = re.compile(r".*[/\\][^/\\]+\.[A-Za-z]\w{0,7}")


def is_path(key: Key, value: Value) -> bool:
    """Tell whether a value is a path, going by its key's name or by its own shape."""
    if not isinstance(value, str) or not value or "${" in value:
        return False
    name = next((segment for segment in reversed(key) if isinstance(segment, str)), "")
    return bool((_PATH_KEY.search(name) and re.search(r"[./\\]", value)) or _FILE_IN_A_FOLDER.fullmatch(value))


def same_file(one: str, other: str) -> bool | None:
    """Tell whether two different paths name files with the same content.

    Returns:
        The answer, if both files can be read here. Otherwise None if the paths end in the same name, which proves
        nothing, and False if they do not.
    """
    try:
        if Path(one).is_file() and Path(other).is_file():
            return filecmp.cmp(one, other, shallow=False)
    except OSError:
        pass
    return None if PureWindowsPath(one).name == PureWindowsPath(other).name else False


def absolute(path: str | os.PathLike[str]) -> Path:
    """Make a path that a user typed absolute. Links are kept, since following one may lead out of a run."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (Path raises for an unknown ~name)


def existing(path: str | os.PathLike[str]) -> Path | None:
    """Give the absolute path if there is such a file or folder, and otherwise None. Any text may be given."""
    return absolute(path) if os.path.exists(absolute(path)) else None  # noqa: PTH110 (Path.exists can raise)
