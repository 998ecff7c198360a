"""Robot model files as people send them."""

import subprocess
import sys

import pytest

from hydra_sim2sim import Sim2SimError, mujoco_interface
from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.body.files import describe, is_model, open_model
from hydra_sim2sim.body.plain import from_plain

mujoco = pytest.importorskip("mujoco")

MESH = 'vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"'
FLIP = '"FL_hip" axis="1 0 0"', '"FL_hip" axis="-1 0 0"'
COUPLED = "coupling: constraints, tendons and actuators off the joints are not compared"
URDF = """<?xml version="1.0"?>
<robot name="arm">
  <link name="stand"/>
  <link name="arm">
    <inertial><origin xyz="0.2 0 0"/><mass value="2"/><inertia ixx="0.01" iyy="0.03" izz="0.03"/></inertial>
    <collision><geometry><mesh filename="package://arm/meshes/arm.dae"/></geometry></collision>
  </link>
  <joint name="lift" type="revolute">
    <parent link="stand"/><child link="arm"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="30"/>
  </joint>
</robot>"""
ARM = """<mujoco><compiler angle="radian"/><worldbody><body name="stand" %s><body pos="0 0 0.3">
  <inertial mass="2" pos="0.2 0 0" diaginertia="0.01 0.03 0.03"/>
  <joint name="lift" axis="0 1 0" range="-1 1" actuatorfrcrange="-30 30"/></body></body></worldbody></mujoco>"""


def test_findings_have_keys_subjects_and_values(diff, dog):
    result = diff(dog(), dog(*FLIP, 'damping="0.5"', 'damping="2"', 'armature="0.01" ', ""))
    assert result.all == [
        "axis of FL_hip: flipped",
        "damping of 12 joints: 0.5 against 2",
        "armature of 12 joints: not stated in B",
    ]
    assert (result.code, result.report.judged(allow=["body.axis.FL_hip"]).exit_code) == (1, 0)


def test_a_lone_model_is_described_with_each_name_on_its_own_line(tmp_path, dog):
    (path := tmp_path / "dog.mjcf").write_text(dog('"RR_knee"', '"RR&#10;knee"'))
    lines = describe(open_model(path)).splitlines()
    assert (is_model(path), is_model(tmp_path), len(lines)) == (True, False, 13)
    assert lines[3].split() == ["FL_knee", "hinge", "after", "FL_thigh", "0.25", "kg"]


def test_a_file_states_only_the_settings_that_it_has(tmp_path, dog):
    (path := tmp_path / "robot.xml").write_text(dog('<motor joint="FL_hip"', '<position kp="9" joint="FL_hip"'))
    joints = open_model(path).joints
    assert joints["FL_hip"] == {"kp": 9, "kd": 0, "joint_limits": (-1, 1), "armature": 0.01}
    assert joints["FR_hip"] == {"force_limits": (-20, 20), "joint_limits": (-1, 1), "armature": 0.01}
    path.write_text(URDF)
    assert open_model(path).joints == {"lift": {"force_limits": (-30, 30), "joint_limits": (-1, 1)}}


def test_other_dynamics_exit_0_and_a_stated_zero_is_a_value(diff, dog):
    result = diff(dog(), dog('armature="0.01"', 'armature="0"'))
    assert (result.code, result.all) == (0, ["armature of 12 joints: 0.01 against 0"])


def test_a_urdfs_velocity_limit_is_compared(diff):
    fast, slow = (URDF.replace("effort", f'velocity="{speed}" effort') for speed in (20, 5))
    assert diff(fast, slow).all == ["velocity_limit of lift: 20 against 5"]
    assert diff(fast, ARM % "").all == ["velocity_limit of lift: not stated in B"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            '"FL_hip" ctrlrange="-20 20"',
            '"FL_hip" ctrlrange="-9 9"',
            "force_limits of FL_hip: [-20.0, 20.0] against [-9.0, 9.0]",
        ),
        (
            '"FL_hip" axis="1 0 0" range="-1 1"',
            '"FL_hip" axis="1 0 0" range="-1 2"',
            "joint_limits of FL_hip: [-1.0, 1.0] against [-1.0, 2.0]",
        ),
        ("<freejoint/>", "", "floating: True against False"),
    ],
)
def test_limits_and_the_mounting_warn(diff, dog, old, new, expected):
    assert diff(dog(), dog(old, new)).warnings == [expected]


