import shutil
from pathlib import Path

import pytest
import yaml

from sim2sim_player.robot import load_robot
from sim2sim_player.session import prepare


class Bundle:
    """A copy of the example, whose config may be changed or replaced."""

    def __init__(self, example, folder, robot):
        self.folder, self.robot = shutil.copytree(example, folder), robot
        self.file = folder / "policy.yaml"
        self.correct = prepare(folder, robot).spec

    def write(self, data, name="policy.yaml"):
        self.file.unlink()
        self.file = self.folder / name
        self.file.write_text(yaml.safe_dump(data, sort_keys=False, default_flow_style=None))

    def change(self, changes):
        """Set dotted keys of the config. A function gets the present value."""
        data = yaml.safe_load(self.file.read_text())
        for key, value in changes.items():
            *path, last = key.split(".")
            node = data
            for name in path:
                node[name] = node[name] or {}
                node = node[name]
            node[last] = value(node.get(last)) if callable(value) else value
        self.write(data, self.file.name)
        return self.file

    def apply(self, edits):
        """Do as the edits say, after checking that each names the line of its key."""
        lines, changes = self.file.read_text().splitlines(), {}
        for edit in edits:
            file, _, line = edit.place.rpartition(":")
            assert Path(file).resolve() == self.file.resolve()
            assert any(f"{name}:" in lines[int(line) - 1] for name in edit.key.split("."))
            changes[edit.key] = (
                (lambda old, e=edit: {name: old[name] for name in e.value}) if edit.reorders else edit.value
            )
        self.change(changes)


@pytest.fixture(scope="session")
def go2_robot(go2):
    return load_robot(go2[1])


@pytest.fixture
def bundle(go2, go2_robot, tmp_path):
    return Bundle(go2[0], tmp_path / "go2", go2_robot)
