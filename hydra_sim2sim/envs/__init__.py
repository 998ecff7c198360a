"""Check and record a live env of UniLab, mjlab or Isaac Lab, with one call each."""

from hydra_sim2sim.envs.check import check_env, compare_env, env_record

__all__ = ["check_env", "compare_env", "env_record"]
