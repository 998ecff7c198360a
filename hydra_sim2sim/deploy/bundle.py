"""A bundle as one description, for a program that is to play its policy."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from hydra_sim2sim.checks.description import PER_JOINT, POLICY, Interface, Term
from hydra_sim2sim.deploy.check import check
from hydra_sim2sim.deploy.description import Description
from hydra_sim2sim.deploy.files import bundle_folder, files_around
from hydra_sim2sim.deploy.naming import is_named
from hydra_sim2sim.errors import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value


@dataclass(frozen=True)
class Bundle:
    folder: Path
    policy: Path | None
    """The ONNX file."""
    interface: dict[str, Value]
    """The keywords of `record_interface`, as far as the files state them."""
    held: dict[str, dict[str, float]]
    """The `default_pose`, `kp` and `kd` of each joint that the policy does not act on."""
    files: tuple[Path, ...]
    warnings: tuple[str, ...]


def open_bundle(path: str | os.PathLike[str], *, joints: Sequence[str] = (), allow: Sequence[str] = ()) -> Bundle:
    """Read the bundle at a folder, or around a file, and merge its files. The runner's config comes first.

    Args:
        joints: The joint names of the robot's model, in any order. They tell which robot a file without names is for.
        allow: Keys of conflicts between the files that are meant, such as `action_scale.waist_yaw_joint`.

    Raises:
        CrossBackendIncompatibleError: The files disagree, beyond what is allowed.
    """
    if not Path(path).expanduser().exists():
        raise Sim2SimError(f"The bundle {short(path)} does not exist. Give its folder, or a file inside it.")
    folder, files = bundle_folder(path), files_around(path)
    if not files.networks and not files.configs:
        reasons = "".join(f"\n  {short(file)}: {reason}" for file, reason in files.passed_over.items())
        raise Sim2SimError(f"{short(folder)} holds no ONNX file or deploy config that can be used.{reasons}")
    outcome = check([[read(file) for file, read in files.readers.items()]], allow, robot=joints)
    if outcome.conflicts:
        lines = [line for conflict in outcome.conflicts for line in conflict.lines()]
        raise CrossBackendIncompatibleError(
            "\n".join([f"the files of {short(folder)} disagree:", *lines, "Correct them, or allow a key on purpose."])
        )
    ranked = outcome.descriptions[::-1]
    for each in ranked:
        if set(each.interface.per_joint.get("action_type", {}).values()) - {"position", None}:
            raise Sim2SimError(f"{short(each.file)} has actions that are not joint positions, so it cannot be played.")
    interface, held = _merged(ranked, folder)
    allowed = [
        f"{conflict.key} is allowed to differ: " + ", ".join(f"{value} in {place}" for value, place in conflict.values)
        for conflict in outcome.allowed
    ]
    policy = max(files.networks, key=lambda file: file.parent.name == "exported", default=None)
    return Bundle(folder, policy, interface, held, tuple(files.readers), (*allowed, *outcome.warnings))


def _merged(ranked: list[Description], folder: Path) -> tuple[dict[str, Value], dict[str, dict[str, float]]]:
    interfaces = [each.interface for each in ranked]
    joints = _first(each.joints for each in interfaces if not each.unordered and is_named(each.joints))
    if joints is None:
        raise Sim2SimError(
            f"No file in {short(folder)} gives the joints' names in the action's order. It may be for another "
            "robot. If not, add joint_sdk_names to its deploy.yaml: a list with the joint at each motor index."
        )
    tables: dict[str, dict[str, Value]] = {name: {} for name in PER_JOINT}
    for each in reversed(interfaces):
        for name, table in each.per_joint.items():
            tables[name] |= {joint: value for joint, value in table.items() if value is not None}
    keywords = {"joints": joints, **_observations(interfaces)}
    keywords |= {
        name: [table[joint] for joint in joints] for name, table in tables.items() if set(joints) <= set(table)
    }
    for name in ("history_layout", "history_order", "control_period"):
        keywords[name] = _first(getattr(each, name) for each in interfaces)
    held = {
        joint: {name: float(tables[name][joint]) for name in ("default_pose", "kp", "kd") if joint in tables[name]}
        for joint in tables["default_pose"]
        if joint not in joints and is_named([joint])
    }
    return {name: _plain(value) for name, value in keywords.items() if value is not None}, held


def _observations(interfaces: list[Interface]) -> dict[str, Value]:
    lists = [each.terms for each in interfaces if each.terms and each.terms_in_order]
    if not lists:
        return {}
    terms = [_filled(alike) for alike in zip(*(each for each in lists if len(each) == len(lists[0])), strict=True)]
    widths = {term.name: term.total_width for term in terms}
    return {
        "observations": {POLICY: widths} if all(widths.values()) else None,
        "terms": {term.name: _options(term) for term in terms},
    }


def _filled(alike: Sequence[Term]) -> Term:
    """The first term, with what only the others state."""
    alike = [replace(term, joints=None) if term.unordered else term for term in alike]
    alike = [term for term in alike if None in (term.kind, alike[0].kind) or term.kind == alike[0].kind]
    return Term(**{each.name: _first(getattr(term, each.name) for term in alike) for each in fields(Term)})


def _options(term: Term) -> dict[str, Value]:
    scale = term.scale[0] if term.scale and len(set(term.scale)) == 1 else term.scale
    options = {"kind": term.kind, "scale": scale, "history": term.history, "period": term.period, "joints": term.joints}
    stated: dict[str, Value] = {name: value for name, value in options.items() if value is not None}
    if term.clip:
        stated["clip"] = None if all(map(math.isinf, term.clip)) else term.clip
    return stated | ({"scale_first": True} if term.scale_first and stated.get("clip") else {})


def _first(values: Iterable[Value]) -> Value:
    return next((value for value in values if value is not None), None)


def _plain(value: Value) -> Value:
    """Without the place and precision that numbers and words carry."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return float(value) if isinstance(value, float) else str(value) if isinstance(value, str) else value
