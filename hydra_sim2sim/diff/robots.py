"""One side of a comparison of robots: an MJCF file, a URDF file, or a run that recorded its body."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hydra_sim2sim.body.description import Body
from hydra_sim2sim.body.plain import from_plain
from hydra_sim2sim.body.readers import model_xml
from hydra_sim2sim.body.readers.mjcf import compile_mjcf
from hydra_sim2sim.body.readers.mujoco_body import mujoco_body
from hydra_sim2sim.body.readers.urdf import read_urdf
from hydra_sim2sim.checks.interface import recorded_interface
from hydra_sim2sim.checks.keywords import described
from hydra_sim2sim.checks.mujoco_model import in_actuator_order, named_places, per_joint
from hydra_sim2sim.deploy.files import files_around, names_a_bundle
from hydra_sim2sim.deploy.readers.onnx_policy import own_interface
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value

_MJCF_DEFAULTS = {
    "armature": (b"armature", 0),
    "damping": (b"damping", 0),
    "friction_loss": (b"frictionloss", 0),
    "foot_friction": (b"friction=", 1),
}
"""The fields that trainers set in code, each with its attribute and the value that MuJoCo gives it by default."""


@dataclass(frozen=True)
class Robot:
    file: Path
    readings: tuple[Body, ...]
    """Its body. There are two where engines read a URDF's masses differently."""
    settings: Mapping[str, Mapping[str, Value]]
    """For limits, gains and each keyframe, `{joint: value}` where it is stated."""
    actuators: tuple[str, ...] = ()
    """An MJCF's actuated joints, in the order of its actuators."""

    @property
    def body(self) -> Body:
        return self.readings[0]

    def renamed(self, rename: Callable[[str], str]) -> "Robot":
        """With new names for its joints, unless two would then share one."""
        names = {name: rename(name) for name in self.body.joints}
        if len(set(names.values())) < len(names):
            return self
        settings = {field: {names.get(n, n): v for n, v in values.items()} for field, values in self.settings.items()}
        readings = tuple(body.renamed(names) for body in self.readings)
        actuators = tuple(names.get(name, name) for name in self.actuators)
        return replace(self, readings=readings, settings=settings, actuators=actuators)


def is_model(path: Path) -> bool:
    return path.suffix.lower() in model_xml.SUFFIXES and not path.is_dir()


def read_model(path: Path, feet: Collection[str] = ()) -> Robot:
    """`feet` are names of sites, geoms or bodies to locate, if an MJCF's robot has them."""
    xml = model_xml.read_xml(path)
    robot = _mjcf(path, xml, feet) if model_xml.is_mjcf(xml) else _urdf(path, xml)
    if not robot.body.joints:
        raise Sim2SimError(f"{short(path)} has no robot with joints. Give the file that holds the whole robot.")
    return robot


def read_run(path: Path) -> Robot:
    """A run, or a bundle whose ONNX file describes the body."""
    if names_a_bundle(path):
        described_by = {file: own_interface(file) for file in files_around(path).networks}
        file, interface = next((each for each in described_by.items() if "body" in each[1]), (path, {}))
    else:
        run = open_run(path)
        file, interface = run.file or run.folder, recorded_interface(run)
    if "body" not in interface:
        raise Sim2SimError(
            f"{short(path)} did not record its robot's body, so a model cannot be compared with it. "
            "Give the model file that it was trained with instead."
        )
    return Robot(file, (from_plain(interface["body"]),), _stated(described(interface).per_joint))


def _urdf(path: Path, xml: bytes) -> Robot:
    try:
        root = model_xml.parse_urdf(xml)
        urdf, weighed = read_urdf(root), read_urdf(root, weigh_shapes=True)
    except Sim2SimError as error:
        raise Sim2SimError(f"Cannot read {short(path)} as a robot model: {error}.") from None
    readings = (urdf.body,) if weighed.body == urdf.body else (urdf.body, weighed.body)
    settings = {"force_limits": urdf.force_limits, "joint_limits": urdf.joint_limits}
    return Robot(path, readings, settings)


def _mjcf(path: Path, xml: bytes, feet: Collection[str]) -> Robot:
    compiled = compile_mjcf(path)
    model = compiled.model
    body = mujoco_body(model, feet=feet, unknown_masses=compiled.unknown_masses)
    unstated = [
        field
        for field, (attribute, default) in _MJCF_DEFAULTS.items()
        if attribute not in xml and all(getattr(joint, field) in (default, None) for joint in body.joints.values())
    ]
    actuated = tuple(name for name, _, _ in in_actuator_order(model) if name not in body.apart)
    scalar = {name for name, joint in body.joints.items() if joint.axis}
    names = [name for name in (model.joint(index).name for index in range(model.njnt)) if name in scalar]
    places = named_places(model, [*dict.fromkeys([*names, *actuated])])
    settings = _stated(described(per_joint(model, places, model.qpos0)).per_joint)
    for key in map(model.key, range(model.nkey)):
        settings[f"keyframe {key.name or key.id}"] = {
            name: key.qpos[model.joint(name).qposadr].item() for name in names
        }
    return Robot(path, (body.without(unstated),), settings, actuated)


def _stated(fields: Mapping[str, Mapping[str, Value]]) -> dict[str, Mapping[str, Value]]:
    """No force limit, or no gains, means that the code may set them."""
    settings = {field: fields.get(field, {}) for field in ("joint_limits", "force_limits", "kp", "kd")}
    servos = {name for field in ("kp", "kd") for name, gain in settings[field].items() if gain}
    return {
        **settings,
        "force_limits": {
            name: pair for name, pair in settings["force_limits"].items() if pair != [-math.inf, math.inf]
        },
        **{field: {name: gain for name, gain in settings[field].items() if name in servos} for field in ("kp", "kd")},
    }
