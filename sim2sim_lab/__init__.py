"""Train a walking policy in one engine and play it in another: the reference application of hydra-sim2sim."""

from pathlib import Path

from omegaconf import OmegaConf

from sim2sim_lab.run_folder import hydra_subdir

CONF = Path(__file__).with_name("conf")

OmegaConf.register_new_resolver("lab.hydra_subdir", hydra_subdir, replace=True)  # conf/config.yaml calls it
