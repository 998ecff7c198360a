"""An exported policy: its widths, and the metadata that mjlab, BeyondMimic, holosoma or our own export attached."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra_sim2sim.checks.description import POLICY, Interface, Term, Word, Written, arranged
from hydra_sim2sim.checks.keywords import FIELDS, as_interface, described
from hydra_sim2sim.deploy.description import FIXED_WIDTHS, Description, KnownJoints
from hydra_sim2sim.deploy.precision import as_pose, written
from hydra_sim2sim.deploy.readers.onnx_graph import read_graph
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value

OWN_KEY = "sim2sim_interface"
"""The metadata key of our own export. It holds the keywords of `record_interface`, as JSON."""

_KINDS = {
    **{name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "joint_vel", "last_action")},
    **dict.fromkeys(("joint_pos", "joint_pos_rel"), "joint_pos_rel"),
    **dict.fromkeys(("phase", "gait_phase"), "gait_phase"),
    "joint_vel_rel": "joint_vel",
    "actions": "last_action",
    "velocity_commands": "command",
    "motion_anchor_pos_b": "motion_anchor_pos",
    "motion_anchor_ori_b": "motion_anchor_ori",
}
"""What the stock tasks of mjlab and BeyondMimic put under each label."""

_COMMANDS = {"twist": "command", "base_velocity": "command", "motion": "motion_command"}


class _Metadata:
    """Lists are JSON in holosoma, and elsewhere comma-separated, with `;` inside an entry."""

    def __init__(self, path: Path, entries: dict[str, str]) -> None:
        self.name, self.entries = short(path), entries

    def key(self, *spellings: str) -> str:
        return next((key for key in spellings if self.entries.get(key)), spellings[0])

    def texts(self, key: str, counts: tuple[int, ...] | range = (), per: str = "") -> list[str]:
        text = self.entries.get(key, "").strip("[] ")
        items = [item.strip("\"' \n") for item in text.split(",")] if text else []
        if items and counts and len(items) not in counts:
            raise Sim2SimError(f"{self.name}: the metadata's {key} has {len(items)} entries, and needs {per}.")
        return items

    def numbers(self, key: str, texts: list[str], quantity: str = "") -> list[Written]:
        try:
            return [written(text, f"{self.name} ({key})", quantity) for text in texts]
        except ValueError:
            raise Sim2SimError(f"{self.name}: the metadata's {key} is not numbers. Export the policy again.") from None


def read(path: Path) -> Description:
    graph = read_graph(path)
    metadata = _Metadata(path, graph.metadata)
    inputs, outputs = _main(graph.inputs, "obs", "actor_obs", "policy"), _main(graph.outputs, "actions", "action")
    if OWN_KEY in graph.metadata:
        own = replace(described(_own(metadata)), input_width=inputs, output_width=outputs)
        return Description(path, "ONNX with metadata", own, inputs=graph.inputs)
    terms = _terms(metadata, outputs)
    interface = Interface(
        {POLICY: terms} if terms else {}, input_width=inputs, output_width=outputs, vocabulary="labels"
    )
    if not (names := metadata.texts(metadata.key("joint_names", "dof_names"))):
        return Description(path, "ONNX with metadata" if terms else "ONNX, widths only", interface, inputs=graph.inputs)
    bind = partial(_with_joints, interface, metadata, names)
    alone = bind(KnownJoints(names, True, None, [], outputs))
    return Description(path, "ONNX with metadata", alone, all_joints=names, bind=bind, inputs=graph.inputs)


def _main(widths: dict[str, int | None], *usual: str) -> int | None:
    """A network may also take a recurrent state or a time step, and give more than the action."""
    return next((widths[name] for name in (*usual, *widths) if name in widths), None)


def own_interface(path: Path) -> dict[str, Value]:
    """The keywords of `record_interface` that the file holds, if any."""
    metadata = _Metadata(path, read_graph(path).metadata)
    return _own(metadata) if OWN_KEY in metadata.entries else {}


def _own(metadata: _Metadata) -> dict[str, Value]:
    try:
        stored = json.loads(metadata.entries[OWN_KEY])
        return as_interface({name: value for name, value in stored.items() if name in FIELDS})
    except (ValueError, AttributeError, RecursionError, Sim2SimError) as error:
        raise Sim2SimError(f"{metadata.name}: its {OWN_KEY} is damaged ({error}). Export the policy again.") from None


def _terms(metadata: _Metadata, outputs: int | None) -> list[Term]:
    names = metadata.texts("observation_names")
    commands = {_COMMANDS.get(name) for name in metadata.texts("command_names")}
    kinds = _KINDS | {"command": commands.pop() if len(commands) == 1 else None}

    def column(*spellings: str) -> list[Value]:
        key = metadata.key(*spellings)
        cells = metadata.texts(key, (len(names),), f"one for each of the {len(names)} observation_names")
        return [metadata.numbers(key, cell.split(";")) for cell in cells] or [None] * len(names)

    histories = column("observation_terms_history_length", "observation_history_lengths") if names else []
    columns = (histories, column("observation_terms_scale"), column("observation_terms_clip")) if names else ()
    widths = {**FIXED_WIDTHS, "last_action": outputs}
    return [
        Term(
            name,
            kinds.get(name),
            widths.get(kinds.get(name) or "") if history else None,  # Without a history it would count as the total.
            history=history and int(min(max(history[0], 1), 100_000)),
            scale=scale,
            clip=clip,
        )
        for name, history, scale, clip in zip(names, *columns, strict=True)
    ]


def _with_joints(interface: Interface, metadata: _Metadata, names: list[str], known: KnownJoints) -> Interface:
    """The names are those of all joints. Gains may be of the actuated ones only, and scales are of the acted ones."""
    outputs = interface.output_width or len(names)
    acted = names if outputs == len(names) else None
    if known.acted and len(known.acted) == outputs and set(known.acted) <= set(names):
        acted = arranged(known.acted, known.unordered, names)

    def table(key: str, counts: tuple[int, ...] | range, per: str, quantity: str = "") -> dict[str, Value]:
        values = metadata.numbers(key, metadata.texts(key, counts, per), quantity)
        if key == "action_scale":
            values, joints = values * outputs if len(values) == 1 else values, acted
        else:
            in_model_order = [name for name in names if name in (acted or ())]
            joints = names if len(values) == len(names) else in_model_order
        values = as_pose(values) if quantity else values
        return dict(zip(joints, values, strict=True)) if joints and len(values) == len(joints) else {}

    each, actuated = f"one for each of the {len(names)} joints", range(min(outputs, len(names)), len(names) + 1)
    kp = table(metadata.key("joint_stiffness", "kp"), actuated, each)
    kd = table(metadata.key("joint_damping", "kd"), actuated, each)
    for joint in [joint for joint in kp if kp[joint] in (0, 1) and kd.get(joint) == 0]:
        del kp[joint], kd[joint]  # The engine's gains for a plain motor. The PD law ran outside it.
    per_joint = {
        "default_pose": table("default_joint_pos", (len(names),), each, "angle"),
        "kp": kp,
        "kd": kd,
        "action_scale": table(
            "action_scale", (1, outputs) if outputs == len(names) else (), f"one, or one for each of {outputs} actions"
        ),
    }
    # Both exporters take the scales from a position action.
    per_joint["action_type"] = dict.fromkeys(per_joint["action_scale"], Word("position", metadata.name))
    if interface.terms:
        interface = replace(interface, history_layout="by_term", history_order="oldest_first")
    return replace(interface, joints=acted, per_joint=per_joint)
