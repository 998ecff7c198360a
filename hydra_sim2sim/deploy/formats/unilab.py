"""The config of a UniLab run. Its env is laid out like mjlab's, and its pose and gains are in the model file."""

from dataclasses import replace

from hydra_sim2sim.deploy.document import Document
from hydra_sim2sim.deploy.formats.env_joints import UNILAB
from hydra_sim2sim.deploy.formats.env_yaml import EnvConfig
from hydra_sim2sim.deploy.reading import KnownJoints
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.values.keys import Value, get


def recognises(config: Value) -> bool:
    """Tell whether a composed config is UniLab's."""
    return bool(get(config, ("training", "sim_backend")) and get(config, ("algo", "algo_log_name")))


def describe(config: Value, place: str) -> PolicySpec:
    """Read a whole composed config as a spec.

    Args:
        config: Plain data, with `env` and `algo` at its top.
        place: What findings call it.
    """
    env, algo = (Document(config.get(name) or {}, place) for name in ("env", "algo"))
    spec = EnvConfig(env, algo, UNILAB).spec(KnownJoints())
    if get(config, ("training", "sim_backend")) in (None, "mujoco"):
        return spec
    # Another backend may observe the joints in another order than the config's. Motrix takes the model's actuators'.
    terms = tuple(replace(term, unordered=(term.joints,)) if term.joints else term for term in spec.terms or ())
    return replace(spec, terms=terms or None)
