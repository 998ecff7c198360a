from hydra_sim2sim.deploy.formats.unitree import TERM_KEYS

__all__ = ["TERM_KEYS"]
