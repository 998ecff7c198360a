"""Loading a model as people send it, and fitting a spec to it."""

from dataclasses import replace

import numpy as np
import pytest

from hydra_sim2sim.errors import Sim2SimError
from sim2sim_player.robot import fit, load_robot
from sim2sim_player.robot.model import CLEARANCE
from sim2sim_player.show.staging import Stage

TETRAHEDRON = "v 0 0 -0.1\nv 0.1 0 0\nv 0 0.1 0\nv -0.1 -0.1 0\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
INERTIAL = '<inertial><mass value="1"/><inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/></inertial>'
URDF = f"""<?xml version="1.0"?>
<robot name="hopper">
  <link name="trunk">{INERTIAL}
    <visual><geometry><mesh filename="package://hopper/meshes/trunk.dae"/></geometry></visual>
    <collision><geometry><sphere radius="0.1"/></geometry></collision>
  </link>
  <link name="foot">{INERTIAL}
    <collision><geometry><mesh filename="package://hopper/meshes/foot.obj"/></geometry></collision>
  </link>
  <joint name="a" type="revolute"><parent link="trunk"/><child link="foot"/><origin xyz="0 0 -0.5"/>
    <axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="7" velocity="9"/></joint>
</robot>"""


@pytest.fixture
def urdf(tmp_path):
    for name, text in {"urdf/hopper.urdf": URDF, "meshes/foot.obj": TETRAHEDRON}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    return tmp_path / "urdf/hopper.urdf"


def test_a_urdf_gets_a_free_joint_a_floor_and_the_meshes_of_its_package(urdf):
    robot = load_robot(urdf)

    assert robot.stated["a"].force_limits == (-7, 7)
    assert robot.standing(np.zeros(1))[2] == pytest.approx(0.6 + CLEARANCE)


def test_a_robot_that_has_lost_its_feet_is_refused(urdf, slab):
    (urdf.parent / "../meshes/foot.obj").unlink()

    with pytest.raises(Sim2SimError, match="no geom collides below foot"):
        fit(slab.stated(joints=["a"], default_pose=0), load_robot(urdf))


@pytest.mark.parametrize(
    ("ground", "height"),
    [("", 0), ('<geom type="plane" size="1 1 1" pos="9 0 -2"/>', -2), ('<geom type="box" size="9 9 0.3"/>', 0.3)],
)
def test_the_robot_starts_just_above_whatever_ground_there_is(slab, ground, height):
    robot = slab.robot(extra=f"<worldbody>{ground}</worldbody>")

    assert robot.standing(np.zeros(3))[2] == pytest.approx(height + 0.1 + CLEARANCE)


@pytest.mark.parametrize(("x", "obstacles", "height"), [(5, False, 0), (5, True, 0.3), (0, False, 0.3)])
def test_obstacles_are_left_out_unless_asked_for_or_under_the_robot(slab, x, obstacles, height):
    scene = f'<worldbody><geom type="plane" size="0 0 1"/><geom type="box" size="1 1 0.3" pos="{x} 0 0"/></worldbody>'

    robot = load_robot(slab.robot(extra=scene).path, obstacles)

    assert robot.ground_height(np.array([x, 0])) == pytest.approx(height)
    assert "1 obstacle" in robot.notes[0]


def test_a_scene_with_a_wall_and_no_floor_gets_a_floor(slab):
    robot = slab.robot(extra='<worldbody><geom type="box" size="1 1 1" pos="9 0 0"/></worldbody>')
    simulation, _ = slab.simulation(robot=robot)

    assert slab.run(simulation, [0, 0, 0], 25).qpos[0, 2] == pytest.approx(0.1, abs=0.01)


def test_visual_meshes_are_read_only_for_drawing_and_a_height_field_is_kept(slab):
    (slab.folder / "shell.obj").write_text(TETRAHEDRON)
    (slab.folder / "hill.bin").write_bytes(np.int32([3, 3]).tobytes() + np.float32([0, 0, 0, *[1] * 6]).tobytes())
    assets = '<asset><mesh file="shell.obj"/><hfield name="hill" file="hill.bin" size="9 9 2 1"/></asset>'
    hill = '<worldbody><geom type="hfield" hfield="hill" pos="0.3 -1 0"/></worldbody>'

    robot = slab.robot(
        "<site ", '<geom type="mesh" mesh="shell" class="rotor" density="0" mass="0"/><site ', assets + hill
    )

    assert (robot.model.nmesh, Stage(robot, robot.model.qpos0).model.nmesh) == (0, 1)
    assert robot.ground_height(np.zeros(2)) == pytest.approx(2)


