"""Isaac Lab's `params/env.yaml` and `params/agent.yaml`, which become `env` and `agent`."""

from pathlib import Path

from hydra_sim2sim.runs.run import Run, follow
from hydra_sim2sim.values.documents import read_mapping

PARTS = ("env", "agent")


def find(folder: Path) -> list[Path]:
    return [file for part in PARTS for file in folder.glob(f"params/{part}.yaml")][:1]


def read(file: Path) -> Run:
    files = {part: file.with_name(f"{part}.yaml") for part in PARTS}
    config = {part: read_mapping(path) for part, path in files.items() if path.exists()}
    return Run(file.parent.parent, file.parent, follow(config, file))
