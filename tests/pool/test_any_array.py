"""Any array of the model may differ by env, and any array of the data comes back, as in a plain mj_step loop."""

import copy
import itertools

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyx_pool import SUPPORTED_FIELDS, BatchEnvPool

# It has contacts of both kinds, and a geom, a site, a camera and a light that pruning leaves out.
SCENE = """<mujoco><size memory="1M" nuserdata="1" nuser_body="2"/><option timestep="0.004" integrator="{integrator}">
    <flag energy="enable" fwdinv="{fwdinv}"/></option>
  <default><joint damping=".1" armature=".01" frictionloss=".01" stiffness=".2"/><geom margin=".002"/></default>
  <asset><hfield name="h" nrow="2" ncol="2" size=".3 .3 .01 .1" elevation="0 1 .5 0"/>
    <mesh name="m" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/><material name="red"/></asset>
  <worldbody><geom name="floor" type="plane" size="5 5 .1"/><geom type="hfield" hfield="h" pos="-.6 0 0"/>
    <body name="lure" mocap="true" pos=".1 0 .4"/>
    <body name="torso" pos="0 0 .09" gravcomp=".1"><freejoint/><light pos="0 .1 1"/><camera pos=".1 0 0"/>
      <geom name="torso" type="box" size=".15 .1 .095" mass="2"/><site name="imu" pos=".02 0 .03"/>
      <geom type="ellipsoid" size=".02 .03 .04" pos="0 .12 -.07" contype="0" conaffinity="0"/>
      <body name="left" pos=".2 0 0"><joint name="left" axis="0 1 0" range="-.01 5" pos=".01 0 0"/>
        <geom type="mesh" mesh="m" contype="0" conaffinity="0" material="red"/>
        <geom name="left" type="capsule" fromto="0 0 0 .2 0 -.06" size=".035"/></body>
      <body name="right" pos="-.2 0 0"><joint name="right" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 -.2 0 -.06" size=".035"/><geom type="cylinder" size=".02 .03" pos="0 .1 0"/>
        <geom size=".03" pos="-.1 .1 -.062"/><geom size=".01" contype="0" conaffinity="0"/>
        <site name="idle" pos=".1 .1 0"/></body></body></worldbody>
  <contact><pair geom1="floor" geom2="left" friction=".8 .8 .01 .001 .001"/></contact>
  <tendon><fixed name="t" stiffness="1" damping=".1" range="-1 1"><joint joint="left" coef="1"/>
    <joint joint="right" coef=".5"/></fixed></tendon>
  <equality><connect body1="right" body2="lure" anchor="0 0 0" solref=".5 1"/></equality>
  <actuator><general joint="right" dyntype="filter" dynprm=".02" ctrlrange="-.2 .2"/>
    <position joint="left" kp="3" kv=".1" forcerange="-.5 .5"/></actuator>
  <sensor>{sensors}</sensor><keyframe><key/></keyframe></mujoco>"""
SENSORS = {"none": "", "imu": '<gyro site="imu"/><accelerometer site="imu"/>', "tendon": '<tendonpos tendon="t"/>'}
INTEGRATORS = [
    "Euler",
    "implicitfast",
    "RK4",
    *(["discrete"] if hasattr(mujoco.mjtIntegrator, "mjINT_DISCRETE") else []),
]
FOLLOWS_GEOMETRY = "geom_size" in getattr(mujoco.MjModel, "_setconst_inputs", ())
GEOMETRY = [
    "body_ipos",
    "body_iquat",
    "site_pos",
    "site_quat",
    "geom_pos",
    "geom_quat",
    "geom_size",
    "geom_margin",
    "geom_gap",
]
GEOMETRY += ["geom_contype", "geom_conaffinity"]
NSTEP = 3


def scene(sensors="imu", integrator="Euler"):
    fwdinv = "disable" if integrator == "discrete" else "enable"
    return mujoco.MjModel.from_xml_string(SCENE.format(sensors=SENSORS[sensors], integrator=integrator, fwdinv=fwdinv))


def get(model, name):
    return np.array(getattr(model.opt, name[4:]) if name.startswith("opt.") else getattr(model, name))


