"""Threads and envs share a large model's memory, and yet each live model is its holder's own."""

import copy
import gc
import pickle
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest

from pyx_pool import BatchEnvPool

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
LARGE = """<mujoco><asset><texture name="t" type="2d" builtin="checker" width="2048" height="2048"/>
    <hfield name="h" nrow="8" ncol="8" size="1 1 1 1"/><mesh name="m" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/></asset>
    <worldbody><geom type="hfield" hfield="h"/><body pos="0 0 .01"><freejoint/><geom type="mesh" mesh="m"/></body>
    </worldbody></mujoco>"""


@pytest.fixture(scope="module")
def large():
    return mujoco.MjModel.from_xml_string(LARGE)


def test_an_edit_to_assets_stays_in_its_env(large, states, reference, assert_same):
    start, edited = states(large, 3), copy.copy(large)
    with BatchEnvPool(large, nbatch=3, nthread=2) as pool:
        for model in (edited, pool.get_model(1)):
            model.hfield_data[:] = 0.02
            model.mesh_vert[:] *= 0.9
            model.tex_data[:] = 1
        assert pickle.dumps(pool.get_model(2)) == pickle.dumps(large)
        result = pool.step(start, nstep=5)
    for env, model in enumerate([large, edited, large]):
        assert_same(result[[env]], reference.open_loop(model, start[[env]], np.zeros((1, 5, 0)))[0])


@linux
def test_a_view_keeps_its_memory_and_the_last_one_frees_it(large):
    def held():
        gc.collect()
        return Path("/proc/self/maps").read_text().count("mjModel"), len(list(Path("/proc/self/fd").iterdir()))

    before = held()
    with BatchEnvPool(large, nbatch=2) as pool:
        views = [pool.get_model(0).mesh_vert, pool.get_model(1).opt.gravity]
    np.testing.assert_array_equal(views[0], large.mesh_vert)
    assert held() == (before[0] + 2, before[1])
    assert views[1][2] == large.opt.gravity[2]
    del views
    assert held() == before


@linux
def test_threads_and_live_models_cost_no_copies(run_python):
    script = f"""
        def private_bytes():
            return 1024 * int(dict(line.split(":") for line in open("/proc/self/status"))["RssAnon"].split()[0])

        model = mujoco.MjModel.from_xml_string({LARGE.replace("2048", "4096")!r})
        before = private_bytes()
        pool = BatchEnvPool(model, nbatch=16, nthread=16)
        pool.set_field_indexed(0, "body_mass", 1, 2.0)
        pool.get_all_models()
        print((private_bytes() - before) / model.nbuffer)
    """
    assert float(run_python(script)) < 2
