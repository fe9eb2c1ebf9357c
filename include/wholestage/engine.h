/* Compiles and runs Spark SQL.
 *
 *     engine    the JIT and its cache of compiled stages    any thread, concurrently
 *     session   settings, views, parameters and inputs      one thread at a time
 *     query     one compiled statement                      any thread, concurrently
 *     cursor    one run of a query, pulled batch by batch   one thread at a time
 *     evaluator a query applied to batches that you push    one thread at a time
 *
 * Each handle keeps alive those it needs, so they may be freed in any order. Freeing NULL does
 * nothing. */
#ifndef WHOLESTAGE_ENGINE_H
#define WHOLESTAGE_ENGINE_H

#include "wholestage/type.h"

typedef struct ws_engine ws_engine;
typedef struct ws_session ws_session;
typedef struct ws_query ws_query;
typedef struct ws_cursor ws_cursor;
typedef struct ws_evaluator ws_evaluator;
typedef struct ws_vector ws_vector;
struct ArrowArrayStream;

/* The form that batches take. Inputs are columns or rows. */
typedef enum ws_format {
    WS_COLUMNS, /* column vectors */
    WS_ROWS,    /* UnsafeRows */
    WS_CSV,     /* RFC 4180 records, without the header */
    WS_JSONL,   /* a JSON object a line */
    WS_CELLS,   /* string vectors of the values as show() prints them; best for few rows */
} ws_format;

/* UnsafeRows end to end. Row i is data[offsets[i]] up to data[offsets[i + 1]], or, when `offsets`
 * is NULL, the `row_size` bytes at data[i * row_size]. */
typedef struct ws_rows {
    const uint8_t *data;
    int64_t size;
    const int32_t *offsets;
    int32_t row_size;
} ws_rows;

/* Only the member that belongs to the format is set. */
typedef struct ws_batch {
    int64_t count;
    const ws_vector *columns; /* a struct vector with a child for each column */
    ws_rows rows;
    ws_bytes text;
} ws_batch;

/* Engines */

WS_API WS_CHECKED ws_status ws_engine_create(const ws_allocator *allocator, ws_engine **engine,
                                             ws_error *error);
WS_API void ws_engine_free(ws_engine *engine);

/* Empties the code cache. Queries keep the code that they use. */
WS_API void ws_engine_clear_cache(ws_engine *engine);

/* Sessions */

WS_API WS_CHECKED ws_status ws_session_create(ws_engine *engine, ws_session **session,
                                              ws_error *error);
WS_API void ws_session_free(ws_session *session);

/* If ws_prepare is loading a cached table on this session, makes it fail with WS_CANCELLED. It has
 * no effect on a load that starts later. Any thread may call it. */
WS_API void ws_session_cancel_load(ws_session *session);

/* Changes a setting for the queries prepared from now on. */
WS_API WS_CHECKED ws_status ws_session_set(ws_session *session, const char *key, const char *value,
                                           ws_error *error);

/* Binds `:name` to a copy of one element of a vector. */
WS_API WS_CHECKED ws_status ws_session_bind(ws_session *session, const char *name,
                                            const ws_vector *values, int64_t index,
                                            ws_error *error);

/* Binds `:name` to one SQL literal, such as 1000, -1.5, true or DATE'2024-01-31'. Any other text is
 * bound as a string. */
WS_API WS_CHECKED ws_status ws_session_bind_text(ws_session *session, const char *name,
                                                 const char *text, ws_error *error);

/* Unbinds every parameter. The views that were created with them keep their values. */
WS_API void ws_session_clear_parameters(ws_session *session);

/* One pass over a table that the caller supplies. Calls come from any thread, one at a time. */
typedef struct ws_reader {
    /* Fills `*batch` and sets `*token` to anything but NULL, or leaves it NULL at the end. The
     * batch must stay valid until `release` gets its token; several may be outstanding at once. */
    ws_status (*next)(void *state, ws_batch *batch, void **token, ws_error *error);
    void (*release)(void *state, void *token);
    void (*close)(void *state);
    void *state;
} ws_reader;

/* A table that the caller supplies. */
typedef struct ws_input {
    const ws_type *schema; /* copied */
    ws_format format;
    /* Starts a pass. It may be NULL for an input that only evaluators read. */
    ws_status (*open)(void *state, ws_reader *reader, ws_error *error);
    void (*free)(void *state); /* optional; called once nothing needs the input */
    void *state;
    /* Optional, and then used in place of `open`: starts a pass whose batches hold only the columns
     * with these indexes, which ascend and may be none. Not for an input that evaluators read. */
    ws_status (*open_columns)(void *state, const int *columns, int count, ws_reader *reader,
                              ws_error *error);
} ws_input;

