"""Write a run's policy as `exported/policy.onnx`, `policy.yaml` and, if it can hold it, `params/deploy.yaml`."""

import json
import logging
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from omegaconf import DictConfig

from hydra_sim2sim.deploy import to_yaml
from hydra_sim2sim.deploy.formats.onnx_metadata import OWN_KEY
from hydra_sim2sim.policy.plain import from_plain
from hydra_sim2sim.runs import open_run
from sim2sim_lab.checkpoints import find_checkpoint
from sim2sim_lab.checks import checked_policy
from sim2sim_lab.env import Env
from sim2sim_lab.errors import LabError
from sim2sim_lab.export.deploy_yaml import deploy_yaml, obstacles
from sim2sim_lab.trainers import load_actor
from sim2sim_player.control.networks import Network

FILES = ("exported/policy.onnx", "policy.yaml", "params/deploy.yaml")
OPSET = 18

log = logging.getLogger(__name__)


def export(source: Path, out: Path, model_file: str | None = None) -> list[Path]:
    """Rebuild a run's env, hold it and the ONNX to the run's record, and only then write the bundle.

    Args:
        source: A run's folder, or one of its checkpoints.
        out: The bundle's folder. No file in it is overwritten.
        model_file: The run's robot model, if it has moved.

    Returns:
        The files that were written.
    """
    network_file, policy_file, unitree_file = files = [out / name for name in FILES]
    if taken := [str(file) for file in files if file.exists() or file.is_symlink()]:
        raise LabError(f"Nothing was written, since {' and '.join(taken)} would be overwritten. Give another folder.")
    run = open_run(source)
    if not (run.probes.get("policies") and {"algo", "env", "sim_backend"} <= run.config.keys()):
        raise LabError(f"{source} is not a run of sim2sim-train with its run_config.json and a recorded checkpoint.")
    cfg, checkpoint = DictConfig(run.config), find_checkpoint(source)
    cfg.env.scene.model_file = model_file or cfg.env.scene.model_file

    with closing(Env(cfg, num_envs=1, training=False)) as env, TemporaryDirectory() as scratch:
        interface = env.interface() | {"normalizer": cfg.algo.obs_normalization}
        model = _to_onnx(load_actor(checkpoint, cfg.algo, env).module, env.widths["actor"], json.dumps(interface))
        Path(scratch, "policy.onnx").write_bytes(model)
        network = Network(Path(scratch, "policy.onnx"))
        checked_policy(source, cfg, env, lambda: lambda obs: network(obs, [])[0])
    spec = replace(from_plain(interface), network=str(network_file), other_groups={})
    contents = {network_file: model, policy_file: to_yaml(spec, out).encode()}
    if reasons := obstacles(spec):
        log.warning("%s is not written. Unitree's runner cannot run this policy: %s.", FILES[2], "; ".join(reasons))
    else:
        motors = env.robot.actuated or env.robot.joints
        contents[unitree_file] = deploy_yaml(spec, motors, vars(env.settings.commands.ranges)).encode()
    _write_new(contents)
    return list(contents)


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