def test_an_actuator_that_the_player_cannot_drive_is_said_to_be_left_out(slab):
    robot = slab.robot(extra='<actuator><motor site="imu"/><motor jointinparent="a_joint"/></actuator>')

    assert robot.actuated == ("a_joint",)
    assert "1 actuator on a tendon, a site or a ball" in robot.notes[-1]


def test_a_stated_value_that_the_model_overrules_is_said(slab):
    robot = slab.robot('name="b_joint"', 'name="b_joint" armature="0.1" range="-1 1" actuatorfrcrange="-5 5"')
    stated = slab.stated(force_limits=9, armature=0.01, joint_limits={"b": 2}, held={"tail": {"kp": 1}})

    assert fit(stated, robot)[1] == [
        "The model has no joint tail to hold.",
        *(
            f"{key} is the model's and not the policy's, for b_joint."
            for key in ("force_limits", "joint_limits", "armature")
        ),
    ]
    assert not fit(slab.stated(force_limits=5.01, armature=0.1, joint_limits={"b": 1}), robot)[1]


def test_a_terms_joints_may_be_spelled_otherwise_and_a_misspelt_one_is_refused(slab):
    def term(**options):
        return slab.spec(joints=["a_joint", "b_joint", "c_joint"], terms={"joint_pos": options}).terms[0]

    assert term(zeroed=["b"]).zeroed == term(joints=["b"]).joints == ("b_joint",)
    with pytest.raises(Sim2SimError, match=r"has no joint wheel\. Correct it in the terms"):
        term(zeroed=["wheel"])


def test_a_fixed_base_is_freed_and_keeps_its_keyframe(slab):
    robot = slab.robot("<freejoint/>", "", '<keyframe><key qpos="1 2 3"/></keyframe>')

    assert [robot.stated[name].default_pose for name in robot.joints] == [1, 2, 3]
    assert "free joint" in robot.notes[0]


def test_what_a_spec_leaves_out_comes_from_the_model_and_is_said(slab):
    servos = "".join(f'<position joint="{x}_joint" kp="7" kv="2" gear="2" forcerange="-3 3"/>' for x in "abc")
    robot = slab.robot(extra=f'<actuator>{servos}</actuator><keyframe><key qpos="0 0 1 1 0 0 0 1 2 3"/></keyframe>')

    spec, notes = fit(slab.stated(default_pose=None, kp=None, kd=None, force_limits=[-9, 5]), robot)

    first = spec.joints[0]
    assert (first.name, first.default_pose, first.kp, first.kd, first.force_limits) == ("a_joint", 2, 28, 8, (-6, 5))
    assert [note.split()[0] for note in notes] == ["default_pose", "kp", "kd", "force_limits"]


def test_all_that_is_missing_is_one_error(slab):
    stated = slab.stated(kp={"a": 1}, action_scale=None, control_period=None, terms=["gait_phase", "motion_anchor_ori"])

    with pytest.raises(Sim2SimError) as error:
        fit(stated, slab.robot(), ["network: its path"])

    keys = [line.split(":")[0].strip() for line in str(error.value).splitlines()[1:]]
    assert set(keys) == {
        *("action_scale", "kp", "control_period"),
        *("terms.gait_phase.period", "network", "motion.file", "motion.anchor"),
    }
    assert "kp: for b_joint, c_joint" in str(error.value)


def test_a_joint_that_the_model_lacks_is_refused_with_the_likely_names(slab):
    with pytest.raises(Sim2SimError, match=r"has no joint wheel\. .*joints=\[a_joint,b_joint,c_joint\]"):
        fit(slab.stated(joints=["a", "b", "wheel"]), slab.robot())


def test_an_unstated_order_is_isaac_labs_and_is_said(slab):
    stated = replace(slab.stated(), unordered=(("a", "b", "c"),))

    spec, notes = fit(stated, slab.robot())

    assert [(joint.name[0], joint.default_pose) for joint in spec.joints] == [("b", 0.2), ("c", 0.3), ("a", 0.1)]
    assert "breadth-first" in notes[0]


def test_a_joint_without_an_actuator_stays_passive_and_one_with_is_held(slab):
    robot = slab.robot(extra='<actuator><motor joint="a_joint"/><motor joint="b_joint"/></actuator>')

    spec, notes = fit(slab.stated(joints=["a"], default_pose=0), robot)

    assert [(joint.name, joint.kp) for joint in spec.held] == [("b_joint", 10)]
    assert "does not drive b_joint" in notes[0]
