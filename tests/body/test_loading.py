"""What MuJoCo would refuse, and is no part of the robot, is left out and listed."""

import pytest

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.body.mjcf import load_mjcf

pytest.importorskip("mujoco")

FLOOR = '<geom name="floor" type="plane" size="0 0 1" friction="0.6"/>'
MESH = '<mesh name="calf" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/>'
OBJ = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def added(xml):
    return "</mujoco>", f"{xml}</mujoco>"


@pytest.mark.parametrize(
    ("edits", "named"),
    [
        (added('<option collision="all"><flag sensornoise="enable"/></option>'), ["collision", "sensornoise"]),
        ((FLOOR, "", *added('<contact><pair geom1="FL_sole" geom2="ground" friction=".8"/></contact>')), ["ground"]),
        (added('<contact><pair geom1="FL_sole" geom2="ball"/><exclude body1="base" body2="box"/></contact>'), ["box"]),
        (added('<sensor><framepos objtype="body" objname="goal"/></sensor>'), ["goal"]),
        ((f"<asset>{MESH}</asset>", '<include file="art.xml"/>', 'mesh="calf"', 'mesh="calf" material="a"'), ["art"]),
        (('mesh="calf"', 'mesh="calf" shellinertia="true"'), []),
    ],
)
def test_the_robot_is_the_same_and_the_rest_is_unchecked(diff, dog, tmp_path, edits, named):
    result = diff(dog(), dog(*edits))
    assert result.differences == []
    assert all(name in line for name, line in zip(named, result.unchecked, strict=True))
    assert load_mjcf(tmp_path / "b.xml").spec.compile().nu == 12
    assert (tmp_path / "b.xml").read_text() == dog(*edits)


def test_an_included_file_is_mended_too(dog, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/dog.xml").write_text(dog(*added('<option><flag sensornoise="enable"/></option>')))
    (tmp_path / "scene.xml").write_text('<mujoco><include file="parts/dog.xml"/></mujoco>')
    assert load_mjcf(tmp_path / "scene.xml").left_out == ("this MuJoCo has no <flag sensornoise>",)


def test_the_friction_of_pairs_with_a_missing_floor_is_still_compared(diff, dog):
    pair = '<contact><pair geom1="FL_sole" geom2="floor" friction="%s 1"/></contact>'
    result = diff(*(dog(FLOOR, "", *added(pair % friction)) for friction in (0.9, 0.1)))
    assert result.differences == ["floor_friction of FL_knee: 0.9 against 0.1"]


def test_a_mesh_that_collides_is_kept_although_one_for_looks_is_missing(dog, tmp_path):
    (tmp_path / "toe.obj").write_text(OBJ)
    meshes, toe = '<mesh file="calf.stl"/><mesh file="toe.obj"/>', '<geom type="mesh" mesh="toe"/>'
    (path := tmp_path / "dog.xml").write_text(dog(MESH, meshes, '<geom size="0.03"/>', toe))
    assert load_mjcf(path).stand_ins == {"calf"}
    assert load_mjcf(path, assets="mass").stand_ins == {"calf", "toe"}


@pytest.mark.parametrize(
    ("edits", "cause"),
    [(("damping=", "dampng="), "dampng"), (added('<include file="dog.xml"/>'), "dog.xml")],
    ids=["a mistyped joint", "a file that includes itself"],
)
def test_a_fault_in_the_robot_itself_is_refused(dog, tmp_path, edits, cause):
    (path := tmp_path / "dog.xml").write_text(dog(*edits))
    with pytest.raises(Sim2SimError, match=cause):
        load_mjcf(path)
