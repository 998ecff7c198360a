"""Each edit to a model is named once, at its own joint."""

import cmath

import pytest

from hydra_sim2sim import Sim2SimError, mujoco_interface
from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.body.plain import from_plain, to_plain

mujoco = pytest.importorskip("mujoco")

KNEES = "FL_knee, FR_knee, RL_knee, RR_knee"
FEET = ["FL_foot", "FR_sole", "RL_calf"]
"""A site, a geom and a body."""


def body_of(xml, feet=FEET):
    return mujoco_interface(mujoco.MjModel.from_xml_string(xml), feet=feet)["body"]


@pytest.fixture
def compare(said):
    return lambda source, target: said(compare_bodies(from_plain(source), from_plain(target)))


@pytest.fixture
def check(compare, dog):
    return lambda *edits: compare(body_of(dog()), body_of(dog(*edits)))


@pytest.mark.parametrize(
    ("edits", "faults"),
    [
        (['"FL_hip" axis="1 0 0"', '"FL_hip" axis="-1 0 0"'], ["axis of FL_hip: flipped"]),
        (['"RR_thigh" axis="0 1 0"', '"RR_thigh" axis="0 -1 0"'], ["axis of RR_thigh: flipped"]),
        (['"FR_knee" axis="0 1 0"', '"FR_knee" axis="0 -1 0"'], ["axis of FR_knee: flipped"]),
        (['"FL_thigh" axis="0 1 0"', '"FL_thigh" axis="1 0 0"'], ["axis of FL_thigh: turned by 1.57 rad"]),
        (['_knee" axis', '_knee" ref="0.2" axis'], [f"zero of {KNEES}: moved by 0.2 rad"]),
        (['"RR_calf" pos', '"RR_calf" euler="0 0.2 0" pos'], ["zero of RR_knee: moved by 0.2 rad"]),
        (['"FL_hip" pos', '"FL_hip" euler="0.3 0 0" pos'], ["zero of FL_hip: moved by 0.3 rad"]),
        (['"FL_thigh" pos', '"FL_thigh" euler="0.3 0 0" pos'], ["axis of FL_thigh: turned by 0.3 rad"]),
        (['"FL_thigh" pos="0 0.06 0"', '"FL_thigh" pos="0 0.1 0"'], ["anchor of FL_thigh: moved by 40 mm"]),
        (['pos="0 0 -0.2"', 'pos="0 0 -0.26"'], [f"anchor of {KNEES}: moved by 60 mm"]),
        (['"RR_sole" pos="0 0 -0.21"', '"RR_sole" pos="0 0 -0.27"'], ["sole of RR_knee: lower by 60 mm"]),
        (['"FL_foot" pos="0 0 -0.23"', '"FL_foot" pos="0.05 0 -0.23"'], ["foot of FL_foot: moved by 50 mm"]),
        (['"RR_sole" pos="0 0', '"RR_sole" pos="0.06 0'], ["footprint of RR_knee: moved by 60 mm"]),
        (
            [
                '"RR_calf" pos',
                '"RR_calf" euler="0 0.03 0" pos',
                '"RR_sole" pos="0 0 -0.21"',
                '"RR_sole" pos="0 0 -0.27"',
            ],
            ["sole of RR_knee: lower by 60 mm"],
        ),
        (
            ['<motor joint="FL_hip"', '<general joint="FL_hip" gainprm="-1"'],
            ["actuator of FL_hip: reversed by the sign of its gear or gain"],
        ),
        (
            [
                'joint="RR_knee"',
                'joint="RR_knee" group="3"',
                "<default>",
                '<option actuatorgroupdisable="3"/><default>',
            ],
            ["actuator of RR_knee: none in target"],
        ),
        (['"FL_knee" axis', '"FL_knee" type="slide" axis'], ["type of FL_knee: hinge against slide"]),
        (
            ['joint="FL_hip"', 'joint="FL_hip" gear="-1"'],
            ["actuator of FL_hip: reversed by the sign of its gear or gain"],
        ),
        (
            ['_knee" axis', '_knee" ref="0.2" axis', 'mass="0.25" pos="0.006', 'mass="0.4" pos="0.008'],
            [f"zero of {KNEES}: moved by 0.2 rad"],
        ),
        (
            [
                '"FL_hip" pos="0.2 0.06 0"',
                '"FL_hip" pos="0.2 0.06 -0.02"',
                '"FL_calf" pos="0 0 -0.2"',
                '"FL_calf" pos="0 0 -0.22"',
            ],
            ["anchor of FL_knee: moved by 20 mm, which makes 40 mm with the joints before it"],
        ),
    ],
)
def test_other_geometry_is_an_error_that_names_only_its_joint(check, edits, faults):
    assert check(*edits).errors == faults


