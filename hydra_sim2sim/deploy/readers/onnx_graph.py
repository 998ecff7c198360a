from hydra_sim2sim.deploy.graph import read_model as _parse

__all__ = ["_parse"]
