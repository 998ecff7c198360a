"""Record a training run: its contract, and what only the live env and the policy can tell."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig

from hydra_sim2sim.checks import action_probes, foot_probes, probes
from hydra_sim2sim.checks.interface import as_dimensions
from hydra_sim2sim.checks.keywords import as_interface
from hydra_sim2sim.contract.rules import Contract
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.job.live_config import current_contract
from hydra_sim2sim.record import sidecar_files
from hydra_sim2sim.record.snapshot import new_document
from hydra_sim2sim.runs.readers import sidecar

_automatic: dict[Path, object] = {}
"""The sidecar that the plugin has just written, with the config object that stands for its job."""


class ExperimentTracker:
    """Writes `run_config.json` into `log_dir`. A value that an earlier job recorded there is never changed."""

    def __init__(self, log_dir: str | os.PathLike[str], cfg: Any, *, contract: Contract | None = None) -> None:
        self.log_dir = Path(log_dir).resolve()
        self.path: Path | None = None
        """The sidecar, once started."""
        self._cfg = cfg
        self._contract = contract or current_contract(cfg)
        self._document: dict[str, Any] = {}
        self._is_own = False

    def start(self) -> "ExperimentTracker":
        if self.path is not None:
            return self
        self._document = new_document(self._cfg, self._contract)
        job = HydraConfig.instance().cfg
        for file in [file for file, owner in _automatic.items() if owner is job and file.parent == self.log_dir]:
            del _automatic[file]
            file.unlink(missing_ok=True)  # The app may have changed its config since the job began, and it knows best.
        self.path, self._is_own = sidecar_files.place(self.log_dir, self._document, self._contract)
        return self

    def start_for_job(self) -> None:
        """Start on the running job's behalf, leaving the file for the app's own tracker to take over."""
        _automatic.clear()
        self.start()
        if self.path and self._is_own:
            _automatic[self.path] = HydraConfig.instance().cfg

    def record_dimensions(
        self, *, obs_groups_spec: Mapping[str, Any] | None = None, action_dim: int | None = None
    ) -> None:
        """Record each observation group's width and the action's, for `check_dimensions`."""
        self._record("contract_snapshot", as_dimensions(obs_groups_spec, action_dim))

    def record_interface(self, **interface: Any) -> None:
        """Record the policy's interface. It takes the same keywords as `check_interface`."""
        self._record("interface", as_interface(interface))

    def record_probes(self, states: Iterable[Any], observe: probes.Observe) -> None:
        """Record what the env observes, with noise off, in a few tilted and moving states.

        A state is any plain value that `observe` understands. Give joint angles relative to the default pose, so that
        an edited keyframe stays a warning.
        """
        earlier = self._stored().get("probes", {}).get("observations")
        if earlier and not self._is_own and not probes.observation_faults(earlier, observe, {}, probes.TOLERANCE):
            self._record("probes", {"observations": earlier})  # The folder's earlier checkpoints answer to these.
        else:
            self._record("probes", {"observations": probes.observed(states, observe), "policies": []})

    def record_action_probes(self, action_dim: int, drive: action_probes.Drive) -> None:
        """Record the joint targets that a few actions become.

        Give targets relative to the default pose, so that an edited keyframe stays a warning.
        """
        self._record("probes", {"actions": action_probes.driven(action_dim, drive)})

    def record_foot_probes(self, poses: Iterable[Any], locate_feet: foot_probes.LocateFeet) -> None:
        """Record where the feet are in a few bent poses. A pose is any plain value that `locate_feet` understands.

        Give absolute joint angles, so that an edited keyframe moves no foot.
        """
        self._record("probes", {"feet": foot_probes.located(poses, locate_feet)})

    def record_policy(self, checkpoint: str | os.PathLike[str], act: probes.Act) -> None:
        """Record what a checkpoint's deterministic policy does with the probes. Call it for every checkpoint."""
        stored = self._stored()
        if not stored.get("probes", {}).get("observations"):
            raise Sim2SimError("Call record_probes before record_policy: a policy is probed with those observations.")
        actions = probes.acted(stored["probes"]["observations"], act)
        stored["probes"].setdefault("policies", []).append({"checkpoint": Path(checkpoint).name, "actions": actions})
        sidecar_files.rewrite(self._file(), stored)

    def _file(self) -> Path:
        if self.path is None:
            raise Sim2SimError("Call start() on the ExperimentTracker before recording with it.")
        return self.path

    def _stored(self) -> dict[str, Any]:
        return sidecar.load(self._file())

    def _record(self, section: str, entries: dict[str, Any]) -> None:
        stored = self._stored()
        self._document.setdefault(section, {}).update(entries)
        earlier = stored.setdefault(section, {})
        changes = any(earlier.get(name, value) != value for name, value in entries.items())
        if not self._is_own and (changes or "format" not in stored):
            self.path, self._is_own = sidecar_files.place(self.log_dir, self._document, None)
        else:
            earlier.update(entries)
            sidecar_files.rewrite(self._file(), stored)