@pytest.mark.slow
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
        (['pos="0 0 -0.2"', 'pos="0 0 -0.22"'], [f"anchor of {KNEES}: moved by 20 mm"]),
        (['"FR_calf" pos', '"FR_calf" euler="0 0.03 0" pos'], ["zero of FR_knee: moved by 0.03 rad"]),
        (['damping="0.5"', 'damping="2"'], ["damping of 12 joints: 0.5 against 2"]),
        (["<default>", '<option gravity="0 0 -9.8"/><default>'], []),
        (["<default>", '<option wind="1 0 0"><flag eulerdamp="disable" warmstart="disable"/></option><default>'], []),
        *(
            (
                ["<default>", f'<option><flag {flag}="disable"/></option><default>'],
                [f"physics: [] against ['{flag} disabled']"],
            )
            for flag in ("constraint", "equality", "frictionloss", "limit", "contact", "spring", "damper", "clampctrl")
        ),
        (
            ["<default>", '<option density="1.2" wind="3 0 0"/><default>'],
            ["physics: [] against ['density 1.2', 'wind 3 0 0']"],
        ),
        (['"base" pos', '"base" gravcomp="1" pos'], ["physics: [] against ['gravity compensation']"]),
        (
            ["<default>", '<option gravity="1.7 0 -9.66"/><default>'],
            ["gravity: [0.0, 0.0, -9.81] against [1.7, 0.0, -9.66]"],
        ),
        (
            ["<default>", '<option><flag gravity="disable"/></option><default>'],
            ["gravity: [0.0, 0.0, -9.81] against [0.0, 0.0, 0.0]"],
        ),
        (
            ['armature="0.01" damping="0.5" frictionloss="0.2"', 'armature="0.012" damping="1" frictionloss="2"'],
            [
                "friction_loss of 12 joints: 0.2 against 2",
                "damping of 12 joints: 0.5 against 1",
                "armature of 12 joints: 0.01 against 0.012",
            ],
        ),
        (
            ['friction="0.8"', 'friction="0.05"'],
            [f"foot_friction of {KNEES}: 0.8 against 0.05", f"floor_friction of {KNEES}: 0.8 against 0.6"],
        ),
        (['friction="0.8"', 'friction="0.05" priority="1"'], [f"foot_friction of {KNEES}: 0.8 against 0.05"]),
        (['friction="0.6"', 'friction="0.1" priority="1"'], [f"floor_friction of {KNEES}: 0.8 against 0.1"]),
        (
            ["</mujoco>", '<contact><pair geom1="floor" geom2="FL_sole" friction=".1 .1"/></contact></mujoco>'],
            ["floor_friction of FL_knee: 0.8 against 0.1"],
        ),
        (
            ['mass="7"', 'mass="14"', '"0.025 0.1 0.11"', '"0.05 0.2 0.22"'],
            ["mass of base: 7 against 14"],
        ),
        (
            ['pos="0.006 0 -0.14"', 'pos="-0.03 0 -0.14"'],
            [f"com of {KNEES}: [0.206, 0.12, -0.34] against [0.17, 0.12, -0.34]"],
        ),
        (
            ['"0.025 0.1 0.11"', '"0.05 0.1 0.11"'],
            ["inertia of base: [0.025, 0.1, 0.11, 0.0, 0.0, 0.0] against [0.05, 0.1, 0.11, 0.0, 0.0, 0.0]"],
        ),
        (
            ['<site name="RR_foot"', '<joint name="play" range="-.01 .01"/><site name="RR_foot"'],
            ["joints of play: only in target, with no actuator"],
        ),
    ],
)
def test_other_dynamics_and_a_centimetre_or_two_warn(check, edits, warnings):
    assert (check(*edits).errors, check(*edits).warnings) == ([], warnings)


def test_gravity_that_one_side_does_not_state_is_unchecked_unless_it_is_the_earths(compare, dog):
    recorded = {**body_of(dog()), "gravity": None}
    assert compare(recorded, body_of(dog())).all == []
    on_the_moon = body_of(dog("<default>", '<option gravity="0 0 -1.62"/><default>'))
    assert compare(recorded, on_the_moon).all == ["gravity: not stated in source"]


def test_with_actuation_disabled_no_joint_has_an_actuator(check):
    disabled = check("<default>", '<option><flag actuation="disable"/></option><default>')
    assert disabled.errors == ["actuator of 12 joints: none in target"]


def test_a_joint_that_has_lost_its_motor_to_another_is_named(check):
    assert check('motor joint="FL_knee"', 'motor joint="FR_knee"').errors == ["actuator of FL_knee: none in target"]


def test_a_wheel_shows_its_zero_only_by_its_ref(compare):
    wheel = '<mujoco><worldbody><body><joint name="wheel" ref="%s"/><geom size="1"/></body></worldbody></mujoco>'
    assert compare(body_of(wheel % 0, ()), body_of(wheel % 90, ())).errors == ["zero of wheel: moved by 1.57 rad"]


def ankle(com, inertia=(0.01, 0.01, 0.01)):
    """With the placeholder for an inertia that some URDFs have, unless another is given."""
    link = {"mass": 0.6, "com": com, "inertia": [*inertia, 0, 0, 0]}
    return {"joints": {"ankle": {"axis": [1, 0, 0], "anchor": [0, 0, 0], **link}}}


