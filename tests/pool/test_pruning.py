"""Leaving unread geoms, sites and cameras out of a step changes no result."""

import copy

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool
from pyx_pool._models.pruning import prune
from pyx_pool._native.layout import WORDS

# Every geom and site but "foot" and "shin" is idle, until one of READERS names it.
SCENE = """<mujoco><option timestep="0.004" {option}/>
  <default><geom contype="0" conaffinity="0" size=".03"/><default class="hard"><geom contype="1"/></default></default>
  <worldbody><light/><site name="first" pos="0 0 1"/>
    <geom name="sign" pos=".02 0 .6" size=".1"/><geom name="floor" type="plane" size="1 1 1" conaffinity="1"/>
    <body name="top" pos="0 0 .1"><freejoint/><camera name="eye" pos=".1 0 0"/>
      <geom name="before" pos=".1 0 -.09"/><geom name="foot" class="hard" pos=".1 .1 -.08"/>
      <geom name="between" pos="0 .1 -.08" euler="10 20 30"/><geom class="hard" pos="-.1 0 -.08"/>
      <geom name="after" type="ellipsoid" size=".1 .02 .05" pos="0 0 .1" fluidshape="ellipsoid"/>
      <site name="a" pos=".05 0 .1" euler="0 5 0"/><site name="b" pos="0 .1 .02"/>
      <body name="leg" pos=".2 .1 0"><joint name="knee" axis="0 1 0"/>
        <geom name="skin" pos=".02 0 0"/><geom name="shin" class="hard" pos="-.06 0 -.08"/><geom pos="0 .1 0"/>
        <site name="c" pos=".1 0 .1"/><site name="last" pos=".1 .1 0"/></body></body></worldbody>
  {reader}</mujoco>"""
READERS = {
    "nothing": "",
    "pair": '<contact><pair geom1="before" geom2="floor"/><pair geom1="between" geom2="floor"/></contact>',
    "tendon": """<tendon><spatial stiffness="9" springlength="0"><site site="first"/><geom geom="sign" sidesite="last"/>
        <site site="a"/></spatial></tendon>""",
    "equality": '<equality><connect site1="b" site2="last" solref="0.3 1"/></equality>',
    "site actuator": """<actuator><general site="c" refsite="a" gear="1 0 1 0 0 0" biastype="affine" biasprm="1"/>
        </actuator>""",
    "crank": """<actuator><general cranksite="c" slidersite="a" cranklength=".5" biastype="affine" biasprm="1"/>
        </actuator>""",
    "adhesion": '<actuator><general body="top" biastype="affine" biasprm="5"/></actuator>',
    "geom frame": '<sensor><framepos objtype="geom" objname="after" reftype="geom" refname="between"/></sensor>',
    "site frame": '<sensor><framelinvel objtype="site" objname="b" reftype="site" refname="last"/></sensor>',
    "imu": '<sensor><accelerometer site="c"/><touch site="b"/></sensor>',
    "contact": '<sensor><contact geom1="floor" body2="top" data="found"/><contact site="c" data="force"/></sensor>',
    "camera": '<sensor><framepos objtype="camera" objname="eye"/></sensor>',
    "ray": '<sensor><rangefinder site="a"/></sensor>',
    "distance": '<sensor><distance body1="top" body2="leg" cutoff="1"/></sensor>',
}


def scene(reader="", option="", self_collision=False):
    xml = SCENE.format(reader=reader, option=option)
    return mujoco.MjModel.from_xml_string(
        xml.replace('contype="1"', 'contype="1" conaffinity="1"') if self_collision else xml
    )


@pytest.fixture
def check(states, reference, assert_same):
    def compare(pool, models):
        start, control = states(models[0], 2), np.zeros((2, 12, models[0].nu))
        result = pool.step(start, nstep=12, return_sensor=True)
        for env, model in enumerate(models):
            assert_same([rows[[env]] for rows in result], reference.open_loop(model, start[[env]], control))

    return compare


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("self_collision", [False, True])
@pytest.mark.parametrize("one_each", [False, True])
def test_whatever_reads_a_pose_gets_it(check, reader, self_collision, one_each):
    model = scene(READERS[reader], self_collision=self_collision)
    if self_collision:
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_FILTERPARENT)
    with BatchEnvPool([model, copy.copy(model)] if one_each else model, nbatch=2) as pool:
        check(pool, [model] * 2)


@pytest.mark.parametrize("option", ['density="500"', 'viscosity="2"'])
def test_a_fluid_acts_on_visual_geoms(check, option):
    with BatchEnvPool(model := scene(option=option), nbatch=2) as pool:
        check(pool, [model] * 2)


@pytest.mark.parametrize(
    "flag", sorted(mujoco.mjtEnableBit.__members__.keys() - {"mjENBL_SLEEP", "mjENBL_IPC", "mjNENABLE"})
)
def test_optional_features(check, flag):
    model = scene(READERS["contact"])
    model.opt.enableflags |= int(getattr(mujoco.mjtEnableBit, flag))
    with BatchEnvPool(model, nbatch=2) as pool:
        check(pool, [model] * 2)


def test_the_scene_is_pruned():
    pruning = prune(scene(READERS["imu"]), same_frames=True)
    sizes = {word: values for word, _, *values in pruning.words.tolist()}
    assert [sizes[WORDS[name]] for name in ("nsite", "ncam", "nlight", "ngeom")] == [[4, 0], [0, 0], [0, 0], [0, 0]]
    assert pruning.arrays[1].tolist() == [2, 3, 2]  # of 2, 5 and 3 geoms


def test_a_live_model_is_whole_and_may_put_an_idle_geom_to_use(check):
    model = scene()
    model.vis.global_.bvactive = 1
    with BatchEnvPool(model, nbatch=2) as pool:
        live = pool.get_model(1)
        live.opt.density = 500
        check(pool, [model, copy.copy(live)])
    assert (live.nsite, live.ngeom, live.vis.global_.bvactive) == (model.nsite, model.ngeom, 1)
    assert live.body_geomnum.tolist() == model.body_geomnum.tolist()


def test_a_moved_centre_of_mass_does_not_move_what_was_in_its_frame(check):
    model = mujoco.MjModel.from_xml_string("""<mujoco><worldbody><geom type="plane" size="1 1 1"/>
        <body pos="0 0 .05"><freejoint/><geom type="box" size=".1 .2 .05" pos=".1 0 0"/><site pos="0 1 0"/>
        <site name="s" pos=".1 0 0"/></body></worldbody>
        <sensor><framepos objtype="site" objname="s"/></sensor></mujoco>""")
    with BatchEnvPool(model, nbatch=2) as pool, BatchEnvPool(model, nbatch=1) as other:
        pool.set_field_indexed(1, "body_ipos", 1, [0.1, 0.05, 0.03])
        other.set_field_indexed(0, "body_ipos", 1, [0.1, 0.05, 0.03])
        check(pool, [model, other.get_model(0)])


def test_queries_reach_idle_sites(states, reference, assert_same):
    model = scene()
    start, expected = states(model, 1), np.empty((1, model.nsite, 3, model.nv))
    data = reference.load(model, start[0])
    mujoco.mj_forward(model, data)
    for site in range(model.nsite):
        mujoco.mj_jacSite(model, data, expected[0, site], None, site)
    with BatchEnvPool(model, nbatch=1) as pool:
        pool.step(start, nstep=1)
        assert_same(pool.compute_site_jacobians(start, range(model.nsite))[0], expected)
