"""Scheduling: native threads that share out the rows of one job at a time. Knows nothing of MuJoCo.

A job ends when its rows are done, not when every thread has shown up, so a descheduled idle worker delays nobody.
"""

from libc.stdlib cimport calloc, free
from posix.signal cimport SIG_SETMASK, sigfillset, sigset_t
from posix.time cimport timespec

from pyx_pool._native.platform cimport *

import os

cdef enum:
    SPIN_NS = 200_000  # outlasts a typical control callback; waking a sleeper costs about 50 µs
    IDLE_NS = 20_000_000
    MAX_CHUNK = 32  # so that a descheduled thread holds up little work
    STACK_BYTES = 8 << 20  # macOS would give a thread 512 KiB

cdef int fork_count = 0


cdef void count_fork() noexcept nogil:
    global fork_count
    fork_count += 1


pthread_atfork(NULL, NULL, count_fork)


cdef void wake(Board* board, pthread_cond_t* condition) noexcept nogil:
    # Passing through the mutex waits out a thread that has decided to sleep and is not yet asleep.
    pthread_mutex_lock(&board.mutex)
    pthread_mutex_unlock(&board.mutex)
    pthread_cond_broadcast(condition)


cdef void take_rows(Board* board, int lane) noexcept nogil:
    cdef int64_t left, count, done = 0
    while True:
        left = atom_load(&board.unclaimed)
        if left == 0:
            break
        count = min(left, atom_load(&board.chunk) or min(MAX_CHUNK, (left - 1) // (2 * board.nlane) + 1))
        if atom_replace(&board.unclaimed, left, left - count):
            board.work(board.job, lane, board.nrow - left, board.nrow - left + count)
            done += count
    if done and atom_add(&board.unfinished, -done) == 0 and atom_load(&board.caller_asleep):
        wake(board, &board.finished)


cdef inline bint called(Board* board) noexcept nogil:
    return atom_load(&board.unclaimed) or atom_load(&board.stopping)


cdef void await_job(Board* board) noexcept nogil:
    cdef int64_t deadline = fine_time() + SPIN_NS
    while fine_time() < deadline:
        if called(board):
            return
        sched_yield()
    pthread_mutex_lock(&board.mutex)
    atom_add(&board.sleepers, 1)
    if not called(board):
        pthread_cond_wait(&board.posted, &board.mutex)
    atom_add(&board.sleepers, -1)
    pthread_mutex_unlock(&board.mutex)


cdef void await_rows(Board* board, Idle idle) noexcept nogil:
    cdef int64_t deadline = fine_time() + SPIN_NS
    cdef timespec until
    while atom_load(&board.unfinished) and fine_time() < deadline:
        sched_yield()
    while atom_load(&board.unfinished):
        deadline = wall_time() + IDLE_NS
        until.tv_sec, until.tv_nsec = deadline // 1_000_000_000, deadline % 1_000_000_000
        pthread_mutex_lock(&board.mutex)
        atom_store(&board.caller_asleep, 1)
        if atom_load(&board.unfinished):
            pthread_cond_timedwait(&board.finished, &board.mutex, &until)
        atom_store(&board.caller_asleep, 0)
        pthread_mutex_unlock(&board.mutex)
        idle(board.job)


cdef void* serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Board* board = worker.board
    if worker.cpu >= 0:
        worker.error = pin_this_thread(worker.cpu)
        atom_store(&worker.seen_cpu, current_cpu())
    atom_add(&board.started, 1)
    while not atom_load(&board.stopping):
        take_rows(board, worker.lane)
        if worker.cpu >= 0:
            atom_store(&worker.seen_cpu, current_cpu())
        await_job(board)
    return NULL


cdef class Team:
    """`nlane` threads. The caller is lane 0, unless `cpu_ids` pins the lanes: then it only waits."""

    def __cinit__(self, int nlane, tuple cpu_ids):
        cdef int i
        self.pinned = cpu_ids is not None
        self.board.nlane = nlane
        self.nworker = nlane if self.pinned else nlane - 1
        self.workers = <Worker*>calloc(nlane, sizeof(Worker))
        if self.workers == NULL:
            raise MemoryError
        for i in range(self.nworker):
            self.workers[i].board = &self.board
            self.workers[i].lane = i if self.pinned else i + 1
            self.workers[i].cpu = cpu_ids[i] if self.pinned else -1
        self.start()

    def __dealloc__(self):
        self.stop()
        free(self.workers)

    cdef int start(self) except -1:
        """Start the threads, also in a forked child, where the old ones are gone and may have held the mutex."""
        cdef Board* board = &self.board
        cdef Worker* worker
        cdef pthread_attr_t attributes
        cdef sigset_t everything, previous
        cdef int i, error = 0
        self.generation = fork_count
        self.nrunning = 0
        board.unclaimed = board.unfinished = board.sleepers = board.caller_asleep = board.stopping = board.started = 0
        pthread_mutex_init(&board.mutex, NULL)
        pthread_cond_init(&board.posted, NULL)
        pthread_cond_init(&board.finished, NULL)

        pthread_attr_init(&attributes)
        pthread_attr_setstacksize(&attributes, STACK_BYTES)
        sigfillset(&everything)
        pthread_sigmask(SIG_SETMASK, &everything, &previous)  # inherited, so that signals go to Python's threads
        while self.nrunning < self.nworker and not error:
            worker = &self.workers[self.nrunning]
            error = pthread_create(&worker.thread, &attributes, serve, worker)
            self.nrunning += not error
        pthread_sigmask(SIG_SETMASK, &previous, NULL)
        pthread_attr_destroy(&attributes)

        if self.pinned:
            with nogil:
                while atom_load(&board.started) < self.nrunning:
                    sched_yield()
            for i in range(self.nrunning):
                error = error or self.workers[i].error
        if error:
            self.stop()
            self.generation = -1  # the next call tries again
            raise OSError(error, f"could not start {self.nworker} worker threads: {os.strerror(error)}")
        return 0

    cdef void stop(self) noexcept:
        cdef int i
        if self.nrunning == 0 or self.lost_to_fork():
            return
        atom_store(&self.board.stopping, 1)
        wake(&self.board, &self.board.posted)
        for i in range(self.nrunning):
            pthread_join(self.workers[i].thread, NULL)
        self.nrunning = 0
        pthread_cond_destroy(&self.board.posted)
        pthread_cond_destroy(&self.board.finished)
        pthread_mutex_destroy(&self.board.mutex)

    cdef bint lost_to_fork(self) noexcept:
        return self.generation != fork_count

    cdef void run(self, Work work, Idle idle, void* job, Py_ssize_t nrow, Py_ssize_t chunk) noexcept nogil:
        """Return once every row is done. One caller at a time."""
        cdef Board* board = &self.board
        if not self.pinned and (self.nworker == 0 or nrow == 1):
            work(job, 0, 0, nrow)
            return
        board.work, board.job, board.nrow = work, job, nrow
        atom_store(&board.chunk, chunk)
        atom_store(&board.unfinished, nrow)
        atom_store(&board.unclaimed, nrow)
        if atom_load(&board.sleepers):
            wake(board, &board.posted)
        if not self.pinned:
            take_rows(board, 0)
        await_rows(board, idle)

    cdef bint has_current_thread(self) noexcept:
        cdef int i
        if not self.lost_to_fork():
            for i in range(self.nrunning):
                if pthread_equal(self.workers[i].thread, pthread_self()):
                    return True
        return False

    def seen_cpus(self):
        return tuple([atom_load(&self.workers[i].seen_cpu) for i in range(self.nworker if self.pinned else 0)])
