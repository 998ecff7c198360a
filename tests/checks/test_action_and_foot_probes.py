import math
import random

import pytest

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, Sim2SimError, check_probes

JOINTS = ("hip", "knee", "ankle")
POSES = [{"hip": 0.4, "knee": -1.2}, {"hip": -0.3, "knee": -0.7}]


def controller(scale=(0.25, 0.25, 0.25), offset=0.0, clip=math.inf, delay=0, order=(0, 1, 2), keep=0.0, squash=float):
    def drive(actions):
        smoothed = [0.0] * 3
        for action in [[0.0] * 3] * delay + actions[: len(actions) - delay]:
            clipped = [squash(max(-clip, min(clip, action[index]))) for index in order]
            smoothed = [keep * old + (1 - keep) * new for old, new in zip(smoothed, clipped, strict=True)]
            yield {joint: offset + factor * value for joint, factor, value in zip(JOINTS, scale, smoothed, strict=True)}

    return drive


def leg(thigh=0.2, sign=1, name="toe"):
    def locate_feet(pose):
        hip, knee = pose["hip"], pose["hip"] + sign * pose["knee"]
        return {name: (thigh * math.sin(hip) + 0.2 * math.sin(knee), 0, -thigh * math.cos(hip) - 0.2 * math.cos(knee))}

    return locate_feet


def start(folder):
    return ExperimentTracker(folder, {"action_scale": 0.25}).start()


@pytest.fixture
def source(tmp_path):
    tracker = start(tmp_path)
    tracker.record_action_probes(3, controller())
    tracker.record_foot_probes(POSES, leg())
    tracker.record_probes([0.5], lambda state: {"actor": [state]})
    return tmp_path


def faults(run, **functions):
    with pytest.raises(CrossBackendIncompatibleError) as error:
        check_probes(run, **functions)
    return [line.removeprefix("  error: ") for line in str(error.value).splitlines() if line.startswith("  error")]


@pytest.mark.parametrize("same", [{}, {"scale": [0.25000001] * 3}, {"clip": 100}])
def test_the_same_code_passes(source, same):
    report = check_probes(source, drive=controller(**same), locate_feet=leg())
    assert (report.checked, report.warnings, report.unchecked) == (("probes.actions", "probes.feet"), (), ())


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"scale": [0.5] * 3}, ["probes.actions of hip, knee, ankle: scale: source 0.25, target 0.5"]),
        ({"scale": [0.25, -0.25, 0.25]}, ["probes.actions.knee: scale: source 0.25, target -0.25"]),
        ({"offset": 0.1}, ["probes.actions of hip, knee, ankle: offset: source 0, target 0.1"]),
        ({"clip": 1}, ["probes.actions of hip, knee, ankle: clip: an action of 10 counts as: source 10, target 1"]),
        ({"delay": 1}, ["probes.actions of hip, knee, ankle: delay: source 0 steps, target 1"]),
        ({"delay": 4}, ["probes.actions of hip, knee, ankle: delay: source 0 steps, target 4"]),
        ({"delay": 7}, ["probes.actions of hip, knee, ankle: the target ignores the action for at least 5 steps"]),
        ({"keep": 0.5}, ["probes.actions of hip, knee, ankle: filter: only the target smooths the action"]),
        (
            {"squash": math.tanh},
            ["probes.actions of hip, knee, ankle: at step 15 of the probe, source 2.5, target 0.25"],
        ),
        ({"offset": math.nan}, ["probes.actions of hip, knee, ankle: at step 0 of the probe, source 0, target nan"]),
        (
            {"order": (0, 2, 1)},
            [
                "probes.actions.knee: order: the target gives it the action that the source gives ankle",
                "probes.actions.ankle: order: the target gives it the action that the source gives knee",
            ],
        ),
        (
            {"delay": 2, "scale": [0.25, 0.25, 1]},
            [
                "probes.actions of hip, knee, ankle: delay: source 0 steps, target 2",
                "probes.actions.ankle: scale: source 0.25, target 1",
            ],
        ),
    ],
)
def test_another_path_for_the_action_is_named(source, change, expected):
    assert faults(source, drive=controller(**change)) == expected


