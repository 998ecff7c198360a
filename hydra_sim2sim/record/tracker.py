"""Record a training run: its contract, and what only the live env and the policy can tell."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from hydra_sim2sim.checks import action_probes, foot_probes, probes
from hydra_sim2sim.checks.interface import as_dimensions, as_interface
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.record.hydra_job import record_for_tracker, records
from hydra_sim2sim.record.job_record import JobRecord
from hydra_sim2sim.record.snapshot import new_document
from hydra_sim2sim.runs.readers import sidecar
from hydra_sim2sim.values.keys import Value, get


class ExperimentTracker:
    """Record a training in `log_dir`, as `run_config.json` or, if another job has that name, `run_config.1.json`.

    Start it before the first checkpoint is saved. Used in a `with` block, it starts and closes itself; if the block
    raises before anything is saved, its record is removed. Each process of a distributed training may have its own.

    Args:
        log_dir: The folder that the checkpoints go to.
        cfg: The whole config, unresolved, so that what comes from the environment stays out of the record.
        contract: The lists to apply. The default is those of the running app.
    """

    def __init__(self, log_dir: str | os.PathLike[str], cfg: Value, *, contract: Contract | None = None) -> None:
        self.log_dir = Path(log_dir).resolve()
        self._cfg = cfg
        self._contract = contract or Options.of(cfg).contract_in_force()
        self._record_of_job: JobRecord | None = None

    @property
    def path(self) -> Path | None:
        """The record's file, once started."""
        return self._record_of_job.file if self._record_of_job else None

    def start(self) -> "ExperimentTracker":
        """Write the config, and list the files that are already in the folder. Return the tracker."""
        if self._record_of_job is None:
            self._record_of_job = record_for_tracker(self.log_dir, new_document(self._cfg, self._contract))
        return self

    def close(self) -> None:
        """List the files that this job wrote. The end of a recorded Hydra job, or of the process, does so too."""
        self._started().close()

    def __enter__(self) -> "ExperimentTracker":
        return self.start()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._started().close(failed=error_type is not None)

    def record_dimensions(
        self, *, obs_groups_spec: Mapping[str, Value] | None = None, action_dim: int | None = None
    ) -> None:
        """Record each observation group's width and the action's, for `check_dimensions`."""
        self._started().update("contract_snapshot", as_dimensions(obs_groups_spec, action_dim))

    def record_interface(self, **interface: Value) -> None:
        """Record the policy's interface. It takes the same keywords as `check_interface`."""
        self._started().update("interface", as_interface(interface))

    def record_env(self, env: object) -> None:
        """Record all that a live UniLab, mjlab or Isaac Lab env shows of its interface, for `check_env`."""
        from hydra_sim2sim.envs.check import env_record

        agent = get(self._started().document, ("config", "agent"))
        for section, entries in env_record(env, agent).items():
            self._started().update(section, entries)

    def record_probes(self, states: Iterable[Value], observe: probes.Observe) -> None:
        """Record what the env observes, with noise off, in a few tilted and moving states.

        A state is any plain value that `observe` understands. Give joint angles relative to the default pose, so that
        an edited keyframe is reported once, as `default_pose`.
        """
        own, record = probes.observed(states, observe), self._started()
        run = sidecar.as_run(record.document, record.file)
        # Jobs that share their probes can have all their policies checked, as one run.
        jobs = (job for job in records(run.folder) if job.file != record.file and job.probes)
        earlier = next((job.probes for job in jobs if not run.differences(job, run.recorded_contract)), {})
        shared = earlier.get("observations")
        is_alike = shared and not probes.observes_otherwise(shared, observe)
        self._started().update("probes", {"observations": shared if is_alike else own})

    def record_action_probes(self, action_dim: int, drive: action_probes.Drive) -> None:
        """Record the joint targets that a few actions become.

        Give targets relative to the default pose, so that an edited keyframe is reported once, as `default_pose`.
        """
        self._started().update("probes", {"actions": action_probes.driven(action_dim, drive)})

    def record_foot_probes(self, poses: Iterable[Value], locate_feet: foot_probes.LocateFeet) -> None:
        """Record where the feet are in a few bent poses. A pose is any plain value that `locate_feet` understands.

        Give absolute joint angles, so that an edited keyframe moves no foot.
        """
        self._started().update("probes", {"feet": foot_probes.located(poses, locate_feet)})

    def record_policy(self, checkpoint: str | os.PathLike[str], act: probes.Act) -> None:
        """Record what a checkpoint's deterministic policy does with the probes. Call it for every checkpoint."""
        observations = get(self._started().document, ("probes", "observations"))
        if not observations:
            raise Sim2SimError("Call record_probes before record_policy: a policy is probed with those observations.")
        self._started().add_policy({"checkpoint": Path(checkpoint).name, "actions": probes.acted(observations, act)})

    def _started(self) -> JobRecord:
        if self._record_of_job is None:
            raise Sim2SimError("Call start() on the ExperimentTracker before recording with it.")
        return self._record_of_job
