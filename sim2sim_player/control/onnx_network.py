"""Read an ONNX network. Most are exported for a batch of 1, so a copy gets a free first axis."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from hydra_sim2sim.deploy.graph import read_model
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short
from sim2sim_player.control.networks import Exported, Forward, Memory

_CLIP_FRAME = "time_step"
"""The input with which BeyondMimic's and mjlab's exports look up their clip. The action does not depend on it."""


def read(path: Path) -> Exported:
    """Open a network whose first input is the observation, and whose first output is the action.

    A further input is memory if a further output has its shape, and they pair up in order.
    """
    model = read_model(path)
    try:
        original = _session(model, path)
    except Exception as error:  # onnxruntime's errors share no base class.
        raise Sim2SimError(f"onnxruntime cannot load {short(path)}: {error}") from None
    (obs, *inputs), (action, *outputs) = original.get_inputs(), original.get_outputs()
    pairs: dict[str, str] = {}
    constants = {}
    for each in inputs:
        fitting = [output for output in outputs if _shape(output) == _shape(each) and output.name not in pairs.values()]
        if each.name == _CLIP_FRAME:
            constants[each.name] = np.zeros(_shape(each), np.float32)
        elif fitting and len(each.shape) > 1:
            pairs[each.name] = fitting[0].name
        else:
            raise Sim2SimError(
                f"{short(path)} has a second input, {each.name} {each.shape}, that is no memory. The player gives one "
                "observation: export the network with one, or pass play() a function that calls it."
            )
    row_shape = _shape(obs)[1:]

    def forward_of(session: Any) -> Forward:
        def forward(batch: np.ndarray, memory: Memory) -> tuple[np.ndarray, Memory]:
            feed = {obs.name: batch.reshape(-1, *row_shape), **dict(zip(pairs, memory, strict=True))}
            result, *memory = session().run([action.name, *pairs.values()], feed | constants)
            return result.reshape(len(batch), -1), memory

        return forward

    @cache
    def batched() -> Any:
        for value in model.graph.input:
            if value.name == obs.name or value.name in pairs:
                value.type.tensor_type.shape.dim[0 if value.name == obs.name else -2].dim_param = "episodes"
        for value in model.graph.output:
            value.type.tensor_type.ClearField("shape")
        model.graph.ClearField("value_info")
        return _session(model, path)

    memory = [np.zeros(_shape(each), np.float32) for each in inputs if each.name in pairs]
    return Exported(forward_of(lambda: original), forward_of(batched), memory, math.prod(row_shape or _shape(obs)))


def _shape(value: Any) -> list[int]:
    return [size if isinstance(size, int) else 1 for size in value.shape]


def _session(model: Any, path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The other cores are the engine's, and a waiting thread of ours would spin.
    options.log_severity_level = 4
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
