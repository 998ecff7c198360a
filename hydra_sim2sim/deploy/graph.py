"""What an ONNX file's graph does besides its layers. It is never run, and external weights are never opened."""

import contextlib
import functools
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import machinery, util
from itertools import cycle
from pathlib import Path
from typing import Any

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import UNCLIPPED, Range
from hydra_sim2sim.text import short

MAX_BYTES = 2**31
"""Protobuf's own limit."""

_COPY_AGAIN = "Export or copy it again."
_OBSERVATIONS, _ACTIONS = ("obs", "actor_obs", "policy"), ("actions", "action")
_MAX_ACTIONS = 10_000
_BOUNDS = {"Clip": ("min", "max"), "Max": ("min",), "Min": ("max",)}
_RECURRENT = {"LSTM", "GRU", "RNN"}
_LAYERS = {"Gemm", "MatMul", *_RECURRENT}
_SHAPES = {"Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice", "Split"}
_MOVES = {*_SHAPES, "Concat", "Clip"}


@dataclass(frozen=True)
class Graph:
    """A network.

    Attributes:
        inputs: The width of each input, by name.
        input_width: The observation's width. A network may also take a recurrent state or a time step.
        output_width: The action's width.
        action_comes_first: Whether the action is the first output.
        fixed_batch: Whether every axis of every input has a fixed size.
        normalizer: Whether the observation is shifted and scaled before the first layer. None if that is unclear.
        clips: The bounds that it puts on each number of the action.
        trailing: The types of the other nodes that change the action after the last layer, in order.
        forgetful: The types of its recurrent nodes that take one step, always from the same state.
        metadata: Its metadata entries.
    """

    inputs: dict[str, int | None]
    input_width: int | None
    output_width: int | None
    action_comes_first: bool
    fixed_batch: bool
    normalizer: bool | None
    clips: tuple[Range, ...]
    trailing: list[str]
    forgetful: list[str]
    metadata: dict[str, str]


def read_graph(path: Path) -> Graph:
    """Read an ONNX file.

    Raises:
        Sim2SimError: It or its external weights are missing or damaged, or onnx is not installed.
    """
    model = read_model(path)
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {node.output[0]: a.t for node in graph.node if node.op_type == "Constant" for a in node.attribute}
    for tensor in constants.values():
        if tensor.data_location == tensor.EXTERNAL:
            _check_external(path, {entry.key: entry.value for entry in tensor.external_data})
    inputs = {value.name: _shape(value) for value in graph.input if value.name not in constants}
    outputs = {value.name: _shape(value) for value in graph.output}
    observation = next((name for name in (*_OBSERVATIONS, *inputs) if name in inputs), "")
    action = next(name for name in (*_ACTIONS, *outputs) if name in outputs)
    clips, trailing = _ending(graph, constants, action, min(_width(outputs[action]) or 0, _MAX_ACTIONS))
    return Graph(
        {name: _width(shape) for name, shape in inputs.items()},
        _width(inputs.get(observation, [])),
        _width(outputs[action]),
        action_comes_first=action == next(iter(outputs)),
        fixed_batch=all(map(all, inputs.values())),
        normalizer=_normalizes(graph, constants, observation),
        clips=clips,
        trailing=trailing,
        forgetful=list(_forgetful(model, set(inputs))),
        metadata={entry.key: entry.value for entry in model.metadata_props if isinstance(entry.value, str)},
    )


def read_model(path: Path) -> Any:
    """Parse an ONNX file as a `ModelProto`, without its external weights.

    Raises:
        Sim2SimError: It is missing or damaged, or onnx is not installed.
    """
    try:
        if not 0 < (size := path.stat().st_size) < MAX_BYTES:
            raise Sim2SimError(f"Cannot read {short(path)}: it is {'over 2 GB' if size else 'empty'}. {_COPY_AGAIN}")
        content = path.read_bytes()
    except OSError as error:
        raise Sim2SimError(f"Cannot read {short(path)}: {error.strerror}.") from None
    if content.startswith(b"version https://git-lfs"):
        raise Sim2SimError(f"Cannot read {short(path)}: it is a Git LFS pointer. Run `git lfs pull`.")
    if (schema := _schema()) is None:
        raise Sim2SimError(f"Cannot read {short(path)} without the onnx package: pip install 'hydra-sim2sim[deploy]'")
    from google.protobuf.message import DecodeError

    with contextlib.suppress(DecodeError):
        model = schema.ModelProto.FromString(content)
        if model.graph.input and model.graph.output and model.opset_import:  # The opset is written after the graph.
            return model
    raise Sim2SimError(f"Cannot read {short(path)}: it is truncated, or is no ONNX model. {_COPY_AGAIN}")


