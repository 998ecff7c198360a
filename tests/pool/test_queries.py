"""Jacobians against mj_jacSite, and terrain heights against hand-worked values and mj_ray."""

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool, EngineError, InstabilityWarning


def test_jacobians(pool, model, state, reference, assert_same):
    sites = [model.site("toe").id, model.site("imu").id]
    jacp, jacr = np.empty((2, 4, 2, 3, model.nv))
    for env in range(4):
        data = reference.load(model, state[env])
        mujoco.mj_forward(model, data)
        for k, site in enumerate(sites):
            mujoco.mj_jacSite(model, data, jacp[env, k], jacr[env, k], site)

    assert_same(pool.compute_site_jacobians(state, sites, jacr=True), (jacp, jacr))
    translation, rotation = pool.compute_site_jacobians(state, sites[1])
    assert_same(translation, jacp[:, 1])
    assert rotation is None
    translation, rotation = pool.compute_site_jacobians(state, sites[:1], jacp=False, jacr=True)
    assert_same(rotation, jacr[:, :1])
    assert translation is None


def terrain(elevation, pose='pos="0 0 1"'):
    """A field over x in [-2, 2] and y in [-1, 1], up to 0.5 high, and a free body."""
    rows, columns = np.shape(elevation)
    model = mujoco.MjModel.from_xml_string(f"""<mujoco><asset><hfield name="unused" nrow="2" ncol="2" size="1 1 1 1"/>
        <hfield name="h" nrow="{rows}" ncol="{columns}" size="2 1 0.5 0.1"/></asset><worldbody>
        <geom type="hfield" hfield="h" {pose}/><body><freejoint/><geom size=".1"/></body></worldbody></mujoco>""")
    model.hfield_data[4:] = np.ravel(elevation)
    return model


def body_at(position, quat=(1, 0, 0, 0)):
    return np.r_[0, position, quat, np.zeros(6)][None]


def test_heights_are_bilinear_and_clamp_at_the_border(assert_same):
    offsets = [[-2, -1], [2, 1], [1, 0], [0, 0.5], [9, 9], [9, 0], [-9, -9]]
    expected = 1 + 0.5 * np.array([[0, 1, 0.4375, 0.375, 1, 0.625, 0]])
    with BatchEnvPool(terrain([[0, 0, 0.25], [0.5, 0.5, 1]]), nbatch=1) as pool:
        for output in ("height", "terrain_height"):
            assert_same(pool.sample_hfield_height(body_at([0, 0, 3]), 0, offsets, 1, output=output), expected)
        assert_same(pool.sample_hfield_height(body_at([0, 0, 3]), 0, offsets, 1, output="clearance"), 3 - expected)


@pytest.mark.parametrize("alignment", ["world", "none", "yaw", "YAW", "body", "full"])
@pytest.mark.parametrize("euler", ["0 0 0", "0 0 40", "12 -8 40"])
def test_heights_on_a_slope_equal_a_ray_cast(reference, alignment, euler):
    model = terrain(np.add.outer([0, 0.25], [0, 0.25, 0.5]), f'pos="0.1 -0.1 1" euler="{euler}"')  # a plane
    quat = np.empty(4)
    mujoco.mju_euler2Quat(quat, np.array([0.9, 0.5, -0.6]), "zyx")
    state, offsets = body_at([0.2, 0.1, 2], quat), np.random.default_rng(0).uniform(-0.3, 0.3, (6, 2))
    data = reference.load(model, state[0])
    mujoco.mj_forward(model, data)
    yaw = np.array([[np.cos(0.9), -np.sin(0.9)], [np.sin(0.9), np.cos(0.9)]])
    body = data.xmat[1].reshape(3, 3)[:2, :2]
    turn = {"yaw": yaw, "body": body, "full": body}.get(alignment.lower(), np.eye(2))
    points = data.xpos[1, :2] + offsets @ turn.T
    expected = [5 - mujoco.mj_rayHfield(model, data, 0, np.r_[point, 5], np.array([0, 0, -1.0])) for point in points]

    with BatchEnvPool(model, nbatch=1) as pool:
        heights = pool.sample_hfield_height(state, 0, offsets, 1, alignment=alignment)
    np.testing.assert_allclose(heights[0], expected, atol=1e-9, rtol=0)


def test_each_env_samples_its_own_terrain():
    with BatchEnvPool(terrain(np.zeros((2, 2))), nbatch=2) as pool:
        state = body_at([0, 0, 3]).repeat(2, axis=0)
        pool.get_model(1).hfield_data[:] = 1
        assert pool.sample_hfield_height(state, 0, [[0, 0]], 1).tolist() == [[1], [1.5]]
        pool.get_model(1).geom_type[0] = int(mujoco.mjtGeom.mjGEOM_BOX)
        with pytest.raises(EngineError, match=r"envs \[1\].*not a height field"):
            pool.sample_hfield_height(state, 0, [[0, 0]], 1)


def test_a_nan_position_gives_nan_and_a_warning():
    with BatchEnvPool(terrain(np.zeros((2, 2))), nbatch=1) as pool, pytest.warns(InstabilityWarning):
        assert np.isnan(pool.sample_hfield_height(body_at([np.nan, 0, 0]), 0, [[0, 0]], 1)).all()


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"offsets": [0, 0]}, "offsets must have shape"),
        ({"offsets": [[0, 0, 0]]}, "offsets must have shape"),
        ({"frame_body_id": 2}, "frame_body_id"),
        ({"alignment": "roll"}, "'yaw'"),
        ({"output": "depth"}, "'clearance'"),
    ],
)
def test_bad_height_arguments(arguments, text):
    good = {"hfield_geom_id": 0, "offsets": [[0, 0]], "frame_body_id": 1}
    with BatchEnvPool(terrain(np.zeros((2, 2))), nbatch=1) as pool, pytest.raises(ValueError, match=text):
        pool.sample_hfield_height(body_at([0, 0, 0]), **good | arguments)


def test_a_model_without_joints(assert_same):
    model = mujoco.MjModel.from_xml_string("""<mujoco><asset><hfield name="h" nrow="2" ncol="2" size="1 1 1 1"/></asset>
        <worldbody><body pos="0 0 3"><site name="s"/></body><body pos="0 0 1"><geom type="hfield" hfield="h"/></body>
        </worldbody><sensor><framepos objtype="site" objname="s"/></sensor></mujoco>""")
    state = np.zeros((2, 1))
    with BatchEnvPool(model, nbatch=2) as pool:
        pool.set_field_indexed(0, "body_mass", 1, 2.0)
        pool.get_model(1).hfield_data[:] = 0.5
        assert_same(pool.sample_hfield_height(state, 0, [[0, 0]], 1, output="clearance"), np.array([[2], [1.5]]))
        assert_same(pool.forward(state), np.array([[0, 0, 3]] * 2))
        assert_same(pool.step(state, nstep=2), state + 2 * model.opt.timestep)
        assert pool.get_field(0, "kp").shape == (0,)
