"""Every substep equals plain mujoco.mj_step, and a hand-written loop of step(nstep=1)."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyx_pool import BatchEnvPool

INTEGRATORS = ["Euler", "implicitfast", "RK4"]
RARE_INTEGRATORS = ["implicit", *(["discrete"] if hasattr(mujoco.mjtIntegrator, "mjINT_DISCRETE") else [])]
FLAGS = [name for name in ("fwdinv", "speculative") if hasattr(mujoco.mjtEnableBit, f"mjENBL_{name.upper()}")]
SENSOR_SETS = ["none", "kinematic", "posvel", "imu", "contacts", "all", "history"]
INPUTS = ["CTRL", "QFRC_APPLIED", "XFRC_APPLIED", "EQ_ACTIVE", "MOCAP_POS", "MOCAP_QUAT", "USERDATA"]


def spec_of(names):
    return sum(int(getattr(mujoco.mjtState, f"mjSTATE_{name}")) for name in names)


def make_law(model, inputs, reads_sensors):
    """`-k * qvel` around the inputs' defaults, plus a term in every sensor."""
    spec = spec_of(inputs)
    default = np.empty(mujoco.mj_stateSize(model, spec))
    mujoco.mj_getState(model, mujoco.MjData(model), default, spec)
    velocities = 1 + model.nq + np.arange(len(default)) % model.nv
    names = [name for name in INPUTS if name in inputs for _ in range(mujoco.mj_stateSize(model, spec_of([name])))]
    switches = np.array(names) == "EQ_ACTIVE"

    def law(step, state, sensordata):
        change = -0.2 * np.tanh(state.take(velocities, axis=1))
        if reads_sensors:
            change += 0.1 * np.sin(sensordata).sum(axis=1, keepdims=True) / (1 + model.nsensordata)
        return np.where(switches, change > 0, default + change)

    return law


@pytest.fixture(scope="session")
def check_callback(reference, states, assert_same, as_c_function):
    def check(model, *, inputs=("CTRL",), reads=True, refresh=False, warm=False, nthread=2, chunk=None, **sizes):
        nbatch, nstep, seed = sizes.get("nbatch", 5), sizes.get("nstep", 6), sizes.get("seed", 0)
        start, spec, law = states(model, nbatch, seed), spec_of(inputs), make_law(model, inputs, reads)
        warmstart = np.random.default_rng(seed).normal(size=(nbatch, model.nv)) if warm else None
        options = {
            "control_spec": spec,
            "return_sensor": True,
            "post_step_forward_sensor": refresh,
            "chunk_size": chunk,
        }
        seen = []

        def callback(step, state, sensordata):
            assert step == len(seen)
            assert (sensordata is not None) == reads
            seen.append((state, sensordata))
            return law(step, state, sensordata)

        with BatchEnvPool(model, nbatch=nbatch, nthread=nthread, on_unstable="raise") as pool:
            result = pool.step(
                start,
                nstep=nstep,
                control_callback=callback,
                callback_sensordata=reads,
                initial_warmstart=warmstart,
                **options,
            )
            if reads:
                native = as_c_function(law, pool)
                assert_same(
                    pool.step(start, nstep=nstep, control_callback=native, initial_warmstart=warmstart, **options),
                    result,
                )
            by_hand = [(start, pool.forward(start))]
            for step in range(nstep):
                control, warmth = law(step, *by_hand[-1]), None if step else warmstart
                by_hand.append(pool.step(by_hand[-1][0], nstep=1, control=control, initial_warmstart=warmth, **options))

        plain = reference.closed_loop(model, start, nstep, law, spec, warmstart, refresh)
        for expected in (plain, by_hand):
            assert_same(result, expected[-1])
            assert_same([pair[: 1 + reads] for pair in seen], [pair[: 1 + reads] for pair in expected[:-1]])

    return check


def test_the_model_has_contacts_and_actuator_state(model, state, reference):
    data = reference.load(model, state[0])
    mujoco.mj_forward(model, data)
    assert data.ncon > 0
    assert data.act.any()


@pytest.mark.parametrize("nthread", [0, 1, 2, 8])
@pytest.mark.parametrize("chunk", [None, 1, 3, 100])
def test_callback_on_any_threads_and_chunks(check_callback, model, nthread, chunk):
    check_callback(model, nthread=nthread, chunk=chunk, nbatch=11, nstep=3)


@pytest.mark.slow
@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("sensors", SENSOR_SETS)
@pytest.mark.parametrize(("reads", "refresh"), [(False, False), (True, False), (True, True), (True, "posvel")])
def test_callback_with_every_shortcut(check_callback, walker, integrator, sensors, reads, refresh):
    check_callback(walker(sensors, integrator=integrator), reads=reads, refresh=refresh, nbatch=3)


@pytest.mark.parametrize("integrator", RARE_INTEGRATORS)
@pytest.mark.parametrize("refresh", [True, "posvel"])
def test_callback_with_other_integrators(check_callback, walker, integrator, refresh):
    check_callback(walker("contacts", integrator=integrator), refresh=refresh)


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize("sensors", ["contacts", "all"])
@pytest.mark.parametrize("refresh", [False, True, "posvel"])
def test_callback_with_optional_features(check_callback, walker, flag, sensors, refresh):
    model = walker(sensors)
    model.opt.enableflags |= int(getattr(mujoco.mjtEnableBit, f"mjENBL_{flag.upper()}"))
    check_callback(model, refresh=refresh)


