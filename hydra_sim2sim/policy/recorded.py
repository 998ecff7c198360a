"""What `record_interface` and `record_dimensions` stored in a run, as a `PolicySpec`."""

from dataclasses import replace

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.plain import KEYS, from_plain
from hydra_sim2sim.policy.spec import PolicySpec, policy_group
from hydra_sim2sim.runs import Run
from hydra_sim2sim.runs.readers import sidecar

_UNRELIABLE_IN_FORMAT_1 = frozenset({"kp", "kd", "force_limits"})
"""The release that wrote format 1 misread these for some kinds of actuator, and its records do not say for which."""


def recorded_spec(run: Run) -> PolicySpec | None:
    """Read what a run recorded of its live env, or give None if it recorded nothing.

    Raises:
        Sim2SimError: The record is damaged.
    """
    if not run.interface and not run.dimensions:
        return None
    groups = run.dimensions.get("obs_groups_spec")
    inputs = groups.get(policy_group(list(groups))) if isinstance(groups, dict) else None
    widths = {"input_width": inputs, "output_width": run.dimensions.get("action_dim")}
    document = {name: width for name, width in widths.items() if isinstance(width, int) and width > 0}
    try:
        spec = from_plain(document | {name: value for name, value in run.interface.items() if name in KEYS})
    except Sim2SimError as error:
        raise sidecar.damaged(run.file, f"in its interface, {str(error).rstrip('.')}") from None
    assumed = _UNRELIABLE_IN_FORMAT_1 if run.format == 1 else frozenset()
    return replace(spec, from_training=True, assumed=assumed)
