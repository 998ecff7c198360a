"""Open, describe and compare robot model files. NumPy and MuJoCo are imported only when one is opened."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hydra_sim2sim.body import tolerances
from hydra_sim2sim.body.compare import compare_bodies
from hydra_sim2sim.body.description import Body
from hydra_sim2sim.body.mjcf import is_mjcf, load_mjcf, read_xml
from hydra_sim2sim.body.tally import BASE, Tally
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.joints import match_joints
from hydra_sim2sim.report import Finding, Report, combine
from hydra_sim2sim.text import count, one_line, short, table
from hydra_sim2sim.values.keys import Value

_UNSUPPORTED = (".sdf", ".usd", ".usda", ".usdc", ".mjb")
_SET_IN_CODE = {
    "armature": (b"armature", 0),
    "damping": (b"damping", 0),
    "friction_loss": (b"frictionloss", 0),
    "foot_friction": (b"friction=", 1),
}
"""The fields that trainers set in code, each with its MJCF attribute and the value that MuJoCo gives it by default."""


@dataclass(frozen=True)
class Model:
    """What a robot's model file states.

    Attributes:
        path: The file.
        format: `MJCF` or `URDF`.
        body: The robot in it.
        joints: Those of `kp`, `kd`, `force_limits`, `joint_limits` and `armature` that it states, for each hinge and
            slide, and for each actuator that drives something else.
        actuated: The names among those that have an actuator, in the actuators' order.
        keyframes: Each keyframe's value for each hinge and slide, in rad or m.
        left_out: A phrase for each thing in the file that was not read.
    """

    path: Path
    format: str
    body: Body
    joints: Mapping[str, Mapping[str, Value]]
    actuated: tuple[str, ...] = ()
    keyframes: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()

    @property
    def report(self) -> Report:
        """A report that lists the file as read, and what was left out as unchecked."""
        findings = tuple(Finding("body.file", "unchecked", f"in {short(self.path)}, {each}") for each in self.left_out)
        return Report(findings, read={self.path: f"{self.format}, {count(len(self.body.joints), 'joint')}"})


def is_model(path: Path) -> bool:
    """Tell by its suffix whether a path is a robot's model file, in a format that can be read or not."""
    return path.suffix.lower() in (".xml", ".mjcf", ".urdf", ".xacro", *_UNSUPPORTED) and not path.is_dir()


def open_model(path: Path, feet: Collection[str] = ()) -> Model:
    """Read an MJCF or a URDF file.

    Args:
        path: The file. Its meshes may be missing.
        feet: Names of sites, geoms or bodies to locate, if an MJCF's robot has them.

    Raises:
        Sim2SimError: It cannot be read, or holds no robot.
    """
    from hydra_sim2sim.body.readers.urdf import read_urdf

    if path.suffix.lower() in _UNSUPPORTED:
        raise Sim2SimError(f"{short(path)} is not MJCF or URDF. Give the file that it was made from, or export one.")
    xml = read_xml(path)
    model = _mjcf(path, feet) if is_mjcf(xml) else Model(path, "URDF", *read_urdf(path, xml))
    if not model.body.joints:
        cause = one_line("".join(f"; {each}" for each in model.left_out))
        raise Sim2SimError(f"{short(path)} has no robot with joints{cause}. Give the file that holds the whole robot.")
    return model


def describe(model: Model) -> str:
    """Describe a model for a terminal: a line for each joint, its sensors, and what was left out."""
    rows: list[tuple[str, ...]] = [
        (name, joint.type, f"after {joint.parent or BASE}", "" if joint.mass is None else f"{joint.mass:.4g} kg")
        for name, joint in model.body.joints.items()
    ]
    rows += [(name, each.type, f"on {each.joint or BASE}", "") for name, each in (model.body.sensors or {}).items()]
    heading = f"{short(model.path)} ({model.report.read[model.path]})"
    return "\n".join(map(one_line, [heading, *table(rows), *(f"  {each}" for each in model.left_out)]))


def compare_models(source: Model, target: Model, *, sides: tuple[str, str] = ("source", "target")) -> Report:
    """Compare two files' bodies, limits, gains and the keyframes that both have, to the precision of a file.

    It is inconclusive if they have no joint in common.
    """
    files, names = combine(source.report, target.report), match_joints(source.joints, target.joints)
    if not match_joints(source.body.joints, target.body.joints):
        samples = " and ".join(f"{short(each.path)} ({next(iter(each.body.joints))}, ...)" for each in (source, target))
        return Report(read=files.read, inconclusive=f"no joint has the same name in {samples}")
    tally = Tally(sides, prefix="")
    for name, other in names.items():
        is_slide = name in source.body.joints and source.body.joints[name].type == "slide"
        within = tolerances.LENGTH if is_slide else tolerances.ANGLE
        for key, tolerance in {"force_limits": 0, "joint_limits": within, "kp": 0, "kd": 0}.items():
            tally.numbers(key, name, source.joints[name].get(key), target.joints[other].get(key), tolerance)
        for key in (key for key in source.keyframes if key in target.keyframes):
            values = source.keyframes[key].get(name), target.keyframes[key].get(other)
            tally.numbers("body.keyframe." + re.sub(r"\W", "_", key), name, *values, within)
    order = tuple(names.get(name, name) for name in source.actuated)
    if order != target.actuated and sorted(order) == sorted(target.actuated):
        tally.add("joints", "", "unchecked", "the actuators are in another order, which may be the action's")
    return combine(files, compare_bodies(source.body, target.body, sides=sides), tally.report())


def _mjcf(path: Path, feet: Collection[str]) -> Model:
    from hydra_sim2sim.body.readers.mujoco_actuators import UNLIMITED, actuators, controls, settings
    from hydra_sim2sim.body.readers.mujoco_body import mujoco_body

    loaded = load_mjcf(path, assets="mass")
    model = loaded.model
    body = mujoco_body(model, feet=feet, unknown_masses=loaded.unknown_masses)
    unstated = [
        name
        for name, (attribute, default) in _SET_IN_CODE.items()
        if attribute not in loaded.text and all(getattr(each, name) in (default, None) for each in body.joints.values())
    ]
    known = controls(model)
    scalar = [name for name, joint in body.joints.items() if joint.axis and name in known]
    actuated = tuple(dict.fromkeys(each.label for each in actuators(model) if each.label not in body.apart))
    joints = {}
    for name in (*scalar, *actuated):  # No force limit, or no gains, means that the code may set them.
        row = settings(model, *known[name])
        blank = [*unstated, *(() if row["kp"] or row["kd"] else ("kp", "kd"))]
        blank += ["force_limits"] if row["force_limits"] == UNLIMITED else []
        joints[name] = {key: value for key, value in row.items() if key not in blank}
    keyframes = {
        key.name or str(key.id): {name: float(key.qpos[model.jnt_qposadr[known[name][0]]]) for name in scalar}
        for key in map(model.key, range(model.nkey))
    }
    return Model(path, "MJCF", body.without(unstated), joints, actuated, keyframes, loaded.left_out)
