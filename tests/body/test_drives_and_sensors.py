"""A body includes how it is driven and sensed. MuJoCo's own forces and readings say whether two models differ."""

import json
from pathlib import Path

import pytest

from hydra_sim2sim import mujoco_interface
from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.body.plain import from_plain

mujoco = pytest.importorskip("mujoco")

ARM = """<mujoco><compiler angle="radian"/><worldbody><body><joint name="elbow" axis="0 1 0" damping="1" %s/>
  <geom type="capsule" size=".02" fromto="0 0 0 0 0 -.3"/></body></worldbody><actuator>%s</actuator></mujoco>"""
SERVO = '<position joint="elbow" kp="40" kv="1" %s/>'
GENERAL = '<general joint="elbow" biastype="affine" %s/>'
MOTOR = '<motor joint="elbow"/>'


def angles(xml):
    try:
        model = mujoco.MjModel.from_xml_string(xml)
    except ValueError:
        pytest.skip(f"MuJoCo {mujoco.__version__} does not have this attribute")
    data, seen = mujoco.MjData(model), []
    data.ctrl = 0.5
    for _ in range(10):
        mujoco.mj_step(model, data, 20)
        seen.append(data.qpos[0])
    return seen


@pytest.mark.parametrize(
    ("source", "target", "key", "code"),
    [
        (SERVO % "", SERVO % 'ctrlrange="-.2 .2"', "control_range", 0),
        (SERVO % "", SERVO % 'timeconst="0.05"', "force_law", 0),
        (SERVO % "", SERVO % 'delay="0.02" nsample="20"', "force_law", 0),
        (SERVO % "", GENERAL % 'gainprm="20" biasprm="0 -40 -1"', "force_law", 1),
        (SERVO % "", GENERAL % 'gainprm="0" biasprm="0 -40 -1"', "force_law", 1),
        (SERVO % "", GENERAL % 'biasprm="0 -40 -1"', "force_law", 1),
        (SERVO % "", GENERAL % 'gainprm="40" biasprm="20 -40 -1"', "force_law", 1),
        (SERVO % "", GENERAL % 'gaintype="affine" gainprm="40 9" biasprm="0 -40 -1"', "force_law", 0),
        (SERVO % "", '<intvelocity joint="elbow" kp="40" kv="1" actrange="-2 2"/>', "force_law", 1),
        (SERVO % "", GENERAL % 'gear="2" gainprm="20" biasprm="0 -10 -.25"', None, 0),
        (SERVO % "", GENERAL % 'gear="2" gainprm="10" biasprm="0 -10 -.25"', "force_law", 1),
        (SERVO % "", '<position joint="elbow" kp="20" kv="1"/>', "kp", 0),
        (SERVO % "", GENERAL % 'gainprm="40" biasprm="0 -40 -1"', None, 0),
        (MOTOR, '<damper joint="elbow" kv="1" ctrlrange="0 1"/>', "force_law", 0),
        (MOTOR, MOTOR * 2, "force_law", 0),
        (MOTOR, GENERAL % 'biasprm="3"', "force_law", 0),
        (MOTOR, '<general joint="elbow" biasprm="3 2 1" dynprm="7"/>', None, 0),
    ],
)
def test_an_actuator_that_moves_its_joint_otherwise_is_one_finding(diff, source, target, key, code):
    source, target = ARM % ("", source), ARM % ("", target)
    assert (angles(source) != angles(target)) == bool(key)
    result = diff(source, target)
    assert [line.partition(":")[0] for line in result.differences] == ([f"{key} of elbow"] if key else [])
    assert result.code == code


@pytest.mark.parametrize(
    ("source", "target", "differences"),
    [
        ('stiffness="2"', 'stiffness="2" springref="0.3"', ["force_law of elbow: plain against springref=0.3"]),
        ('stiffness="2"', 'stiffness="2 0 9"', ["force_law of elbow: plain against stiffnesspoly=0 9"]),
        ("", 'springref="0.3"', []),
    ],
)
def test_a_springs_shape_counts_where_there_is_a_spring(diff, source, target, differences):
    source, target = ARM % (source, MOTOR), ARM % (target, MOTOR)
    assert (angles(source) != angles(target)) == bool(differences)
    assert diff(source, target).differences == differences