def put(model, name, value):
    if name.startswith("opt."):
        setattr(model.opt, name[4:], value if value.ndim else value.item())
    else:
        getattr(model, name)[:] = value


def vary(model, name, rng):
    """A sound value that is not the model's."""
    value = get(model, name)
    if name.endswith("dim"):
        return rng.choice([1, 3, 4, 6], value.shape)
    if name in ("geom_contype", "geom_conaffinity"):
        return value * rng.integers(0, 3, value.shape)
    if name.endswith("flags"):
        return value | int(mujoco.mjtDisableBit.mjDSBL_GRAVITY) * (name == "opt.disableflags")
    if value.dtype.kind != "f":
        return rng.integers(0, 2, value.shape) + name.endswith("iterations")
    varied = (value * rng.uniform(0.9, 1.1, value.shape) + rng.uniform(0, 1e-3, value.shape)).astype(value.dtype)
    if name.startswith("body_"):
        varied[0] = value[0]  # the world
    return varied / np.linalg.norm(varied, axis=1, keepdims=True) if name.endswith("quat") else varied


def with_constants(model):
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def edited(model, fields):
    """What someone would do with plain MuJoCo: set the inputs, run mj_setConst, and set what it would overwrite."""
    model = copy.copy(model)
    for name, value in fields.items():
        put(model, name, value)
    if set(fields) - DERIVED:
        with_constants(model)
    return model


MODEL = scene()
NAMES = [name for name in SUPPORTED_FIELDS if name not in ("kp", "kd", "gravity") and get(MODEL, name).size]
# mj_setConst writes these, so a value lasts only until it next runs. It reads a positive damping bias as a ratio.
DERIVED = {
    name
    for name in NAMES
    if name.endswith(("0", "poscom0", "subtreemass", "dof_length", "rbound", "body_margin", "bvh_aabb", "biasprm"))
    or name in ("body_contype", "body_conaffinity")
} - {"qpos0", "eq_active0"}
FIELDS = [name for name in NAMES if FOLLOWS_GEOMETRY or name not in GEOMETRY]
BLANK = mujoco.MjData(MODEL)
ARRAYS = [
    name
    for name in dir(BLANK)
    if isinstance(getattr(BLANK, name), np.ndarray) and getattr(BLANK, name) is getattr(BLANK, name)
]
ON_DEMAND = ["subtree_linvel", "subtree_angmom", "cacc", "cfrc_int", "cfrc_ext"]
# Scratch of the solver and the integrator, which "posvel" neither refreshes nor promises to keep.
SCRATCH = {"solver_niter", "solver_nnz", "solver_fwdinv", "qH", "qHDiagInv", "qDeriv", "qLU"}


def demand(model, data, names):
    mujoco.mj_subtreeVel(model, data)
    mujoco.mj_rnePostConstraint(model, data)
    return {name: getattr(data, name).copy() for name in ON_DEMAND if name in names}


def plain_loop(reference, model, start, controls, names, refresh):
    """Returns the last state, and each array after each substep."""
    data, frames = reference.load(model, start), []
    for control in controls:
        data.ctrl[:] = control
        before = copy.copy(data)
        mujoco.mj_forward(model, before)
        mujoco.mj_step(model, data)
        frame = {name: getattr(data, name).copy() for name in names} | demand(model, before, names)
        if refresh:
            after = copy.copy(data)
            (mujoco.mj_forward if refresh is True else mujoco.mj_step1)(model, after)
            fresh = {name: getattr(after, name).copy() for name in names} | demand(model, after, names)
            frame |= {name: fresh[name] for name in names if refresh is True or name not in ON_DEMAND[2:]}
        frames.append(frame)
    return reference.get_state(model, data), {name: np.array([frame[name] for frame in frames]) for name in names}


