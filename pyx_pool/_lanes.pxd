from libc.math cimport fabs
from libc.stdint cimport int64_t

from pyx_pool._binding cimport TEXT_SIZE, mj

cdef enum:  # the values of status.Status
    DIVERGED = 1
    BAD_CONTROL = 2
    ENGINE_ERROR = 4
    ENGINE_WARNING = 8

cdef struct Sizes:
    Py_ssize_t nq, nv, nu, nbody, ngeom, nsite, neq, nmocap, nuserdata, nsensordata, nstate
    bint caches  # flexes and plugins may keep things in MjData that are not part of the state

cdef struct Model:  # pointers into one MjModel
    void* raw
    int64_t* pruning  # pruning.Pruning.words
    Py_ssize_t npruning
    int64_t* watched  # for a model that the user holds, (first word, count) rows in which to look for edits
    Py_ssize_t nwatched
    double* qpos0
    int* body_mocapid
    double* body_pos
    double* body_quat
    unsigned char* eq_active0
    double* actuator_gear
    double* actuator_gainprm
    Py_ssize_t ngain  # the width of actuator_gainprm
    int* geom_bodyid
    double* geom_pos
    double* geom_quat
    int* site_bodyid
    double* site_pos
    double* site_quat
    int* geom_type
    int* geom_dataid
    int* hfield_adr
    int* hfield_nrow
    int* hfield_ncol
    double* hfield_size
    float* hfield_data
    int* body_bvhadr
    int* body_bvhnum
    int* bvh_child
    int* bvh_nodeid
    double* bvh_aabb
    double* geom_aabb
    unsigned char* body_sameframe
    unsigned char* geom_sameframe
    unsigned char* site_sameframe

cdef struct Data:  # pointers into one MjData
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
    Data d
    Model* m  # the current env's model: `scratch`, or the env's own
    Model scratch  # this lane's copy of the shared model
    int64_t* view  # room for a copy of an mjModel struct; see _views.pyx
    Model* viewed  # whose pointers `view` holds, or NULL
    void* model  # what MuJoCo is called with: `view` or `m.raw`
    void* task
    Py_ssize_t row, stop, env
    bint is_caller
    int warned
    char[TEXT_SIZE] text
    int64_t reported_rank  # which env `reported` is about; errors rank before warnings
    char[TEXT_SIZE] reported
    char[64] gap

cdef int point_at_model(Model* m, object model) except -1
cdef int point_at_data(Data* d, object data) except -1
cdef void clear_inputs(Lane* lane) noexcept nogil
cdef void load_state(Lane* lane, const double* state, const double* warmstart) noexcept nogil
cdef int take_warnings(Lane* lane) noexcept nogil

cdef inline int option(Lane* lane, Py_ssize_t index) noexcept nogil:
    return (<int*>lane.m.raw)[index]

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
