"""Generated trees, with real Hydra as the judge."""

import itertools
import json
import re

import pytest
import yaml
from hydra.errors import HydraException
from hypothesis import HealthCheck, Phase, assume, example, given, settings
from hypothesis import strategies as st
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.contract.compare import compare
from hydra_sim2sim.contract.rules import Contract, KeyLevel
from layering_lint.compose.root import Root
from layering_lint.compose.task import tasks_of
from layering_lint.files.workspace import Workspace

seeded = settings(
    phases=[Phase.generate],
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)

BACKENDS = ("mujoco", "motrix", "genesis")
numbers = st.sampled_from([1, 1, 1.0, 2, None, "${gain}", "???"])


def some(**entries):
    """A mapping with some of these entries, in any order."""
    return st.fixed_dictionaries({}, optional=entries).flatmap(
        lambda found: st.permutations([*found.items()]).map(dict)
    )


term = some(scale=numbers, noise=numbers)
env = some(
    action_scale=numbers,
    hidden_dims=st.sampled_from([[1, 2], [2, 1], [1], "${sizes}", None]),
    observations=some(terms=some(gyro=term, pos=term, vel=st.none() | term)),
    reward=st.sampled_from([None, "${preset}", "???"]) | some(scales=some(alive=numbers, pose=numbers)),
    note=st.sampled_from(["yes", "a # b", "x${gain}", "two\nlines\n", {"k": 1}, [1]]),
)
bodies = some(env=env, gain=st.sampled_from([1, 3]))
OVERRIDES = [
    "+env={reward:{scales:{late:1}}}",
    "++env={observations:{terms:{pos:{scale:3}}},note:null}",
    "++env.reward={scales:{alive:5}}",
    "++env.reward.scales.pose=4",
    "++env.hidden_dims=[3]",
    "++preset={scales:{alive:2}}",
    "gain=7",
    "sizes.0=5",
    "~preset.scales.alive",
]
BARE = {
    "config.yaml": "defaults: [{task: '???'}]",
    **{f"task/walk/{name}.yaml": "# @package _global_\n" for name in ("mujoco", "motrix")},
}


def merged(one, other):
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return other
    return one | {name: merged(one.get(name), value) for name, value in other.items()}


@st.composite
def trees(draw):
    """Backends are edits of one common body, as in a real tree, and every third line has a comment of its own."""
    counter = itertools.count()

    def text(values, defaults=(), header="# @package _global_\n"):
        values = ({"defaults": list(defaults)} if defaults else {}) | values
        style = draw(st.sampled_from([False, False, None]))
        lines = yaml.dump(values, sort_keys=False, default_flow_style=style).splitlines() if values else []
        commented = (
            f"{line}  # c{number}" if number % 3 == 0 and re.search(r":( \d)?$", line) else line
            for line, number in zip(lines, counter, strict=False)
        )
        return header + "".join(f"{line}\n" for line in commented)

    fixed = {"gain": 1, "sizes": [1, 2], "preset": {"scales": {"alive": 1, "pose": "${gain}"}}}
    order = draw(st.permutations(["_self_", {"task": "???"}]))
    files = {"config.yaml": text(draw(bodies) | fixed, order, ""), "extra/soft.yaml": text(draw(env), header="")}
    if draw(st.booleans()):
        files["task/walk/base.yaml"] = text(draw(bodies))
    common = draw(bodies)
    for name in BACKENDS[: draw(st.integers(2, 3))]:
        includes = ["/extra/soft@env", *(["/task/walk/mujoco"] if name != "mujoco" else [])]
        defaults = draw(st.lists(st.sampled_from([*includes, "_self_"]), unique=True, max_size=2))
        files[f"task/walk/{name}.yaml"] = text(merged(common, draw(st.just({}) | bodies)), defaults)
    return files


def composed(project, hydra_values, *overrides, **options):
    """By backend: Hydra's values, or None if it cannot compose them."""
    configs = {}
    for name in (name for name in BACKENDS if (project.root / f"task/walk/{name}.yaml").exists()):
        try:
            configs[name] = hydra_values(project.root, f"task=walk/{name}", *overrides, **options)
        except (HydraException, OmegaConfBaseException, TypeError):
            configs[name] = None
    return configs


@pytest.mark.slow
@settings(seeded, max_examples=60)
@given(files=trees(), overrides=st.lists(st.sampled_from(OVERRIDES), unique=True, max_size=2))
@example(files=BARE, overrides=OVERRIDES[:2])
def test_the_linter_composes_as_hydra_does_and_misses_no_drift(project, hydra_values, files, overrides):
    files["layering.toml"] = f'[[layers]]\ngroup = "task"\noverrides = {json.dumps(overrides)}'
    theirs = composed(project.clear().write(files), hydra_values, *overrides)
    (task,) = tasks_of(Root(project.root, Workspace()))

    ours = {name: task.configs[name].values if name in task.configs else None for name in theirs}
    assert json.dumps(ours) == json.dumps(theirs)
    pairs = itertools.combinations(theirs.values(), 2)
    faulty = None in theirs.values() or any(
        d.level is KeyLevel.DENY for pair in pairs for d in compare(*pair, Contract())
    )
    if faulty or "task/walk/base.yaml" not in files:  # Beside a base, backends that agree may still override it.
        assert project.run() == int(faulty)


@pytest.mark.slow
@settings(seeded, max_examples=30)
@given(files=trees())
def test_fix_and_waivers_change_no_value_and_lose_no_comment(project, hydra_values, files):
    def comments():
        return set(re.findall(rb"# c\d+", b"".join(project.contents().values())))

    before = composed(project.clear().write(files), hydra_values, resolve=False)
    assume(None not in before.values())
    written = comments()

    project.run("--fix")
    assert project.run("--diff") == 0
    assert project.findings("--add-waivers") == []

    after = composed(project, hydra_values, resolve=False)
    assert json.dumps(after, sort_keys=True) == json.dumps(before, sort_keys=True)
    assert all(repr(after[name].get("env")) == repr(before[name].get("env")) for name in before)
    assert not any(compare(before[name], after[name], Contract()) for name in before)
    assert comments() == written
