/* Column vectors to and from the Arrow C data interface. Whole queries read and give Arrow streams
 * through ws_session_add_arrow and ws_query_open_arrow. */
#ifndef WHOLESTAGE_ARROW_H
#define WHOLESTAGE_ARROW_H

#include "wholestage/engine.h"

/* Arrow's specification fixes these definitions and their guards, so that every project that has
 * them can be included beside this one. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* Export. The caller releases each result. Buffers are handed over as they are, except that
 * decimals are widened to 128 bits, calendar intervals are interleaved, and a vector filled out of
 * order is compacted. */

WS_API WS_CHECKED ws_status ws_arrow_export_schema(const ws_type *type,
                                                   const ws_allocator *allocator,
                                                   struct ArrowSchema *schema, ws_error *error);

/* The array takes over a vector from ws_vector_create, unless the call fails. */
WS_API WS_CHECKED ws_status ws_arrow_export(ws_vector *vector, struct ArrowArray *array,
                                            ws_error *error);

/* Another array over the same buffers, for one that ws_arrow_export or ws_query_open_arrow gave.
 * The two may be released in any order, on any threads. */
WS_API WS_CHECKED ws_status ws_arrow_share(const struct ArrowArray *array, struct ArrowArray *copy,
                                           ws_error *error);

/* Streams */

/* What ws_session_add_arrow adds: an input that can be opened once. The stream is moved, even on
 * failure. Hand the input to the engine, or call its `free`. A column of a type that Spark lacks is
 * listed as binary, and fails only a pass that reads it. */
WS_API WS_CHECKED ws_status ws_arrow_input(struct ArrowArrayStream *stream,
                                           const ws_allocator *allocator, ws_input *input,
                                           ws_error *error);

typedef struct ws_arrow_options {
    const ws_allocator *allocator;
    bool truncates_nanoseconds; /* otherwise a fraction of a microsecond is an error */
} ws_arrow_options;

/* The options that ws_session_add_arrow would use under the current settings. */
WS_API ws_arrow_options ws_session_get_arrow_options(const ws_session *session);

WS_API WS_CHECKED ws_status ws_arrow_input_with_options(struct ArrowArrayStream *stream,
                                                        const ws_arrow_options *options,
                                                        ws_input *input, ws_error *error);

/* As ws_query_open_arrow, over a cursor that the caller keeps: to cancel it, to watch its progress,
 * or to run one slice. Free the cursor after releasing the stream. */
WS_API WS_CHECKED ws_status ws_cursor_export_arrow(ws_cursor *cursor,
                                                   struct ArrowArrayStream *stream,
                                                   ws_error *error);

/* Why a call on one of this library's streams failed; NULL for any other stream. */
WS_API const ws_error *ws_arrow_stream_error(const struct ArrowArrayStream *stream);

/* An exporter lends vectors as Arrow arrays, and an importer lends Arrow arrays as vectors. Both
 * reuse their memory from batch to batch, and serve one thread at a time. A result is valid until
 * the next call, or until what it was made from changes or is freed. */

typedef struct ws_exporter ws_exporter;

WS_API WS_CHECKED ws_status ws_exporter_create(const ws_allocator *allocator,
                                               ws_exporter **exporter, ws_error *error);
WS_API void ws_exporter_free(ws_exporter *exporter);

/* Releasing the array is optional, and frees nothing. */
WS_API WS_CHECKED ws_status ws_exporter_lend(ws_exporter *exporter, const ws_vector *vector,
                                             struct ArrowArray *array, ws_error *error);

typedef struct ws_importer ws_importer;

/* Fails, naming the column, on a type that Spark has no counterpart for. The caller keeps the
 * schema, and may release it at once. */
WS_API WS_CHECKED ws_status ws_importer_create(const struct ArrowSchema *schema,
                                               const ws_allocator *allocator,
                                               ws_importer **importer, ws_error *error);
WS_API void ws_importer_free(ws_importer *importer);

/* The type of the vectors. The importer owns it. */
WS_API const ws_type *ws_importer_type(const ws_importer *importer);

/* Fails, naming the column, on a value that the type cannot hold exactly. Arrow does not give the
 * sizes of buffers, so an array's length and its last offset are trusted. */
WS_API WS_CHECKED ws_status ws_importer_lend(ws_importer *importer, const struct ArrowArray *array,
                                             const ws_vector **vector, ws_error *error);

#endif
