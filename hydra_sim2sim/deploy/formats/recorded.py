"""A run's `run_config.json`: the interface that it recorded, and what its config states if UniLab trained it."""

from dataclasses import replace

from hydra_sim2sim.deploy.formats import unilab
from hydra_sim2sim.deploy.merging import merge
from hydra_sim2sim.deploy.reading import Reading
from hydra_sim2sim.policy.recorded import recorded_spec
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import short


def read(run: Run) -> list[Reading]:
    """Read what a run's own config file says of its policy, if anything. What was recorded from the live env wins."""
    if run.file is None:
        return []
    name, recorded = short(run.file), recorded_spec(run)
    specs = [unilab.describe(run.config, name)] if unilab.recognises(run.config) else []
    specs += [replace(recorded, format="recorded run")] if recorded else []
    specs = [merge(specs)] if specs[1:] else specs
    return [Reading(run.file, replace(spec, places={"": name})) for spec in specs]
