"""`sim2sim-diff` on model files, and on a run that recorded its body."""

import pytest

from hydra_sim2sim import ExperimentTracker, mujoco_interface
from hydra_sim2sim.diff.cli import main

mujoco = pytest.importorskip("mujoco")


@pytest.mark.parametrize("source", ["dog.xml", "run"])
def test_a_flipped_axis_exits_1_unless_it_is_allowed(dog, tmp_path, monkeypatch, capsys, source):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dog.xml").write_text(dog())
    (tmp_path / "flipped.xml").write_text(dog('"FL_hip" axis="1', '"FL_hip" axis="-1'))
    interface = mujoco_interface(mujoco.MjModel.from_xml_string(dog()))
    ExperimentTracker(tmp_path / "run", {"action_scale": 0.25}).start().record_interface(**interface)

    assert main([source, "dog.xml"]) == 0
    assert main([source, "flipped.xml"]) == 1
    assert "error: body.axis.FL_hip: flipped" in capsys.readouterr().out
    assert main([source, "flipped.xml", "--allow", "body.axis"]) == 0
