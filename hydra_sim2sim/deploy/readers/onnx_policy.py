from hydra_sim2sim.deploy.formats.onnx_metadata import OWN_KEY

__all__ = ["OWN_KEY"]
