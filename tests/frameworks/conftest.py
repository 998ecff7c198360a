"""These tests need a framework installed, so only `make test-frameworks` runs them, each file in a venv of its own."""

import os

os.environ.update(OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1", WANDB_MODE="disabled")
