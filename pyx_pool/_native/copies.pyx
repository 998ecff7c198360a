"""Copies of a model that share their memory until it is written to.

Each is a real MjModel, whose struct and buffer lie in one private mapping of the same file. The operating system copies
a page when someone writes to it, so meshes, textures and height fields exist once, and yet any copy may edit them.
"""

from cpython.buffer cimport PyBUF_READ
from cpython.exc cimport PyErr_SetFromErrno
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.object cimport PyObject
from libc.string cimport memcpy
from posix.mman cimport MAP_ANON, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, PROT_READ, PROT_WRITE, mmap, munmap
from posix.unistd cimport close

import os
import tempfile

import mujoco

from pyx_pool._native.layout import HEADER_WORDS, POINTERS, STRUCT_WORDS, WORD, WORDS, unsupported, words_at

cdef extern from "Python.h":
    bint PyCapsule_IsValid(object capsule, const char* name)
    void* PyCapsule_GetPointer(PyObject* capsule, const char* name)
    void* PyCapsule_GetContext(PyObject* capsule)
    int PyCapsule_SetContext(object capsule, void* context) except -1
    int PyCapsule_SetDestructor(object capsule, void (*destructor)(PyObject*) noexcept) except -1

BUFFER_WORD = (STRUCT_WORDS + 7) // 8 * 8  # where a copy's buffer starts; MuJoCo aligns it to 64 bytes
SHARED_FROM_BYTES = 256 << 10  # a smaller model is copied whole, as a process may map only so many files


cdef void unmap(PyObject* capsule) noexcept:
    munmap(PyCapsule_GetPointer(capsule, NULL), <size_t>PyCapsule_GetContext(capsule))


cdef object owner_of(model):
    """The capsule that frees the model, once the model and every view of its arrays are gone."""
    return model.body_mass.base


cdef class Template:
    """A model as it was when this was made, but with an arena of at least `narena` bytes."""

    cdef bytes small
    cdef int file
    cdef size_t size

    def __cinit__(self):
        self.file = -1

    def __init__(self, model, narena=0):
        struct = words_at(model._address, STRUCT_WORDS).copy()
        struct[WORDS["narena"]] = max(model.narena, narena)
        buffer = PyMemoryView_FromMemory(<char*><size_t>int(struct[HEADER_WORDS]), model.nbuffer, PyBUF_READ)
        struct[POINTERS] += WORD * BUFFER_WORD - struct[HEADER_WORDS]
        parts = [struct.tobytes().ljust(WORD * BUFFER_WORD, b"\0"), buffer]
        self.size = WORD * BUFFER_WORD + model.nbuffer
        if self.size < SHARED_FROM_BYTES:
            self.small = b"".join(parts)
            return
        in_memory = hasattr(os, "memfd_create")
        with open(os.memfd_create("mjModel"), "wb") if in_memory else tempfile.TemporaryFile() as file:
            file.writelines(parts)
            self.file = os.dup(file.fileno())

    def __dealloc__(self):
        if self.file >= 0:
            close(self.file)

    def copy(self):
        cdef int flags = MAP_PRIVATE | MAP_NORESERVE | (MAP_ANON if self.file < 0 else 0)
        cdef void* memory = mmap(NULL, self.size, PROT_READ | PROT_WRITE, flags, self.file, 0)
        if memory == MAP_FAILED:
            PyErr_SetFromErrno(OSError)
        if self.file < 0:
            memcpy(memory, <char*>self.small, self.size)
        words_at(<size_t>memory, STRUCT_WORDS)[POINTERS] += <size_t>memory
        model = mujoco.MjModel._from_model_ptr(<size_t>memory)
        PyCapsule_SetContext(owner_of(model), <void*>self.size)
        PyCapsule_SetDestructor(owner_of(model), unmap)  # in place of mj_deleteModel
        return model


cdef void check_ownership() except *:
    model = mujoco.MjModel.from_xml_string("<mujoco/>")
    owner = owner_of(model)
    if not (
        hasattr(model, "_from_model_ptr")
        and PyCapsule_IsValid(owner, NULL)
        and <size_t>PyCapsule_GetPointer(<PyObject*>owner, NULL) == model._address
    ):
        raise unsupported("its MjModel owns its memory in an unknown way")


check_ownership()
