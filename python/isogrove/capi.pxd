# The scoring half of isogrove/isogrove.h, for Cython. The functions come from the installed
# package when your module is imported, so there is nothing to link against.
from cpython.pycapsule cimport PyCapsule_GetPointer


cdef extern from "isogrove/isogrove.h":
    ctypedef struct isogrove_forest:
        pass

    ctypedef enum isogrove_status:
        ISOGROVE_OK
        ISOGROVE_BAD_ARGUMENT
        ISOGROVE_BAD_MODEL
        ISOGROVE_FILE_ERROR
        ISOGROVE_NO_MEMORY
        ISOGROVE_FAILED


# `handle` comes from c_handle() of an IsolationForest or AutoDetector, and keeps the model alive.
cdef inline const isogrove_forest* borrow(object handle) except NULL:
    return <const isogrove_forest*> PyCapsule_GetPointer(handle, "isogrove_forest")

cdef const char* isogrove_last_error() noexcept nogil
cdef isogrove_status isogrove_score_row(
    const isogrove_forest* forest, const double* row, size_t columns, double* score) noexcept nogil
cdef isogrove_status isogrove_score(
    const isogrove_forest* forest, const double* table, size_t rows, size_t columns, int threads,
    double* scores) noexcept nogil
cdef isogrove_status isogrove_score_float(
    const isogrove_forest* forest, const float* table, size_t rows, size_t columns, int threads,
    double* scores) noexcept nogil
cdef isogrove_status isogrove_explain(
    const isogrove_forest* forest, const double* table, size_t rows, size_t columns, int threads,
    double* blame) noexcept nogil
cdef double isogrove_threshold(const isogrove_forest* forest) noexcept nogil
cdef size_t isogrove_n_features(const isogrove_forest* forest) noexcept nogil
cdef const char* isogrove_feature_name(const isogrove_forest* forest, size_t feature) noexcept nogil
cdef const char* isogrove_feature_kind(const isogrove_forest* forest, size_t feature) noexcept nogil
cdef isogrove_status isogrove_category(
    const isogrove_forest* forest, size_t feature, const char* text, double* value) noexcept nogil
cdef isogrove_status isogrove_time(
    const isogrove_forest* forest, size_t feature, double seconds, double* value) noexcept nogil
