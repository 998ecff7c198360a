import json
import shutil
import textwrap
import warnings
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from layering_lint.cli import main

SHARED_TREES = Path(__file__).parents[3] / "shared" / "trees"
PRIMARY = "defaults:\n  - _self_\n  - task: ???\n"


class Project:
    """A config root, and the command run on it."""

    def __init__(self, root, capsys):
        self.root, self._capsys = root, capsys

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return self

    def task(self, folder="task/walk", **files):
        """Write a task's files, each below a `# @package _global_` line, and a primary config if there is none."""
        if not (self.root / "config.yaml").exists():
            self.write({"config.yaml": PRIMARY})
        header = "# @package _global_\n"
        return self.write({f"{folder}/{name}.yaml": header + textwrap.dedent(text) for name, text in files.items()})

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def contents(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def run(self, *arguments):
        status = main([str(argument) for argument in arguments])
        self.out, self.err = self._capsys.readouterr()
        return status

    def findings(self, *arguments):
        assert self.run("--format=json", *arguments) in (0, 1), self.err
        return json.loads(self.out)

    def brief(self, *arguments):
        rows = self.findings(*arguments)
        return [(row["rule"], f"{Path(row['path']).name}:{row['line']}", row["key"]) for row in rows]

    def copy_shared(self, name):
        if not (SHARED_TREES / name).is_dir():
            pytest.skip(f"../shared/trees/{name} is not here")
        for path in (SHARED_TREES / name / "conf").rglob("*.yaml"):
            self.write({path.relative_to(SHARED_TREES / name / "conf"): path.read_bytes()})
        return self

    def clear(self):
        for path in self.root.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return self


@pytest.fixture
def project(tmp_path, capsys, monkeypatch):
    (tmp_path / "conf").mkdir()
    monkeypatch.chdir(tmp_path / "conf")
    return Project(tmp_path / "conf", capsys)


@pytest.fixture(scope="session")
def hydra_values():
    """What real Hydra, with the plugin, composes."""

    def values(root, *overrides, config_name="config", resolve=True):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with initialize_config_dir(str(root), version_base="1.3"):
                return OmegaConf.to_container(compose(config_name, list(overrides)), resolve=resolve)

    return values
