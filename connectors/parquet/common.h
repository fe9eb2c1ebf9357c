/* Constants, types and buffers that the files of the Parquet reader share. */
#pragma once

#include "arrow/parquet_module.h"
#include "errors.h"
#include "wholestage/borrow.h"

#include <string.h>

/* For the parts of a hot loop that are specialized by constant arguments. */
#define ALWAYS_INLINE [[gnu::always_inline]] static inline

/* Compiles a function for AVX2 too. The ifunc resolver would run before ThreadSanitizer is
 * initialized. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED [[gnu::target_clones("avx2", "default")]]
#else
#define VECTORIZED
#endif

enum {
    BATCH_ROWS = 4096,     /* so that a batch is still in the cache when the engine reads it */
    BATCH_BYTES = 1 << 20, /* of one leaf's values; longer values make batches shorter */
    BUFFER_PADDING = 64,
};

/* How the values of one file are interpreted. */
typedef struct FileSettings {
    const ParquetModule *module;
    const char *time_zone; /* of timestamps in the legacy calendar */
    bool truncates_nanoseconds;
} FileSettings;

/* One open row group. */
typedef struct RowGroup {
    FileSettings settings;
    const ParquetFooter *footer;
    int index;
    int64_t row_count;
    ParquetRowGroup *file;
    const ws_allocator *allocator;
} RowGroup;

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline ws_status fail_corrupt(ws_error *error, const char *problem) {
    return fail(error, "FAILED_READ_FILE", "%s.", problem);
}

/* Growing memory; {} is an empty buffer. BUFFER_PADDING bytes past its capacity may be written. */
typedef struct Buffer {
    void *data;
    int64_t capacity;
} Buffer;

static inline ws_status buffer_reserve(Buffer *buffer, const ws_allocator *allocator, int64_t size,
                                       ws_error *error) {
    if (buffer->data && size <= buffer->capacity)
        return WS_OK;
    int64_t capacity = max64(size, buffer->capacity + buffer->capacity / 2);
    void *data =
        allocator->resize(allocator->state, buffer->data, (size_t)capacity + BUFFER_PADDING);
    if (!data)
        return fail_out_of_memory(error);
    *buffer = (Buffer){data, capacity};
    return WS_OK;
}

static inline void buffer_free(Buffer *buffer, const ws_allocator *allocator) {
    if (buffer->data)
        allocator->release(allocator->state, buffer->data);
}
