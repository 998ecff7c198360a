from libc.math cimport fabs
from libc.stdint cimport int64_t

from pyx_pool._native.binding cimport TEXT_SIZE, mj

cdef enum:  # the values of status.Status
    DIVERGED = 1
    BAD_CONTROL = 2
    ENGINE_ERROR = 4
    ENGINE_WARNING = 8

cdef struct Sizes:
    Py_ssize_t nq, nv, nu, nbody, ngeom, nsite, neq, nmocap, nuserdata, nsensor, nsensordata, nstate, ninput
    bint flexes, plugins  # both may keep things in MjData that are not part of the state

cdef struct Shortcuts:  # the sensor work that may be left out for the current env; see shortcuts.pyx
    bint skippable  # nothing but the caller reads the sensors, so a step may leave them out
    bint kinematic  # position and velocity sensors need no inertia or constraints
    bint subtree_velocity
    bint acceleration  # some sensor needs the constraint solver
    bint contacts  # some position sensor reads the contacts
    bint splits  # mj_step1 and mj_step2 give what mj_step does

cdef struct ModelArrays:  # pointers into one MjModel
    void* raw
    int64_t* pruning  # Pruning.words
    Py_ssize_t npruning
    Py_ssize_t ngain  # the width of actuator_gainprm
    double* qpos0
    double* body_pos
    double* body_quat
    double* body_margin
    double* actuator_gear
    double* actuator_gainprm
    double* geom_pos
    double* geom_quat
    double* geom_size
    double* geom_aabb
    double* geom_rbound
    double* geom_margin
    double* geom_gap
    double* site_pos
    double* site_quat
    double* hfield_size
    double* bvh_aabb
    int* body_mocapid
    int* body_bvhadr
    int* body_bvhnum
    int* body_contype
    int* body_conaffinity
    int* bvh_child
    int* bvh_nodeid
    int* jnt_type
    int* jnt_qposadr
    int* jnt_dofadr
    int* actuator_trnid
    int* actuator_trntype
    int* actuator_dyntype
    int* actuator_gaintype
    int* actuator_biastype
    int* sensor_type
    int* sensor_needstage
    int* sensor_history
    int* geom_bodyid
    int* geom_type
    int* geom_dataid
    int* geom_contype
    int* geom_conaffinity
    int* site_bodyid
    int* hfield_adr
    int* hfield_nrow
    int* hfield_ncol
    float* hfield_data
    unsigned char* eq_active0
    unsigned char* body_sameframe
    unsigned char* geom_sameframe
    unsigned char* site_sameframe

cdef struct DataArrays:  # pointers into one MjData
    void* raw
    int* warning_counts  # every second int
    double* qpos
    double* qvel
    double* qacc_warmstart
    double* ctrl
    double* qfrc_applied
    double* xfrc_applied
    unsigned char* eq_active
    double* mocap_pos
    double* mocap_quat
    double* userdata
    double* sensordata
    double* xpos
    double* xmat
    double* xipos
    double* ximat
    double* geom_xpos
    double* geom_xmat
    double* site_xpos
    double* site_xmat

cdef struct Lane:  # all that one thread writes to
    Sizes n
    DataArrays d
    Shortcuts shortcuts
    int index
    double* control  # room for a row of controls
    double* warmstart  # and for two of nv values
    double* velocity
    ModelArrays* m  # the current env's model: `scratch`, or the env's own
    ModelArrays scratch  # this lane's copy of the shared model
    int64_t* view  # room for a copy of an mjModel struct; see shortcuts.pyx
    ModelArrays* viewed  # whose pointers `view` holds, or NULL
    void* model  # what MuJoCo is called with: `view` or `m.raw`
    void* kernel
    Py_ssize_t row, stop, env
    bint is_caller
    int warned
    char[TEXT_SIZE] text
    int64_t reported_rank  # which env `reported` is about; errors rank before warnings
    char[TEXT_SIZE] reported
    char[64] gap

cdef int point_at_model(ModelArrays* m, object model) except -1
cdef int point_at_data(DataArrays* d, object data) except -1
cdef void clear_inputs(Lane* lane) noexcept nogil
cdef void load_state(Lane* lane, const double* state, const double* warmstart) noexcept nogil
cdef int take_warnings(Lane* lane) noexcept nogil

cdef inline int option(Lane* lane, Py_ssize_t index) noexcept nogil:
    return (<int*>lane.m.raw)[index]

cdef inline bint has_caches(Lane* lane) noexcept nogil:
    return lane.n.flexes or lane.n.plugins

cdef inline bint diverged(Lane* lane) noexcept nogil:
    """Whether mj_step would reset this state."""
    cdef Py_ssize_t i
    for i in range(lane.n.nq):
        if not fabs(lane.d.qpos[i]) <= mj.MAXVAL:
            return True
    for i in range(lane.n.nv):
        if not fabs(lane.d.qvel[i]) <= mj.MAXVAL:
            return True
    return False

cdef inline double* row_of(double* array, Py_ssize_t row, Py_ssize_t width) noexcept nogil:
    return array + row * width if array != NULL else NULL
