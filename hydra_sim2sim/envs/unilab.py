"""A live env of UniLab 1.5. Its runs hold their whole config, so a run's env can be built again."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra_sim2sim.body.files import open_model
from hydra_sim2sim.body.plain import to_plain
from hydra_sim2sim.deploy.formats import unilab
from hydra_sim2sim.envs.managed import SPARE_LACKS, ManagedEnv
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.live_config import as_saved
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Finding
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value, get

_SPARE_BACKENDS = ("mujoco", "motrix", "mjwarp")
"""Some of the others have one session for the whole process, or start a process of their own."""


class UniLabEnv(ManagedEnv):
    """Reads a `unilab.envs.ManagerBasedRlEnv`."""

    title = "UniLab"

    def __init__(self, env: Any, *trainer: Any) -> None:
        super().__init__(env, *trainer)
        self.backend = env.backend
        self.model_file = str(Path(env.cfg.scene.model_file).resolve())

    def described(self) -> PolicySpec:
        return unilab.describe({"env": as_saved(self.env.cfg)}, "")

    def default_pose(self) -> Any:
        return self.robot.data.default_joint_pos(self.env.device)

    def model_interface(self, joints: Sequence[str]) -> Mapping[str, Value]:
        """The backends do not all have a MuJoCo model, so each is described by the file that it loaded."""
        model = open_model(Path(self.model_file))
        names = {name for joint in model.joints.values() for name in joint}
        columns = {name: [model.joints.get(joint, {}).get(name) for joint in joints] for name in names}
        return {**columns, "body": to_plain(model.body)}

    def spare(self) -> "UniLabEnv":
        return _spare(copy.deepcopy(self.env.cfg), self.backend.backend_type)

    def twin(self, run: Run) -> "UniLabEnv":
        from unilab.base import registry
        from unilab.base.config_materialization import apply_cfg_overrides

        task, backend = (get(run.config, ("training", key)) for key in ("task_name", "sim_backend"))
        if not (task and backend and run.config.get("env")):
            raise Sim2SimError("the run saved no config of UniLab's")
        cfg = registry.materialize_env_config(task)
        apply_cfg_overrides(cfg, {key: value for key, value in run.config["env"].items() if key not in SPARE_LACKS})
        if not _functions(cfg) <= _functions(self.env.cfg):  # A saved file does not choose what code runs.
            raise Sim2SimError("it observes with functions that this env does not use")
        return _spare(cfg, backend)

    def observe(self, root: Any, velocity: Any, angles: Any, speeds: Any) -> Any:
        qpos = angles.new_tensor(self.backend.get_default_qpos()).reshape(1, -1)
        qvel = angles.new_zeros(1, self.backend.get_public_state_widths().nv)
        if qpos.shape != qvel.shape:  # Only a floating base has more positions than speeds.
            base = self.backend.get_root_state_layout(self.robot.root_body_name)
            qpos[:, base.qpos_indices], qvel[:, base.qvel_indices] = root, velocity
        qpos[:, self.backend.get_joint_state_qpos_indices(self.robot.joint_names)] = angles
        qvel[:, self.backend.get_joint_state_qvel_indices(self.robot.joint_names)] = speeds
        self.backend.set_state_tensor(angles.new_zeros(1).long(), qpos, qvel)
        self.env.observation_manager.reset()
        return self.env.update_state(self.env.state).obs["obs"]

    def targets(self) -> Mapping[str, float]:
        return dict(zip(self.backend.get_actuator_joint_names(), self.env._control[0].tolist(), strict=True))

    def cure(self, errors: Sequence[Finding]) -> str:
        if not any(each.key == "terms.*.joints" and each.reason.startswith("same names") for each in errors):
            return ""
        return (
            "UniLab observes joints in actuator order on Motrix, and in joint order on MuJoCo. List the actuators in "
            f"joint order in\n{short(self.model_file)}. A policy that was trained on Motrix must then be trained again."
        )


def _functions(cfg: Any) -> set[object]:
    return {term.func for group in cfg.observations.values() if group for term in group.terms.values() if term}


def _spare(cfg: Any, backend: str) -> UniLabEnv:
    from unilab.envs import make_manager_based_rl_env, mdp
    from unilab.managers import TerminationTermCfg

    if backend not in _SPARE_BACKENDS:
        raise Sim2SimError(f"a second env is built only on {', '.join(_SPARE_BACKENDS)}, and this is {backend}")
    for name in (*SPARE_LACKS, "reset_owners"):
        setattr(cfg, name, {})
    # UniLab reads the base's state only if a reward or a termination needs it, and its commands rely on that.
    cfg.terminations = {"base": TerminationTermCfg(func=mdp.nan_detection)}
    cfg.observations = {cfg.policy_observation_group: cfg.observations[cfg.policy_observation_group]}
    cfg.observations[cfg.policy_observation_group].enable_corruption = False
    cfg.critic_observation_group, cfg.cpu_ids, cfg.seed = None, None, 0
    return UniLabEnv(make_manager_based_rl_env(cfg, 1, backend))
