"""`sim2sim-diff` on robot models as people send them."""

import subprocess
import sys

import pytest

from hydra_sim2sim import ExperimentTracker, mujoco_interface
from hydra_sim2sim.diff.cli import main

mujoco = pytest.importorskip("mujoco")

MESH = 'vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"'
FLIP = '"FL_hip" axis="1 0 0"', '"FL_hip" axis="-1 0 0"'
URDF = """<?xml version="1.0"?>
<robot name="arm">
  <link name="stand"/>
  <link name="arm">
    <inertial><origin xyz="0.2 0 0"/><mass value="2"/><inertia ixx="0.01" iyy="0.03" izz="0.03"/></inertial>
    <collision><geometry><mesh filename="package://arm/meshes/arm.dae"/></geometry></collision>
  </link>
  <joint name="lift" type="revolute">
    <parent link="stand"/><child link="arm"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="30" velocity="5"/>
  </joint>
</robot>"""
ARM = """<mujoco><compiler angle="radian"/><worldbody><body name="stand" %s><body pos="0 0 0.3">
  <inertial mass="2" pos="0.2 0 0" diaginertia="0.01 0.03 0.03"/>
  <joint name="lift" axis="0 1 0" range="-1 1" actuatorfrcrange="-30 30"/></body></body></worldbody></mujoco>"""


def said(result):
    return result["errors"] + result["warnings"] + result["unchecked"]


def test_the_text_gives_errors_warnings_and_a_verdict(tmp_path, dog, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.xml").write_text(dog())
    (tmp_path / "b.mjcf").write_text(dog(*FLIP, 'damping="0.5"', 'damping="2"', 'armature="0.01" ', ""))
    assert main(["a.xml", "b.mjcf"]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "A: a.xml (12 joints)",
        "B: b.mjcf (12 joints)",
        "errors:",
        "  FL_hip: axis flipped",
        "warnings, A against B:",
        "  damping of 12 joints: 0.5 against 2",
        "unchecked:",
        "  armature of 12 joints (B does not state it; A has 0.01)",
        "Incompatible: 1 error, 1 warned, 1 unchecked; 12 joints compared.",
    ]
    assert main(["a.xml"]) == 0
    assert "FL_knee   hinge  after FL_thigh  0.25 kg" in capsys.readouterr().out


def test_other_dynamics_exit_0_and_a_stated_zero_is_a_value(diff, dog):
    result = diff(dog(), dog('armature="0.01"', 'armature="0"'))
    assert (result["code"], said(result)) == (0, ["armature of 12 joints: 0.01 against 0"])
    assert {"level": "warning", "name": "FL_hip", "a": 0.01, "b": 0}.items() <= result["findings"][0].items()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"FL_hip" ctrlrange="-20 20"', '"FL_hip" ctrlrange="-9 9"', "force limit of FL_hip: 20 against 9 N m"),
        (
            '"FL_hip" axis="1 0 0" range="-1 1"',
            '"FL_hip" axis="1 0 0" range="-1 2"',
            "range of FL_hip: [-1, 1] against [-1, 2] rad",
        ),
        ("<freejoint/>", "", "the base: floating against fixed"),
    ],
)
def test_limits_and_the_mounting_warn(diff, dog, old, new, expected):
    assert diff(dog(), dog(old, new))["warnings"] == [expected]


def test_a_keyframe_of_the_same_name_is_compared(diff):
    a, b = (
        (ARM % "").replace("</mujoco>", f'<keyframe><key name="home" qpos="{q}"/></keyframe></mujoco>') for q in (0, 1)
    )
    assert said(diff(a, b)) == ["keyframe home of lift: 0 against 1 rad"]


def test_missing_meshes_and_textures_do_not_matter_where_inertias_are_given(diff, dog, tmp_path):
    assets = (
        '<texture name="fur" type="2d" file="fur.png"/><hfield name="hill" file="hill.png" size="1 1 1 1"/></asset>'
    )
    assert said(diff(dog(), dog(f'name="calf" {MESH}', 'file="meshes/calf.stl"', "</asset>", assets))) == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.xml", "b.xml"]