def test_a_keyframe_of_the_same_name_is_compared(diff):
    a, b = (
        (ARM % "").replace("</mujoco>", f'<keyframe><key name="home" qpos="{q}"/></keyframe></mujoco>') for q in (0, 1)
    )
    assert diff(a, b).all == ["keyframe.home of lift: 0 against 1"]


def test_missing_meshes_and_textures_do_not_matter_where_inertias_are_given(diff, dog, tmp_path):
    assets = (
        '<texture name="fur" type="2d" file="fur.png"/><hfield name="hill" file="hill.png" size="1 1 1 1"/></asset>'
    )
    assert diff(dog(), dog(f'name="calf" {MESH}', 'file="meshes/calf.stl"', "</asset>", assets)).all == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.xml", "b.xml"]


def test_a_mass_that_comes_from_a_mesh_is_read_or_else_unchecked(diff, dog, tmp_path):
    from_mesh = '<inertial mass="0.25" pos="0.006 0 -0.14" diaginertia="0.0015 0.0015 0.00005"/>', ""
    a, b = dog(*from_mesh), dog(*from_mesh, MESH, 'file="calf.obj"')
    result = diff(a, b)
    assert (result.warnings, len(result.unchecked)) == ([], 1)
    assert result.unchecked[0].startswith("mass of FL_knee, FR_knee, RL_knee, RR_knee: not stated in B")
    (tmp_path / "calf.obj").write_text("v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    assert diff(a, b).all == []


def test_a_scene_that_includes_or_attaches_the_robot_equals_it(diff, dog, tmp_path):
    (tmp_path / "dog.xml").write_text(dog())
    assert diff(dog(), '<!-- a -- b --><mujoco><include file="dog.xml"/></mujoco>').all == []
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/dog.xml").write_text(dog('damping="0.5"', 'damping="1"'))
    (tmp_path / "parts/scene.mjcf").write_text('<mujoco><include file="dog.xml"/></mujoco>')
    assert diff(dog(), tmp_path / "parts/scene.mjcf").all == ["damping of 12 joints: 0.5 against 1"]
    attached = (
        '<asset><model name="dog" file="dog.xml"/></asset><worldbody><attach model="dog" body="base" prefix="robot/"/>'
    )
    assert diff(dog(), f"<mujoco>{attached}</worldbody></mujoco>").all == []


@pytest.mark.parametrize("placement", ["", 'pos="1 2 0.8" euler="0 0 2"'])
def test_an_arm_equals_its_urdf_wherever_it_stands(diff, placement):
    assert diff(URDF, ARM % placement).all == []


def test_an_arm_equals_itself_with_its_stand_fused_into_the_world(diff):
    stand = 'pos="1 2 0.8" euler="0 0 2"'
    fused = (ARM % stand).replace('body name="stand"', "frame").replace("</body></body>", "</body></frame>")
    assert diff(ARM % stand, fused).all == []


def test_what_a_model_cannot_show_is_unchecked(diff, dog):
    hips = '<motor joint="FL_hip"', '<motor joint="FR_hip"'
    swapped = dog(hips[0], "FIRST", hips[1], hips[0], "FIRST", hips[1])
    assert diff(dog(), swapped).all == ["joints: the actuators are in another order, which may be the action's"]
    coupled = dog("</mujoco>", '<equality><joint joint1="FL_hip" joint2="FR_hip"/></equality></mujoco>')
    assert diff(dog(), coupled).all == [COUPLED]
    mimic = URDF.replace("<axis", '<mimic joint="lift"/><axis')
    assert diff(mimic, URDF).all == [COUPLED]


def driven(motors):
    return (ARM % "").replace("</mujoco>", f"<actuator>{motors}</actuator></mujoco>")


@pytest.mark.parametrize("other", [URDF, ARM % "", driven('<motor joint="lift"/>')], ids=["urdf", "bare", "driven"])
@pytest.mark.parametrize("second", ["", '<velocity joint="lift"/>'])
def test_a_reversed_gear_is_an_error_against_any_model(diff, other, second):
    backward = driven(f'<motor joint="lift" gear="-1"/>{second}')
    for sides in ((other, backward), (backward, other)):
        assert diff(*sides).errors == ["actuator of lift: reversed by the sign of its gear or gain"]
    assert diff(backward, backward).all == []


def test_a_joint_without_its_motor_is_unchecked_where_the_other_side_may_get_one_elsewhere(diff, dog):
    motor = '<motor joint="FL_knee" ctrlrange="-20 20"/>'
    assert diff(dog(motor, ""), dog()).errors == ["actuator of FL_knee: none in A"]
    assert diff(dog(motor, ""), dog(motor, "")).all == []
    bare = diff(dog("<actuator>", "<!--", "</actuator>", "-->"), dog(motor, ""))
    assert (bare.code, bare.unchecked[0]) == (0, "actuator of FL_knee: not stated in A")
    tendon = '<tendon><fixed name="t"><joint joint="FL_knee" coef="1"/></fixed></tendon></mujoco>'
    assert diff(dog(), dog(motor, '<motor tendon="t"/>', "</mujoco>", tendon)).code == 0


BALL = '<geom class="foot" name="FL_sole" pos="0 0 -0.21"/>'


@pytest.mark.parametrize(
    ("foot", "expected"),
    [
        ('type="box" size="0.1 0.03 0.01" pos="0.03 0 -0.22"', []),
        ('type="box" size="0.1 0.03 0.01" pos="0.13 0 -0.22"', ["footprint of FL_knee: moved by 30 mm"]),
        ('type="capsule" fromto="0.08 0 0 0 0 -0.21"', []),
        ('type="capsule" fromto="0 0 0 0 0.08 -0.21"', ["footprint of FL_knee: moved by 80 mm"]),
        ('type="mesh" mesh="calf" pos="0 0 -0.23"', ["sole of FL_knee: a mesh, which is not read"]),
    ],
)
def test_a_foot_of_another_shape_must_stand_on_the_same_spot(diff, dog, foot, expected):
    assert diff(dog(), dog(BALL, f'<geom class="foot" {foot}/>')).all == expected


def test_models_with_no_joint_in_common_are_not_compared(diff, dog):
    result = diff(URDF, dog())
    assert result.code == 2
    assert result.report.inconclusive == "no joint has the same name in a.xml (lift, ...) and b.xml (FL_hip, ...)"


def test_an_arm_that_hangs_down_has_no_foot(diff):
    urdf = URDF.replace('<mesh filename="package://arm/meshes/arm.dae"/>', '<sphere radius="0.1"/>')
    assert diff(urdf.replace("0 0 0.3", "0 0 -0.3"), (ARM % "").replace("0 0 0.3", "0 0 -0.3")).all == []


def test_an_arm_on_a_wall_warns(diff):
    assert diff(ARM % "", ARM % 'euler="0 1 0"').all == ["mount of base: tilted by 1 rad"]


def test_a_urdf_may_have_loose_comments_and_gazebos_tags(diff):
    loose = "\n" + URDF.replace("</robot>", "<!-- a -- b --><gazebo><sensor:camera/></gazebo></robot>")
    assert diff(URDF, loose).all == []


@pytest.mark.parametrize("extra", ["", '<body pos="0.4 0 0"><geom type="cylinder" size="0.05 0.1"/></body>'])
def test_a_urdf_link_with_only_a_shape_may_weigh_something_or_nothing(diff, extra):
    tool = """<link name="tool">
        <collision><geometry><cylinder radius="0.05" length="0.2"/></geometry></collision></link>
        <joint name="weld" type="fixed">
        <parent link="arm"/><child link="tool"/><origin xyz="0.4 0 0"/></joint></robot>"""
    assert (
        diff(URDF.replace("</robot>", tool), (ARM % "").replace("</body></body>", f"{extra}</body></body>")).all == []
    )


def test_several_joints_in_one_body_equal_a_chain_of_bodies(diff):
    joints = '<joint name="x" type="slide" axis="1 0 0"/>', '<joint name="y" axis="0 1 0"/>', '<joint axis="0 0 1"/>'
    mass, token = '<geom size=".1" pos=".3 0 0"/>', '<inertial pos="0 0 0" mass="1e-6" diaginertia="1e-9 1e-9 1e-9"/>'
    scene = "<mujoco><worldbody>%s</worldbody></mujoco>"
    one = scene % f"<body>{''.join(joints)}{mass}</body>"
    chain = scene % f"<body>{joints[0]}{token}<body>{joints[1]}{token}<body>{joints[2]}{mass}</body></body></body>"
    assert diff(one, chain).all == []
    assert diff(one, chain.replace('"slide"', '"slide" ref="0.1"')).all == ["zero of x: moved by 100 mm"]


def test_a_renamed_joint_is_an_error_and_the_rest_is_still_compared(diff, dog):
    result = diff(dog(), dog('"RR_knee"', '"RR_shin"', *FLIP))
    assert result.all == ["joints of RR_knee: only in A", "joints of RR_shin: only in B", "axis of FL_hip: flipped"]


def test_a_file_is_compared_with_a_recorded_body_at_its_named_feet(said, dog, tmp_path):
    recorded = from_plain(mujoco_interface(mujoco.MjModel.from_xml_string(dog()), feet=["FL_foot"])["body"])
    (path := tmp_path / "dog.xml").write_text(dog('"FL_foot" pos="0', '"FL_foot" pos="0.01'))
    assert said(compare_bodies(recorded, open_model(path, recorded.feet).body)).all == [
        "foot of FL_foot: moved by 10 mm"
    ]


def test_a_dummy_motor_beside_a_floating_robot_leaves_its_base_and_feet_checked(diff, dog):
    dummy = ["</worldbody>", '<body pos="0 0 9"><joint name="spare"/><geom size="0.1"/></body></worldbody>']
    dummy += ["</actuator>", '<motor joint="spare"/></actuator>']
    assert diff(dog(), dog(*dummy)).all == ["joints of spare: no part of the robot"]
    assert not diff(dog(*dummy), dog(*dummy, '<joint name="spare"', '<joint name="spare" range="-1 1"')).warnings
    lower = dog(*dummy, '"RR_sole" pos="0 0 -0.21"', '"RR_sole" pos="0 0 -0.27"')
    assert diff(dog(*dummy), lower).errors == ["sole of RR_knee: lower by 60 mm"]


def test_with_two_floating_robots_the_feet_are_unchecked(diff, dog):
    second = '<body><freejoint/><geom size="0.1"/><body><joint name="tail"/><geom size="0.1"/></body></body>'
    both = dog("</worldbody>", f"{second}</worldbody>", "</actuator>", '<motor joint="tail"/></actuator>')
    assert diff(both, both).all[0] == "sole: the actuated joints are not on one floating base"


def test_a_motors_gain_counts_as_gear(diff, dog):
    geared = dog('<motor joint="FL_hip"', '<motor joint="FL_hip" gear="-2"')
    assert diff(geared, dog('<motor joint="FL_hip"', '<general joint="FL_hip" gainprm="-2"')).all == []


def test_joints_are_matched_with_and_without_unitrees_suffix(diff):
    suffixed = URDF.replace('"lift"', '"lift_joint"')
    assert diff(ARM % "", suffixed).all == diff(suffixed, ARM % "").all == []
    assert diff(ARM % "", suffixed.replace('xyz="0 1 0"', 'xyz="0 -1 0"')).errors == ["axis of lift: flipped"]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ("", "not well-formed XML"),
        (URDF[:200], "not well-formed XML"),
        ((ARM % "")[:100], "MuJoCo cannot read"),
        (ARM % 'colour="red"', "colour"),
        ('<mujoco><include file="gone.xml"/></mujoco>', "gone.xml"),
        ("<mujoco/>", "no robot with joints"),
        ("<sdf/>", "starts with <sdf>"),
        (URDF.replace("</robot>", "<xacro:leg/></robot>"), "xacro FILE > robot.urdf"),
        (URDF.replace("0 0 0.3", "0 0 ${height}"), 'in lift, <origin xyz="0 0 ${height}"> is not 3 numbers'),
        (URDF.replace('"2"', '"2,5"'), 'in arm, <mass value="2,5"> is not a number'),
        (URDF.replace("revolute", "planar"), "type 'planar'"),
        (URDF.replace('xyz="0 1 0"', 'xyz="0 0 0"'), "axis of joint lift is zero"),
        (URDF.replace('child link="arm"', 'child link="leg"'), "'leg', which is not a link"),
        (URDF.replace('child link="arm"', 'child link="stand"'), "loop"),
        (URDF.replace("</robot>", '<link name="loose"/></robot>'), "no parent: loose, stand"),
    ],
)
def test_a_broken_or_unsupported_model_is_refused_with_the_cause(diff, broken, cause):
    with pytest.raises(Sim2SimError, match=r"b\.xml") as error:
        diff(URDF, broken)
    assert cause in str(error.value)


def test_numpy_waits_for_a_file_and_mujoco_for_an_mjcf(tmp_path):
    (tmp_path / "arm.urdf").write_text(URDF)
    (tmp_path / "arm.xml").write_text(ARM % "")
    code = """import sys, pathlib; sys.modules['mujoco'] = None
import hydra_sim2sim.policy.plain, hydra_sim2sim.policy.compare
from hydra_sim2sim.body.files import compare_models, open_model
print('numpy' in sys.modules)
print(compare_models(*[open_model(pathlib.Path('arm.urdf'))] * 2).exit_code)
open_model(pathlib.Path('arm.xml'))"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["False", "0"]
    assert 'pip install "hydra-sim2sim[models]"' in done.stderr
