"""Check every description of a policy against every other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import combinations

from hydra_sim2sim.checks.comparison import Comparison, Mismatch, compare_interfaces, follows_the_action
from hydra_sim2sim.checks.description import ACTION_FIELDS, POLICY, Interface
from hydra_sim2sim.deploy.description import Description
from hydra_sim2sim.deploy.naming import with_names
from hydra_sim2sim.text import short, table

_PER_JOINT = ("default_pose", "kp", "kd", *ACTION_FIELDS)
_PER_TERM = ("kind", "scale", "clip", "history")
_WHOLE = {
    "input_width": "input_width",
    "output_width": "output_width",
    "observations": "term order",
    "joints": "joint order",
    "control_period": "control_period",
}


@dataclass
class Conflict:
    key: str
    values: dict[tuple[str, str], None] = field(default_factory=dict)
    """Each value, with the place where it is written, in order."""

    def lines(self) -> list[str]:
        values = [value for value, _ in self.values]
        rows = sorted(self.values, key=lambda row: values.index(row[0]))
        return [f"  {self.key}", *(f"  {line}" for line in table(rows))]


@dataclass(frozen=True)
class Outcome:
    descriptions: list[Description]
    """With their joints named."""
    conflicts: list[Conflict]
    allowed: list[Conflict]
    checked: list[str]
    unchecked: list[str]
    warnings: list[str]
    notes: list[str]
    """What was assumed."""

    @property
    def is_known(self) -> bool:
        """Whether anything was compared."""
        return bool(self.checked or self.conflicts or self.allowed)


def check(
    sides: list[list[Description]], allow: Sequence[str] = (), *, robot: Sequence[str] = (), runs_apart: bool = False
) -> Outcome:
    """Compare the files of one folder, or of two things, each with each.

    Args:
        allow: Keys of conflicts that are meant. A key also allows those below it, and may hold `*`.
        robot: The joints of the model that the policy is meant for.
        runs_apart: Both sides are runs, whose configs are compared elsewhere: hold each only to its own deploy files.
    """
    sides, notes = with_names(sides, robot)
    files = [(side, _with_widths(each)) for side, group in enumerate(sides) for each in group]
    findings: list[tuple[Mismatch, Description, Description]] = []
    counted: list[Comparison] = []
    settled: set[tuple[int, str]] = set()
    for (side, a), (other, b) in combinations(files, 2):
        trainings = a.is_training + b.is_training
        if trainings == 2 or (runs_apart and side != other and trainings):
            continue
        comparison = compare_interfaces(a.interface, b.interface)
        _further_inputs(comparison, a, b)
        for key, value in a.settings.items():
            comparison.values(key, value, b.settings.get(key))
        findings += [(finding, a, b) for finding in comparison.findings]
        if a.title != b.title:  # A second file of one format is a copy, and would share the first one's mistake.
            settled |= {(id(each), name) for each in (a, b) for name in comparison.checked}
        within = side == other and (len(sides) == 1 or runs_apart) and a.title != b.title
        if within or (side != other and (a.file != b.file or len(files) == 2)):
            counted.append(comparison)
    descriptions = [each for _, each in files]
    for each in descriptions:
        findings += [(finding, each, each) for name, finding in each.doubts if (id(each), name) not in settled]
    conflicts = _grouped(findings)
    is_meant = {each.key: [key for key in allow if _covers(key, each.key)] for each in conflicts}
    unused = [key for key in allow if not any(key in keys for keys in is_meant.values())]
    checked, unchecked = _coverage(counted, descriptions)
    return Outcome(
        descriptions,
        conflicts=[each for each in conflicts if not is_meant[each.key]],
        allowed=[each for each in conflicts if is_meant[each.key]],
        checked=checked,
        unchecked=unchecked,
        warnings=[
            *dict.fromkeys(warning for each in descriptions for warning in each.warnings),
            *(f"{key} is allowed, but no difference has that key" for key in unused if not runs_apart),
        ],
        notes=notes + _doubted_maps(descriptions, conflicts, unchecked),
    )


def _doubted_maps(descriptions: list[Description], conflicts: list[Conflict], unchecked: list[str]) -> list[str]:
    """Where no other file has the joint order, a wrong motor index shows only as a joint with another's numbers."""
    fields = {each.key.partition(".")[0] for each in conflicts}
    if _WHOLE["joints"] not in unchecked or not fields & {"default_pose", "kp", "kd", "action_scale"}:
        return []
    places = [each.interface.places["joints"] for each in descriptions if each.motors]
    return [f"the joint map at {place} is right; a wrong index would give a joint another's values" for place in places]


