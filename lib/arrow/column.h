/* How one column of an Arrow schema becomes a vector. */
#pragma once

#include "vector/vector.h"
#include "wholestage/arrow.h"

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArray ArrowArray;

typedef enum Encoding {
    ENCODING_NULL,
    ENCODING_BITS,
    ENCODING_SAME, /* numbers that a vector holds just as Arrow does */
    ENCODING_SIGNED,
    ENCODING_UNSIGNED,
    ENCODING_HALF_FLOAT,
    ENCODING_INTERVAL, /* days and milliseconds, or months, days and nanoseconds */
    ENCODING_OFFSETS,  /* strings, binary, lists and maps */
    ENCODING_FIXED_SIZE,
    ENCODING_TEXT_VIEW,
    ENCODING_LIST_VIEW,
    ENCODING_STRUCT,
    ENCODING_DICTIONARY,
    ENCODING_RUN_END,
} Encoding;

typedef struct ArrowColumn {
    const char *path;   /* such as "order.address.city", for messages */
    const char *format; /* Arrow's */
    const ws_type *type;
    Encoding encoding;
    int32_t width; /* the bytes of a value or an offset, or the elements of a fixed-size value */
    int32_t multiplier, divisor; /* into the unit of `type` */
    bool is_table, truncates_nanoseconds;
    bool has_checked_values; /* some value in it or below it could be refused */
    const ws_error *refusal; /* why a table's column, which is listed as binary, cannot be read */
    /* Those of the schema; or a dictionary's indices and values. */
    struct ArrowColumn *children;
    int child_count;
} ArrowColumn;

/* Fails on what cannot be read. The result depends only on `cx`. */
ArrowColumn *arrow_column_parse(Context *cx, const ArrowSchema *schema);

/* The same for a struct of a table's columns, except that each of those may have a `refusal`. */
ArrowColumn *arrow_table_parse(Context *cx, const ArrowSchema *schema, bool truncates_nanoseconds);

/* Fails with a message that names the column and its Arrow type, and goes on with the problem. */
PRINTF_LIKE(4)
[[noreturn]] void arrow_column_fail(Context *cx, const ArrowColumn *column, const char *error_class,
                                    const char *format, ...);

/* Some elements of an array. `start` counts from its buffers' start, so it includes its offset. */
typedef struct ArrowSlice {
    Context *cx;
    const ArrowColumn *column;
    const ArrowArray *array;
    int64_t start, length;
} ArrowSlice;

[[noreturn]] void arrow_fail_malformed(const ArrowSlice *slice, const char *problem);

/* Fails unless the array has elements at `span`, which does not count its offset. */
ArrowSlice arrow_slice_array(Context *cx, const ArrowColumn *column, const ArrowArray *array,
                             Span span);

/* The slice's part of a buffer of `count` items or more: in place, or copied if it is unaligned. */
const void *arrow_slice_buffer(const ArrowSlice *slice, int index, int64_t size, int64_t count);

/* A borrowed vector, in the slice's context and the array's buffers. `reachable` is NULL, or a
 * bitmap of the elements that are not hidden under a NULL parent. The others are never refused. */
void arrow_import(const ArrowSlice *slice, const uint8_t *reachable, ws_vector *vector);

/* One string or binary value of a slice that is ENCODING_OFFSETS or ENCODING_TEXT_VIEW. */
Bytes arrow_get_text(const ArrowSlice *slice, int64_t index);

/* These expand an encoded slice into `vector`, which has its length and validity. */
void arrow_import_dictionary(const ArrowSlice *slice, ws_vector *vector);
void arrow_import_runs(const ArrowSlice *slice, ws_vector *vector);

/* Imports strings as codes if their dictionary is small and has no NULL, or returns false. */
bool arrow_import_codes(const ArrowSlice *slice, ws_vector *vector);

/* Replaces Arrow's numbers or intervals, which the vector has borrowed, with Spark's. */
void arrow_convert_numbers(const ArrowSlice *slice, ws_vector *vector);
