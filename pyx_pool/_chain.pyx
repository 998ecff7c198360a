"""Remembers the state and the sensors that each env's last call ended with, for a call that goes on from there."""

from libc.string cimport memcmp, memcpy

from pyx_pool._binding cimport address
from pyx_pool._platform cimport uint128_t

import numpy as np

cdef enum:
    MAX_WATCHED_WORDS = 1 << 16  # to look through more would take longer than a forward


cdef inline uint64_t mix(uint64_t digest, uint64_t first, uint64_t second) noexcept nogil:
    cdef uint128_t product = <uint128_t>(first ^ 0x9E3779B97F4A7C15ULL) * (second ^ digest ^ 0xD1B54A32D192ED03ULL)
    return <uint64_t>product ^ <uint64_t>(product >> 64)


cdef uint64_t fingerprint(const uint64_t* words, Py_ssize_t count, uint64_t seed) noexcept nogil:
    cdef uint64_t a = seed, b = 0, c = 0, d = 0  # four at once, for speed
    cdef Py_ssize_t i
    for i in range(0, count - 7, 8):
        a, b = mix(a, words[i], words[i + 1]), mix(b, words[i + 2], words[i + 3])
        c, d = mix(c, words[i + 4], words[i + 5]), mix(d, words[i + 6], words[i + 7])
    for i in range(count - count % 8, count):
        a = mix(a, words[i], 0)
    return mix(mix(mix(a, b, 0), c, 0), d, 0)


cdef class Chain:
    """Each env's part is used by the one thread that runs that env."""

    def __cinit__(self, Py_ssize_t nbatch, Py_ssize_t nstate, Py_ssize_t nsensordata):
        self.nstate, self.nsensordata = nstate, nsensordata
        self.arrays = np.empty((nbatch, nstate + nsensordata)), np.zeros(nbatch, bool), np.zeros(nbatch, np.uint64)
        self.endings = <double*>address(self.arrays[0])
        self.known = <unsigned char*>address(self.arrays[1])
        self.fingerprints = <uint64_t*>address(self.arrays[2])

    cdef void remember(self, Py_ssize_t env, const double* state, const double* sensordata) noexcept nogil:
        cdef double* ending = self.endings + env * (self.nstate + self.nsensordata)
        if self.nsensordata:
            memcpy(ending, state, 8 * self.nstate)
            memcpy(ending + self.nstate, sensordata, 8 * self.nsensordata)
            if not self.known[env]:  # threads share these cache lines, so write to them seldom
                self.known[env] = True

    cdef void forget(self, Py_ssize_t env) noexcept nogil:
        self.known[env] = False

    cdef bint recall(self, Py_ssize_t env, Model* m, const double* state, double* sensordata) noexcept nogil:
        """Fill `sensordata`, if the env's last call ended in `state` and its model is as it was."""
        cdef double* ending = self.endings + env * (self.nstate + self.nsensordata)
        if self.was_edited(env, m):
            self.forget(env)
        if not self.known[env] or memcmp(ending, state, 8 * self.nstate):
            return False
        memcpy(sensordata, ending + self.nstate, 8 * self.nsensordata)
        return True

    cdef bint was_edited(self, Py_ssize_t env, Model* m) noexcept nogil:
        """Whether a model that the user holds may have changed since this was last asked."""
        cdef uint64_t digest = 0
        cdef Py_ssize_t i, total = 0
        if m.nwatched == 0:
            return False
        for i in range(m.nwatched):
            total += m.watched[2 * i + 1]
            if total > MAX_WATCHED_WORDS:
                return True
            digest = fingerprint(<uint64_t*>m.raw + m.watched[2 * i], m.watched[2 * i + 1], digest)
        digest, self.fingerprints[env] = self.fingerprints[env], digest
        return digest != self.fingerprints[env]