def _covers(pattern: str, key: str) -> bool:
    return key == pattern or fnmatchcase(key, pattern) or fnmatchcase(key, f"{pattern}.*")


def _with_widths(description: Description) -> Description:
    """A file that lists its terms and joints has thereby stated the network's widths."""
    own = description.interface
    outputs = len(own.joints) if own.joints and description.bind is None else None
    inputs = _total(own, own.policy_group or "") if own.terms_in_order and not description.is_network else None
    widths = replace(own, input_width=own.input_width or inputs, output_width=own.output_width or outputs)
    return replace(description, interface=widths)


def _total(interface: Interface, group: str) -> int | None:
    widths = [term.total_width for term in interface.observations.get(group, [])]
    return sum(filter(None, widths)) if widths and all(widths) else None


def _further_inputs(comparison: Comparison, a: Description, b: Description) -> None:
    """A Unitree file may have a group of terms for each of the network's inputs. Compare those by name."""
    for network, config, order in ((a, b, 1), (b, a, -1)):
        groups = config.interface.observations
        if not network.is_network or config.is_network or config.is_training or POLICY in groups:
            continue
        for name in {**network.inputs, **groups}:
            taken = network.inputs.get(name, "no such input")
            made = _total(config.interface, name) if name in groups else "no such group"
            if name != config.interface.policy_group or name not in network.inputs:
                comparison.values("input_width", *(taken, made)[::order], joint=name)


def _grouped(findings: list[tuple[Mismatch, Description, Description]]) -> list[Conflict]:
    """One conflict for each key, however many files take part."""
    conflicts: dict[str, Conflict] = {}
    for finding, *sides in findings:
        values = conflicts.setdefault(finding.key, Conflict(finding.key)).values
        for value, place, side in zip(finding.values, finding.places, sides, strict=True):
            values[value, place or short(side.file)] = None
    for key in [key for key in conflicts if key.startswith("action_offset.")]:
        pose = conflicts.get(key.replace("action_offset", "default_pose", 1))
        if pose and {value for value, _ in conflicts[key].values} <= {value for value, _ in pose.values}:
            pose.values |= conflicts.pop(key).values  # The same mistake, in the pose's second copy.
    return list(conflicts.values())


def _coverage(comparisons: list[Comparison], descriptions: list[Description]) -> tuple[list[str], list[str]]:
    """What some two files both state, and what no two do."""
    done = {key for comparison in comparisons for key in comparison.checked}
    whole = dict(_WHOLE)
    if any((term.history or 1) > 1 for each in descriptions for term in each.interface.terms):
        whole |= {name: name for name in ("history_layout", "history_order")}
    checked = [label for key, label in whole.items() if key in done]
    unchecked = [label for key, label in whole.items() if key not in done]
    for label, missing in _parts(comparisons, descriptions, done):
        checked += [label] if missing is not None else []
        unchecked += [label] if missing is None else [f"{label} of {', '.join(missing)}"] if missing else []
    compared = [term for each in comparisons for term in each.ordered_terms]
    selecting = [  # A term with the action's joints is covered by "joint order".
        term.name
        for each in descriptions
        for term in each.interface.terms
        if term.joints and not (term.unordered or follows_the_action(term, each.interface) or term in compared)
    ]
    return checked, unchecked + [f"joint order of {name}" for name in dict.fromkeys(selecting)]


def _parts(
    comparisons: list[Comparison], descriptions: list[Description], done: set[str]
) -> Iterator[tuple[str, list[str] | None]]:
    """For each field of a term or a joint, those for which it was not compared. None stands for all."""
    for option in (*_PER_TERM, "period"):
        gaps = []
        for each in comparisons:
            terms = [term.name for term in each.source.terms if option in _PER_TERM or term.kind == "gait_phase"]
            missing = [name for name in terms if f"terms.{name}.{option}" not in each.checked]
            gaps += [missing] if len(missing) < len(terms) else []
        has_clock = any(term.kind == "gait_phase" for each in descriptions for term in each.interface.terms)
        if option in _PER_TERM or has_clock:
            yield f"term {option}", min(gaps, key=len, default=None)
    acted = next((each.interface.joints for each in reversed(descriptions) if each.interface.joints), [])
    for name in _PER_JOINT:
        yield name, [joint for joint in acted if f"{name}.{joint}" not in done] if name in done else None
