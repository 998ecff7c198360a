"""Each edit to a model is named once, at its own joint, by the live check."""

import cmath

import pytest

from hydra_sim2sim import (
    CrossBackendIncompatibleError,
    ExperimentTracker,
    Sim2SimError,
    check_interface,
    mujoco_interface,
)

mujoco = pytest.importorskip("mujoco")

KNEES = "FL_knee, FR_knee, RL_knee, RR_knee"
FEET = ["FL_foot", "FR_sole", "RL_calf"]
"""A site, a geom and a body."""


def interface(xml, feet=FEET):
    return mujoco_interface(mujoco.MjModel.from_xml_string(xml), feet=feet)


def record(folder, **keywords):
    ExperimentTracker(folder, {"action_scale": 0.25}).start().record_interface(**keywords)
    return folder


@pytest.fixture
def check(tmp_path, dog):
    run = record(tmp_path, **interface(dog()))
    return lambda *edits: check_interface(run, **interface(dog(*edits)))


@pytest.mark.parametrize(
    ("edits", "faults"),
    [
        (['"FL_hip" axis="1 0 0"', '"FL_hip" axis="-1 0 0"'], ["FL_hip: axis flipped"]),
        (['"RR_thigh" axis="0 1 0"', '"RR_thigh" axis="0 -1 0"'], ["RR_thigh: axis flipped"]),
        (['"FR_knee" axis="0 1 0"', '"FR_knee" axis="0 -1 0"'], ["FR_knee: axis flipped"]),
        (['"FL_thigh" axis="0 1 0"', '"FL_thigh" axis="1 0 0"'], ["FL_thigh: axis turned by 1.57 rad"]),
        (['_knee" axis', '_knee" ref="0.2" axis'], [f"{KNEES}: zero moved by 0.2 rad"]),
        (['"RR_calf" pos', '"RR_calf" euler="0 0.2 0" pos'], ["RR_knee: zero moved by 0.2 rad"]),
        (['"FL_hip" pos', '"FL_hip" euler="0.3 0 0" pos'], ["FL_hip: zero moved by 0.3 rad"]),
        (['"FL_thigh" pos', '"FL_thigh" euler="0.3 0 0" pos'], ["FL_thigh: axis turned by 0.3 rad"]),
        (['"FL_thigh" pos="0 0.06 0"', '"FL_thigh" pos="0 0.1 0"'], ["FL_thigh: moved by 40 mm"]),
        (['pos="0 0 -0.2"', 'pos="0 0 -0.26"'], [f"{KNEES}: moved by 60 mm"]),
        (['"RR_sole" pos="0 0 -0.21"', '"RR_sole" pos="0 0 -0.27"'], ["RR_knee: sole lower by 60 mm"]),
        (['"FL_foot" pos="0 0 -0.23"', '"FL_foot" pos="0.05 0 -0.23"'], ["FL_foot: moved by 50 mm"]),
        (['"RR_sole" pos="0 0', '"RR_sole" pos="0.06 0'], ["RR_knee: sole moved by 60 mm"]),
        (
            [
                '"RR_calf" pos',
                '"RR_calf" euler="0 0.03 0" pos',
                '"RR_sole" pos="0 0 -0.21"',
                '"RR_sole" pos="0 0 -0.27"',
            ],
            ["RR_knee: sole lower by 60 mm"],
        ),
        (
            ['<motor joint="FL_hip"', '<general joint="FL_hip" gainprm="-1"'],
            ["FL_hip: actuator reversed by the sign of its gear or gain"],
        ),
        (
            [
                'joint="RR_knee"',
                'joint="RR_knee" group="3"',
                "<default>",
                '<option actuatorgroupdisable="3"/><default>',
            ],
            ["RR_knee: has no actuator in the target"],
        ),
        (['"FL_knee" axis', '"FL_knee" type="slide" axis'], ["FL_knee: a hinge against a slide"]),
        (['joint="FL_hip"', 'joint="FL_hip" gear="-1"'], ["FL_hip: actuator reversed by the sign of its gear or gain"]),
        (
            ['_knee" axis', '_knee" ref="0.2" axis', 'mass="0.25" pos="0.006', 'mass="0.4" pos="0.008'],
            [f"{KNEES}: zero moved by 0.2 rad"],
        ),
        (
            [
                '"FL_hip" pos="0.2 0.06 0"',
                '"FL_hip" pos="0.2 0.06 -0.02"',
                '"FL_calf" pos="0 0 -0.2"',
                '"FL_calf" pos="0 0 -0.22"',
            ],
            ["FL_knee: moved by 20 mm, which makes 40 mm with the joints before it"],
        ),
    ],
)
def test_other_geometry_is_an_error_that_names_only_its_joint(check, edits, faults):
    with pytest.raises(CrossBackendIncompatibleError) as error:
        check(*edits)
    assert [line.strip() for line in str(error.value).splitlines()[1:-1]] == faults


