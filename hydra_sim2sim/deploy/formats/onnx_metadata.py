"""An exported policy: its graph, and the metadata that mjlab, BeyondMimic, holosoma or our own export attached."""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hydra_sim2sim.deploy.graph import read_graph
from hydra_sim2sim.deploy.reading import KnownJoints, Reading, joint_specs, term_width
from hydra_sim2sim.deploy.rounding import as_pose, rounded
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.align import arranged
from hydra_sim2sim.policy.plain import KEYS, from_plain
from hydra_sim2sim.policy.spec import PolicySpec, Term
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value

OWN_KEY = "sim2sim_interface"
"""The metadata key of our own export. It holds the keywords of `record_interface`, as JSON."""

_KINDS: dict[str, Value] = {
    **{name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "joint_vel", "last_action")},
    **dict.fromkeys(("joint_pos", "joint_pos_rel"), "joint_pos_rel"),
    **dict.fromkeys(("phase", "gait_phase"), "gait_phase"),
    "joint_vel_rel": "joint_vel",
    "actions": "last_action",
    "velocity_commands": "command",
    "height_scan": "height_scan",
    "motion_anchor_pos_b": "motion_anchor_pos",
    "motion_anchor_ori_b": "motion_anchor_ori",
}
"""What the stock tasks of mjlab and BeyondMimic put under each label."""

_COMMANDS: dict[str, Value] = {"twist": "command", "base_velocity": "command", "motion": "motion_command"}


@dataclass(frozen=True)
class _Metadata:
    """Lists are JSON in holosoma, and elsewhere comma-separated, with `;` inside an entry."""

    name: str
    entries: dict[str, str]

    def key(self, *spellings: str) -> str:
        return next((key for key in spellings if self.entries.get(key)), spellings[0])

    def texts(self, key: str, counts: tuple[int, ...] | range = (), per: str = "") -> list[str]:
        text = self.entries.get(key, "").strip("[] ")
        items = [item.strip("\"' \n") for item in text.split(",")] if text else []
        if items and counts and len(items) not in counts:
            raise Sim2SimError(f"{self.name}: the metadata's {key} has {len(items)} entries, and needs {per}.")
        return items

    def numbers(self, key: str, texts: list[str], quantity: str = "") -> tuple[float, ...]:
        try:
            return tuple(rounded(text, quantity) for text in texts)
        except ValueError:
            raise Sim2SimError(f"{self.name}: the metadata's {key} is not numbers. Export the policy again.") from None


def read(path: Path) -> Reading:
    """Read an ONNX file."""
    graph = read_graph(path)
    metadata = _Metadata(short(path), graph.metadata)
    spec = _own(metadata) if OWN_KEY in graph.metadata else _labelled(metadata, graph.output_width)
    names = [] if spec.joints else metadata.texts(metadata.key("joint_names", "dof_names"))
    spec = replace(
        spec,
        input_width=graph.input_width,
        output_width=graph.output_width,
        normalizer=graph.normalizer,
        network=str(path),
        from_training=True,
        format="ONNX with metadata" if spec.terms or spec.joints or names else "ONNX without metadata",
        places={"": metadata.name},
    )
    reason = "{} has an {} node whose state is a constant, so it forgets each step. Export it with its state as inputs"
    findings = tuple(Finding("network.state", "error", reason.format(short(path), node)) for node in graph.forgetful)
    bind = partial(_with_joints, spec, metadata, names) if names else None
    return Reading(path, spec, findings, all_joints=names, graph=graph, bind=bind)


def _own(metadata: _Metadata) -> PolicySpec:
    try:
        stored = json.loads(metadata.entries[OWN_KEY])
        return from_plain({name: value for name, value in stored.items() if name in KEYS})
    except (ValueError, AttributeError, RecursionError, Sim2SimError) as error:
        raise Sim2SimError(f"{metadata.name}: its {OWN_KEY} is damaged ({error}). Export the policy again.") from None


def _labelled(metadata: _Metadata, outputs: int | None) -> PolicySpec:
    """The terms, of which the metadata has only the labels."""
    if not (names := metadata.texts("observation_names")):
        return PolicySpec()
    commands = {_COMMANDS.get(name) for name in metadata.texts("command_names")}
    kinds = _KINDS | {"command": commands.pop() if len(commands) == 1 else None}

    def column(*spellings: str) -> list[Value]:
        key = metadata.key(*spellings)
        cells = metadata.texts(key, (len(names),), f"one for each of the {len(names)} observation_names")
        return [metadata.numbers(key, cell.split(";")) for cell in cells] or [None] * len(names)

    histories = column("observation_terms_history_length", "observation_history_lengths")
    rows = zip(names, histories, column("observation_terms_scale"), column("observation_terms_clip"), strict=True)
    terms = tuple(
        Term(
            name,
            kinds.get(name),
            history and term_width(kinds.get(name), None, outputs),  # Without a history it would count as the total.
            history and int(min(max(history[0], 1), 100_000)),
            scale,
            clip and (clip[0], clip[-1]),
        )
        for name, history, scale, clip in rows
    )
    guessed = frozenset(f"terms.{name}.kind" for name in names)
    return PolicySpec(terms, history_layout="by_term", history_order="oldest_first", guessed=guessed)


def _with_joints(spec: PolicySpec, metadata: _Metadata, names: list[str], known: KnownJoints) -> PolicySpec:
    """The names are those of all joints. Gains may be of the actuated ones only, and scales are of the acted ones."""
    outputs = spec.output_width or len(names)
    acted = tuple(names) if outputs == len(names) else ()
    if len(known.acted) == outputs and set(known.acted) <= set(names):
        acted = arranged(known.acted, known.unordered, names)

    def column(key: str, counts: tuple[int, ...] | range, per: str, quantity: str = "") -> list[Stated]:
        numbers = metadata.numbers(key, metadata.texts(key, counts, per), quantity)
        return [Stated(number, f"{metadata.name} ({key})") for number in numbers]

    def table(values: list[Stated], *orders: list[str] | tuple[str, ...]) -> dict[str, Stated]:
        return next((dict(zip(order, values, strict=True)) for order in orders if len(order) == len(values)), {})

    each, actuated = f"one for each of the {len(names)} joints", range(min(outputs, len(names)), len(names) + 1)
    kp, kd = (
        table(column(metadata.key(*keys), actuated, each), names, [name for name in names if name in acted])
        for keys in (("joint_stiffness", "kp"), ("joint_damping", "kd"))
    )
    for joint in [joint for joint in kp.keys() & kd.keys() if kp[joint].value in (0, 1) and kd[joint].value == 0]:
        del kp[joint], kd[joint]  # The engine's gains for a plain motor. The PD law ran outside it.
    counts = (1, outputs) if outputs == len(names) else ()
    scales = column("action_scale", counts, f"one, or one for each of {outputs} actions")
    columns = {
        "default_pose": table(as_pose(column("default_joint_pos", (len(names),), each, "angle")), names),
        "kp": kp,
        "kd": kd,
        "action_scale": table(scales * outputs if len(scales) == 1 else scales, acted),
        # Both exporters take the scales from a position action.
        "action_type": dict.fromkeys(acted if scales else (), Stated("position")),
    }
    held = joint_specs([name for name in names if name not in acted], columns)
    return replace(spec, joints=joint_specs(acted, columns) or None, held=held)