def test_fresh_contact_sensors_with_contacts_that_exert_no_force(check_callback, walker):
    check_callback(walker("contacts", edit=('type="plane"', 'type="plane" margin="0.05" gap="0.04"')), refresh="posvel")


@pytest.mark.parametrize("refresh", [True, "posvel"])
def test_a_native_controller_diverges_as_a_callback_does(walker, states, as_c_function, refresh):
    model = walker("imu", "motors")
    start, results = states(model, 2), []

    def law(step, state, sensordata):
        return np.full((len(state), 2), 5e9 if step == 1 else 0.5)

    with BatchEnvPool(model, nbatch=2, on_unstable="ignore") as pool:
        for callback in (law, as_c_function(law, pool)):
            options = {"control_callback": callback, "post_step_forward_sensor": refresh, "return_sensor": True}
            results.append(np.hstack(pool.step(start, nstep=5, **options)))
            assert pool.status.all()
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("inputs", [*([name] for name in INPUTS), INPUTS], ids="+".join)
def test_callback_with_each_control_spec(check_callback, model, inputs):
    check_callback(model, inputs=inputs, refresh=True)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    parts=st.tuples(*map(st.sampled_from, (SENSOR_SETS, ["mixed", "motors", "delayed"], INTEGRATORS))),
    options=st.fixed_dictionaries(
        {
            "inputs": st.sets(st.sampled_from(INPUTS), min_size=1),
            "reads": st.booleans(),
            "refresh": st.sampled_from([False, True, "posvel"]),
            "warm": st.booleans(),
            "nthread": st.sampled_from([0, 1, 2, 8]),
            "chunk": st.none() | st.integers(1, 12),
            "nbatch": st.integers(1, 9),
            "nstep": st.integers(1, 6),
            "seed": st.integers(0, 2**16),
        }
    ),
)
def test_callback_in_any_combination(check_callback, walker, parts, options):
    check_callback(walker(*parts), **options)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("sensors", SENSOR_SETS)
@pytest.mark.parametrize("refresh", [False, True, "posvel"])
def test_control_sequence_carries_the_warmstart(walker, states, reference, assert_same, integrator, sensors, refresh):
    # With one solver iteration, the result shows which warmstart was used.
    model = walker(sensors, integrator=integrator, edit=("<option ", '<option iterations="1" '))
    rng, start = np.random.default_rng(0), states(model, 3)
    control, warmstart = rng.normal(size=(3, 5, model.nu)), rng.normal(size=(3, model.nv))
    with BatchEnvPool(model, nbatch=3, nthread=2) as pool:
        result = pool.step(
            start,
            nstep=5,
            control=control,
            initial_warmstart=warmstart,
            return_sensor=True,
            post_step_forward_sensor=refresh,
        )
    assert_same(result, reference.open_loop(model, start, control, warmstart=warmstart, refresh=refresh))


@pytest.mark.filterwarnings("ignore:this model caps the solver")
def test_callback_zeroes_the_warmstart_after_the_first_substep(check_callback, walker):
    check_callback(walker(edit=("<option ", '<option iterations="1" ')), warm=True)


def test_one_control_is_held_for_every_substep(pool, model, state, reference, assert_same):
    control = np.random.default_rng(0).normal(size=(4, model.nu))
    held = np.repeat(control[:, None], 5, axis=1)
    assert_same(
        pool.step(state, nstep=5, control=control, return_sensor=True, return_control=True),
        (*reference.open_loop(model, state, held), held),
    )


def test_callback_controls_are_returned_even_from_a_reused_buffer(pool, model, state, assert_same):
    buffer = np.empty((4, model.nu))

    def callback(step, state, sensordata):
        buffer[:] = step + np.arange(4)[:, None]
        return buffer

    _, applied = pool.step(state, nstep=3, control_callback=callback, return_control=True)
    assert_same(applied, np.add.outer(np.arange(4), np.arange(3))[..., None] * np.ones(model.nu))


@pytest.mark.parametrize("convert", [np.asfortranarray, np.ndarray.tolist, lambda array: array.astype(">f8")])
def test_inputs_may_have_any_memory_layout(pool, model, state, assert_same, convert):
    control = np.random.default_rng(0).normal(size=(4, 2, model.nu))
    assert_same(
        pool.step(convert(state), nstep=2, control=convert(control)), pool.step(state, nstep=2, control=control)
    )


UNUSUAL = {
    "flex": """<worldbody><geom type="plane" size="1 1 .1"/>
        <flexcomp name="f" type="grid" count="3 3 2" spacing=".1 .1 .1" pos="0 0 .055" dim="3" radius=".01">
        <elasticity young="2000" damping="0.001"/><contact selfcollide="none"/></flexcomp></worldbody>""",
    "plugin": """<extension><plugin plugin="mujoco.pid"><instance name="pid"><config key="kp" value="4"/>
        <config key="ki" value="9"/></instance></plugin></extension>
        <worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody>
        <actuator><plugin joint="j" plugin="mujoco.pid" instance="pid" actdim="1"/></actuator>""",
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_flexes_and_plugins(states, reference, assert_same, name):
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{UNUSUAL[name]}</mujoco>")
    start = states(model, 3)

    def law(step, state, sensordata):
        return state[:, 1 : 1 + model.nu].copy()

    with BatchEnvPool(model, nbatch=3, nthread=0) as pool:
        assert_same(pool.step(start, nstep=4, control_callback=law), reference.closed_loop(model, start, 4, law)[-1][0])
