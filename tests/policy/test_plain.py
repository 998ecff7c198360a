import json

import pytest

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.policy.plain import from_plain, to_plain
from hydra_sim2sim.policy.spec import UNCLIPPED

JOINTS = ["hip_joint", "knee_joint", "ankle_joint"]


def column(name, value):
    return [getattr(joint, name) for joint in from_plain({"joints": JOINTS, name: value}).joints]


def test_a_value_for_the_joints_is_one_number_a_list_or_patterns():
    assert column("kp", 20) == [20, 20, 20]
    assert column("kp", [1, 2, 3]) == [1, 2, 3]
    assert column("kp", {"knee": 40, ".*": 20}) == [20, 40, 20]
    assert column("kp", {"(hip|ankle)_joint": 5}) == [5, None, 5]
    assert column("force_limits", 3) == column("force_limits", [-3, 3]) == [(-3, 3)] * 3
    assert column("force_limits", [1, [-1, 2], 3]) == [(-1, 1), (-1, 2), (-3, 3)]


def test_what_is_left_out_is_not_stated_and_a_null_clip_is_no_clip():
    first, second = from_plain({"terms": {"a": None, "b": {"clip": None}}, "kp": None}).terms
    assert (first.clip, first.scale, first.history, second.clip) == (None, None, None, UNCLIPPED)


def test_a_name_gives_the_kind_only_where_the_format_says_so():
    document = {"terms": ["joint_pos", "mine"]}
    assert [term.kind for term in from_plain(document).terms] == [None, None]
    assert [term.kind for term in from_plain(document, names_are_kinds=True).terms] == ["joint_pos", None]


def test_a_spec_survives_json():
    spec = from_plain(
        {
            "joints": JOINTS,
            "kp": {"knee": 40},
            "output_clip": 1,
            "held": {"neck": {"kp": 5}},
            "observations": {"critic": {"all": 50}, "policy": {"gyro": 15, "clock": 2}},
            "terms": {"gyro": {"history": 5, "scale": [1, 1, 0.5], "clip": None}, "clock": {"period": 0.8}},
            "motion": {"fps": 60},
        }
    )
    assert (spec.group, spec.terms[0].width) == ("policy", 3)
    assert from_plain(json.loads(json.dumps(to_plain(spec)))) == spec


def test_a_document_laid_over_a_spec_changes_only_what_it_states():
    base = from_plain({"joints": JOINTS, "kp": [1, 2, 3], "terms": {"a": {"scale": 2}, "b": {"joints": JOINTS}}})
    assert [term.scale for term in from_plain({"terms": {"b": {"scale": 3}}}, base).terms] == [(2,), (3,)]
    assert [term.scale for term in from_plain({"terms": ["b", "a"]}, base).terms] == [None, (2,)]
    reordered = from_plain({"joints": ["knee", "ankle", "hip"]}, base)
    assert [joint.kp for joint in reordered.joints] == [2, 3, 1]
    assert reordered.terms[1].joints == ("knee", "ankle", "hip")
    assert [joint.kp for joint in from_plain({"joints": ["x", "knee", "z"]}, base).joints] == [1, 2, 3]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"action_scal": 1}, r"action_scal is an unknown key\. Did you mean 'action_scale'"),
        ({"terms": {"a": {"scael": 1}}}, r"terms\.a\.scael is an unknown key\. Did you mean 'scale'"),
        ({"terms": {"a": {"kind": "joint_vell"}}}, r"Did you mean 'joint_vel'"),
        ({"kp": 1}, "give joints too"),
        ({"joints": JOINTS, "kp": [1, 2]}, "kp has 2 entries, and joints has 3"),
        ({"joints": JOINTS, "kp": {"kne_joint": 1}}, "matches no joint. Did you mean 'knee_joint'"),
        ({"joints": JOINTS, "kp": {"*_joint": 1}}, "is no regular expression"),
        ({"joints": JOINTS, "kp": float("nan")}, "takes finite numbers"),
        ({"joints": JOINTS, "action_clip": [1, -1]}, r"takes \[low, high\]"),
        ({"control_period": 0}, "control_period cannot be 0"),
        ({"observations": {"actor": {"a": 7}}, "terms": {"a": {"history": 2}}}, "width of all 2 frames"),
        ({"observations": {"actor": {"a": 7}}, "terms": {"b": {}}}, "terms.b is not a term of the policy"),
    ],
)
def test_a_mistake_is_named_with_its_place(document, message):
    with pytest.raises(Sim2SimError, match=rf"^policy\.yaml:7: .*{message}"):
        from_plain(document, locate=lambda key: "policy.yaml:7")
