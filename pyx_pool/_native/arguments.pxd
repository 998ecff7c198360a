cdef extern from *:
    """
    /* The start of every ndarray, as NumPy's ABI fixes it. arguments.pyx checks it at import. */
    typedef struct {
      PyObject_HEAD
      void *data;
      int ndim;
      Py_ssize_t *shape, *strides;
      void *base, *dtype;
      int flags;
    } ArrayHead;
    """
    ctypedef struct ArrayHead:
        void* data
        int ndim
        Py_ssize_t* shape
        void* dtype
        int flags

cdef inline ArrayHead* head(object array) noexcept:
    return <ArrayHead*><void*>array

cdef inline void* address(object array) noexcept:
    """Where a C-contiguous ndarray's data start, or NULL for None. The caller keeps the array alive."""
    return NULL if array is None else head(array).data

cdef void freeze(object array) noexcept
cdef bint is_table(object value, Py_ssize_t nrow, Py_ssize_t width) noexcept
cdef object table(str name, object value, Py_ssize_t nrow, Py_ssize_t width)
cdef object optional_table(str name, object value, Py_ssize_t nrow, Py_ssize_t width)
cdef object new_table(Py_ssize_t nrow, Py_ssize_t width)
cdef Py_ssize_t chunk_of(object chunk_size) except -1
cdef int check_callback_result(object control, Py_ssize_t nrow, Py_ssize_t width) except -1
cpdef object integer(str name, object value, long minimum)
cpdef object ids(str name, object value, Py_ssize_t count)
cpdef object env_rows(object env_ids, Py_ssize_t nbatch, str why_unique)
cpdef object choice(str name, object value, dict choices)