@pytest.mark.parametrize(
    ("edits", "warnings"),
    [
        ([], []),
        (['pos="0 0 0.5"', 'pos="3 1 2" euler="0 0 1"'], []),
        (
            [
                "</worldbody>",
                '<body><freejoint/><geom size="1"/></body><body><joint/><geom size="1"/></body></worldbody>',
            ],
            [],
        ),
        (['pos="0 0 -0.2"', 'pos="0 0 -0.22"'], [f"{KNEES}: moved by 20 mm"]),
        (['"FR_calf" pos', '"FR_calf" euler="0 0.03 0" pos'], ["FR_knee: zero moved by 0.03 rad"]),
        (['damping="0.5"', 'damping="2"'], ["damping of 12 joints: 0.5 against 2"]),
        (["<default>", '<option gravity="0 0 -9.8"/><default>'], []),
        (["<default>", '<option wind="1 0 0"><flag eulerdamp="disable" warmstart="disable"/></option><default>'], []),
        *(
            (
                ["<default>", f'<option><flag {flag}="disable"/></option><default>'],
                [f"physics of the world: {flag} disabled, only in the target"],
            )
            for flag in ("constraint", "equality", "frictionloss", "limit", "contact", "spring", "damper", "clampctrl")
        ),
        (
            ["<default>", '<option density="1.2" wind="3 0 0"/><default>'],
            ["physics of the world: density 1.2, wind 3 0 0, only in the target"],
        ),
        (['"base" pos', '"base" gravcomp="1" pos'], ["physics of the world: gravity compensation, only in the target"]),
        (
            ["<default>", '<option gravity="1.7 0 -9.66"/><default>'],
            ["gravity of the world: [0, 0, -9.81] against [1.7, 0, -9.66] m/s^2"],
        ),
        (
            ["<default>", '<option><flag gravity="disable"/></option><default>'],
            ["gravity of the world: [0, 0, -9.81] against [0, 0, 0] m/s^2"],
        ),
        (
            ['armature="0.01" damping="0.5" frictionloss="0.2"', 'armature="0.012" damping="1" frictionloss="2"'],
            [
                "friction loss of 12 joints: 0.2 against 2",
                "damping of 12 joints: 0.5 against 1",
                "armature of 12 joints: 0.01 against 0.012",
            ],
        ),
        (
            ['friction="0.8"', 'friction="0.05"'],
            [f"foot friction of {KNEES}: 0.8 against 0.05", f"friction with the floor of {KNEES}: 0.8 against 0.6"],
        ),
        (['friction="0.8"', 'friction="0.05" priority="1"'], [f"foot friction of {KNEES}: 0.8 against 0.05"]),
        (['friction="0.6"', 'friction="0.1" priority="1"'], [f"friction with the floor of {KNEES}: 0.8 against 0.1"]),
        (
            ["</mujoco>", '<contact><pair geom1="floor" geom2="FL_sole" friction=".1 .1"/></contact></mujoco>'],
            ["friction with the floor of FL_knee: 0.8 against 0.1"],
        ),
        (
            ['mass="7"', 'mass="14"', '"0.025 0.1 0.11"', '"0.05 0.2 0.22"'],
            ["mass of the base: 7 against 14 kg"],
        ),
        (['pos="0.006 0 -0.14"', 'pos="-0.03 0 -0.14"'], [f"centre of mass of {KNEES}: 36 mm apart"]),
        (['"0.025 0.1 0.11"', '"0.05 0.1 0.11"'], ["inertia of the base: 0.025 against 0.05 kg m^2 in xx"]),
        (
            ['<site name="RR_foot"', '<joint name="play" range="-.01 .01"/><site name="RR_foot"'],
            ["play: only in the target, with no actuator"],
        ),
    ],
)
def test_other_dynamics_and_a_centimetre_or_two_warn(check, edits, warnings):
    assert list(check(*edits).warnings) == warnings


