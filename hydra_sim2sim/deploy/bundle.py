"""A bundle as one description, for a program that is to play its policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra_sim2sim.deploy.contents import read_bundle
from hydra_sim2sim.deploy.discovery import PathLike
from hydra_sim2sim.deploy.merging import merge
from hydra_sim2sim.deploy.reading import is_stand_in
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.plain import to_plain
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Report
from hydra_sim2sim.text import listing, short
from hydra_sim2sim.values.keys import Value

_OF_THE_NETWORK = ("network", "input_width", "output_width", "normalizer", "motion", "timestep", "held", "body")


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files agree.

    Attributes:
        folder: Its folder.
        spec: All that its files state. Where they are allowed to differ, the runner's config wins.
        report: The comparison of its files.
    """

    folder: Path
    spec: PolicySpec
    report: Report

    @property
    def policy(self) -> Path | None:
        """The ONNX file, if there is one. `spec.network` may also be a TorchScript file."""
        network = Path(self.spec.network or "")
        return network if network.suffix.lower() == ".onnx" else None

    @property
    def interface(self) -> dict[str, Value]:
        """The keywords of `record_interface`, as far as the files state them, with lists in the action's order."""
        if not self.spec.joints or self.spec.unordered or any(map(is_stand_in, self.spec.joint_names)):
            raise Sim2SimError(
                f"No file in {short(self.folder)} gives the joints' names in the action's order. It may be for another "
                "robot. If not, add joint_sdk_names to its deploy.yaml: a list with the joint at each motor index."
            )
        stated = to_plain(self.spec).items()
        return {k: v for k, v in stated if k not in _OF_THE_NETWORK and not (isinstance(v, list) and None in v)}

    @property
    def held(self) -> dict[str, dict[str, float]]:
        """The `default_pose`, `kp` and `kd` of each joint that the policy does not act on."""
        joints = to_plain(PolicySpec(held=self.spec.held)).get("held", {}).items()
        return {name: {k: v for k, v in own.items() if k in ("default_pose", "kp", "kd")} for name, own in joints}


def open_bundle(path: PathLike, *, joints: Sequence[str] = (), allow: Sequence[str] = ()) -> Bundle:
    """Read the bundle at a folder, or around a file, check that its files agree, and merge them.

    Args:
        path: The bundle's folder, or a file inside it.
        joints: The joints of the robot's model, in its order. They tell which robot a file without names is for.
        allow: Key patterns of differences that are meant, such as `action_scale.waist_yaw_joint`.

    Raises:
        CrossBackendIncompatibleError: The files disagree, beyond what is allowed.
        Sim2SimError: A file is damaged, or none is a network or a config in a known format.
    """
    contents = read_bundle(path, joints=joints, around=True)
    if not (contents.network or (contents.is_deployed and contents.specs)):
        reasons = listing([f"{short(file)}: {reason}" for file, reason in contents.report.not_read.items()])
        raise Sim2SimError(f"{short(contents.folder)} holds no network or deploy config that can be used.{reasons}")
    report = contents.checked().judged(allow)
    report.enforced(f"the files of {short(contents.folder)} disagree:", "Correct them, or allow a key on purpose.")
    network = PolicySpec(network=str(contents.network))
    return Bundle(contents.folder, merge(contents.specs or [network]), report)
