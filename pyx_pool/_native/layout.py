"""Where things are in an mjModel struct, found at import by experiments on a small model.

The struct is a header of sizes, options and statistics, followed by pointers into one buffer that holds every array.
Places in it are counted in 8-byte words.
"""

import copy
import ctypes
import os
from collections.abc import Iterable
from types import SimpleNamespace

import mujoco
import numpy as np
from numpy.typing import NDArray

WORD = 8
_MAX_HEADER_WORDS = 512  # about twice what MuJoCo 4.2 has, and less than any whole struct
_MAX_STRUCT_WORDS = 8192
_MARK = 0x5EED1234
_SIZES = "nbody", "ngeom", "nsite", "ncam", "nlight", "narena"
_MESH_SIZES = "nmeshvert", "nmeshpoly", "npolygonmax", "nmeshdegmax"  # older versions lack the last two
_ARRAYS = "body_geomadr", "body_geomnum", "geom_bodyid", "geom_sameframe", "site_sameframe"
_PROBE_XML = '<mujoco><worldbody><body><joint/><geom size="1"/><site/></body></worldbody></mujoco>'

# A symbol lookup in one of the bindings' modules also searches the libmujoco that it links, wherever that lives.
library = ctypes.CDLL(mujoco._functions.__file__, mode=os.RTLD_NOLOAD)


def unsupported(reason: str) -> ImportError:
    return ImportError(
        f"pyx_pool cannot use MuJoCo {mujoco.__version__}: {reason}. It is tested on 3.5 to 4.2: install one of those."
    )


def words_at(address: int, count: int) -> NDArray[np.int64]:
    """A view of memory that someone else owns."""
    interface = {"data": (address, False), "shape": (count,), "typestr": "=i8", "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def _only(name: str, places: Iterable[int]) -> int:
    found = list(places)
    if len(found) != 1:
        raise unsupported(f"its layout is unknown ({name} was found in {len(found)} places of mjModel)")
    return int(found[0])


def _header_words(model: mujoco.MjModel) -> int:
    """The header ends at the pointer to the buffer, which starts with qpos0."""
    words, buffer = words_at(model._address, _MAX_HEADER_WORDS), model.qpos0.ctypes.data
    for index in range(_MAX_HEADER_WORDS - 1):
        if words[index] == buffer == words[index + 1]:
            return index
    raise unsupported("its layout is unknown (mjModel does not point to a buffer that starts with qpos0)")


def _struct_and_pointers(model: mujoco.MjModel) -> tuple[int, NDArray[np.intp]]:
    """Have MuJoCo copy `model` over marked memory. What it writes is the struct; what differs is the pointers."""
    other, copied = copy.copy(model), np.full(_MAX_STRUCT_WORDS, _MARK, np.int64)
    copied[: HEADER_WORDS + 1] = words_at(other._address, HEADER_WORDS + 1)
    library.mj_copyModel(ctypes.c_void_p(copied.ctypes.data), ctypes.c_void_p(model._address))
    size = int(np.flatnonzero(copied != _MARK)[-1]) + 1
    moved = (copied[:size] - words_at(model._address, size))[HEADER_WORDS:]
    if not np.isin(moved, [0, other.qpos0.ctypes.data - model.qpos0.ctypes.data]).all():
        raise unsupported("its layout is unknown (mjModel points to memory outside its buffer)")
    return size, HEADER_WORDS + np.flatnonzero(moved)


def _find_in_header(model: mujoco.MjModel, dtype: type, owners: dict[str, object]) -> dict[str, int]:
    """Find numbers that have no NumPy view: number every place of the header, and ask each for its value."""
    header: np.ndarray = words_at(model._address, HEADER_WORDS).view(dtype)
    saved = header.copy()
    header[:] = _MARK + np.arange(len(header))
    places = {name: int(getattr(owner, name)) - _MARK for name, owner in owners.items()}
    header[:] = saved
    return {name: _only(name, [place] if 0 <= place < len(header) else []) for name, place in places.items()}


PROBE = mujoco.MjModel.from_xml_string(_PROBE_XML)
if PROBE.qpos0.dtype != np.float64:
    raise unsupported("it was built in single precision")
HEADER_WORDS = _header_words(PROBE)
STRUCT_WORDS, POINTERS = _struct_and_pointers(PROBE)

OPTIONS = {name: getattr(PROBE.opt, name) for name in dir(PROBE.opt) if not name.startswith("_")}


def _options_of(kind: type) -> dict[str, object]:
    return {name: PROBE.opt for name, value in OPTIONS.items() if type(value) is kind}


# The words that hold the real options and some sizes and pointers, and the 4-byte ints that hold the other options.
WORDS = _find_in_header(PROBE, np.int64, dict.fromkeys(_SIZES, PROBE)) | {
    name: _only(name, np.flatnonzero(words_at(PROBE._address, STRUCT_WORDS) == getattr(PROBE, name).ctypes.data))
    for name in _ARRAYS
}
WORDS |= _find_in_header(PROBE, np.float64, _options_of(float))
INTS = _find_in_header(PROBE, np.int32, _options_of(int) | {"bvactive": PROBE.vis.global_})
MESH_WORDS: list[int] = []
if all(hasattr(PROBE, name) for name in _MESH_SIZES):
    MESH_WORDS = list(_find_in_header(PROBE, np.int64, dict.fromkeys(_MESH_SIZES, PROBE)).values())
