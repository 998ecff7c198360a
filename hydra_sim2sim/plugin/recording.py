"""Write a sidecar for each job of an app that uses us, with no change to the app."""

import logging
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.tree.search_path import Tree
from hydra_sim2sim.tree.task_folders import Layout

log = logging.getLogger("hydra_sim2sim")


def record_job(config: DictConfig) -> None:
    hydra = config.hydra
    tree = Tree.of_job(hydra)
    is_layered = bool(tree.settings_files()) or any(Layout(tree).task_folders())
    if not is_layered and not any("sim2sim" in node.keys() for node in (config, hydra)):  # noqa: SIM118
        return

    from hydra_sim2sim.job.options import Options
    from hydra_sim2sim.record.tracker import ExperimentTracker

    options = Options.of(config)
    if not (is_layered if options.record is None else options.record):
        return
    folder = Path(OmegaConf.select(hydra, "runtime.output_dir")).resolve()
    if hydra.output_subdir is None or folder == Path(hydra.runtime.cwd).resolve():
        if options.record:
            log.warning(
                "sim2sim: nothing recorded, since this job has no output folder of its own. "
                "Pass hydra.run.dir=DIR hydra.output_subdir=.hydra, or call ExperimentTracker."
            )
        return
    source = Path(options.source_run) if options.source_run else None
    if source and any(place.resolve() == folder for place in (source, *source.parents, *source.resolve().parents)):
        return  # A job that writes into the run that it plays must not make that run ambiguous.
    try:
        ExperimentTracker(folder, config).start_for_job()
    except (OSError, Sim2SimError) as error:
        log.warning("sim2sim: this job's contract was not recorded: %s", error)
