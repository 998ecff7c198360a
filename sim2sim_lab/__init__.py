"""Train a walking policy in one engine and play it in another: the reference application of hydra-sim2sim."""

from pathlib import Path

CONF = Path(__file__).with_name("conf")