def test_a_balls_motor_about_another_axis_warns(diff):
    ball = ARM.replace('axis="0 1 0"', 'type="ball"')
    source, target = (ball % ("", f'<motor joint="elbow" gear="0 {gear} 0"/>') for gear in (3, -3))
    assert diff(source, target).differences[0].startswith("force_law of elbow: gear_axis=0 1 0")


@pytest.mark.parametrize("other", [SERVO % 'gear="2"', '<velocity joint="elbow" kv="1"/>'])
def test_a_servo_with_another_target_is_an_error(diff, other):
    (error,) = diff(ARM % ("", SERVO % ""), ARM % ("", other)).errors
    assert error.startswith("force_law of elbow") and error.endswith("the same control means another target")


def test_servos_for_all_motors_warn_since_code_may_close_the_loop_but_one_is_an_error(diff, dog):
    servos = dog("<motor", "<position")
    whole = diff(dog(), servos)
    assert (whole.code, whole.warnings[0].partition(";")[0]) == (0, "force_law of 12 joints: motor against servo")
    for source, old, new in ((dog(), "<motor", "<position"), (servos, "<position", "<motor")):
        assert [line.partition(":")[0] for line in diff(source, source.replace(old, new, 1)).errors] == [
            "force_law of FL_hip"
        ]


@pytest.fixture
def sensed(dog):
    def build(site="", sensors='<gyro name="gyro" site="imu"/>', on="<freejoint/>"):
        return dog(on, f'{on}<site name="imu" {site}/>', "</mujoco>", f"<sensor>{sensors}</sensor></mujoco>")

    return build


def readings(xml):
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    data.qvel = [0.1 * (1 + index) for index in range(model.nv)]
    mujoco.mj_forward(model, data)
    return data.sensordata.round(9).tolist()


@pytest.mark.parametrize("site", ['quat="0 0 0 1"', 'euler="0.3 0 0"', 'pos="0.1 0 0.05"'])
@pytest.mark.parametrize(
    "kind", ["gyro", "accelerometer", "velocimeter", "framequat", "framezaxis", "framelinvel", "frameangvel"]
)
def test_a_sensor_differs_exactly_where_its_reading_does(diff, sensed, kind, site):
    sensor = f"<{kind} name='s' " + ('objtype="site" objname="imu"/>' if "frame" in kind else 'site="imu"/>')
    source, target = sensed("", sensor), sensed(site, sensor)
    result, differs = diff(source, target), readings(source) != readings(target)
    assert [line.partition(":")[0] for line in result.all] == ["sensor of s"] * differs
    assert result.code == (differs and "pos" not in site)


@pytest.mark.parametrize("name", ['name="gyro"', 'name="robot/gyro"', 'name="imu_ang_vel"', ""])
def test_an_imu_on_another_link_is_an_error_whatever_it_is_called(diff, sensed, name):
    sensor, hip = f'<gyro {name} site="imu"/>', '<joint name="FL_hip" axis="1 0 0" range="-1 1"/>'
    assert diff(sensed(), sensed("", sensor)).all == []
    assert diff(sensed(), sensed("", sensor, hip)).all == ["sensor of gyro: base against FL_hip; on another link"]


def test_a_clamped_reading_is_never_passed_over(diff, sensed):
    clamped = sensed("", '<gyro name="gyro" site="imu" cutoff="0.5"/>')
    assert readings(sensed()) != readings(clamped)
    assert diff(sensed(), clamped).all == ["sensor of gyro: plain against cutoff=0.5"]
    plain, clamped = (sensed("", f'<jointvel name="v" joint="FL_hip" cutoff="{cutoff}"/>') for cutoff in (0, 0.1))
    assert diff(plain, clamped).all == ["sensor of v: not stated in A"]


def test_a_sensor_that_one_side_lacks_is_unchecked(diff, sensed, dog):
    assert diff(sensed(), dog()).all == ["sensor of gyro: not stated in B"]


def test_a_body_of_format_2_is_compared_and_what_it_lacks_is_unchecked(said, sensed):
    recorded = from_plain(json.loads(Path(__file__).with_name("format_2_body.json").read_text()))

    def against(xml):
        return said(compare_bodies(recorded, from_plain(mujoco_interface(mujoco.MjModel.from_xml_string(xml))["body"])))

    assert against(sensed()).all == ["sensor: not stated in source", "force_law of 12 joints: not stated in source"]
    assert against(sensed().replace('"FL_hip" axis="1', '"FL_hip" axis="-1')).errors == ["axis of FL_hip: flipped"]