/* Lets queries read `FROM name`. The session takes the input over, even on failure. */
WS_API WS_CHECKED ws_status ws_session_add_input(ws_session *session, const char *name,
                                                 const ws_input *input, ws_error *error);

/* The same for an Arrow stream, which is moved, even on failure, and can be read once. */
WS_API WS_CHECKED ws_status ws_session_add_arrow(ws_session *session, const char *name,
                                                 struct ArrowArrayStream *stream, ws_error *error);

/* Resolves FROM format.`path` by filling `*input`. The library itself opens no files. */
typedef ws_status ws_file_resolver(void *state, const char *format, const char *path,
                                   ws_input *input, ws_error *error);
WS_API void ws_session_resolve_files(ws_session *session, ws_file_resolver *resolver, void *state);

/* Queries */

/* Plans one statement. SET and CREATE TEMPORARY VIEW take effect here, and give a query with no
 * columns and no rows. */
WS_API WS_CHECKED ws_status ws_prepare(ws_session *session, const char *sql, size_t size,
                                       ws_format format, ws_query **query, ws_error *error);
WS_API void ws_query_free(ws_query *query);

/* Finds the first statement of a script: sql[*start] up to sql[*end], which is its semicolon or the
 * end of the text. Returns false when only space, comments and semicolons are left. */
WS_API bool ws_find_statement(const char *sql, size_t size, size_t *start, size_t *end);

/* The result's columns, whatever the format. The query owns the type. */
WS_API const ws_type *ws_query_schema(const ws_query *query);

/* The time spent on planning and compiling it so far. Stages are compiled as a run needs them, and
 * optimized once that pays, so this grows during the first runs. */
WS_API double ws_query_get_compile_seconds(const ws_query *query);

/* Whether the result is text for a person, as that of EXPLAIN: one string in one row. */
WS_API bool ws_query_is_report(const ws_query *query);

/* Whether the statement only changed the session, as SET and CREATE TEMPORARY VIEW do. */
WS_API bool ws_query_is_command(const ws_query *query);

/* How many rows the query's sources hold, or -1 when it reads an input. */
WS_API int64_t ws_query_source_rows(const ws_query *query);

/* Spark's partitions of the result. A query that is not one stage over range() has one. */
WS_API int32_t ws_query_partitions(const ws_query *query);

/* Why separate runs of the query's slices might not add up to its result, or NULL if they do. */
WS_API const char *ws_query_why_indivisible(const ws_query *query);

/* Cursors */

/* Runs the whole query on the session's number of threads. Batches arrive in order. */
WS_API WS_CHECKED ws_status ws_query_open(ws_query *query, ws_cursor **cursor, ws_error *error);

/* Runs one of Spark's partitions on the calling thread. */
WS_API WS_CHECKED ws_status ws_query_open_partition(ws_query *query, int32_t partition,
                                                    ws_cursor **cursor, ws_error *error);

/* Runs one of `count` even slices of the source on the calling thread. In order, they hold the rows
 * of ws_query_open. Only a query of one stage over range() has more than one slice with rows
 * in it. */
WS_API WS_CHECKED ws_status ws_query_open_slice(ws_query *query, int32_t slice, int32_t count,
                                                ws_cursor **cursor, ws_error *error);

/* Sets `*batch` to the next rows, valid until the next call, or to NULL at the end. A batch is
 * never empty. The rows before a failing row arrive before its error, which later calls repeat. */
WS_API WS_CHECKED ws_status ws_cursor_next(ws_cursor *cursor, const ws_batch **batch,
                                           ws_error *error);

/* These two may be called from any thread or a signal handler, while the cursor exists. */
WS_API void ws_cursor_cancel(ws_cursor *cursor);
WS_API int64_t ws_cursor_progress(const ws_cursor *cursor); /* source rows read so far */

WS_API void ws_cursor_free(ws_cursor *cursor);

/* Runs a query prepared for WS_COLUMNS as an Arrow stream. The arrays take over the engine's
 * buffers, and stay valid after the stream, the query and the engine are freed. */
WS_API WS_CHECKED ws_status ws_query_open_arrow(ws_query *query, struct ArrowArrayStream *stream,
                                                ws_error *error);

/* Evaluators */

/* For a query that is one stage over one input. Give each thread an evaluator of its own. */
WS_API WS_CHECKED ws_status ws_evaluator_create(ws_query *query, ws_evaluator **evaluator,
                                                ws_error *error);

/* Evaluates a batch on the calling thread. `*output` is valid until the next call, which reuses its
 * buffers. */
WS_API WS_CHECKED ws_status ws_evaluate(ws_evaluator *evaluator, const ws_batch *input,
                                        const ws_batch **output, ws_error *error);
WS_API void ws_evaluator_free(ws_evaluator *evaluator);

#endif
