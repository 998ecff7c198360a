"""`kp` and `kd` are an actuator's stiffness and damping, whatever its type, or they are refused."""

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool

SERVOS = {
    "position": '<position joint="j" kp="{kp}" kv="{kd}"/>',
    "intvelocity": '<intvelocity joint="j" kp="{kp}" kv="{kd}" actrange="-1 1"/>',
    "pid": '<pid joint="j" kp="{kp}" ki="3" kv="{kd}"/>',
    "orientation": '<orientation joint="ball" kp="{kp}" kv="{kd}"/>',
    "dcmotor": '<dcmotor joint="j" motorconst="1" resistance="2" input="pos vel" controller="{kp} 3 {kd}"/>',
}


def build(actuator):
    try:
        return mujoco.MjModel.from_xml_string(f"""<mujoco><extension><plugin plugin="mujoco.pid"/></extension>
            <worldbody><body><joint name="j" range="-90 90"/><geom size=".3"/></body>
            <body pos="1 0 0"><joint name="ball" type="ball"/><geom size=".3"/></body></worldbody>
            <actuator><position joint="j" kp="1"/>{actuator}</actuator></mujoco>""")
    except ValueError as error:
        if actuator.startswith(("<pid", "<orientation", "<dcmotor")) and mujoco.mj_version() < 4_000_000:
            pytest.skip(f"this MuJoCo has no such actuator: {error}")
        raise


@pytest.fixture
def steps_like(states, reference, assert_same):
    def check(pool, model):
        start, control = states(model, 1), np.full((1, 5, model.nu), 0.3)
        assert_same(pool.step(start, nstep=5, control=control), reference.open_loop(model, start, control)[0])

    return check


@pytest.mark.parametrize("kind", SERVOS)
@pytest.mark.parametrize("live", [False, True])
def test_new_gains_equal_a_model_compiled_with_them(steps_like, kind, live):
    with BatchEnvPool(build(SERVOS[kind].format(kp=40, kd=2)), nbatch=1) as pool:
        if live:
            pool.get_model(0)
        assert [pool.get_field_indexed(0, name, 1) for name in ("kp", "kd")] == [40, 2]
        for kp, kd in [(0, 0), (25, 0.5)]:
            pool.reset([0], np.zeros((1, pool.nstate)), randomization={"kp": [[1, kp]], "kd": [[0, kd]]})
        steps_like(pool, build(SERVOS[kind].format(kp=25, kd=0.5)))


def test_a_velocity_servo_has_only_kd(steps_like):
    with BatchEnvPool(build('<velocity joint="j" kv="2"/>'), nbatch=1) as pool:
        assert [pool.get_field_indexed(0, name, 1) for name in ("kp", "kd")] == [0, 2]
        pool.set_field_indexed(0, "kd", 1, 0)
        pool.get_model(0)
        pool.set_field_indexed(0, "kd", 1, 5)
        steps_like(pool, build('<velocity joint="j" kv="5"/>'))


@pytest.mark.parametrize(
    ("actuator", "kp"),
    [
        ('<velocity joint="j" kv="2"/>', 0),
        ('<damper joint="j" kv="2" ctrlrange="0 1"/>', 0),
        ('<muscle joint="j" lengthrange="-2 2"/>', 0),
        ('<cylinder joint="j" area="2"/>', 0),
        ('<general joint="j" gainprm="2" biastype="affine" biasprm="0.5"/>', 0),
        ('<general joint="j" gainprm="0.01" biastype="affine" biasprm="0 -100 -10"/>', 100),
    ],
)
def test_a_kp_that_cannot_be_set_may_only_be_written_back(steps_like, actuator, kp):
    with BatchEnvPool(model := build(actuator), nbatch=1) as pool:
        assert pool.get_field(0, "kp").tolist() == [1, kp]
        pool.set_field_indexed(0, "kp", [0, 1], [1, kp])
        with pytest.raises(ValueError, match=r"kp cannot change for actuators \[1\].*actuator_gainprm"):
            pool.set_field_indexed(0, "kp", [1, 0], [7, 7])
        steps_like(pool, model)


def test_a_plugins_gains_are_unknown():
    plugin = '<plugin joint="j" plugin="mujoco.pid"><config key="kp" value="4"/></plugin>'
    with BatchEnvPool(build(plugin), nbatch=1) as pool:
        np.testing.assert_array_equal(pool.get_field(0, "kp"), [1, np.nan])
        pool.set_field_indexed(0, "kp", 0, 2)
        with pytest.raises(ValueError, match=r"actuators \[1\]"):
            pool.set_field_indexed(0, "kp", 1, 2)


def test_each_env_goes_by_its_own_actuators():
    models = [build('<velocity joint="j" kv="2"/>'), build('<position joint="j" kp="9"/>')]
    with BatchEnvPool(models, nbatch=2) as pool:
        pool.reset([1, 0], np.zeros((2, pool.nstate)), randomization={"kd": [[0, 3], [0, 4]]})
        assert [model.actuator_gainprm[1, 0] for model in pool.get_all_models()] == [4, 9]


def test_an_edit_to_one_live_model_does_not_change_what_a_gain_is_in_the_others():
    with BatchEnvPool(build('<position joint="j" kp="9"/>'), nbatch=2) as pool:
        pool.get_model(0).actuator_biasprm[1, 1:3] = 0, -9  # now it has the parameters of a velocity servo
        for name in ("kp", "kd"):
            pool.get_field(0, name)
        pool.set_field_indexed(1, "kd", 1, 2)
        assert pool.get_field_indexed(1, "kp", 1) == 9
        pool.set_field_indexed(1, "kp", 1, 20)


def test_live_models_may_turn_a_motor_into_different_servos():
    with BatchEnvPool(build('<motor joint="j"/>'), nbatch=2) as pool:
        for live, bias in zip(pool.get_all_models(), [(0, 0, -1), (0, -1, 0)], strict=True):
            live.actuator_biastype[1], live.actuator_biasprm[1, :3] = mujoco.mjtBias.mjBIAS_AFFINE, bias
        pool.reset([0, 1], np.zeros((2, pool.nstate)), randomization={"kd": [[0, 3], [0, 3]]})
        assert [model.actuator_gainprm[1, 0] for model in pool.get_all_models()] == [3, 1]


def test_a_gain_of_zero_does_not_change_an_actuators_type():
    with BatchEnvPool([build('<velocity joint="j" kv="2"/>') for _ in range(2)], nbatch=2) as pool:
        pool.set_field_indexed(0, "kd", 1, 0)
        with pytest.raises(ValueError, match="kp cannot change"):
            pool.set_field_indexed(0, "kp", 1, 7)
