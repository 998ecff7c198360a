"""A run's `run_config.json`: the interface that it recorded, and what its config states if UniLab trained it."""

from dataclasses import replace

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.formats.env_joints import UNILAB
from hydra_sim2sim.deploy.formats.env_yaml import EnvConfig
from hydra_sim2sim.deploy.merging import merge
from hydra_sim2sim.deploy.reading import KnownJoints, Reading
from hydra_sim2sim.policy.recorded import recorded_spec
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.runs import Run
from hydra_sim2sim.text import short
from hydra_sim2sim.values.keys import Value, get

_BACKEND = ("training", "sim_backend")


def read(run: Run) -> list[Reading]:
    """Read what a run's own config file says of its policy, if anything. What was recorded from the live env wins."""
    if run.file is None:
        return []
    name, recorded = short(run.file), recorded_spec(run)
    is_unilabs = get(run.config, _BACKEND) and get(run.config, ("algo", "algo_log_name"))
    specs = [_unilab(run.config, name)] if is_unilabs else []
    specs += [replace(recorded, format="recorded run")] if recorded else []
    specs = [merge(specs)] if len(specs) > 1 else specs
    return [Reading(run.file, replace(spec, places={"": name})) for spec in specs]


def _unilab(config: Value, place: str) -> PolicySpec:
    """UniLab's env is laid out like mjlab's. Its pose and gains are in the model file."""
    env, algo = (Document(config.get(name) or {}, place) for name in ("env", "algo"))
    spec = EnvConfig(env, algo, UNILAB).spec(KnownJoints())
    if get(config, _BACKEND) == "mujoco":
        return spec
    # Another backend may observe the joints in another order than the config's. Motrix takes the model's actuators'.
    terms = tuple(replace(term, unordered=(term.joints,)) if term.joints else term for term in spec.terms or ())
    return replace(spec, terms=terms or None)
