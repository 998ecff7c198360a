from collections.abc import Mapping
from typing import Any, Generic, TypeVar

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

_T = TypeVar("_T")
_Floats = NDArray[np.float64]
_Ids = NDArray[np.int64]
_Mask = NDArray[np.bool_]

BUFFER_WORD: int
NOWHERE: int
UNKNOWN: int
POSES: dict[str, int]

def address_of(array: np.ndarray) -> int: ...
def check_range(name: str, array: _Floats, minimum: float, may_be_infinite: bool) -> None: ...
def choice(name: str, value: Any, choices: Mapping[Any, _T]) -> _T: ...
def floats(name: str, value: ArrayLike, *shapes: tuple[int, ...]) -> _Floats: ...
def ids(name: str, value: ArrayLike, count: int) -> _Ids: ...
def integer(name: str, value: Any, minimum: int) -> int: ...
def one_id(name: str, value: int, count: int) -> int: ...

class Template:
    def __init__(self, model: mujoco.MjModel, narena: int = 0) -> None: ...
    def copy(self) -> mujoco.MjModel: ...

class Team:
    def seen_cpus(self) -> tuple[int, ...]: ...

class Dispatcher:
    team: Team
    nbatch: int
    status: NDArray[np.uint8]
    def __init__(
        self,
        template: Template,
        shared_model: mujoco.MjModel,
        nbatch: int,
        nlane: int,
        cpu_ids: tuple[int, ...] | None,
        on_unstable: str,
    ) -> None: ...
    def use_pruning(self, pruning: Any) -> None: ...
    def use_own_model(self, env: int, model: mujoco.MjModel, pruning: Any) -> None: ...
    def use_overlay(self, runs: _Ids, values: _Ids) -> None: ...

class Turns(Generic[_T]):
    def __init__(self, parts: _T, dispatcher: Dispatcher) -> None: ...
    def __enter__(self) -> _T: ...
    def __exit__(self, *exception: object) -> None: ...
    def close(self) -> None: ...

class SetConst:
    def __init__(self, dispatcher: Dispatcher, spans: _Ids) -> None: ...
    def __call__(self, env_ids: _Ids, reshaped: bool, chunk: int) -> _Mask | None: ...

class Places:
    start: int
    count: int
    width: int
    row_bytes: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    words: _Ids | None
    refused: _Mask | None
    warned: _Mask | None
    def __init__(
        self,
        template: np.ndarray,
        count: int,
        start: int = 0,
        words: _Ids | None = None,
        refused: _Mask | None = None,
        warned: _Mask | None = None,
    ) -> None: ...

def read_entries(dispatcher: Dispatcher, envs: _Ids, places: list[Places], rows: _Ids | None) -> np.ndarray: ...
def write_entries(
    dispatcher: Dispatcher,
    overlay: Any,
    envs: _Ids,
    changes: list[tuple[Any, list[Places], np.ndarray]],
    rows: _Ids | None,
    chunk: int,
) -> None: ...

# These check their own arguments, which are those of BatchEnvPool's methods.
def step(dispatcher: Dispatcher, *arguments: object) -> Any: ...
def forward(dispatcher: Dispatcher, *arguments: object) -> Any: ...
def site_jacobians(dispatcher: Dispatcher, *arguments: object) -> tuple[_Floats | None, _Floats | None]: ...
def hfield_heights(dispatcher: Dispatcher, *arguments: object) -> _Floats: ...
