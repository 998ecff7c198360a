"""What Unitree's C++ runner needs and does, as read in unitree_rl_mjlab. The reader and the exporter both ask here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hydra_sim2sim.deploy.graph import Graph
from hydra_sim2sim.deploy.reading import Reading, term_width
from hydra_sim2sim.policy.compare import close
from hydra_sim2sim.policy.spec import UNCLIPPED, Kind, PolicySpec, Term
from hydra_sim2sim.report import Finding, Stated
from hydra_sim2sim.values.keys import Key

TERM_KEYS: dict[Kind, str] = {
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "projected_gravity",
    "command": "velocity_commands",
    "joint_pos_rel": "joint_pos_rel",
    "joint_pos": "joint_pos",
    "joint_vel": "joint_vel_rel",
    "last_action": "last_action",
    "gait_phase": "gait_phase",
    "motion_command": "motion_command",
    "motion_anchor_ori": "motion_anchor_ori_b",
}
"""The key under which the runner computes each kind of term."""

TERMS: dict[str, tuple[Key, ...]] = {
    **dict.fromkeys(TERM_KEYS.values(), ()),
    **dict.fromkeys(("velocity_commands", "keyboard_velocity_commands"), (("commands", "base_velocity"),)),
}
"""Each term that it has registered, with the other keys that the term reads."""

KINDS: dict[str, Kind] = {
    **{key: kind for kind, key in TERM_KEYS.items()},
    "keyboard_velocity_commands": "command",
    "base_lin_vel": "base_lin_vel",
    "joint_vel": "joint_vel",
    "motion_anchor_pos_b": "motion_anchor_pos",
}
"""What each key holds, in the stock runner or in the forks that add it."""

ACTIONS = ("JointPositionAction", "JointVelocityAction")
NEEDED = {"term": ("clip", "scale"), "action": ("clip", "scale", "offset", "joint_ids")}
"""The keys that each term and action must have, if only as null."""

CLOCK_RESTS_BELOW = 0.1
"""unitree_rl_mjlab zeroes the clock at commands up to this. unitree_rl_lab never does, and no file says which."""

_TERM_OPTIONS = {"zeroed": (), "site": None, "phase_offsets": (0.0,), "cosine_first": False, "params": None}
"""The one value that the runner has for each option that its file cannot hold."""


def obstacles(spec: PolicySpec) -> list[str]:
    """Say why Unitree's runner could not run a policy as it was trained.

    Returns:
        A phrase for each reason, or nothing if a `deploy.yaml` can hold the spec.
    """
    terms, joints = spec.terms or (), spec.joints or ()
    kinds, histories = [term.kind for term in terms], {term.history or 1 for term in terms}
    has_history = histories != {1}
    reasons = {
        "it cannot delay an action": spec.action_delay,
        "it drives every joint, and would read past the action's end": spec.held,
        "it sends only position targets": any(joint.action_type not in (None, "position") for joint in joints),
        "it cannot clip the network's output": any(joint.output_clip not in (None, UNCLIPPED) for joint in joints),
        "its history starts with the oldest frame": has_history and spec.history_order == "newest_first",
        "it fills a history by repeating the first frame": has_history and spec.history_fill == "zeros",
        "by frame, it gives every term one history": spec.history_layout == "by_frame" and len(histories) > 1,
        "it computes each kind of term once": any(kind and kinds.count(kind) > 1 for kind in kinds),
    }
    for term in terms:
        reasons[f"it has no term {term.name}"] = term.kind not in TERM_KEYS
        for option, value in _TERM_OPTIONS.items():
            reasons[f"it cannot set {option} of {term.name}"] = getattr(term, option) not in (None, value)
        if term.kind == "gait_phase":
            reasons[f"its clock rests at commands below {CLOCK_RESTS_BELOW}"] = term.rest_below != CLOCK_RESTS_BELOW
    return [text for text, holds in reasons.items() if holds]


def review(group: str, spec: PolicySpec, trained: Sequence[Reading]) -> Iterator[Finding]:
    """Hold a `deploy.yaml` to the network's inputs, and to itself wherever nothing from training settles a doubt."""
    for each in trained:
        yield from _against_network(replace(spec, group=group), each.graph, each.spec.place("")) if each.graph else ()
    has_offsets = any(joint.action_offset is not None for each in trained for joint in each.spec.joints or ())
    if not has_offsets and any(term.kind == "joint_pos_rel" for term in spec.terms or ()):
        for joint in spec.joints or ():
            if joint.action_type == "position" and not close(joint.default_pose, joint.action_offset):
                names = ("default_pose", "action_offset")
                values = tuple(Stated(getattr(joint, name), spec.place(name, joint), joint.name) for name in names)
                yield Finding(
                    "action_offset", "error", "the file's two copies of the pose differ", values, (joint.name,)
                )
    for term in () if any(each.spec.input_width for each in trained) else spec.terms or ():
        computed = term_width(term.kind, len(term.joints or ()), len(spec.joint_names))
        if computed not in (None, term.width):
            values = Stated(computed, "what the runner computes"), Stated(term.width, spec.place("scale", term))
            yield Finding(f"terms.{term.name}.width", "error", "the scale has a number for each component", values)


def _against_network(spec: PolicySpec, graph: Graph, network: str) -> Iterator[Finding]:
    """The runner feeds each input by its name, takes the first output, and needs a fixed batch."""
    groups: dict[str, Sequence[Term]] = {spec.group: spec.terms or (), **spec.other_groups}
    if unfed := [name for name in graph.inputs if name not in groups]:
        text = (
            f"{network} takes {', '.join(unfed)}, and {spec.place('observations')} gives the runner {', '.join(groups)}"
        )
        yield Finding("runner.inputs", "error" if len(graph.inputs) > 1 else "warning", text)
    for name, terms in spec.other_groups.items():
        widths = [term.total_width or 0 for term in terms]
        if all(widths) and graph.inputs.get(name) not in (None, sum(widths)):
            values = Stated(graph.inputs[name], network), Stated(sum(widths), spec.place("", terms[0]))
            yield Finding(f"input_width.{name}", "error", values=values)
    if not graph.action_comes_first:
        yield Finding("runner.outputs", "error", f"the runner takes the first output of {network}, not its action")
    if not graph.fixed_batch:
        yield Finding("runner.batch", "warning", f"Unitree's runner needs a fixed batch, which {network} does not have")