def test_gravity_that_one_side_does_not_state_is_unchecked_unless_it_is_the_earths(tmp_path, dog):
    recorded = interface(dog())
    del recorded["body"]["gravity"]
    run = record(tmp_path, **recorded)
    on_earth = check_interface(run, **interface(dog()))
    on_the_moon = check_interface(run, **interface(dog("<default>", '<option gravity="0 0 -1.62"/><default>')))
    assert not on_earth.warnings + on_the_moon.warnings
    assert set(on_the_moon.unchecked) - set(on_earth.unchecked) == {
        "gravity of the world (the source does not state it; the target has [0, 0, -1.62] m/s^2)"
    }
    assert not on_earth.unchecked


def test_with_actuation_disabled_no_joint_has_an_actuator(check):
    with pytest.raises(CrossBackendIncompatibleError, match=r"FL_hip, .*, RR_knee: has no actuator in the target"):
        check("<default>", '<option><flag actuation="disable"/></option><default>')


def test_a_joint_that_has_lost_its_motor_to_another_is_named(check):
    with pytest.raises(CrossBackendIncompatibleError, match="FL_knee: has no actuator in the target"):
        check('motor joint="FL_knee"', 'motor joint="FR_knee"')


def test_a_wheel_shows_its_zero_only_by_its_ref(tmp_path):
    wheel = '<mujoco><worldbody><body><joint name="wheel" ref="%s"/><geom size="1"/></body></worldbody></mujoco>'
    with pytest.raises(CrossBackendIncompatibleError, match=r"wheel: zero moved by 1\.57 rad"):
        check_interface(record(tmp_path, **interface(wheel % 0, ())), **interface(wheel % 90, ()))


def ankle(com, inertia=(0.01, 0.01, 0.01)):
    """With the placeholder for an inertia that some URDFs have, unless another is given."""
    link = {"mass": 0.6, "com": com, "inertia": [*inertia, 0, 0, 0]}
    return {"joints": {"ankle": {"axis": [1, 0, 0], "anchor": [0, 0, 0], **link}}}


@pytest.mark.parametrize("angle", [0.2, 1.5, 3.14159])
def test_a_centre_of_mass_that_swings_about_the_axis_is_a_moved_zero(tmp_path, angle):
    run = record(tmp_path, body=ankle([0.03, 0.01, -0.016], (0.0002, 0.0015, 0.0016)))
    swung = complex(0.01, -0.016) * cmath.rect(1, angle)
    with pytest.raises(CrossBackendIncompatibleError, match=f"ankle: zero moved by {angle:.3g} rad"):
        check_interface(run, body=ankle([0.03, swung.real, swung.imag]))


@pytest.mark.parametrize(
    ("com", "unchecked"),
    [([0.03, -0.01, -0.016], ["zero of ankle"]), ([0.03, 0.02, 0], ["zero of ankle"]), ([0.05, 0.02, -0.032], [])],
    ids=["a slip of one sign", "another radius", "the same bearing"],
)
def test_a_centre_of_mass_that_has_moved_otherwise_is_no_error(tmp_path, com, unchecked):
    report = check_interface(record(tmp_path, body=ankle([0.03, 0.01, -0.016])), body=ankle(com))
    assert report.warnings[0].startswith("centre of mass of ankle")
    assert [line.partition(" (")[0] for line in report.unchecked] == unchecked


