"""How Python threads take turns on a pool."""

from pyx_pool._native.dispatch cimport Dispatcher

import os
import threading
import weakref

cdef object all_turns = weakref.WeakSet()
cdef str REFUSAL = "the pool was used from inside a callback of the same pool"


cdef class Turns:
    """Lets one `with` block at a time at a pool's `parts`. Other threads wait; a call from inside a call is refused.

    In Python this would not do: a Ctrl-C inside `__exit__` would leave the lock held.
    """

    cdef object __weakref__, parts, acquire, release
    cdef Dispatcher dispatcher
    cdef bint busy

    def __init__(self, parts, Dispatcher dispatcher):
        self.parts, self.dispatcher = parts, dispatcher
        self.renew()
        all_turns.add(self)

    cdef renew(self):
        lock = threading.RLock()
        self.acquire, self.release, self.busy = lock.acquire, lock.release, False

    cdef take(self):
        if self.busy and self.dispatcher is not None and self.dispatcher.team.has_current_thread():
            raise RuntimeError(REFUSAL)  # the worker would wait for the caller, who waits for it
        self.acquire()
        if self.busy:
            self.release()
            raise RuntimeError(REFUSAL)

    def __enter__(self):
        self.take()
        if self.parts is None:
            self.release()
            raise RuntimeError("BatchEnvPool was used after pool close")
        self.busy = True
        return self.parts

    def __exit__(self, kind, error, traceback):
        self.busy = False
        self.release()

    def close(self):
        """Stop the threads and let go of the parts."""
        self.take()
        if self.dispatcher is not None:
            self.dispatcher.team.stop()
        self.parts = self.dispatcher = None
        self.release()


def free_after_fork():
    cdef Turns turns
    for turns in all_turns:
        if turns.acquire(blocking=False):
            turns.release()
        else:  # held by a thread that does not exist in the child
            turns.renew()


os.register_at_fork(after_in_child=free_after_fork)
