"""Steps a batch of MuJoCo envs on native threads, with a controller before every physics substep."""

from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

if _missing := [name for name in ("mujoco", "numpy") if find_spec(name) is None]:
    raise ImportError(f"pyx_pool needs {' and '.join(_missing)}: pip install 'hydra-sim2sim[pool]'")
if not Path(__file__).with_name("_native").joinpath(f"stepping{EXTENSION_SUFFIXES[0]}").exists():
    raise ImportError(
        "pyx_pool's extension was not built for this Python. Install a C compiler and Python's headers (Debian: "
        "apt install build-essential python3-dev; macOS: xcode-select --install), then reinstall hydra-sim2sim "
        "with pip's --force-reinstall --no-cache-dir. Windows is not supported."
    )

from pyx_pool._models.fields import SUPPORTED_FIELDS
from pyx_pool.controllers import CONTROL_FUNCTION, PDController
from pyx_pool.pool import BatchEnvPool
from pyx_pool.status import EngineError, InstabilityError, InstabilityWarning, Status

__all__ = [
    "CONTROL_FUNCTION",
    "SUPPORTED_FIELDS",
    "BatchEnvPool",
    "EngineError",
    "InstabilityError",
    "InstabilityWarning",
    "PDController",
    "Status",
]
