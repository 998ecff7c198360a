"""Run an ONNX policy with onnxruntime."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime

from sim2sim_lab.errors import LabError
from sim2sim_lab.policy import Observations


class OnnxPolicy:
    """A network with one input, the actor's observation, whose first output is the action."""

    def __init__(self, model: Path | bytes, obs_dim: int, action_dim: int) -> None:
        self._name = str(model) if isinstance(model, Path) else "the exported policy"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Its idle threads would spin on the engine's CPUs.
        with self._failures_as_errors():
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            raise LabError(
                f"{self._name} has the inputs {', '.join(each.name for each in inputs)}. "
                "The lab plays only a policy whose one input is the observation, so none that is recurrent."
            )
        self._input, self._rank = inputs[0].name, len(inputs[0].shape)
        if (width := self({"actor": np.zeros((1, obs_dim), np.float32)}).shape[1]) != action_dim:
            raise LabError(f"{self._name} gives {width} actions, but the bundle drives {action_dim} joints.")

    def __call__(self, obs: Observations) -> np.ndarray:
        """One env at a time, since most exporters fix the batch at 1."""
        with self._failures_as_errors():
            rows = [self._session.run(None, {self._input: np.array(row, ndmin=self._rank)}) for row in obs["actor"]]
        return np.array([outputs[0].ravel() for outputs in rows])

    @contextmanager
    def _failures_as_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # onnxruntime's errors share no base class
            raise LabError(f"onnxruntime cannot run {self._name}: {error}") from error