@pytest.fixture(scope="session")
def check(reference, states, as_c_function):
    def compare(model, fields=(), outputs=(), trajectory=(), refresh=False, loop="control", live=False, seed=0):
        rng, start = np.random.default_rng(seed), states(model, 3, seed)
        changes = [{name: vary(model, name, rng) for name in fields} for _ in range(2)]
        models = [edited(model, changes[1]), model, edited(model, changes[0])]
        control = rng.normal(size=model.nu)

        def law(step, state, sensordata):
            return np.tile(control * (1 + step), (len(state), 1))

        controls = np.stack([law(step, start, None) for step in range(NSTEP)], axis=1)
        with BatchEnvPool(model, nbatch=3, nthread=1 + seed % 2, on_unstable="raise") as pool:
            if live:
                pool.get_model(2)
            pool.reset([2, 0], start[:2], randomization={name: [each[name] for each in changes] for name in fields})
            options = {
                "control": {"control": controls},
                "Python": {"control_callback": law},
                "C": {"control_callback": as_c_function(law, pool)},
            }[loop]
            final, last, every = pool.step(
                start,
                nstep=NSTEP,
                warmstart="carry",
                outputs=["sensordata", *outputs],
                trajectory=["ctrl", *trajectory],
                post_step_forward_sensor=refresh,
                **options,
            )
            for (env, each), name in itertools.product(enumerate(models), fields):
                np.testing.assert_allclose(pool.get_field(env, name), get(each, name).ravel(), atol=1e-12, rtol=0)

        for env, each in enumerate(models):
            state, expected = plain_loop(reference, each, start[env], controls[env], {*last, *every}, refresh)
            pairs = {"state": (final[env], state)}
            pairs |= {f"last {name}": (array[env], expected[name][-1]) for name, array in last.items()}
            pairs |= {f"every {name}": (array[env], expected[name]) for name, array in every.items()}
            for name, (ours, theirs) in pairs.items():
                assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
                np.testing.assert_allclose(ours, theirs, atol=1e-12, rtol=0, err_msg=f"{name} of env {env}")

    return compare


def outputs_for(model, refresh):
    left_out = SCRATCH if refresh == "posvel" else set()
    if not model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_FWDINV):
        left_out = left_out | {"qfrc_inverse"}
    return [name for name in ARRAYS if name not in left_out]


@pytest.mark.slow
def test_each_field_alone(check):
    assert {"pair_friction", "dof_damping", "jnt_limited", "opt.timestep", "hfield_data", "geom_rgba"} < set(FIELDS)
    for name in FIELDS:
        try:
            check(MODEL, [name])
        except Exception as error:
            raise AssertionError(name) from error


@pytest.mark.slow
@pytest.mark.parametrize("refresh", [False, True, "posvel"])
def test_each_output_alone(check, refresh):
    assert {"xpos", "cvel", "actuator_force", "light_xpos", "energy", *ON_DEMAND} < set(ARRAYS)
    model = scene("none")
    for name in outputs_for(model, refresh):
        if getattr(BLANK, name).size:
            check(model, outputs=[name], refresh=refresh)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    model=st.builds(scene, st.sampled_from(list(SENSORS)), st.sampled_from(INTEGRATORS)),
    fields=st.lists(st.sampled_from([name for name in FIELDS if name not in DERIVED]), max_size=6, unique=True),
    refresh=st.sampled_from([False, True, "posvel"]),
    loop=st.sampled_from(["control", "Python", "C"]),
    live=st.booleans(),
    seed=st.integers(0, 2**16),
    data=st.data(),
)
def test_random_fields_and_outputs(check, model, fields, refresh, loop, live, seed, data):
    names = st.lists(st.sampled_from(outputs_for(model, refresh)), max_size=5)
    fields = [name for name in fields if get(model, name).size]
    check(model, fields, data.draw(names), data.draw(names), refresh, loop, live, seed)


def test_forward_and_reset_give_outputs_too(states, reference, assert_same):
    start, names = states(MODEL, 2), ["geom_xpos", "site_xmat", "qacc", "qfrc_bias", *ON_DEMAND]
    with BatchEnvPool(scene("none"), nbatch=2) as pool:
        results = pool.forward(start, outputs=names)[1], pool.reset([1, 0], start, outputs=names)[2]
    for row, found in itertools.product(range(2), results):
        data = reference.load(MODEL, start[row])
        mujoco.mj_forward(MODEL, data)
        demand(MODEL, data, names)
        assert_same([found[name][row] for name in names], [getattr(data, name) for name in names])


