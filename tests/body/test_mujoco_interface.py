"""`mujoco_interface`, against the forces that MuJoCo itself applies. CI runs it on older versions too."""

import math

import pytest

from hydra_sim2sim import ExperimentTracker, Sim2SimError, check_interface, mujoco_interface

mujoco = pytest.importorskip("mujoco")

MJCF = """
<mujoco>
  <compiler angle="radian"/><option timestep="0.005"/>
  <worldbody><body><freejoint/><geom size="1"/>
    <body><joint name="hip" range="-1 2"/><geom size="1"/>
      <body><joint name="knee" actuatorfrcrange="-7 7"/><geom size="1"/></body></body>
    <body><joint name="neck" type="ball"/><geom size="1"/></body></body></worldbody>
  <tendon><fixed name="leg"><joint joint="hip" coef="1"/><joint joint="knee" coef="1"/></fixed></tendon>
  <actuator>%s</actuator>
  <keyframe><key name="home" qpos="0 0 1 1 0 0 0 0.25 -1.5 1 0 0 0"/></keyframe>
</mujoco>"""
KNEE = '<position joint="knee" kp="30" kv="2" forcerange="-9 9"/>'
HIP = '<motor joint="hip" gear="2" ctrlrange="-3 4"/>'
DC_MOTOR = '<dcmotor joint="hip" motorconst="0.5" resistance="2" gear="3" '


def model_with(actuators):
    try:
        return mujoco.MjModel.from_xml_string(MJCF % actuators)
    except ValueError as error:
        if "XML Error" not in str(error):
            raise
        pytest.skip(f"MuJoCo {mujoco.__version__} does not have this actuator")


def hip_torque(model, angle=0.0, speed=0.0, control=0.0):
    data = mujoco.MjData(model)
    data.joint("hip").qpos, data.joint("hip").qvel, data.ctrl = angle, speed, control
    mujoco.mj_forward(model, data)
    return float(data.joint("hip").qfrc_actuator[0] + data.joint("hip").qfrc_passive[0])


def record(folder, **interface):
    ExperimentTracker(folder, {"action_scale": 0.25}).start().record_interface(**interface)
    return folder


def test_the_action_is_in_actuator_order_unless_its_joints_are_given():
    interface = mujoco_interface(model_with(KNEE + HIP), keyframe="home", decimation=4)
    assert list(interface.pop("body")["joints"]) == ["hip", "knee", "neck"]
    assert interface == {
        "joints": ["knee", "hip"],
        "default_pose": [-1.5, 0.25],
        "kp": [30, 0],
        "kd": [2, 0],
        "force_limits": [[-7, 7], [-6, 8]],
        "joint_limits": [[-math.inf, math.inf], [-1, 2]],
        "armature": [0, 0],
        "control_period": 0.02,
    }
    by_joint = mujoco_interface(model_with(KNEE + HIP), joints=["hip", "knee"])
    assert (by_joint["joints"], by_joint["default_pose"], by_joint["kp"]) == (["hip", "knee"], [0.25, -1.5], [0, 30])


def test_reordered_actuators_are_harmless_to_an_action_in_joint_order(tmp_path):
    run = record(tmp_path, **mujoco_interface(model_with(KNEE + HIP), joints=["hip", "knee"]))
    report = check_interface(run, **mujoco_interface(model_with(HIP + KNEE), joints=["hip", "knee"]))
    assert (report.warnings, "body.coupling" in report.unchecked) == ((), True)
    with pytest.raises(Sim2SimError, match="different order"):
        check_interface(run, **mujoco_interface(model_with(KNEE + HIP)))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"keyframe": "hom"}, "Did you mean 'home'"),
        ({"joints": ["hips"]}, "Did you mean 'hip'"),
        ({"joints": "hip"}, "list of names"),
        ({"feet": ["toe"]}, "no site, geom or body 'toe'"),
        ({"feet": ["world"]}, "no site, geom or body 'world'"),
    ],
)
def test_a_wrong_name_is_an_error(keywords, message):
    with pytest.raises(Sim2SimError, match=message):
        mujoco_interface(model_with(HIP), **keywords)


@pytest.mark.parametrize(
    "actuators",
    [
        '<position joint="hip" kp="5" kv="0.5" gear="-2"/>',
        '<position joint="hip" kp="5" dampratio="1"/>',
        '<position joint="hip" kp="5" kv="1" damping="2" gear="2"/>',
        '<position joint="hip" kp="5"/><velocity joint="hip" kv="3"/>',
        '<pid joint="hip" kp="5" kv="1" gear="2"/>',
        '<orientation joint="neck" kp="9"/><position joint="hip" kp="5" kv="1" gear="2"/>',
        DC_MOTOR + 'controller="10 0 3" input="pos"/>',
        DC_MOTOR + 'controller="10 0 3" input="position"/>',
        DC_MOTOR + 'controller="10 0 3" input="velocity"/>',
    ],
)
def test_the_gains_are_those_that_mujoco_applies(actuators):
    model = model_with(actuators)
    interface = mujoco_interface(model, joints=["hip"])
    assert interface["kp"] == pytest.approx([-10 * hip_torque(model, angle=0.1)])
    assert interface["kd"] == pytest.approx([-10 * hip_torque(model, speed=0.1)])


@pytest.mark.parametrize(
    "actuators",
    [
        HIP,
        '<motor joint="hip" gear="-2" ctrlrange="-3 4" forcerange="-1 9"/>',
        '<pid joint="knee" kp="5" kv="1"/>' + HIP,
        '<orientation joint="neck" kp="9"/>' + HIP,
        '<pid joint="hip" kp="5" forcerange="-4 6" gear="2"/>',
        DC_MOTOR + 'ctrlrange="-12 12"/>',
        DC_MOTOR + 'ctrlrange="-2 5" input="ff"/>',
    ],
)
def test_the_force_limits_are_those_that_mujoco_applies(actuators):
    model = model_with(actuators)
    reached = sorted(hip_torque(model, control=control) for control in (-1e4, 1e4))
    assert mujoco_interface(model, joints=["hip"])["force_limits"][0] == pytest.approx(reached)


def test_a_ball_and_a_tendon_go_by_their_actuators_names():
    model = model_with(
        '<motor name="nod" joint="neck" gear="0 30 0" ctrlrange="-1 1"/>'
        '<motor name="pull" tendon="leg" ctrlrange="0 2"/>'
    )
    for interface in (mujoco_interface(model), mujoco_interface(model, joints=["nod", "pull"])):
        assert (interface["joints"], interface["force_limits"]) == (["nod", "pull"], [[-30, 30], [0, 2]])


def test_an_orientation_servo_has_gains_and_a_limit_both_ways():
    interface = mujoco_interface(model_with('<orientation name="look" joint="neck" kp="9" kv="2" forcerange="0 4"/>'))
    assert [interface[field] for field in ("joints", "kp", "kd", "force_limits")] == [["look"], [9], [2], [[-4, 4]]]


def test_an_actuators_armature_and_passive_damping_belong_to_the_joint():
    hip = mujoco_interface(model_with('<motor joint="hip" gear="2" armature="0.1" damping="3"/>'))["body"]["joints"][
        "hip"
    ]
    assert (hip["armature"], hip["damping"]) == (0.4, 12)
