from dataclasses import replace

import pytest

from hydra_sim2sim.joints import match_joints, select_joints
from hydra_sim2sim.policy.compare import compare_specs
from hydra_sim2sim.policy.plain import from_plain
from hydra_sim2sim.policy.spec import Rounded

JOINTS = ["hip_joint", "knee_joint", "ankle_joint"]
TERM = {"scale": 1, "clip": None, "history": 2, "width": 3}
DEPLOYED = from_plain(
    {
        "joints": JOINTS,
        "default_pose": [0, 0.5, -1],
        "kp": 20,
        "kd": 0.5,
        "action_type": "position",
        "action_scale": 0.25,
        "action_offset": [0, 0.5, -1],
        "output_clip": 2,
        "control_period": 0.02,
        "input_width": 12,
        "output_width": 3,
        "history_layout": "by_term",
        "history_order": "oldest_first",
        "terms": {"base_ang_vel": TERM, "joint_vel": {**TERM, "joints": JOINTS}},
    },
    names_are_kinds=True,
)
TRAINED = replace(DEPLOYED, from_training=True)


def keys(report, label):
    return [each.key for each in report.labelled(label)]


def test_equal_descriptions_leave_nothing_to_say():
    assert compare_specs([TRAINED], [DEPLOYED]).verdict.startswith("Compatible: ")


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"action_scale": 0.5}, "action_scale"),
        ({"default_pose": 0.1, "action_offset": 0.1}, "default_pose"),
        ({"action_offset": 0}, "action_offset"),
        ({"output_clip": 1}, "action_clip"),
        ({"action_type": "velocity"}, "action_type"),
        ({"joints": JOINTS[::-1]}, "joints"),
        ({"terms": ["joint_vel", "base_ang_vel"]}, "observations"),
        ({"history": 1}, "terms.*.history"),
        ({"history_order": "newest_first"}, "history_order"),
        ({"terms": {"joint_vel": {"scale": [1, 1, -1]}}}, "terms.*.scale"),
        ({"terms": {"joint_vel": {"clip": 5}}}, "terms.*.clip"),
        ({"terms": {"joint_vel": {"joints": JOINTS[::-1]}}}, "terms.*.joints"),
    ],
)
def test_a_change_of_meaning_is_one_error_wherever_it_is_found(change, key):
    changed = from_plain(change, DEPLOYED)
    for sides in ([[TRAINED], [changed]], [[changed], [TRAINED]], [[TRAINED, changed]], [[DEPLOYED], [changed]]):
        assert keys(compare_specs(*sides), "error") == [key]


@pytest.mark.parametrize("key", ["kp", "kd", "control_period"])
def test_gains_and_the_period_warn_except_between_a_bundles_own_files(key):
    changed = from_plain({key: 0.01}, DEPLOYED)
    assert keys(compare_specs([TRAINED], [changed]), "warning") == [key]
    assert keys(compare_specs([TRAINED, changed]), "error") == [key]
    assert keys(compare_specs([TRAINED], [TRAINED, changed]), "error") == [key]


def test_two_copies_that_agree_have_checked_nothing():
    report = compare_specs([DEPLOYED], [DEPLOYED])
    assert (report.exit_code, report.checked) == (0, ())
    assert {"joints", "action_scale", "observations"} <= set(report.unchecked)


def test_what_one_side_leaves_out_or_guesses_is_unchecked():
    assert compare_specs([replace(TRAINED, control_period=None)], [DEPLOYED]).unchecked == ("control_period",)
    guessed = replace(from_plain({"action_type": "effort"}, TRAINED), assumed=frozenset({"action_type"}))
    report = compare_specs([guessed], [DEPLOYED])
    assert (report.exit_code, report.unchecked) == (0, ("action_type",))


def test_descriptions_with_nothing_in_common_are_not_compared():
    assert compare_specs([from_plain({"control_period": 0.02})], [from_plain({"joints": JOINTS})]).exit_code == 2