def test_vectors_serve_in_place_of_names(tmp_path):
    start(tmp_path).record_action_probes(2, lambda actions: actions)
    found = faults(tmp_path, drive=lambda actions: [[a, 2 * b] for a, b in actions])
    assert found == ['probes.actions["output[1]"]: scale: source 1, target 2']
    assert faults(tmp_path, drive=lambda actions: [[a] for a, _ in actions]) == [
        'probes.actions["output[1]"]: only the source drives it'
    ]


def test_swapped_neighbours_in_a_wide_action_with_a_small_scale_are_named(tmp_path):
    def wrists(order):
        return lambda actions: [[0.6 + 0.07 * action[index] for index in order] for action in actions]

    start(tmp_path).record_action_probes(29, wrists(range(29)))
    assert faults(tmp_path, drive=wrists([*range(27), 28, 27])) == [
        'probes.actions["output[27]"]: order: the target gives it the action that the source gives output[28]',
        'probes.actions["output[28]"]: order: the target gives it the action that the source gives output[27]',
    ]


def test_noise_within_the_tolerance_is_no_other_order(source):
    noise = random.Random(0)

    def noisy(actions):
        return [
            {joint: value + noise.uniform(-0.01, 0.01) for joint, value in row.items()} for row in controller()(actions)
        ]

    assert check_probes(source, drive=noisy, tolerance=0.02).checked == ("probes.actions",)


def test_a_foot_elsewhere_is_an_error_and_a_centimetre_warns(source):
    assert faults(source, locate_feet=leg(sign=-1)) == [
        "probes.feet.toe: up to 373 mm from where it was in the same pose"
    ]
    warnings = check_probes(source, locate_feet=leg(thigh=0.21)).warnings
    assert warnings == ("probes.feet.toe: up to 10 mm from where it was in the same pose",)


def test_allow_names_a_joint_or_a_foot_and_strict_refuses_a_warning(source):
    knee = controller(scale=[0.25, 0.5, 0.25])
    assert check_probes(source, drive=knee, allow=["probes.actions.knee"]).labelled("allowed")
    assert faults(source, drive=knee, allow=["probes.actions.hip"])
    assert faults(source, locate_feet=leg(thigh=0.21), mode="strict")
    assert faults(source, locate_feet=leg(thigh=0.21), deny=["probes.feet"])


def test_joints_match_whatever_their_prefix(source):
    def prefixed(actions):
        return [{f"robot/{joint}_joint": value for joint, value in row.items()} for row in controller()(actions)]

    assert check_probes(source, drive=prefixed).findings == ()


def test_what_was_not_recorded_is_unchecked(source, tmp_path):
    renamed = check_probes(source, locate_feet=leg(name="heel"))
    assert (renamed.checked, renamed.unchecked[0]) == ((), "probes.feet")
    bare = start(tmp_path / "bare").log_dir
    assert check_probes(bare, drive=controller(), locate_feet=leg()).unchecked == ("probes.actions", "probes.feet")


@pytest.mark.parametrize(
    ("drive", "message"),
    [
        (lambda actions: actions[-1], "for each of its 25 actions"),
        (lambda actions: None, "for each of its 25 actions"),
        (controller(scale=[0] * 3), "would show nothing"),
        (controller(offset=math.nan), "NaN"),
    ],
)
def test_a_drive_that_cannot_show_anything_is_an_error(tmp_path, drive, message):
    with pytest.raises(Sim2SimError, match=message):
        start(tmp_path).record_action_probes(3, drive)


def test_feet_that_are_not_points_are_an_error(tmp_path):
    with pytest.raises(Sim2SimError, match="locate_feet must return"):
        start(tmp_path).record_foot_probes(POSES, lambda pose: {"toe": [0, 0]})


@pytest.mark.parametrize("damage", [lambda p: p["actions"]["outputs"]["hip"].pop(), lambda p: p["feet"][0].pop("pose")])
def test_damaged_probes_are_an_error(source, edit_sidecar, damage):
    edit_sidecar(source, lambda document: damage(document["probes"]))
    with pytest.raises(Sim2SimError, match="damaged"):
        check_probes(source, drive=controller(), locate_feet=leg())
