"""Per-env models: randomized fields, live models and sequences of models."""

import copy
import tracemalloc

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool

CONTROL = np.full((4, 8, 2), 0.3)
COMMON_FIELDS = [
    "body_mass",
    "body_ipos",
    "body_iquat",
    "body_inertia",
    "dof_armature",
    "gravity",
    "geom_friction",
    "kp",
    "kd",
]


def draw(pool, name, rows, seed=0):
    values = pool.get_field(0, name) + np.zeros((rows, 1))
    values = values * np.random.default_rng(seed).uniform(0.7, 1.3, values.shape)
    if name == "body_iquat":
        quats = values.reshape(rows, -1, 4)
        return quats / np.linalg.norm(quats, axis=2, keepdims=True)
    if name == "kp":
        values[:, 0] = 1  # the first actuator is no servo
    return values


def edited(model, fields):
    """What someone would do to one model with plain MuJoCo."""
    model = copy.copy(model)
    for name, value in fields.items():
        if name == "kp":
            model.actuator_gainprm[:, 0], model.actuator_biasprm[:, 1] = value, -value
        elif name == "kd":
            model.actuator_biasprm[:, 2] = -value
        else:
            getattr(model.opt if name == "gravity" else model, name).flat = value
    if {"body_ipos", "body_iquat"} & set(fields):  # older versions trust these flags from the compiler
        model.body_sameframe[:] = model.geom_sameframe[:] = model.site_sameframe[:] = 0
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


@pytest.fixture
def check_envs(reference, assert_same, state):
    def check(pool, models):
        result = pool.step(state, nstep=8, control=CONTROL, return_sensor=True)
        for env, model in enumerate(models):
            assert_same([rows[[env]] for rows in result], reference.open_loop(model, state[[env]], CONTROL))

    return check


@pytest.mark.parametrize("names", [*([name] for name in COMMON_FIELDS), COMMON_FIELDS], ids="+".join)
@pytest.mark.parametrize("live", [False, True])
def test_randomization_persists_in_those_envs_only(pool, model, state, reference, check_envs, assert_same, names, live):
    if live:
        pool.get_model(3)
    randomization = {name: draw(pool, name, 2) for name in names}
    untouched = copy.deepcopy(randomization)
    three, one = (edited(model, {name: rows[row] for name, rows in randomization.items()}) for row in range(2))

    _, sensors = pool.reset([3, 1], state[:2], randomization=randomization)

    assert_same(sensors[:1], reference.forward(three, state[:1]))
    check_envs(pool, [model, one, model, three])
    assert randomization.keys() == untouched.keys()
    for name in names:
        assert_same(randomization[name], untouched[name])
        assert_same(pool.get_field(1, name), untouched[name][1].ravel())


def test_randomizations_accumulate_and_reach_the_live_model(pool, model, state, check_envs, assert_same):
    mass, armature, gravity = (draw(pool, name, 2) for name in ("body_mass", "dof_armature", "gravity"))
    pool.reset([0, 1], state[:2], randomization={"body_mass": mass})
    pool.reset([1, 2], state[:2], randomization={"dof_armature": armature, "gravity": gravity})
    models = [
        edited(model, {"body_mass": mass[0]}),
        edited(model, {"body_mass": mass[1], "dof_armature": armature[0], "gravity": gravity[0]}),
        edited(model, {"dof_armature": armature[1], "gravity": gravity[1]}),
        model,
    ]
    check_envs(pool, models)
    for live, expected in zip(pool.get_all_models(), models, strict=True):
        for name in ("body_mass", "body_subtreemass", "dof_invweight0", "actuator_acc0", "tendon_invweight0"):
            assert_same(getattr(live, name), getattr(expected, name))
        assert live.stat.meaninertia == expected.stat.meaninertia
    check_envs(pool, models)


