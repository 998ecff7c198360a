"""Hold the env's robot to the one that a bundle was trained on. Only the lab's own exports describe theirs."""

import json
import logging

from hydra_sim2sim import CrossBackendIncompatibleError
from hydra_sim2sim.checks.interface import interface_differences
from hydra_sim2sim.deploy.readers.onnx_policy import OWN_KEY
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
    # The joints differ only if the command has allowed that, and the limits are lists in their order.
    fields = ("body", *_LIMITS) if trained.get("joints") == live["joints"] else ("body",)
    source, target = ({name: side[name] for name in fields if name in side} for side in (trained, live))
    differences = interface_differences(source, target)
    if differences.errors:
        lines = ["the bundle was trained on another robot:", *differences.errors]
        raise CrossBackendIncompatibleError("\n  ".join(lines) + "\nGive its model as env.scene.model_file.")
    for difference in differences.warnings:
        log.warning("%s", difference)
    for part in differences.unchecked:
        log.warning("Unchecked: %s", part)
