"""Record a training run: its contract, and what only the live env and the policy can tell."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from hydra_sim2sim.checks import action_probes, foot_probes, probes
from hydra_sim2sim.checks.interface import as_dimensions
from hydra_sim2sim.checks.keywords import as_interface
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.live_config import current_contract
from hydra_sim2sim.job.options import Options
from hydra_sim2sim.record.job_record import JobRecord
from hydra_sim2sim.record.run_folder import RunFolder
from hydra_sim2sim.record.snapshot import new_document
from hydra_sim2sim.values.keys import Value


class ExperimentTracker:
    """Writes `run_config.json` into `log_dir`. A value that another job recorded there is never changed.

    Used in a `with` block, it starts and closes itself. If the block raises before any checkpoint is saved, a sidecar
    that this job created is removed.
    """

    def __init__(self, log_dir: str | os.PathLike[str], cfg: Value, *, contract: Contract | None = None) -> None:
        self.log_dir = Path(log_dir).resolve()
        self._cfg = cfg
        self._contract = contract or current_contract(cfg)
        self._job: JobRecord | None = None

    @property
    def path(self) -> Path | None:
        """The sidecar, once started."""
        return self._job.file if self._job else None

    def start(self) -> "ExperimentTracker":
        if self._job is None:
            document, folder = new_document(self._cfg, self._contract), RunFolder(self.log_dir)
            since = _start_of_job_in(self.log_dir)
            if since is None:
                folder.keep_hydra_files()  # They describe the checkpoints that are there already.
            plays_here = folder.is_source(Options.of(self._cfg).source_run)
            job = JobRecord(self.log_dir, document, automatic=False, plays_here=plays_here, since=since)
            job.open()
            self._job = job
        return self

    def close(self) -> None:
        """Note which checkpoints this job wrote. Until then, every new checkpoint in the folder counts as its own."""
        self._started().close()

    def __enter__(self) -> "ExperimentTracker":
        return self.start()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._started().close(failed=error_type is not None)

    def record_dimensions(
        self, *, obs_groups_spec: Mapping[str, Value] | None = None, action_dim: int | None = None
    ) -> None:
        """Record each observation group's width and the action's, for `check_dimensions`."""
        self._record("contract_snapshot", as_dimensions(obs_groups_spec, action_dim))

    def record_interface(self, **interface: Value) -> None:
        """Record the policy's interface. It takes the same keywords as `check_interface`."""
        self._record("interface", as_interface(interface))

    def record_probes(self, states: Iterable[Value], observe: probes.Observe) -> None:
        """Record what the env observes, with noise off, in a few tilted and moving states.

        A state is any plain value that `observe` understands. Give joint angles relative to the default pose, so that
        an edited keyframe stays a warning.
        """
        own = probes.observed(states, observe)
        if earlier := self._started().offer("probes", "observations", own):
            # Another job's checkpoints were probed with these, and all of a run's must answer to the same.
            differs = probes.observation_faults(earlier, observe, {}, probes.TOLERANCE)
            self._record("probes", {"observations": own if differs else earlier})

    def record_action_probes(self, action_dim: int, drive: action_probes.Drive) -> None:
        """Record the joint targets that a few actions become.

        Give targets relative to the default pose, so that an edited keyframe stays a warning.
        """
        self._record("probes", {"actions": action_probes.driven(action_dim, drive)})

    def record_foot_probes(self, poses: Iterable[Value], locate_feet: foot_probes.LocateFeet) -> None:
        """Record where the feet are in a few bent poses. A pose is any plain value that `locate_feet` understands.

        Give absolute joint angles, so that an edited keyframe moves no foot.
        """
        self._record("probes", {"feet": foot_probes.located(poses, locate_feet)})

    def record_policy(self, checkpoint: str | os.PathLike[str], act: probes.Act) -> None:
        """Record what a checkpoint's deterministic policy does with the probes. Call it for every checkpoint."""
        observations = self._started().recorded("probes", "observations")
        if not observations:
            raise Sim2SimError("Call record_probes before record_policy: a policy is probed with those observations.")
        self._started().add_policy({"checkpoint": Path(checkpoint).name, "actions": probes.acted(observations, act)})

    def _record(self, section: str, entries: dict[str, Value]) -> None:
        self._started().update(section, entries)

    def _started(self) -> JobRecord:
        if self._job is None:
            raise Sim2SimError("Call start() on the ExperimentTracker before recording with it.")
        return self._job


def _start_of_job_in(folder: Path) -> int | None:
    """When the running Hydra job began, by the file system's clock, if this is its output folder."""
    hydra: Value = HydraConfig.get() if HydraConfig.initialized() else OmegaConf.create()
    output_dir, subdir = (OmegaConf.select(hydra, key) for key in ("runtime.output_dir", "output_subdir"))
    if not (output_dir and subdir) or RunFolder(Path(output_dir).resolve()).path != RunFolder(folder).path:
        return None
    saved = Path(output_dir, subdir, "config.yaml")
    return saved.stat().st_mtime_ns if saved.exists() else None
