"""The folders on a config search path, seen as one tree, as Hydra sees them."""

from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path
from typing import Any

SETTINGS_FILE = "layering.toml"


class Tree:
    """Finds files by Hydra's config paths, such as `task/g1/mujoco`. An earlier root hides a later one's file."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.roots = list(roots)  # Paths, or what importlib.resources gives for a zipped package.

    @classmethod
    def of_sources(cls, sources: Iterable[Any]) -> "Tree":
        """Make the tree of a config loader's `ConfigSource`s."""
        return cls.from_urls(source.full_path() for source in sources)

    @classmethod
    def of_job(cls, hydra: Any) -> "Tree":
        """Make the tree that a job was composed from, given its `hydra` node."""
        urls = (f"{source.schema}://{source.path}" for source in hydra.runtime.config_sources)
        return cls.from_urls(urls, hydra.runtime.cwd)

    @classmethod
    def from_urls(cls, urls: Iterable[str], cwd: str = "") -> "Tree":
        """Make the tree of a search path's `file://` and `pkg://` entries. Relative paths start at `cwd`."""
        roots: list[Any] = []
        for url in urls:
            scheme, _, path = url.partition("://") if "://" in url else ("file", "", url)
            if scheme == "file":
                roots.append(Path(cwd, path))
            elif scheme == "pkg" and path != "hydra.conf":
                try:
                    roots.append(resources.files(path.replace("/", ".").rstrip(".")))
                except (ImportError, TypeError, ValueError):
                    continue  # Hydra reports a package that is not there.
        return cls(roots)

    def file(self, config_path: str) -> Any:
        """Find the file that Hydra loads for a config path, or give None."""
        files = (root / f"{config_path}.yaml" for root in self.roots)
        return next((file for file in files if file.is_file()), None)

    def configs(self, folder: str) -> list[str]:
        """List the names of the configs directly in a folder."""
        names = (entry.name for entry in self._entries(folder))
        return sorted({name.removesuffix(".yaml") for name in names if name.endswith(".yaml") and name[0] != "."})

    def folders(self, folder: str, depth: int = 8) -> Iterator[str]:
        """Yield the folders below one, parents first. `depth` bounds a loop of links."""
        entries = (entry for entry in self._entries(folder) if not entry.name.endswith(".yaml") and entry.is_dir())
        for name in sorted({entry.name for entry in entries}):
            if depth and not name.startswith((".", "__")):
                yield f"{folder}/{name}"
                yield from self.folders(f"{folder}/{name}", depth - 1)

    def settings_files(self) -> list[Path]:
        """List every `layering.toml` that applies. A later one beats an earlier one."""
        roots = [root for root in reversed(self.roots) if isinstance(root, Path)]
        files = (folder / SETTINGS_FILE for root in roots for folder in (root.absolute().parent, root))
        return list(dict.fromkeys(file for file in files if file.is_file()))

    def _entries(self, folder: str) -> Iterator[Any]:
        for root in self.roots:
            try:
                yield from (root / folder).iterdir()
            except (OSError, ValueError):
                continue  # Most roots lack most folders.
