"""The compiled half of the pool. Each module imports only those named after it.

The calls:     stepping, terrain, queries, entries, constants, turns
Their parts:   substeps, controllers, outputs, frames, shortcuts, chain
The threads:   dispatch, lanes, team
MuJoCo:        copies, binding, layout, sensors, arguments
"""

from pyx_pool._native.arguments import address_of, check_range, choice, floats, ids, integer, one_id
from pyx_pool._native.constants import SetConst
from pyx_pool._native.copies import BUFFER_WORD, Template
from pyx_pool._native.dispatch import Dispatcher
from pyx_pool._native.entries import NOWHERE, UNKNOWN, Places, read_entries, write_entries
from pyx_pool._native.queries import forward, site_jacobians
from pyx_pool._native.shortcuts import POSES
from pyx_pool._native.stepping import step
from pyx_pool._native.terrain import hfield_heights
from pyx_pool._native.turns import Turns

__all__ = [
    "BUFFER_WORD",
    "NOWHERE",
    "POSES",
    "UNKNOWN",
    "Dispatcher",
    "Places",
    "SetConst",
    "Template",
    "Turns",
    "address_of",
    "check_range",
    "choice",
    "floats",
    "forward",
    "hfield_heights",
    "ids",
    "integer",
    "one_id",
    "read_entries",
    "site_jacobians",
    "step",
    "write_entries",
]