@pytest.mark.parametrize("angle", [0.2, 1.5, 3.14159])
def test_a_centre_of_mass_that_swings_about_the_axis_is_a_moved_zero(compare, angle):
    swung = complex(0.01, -0.016) * cmath.rect(1, angle)
    result = compare(ankle([0.03, 0.01, -0.016], (0.0002, 0.0015, 0.0016)), ankle([0.03, swung.real, swung.imag]))
    assert result.errors == [f"zero of ankle: moved by {angle:.3g} rad"]


@pytest.mark.parametrize(
    ("com", "unchecked"),
    [([0.03, -0.01, -0.016], ["zero of ankle"]), ([0.03, 0.02, 0], ["zero of ankle"]), ([0.05, 0.02, -0.032], [])],
    ids=["a slip of one sign", "another radius", "the same bearing"],
)
def test_a_centre_of_mass_that_has_moved_otherwise_is_no_error(compare, com, unchecked):
    result = compare(ankle([0.03, 0.01, -0.016]), ankle(com))
    assert [line.partition(":")[0] for line in result.all] == ["com of ankle", *unchecked]
    assert not result.errors


def test_a_zero_that_nothing_can_place_is_unchecked(compare):
    (line,) = compare({"joints": {"knee": {"zero": 0}}}, {"joints": {"knee": {"zero": 0.2}}}).unchecked
    assert line.startswith("zero of knee")


def test_parents_and_types_that_are_left_out_are_not_compared(compare, dog):
    body = body_of(dog('"FL_knee" axis', '"FL_knee" type="slide" axis'), ())
    masses = {"joints": {name: {"mass": joint["mass"]} for name, joint in reversed(body["joints"].items())}}
    for result in (compare(body, masses), compare(to_plain(from_plain(masses)), body)):
        assert result.differences == []
        assert [line.partition(":")[0] for line in result.unchecked[:2]] == ["parent of 8 joints", "type of FL_knee"]


def test_a_model_whose_joints_are_all_on_the_base_states_that(compare):
    scene = '<mujoco><worldbody><body><freejoint/><geom size="1"/>%s</body></worldbody></mujoco>'
    a, b = (f'<body><joint name="{name}"/><geom size="1"/>' for name in "ab")
    result = compare(body_of(scene % f"{a}</body>{b}</body>", ()), body_of(scene % f"{a}{b}</body></body>", ()))
    assert result.errors == ["parent of b: base against a"]


PLAIN = {
    "joints": {
        "knee": {"parent": "hip", "axis": (0, 1, 0), "anchor": [0, 0, -0.3], "mass": 1, "damping": 0.5},
        "hip": {"axis": [0, 2, 0], "anchor": [0, 0, 0], "mass": 2},
    }
}


def test_another_engine_passes_plain_lists_and_what_it_leaves_out_is_not_zero(compare):
    def with_knee(**changes):
        knee = {"parent": "hip", "axis": [0, 1, 0], "anchor": [0, 0, -0.3], "mass": 1.5}
        return compare(PLAIN, {"joints": {**PLAIN["joints"], "knee": knee | changes}})

    assert with_knee().all == ["mass of knee: 1 against 1.5", "damping of knee: not stated in target"]
    assert with_knee(axis=[0, -1, 0]).errors == ["axis of knee: flipped"]
    assert with_knee(parent=None).errors == ["parent of knee: hip against base"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([], "body: Expected `object`"),
        ({"joints": {"a": {"axes": [0, 0, 1]}}}, "Did you mean 'axis'"),
        ({"joints": {"a": {"axis": [0, 0, 0]}}}, "a.axis takes a direction"),
        ({"joints": {"a": {"anchor": [0, 0]}}}, "a.anchor: Expected `array` of length >= 3"),
        ({"joints": {"a": {"mass": float("nan")}}}, "a.mass: Expected `float` >= 0"),
        ({"joints": {"a": {"zero": float("inf")}}}, "a.zero: Expected a finite number"),
        ({"joints": {"a": {"parent": "a"}}}, "a.parent takes a joint that leads to the base"),
        ({"joints": {"a": {"parent": "b"}}}, "a.parent takes a name in body.joints"),
        ({"joints": {}, "foot": {}}, "Unknown field body.foot"),
        ({"joints": {}, "base": {"weight": 1}}, "body.base: .* unknown field `weight`"),
        ({"joints": {"a": {"footprint": [0, 0]}}}, "a.footprint.0.: Expected `array`"),
        ({"joints": {}, "feet": {"toe": {"position": [0, 0, 0]}}}, "toe: .* missing required field `joint`"),
        ({"joints": {}, "feet": {"toe": {"joint": "a", "position": [0, 0, 0]}}}, "body.feet.toe.joint takes"),
    ],
)
def test_a_malformed_body_is_an_error(body, message):
    with pytest.raises(Sim2SimError, match=message):
        from_plain(body)


def test_a_body_survives_being_stored(dog):
    body = body_of(dog())
    assert to_plain(from_plain(body)) == body