@pytest.mark.parametrize("asked", ["xpos", "geom_xpos", "site_xpos", "cam_xpos", "light_xpos"])
def test_an_output_turns_off_only_its_own_shortcut(states, lane_data, asked):
    with BatchEnvPool(MODEL, nbatch=1) as pool:
        pool.step(states(MODEL, 1), nstep=2, outputs=[asked])
        data = lane_data(pool)
    idle = {"geom_xpos": -1, "site_xpos": 1, "cam_xpos": 0, "light_xpos": 0}
    assert {name for name, row in idle.items() if getattr(data, name)[row].any()} == {asked} - {"xpos"}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("geom_size", 'size=".03" pos="-.1 .1 -.062"', 'size=".08" pos="-.1 .1 -.062"'),
        ("geom_size", 'size=".02 .03" pos="0 .1 0"', 'size=".04 .12" pos="0 .1 0"'),
        ("geom_pos", 'pos="0 .1 0"', 'pos="0 .3 -.07"'),
        ("site_pos", '"imu" pos=".02 0 .03"', '"imu" pos=".1 0 .1"'),
    ],
)
def test_new_geometry_equals_a_model_compiled_with_it(states, reference, name, old, new):
    xml = SCENE.format(sensors=SENSORS["imu"], integrator="Euler", fwdinv="disable")
    xml = xml.replace(
        '<joint name="right"', '<inertial pos=".1 0 0" mass="1" diaginertia=".1 .1 .1"/><joint name="right"'
    )
    xml = xml.replace('name="floor" type="plane" size="5 5 .1"', 'name="floor" type="box" size="1 1 .1" pos="0 0 -.1"')
    assert old in xml
    model, compiled = (mujoco.MjModel.from_xml_string(text) for text in (xml, xml.replace(old, new)))
    start = states(model, 1)
    with BatchEnvPool(model, nbatch=1) as pool:
        pool.reset([0], start, randomization={name: [get(compiled, name)]})
        result = pool.step(start, nstep=20, return_sensor=True)
    # The compiler may order contacts differently, so this is the same physics but not the same rounding.
    expected = reference.open_loop(compiled, start, np.zeros((1, 20, model.nu)))
    np.testing.assert_allclose(np.hstack(result), np.hstack(expected), atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("body_parentid", 0, "cannot be set.*sequence of models"),
        ("geom_condim", 2, r"one of \[1, 3, 4, 6\]"),
        ("geom_contype", 0.5, "int32, and 0.5 is not one"),
        ("geom_contype", 2.0**40, "is not one"),
        ("jnt_limited", 300, "is not one"),
        ("opt.timestep", 0, "must be >="),
        ("opt.cone", 7, "one of"),
        ("dof_damping", np.inf, "finite"),
        ("jnt_range", [np.nan, 1], "a number"),
        ("geom_quat", [1, 1, 0, 0], "unit quaternions"),
        ("_sizes", 1, "must be an array of mjModel"),
        ("timestep", 1, "Did you mean 'opt.timestep'"),
    ],
)
def test_an_unsound_value_is_refused(name, value, text):
    with BatchEnvPool(MODEL, nbatch=1) as pool, pytest.raises(ValueError, match=text):
        pool.set_field_indexed(0, name, 0, value)


def test_a_geom_that_was_compiled_not_to_collide_cannot_start_to():
    with BatchEnvPool(MODEL, nbatch=1) as pool, pytest.raises(ValueError, match=r"geoms \[3\].*not to collide"):
        pool.set_field_indexed(0, "geom_contype", [2, 3], [2, 2])


def test_fields_keep_their_types_and_the_layout_can_be_read():
    with BatchEnvPool(MODEL, nbatch=2) as pool:
        pool.set_field_indexed(1, "opt.iterations", 0, 7)
        pool.set_field_indexed(1, "actuator_forcerange", 1, [-np.inf, np.inf])
        assert [pool.get_field_indexed(env, "opt.iterations", 0) for env in range(2)] == [100, 7]
        assert pool.get_field(1, "geom_rgba").dtype == np.float32
        assert pool.get_field(1, "body_parentid").tolist() == MODEL.body_parentid.tolist()
        assert pool.get_model(1).opt.iterations == 7
