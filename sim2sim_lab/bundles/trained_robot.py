"""Hold the env's robot to the one that a bundle was trained on. Only the lab's own exports describe theirs."""

import json
import logging

from hydra_sim2sim import CrossBackendIncompatibleError
from hydra_sim2sim.checks.interface import interface_differences
from hydra_sim2sim.deploy.joint_names import respelled
from hydra_sim2sim.deploy.readers.onnx_policy import OWN_KEY
from hydra_sim2sim.values.keys import Value
from sim2sim_lab.env import Env

# What the model file decides. The rest of the interface has been restored from the bundle.
_LIMITS = ("joints", "force_limits", "joint_limits")

log = logging.getLogger(__name__)


def check_robot(metadata: dict[str, str], env: Env) -> None:
    """`metadata` is the ONNX file's."""
    trained, live = json.loads(metadata.get(OWN_KEY, "{}")), env.interface()
    if "body" not in trained:
        log.warning("The robot's body is unchecked: the bundle does not describe the one that it was trained on.")
        return
    trained = _spelled_as(trained, list(live["body"]["joints"]))
    # The joints differ only if the command has allowed that, and the limits are lists in their order.
    fields = ("body", *_LIMITS) if trained["joints"] == live["joints"] else ("body",)
    source, target = ({name: side[name] for name in fields if name in side} for side in (trained, live))
    differences = interface_differences(source, target)
    if differences.errors:
        lines = ["the bundle was trained on another robot:", *differences.errors]
        raise CrossBackendIncompatibleError("\n  ".join(lines) + "\nGive its model as env.scene.model_file.")
    for difference in differences.warnings:
        log.warning("%s", difference)
    for part in differences.unchecked:
        log.warning("Unchecked: %s", part)


def _spelled_as(interface: dict[str, Value], model_joints: list[str]) -> dict[str, Value]:
    """The interface with its joints, and those of its body, spelled as the model spells them."""
    body = interface["body"]
    names = dict(zip(body["joints"], respelled(list(body["joints"]), model_joints), strict=True))

    def attached(part: dict[str, Value], link: str) -> dict[str, Value]:
        return {**part, link: names[part[link]]} if part.get(link) in names else part

    joints = {names[name]: attached(joint, "parent") for name, joint in body["joints"].items()}
    feet = {name: attached(foot, "joint") for name, foot in body.get("feet", {}).items()}
    return {
        **interface,
        "joints": respelled(interface.get("joints", []), model_joints),
        "body": {**body, "joints": joints, "feet": feet},
    }
