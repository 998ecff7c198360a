import pytest

from hydra_sim2sim.body.files import compare_models, open_model

LEG = """
<body name="{leg}_hip" pos="{x} {y} 0">
  <inertial mass="0.7" pos="-0.005 0.002 0" diaginertia="0.0005 0.0009 0.0006"/>
  <joint name="{leg}_hip" axis="1 0 0" range="-1 1"/>
  <body name="{leg}_thigh" pos="0 {y} 0">
    <inertial mass="1.2" pos="-0.004 -0.02 -0.03" diaginertia="0.006 0.0058 0.001"/>
    <joint name="{leg}_thigh" axis="0 1 0" range="-1.5 3"/>
    <body name="{leg}_calf" pos="0 0 -0.2">
      <inertial mass="0.25" pos="0.006 0 -0.14" diaginertia="0.0015 0.0015 0.00005"/>
      <joint name="{leg}_knee" axis="0 1 0" range="-2.7 -0.8"/>
      <geom size="0.03"/><geom type="mesh" mesh="calf" contype="0" conaffinity="0"/>
      <geom class="foot" name="{leg}_sole" pos="0 0 -0.21"/><site name="{leg}_foot" pos="0 0 -0.23"/>
    </body>
  </body>
</body>"""
LEGS = {"FL": (0.2, 0.06), "FR": (0.2, -0.06), "RL": (-0.2, 0.06), "RR": (-0.2, -0.06)}
MOTORS = [f'<motor joint="{leg}_{part}" ctrlrange="-20 20"/>' for leg in LEGS for part in ("hip", "thigh", "knee")]
DOG = f"""<mujoco>
  <compiler angle="radian"/>
  <default>
    <joint armature="0.01" damping="0.5" frictionloss="0.2"/>
    <default class="foot"><geom size="0.02" friction="0.8"/></default>
  </default>
  <asset><mesh name="calf" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/></asset>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" friction="0.6"/>
    <body name="base" pos="0 0 0.5"><freejoint/>
      <inertial mass="7" pos="0.02 0 0" diaginertia="0.025 0.1 0.11"/>
      {"".join(LEG.format(leg=leg, x=x, y=y) for leg, (x, y) in LEGS.items())}
    </body>
  </worldbody>
  <actuator>{"".join(MOTORS)}</actuator>
</mujoco>"""


@pytest.fixture
def dog():
    """A quadruped's MJCF, after replacing each `old` with the `new` that follows it."""

    def edited(*edits):
        text = DOG
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        return text

    return edited


def phrase(finding):
    """A finding as `key of subjects: first values; reason`, whatever the layout of a report."""
    subjects = ", ".join(finding.subjects) if len(finding.subjects) < 5 else f"{len(finding.subjects)} joints"
    values = [each.value for each in finding.by_subject()[0].values if finding.level != "unchecked"]
    shown = " against ".join(f"{each:g}" if isinstance(each, float) else str(each) for each in values)
    name = " of ".join(filter(None, [finding.key.removeprefix("body."), subjects]))
    return f"{name}: {'; '.join(filter(None, [shown, finding.reason]))}"


class Said:
    """A report's findings as phrases."""

    def __init__(self, report):
        self.report, self.code = report, report.exit_code
        self.errors, self.warnings, self.unchecked = (
            list(map(phrase, report.labelled(level))) for level in ("error", "warning", "unchecked")
        )
        self.differences = self.errors + self.warnings
        self.all = self.differences + self.unchecked


@pytest.fixture
def said():
    return Said


@pytest.fixture
def diff(tmp_path, monkeypatch):
    """Compare two model files, each given as a path or as its text."""
    monkeypatch.chdir(tmp_path)

    def run(*sides):
        paths = []
        for name, side in zip("ab", sides, strict=True):
            paths.append(tmp_path / f"{name}.xml" if isinstance(side, str) else side)
            if isinstance(side, str):
                paths[-1].write_text(side, encoding="utf-8")
        return Said(compare_models(*map(open_model, paths), sides=("A", "B")))

    return run
