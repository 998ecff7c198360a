"""Published descriptions of the same robots. They name meshes that are not there."""

from xml.etree import ElementTree

import pytest

pytest.importorskip("mujoco")

G1 = "unitree-rl-gym/g1_29dof_rev_1_0.urdf"
KNEES = "FL_calf_joint, FR_calf_joint, RL_calf_joint, RR_calf_joint"


@pytest.fixture
def pair(diff, shared):
    return lambda a, b: diff(shared / "models" / a, shared / "models" / b)


@pytest.mark.parametrize(
    ("a", "b", "warnings"),
    [
        (G1, "unitree-rl-gym/g1_29dof_rev_1_0.xml", []),
        (G1, "unitree-rl-mjlab/g1.xml", []),
        ("unitree-rl-gym/g1_29dof.urdf", "unitree-mujoco/g1_29dof.xml", []),
        ("unitree-rl-mjlab/go2.xml", "menagerie-go2/go2.xml", []),
        (
            "unitree-rl-gym/go2.urdf",
            "unitree-mujoco/go2.xml",
            [f"force_limits of {KNEES}: [-35.55, 35.55] against [-45.43, 45.43]"],
        ),
        (
            "unitree-mujoco/go2.xml",
            "menagerie-go2/go2.xml",
            ["damping of 12 joints: 0.1 against 2", f"foot_friction of {KNEES}: 0.4 against 0.8"],
        ),
    ],
)
def test_files_of_one_robot_give_only_what_differs(pair, a, b, warnings):
    result = pair(a, b)
    assert (result.code, result.warnings) == (0, warnings)


def test_what_a_urdf_does_not_state_is_unchecked(pair):
    unchecked = pair("unitree-rl-gym/go2.urdf", "unitree-mujoco/go2.xml").unchecked
    quantities = [line.partition(" of ")[0] for line in unchecked]
    assert quantities == ["sensor", "armature", "damping", "friction_loss", "velocity_limit", "foot_friction"]


def test_another_revision_warns(pair):
    result = pair(G1, "unitree-mujoco/g1_29dof.xml")
    assert result.code == 0
    assert result.warnings[:2] == [
        "anchor of waist_pitch_joint: moved by 10 mm",
        "anchor of waist_roll_joint: moved by 9.0 mm",
    ]
    assert result.warnings[2].startswith("mass of waist_roll_joint, waist_pitch_joint, waist_yaw_joint")


def test_an_inertia_that_was_raised_for_one_engine_is_named(pair):
    result = pair("unitree-rl-gym/g1_12dof.urdf", "unitree-rl-gym/g1_12dof.xml")
    (finding,) = result.report.labelled("warning")
    assert finding.key == "body.inertia" and all("ankle" in name for name in finding.subjects)
    assert "ankle_pitch" in finding.subjects[0]


def test_another_robot_is_an_error(pair):
    result = pair(G1, "menagerie-g1/g1.xml")
    unmatched = [name for each in result.report.findings if each.key == "body.joints" for name in each.subjects]
    assert (result.code, len(unmatched)) == (1, 30)


@pytest.mark.parametrize("angle", [0.2, 1.5, 3.14159])
@pytest.mark.parametrize(
    ("robot", "joint", "rpy"), [("h1", "left_ankle_joint", "0 {} 0"), ("g1_12dof", "left_ankle_roll_joint", "{} 0 0")]
)
def test_a_turned_foot_is_an_error_although_its_inertia_is_a_placeholder(diff, shared, robot, joint, rpy, angle):
    stem = shared / "models/unitree-rl-gym" / robot
    urdf = ElementTree.parse(stem.with_suffix(".urdf")).getroot()
    urdf.find(f"joint[@name='{joint}']/origin").set("rpy", rpy.format(angle))
    result = diff(stem.with_suffix(".xml"), ElementTree.tostring(urdf, encoding="unicode"))
    assert result.errors[0].startswith(f"{'zero' if robot == 'h1' or angle < 3 else 'sole'} of {joint}")
