"""An exported policy: its graph, and the metadata that mjlab, BeyondMimic, holosoma or our own export attached."""

import json
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.graph import read_graph
from hydra_sim2sim.deploy.reading import KnownJoints, Reading, joint_specs, term_width
from hydra_sim2sim.deploy.rounding import as_pose
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.align import arranged
from hydra_sim2sim.policy.plain import KEYS, from_plain
from hydra_sim2sim.policy.spec import PolicySpec, Term
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Key, Value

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


def read(path: Path) -> Reading:
    """Read an ONNX file."""
    graph, name = read_graph(path), short(path)
    lists = {key: _split(text) for key, text in graph.metadata.items() if text.strip("[] ")}
    metadata = Document(lists, name, lambda key: f"{name} ({key[0]})", by_hand=True)
    spec = _own(graph.metadata[OWN_KEY], name) if OWN_KEY in graph.metadata else _labelled(metadata, graph.output_width)
    names = [] if spec.joints else metadata.names(metadata.first(("joint_names",), ("dof_names",)))
    spec = replace(
        spec,
        input_width=graph.input_width,
        output_width=graph.output_width,
        normalizer=graph.normalizer,
        network=str(path),
        from_training=True,
        format="ONNX with metadata" if spec.terms or spec.joints or names else "ONNX without metadata",
        places={"": name},
    )
    reason = "{} has an {} node whose state is a constant, so it forgets each step. Export it with its state as inputs"
    findings = tuple(Finding("network.state", "error", reason.format(name, node)) for node in graph.forgetful)
    if graph.trailing:
        reason = f"{name} applies {', '.join(graph.trailing)} after its last layer, and training may not have"
        findings += (Finding("network.output", "unchecked", reason),)
    bind = partial(_with_joints, spec, metadata, names) if names else None
    return Reading(path, spec, findings, all_joints=names, graph=graph, bind=bind)


def _split(text: str) -> list[Value]:
    """Lists are JSON in holosoma, and elsewhere comma-separated, with `;` inside an entry that is a list itself."""
    entries = [entry.strip("\"' \n") for entry in text.strip("[] ").split(",")]
    return [entry.split(";") if ";" in entry else entry for entry in entries]


def _own(text: str, name: str) -> PolicySpec:
    try:
        return from_plain({key: value for key, value in json.loads(text).items() if key in KEYS})
    except (ValueError, AttributeError, RecursionError, Sim2SimError) as error:
        raise Sim2SimError(f"{name}: its {OWN_KEY} is damaged ({error}). Export the policy again.") from None


def _labelled(metadata: Document, outputs: int | None) -> PolicySpec:
    """The terms, of which the metadata has only the labels."""
    if not (names := metadata.names(("observation_names",))):
        return PolicySpec()
    commands = {_COMMANDS.get(name) for name in metadata.names(("command_names",))}
    kinds = _KINDS | {"command": commands.pop() if len(commands) == 1 else None}

    def column(key: Key, read: Callable[[Key], Value]) -> list[Value]:
        entries = metadata.items(key, len(names), "one for each of observation_names") if metadata.get(key) else ()
        return list(map(read, entries)) or [None] * len(names)

    lengths = metadata.first(("observation_terms_history_length",), ("observation_history_lengths",))
    histories = column(lengths, lambda key: max(metadata.whole(key), 1))
    scales, clips = (column((f"observation_terms_{each}",), metadata.numbers) for each in ("scale", "clip"))
    terms = tuple(
        Term(
            name,
            kinds.get(name),
            history and term_width(kinds.get(name), None, outputs),  # Without a history it would count as the total.
            history,
            scale,
            clip and (clip[0], clip[-1]),
        )
        for name, history, scale, clip in zip(names, histories, scales, clips, strict=True)
    )
    guessed = frozenset(f"terms.{name}.kind" for name in names)
    return PolicySpec(terms, history_layout="by_term", history_order="oldest_first", guessed=guessed)


def _with_joints(spec: PolicySpec, metadata: Document, names: list[str], known: KnownJoints) -> PolicySpec:
    """The names are those of all joints. Gains may be of the actuated ones only, and scales are of the acted ones."""
    outputs = spec.output_width or len(names)
    acted = tuple(names) if outputs == len(names) else ()
    if len(known.acted) == outputs and set(known.acted) <= set(names):
        acted = arranged(known.acted, known.unordered, names)

    def column(key: Key, counts: Collection[int], quantity: str = "") -> list[Stated]:
        """Read a list that has one of these lengths, if it is there."""
        length = len(metadata.get(key) or ())
        needed = length if length in counts else len(names)
        return metadata.column(key, needed, "one for each joint", quantity) if length else []

    def table(values: list[Stated], *orders: Collection[str]) -> dict[str, Stated]:
        return next((dict(zip(order, values, strict=True)) for order in orders if len(order) == len(values)), {})

    actuated = range(outputs, len(names))
    kp, kd = (
        table(column(metadata.first((key,), (other,)), actuated), names, [name for name in names if name in acted])
        for key, other in (("joint_stiffness", "kp"), ("joint_damping", "kd"))
    )
    for joint in [joint for joint in kp.keys() & kd.keys() if kp[joint].value in (0, 1) and kd[joint].value == 0]:
        del kp[joint], kd[joint]  # The engine's gains for a plain motor. The PD law ran outside it.
    scales = column(("action_scale",), (1,) if outputs == len(names) else range(1, max(outputs, len(names)) + 1))
    columns = {
        "default_pose": table(as_pose(column(("default_joint_pos",), (), "angle")), names),
        "kp": kp,
        "kd": kd,
        "action_scale": table(scales * outputs if len(scales) == 1 else scales, acted),
        # Both exporters take the scales from a position action.
        "action_type": dict.fromkeys(acted if scales else (), Stated("position")),
    }
    held = joint_specs([name for name in names if name not in acted], columns)
    return replace(spec, joints=joint_specs(acted, columns) or None, held=held)