@functools.cache
def _schema() -> Any:
    """Load onnx's protobuf classes alone. `import onnx` takes twice as long as all the rest of a check."""
    package = util.find_spec("onnx")
    spec = package and machinery.PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    if not spec or not spec.loader:
        return None
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _shape(value: Any) -> list[int]:
    """The size of each axis, or 0 where it is not fixed."""
    return [max(axis.dim_value, 0) for axis in value.type.tensor_type.shape.dim]


def _width(shape: list[int]) -> int | None:
    """Numbers for one env. The first of several axes is the batch."""
    return math.prod(shape[1:] or shape or [0]) or None


def _numbers(tensor: Any) -> list[float]:
    """The numbers of a float32 constant, or none if it is something else or lies in another file."""
    if tensor is None or tensor.data_type != tensor.FLOAT:
        return []
    return [*tensor.float_data, *array("f", tensor.raw_data[: len(tensor.raw_data) // 4 * 4])]


def _normalizes(graph: Any, constants: dict[str, Any], observation: str) -> bool | None:
    """Look at the operations between the observation and the first layers. Subtracting a mean of zero is none."""
    reached, operations = {observation}, set()
    for node in graph.node:
        if node.op_type not in (*_LAYERS, "Shape") and reached.intersection(node.input):
            reached.update(node.output)
            is_idle = node.op_type == "Sub" and set(_numbers(constants.get(node.input[-1]))) == {0}
            operations |= set() if is_idle else {node.op_type}
    if operations <= _MOVES:
        return False
    is_affine = operations & {"Sub", "Add"} and operations & {"Div", "Mul"}
    is_alone = operations <= {*_MOVES, "Sub", "Add", "Div", "Mul", "BatchNormalization"}
    return True if is_alone and (is_affine or "BatchNormalization" in operations) else None


def _ending(graph: Any, constants: dict[str, Any], action: str, width: int) -> tuple[tuple[Range, ...], list[str]]:
    """Follow the action back to the last layer. Give its clips, and the nodes whose effect is not understood.

    A clip by joint is exported as `Min` and `Max`, a bias as an `Add` after `MatMul`, and a mean as one `Gather`ed row.
    """
    clips, unknown = [UNCLIPPED] * width, list[str]()
    products = {name for node in graph.node if node.op_type == "MatMul" for name in node.output}
    for node in reversed(graph.node):
        if action not in node.output or node.op_type in _LAYERS:
            continue
        action = next((name for name in node.input if name not in constants), "")
        fixed = [constants[name] for name in node.input if name in constants]
        bounds = {each.name: [each.f] for each in node.attribute}  # Before opset 11.
        operands = zip(_BOUNDS.get(node.op_type, ()), node.input[1:], strict=False)
        bounds |= {bound: _numbers(constants.get(name)) for bound, name in operands if name}
        is_idle = fixed and {"Add": action in products, "Gather": not fixed[0].dims}.get(node.op_type)
        if node.op_type in _BOUNDS and all(bounds.values()) and not unknown:
            rows = zip(clips, cycle(bounds.get("min", [-math.inf])), cycle(bounds.get("max", [math.inf])))
            clips = [(max(own[0], low), min(own[1], high)) for own, low, high in rows]
        elif node.op_type not in _SHAPES and not is_idle:
            unknown.insert(0, node.op_type)
    return tuple(clips), unknown


def _forgetful(model: Any, inputs: set[str]) -> Iterator[str]:
    """One that runs over a window of several frames needs no memory between calls, and is left out."""
    varying = set(inputs)
    for node in model.graph.node:
        if node.op_type in _RECURRENT and not varying.intersection(node.input[5:6]):
            from onnx import shape_inference

            graph = shape_inference.infer_shapes(model.SerializeToString(), data_prop=True).graph
            shapes = {value.name: _shape(value) for value in (*graph.input, *graph.value_info)}
            if max(shapes.get(node.input[0], [])[:2], default=1) <= 1:
                yield node.op_type
        if node.op_type != "Shape" and varying.intersection(node.input):
            varying.update(filter(None, node.output))


def _check_external(path: Path, entry: dict[str, str]) -> None:
    data = path.parent / str(entry.get("location", ""))
    if not any(data.resolve().is_relative_to(home) for home in (path.parent.resolve(), path.resolve().parent)):
        raise Sim2SimError(f"{short(path)} keeps its weights outside its own folder. Put {data.name} itself beside it.")
    if not data.is_file():
        raise Sim2SimError(f"{short(path)} keeps its weights in {short(data)}, which is missing. Copy that file too.")
    end = sum(int(number) for key in ("offset", "length") if (number := str(entry.get(key, ""))).isdecimal())
    if data.stat().st_size < end:
        raise Sim2SimError(f"{short(data)} is truncated: {short(path)} has weights beyond its end. {_COPY_AGAIN}")
