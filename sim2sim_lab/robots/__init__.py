"""The robots that ship with the lab, and what the lab asks of any MJCF."""

from __future__ import annotations

from pathlib import Path

import mujoco
import numpy as np
from hydra.utils import to_absolute_path

from sim2sim_lab.settings import EnvConfigError, Scene

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.xml"))}


def find_model(model_file: str) -> Path:
    """A built-in robot's name, or a path from the folder that the command was started in."""
    path = BUILT_IN.get(model_file) or Path(to_absolute_path(str(Path(model_file).expanduser())))
    if not path.is_file():
        raise EnvConfigError(
            f"env.scene.model_file: there is no file {path}. Give an MJCF file or one of: {', '.join(BUILT_IN)}."
        )
    return path


def load_spec(scene: Scene) -> mujoco.MjSpec:
    """Parse the scene's MJCF, and refuse a robot that the env would drive wrongly in either engine."""
    path = find_model(scene.model_file)
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        model = spec.compile()
    except ValueError as error:
        raise EnvConfigError(f"env.scene.model_file: {path} is not valid MJCF: {error}") from error

    keyframes = [model.key(i).name for i in range(model.nkey)]
    _require("env.scene.default_keyframe_name", [scene.default_keyframe_name], keyframes, f"keyframes of {path}")
    _require("env.scene.feet", scene.feet, [model.site(i).name for i in range(model.nsite)], f"sites of {path}")
    if model.njnt == 0 or model.jnt_type[0] != mujoco.mjtJoint.mjJNT_FREE or model.nq != model.njnt + 6:
        raise EnvConfigError(f"{path} must have one free joint, first, and then only hinges and slides.")
    if not model.body(model.jnt_bodyid[0]).name:
        raise EnvConfigError(f"{path}: give a name to the body that has the free joint.")
    kinds = {_actuator_kind(model, i, path) for i in range(model.nu)}
    if len(kinds) != 1 or len(set(model.actuator_trnid[:, 0])) != model.nu:
        raise EnvConfigError(f"{path} must have only <motor> or only <position> actuators, one to a joint.")
    return spec


def _require(key: str, wanted: list[str], present: list[str], what: str) -> None:
    if missing := [name for name in wanted if name not in present]:
        raise EnvConfigError(f"{key}: {', '.join(missing)} is not among the {what}: {', '.join(present) or 'none'}.")


def _actuator_kind(model: mujoco.MjModel, index: int, path: Path) -> str:
    actuator = model.actuator(index)
    direct = (
        actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
        and actuator.trnid[0] > 0
        and model.joint(actuator.trnid[0]).name
        and actuator.gear[0] == 1
        and actuator.dyntype[0] == mujoco.mjtDyn.mjDYN_NONE
        and actuator.gaintype[0] == mujoco.mjtGain.mjGAIN_FIXED
    )
    if direct and actuator.biastype[0] == mujoco.mjtBias.mjBIAS_NONE and actuator.gainprm[0] == 1:
        return "motor"
    if direct and np.array_equal(actuator.biasprm[:2], [0, -actuator.gainprm[0]]):
        return "position"
    raise EnvConfigError(
        f"{path}: actuator {actuator.name or index} must be a <motor> or <position> with gear 1 on a named joint."
    )
