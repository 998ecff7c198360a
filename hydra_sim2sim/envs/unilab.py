"""A live env of UniLab 1.5. Its runs hold their whole config, so a run's env can be built again."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra_sim2sim.body import files, plain
from hydra_sim2sim.envs.probing import SPARE_LACKS, ProbeableEnv
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.report import Finding
from hydra_sim2sim.runs import Run
from hydra_sim2sim.values.keys import get

SWAP_CURE = (
    "UniLab observes joints in actuator order on Motrix, and in joint order on MuJoCo. List the actuators in joint\n"
    "order in the model file. A policy that was trained on Motrix must then be trained again."
)
_SPARE_BACKENDS = ("mujoco", "motrix", "mjwarp")
"""Some of the others have one session for the whole process, or start a process of their own."""


class UniLabEnv(ProbeableEnv):
    """Reads a `unilab.envs.ManagerBasedRlEnv`."""

    def default_pose(self) -> Any:
        return self.robot.data.default_joint_pos(self.env.device)

    def model_interface(self, joints: Sequence[str]) -> Mapping[str, Any]:
        """Read the model file that the backend loaded, since not every backend has a MuJoCo model."""
        try:
            model = files.open_model(Path(self.env.cfg.scene.model_file))
        except Sim2SimError:  # It is another engine's own format, or the scene is composed of several files.
            return {}
        keys = {key for joint in model.joints.values() for key in joint}
        columns = {key: [model.joints.get(joint, {}).get(key) for joint in joints] for key in keys}
        return {**columns, "body": plain.to_plain(model.body)}

    def spare(self) -> "UniLabEnv":
        return _spare(copy.deepcopy(self.env.cfg), self.env.backend.backend_type)

    def twin(self, run: Run, remarks: list[Finding]) -> "UniLabEnv":
        """Build a spare from a run's own config, on the run's backend. Add what it cannot show to `remarks`."""
        from unilab.base import config_materialization, registry

        if not {"env", "training"} <= run.config.keys():
            raise Sim2SimError("the run saved no config of UniLab's")
        cfg = registry.materialize_env_config(run.config["training"]["task_name"])
        saved = {key: value for key, value in run.config["env"].items() if key not in (*SPARE_LACKS, "reset_owners")}
        config_materialization.apply_cfg_overrides(cfg, saved)
        if not _functions(cfg) <= _functions(self.env.cfg):  # A saved file does not choose what code runs.
            raise Sim2SimError("it observes with functions that this env does not use")
        if Path(cfg.scene.model_file).resolve() == Path(self.env.cfg.scene.model_file).resolve():
            remarks.append(
                Finding("body.file", "unchecked", "an edit to the run's own model since training is not seen")
            )
        return _spare(cfg, run.config["training"]["sim_backend"])

    def swap_risk(self, run: Run) -> list[Finding]:
        """Say that joints may be swapped if a run with no twin crosses to or from Motrix."""
        backends = {get(run.config, ("training", "sim_backend")), self.env.backend.backend_type}
        reason = "UniLab observes joints in actuator order only on Motrix, so this policy may see them swapped"
        return [Finding("terms.*.joints", "unchecked", reason)] if len(backends) > 1 and "motrix" in backends else []

    def observe(self, root: Any, velocity: Any, angles: Any, speeds: Any) -> Any:
        backend, joints = self.env.backend, self.robot.joint_names
        qpos = angles.new_tensor(backend.get_default_qpos()).reshape(1, -1)
        qvel = angles.new_zeros(1, backend.get_public_state_widths().nv)
        if qpos.shape != qvel.shape:  # A floating base has more positions than speeds.
            base = backend.get_root_state_layout(self.robot.root_body_name)
            qpos[:, base.qpos_indices], qvel[:, base.qvel_indices] = root, velocity
        qpos[:, backend.get_joint_state_qpos_indices(joints)] = angles
        qvel[:, backend.get_joint_state_qvel_indices(joints)] = speeds
        backend.set_state_tensor(angles.new_zeros(1).long(), qpos, qvel)
        self.env.observation_manager.reset()
        return self.env.update_state(self.env.state).obs["obs"]

    def targets(self) -> Mapping[str, float]:
        return dict(zip(self.env.backend.get_actuator_joint_names(), self.env._control[0].tolist(), strict=True))


def _functions(cfg: Any) -> set[object]:
    return {term.func for term in cfg.observations[cfg.policy_observation_group].terms.values() if term}


def _spare(cfg: Any, backend: str) -> UniLabEnv:
    from unilab import envs, managers

    if backend not in _SPARE_BACKENDS:
        raise Sim2SimError(f"a second env is built only on {', '.join(_SPARE_BACKENDS)}, and this is {backend}")
    vars(cfg).update(
        {name: {} for name in (*SPARE_LACKS, "reset_owners")}, critic_observation_group=None, cpu_ids=None, seed=0
    )
    # UniLab reads the base's state only if a reward or a termination needs it, and its commands rely on that.
    cfg.terminations = {"base": managers.TerminationTermCfg(func=envs.mdp.nan_detection)}
    cfg.observations = {cfg.policy_observation_group: cfg.observations[cfg.policy_observation_group]}
    cfg.observations[cfg.policy_observation_group].enable_corruption = False
    return UniLabEnv(envs.make_manager_based_rl_env(cfg, 1, backend))
