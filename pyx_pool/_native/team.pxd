from libc.stdint cimport int64_t

from pyx_pool._native.platform cimport pthread_cond_t, pthread_mutex_t, pthread_t

# Does rows [start, stop) on the thread that owns `lane`.
ctypedef void (*Work)(void* job, int lane, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
# Called now and then by a caller that is waiting for the workers.
ctypedef void (*Idle)(void* job) noexcept nogil

cdef struct Board:
    int64_t unclaimed  # rows; a thread may read the job below only after it has claimed some
    int64_t chunk  # 0 for chunks that shrink toward the end
    Py_ssize_t nrow
    Work work
    void* job
    int nlane
    char[64] gap
    int64_t unfinished
    char[64] second_gap
    int64_t sleepers, caller_asleep, stopping, started
    pthread_mutex_t mutex
    pthread_cond_t posted, finished

cdef struct Worker:
    Board* board
    pthread_t thread
    int lane, cpu, error
    int64_t seen_cpu

cdef class Team:
    cdef Board board
    cdef Worker* workers
    cdef int nworker, nrunning, generation
    cdef bint pinned

    cdef int start(self) except -1
    cdef void stop(self) noexcept
    cdef bint has_current_thread(self) noexcept
    cdef bint lost_to_fork(self) noexcept
    cdef void run(self, Work work, Idle idle, void* job, Py_ssize_t nrow, Py_ssize_t chunk) noexcept nogil
