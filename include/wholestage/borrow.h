/* Vectors over the caller's own buffers, for the batches of a table. Nothing is copied, and every
 * offset, index and decimal is checked, so the buffers may come straight from a file.
 *
 * A borrower holds the vectors that it makes, and serves one thread at a time. They are read-only,
 * and valid until it is reset or freed, or until their types, buffers or children change. */
#ifndef WHOLESTAGE_BORROW_H
#define WHOLESTAGE_BORROW_H

#include "wholestage/engine.h"
#include "wholestage/vector.h"

typedef struct ws_borrower ws_borrower;
typedef struct ws_dictionary ws_dictionary;

WS_API WS_CHECKED ws_status ws_borrower_create(const ws_allocator *allocator,
                                               ws_borrower **borrower, ws_error *error);
WS_API void ws_borrower_reset(ws_borrower *borrower); /* keeps its memory for the next batch */
WS_API void ws_borrower_free(ws_borrower *borrower);

/* Bitmaps start with the least significant bit. Numbers are aligned to their size, up to 8. */
typedef struct ws_buffers {
    int64_t length;
    const uint8_t *validity; /* a bit for each element, set unless it is NULL; optional */
    /* Numbers as ws_vector_data has them; a bitmap of booleans; or length + 1 ascending int32
     * offsets into `bytes` or into the children of an array or a map. */
    const void *data;
    ws_bytes bytes; /* of strings and binary */
    /* Those that ws_vector_child lists, except for strings and binary. */
    const ws_vector *const *children;
    /* Optional, for a string or binary column that is not nested in another. `data` then holds an
     * int32 index for each element, which must be in range even where the element is NULL. */
    const ws_dictionary *dictionary;
} ws_buffers;

WS_API WS_CHECKED ws_status ws_borrow_vector(ws_borrower *borrower, const ws_type *type,
                                             const ws_buffers *buffers, const ws_vector **vector,
                                             ws_error *error);

/* A dictionary of strings or binary values, none of them NULL. The engine reuses what it has
 * computed for a dictionary, so keep one for many batches, in a borrower of its own. */
WS_API WS_CHECKED ws_status ws_borrow_dictionary(ws_borrower *borrower, const ws_vector *values,
                                                 const ws_dictionary **dictionary, ws_error *error);

/* A column of `length` times one value: NULL, a boolean, a number, a string or binary. */
WS_API WS_CHECKED ws_status ws_borrow_constant(ws_borrower *borrower, const ws_type *type,
                                               ws_value value, int64_t length,
                                               const ws_vector **vector, ws_error *error);

/* A batch of any vectors that have at least `row_count` elements. */
WS_API WS_CHECKED ws_status ws_borrow_batch(ws_borrower *borrower, const ws_vector *const *columns,
                                            int column_count, int64_t row_count, ws_batch *batch,
                                            ws_error *error);

#endif
