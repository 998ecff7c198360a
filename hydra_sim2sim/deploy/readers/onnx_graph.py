"""An ONNX file's widths and metadata. Its weights are never decoded, and external ones never opened."""

import functools
import importlib.machinery
import importlib.util
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import short

MAX_BYTES = 2**31
"""Protobuf's own limit."""

_COPY_AGAIN = "Export or copy it again."


@dataclass(frozen=True)
class Graph:
    inputs: dict[str, int | None]
    outputs: dict[str, int | None]
    metadata: dict[str, str]


def read_graph(path: Path) -> Graph:
    model = _parse(path)
    weights = {tensor.name for tensor in model.graph.initializer}
    for tensor in _tensors(model):
        if tensor.data_location == tensor.EXTERNAL:
            _check_external(path, {entry.key: entry.value for entry in tensor.external_data})
    return Graph(
        {value.name: _width(value) for value in model.graph.input if value.name not in weights},
        {value.name: _width(value) for value in model.graph.output},
        {entry.key: entry.value for entry in model.metadata_props if isinstance(entry.value, str)},
    )


def _parse(path: Path) -> Any:
    try:
        size = path.stat().st_size
        if not 0 < size < MAX_BYTES:
            raise Sim2SimError(f"Cannot read {short(path)}: it is {'over 2 GB' if size else 'empty'}. {_COPY_AGAIN}")
        content = path.read_bytes()
    except OSError as error:
        raise Sim2SimError(f"Cannot read {short(path)}: {error.strerror}.") from None
    if content.startswith(b"version https://git-lfs"):
        raise Sim2SimError(f"Cannot read {short(path)}: it is a Git LFS pointer. Run `git lfs pull`.")
    if (schema := _schema()) is None:
        raise Sim2SimError(f"Cannot read {short(path)} without the onnx package: pip install 'hydra-sim2sim[deploy]'")
    from google.protobuf.message import DecodeError

    try:
        model = schema.ModelProto.FromString(content)
        if model.graph.input and model.graph.output and model.opset_import:  # The opset is written after the graph.
            return model
    except DecodeError:
        pass
    raise Sim2SimError(f"Cannot read {short(path)}: it is truncated, or is no ONNX model. {_COPY_AGAIN}")


@functools.cache
def _schema() -> Any:
    """onnx's protobuf classes alone. Importing the whole package takes three times as long as the rest of a check."""
    package = importlib.util.find_spec("onnx")
    folders = package.submodule_search_locations if package else None
    spec = importlib.machinery.PathFinder.find_spec("onnx.onnx_ml_pb2", folders) if folders else None
    if spec is None or spec.loader is None:
        return None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _tensors(message: Any) -> Iterator[Any]:
    """Every tensor of a model. Constants and subgraphs may hold weights too."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(child)


def _width(value: Any) -> int | None:
    """Numbers for one env. The first of several axes is the batch."""
    sizes = [axis.dim_value for axis in value.type.tensor_type.shape.dim]
    sizes = sizes[1:] or sizes
    return math.prod(sizes) if sizes and min(sizes) > 0 else None


def _check_external(path: Path, entry: dict[str, str]) -> None:
    location = str(entry.get("location", ""))
    if Path(location).is_absolute() or ".." in Path(location).parts:
        raise Sim2SimError(
            f"{short(path)} keeps its weights at {location!r}, outside its own folder. Export it with them beside it."
        )
    data = path.parent / location
    if not data.is_file():
        raise Sim2SimError(f"{short(path)} keeps its weights in {short(data)}, which is missing. Copy that file too.")
    if not any(data.resolve().is_relative_to(home) for home in (path.parent.resolve(), path.resolve().parent)):
        raise Sim2SimError(f"{short(data)} links outside the folder of {short(path)}. Put the file itself there.")
    end = sum(int(number) for key in ("offset", "length") if (number := str(entry.get(key, ""))).isdecimal())
    if data.stat().st_size < end:
        raise Sim2SimError(f"{short(data)} is truncated: {short(path)} has weights beyond its end. {_COPY_AGAIN}")