DUMBBELL = """<mujoco><worldbody><geom type="box" size="1 1 .1" pos="0 0 -.1"/><geom size=".1" pos="3 0 0"/>
  <body pos="0 0 .15"><freejoint/><inertial {} mass="1" diaginertia=".1 .15 .2"/><site name="s" pos="0 0 .01"/>
    <geom size=".1" pos=".2 0 0"/><geom type="capsule" size=".05 .1" pos="-.2 .1 0" euler="70 0 30"/>
    <geom size=".05" pos="0 0 .01"/></body></worldbody>
  <sensor><framepos objtype="site" objname="s"/></sensor></mujoco>"""


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("frame", ['pos=".03 0 .06"', 'pos="0 0 .01" euler="10 60 0"'])
def test_a_moved_inertial_frame_equals_a_model_compiled_with_it(states, reference, frame, live):
    model, compiled = (mujoco.MjModel.from_xml_string(DUMBBELL.format(text)) for text in ('pos="0 0 .01"', frame))
    start = states(model, 1)
    with BatchEnvPool(model, nbatch=1) as pool:
        if live:
            pool.get_model(0)
        pool.reset([0], start, randomization={"body_ipos": [compiled.body_ipos], "body_iquat": [compiled.body_iquat]})
        result = pool.step(start, nstep=200, return_sensor=True)
        boxes = pool.get_model(0).bvh_aabb
    # The compiler may order contacts differently, so this is the same physics but not the same rounding.
    expected = reference.open_loop(compiled, start, np.zeros((1, 200, 0)))
    np.testing.assert_allclose(np.hstack(result), np.hstack(expected), atol=1e-8, rtol=0)
    np.testing.assert_allclose(boxes[model.body_bvhadr[1]], compiled.bvh_aabb[compiled.body_bvhadr[1]], atol=1e-9)


def test_moving_the_inertial_frame_of_a_simple_body_is_refused():
    model = mujoco.MjModel.from_xml_string(DUMBBELL.format('pos="0 0 0"'))
    with BatchEnvPool(model, nbatch=1) as pool, pytest.raises(ValueError, match=r"bodies \[1\].*simple"):
        pool.set_field_indexed(0, "body_ipos", 1, [0.1, 0, 0])


@pytest.mark.parametrize(
    ("envs", "name", "factor", "text"),
    [
        ([0, 0], "kp", 1, "unique"),
        ([0, 1], "kp", np.nan, "kp must be finite"),
        ([0, 1], "dof_armature", -1, "dof_armature must be >= 0"),
        ([0, 1], "body_iquat", 2, "unit quaternions"),
        ([0, 1], "gravity", np.ones((2, 1, 1)), "gravity must have shape"),
    ],
)
def test_a_refused_randomization_changes_nothing(pool, model, state, check_envs, envs, name, factor, text):
    randomization = {"body_mass": draw(pool, "body_mass", 2), name: factor * draw(pool, name, 2)}
    with pytest.raises(ValueError, match=text):
        pool.reset(envs, state[:2], randomization=randomization)
    check_envs(pool, [model] * 4)


def test_a_randomization_that_fails_in_mujoco_is_undone(pool, model, state, check_envs):
    live, sleep = pool.get_model(2), int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    live.opt.enableflags = sleep
    with pytest.raises(RuntimeError, match=r"envs \[2\]"):
        pool.reset(range(4), state, randomization={name: draw(pool, name, 4) for name in ("gravity", "body_mass")})
    live.opt.enableflags = 0
    check_envs(pool, [model] * 4)


@pytest.mark.parametrize("name", ["kp", "kd"])
def test_a_servo_gain_on_a_motor_warns(pool, state, name):
    with pytest.warns(UserWarning, match=rf"{name} was set for actuators \[0\].*PDController") as caught:
        pool.reset([1], state[:1], randomization={name: [[5, 5]]})
        pool.set_field_indexed(2, name, 0, 5)
        pool.set_field_indexed(2, name, 1, 5)  # a servo
    assert [warning.filename for warning in caught] == [__file__] * 2


def test_resetting_no_envs(pool, state, model):
    result = pool.reset([], state[:0], randomization={"body_mass": np.empty((0, model.nbody))})
    assert [array.shape for array in result] == [(0, pool.nstate), (0, pool.nsensordata)]


def test_indexed_access(pool, model, check_envs, assert_same):
    pool.set_field_indexed(1, "body_mass", 2, 5.0)
    pool.set_field_indexed(1, "geom_friction", [1, 0], [[0.3, 0, 0], [0.2, 0, 0]])
    pool.set_field_indexed(1, "kd", [1], [0.5])

    assert pool.get_field_indexed(1, "body_mass", 2) == 5.0
    assert_same(pool.get_field_indexed(1, "kd", [1, 0]), np.array([0.5, 0]))
    assert_same(pool.get_field_indexed(1, "geom_friction", 0), np.array([0.2, 0, 0]))
    assert_same(pool.get_field_indexed(0, "geom_friction", [0, 1]), model.geom_friction[:2])
    pool.get_field(1, "body_mass")[:] = 0  # a copy
    fields = {name: pool.get_field(1, name) for name in ("body_mass", "geom_friction", "kd")}
    check_envs(pool, [model, edited(model, fields), model, model])


