"""The files being linted, each read once, with the edits that are not saved yet on top."""

import difflib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.values.documents import read_text
from layering_lint.files.config_file import ConfigFile
from layering_lint.findings import InvalidConfig, Place

MAX_BYTES = 5_000_000


class Workspace:
    def __init__(self) -> None:
        self.edits: dict[Path, ConfigFile] = {}
        self._saved: dict[Path, ConfigFile | InvalidConfig] = {}

    def read(self, path: Path) -> ConfigFile:
        if path in self.edits:
            return self.edits[path]
        if path not in self._saved:
            try:
                read_text(path, MAX_BYTES)
                self._saved[path] = ConfigFile(path, path.read_bytes().decode())
            except Sim2SimError as error:
                self._saved[path] = InvalidConfig(Place(path), str(error).removeprefix(f"Cannot read {path}: "))
            except InvalidConfig as error:
                self._saved[path] = error
        found = self._saved[path]
        if isinstance(found, InvalidConfig):
            raise found.with_traceback(None)
        return found

    def with_edits(self, files: list[ConfigFile]) -> "Workspace":
        other = Workspace()
        other._saved = self._saved
        other.edits = self.edits | {file.path: file for file in files}
        return other

    def diff(self, name: Callable[[Path], str]) -> Iterator[str]:
        """The edits, as the lines of a unified diff."""
        for path, file in sorted(self.edits.items()):
            old, new = self._original(path), file.content.encode()
            before, after = ([line.decode() for line in side.splitlines(keepends=True)] for side in (old or b"", new))
            for line in difflib.unified_diff(before, after, os.devnull if old is None else name(path), name(path)):
                yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

    def save(self) -> None:
        """Write every edit beside its file, then move them all into place, in the order they were made.

        A base is edited before its backends, so no value is missing at any moment.
        """
        for path in self.edits:
            if self._original(path) != (path.read_bytes() if path.exists() else None):
                raise Sim2SimError(f"{path} changed while it was being fixed. Run the command again.")
        staged: dict[Path, Path] = {}
        try:
            for path, file in self.edits.items():
                target = path.resolve()
                handle, name = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
                staged[Path(name)] = target
                with os.fdopen(handle, "wb") as stream:
                    stream.write(file.content.encode())
                    stream.flush()
                    os.fsync(handle)
                shutil.copymode(target if target.exists() else next(target.parent.glob("*.yaml")), name)
            for temporary, path in staged.items():
                temporary.replace(path)
        except OSError as error:
            raise Sim2SimError(f"Cannot write {path}: {error.strerror}.") from None
        finally:
            for temporary in staged:
                temporary.unlink(missing_ok=True)

    def _original(self, path: Path) -> bytes | None:
        saved = self._saved.get(path)
        return saved.content.encode() if isinstance(saved, ConfigFile) else None
