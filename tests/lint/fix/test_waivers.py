import pytest

BASE = "env:\n  action_scale: 0.25\n  hidden_dims: [1, 2]\n"
MOTRIX = "task/walk/motrix.yaml"


@pytest.mark.parametrize(
    "text",
    [
        "env:\n  action_scale: 0.5  # layering: allow tuned for Motrix",
        "env:\n  action_scale: 0.5  # was 0.4  # layering: allow #12",
        "env:\n  action_scale: 0.5  # layering: allow 为 Motrix 调整",
        "env:\n  # layering: allow tuned\n  action_scale: 0.5",
        "env:\n  hidden_dims:  # layering: allow wider\n    - 1\n    - 9",
    ],
)
def test_a_waiver_quiets_the_difference_where_it_stands(project, text):
    assert project.task(base=BASE, mujoco="", motrix=text).run("--strict") == 0
    assert "1 waived" in project.out


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("env: {action_scale: 0.5}  # layering: allow", ["invalid-waiver"]),
        ("env: {action_scale: 0.5}  # layering: allow  # ", ["invalid-waiver"]),
        ("env: {action_scale: 0.5, note: ' # layering: allow text'}", []),
        ("# env: {action_scale: 0.4}  # layering: allow old\nenv: {action_scale: 0.5}", []),
        ("env:  # layering: allow meant for another key\n  action_scale: 0.5", ["unused-waiver"]),
        ("a: 1  # layering: allow misplaced\nenv: {action_scale: 0.5}", ["unused-waiver"]),
    ],
)
def test_what_only_looks_like_a_waiver_waives_nothing(project, text, others):
    found = project.task(base=BASE, mujoco="", motrix=text).brief()

    assert sorted(row[0] for row in found) == ["denied-override", *others]


def test_either_side_of_a_drift_can_be_waived_but_not_a_third(project):
    project.task(mujoco="action_scale: 1  # layering: allow tuned", motrix="action_scale: 2")
    assert project.brief() == []

    project.task(genesis="action_scale: 3")
    assert [row[0] for row in project.brief()] == ["backend-drift"]


def test_waiving_the_order_of_terms_waives_none_of_their_values(project):
    terms = "observations:\n  terms:{}\n    {}: {{scale: {}}}\n    {}: {{scale: 1}}"
    project.task(mujoco=terms.format("", "a", 1, "b"), motrix=terms.format("  # layering: allow old", "b", 2, "a"))

    assert project.brief() == [("backend-drift", "motrix.yaml:4", "observations.terms.b.scale")]


def test_a_waiver_is_not_called_unused_while_a_sibling_is_broken(project):
    project.task(mujoco="a: [", motrix="action_scale: 2  # layering: allow tuned")

    assert [row[0] for row in project.brief()] == ["invalid-config"]


def test_add_waivers_changes_only_the_lines_at_fault(project):
    lines = ["\ufeff# @package _global_", "env:", "  action_scale: 0.5 # soft", "  activation: 'a", "    b'", "z: 1"]
    project.task(base=BASE, mujoco="").write({MOTRIX: "\r\n".join(lines).encode()})

    assert project.run("--add-waivers", "--reason", "as shipped", "--strict") == 0
    lines[2:3] = [lines[2] + "  # layering: allow as shipped", "  # layering: allow as shipped"]
    assert project.read(MOTRIX) == "\r\n".join(lines)
    before = project.contents()
    assert project.run("--add-waivers") == 0
    assert project.contents() == before


def test_add_waivers_does_not_hide_broken_files(project):
    before = project.task(mujoco="defaults: [/nowhere]").contents()

    assert project.run("--add-waivers") == 1
    assert project.contents() == before


def test_a_reason_cannot_add_a_line_to_the_file(project):
    with pytest.raises(SystemExit, match="2"):
        project.run("--add-waivers", "--reason", "x\nkey: 1")
