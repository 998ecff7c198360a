"""Write a run's policy as a deploy bundle: `exported/policy.onnx` and `params/deploy.yaml`."""

import json
import logging
import warnings
from contextlib import closing
from pathlib import Path

import torch
import yaml
from omegaconf import DictConfig

from hydra_sim2sim.deploy.readers.onnx_policy import OWN_KEY
from hydra_sim2sim.runs import open_run
from sim2sim_lab.bundles.deploy_yaml import deploy_yaml
from sim2sim_lab.bundles.onnx_policy import OnnxPolicy
from sim2sim_lab.checkpoints import find_checkpoint, reading
from sim2sim_lab.checks import checked_policy
from sim2sim_lab.env import Env
from sim2sim_lab.errors import EnvConfigError, LabError
from sim2sim_lab.robots import find_model
from sim2sim_lab.trainers import trainer_class

FILES = ("exported/policy.onnx", "params/deploy.yaml")
OPSET = 18


def export(source: Path, out: Path, model_file: str | None = None) -> list[Path]:
    """Rebuild the run's env, hold it and the ONNX to the run's record, and only then write. Returns the files."""
    policy_file, yaml_file = files = [out / name for name in FILES]
    if taken := [str(file) for file in files if file.exists() or file.is_symlink()]:
        raise LabError(f"Nothing was written, since {' and '.join(taken)} would be overwritten. Give another folder.")
    run = open_run(source)
    if not (run.probes.get("policies") and {"algo", "env", "sim_backend"} <= run.config.keys()):
        raise LabError(f"{source} is not a run of sim2sim-train with its run_config.json and a recorded checkpoint.")
    cfg, checkpoint = DictConfig(run.config), find_checkpoint(source)
    cfg.env.scene.model_file = model_file or cfg.env.scene.model_file
    try:
        find_model(cfg.env.scene.model_file)
    except EnvConfigError as error:
        raise LabError(f"{error} If the run's model has moved, give it as --model-file.") from None
    trainer = trainer_class(cfg.algo.name)

    with closing(Env(cfg, num_envs=1, training=False)) as env:
        widths = env.obs_groups_spec["actor"], env.action_dim
        with reading(checkpoint, cfg.algo.name):
            network = trainer.load_network(checkpoint, cfg.algo, *widths)
        model = _to_onnx(network, widths[0], json.dumps(env.interface()))
        checked_policy(source, cfg, env, lambda: OnnxPolicy(model, *widths))
        text = yaml.safe_dump(deploy_yaml(env), sort_keys=False, default_flow_style=None, width=120)
    _write_new({policy_file: model, yaml_file: text.encode()})
    return files


def _to_onnx(network: torch.nn.Module, obs_dim: int, interface: str) -> bytes:
    """Unitree's runner looks the input and the output up by these names, and needs a fixed batch of 1."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It warns that torchvision is not installed.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            network,
            (torch.zeros(1, obs_dim),),
            input_names=["obs"],
            output_names=["actions"],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with the paths of this installation
    model.metadata_props.add(key=OWN_KEY, value=interface)
    return model.SerializeToString()


def _write_new(contents: dict[Path, bytes]) -> None:
    """Write all of the files or none."""
    written = []
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(content)
    except OSError as error:
        for path in written:
            path.unlink()
        raise LabError(f"Cannot write {error.filename or path}: {error.strerror}.") from error