def test_a_zero_that_nothing_can_place_is_unchecked(tmp_path):
    run = record(tmp_path, body={"joints": {"knee": {"zero": 0}}})
    (line,) = check_interface(run, body={"joints": {"knee": {"zero": 0.2}}}).unchecked
    assert line.startswith("zero of knee")


def test_parents_and_types_that_are_left_out_are_not_compared(tmp_path, dog):
    body = interface(dog('"FL_knee" axis', '"FL_knee" type="slide" axis'), ())["body"]
    masses = {"joints": {name: {"mass": joint["mass"]} for name, joint in reversed(body["joints"].items())}}
    for name, (source, target) in {"a": (body, masses), "b": (masses, body)}.items():
        report = check_interface(record(tmp_path / name, body=source), body=target)
        assert report.warnings == ()
        assert [line.partition(" (")[0] for line in report.unchecked[:2]] == ["parent of 8 joints", "type of FL_knee"]


def test_a_model_whose_joints_are_all_on_the_base_states_that(tmp_path):
    scene = '<mujoco><worldbody><body><freejoint/><geom size="1"/>%s</body></worldbody></mujoco>'
    a, b = (f'<body><joint name="{name}"/><geom size="1"/>' for name in "ab")
    run = record(tmp_path, **interface(scene % f"{a}</body>{b}</body>", ()))
    with pytest.raises(CrossBackendIncompatibleError, match="b: comes after the base against a"):
        check_interface(run, **interface(scene % f"{a}{b}</body></body>", ()))


PLAIN = {
    "joints": {
        "knee": {"parent": "hip", "axis": (0, 1, 0), "anchor": [0, 0, -0.3], "mass": 1, "damping": 0.5},
        "hip": {"axis": [0, 2, 0], "anchor": [0, 0, 0], "mass": 2},
    }
}


def test_another_engine_passes_plain_lists_and_what_it_leaves_out_is_not_zero(tmp_path):
    run = record(tmp_path, body=PLAIN)
    knee = {"parent": "hip", "axis": [0, 1, 0], "anchor": [0, 0, -0.3], "mass": 1.5}
    report = check_interface(run, body={"joints": {**PLAIN["joints"], "knee": knee}})
    assert report.warnings == ("mass of knee: 1 against 1.5 kg",)
    assert report.unchecked == ("damping of knee (the target does not state it; the source has 0.5)",)
    with pytest.raises(CrossBackendIncompatibleError, match="knee: axis flipped"):
        check_interface(run, body={"joints": {**PLAIN["joints"], "knee": {**knee, "axis": [0, -1, 0]}}})
    with pytest.raises(CrossBackendIncompatibleError, match="knee: comes after hip against the base"):
        check_interface(run, body={"joints": {**PLAIN["joints"], "knee": {**knee, "parent": None}}})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([], "body takes a mapping"),
        ({"joints": {"a": {"axes": [0, 0, 1]}}}, "Did you mean 'axis'"),
        ({"joints": {"a": {"axis": [0, 0, 0]}}}, "a.axis takes a direction"),
        ({"joints": {"a": {"anchor": [0, 0]}}}, "a.anchor takes 3 finite numbers"),
        ({"joints": {"a": {"mass": float("nan")}}}, "a.mass takes a finite number"),
        ({"joints": {"a": {"parent": "a"}}}, "a.parent takes a joint that leads to the base"),
        ({"joints": {"a": {"footprint": [0, 0]}}}, "a.footprint takes a list of"),
        ({"joints": {}, "feet": {"toe": {"position": [0, 0, 0]}}}, "or None for the base"),
        ({"joints": {}, "feet": {"toe": {"joint": "a", "position": [0, 0, 0]}}}, "body.feet.toe takes"),
    ],
)
def test_a_malformed_body_is_an_error(tmp_path, body, message):
    with pytest.raises(Sim2SimError, match=message):
        record(tmp_path, body=body)


def test_a_damaged_body_is_an_error(tmp_path, edit_sidecar):
    edit_sidecar(record(tmp_path, body=PLAIN), lambda run: run["interface"]["body"]["joints"].pop("hip"))
    with pytest.raises(Sim2SimError, match="damaged"):
        check_interface(tmp_path, body=PLAIN)