def test_a_mass_that_comes_from_a_mesh_is_read_or_else_unchecked(diff, dog, tmp_path):
    from_mesh = '<inertial mass="0.25" pos="0.006 0 -0.14" diaginertia="0.0015 0.0015 0.00005"/>', ""
    a, b = dog(*from_mesh), dog(*from_mesh, MESH, 'file="calf.obj"')
    result = diff(a, b)
    assert (result["warnings"], len(result["unchecked"])) == ([], 1)
    assert result["unchecked"][0].startswith("mass of FL_knee, FR_knee, RL_knee, RR_knee (B does not state it")
    (tmp_path / "calf.obj").write_text("v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    assert said(diff(a, b)) == []


def test_a_scene_that_includes_or_attaches_the_robot_equals_it(diff, dog, tmp_path):
    (tmp_path / "dog.xml").write_text(dog())
    assert said(diff(dog(), '<!-- a -- b --><mujoco><include file="dog.xml"/></mujoco>')) == []
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/dog.xml").write_text(dog('damping="0.5"', 'damping="1"'))
    (tmp_path / "parts/scene.mjcf").write_text('<mujoco><include file="dog.xml"/></mujoco>')
    assert said(diff(dog(), tmp_path / "parts/scene.mjcf")) == ["damping of 12 joints: 0.5 against 1"]
    attached = (
        '<asset><model name="dog" file="dog.xml"/></asset><worldbody><attach model="dog" body="base" prefix="robot/"/>'
    )
    assert said(diff(dog(), f"<mujoco>{attached}</worldbody></mujoco>")) == []


@pytest.mark.parametrize("placement", ["", 'pos="1 2 0.8" euler="0 0 2"'])
def test_an_arm_equals_its_urdf_wherever_it_stands(diff, placement):
    assert said(diff(URDF, ARM % placement)) == []


def test_an_arm_equals_itself_with_its_stand_fused_into_the_world(diff):
    stand = 'pos="1 2 0.8" euler="0 0 2"'
    fused = (ARM % stand).replace('body name="stand"', "frame").replace("</body></body>", "</body></frame>")
    assert said(diff(ARM % stand, fused)) == []


def test_what_a_model_cannot_show_is_unchecked(diff, dog):
    hips = '<motor joint="FL_hip"', '<motor joint="FR_hip"'
    swapped = dog(hips[0], "FIRST", hips[1], hips[0], "FIRST", hips[1])
    assert said(diff(dog(), swapped)) == ["the action's order (A and B list their actuators in different orders)"]
    coupled = dog("</mujoco>", '<equality><joint joint1="FL_hip" joint2="FR_hip"/></equality></mujoco>')
    assert said(diff(dog(), coupled)) == ["equality constraints, tendons or mimic joints of B (never compared)"]
    mimic = URDF.replace("<axis", '<mimic joint="lift"/><axis')
    assert said(diff(mimic, URDF)) == ["equality constraints, tendons or mimic joints of A (never compared)"]


def driven(motors):
    return (ARM % "").replace("</mujoco>", f"<actuator>{motors}</actuator></mujoco>")


@pytest.mark.parametrize("other", [URDF, ARM % "", driven('<motor joint="lift"/>')], ids=["urdf", "bare", "driven"])
@pytest.mark.parametrize("second", ["", '<velocity joint="lift"/>'])
def test_a_reversed_gear_is_an_error_against_any_model(diff, other, second):
    backward = driven(f'<motor joint="lift" gear="-1"/>{second}')
    for sides in ((other, backward), (backward, other)):
        assert diff(*sides)["errors"] == ["lift: actuator reversed by the sign of its gear or gain"]
    assert said(diff(backward, backward)) == []


def test_a_joint_without_its_motor_is_unchecked_where_the_other_side_may_get_one_elsewhere(diff, dog):
    motor = '<motor joint="FL_knee" ctrlrange="-20 20"/>'
    assert diff(dog(motor, ""), dog())["errors"] == ["FL_knee: has no actuator in A"]
    assert said(diff(dog(motor, ""), dog(motor, ""))) == []
    bare = diff(dog("<actuator>", "<!--", "</actuator>", "-->"), dog(motor, ""))
    assert (bare["code"], bare["unchecked"][0]) == (0, "actuator of FL_knee (A does not state it; B has none)")
    tendon = '<tendon><fixed name="t"><joint joint="FL_knee" coef="1"/></fixed></tendon></mujoco>'
    assert diff(dog(), dog(motor, '<motor tendon="t"/>', "</mujoco>", tendon))["code"] == 0


BALL = '<geom class="foot" name="FL_sole" pos="0 0 -0.21"/>'


@pytest.mark.parametrize(
    ("foot", "expected"),
    [
        ('type="box" size="0.1 0.03 0.01" pos="0.03 0 -0.22"', []),
        ('type="box" size="0.1 0.03 0.01" pos="0.13 0 -0.22"', ["FL_knee: sole moved by 30 mm"]),
        ('type="capsule" fromto="0.08 0 0 0 0 -0.21"', []),
        ('type="capsule" fromto="0 0 0 0 0.08 -0.21"', ["FL_knee: sole moved by 80 mm"]),
        ('type="mesh" mesh="calf" pos="0 0 -0.23"', ["sole of FL_knee (a mesh, which is not read)"]),
    ],
)
def test_a_foot_of_another_shape_must_stand_on_the_same_spot(diff, dog, foot, expected):
    assert said(diff(dog(), dog(BALL, f'<geom class="foot" {foot}/>'))) == expected


def test_models_with_no_joint_in_common_are_not_compared(diff, dog):
    result = diff(URDF, dog())
    assert result["code"] == 2
    assert "no joint has the same name in a.xml (lift) and b.xml (FL_hip, FL_thigh, ...)" in result["stderr"]


@pytest.mark.parametrize("option", ["--allow=lift", "--framework=none"])
def test_an_option_for_config_keys_is_refused(tmp_path, capsys, option):
    (path := tmp_path / "arm.urdf").write_text(URDF)
    assert main([str(path), str(path), option]) == 2
    assert "not to robot models" in capsys.readouterr().err


def test_an_arm_that_hangs_down_has_no_foot(diff):
    urdf = URDF.replace('<mesh filename="package://arm/meshes/arm.dae"/>', '<sphere radius="0.1"/>')
    assert said(diff(urdf.replace("0 0 0.3", "0 0 -0.3"), (ARM % "").replace("0 0 0.3", "0 0 -0.3"))) == []


def test_an_arm_on_a_wall_warns(diff):
    assert said(diff(ARM % "", ARM % 'euler="0 1 0"')) == ["the base: mounted at another tilt, by 1 rad"]


def test_a_urdf_may_have_loose_comments_and_gazebos_tags(diff):
    loose = "\n" + URDF.replace("</robot>", "<!-- a -- b --><gazebo><sensor:camera/></gazebo></robot>")
    assert said(diff(URDF, loose)) == []


@pytest.mark.parametrize("extra", ["", '<body pos="0.4 0 0"><geom type="cylinder" size="0.05 0.1"/></body>'])
def test_a_urdf_link_with_only_a_shape_may_weigh_something_or_nothing(diff, extra):
    tool = """<link name="tool">
        <collision><geometry><cylinder radius="0.05" length="0.2"/></geometry></collision></link>
        <joint name="weld" type="fixed">
        <parent link="arm"/><child link="tool"/><origin xyz="0.4 0 0"/></joint></robot>"""
    assert (
        said(diff(URDF.replace("</robot>", tool), (ARM % "").replace("</body></body>", f"{extra}</body></body>"))) == []
    )


def test_several_joints_in_one_body_equal_a_chain_of_bodies(diff):
    joints = '<joint name="x" type="slide" axis="1 0 0"/>', '<joint name="y" axis="0 1 0"/>', '<joint axis="0 0 1"/>'
    mass, token = '<geom size=".1" pos=".3 0 0"/>', '<inertial pos="0 0 0" mass="1e-6" diaginertia="1e-9 1e-9 1e-9"/>'
    scene = "<mujoco><worldbody>%s</worldbody></mujoco>"
    one = scene % f"<body>{''.join(joints)}{mass}</body>"
    chain = scene % f"<body>{joints[0]}{token}<body>{joints[1]}{token}<body>{joints[2]}{mass}</body></body></body>"
    assert said(diff(one, chain)) == []
    assert said(diff(one, chain.replace('"slide"', '"slide" ref="0.1"'))) == ["x: zero moved by 100 mm"]


def test_a_renamed_joint_is_an_error_and_the_rest_is_still_compared(diff, dog):
    result = diff(dog(), dog('"RR_knee"', '"RR_shin"', *FLIP))
    assert said(result) == ["RR_knee: only in A", "RR_shin: only in B", "FL_hip: axis flipped"]


def test_a_model_is_compared_with_a_run_and_so_is_another_run(diff, dog, tmp_path):
    for name, xml in {"trained": dog(), "flipped": dog(*FLIP)}.items():
        interface = mujoco_interface(mujoco.MjModel.from_xml_string(xml), feet=["FL_foot"])
        ExperimentTracker(tmp_path / name, {"action_scale": 0.25}).start().record_interface(**interface)
    run = tmp_path / "trained"
    assert said(diff(run, dog())) == said(diff(dog(), run)) == []
    assert said(diff(run, dog('"FL_foot" pos="0', '"FL_foot" pos="0.01'))) == ["FL_foot: moved by 10 mm"]
    for other in (dog(*FLIP), tmp_path / "flipped"):
        result = diff(run, other)
        assert (result["code"], result["errors"]) == (1, ["FL_hip: axis flipped"])


def test_a_dummy_motor_beside_a_floating_robot_leaves_its_base_and_feet_checked(diff, dog):
    dummy = ["</worldbody>", '<body pos="0 0 9"><joint name="spare"/><geom size="0.1"/></body></worldbody>']
    dummy += ["</actuator>", '<motor joint="spare"/></actuator>']
    assert said(diff(dog(), dog(*dummy))) == ["geometry and dynamics of spare (in B, no part of the robot)"]
    assert not diff(dog(*dummy), dog(*dummy, '<joint name="spare"', '<joint name="spare" range="-1 1"'))["warnings"]
    lower = dog(*dummy, '"RR_sole" pos="0 0 -0.21"', '"RR_sole" pos="0 0 -0.27"')
    assert diff(dog(*dummy), lower)["errors"] == ["RR_knee: sole lower by 60 mm"]


def test_with_two_floating_robots_the_feet_are_unchecked(diff, dog):
    second = '<body><freejoint/><geom size="0.1"/><body><joint name="tail"/><geom size="0.1"/></body></body>'
    both = dog("</worldbody>", f"{second}</worldbody>", "</actuator>", '<motor joint="tail"/></actuator>')
    assert said(diff(both, both))[0] == "the feet of A, B (the actuated joints are not on one floating base)"


def test_a_motors_gain_counts_as_gear(diff, dog):
    geared = dog('<motor joint="FL_hip"', '<motor joint="FL_hip" gear="-2"')
    assert said(diff(geared, dog('<motor joint="FL_hip"', '<general joint="FL_hip" gainprm="-2"'))) == []


def test_joints_are_matched_with_and_without_unitrees_suffix(diff):
    suffixed = URDF.replace('"lift"', '"lift_joint"')
    assert said(diff(ARM % "", suffixed)) == said(diff(suffixed, ARM % "")) == []
    assert diff(ARM % "", suffixed.replace('xyz="0 1 0"', 'xyz="0 -1 0"'))["errors"] == ["lift: axis flipped"]


def test_a_run_with_no_body_cannot_be_compared_with_a_model(diff, tmp_path):
    ExperimentTracker(tmp_path / "run", {"action_scale": 0.25}).start()
    result = diff(tmp_path / "run", URDF)
    assert (result["code"], "did not record its robot's body" in result["stderr"]) == (2, True)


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
def test_a_broken_or_unsupported_model_exits_2_with_the_cause(diff, broken, cause):
    result = diff(URDF, broken)
    assert result["code"] == 2
    assert "b.xml" in result["stderr"] and cause in result["stderr"]


def test_mujoco_is_needed_only_for_mjcf_and_its_absence_gives_the_install_command(tmp_path):
    (tmp_path / "arm.urdf").write_text(URDF)
    (tmp_path / "arm.xml").write_text(ARM % "")
    code = """import sys; sys.modules['mujoco'] = sys.modules['numpy'] = None
from hydra_sim2sim.diff.cli import main
print(main(['arm.urdf', 'arm.urdf']), main(['arm.urdf', 'arm.xml']))"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith("0 2\n")
    assert 'pip install "hydra-sim2sim[models]"' in done.stderr
