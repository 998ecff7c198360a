import re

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
    assert project.task(base=BASE, mujoco="", motrix=text).run() == 0
    assert "1 waived" in project.out
    assert [row[0] for row in project.brief()] == ["unpinned-waiver"]

    assert project.run("--add-waivers", "--strict") == 0
    assert re.sub(r" \[env\..*\]", "", project.read(MOTRIX)) == f"# @package _global_\n{text}"


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("env: {action_scale: 0.5}  # layering: allow", ["invalid-waiver"]),
        ("env: {action_scale: 0.5}  # layering: allow  # ", ["invalid-waiver"]),
        ("env: {action_scale: 0.5, note: ' # layering: allow text'}", ["warned-override"]),
        ("# env: {action_scale: 0.4}  # layering: allow old\nenv: {action_scale: 0.5}", []),
        ("env:  # layering: allow meant for another key\n  action_scale: 0.5", ["unused-waiver"]),
        ("a: 1  # layering: allow misplaced\nenv: {action_scale: 0.5}", ["unused-waiver"]),
    ],
)
def test_what_only_looks_like_a_waiver_waives_nothing(project, text, others):
    found = project.task(base=BASE, mujoco="", motrix=text).brief()

    assert sorted(row[0] for row in found) == ["denied-override", *others]


def test_either_side_of_a_drift_can_be_waived_but_not_a_third(project):
    project.task(mujoco="action_scale: 1  # layering: allow tuned [action_scale: 1 vs 2]", motrix="action_scale: 2")
    assert project.brief() == []

    project.task(genesis="action_scale: 3")
    assert project.run() == 1


def test_waiving_the_order_of_terms_waives_none_of_their_values(project):
    terms = "observations:\n  terms:{}\n    {}: {{scale: {}}}\n    {}: {{scale: 1}}"
    project.task(mujoco=terms.format("", "a", 1, "b"), motrix=terms.format("  # layering: allow old", "b", 2, "a"))

    assert project.brief()[:-1] == [("backend-drift", "motrix.yaml:4", "observations.terms.b.scale")]


def test_a_waiver_is_not_called_unused_while_a_sibling_is_broken(project):
    project.task(mujoco="a: [", motrix="action_scale: 2  # layering: allow tuned")

    assert [row[0] for row in project.brief()] == ["invalid-config"]


def test_add_waivers_changes_only_the_lines_at_fault(project):
    lines = ["\ufeff# @package _global_", "env:", "  action_scale: 0.5 # soft", "  activation: 'a", "    b'", "z: 1"]
    project.task(base=BASE, mujoco="").write({MOTRIX: "\r\n".join(lines).encode()})

    assert project.run("--add-waivers", "--reason", "as shipped", "--strict") == 0
    lines[2:3] = [
        lines[2] + "  # layering: allow as shipped [env.action_scale: 0.5 vs 0.25]",
        "  # layering: allow as shipped [env.activation: ~fe79a9cf]",
    ]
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


@pytest.mark.parametrize("theirs", ["base", "mujoco"])
@pytest.mark.parametrize(
    ("side", "old", "new"),
    [
        ("ours", "0.5", "0.75"),
        ("theirs", "0.25", "0.3"),
        ("ours", "0.5", "0.5, activation: tanh"),
        ("ours", "[8, 9]", "[7, 9]"),
        ("ours", "[8, 9]", "[8, 9, 9]"),
        ("theirs", "[8, 8]", "[8, 7]"),
    ],
)
def test_new_drift_on_a_waived_line_fails(project, theirs, side, old, new):
    line = "env: {{action_scale: {}, hidden_dims: {}}}".format
    project.task(**{"mujoco": "", theirs: line(0.25, [8, 8]), "motrix": line(0.5, [8, 9])})
    assert project.run("--add-waivers", "--reason=tuned", "--strict") == 0

    name = MOTRIX if side == "ours" else f"task/walk/{theirs}.yaml"
    project.write({name: project.read(name).replace(old, new, 1)})
    assert project.run() == 1
    assert "The waiver here covers only [env.action_scale: 0.5 vs 0.25; env.hidden_dims[1]: 9 vs 8]" in project.out

    assert project.run("--add-waivers", "--strict") == 0
    assert "allow tuned; existing difference, not reviewed yet [" in project.read(MOTRIX)


def test_a_waived_restatement_does_not_cover_a_change(project):
    assert project.task(base=BASE, mujoco="", motrix="env: {action_scale: 0.25}").run("--add-waivers", "--strict") == 0

    assert project.write({MOTRIX: project.read(MOTRIX).replace("0.25", "0.5", 1)}).run() == 1


def test_another_spelling_of_the_same_number_stays_waived(project):
    project.task(mujoco="action_scale: 1.0", motrix="action_scale: 5e-1  # layering: allow x [action_scale: 0.5 vs 1]")

    assert project.findings() == []


def test_a_pin_that_has_lost_its_difference_is_unused(project):
    project.task(mujoco="{activation: a, action_scale: 1}", motrix="{activation: b, action_scale: 2}").run(
        "--add-waivers"
    )

    (finding,) = project.task(mujoco="{activation: b, action_scale: 1}").findings()
    assert finding["message"].startswith("[activation: b vs a] is no longer a difference")
    assert project.findings("--add-waivers") == []


def test_a_waiver_in_a_file_that_tasks_share_is_pinned_for_each(project):
    for folder, scale in (("task/walk", 1), ("task/run", 2)):
        project.task(
            folder, base=f"action_scale: {scale}", mujoco="", motrix=f"defaults: [/{folder}/base, /soft, _self_]"
        )
    project.write({"soft.yaml": "# @package _global_\naction_scale: 3  # layering: allow soft [see the wiki]"})

    assert project.run("--add-waivers", "--strict") == 0
    assert project.read("soft.yaml").endswith("soft [see the wiki] [action_scale: 3 vs 1; action_scale: 3 vs 2]")
