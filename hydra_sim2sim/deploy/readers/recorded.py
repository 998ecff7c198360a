"""The interface and the widths in a run's `run_config.json`."""

from dataclasses import replace
from pathlib import Path

from hydra_sim2sim.checks.description import policy_group
from hydra_sim2sim.checks.interface import recorded_interface
from hydra_sim2sim.checks.keywords import described
from hydra_sim2sim.deploy.description import Description
from hydra_sim2sim.runs import open_run


def read(path: Path) -> Description:
    run = open_run(path)
    interface = described(recorded_interface(run))
    groups, outputs = run.dimensions.get("obs_groups_spec"), run.dimensions.get("action_dim")
    inputs = groups.get(policy_group(list(groups))) if isinstance(groups, dict) else None
    if not isinstance(inputs, int):
        inputs = sum(term.total_width or 0 for term in interface.terms) or None
    outputs = outputs if isinstance(outputs, int) else None
    return Description(path, "recorded run", replace(interface, input_width=inputs, output_width=outputs), True)
