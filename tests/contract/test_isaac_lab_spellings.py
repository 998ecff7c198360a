"""Isaac Lab saves some values in another spelling than the one that it hands to Hydra."""

import json

import pytest

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Contract


def space(value, kind="Box", origin="python"):
    return json.dumps({"type": origin, "space": kind, "value": value})


def kinds(saved, composed):
    return [each.kind for each in compare({"env": saved}, {"env": composed}, Contract(framework="isaaclab"))]


@pytest.mark.parametrize(
    ("saved", "composed", "wanted"),
    [
        (4, space(4), []),
        (4, space(5), ["value"]),
        ([3, 8, 8], space([3, 8, 8]), []),
        ({"arm": 4, "leg": 2}, space({"arm": space(4), "leg": space(2)}, "Dict"), []),
        ({"arm": 4, "leg": 2}, {"arm": space(4), "leg": space(3)}, ["value"]),
        ({"_shape": [4]}, space(None, origin="gymnasium"), ["unchecked"]),
        (4, space(4)[:-1], ["unchecked"]),
    ],
)
def test_space_is_compared_by_its_value(saved, composed, wanted):
    assert kinds({"action_space": saved}, {"action_space": composed}) == wanted


def test_space_that_the_env_works_out_is_unchecked_until_both_sides_are_saved():
    saved, order = {"observation_space": 19, "obs_order": ["tip"]}, {"obs_order": ["tip"]}

    assert kinds(saved, {"observation_space": space(21), **order}) == ["unchecked"]
    assert kinds(saved, {"observation_space": 21, **order}) == ["value"]


@pytest.mark.parametrize("expanded", ["/World/envs/env_.*", "/World/envs/env_[^/]+"])
def test_prim_path_equals_its_expansion(expanded):
    def scene(path):
        return {"scene": {"scanner": {"prim_path": path}}}

    assert kinds(scene(f"{expanded}/Robot"), scene("{ENV_REGEX_NS}/Robot")) == []
    assert kinds(scene(f"{expanded}/Robot/foot"), scene("{ENV_REGEX_NS}/Robot/head")) == ["value"]
