"""Copies arrays of MjData out of the lanes, and says what each needs in order to be current."""

from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from pyx_pool._native.arguments cimport address
from pyx_pool._native.lanes cimport has_caches
from pyx_pool._native.shortcuts cimport (
    BODY_FORCES, BOXES, CAMERAS, DYNAMICS, ENERGY, FORCES, GEOMS, KINEMATICS, LIGHTS, SENSORS, SITES,
    SUBTREE_VELOCITIES,
)

import difflib

import mujoco
import numpy as np

from pyx_pool._native.arguments import address_of

cdef object empty = np.empty
cdef int UNLISTED = DYNAMICS | FORCES  # so that an array of a future MuJoCo is current too
cdef dict WANTS = {
    name: wants
    for wants, names in {
        0: "qpos qvel act history ctrl qfrc_applied xfrc_applied mocap_pos mocap_quat eq_active userdata",
        SENSORS: "sensordata",
        KINEMATICS: "xpos xquat xmat xipos xiquat ximat xanchor xaxis subtree_com cinert cdof cvel cdof_dot",
        KINEMATICS | GEOMS: "geom_xpos geom_xquat geom_xmat",
        KINEMATICS | SITES: "site_xpos site_xquat site_xmat",
        KINEMATICS | CAMERAS: "cam_xpos cam_xmat",
        KINEMATICS | LIGHTS: "light_xpos light_xdir",
        KINEMATICS | SUBTREE_VELOCITIES: "subtree_linvel subtree_angmom",
        DYNAMICS | GEOMS | BOXES: "bvh_active",
        DYNAMICS | ENERGY: "energy",
        FORCES: "actuator_force qfrc_actuator qfrc_smooth qfrc_constraint qacc qacc_smooth act_dot",
        FORCES | BODY_FORCES: "cacc cfrc_int cfrc_ext",
    }.items()
    for name in names.split()
}
cdef dict FLAGS = {"energy": "energy", "qfrc_inverse": "fwdinv"}  # without which no step computes the array
cdef int MAX_SELECTIONS = 64


cdef bint is_fixed(data, name):
    """The bindings keep one view of each array in MjData's buffer, and make a new one of those in its arena."""
    return isinstance(getattr(data, name, None), np.ndarray) and getattr(data, name) is getattr(data, name)


cdef blank_of(model, data, str argument, name):
    if not isinstance(name, str):
        raise TypeError(f"{argument} must hold names of mjData arrays, got {name!r}")
    if not is_fixed(data, name):
        if hasattr(data, name):
            raise ValueError(
                f"{argument} cannot hold {name!r}: it is not an array of a fixed size. The time is column 0 of a "
                "state; for contacts, ask for 'cfrc_ext' or give the model a <contact> sensor."
            )
        close = difflib.get_close_matches(name, [each for each in dir(data) if is_fixed(data, each)])
        hint = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
        raise ValueError(f"{argument} must name arrays of mjData, such as 'xpos'; got {name!r}.{hint}")
    if name in FLAGS and not model.opt.enableflags & int(getattr(mujoco.mjtEnableBit, f"mjENBL_{FLAGS[name].upper()}")):
        raise ValueError(f'MuJoCo computes {name!r} only in a model with <flag {FLAGS[name]}="enable"/>')
    return getattr(data, name).copy()


cdef class Selection:
    """Some arrays of MjData, and where each lane has them."""

    def __init__(self, Dispatcher dispatcher, str argument, tuple names):
        data = mujoco.MjData(dispatcher.shared_model)
        self.blanks = {name: blank_of(dispatcher.shared_model, data, argument, name) for name in names}
        self.count = len(self.blanks)
        for name in self.blanks:
            self.wants |= <int>WANTS.get(name, UNLISTED)
        rows = [[blank.nbytes for blank in self.blanks.values()], list(map(address_of, self.blanks.values()))]
        rows += [[address_of(getattr(objects[1], name)) for name in self.blanks] for objects in dispatcher.lane_objects]
        self.table = np.array(rows, np.int64)
        self.sizes = <int64_t*>address(self.table)
        self.blank_addresses, self.addresses = self.sizes + self.count, self.sizes + 2 * self.count


cdef class Capture:
    """One call's new arrays for a selection. Each has a slot for every row, or for every row and substep."""

    def __dealloc__(self):
        free(self.targets)

    cdef void clear(self, Lane* lane) noexcept nogil:
        """Call it before loading an env, so that what its steps do not write is not that of the env before."""
        cdef Py_ssize_t i
        if not has_caches(lane):  # loading resets such an MjData whole
            for i in range(self.selection.count):
                memcpy(
                    <void*>self.selection.addresses[lane.index * self.selection.count + i],
                    <void*>self.selection.blank_addresses[i], self.selection.sizes[i],
                )

    cdef void copy(self, Lane* lane, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        """Copy the lane's arrays into the slots from `first` to `stop`."""
        cdef int64_t* sources = self.selection.addresses + lane.index * self.selection.count
        cdef Py_ssize_t i, slot, size
        for i in range(self.selection.count):
            size = self.selection.sizes[i]
            for slot in range(first, stop):
                memcpy(self.targets[i] + slot * size, <void*>sources[i], size)


cdef Capture capture(Dispatcher dispatcher, str argument, object names, Py_ssize_t nrow, Py_ssize_t nstep):
    """Return None without `names`. With an `nstep` of 0, the arrays have no axis for the substeps."""
    cdef Py_ssize_t i = 0
    names = (names,) if isinstance(names, str) else () if names is None else tuple(names)
    if not names:
        return None
    dispatcher.idle_lane()
    selection = dispatcher.selections.get(names)
    if selection is None:
        if len(dispatcher.selections) == MAX_SELECTIONS:
            dispatcher.selections.clear()
        selection = dispatcher.selections[names] = Selection(dispatcher, argument, names)
    cdef Capture made = Capture.__new__(Capture)
    made.selection, made.wants, made.arrays = selection, (<Selection>selection).wants, {}
    made.targets = <char**>malloc(made.selection.count * sizeof(char*))
    if made.targets == NULL:
        raise MemoryError
    slots = [nrow, nstep] if nstep else [nrow]
    for name, blank in made.selection.blanks.items():
        array = made.arrays[name] = empty((*slots, *blank.shape), blank.dtype)
        made.targets[i] = <char*>address(array)
        i += 1
    return made