def test_models_are_copied_and_get_model_is_live(pool, model, check_envs):
    original = copy.copy(model)
    model.opt.timestep = 1
    live = pool.get_model(2)
    live.opt.timestep, live.opt.gravity[2], live.body("lure").pos[0] = 0.001, -1, 0.5

    assert pool.get_model([2, 0])[0] is live
    assert pool.get_field(2, "gravity")[2] == -1
    check_envs(pool, [original, original, live, original])
    assert live.opt.disableflags == original.opt.disableflags
    pool.close()
    assert live.opt.timestep == 0.001


def test_each_env_may_have_its_own_model(walker, check_envs):
    edits = [
        ("", ""),
        ('type="plane"', 'type="plane" pos="0 0 0.01"'),
        ('active="false"', 'active="true"'),
        ('<gyro site="imu"/>', '<gyro site="imu" cutoff="0.01" name="named"/>'),
    ]
    models = [walker(edit=edit) for edit in edits]
    with BatchEnvPool(models, nbatch=4, nthread=0) as pool:
        check_envs(pool, models)


def test_models_may_differ_in_their_meshes(states, reference, assert_same):
    def rock(count):
        vertices = " ".join(map(str, np.random.default_rng(count).normal(0, 0.1, 3 * count)))
        return mujoco.MjModel.from_xml_string(f"""<mujoco><asset><mesh name="m" vertex="{vertices}"/></asset>
            <worldbody><geom type="plane" size="1 1 1"/><body><freejoint/><geom type="mesh" mesh="m"/></body>
            </worldbody></mujoco>""")

    models = [rock(6), rock(900)]
    start = states(models[0], 2)
    with BatchEnvPool(models, nbatch=2, nthread=0) as pool:
        result = pool.step(start, nstep=5)
    assert_same(list(result), [reference.open_loop(models[i], start[[i]], np.zeros((1, 5, 0)))[0][0] for i in range(2)])

    with BatchEnvPool(models[1], nbatch=2, nthread=0) as pool:  # meshes are left out of the search for changes
        pool.set_field_indexed(0, "body_mass", 1, 7.0)
        result = pool.step(start, nstep=5)
    models[0] = edited(models[1], {"body_mass": [0, 7.0]})
    assert_same(list(result), [reference.open_loop(models[i], start[[i]], np.zeros((1, 5, 0)))[0][0] for i in range(2)])


def test_each_model_gets_at_least_its_own_arena(states, reference, assert_same):
    def rocks(count, memory, floor):
        vertices = " ".join(map(str, np.random.default_rng(count).normal(0, 0.1, 3 * count)))
        return mujoco.MjModel.from_xml_string(f"""<mujoco><size memory="{memory}"/>
            <asset><mesh name="m" vertex="{vertices}"/></asset>
            <worldbody><geom type="plane" size="1 1 1" pos="0 0 {floor}"/><replicate count="30" offset="1 0 0">
            <body><freejoint/><geom type="mesh" mesh="m"/></body></replicate></worldbody></mujoco>""")

    crowded, detailed = rocks(6, "10M", 0), rocks(200, "60K", -9)
    start = states(crowded, 2)
    with BatchEnvPool([crowded, detailed], nbatch=2, on_unstable="raise") as pool:
        assert_same(pool.step(start, nstep=2)[:1], reference.open_loop(crowded, start[:1], np.zeros((1, 2, 0)))[0])


def test_models_of_different_sizes_are_refused(walker):
    with pytest.raises(ValueError, match=r"models 0 and 2 .* nsensordata \d+ and 0"):
        BatchEnvPool([walker(), walker(), walker("none")], nbatch=3)


def test_randomizing_stores_fields_and_not_models(model, states):
    start = np.repeat(states(model, 1), 500, axis=0)
    with BatchEnvPool([model] * 500, nbatch=500, nthread=2) as pool:
        pool.reset([0], start[:1], randomization={"kp": [[1, 1]]})  # loads what is loaded once
        randomization = {name: draw(pool, name, 500) for name in ("body_mass", "geom_friction")}
        tracemalloc.start()
        pool.reset(range(500), start, randomization=randomization)
        kept = tracemalloc.take_snapshot().filter_traces([tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)])
        tracemalloc.stop()
    stored = sum(trace.size for trace in kept.traces) / 500
    assert sum(rows[0].nbytes for rows in randomization.values()) < stored < model.nbuffer / 10
