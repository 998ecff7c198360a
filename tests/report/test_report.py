import json
import math
from pathlib import Path

import pytest

from hydra_sim2sim import CrossBackendIncompatibleError
from hydra_sim2sim.report import Finding, Report, Stated, combine


def differs(key, level, a, b, subject="", **more):
    values = (Stated(a, "a.yaml:1", subject, "A"), Stated(b, "b.yaml:2", subject, "B"))
    return Finding(key, level, values=values, subjects=(subject,) if subject else (), **more)


GAINS = Report(tuple(differs("kp", "warning", 20, 40, joint) for joint in ("l_hip", "l_knee", "r_knee")), ("kp",))


def test_one_cause_is_one_finding_on_one_line():
    assert len(GAINS.findings) == 1
    assert str(GAINS).splitlines() == [
        "  warning: kp of l_hip, l_knee, r_knee: A 20 (a.yaml:1), B 40 (b.yaml:2)",
        "Compatible as far as checked: 1 warning, 1 checked.",
    ]


def test_many_joints_are_counted_unless_all_are_asked_for():
    report = Report(tuple(differs("kp", "error", 20, n, f"joint_{n}") for n in range(29)))
    assert ("joint_28" in report.text(), "and 26 more" in report.text()) == (False, True)
    assert "joint_28" in report.text(in_full=True)


@pytest.mark.parametrize(
    ("report", "code", "verdict"),
    [
        (Report(checked=("a",)), 0, "Compatible: 1 checked."),
        (Report((Finding("a", "note", "is odd"),)), 0, "Compatible: 0 checked."),
        (Report((differs("seed", "note", 1, 2),)), 0, "Compatible as far as checked: 1 other difference, 0 checked."),
        (Report((Finding("a", "unchecked"),)), 0, "Compatible as far as checked: 1 unchecked, 0 checked."),
        (Report(not_read={Path("a.pt"): "why"}), 0, "Compatible as far as checked: 1 not read, 0 checked."),
        (
            Report((differs("a", "error", 1, 2, outcome="allowed"),)),
            0,
            "Compatible as far as checked: 1 allowed, 0 checked.",
        ),
        (Report((differs("a", "error", 1, 2),), inconclusive="why"), 1, "Incompatible: 1 error, 0 checked."),
        (Report(inconclusive="why"), 2, "Not compared: why."),
    ],
)
def test_the_exit_code_and_the_last_line_follow_from_the_findings(report, code, verdict):
    assert (report.exit_code, str(report).splitlines()[-1]) == (code, verdict)
    assert report.plain()["compatible"] is {0: True, 1: False, 2: None}[code]


@pytest.mark.parametrize(
    ("choices", "labels"),
    [
        ({"allow": ["kp"]}, {"allowed": 3}),
        ({"allow": ["kd", "hip"]}, {"warning": 3}),
        ({"allow": ["kp.*_knee"]}, {"warning": 1, "allowed": 2}),
        ({"allow": ["kp"], "deny": ["kp.l_hip"]}, {"error": 1, "allowed": 2}),
        ({"allow": ["kp.l_hip"], "deny": ["kp"]}, {"allowed": 1, "error": 2}),
        ({"allow": ["kp.l_*"], "strict": True}, {"allowed": 2, "error": 1}),
    ],
)
def test_patterns_reach_each_subject_and_the_more_precise_one_wins(choices, labels):
    assert {each.label: len(each.subjects) for each in GAINS.judged(**choices).findings} == labels


def test_a_subject_takes_the_place_of_a_star():
    report = Report(tuple(differs("terms.*.scale", "error", 1, 2, term) for term in ("gyro", "speed")))
    assert report.judged(["terms.gyro"]).errors == ("terms.speed.scale: A 1 (a.yaml:1), B 2 (b.yaml:2)",)
    assert report.judged(["terms.*.scale"]).exit_code == 0


def test_a_topic_with_many_findings_is_counted_after_the_rest():
    rewards = [differs(f"reward.{n}", "error", 1, 2, topic="the objective") for n in "abcdefgh"]
    first, second, _ = str(Report((*rewards, differs("action_scale", "error", 1, 2)))).splitlines()
    assert "action_scale" in first
    assert second == "  error: 8 differences in the objective: reward.a, reward.b, reward.c and 5 more"


def test_a_refusal_gives_the_errors_and_the_way_out():
    assert GAINS.enforced("Head:", "Way out.") is GAINS
    with pytest.raises(CrossBackendIncompatibleError, match=r"Head:\n  error: kp of .*\nWay out\."):
        GAINS.judged(strict=True).enforced("Head:", "Way out.")


def test_text_from_a_file_cannot_forge_a_line():
    name = "a\n::error::forged\x1b[2J"
    findings = [Finding(name, "unchecked", name), differs("kp", "error", name * 9, 1, name, reason=name)]
    text = Report(tuple(findings), read={Path(name): name}, inconclusive=name).text()
    assert "\x1b" not in text
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_json_is_strict():
    document = Report((differs("clip", "error", (-math.inf, 1), math.nan),)).plain()
    values = json.loads(json.dumps(document, allow_nan=False))["findings"][0]["values"]
    assert [each["value"] for each in values] == [["-Infinity", 1], "NaN"]


def test_a_part_that_checked_something_gives_the_whole_a_verdict():
    nothing = Report(inconclusive="why")
    assert (combine(nothing, Report()).exit_code, combine(nothing, GAINS).exit_code) == (2, 0)
