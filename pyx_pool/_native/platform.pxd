from libc.stdint cimport int64_t
from posix.signal cimport sigset_t
from posix.time cimport timespec

cdef extern from "platform.h" nogil:
    ctypedef unsigned long long uint128_t "unsigned __int128"
    int64_t atom_load(int64_t* at)
    void atom_store(int64_t* at, int64_t value)
    int64_t atom_add(int64_t* at, int64_t value)
    void atom_or(unsigned char* at, unsigned char value)
    bint atom_replace(int64_t* at, int64_t seen, int64_t value)
    int64_t fine_time()
    int64_t coarse_time()
    int64_t wall_time()
    int current_cpu()
    int pin_this_thread(int cpu)
    int sched_yield()

cdef extern from "<signal.h>" nogil:
    int pthread_sigmask(int how, const sigset_t* mask, sigset_t* previous)

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    ctypedef struct pthread_attr_t:
        pass
    ctypedef struct pthread_mutex_t:
        pass
    ctypedef struct pthread_cond_t:
        pass
    int pthread_attr_init(pthread_attr_t*)
    int pthread_attr_setstacksize(pthread_attr_t*, size_t)
    int pthread_attr_destroy(pthread_attr_t*)
    int pthread_create(pthread_t*, pthread_attr_t*, void* (*)(void*) noexcept nogil, void*)
    pthread_t pthread_self()
    int pthread_equal(pthread_t, pthread_t)
    int pthread_join(pthread_t, void**)
    int pthread_atfork(void*, void*, void (*)() noexcept nogil)
    int pthread_mutex_init(pthread_mutex_t*, void*)
    int pthread_mutex_lock(pthread_mutex_t*)
    int pthread_mutex_unlock(pthread_mutex_t*)
    int pthread_mutex_destroy(pthread_mutex_t*)
    int pthread_cond_init(pthread_cond_t*, void*)
    int pthread_cond_wait(pthread_cond_t*, pthread_mutex_t*)
    int pthread_cond_timedwait(pthread_cond_t*, pthread_mutex_t*, const timespec*)
    int pthread_cond_broadcast(pthread_cond_t*)
    int pthread_cond_destroy(pthread_cond_t*)