def test_an_order_that_is_known_in_part_can_be_broken_and_never_proven():
    group = (tuple(JOINTS[:2]),)
    partial = replace(TRAINED, unordered=group, terms=(TRAINED.terms[0], replace(TRAINED.terms[1], unordered=group)))
    swapped = compare_specs([partial], [from_plain({"joints": ["knee", "hip", "ankle"]}, DEPLOYED)])
    assert (swapped.exit_code, swapped.unchecked) == (0, ("joints",))
    assert keys(compare_specs([partial], [from_plain({"joints": JOINTS[::-1]}, DEPLOYED)]), "error") == ["joints"]


def test_a_clip_on_the_output_equals_the_same_clip_on_the_target():
    targets = from_plain({"output_clip": 100, "action_clip": [[-0.5, 0.5], [0, 1], [-1.5, -0.5]]}, DEPLOYED)
    assert compare_specs([TRAINED], [targets]).findings == ()


def test_a_clip_differs_whatever_the_scale_does_and_needs_no_offset_of_its_own():
    both = from_plain({"action_scale": 0.5, "output_clip": 1}, DEPLOYED)
    assert keys(compare_specs([TRAINED], [both]).judged(["action_scale"]), "error") == ["action_clip"]
    assert keys(compare_specs([TRAINED], [from_plain({"joints": JOINTS, "output_clip": 1})]), "error") == [
        "action_clip"
    ]


@pytest.mark.parametrize(("written", "code"), [(Rounded(0.254, 0.005), 0), (Rounded(0.26, 0.005), 1), (0.254, 1)])
def test_only_a_rounded_number_may_be_off(written, code):
    joints = tuple(replace(joint, action_scale=written) for joint in DEPLOYED.joints)
    assert compare_specs([TRAINED], [replace(DEPLOYED, joints=joints)]).exit_code == code


def test_terms_pair_up_by_kind_and_an_unknown_term_of_another_format_proves_nothing():
    gyro, speeds = DEPLOYED.terms
    assert compare_specs([TRAINED], [replace(DEPLOYED, terms=(replace(gyro, name="w"), speeds))]).findings == ()
    unknown = replace(DEPLOYED, terms=(replace(gyro, name="w", kind=None), speeds))
    assert keys(compare_specs([TRAINED], [unknown]), "error") == ["observations"]
    report = compare_specs([TRAINED], [replace(unknown, format="another")])
    assert (report.exit_code, report.unchecked) == (0, ("observations", "terms.*.kind"))


def test_joint_names_match_whatever_their_namespace_case_or_ending():
    assert match_joints(["hip", "Knee_joint", "toe"], ["robot/knee", "hip_joint"]) == {
        "hip": "hip_joint",
        "Knee_joint": "robot/knee",
    }
    assert match_joints(["left/hip", "right/hip"], ["hip"]) == {}
    assert match_joints(["hip", "hip_joint"], ["hip_joint"]) == {"hip_joint": "hip_joint"}
    assert select_joints(".*_knee_joint", ["robot/l_knee", "robot/l_hip"]) == ["robot/l_knee"]


def test_a_value_read_from_a_label_can_be_contradicted_and_never_proven():
    labelled = replace(TRAINED, guessed=frozenset({"action_type"}))
    assert compare_specs([labelled], [DEPLOYED]).unchecked == ("action_type",)
    assert keys(compare_specs([labelled], [from_plain({"action_type": "effort"}, DEPLOYED)]), "error") == [
        "action_type"
    ]


def test_a_value_that_only_stands_in_stays_so_under_another_name():
    gyro, speeds = DEPLOYED.terms
    other = replace(DEPLOYED, terms=(replace(gyro, name="w", scale=(9,)), speeds), assumed=frozenset({"terms.w.scale"}))
    report = compare_specs([TRAINED], [other])
    assert (report.exit_code, report.unchecked) == (0, ("terms.*.scale",))


def test_a_joint_that_only_one_side_holds_is_unchecked():
    (found,) = compare_specs([TRAINED], [from_plain({"held": {"neck": {"kp": 5}}}, DEPLOYED)]).findings
    assert (found.key, found.level, found.subjects) == ("kp", "unchecked", ("neck",))
