/* The engine as a host sees it. */
#include "base/buffer.h"
#include "row/view.h"
#include "unit/fixtures.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 4 };

static ws_session *create_session(const ws_allocator *allocator) {
    ws_engine *engine;
    ws_session *session;
    ASSERT_OK(ws_engine_create(allocator, &engine, &last_error));
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    ws_engine_free(engine);
    return session;
}

static ws_query *prepare(ws_session *session, const char *sql, ws_format format) {
    ws_query *query;
    ASSERT_OK(ws_prepare(session, sql, strlen(sql), format, &query, &last_error));
    return query;
}

/* Appends the rows of a batch of either format as text. */
static void add_rows(Buffer *out, const ws_batch *batch, const ws_type *schema, ws_format format) {
    for (int64_t i = 0; i < batch->count; i++) {
        ws_value row;
        if (format == WS_COLUMNS)
            ASSERT_OK(ws_vector_get(batch->columns, i, WS_STRUCT, &row, &last_error));
        else
            ASSERT_OK(ws_batch_row(batch, schema, i, &row.view, &last_error));
        buffer_add_text(out, format_view(&row.view));
    }
}

/* The rows, and then the class of the error if there is one. */
static const char *run(ws_session *session, const char *sql, ws_format format) {
    Buffer out = {.cx = test_context()};
    ws_query *query = prepare(session, sql, format);
    ws_cursor *cursor = nullptr;
    const ws_batch *batch;
    ws_status status = ws_query_open(query, &cursor, &last_error);
    while (!status && !(status = ws_cursor_next(cursor, &batch, &last_error)) && batch)
        add_rows(&out, batch, ws_query_schema(query), format);
    buffer_add_text(&out, status ? last_error.error_class : "");
    ws_cursor_free(cursor);
    ws_query_free(query);
    return buffer_string(&out);
}

/* Inputs */

/* One batch, a number of times. */
typedef struct Table {
    ws_batch batch;
    int repeats, left, borrowed, open_passes;
    bool is_freed;
} Table;

static ws_status next_batch(void *state, ws_batch *batch, void **token, ws_error *) {
    Table *table = state;
    if (table->left) {
        table->left--;
        table->borrowed++;
        *batch = table->batch;
        *token = table;
    }
    return WS_OK;
}

static void release_batch(void *table, [[maybe_unused]] void *token) {
    ((Table *)table)->borrowed--;
}

static void close_table(void *table) {
    ((Table *)table)->open_passes--;
}

static ws_status open_table(void *state, ws_reader *reader, ws_error *) {
    Table *table = state;
    table->left = table->repeats;
    table->open_passes++;
    *reader = (ws_reader){next_batch, release_batch, close_table, table};
    return WS_OK;
}

static void free_table(void *table) {
    ((Table *)table)->is_freed = true;
}

static void add_table(ws_session *session, const char *name, const ws_type *schema, Table *table) {
    ws_format format = table->batch.columns ? WS_COLUMNS : WS_ROWS;
    ws_input input = {
        .schema = schema, .format = format, .open = open_table, .free = free_table, .state = table};
    ASSERT_OK(ws_session_add_input(session, name, &input, &last_error));
}

static void assert_released(const Table *table) {
    ck_assert(table->is_freed && !table->borrowed && !table->open_passes);
}

/* A copy whose last byte is the last that can be read. */
static const uint8_t *allocate_before_guard_page(const uint8_t *data, int64_t size) {
    int64_t page = sysconf(_SC_PAGESIZE), room = round_up(size, page);
    uint8_t *memory = mmap(nullptr, (size_t)(room + page), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(memory != MAP_FAILED && mprotect(memory + room, (size_t)page, PROT_NONE) == 0);
    return memcpy(memory + room - size, data, (size_t)size);
}

LOOP_TEST(select_star_converts_between_all_formats, 25) {
    uint64_t seed = (uint64_t)_i;
    const ws_type *schema = random_schema(&seed);
    ws_vector *columns = random_columns(&seed, schema, 70);
    Table vectors = {{70, .columns = columns}, .repeats = 2}, rows = {.repeats = 2};
    ws_writer *writer;
    ASSERT_OK(ws_writer_create(schema, nullptr, &writer, &last_error));
    ASSERT_OK(ws_writer_convert(writer, columns, &rows.batch, &last_error));
    rows.batch.rows.data = allocate_before_guard_page(rows.batch.rows.data, rows.batch.rows.size);
    Buffer expected = {.cx = test_context()};
    for (int i = 0; i < 2; i++)
        add_rows(&expected, &rows.batch, schema, WS_ROWS);

    ws_session *session = create_session(nullptr);
    add_table(session, "vectors", schema, &vectors);
    add_table(session, "unsafe_rows", schema, &rows);
    for (ws_format format = WS_COLUMNS; format <= WS_ROWS; format++) {
        ws_query *query = prepare(session, "SELECT * FROM unsafe_rows", WS_COLUMNS);
        struct ArrowArrayStream stream;
        ASSERT_OK(ws_query_open_arrow(query, &stream, &last_error));
        ws_query_free(query);
        ASSERT_OK(ws_session_add_arrow(session, "arrow", &stream, &last_error));
        const char *sources[] = {"arrow", "vectors", "unsafe_rows"};
        for (int i = 0; i < COUNT_OF(sources); i++) {
            const char *sql = context_format(test_context(), "SELECT * FROM %s", sources[i]);
            ck_assert_msg(strcmp(run(session, sql, format), buffer_string(&expected)) == 0,
                          "%s into format %d, of %s", sql, format,
                          type_name(test_context(), schema));
        }
    }
    ws_session_free(session);
    assert_released(&vectors);
    assert_released(&rows);
    ws_writer_free(writer);
    ws_vector_free(columns);
}

TEST(a_vector_filled_out_of_order_can_be_an_input) {
    const ws_type *schema = STRUCT_OF({"s", TYPE(STRING)});
    ws_vector *columns = create_vector(schema, 2);
    ASSERT_OK(ws_vector_put(ws_vector_child(columns, 0), 1, ws_string("second"), &last_error));
    ASSERT_OK(ws_vector_put(ws_vector_child(columns, 0), 0, ws_string("first"), &last_error));
    ASSERT_OK(ws_vector_extend(columns, 2, &last_error));
    Table table = {{2, .columns = columns}, .repeats = 1};
    ws_session *session = create_session(nullptr);
    add_table(session, "t", schema, &table);
    ck_assert_str_eq(run(session, "SELECT upper(s) FROM t", WS_COLUMNS), "(FIRST)(SECOND)");
    ws_session_free(session);
    ws_vector_free(columns);
}

TEST(wrong_batches_are_errors) {
    const ws_type *schema = STRUCT_OF({"s", TYPE(STRING)});
    const uint64_t words[] = {0, (uint64_t)16 << 32 | 4000, 0};
    ws_vector *empty = create_vector(schema, 0),
              *other = create_vector(STRUCT_OF({"s", TYPE(INT)}), 0);
    ASSERT_OK(ws_vector_extend(other, 1, &last_error));
    Table tables[] = {{{1, .rows = {(const uint8_t *)words, 24, .row_size = 24}}, .repeats = 1},
                      {{1000, .columns = empty}, .repeats = 1},
                      {{1, .columns = other}, .repeats = 1}};
    for (int i = 0; i < COUNT_OF(tables); i++) {
        ws_session *session = create_session(nullptr);
        add_table(session, "t", schema, &tables[i]);
        ck_assert_str_eq(run(session, "SELECT s FROM t", WS_COLUMNS),
                         i ? "INVALID_ARGUMENT" : "MALFORMED_UNSAFE_ROW");
        ws_session_free(session);
        assert_released(&tables[i]);
    }
    ws_vector_free(empty);
    ws_vector_free(other);
}

TEST(a_limit_stops_reading_an_endless_input) {
    const ws_type *schema = STRUCT_OF({"n", TYPE(BIGINT)});
    const uint64_t words[] = {0, 7};
    Table table = {{1, .rows = {(const uint8_t *)words, 16, .row_size = 16}}, .repeats = INT32_MAX};
    ws_session *session = create_session(nullptr);
    add_table(session, "t", schema, &table);
    ck_assert_str_eq(run(session, "SELECT n FROM t LIMIT 2", WS_ROWS), "(7)(7)");
    ws_session_free(session);
    assert_released(&table);
}

TEST(an_arrow_stream_is_read_once) {
    ws_session *session = create_session(nullptr);
    ws_query *query = prepare(session, "SELECT id FROM range(2)", WS_COLUMNS);
    struct ArrowArrayStream stream;
    ASSERT_OK(ws_query_open_arrow(query, &stream, &last_error));
    ASSERT_OK(ws_session_add_arrow(session, "t", &stream, &last_error));
    ck_assert_str_eq(run(session, "SELECT * FROM t", WS_COLUMNS), "(0)(1)");
    ck_assert_str_eq(run(session, "SELECT * FROM t", WS_COLUMNS), "INVALID_ARGUMENT");
    ws_query_free(query);
    ws_session_free(session);
}

TEST(the_arrays_of_a_selective_query_are_small) {
    TestAllocator counter;
    ws_session *session = create_session(test_allocator_init(&counter));
    ASSERT_OK(ws_session_set(session, "wholestage.batchRows", "100000", &last_error));
    ws_query *query = prepare(
        session, "SELECT id, array(nullif(id > 7, true)) FROM range(100000) WHERE id % 50000 = 7",
        WS_COLUMNS);
    struct ArrowArrayStream stream;
    struct ArrowArray array;
    ASSERT_OK(ws_query_open_arrow(query, &stream, &last_error));
    ck_assert_int_eq(stream.get_next(&stream, &array), 0);
    stream.release(&stream);
    ws_query_free(query);
    ws_session_free(session);
    ck_assert_int_eq(((const int64_t *)array.children[0]->buffers[1])[1], 50007);
    ck_assert_int_eq(array.children[1]->children[0]->null_count, 1);
    ck_assert_int_lt(counter.live_bytes, 32 << 10);
    array.release(&array);
}

/* Parameters */

TEST(parameters_are_values) {
    ws_session *session = create_session(nullptr);
    ws_vector *arrays = create_vector(ARRAY_OF(TYPE(STRING)), 1);
    ASSERT_OK(ws_vector_fill(ws_vector_child(arrays, 0), 0, 2, ws_string("' --"), &last_error));
    ASSERT_OK(ws_vector_put_array(arrays, 0, 0, 2, &last_error));
    ASSERT_OK(ws_session_bind(session, "a", arrays, 0, &last_error));
    ck_assert_int_eq(ws_session_bind(session, "a", arrays, 1, nullptr), WS_INVALID_ARGUMENT);
    ws_vector_free(arrays);
    ASSERT_OK(ws_session_bind_text(session, "s", "1 + 1", &last_error));
    for (int n = 1; n <= 2; n++) {
        ASSERT_OK(ws_session_bind_text(session, "n", n == 1 ? "1" : "2", &last_error));
        ck_assert_str_eq(run(session, "SELECT :a, :s, id FROM range(:n, :n + 1)", WS_COLUMNS),
                         n == 1 ? "([' --, ' --], 1 + 1, 1)" : "([' --, ' --], 1 + 1, 2)");
    }
    ws_query *query;
    ASSERT_FAILS(ws_prepare(session, "SELECT :x", 9, WS_COLUMNS, &query, &last_error),
                 "UNBOUND_SQL_PARAMETER");
    ws_session_free(session);
}

/* Evaluators */

typedef struct Pusher {
    pthread_t thread;
    ws_evaluator *evaluator;
    ws_batch input;
    int64_t rows;
} Pusher;

static void *push_batches(void *state) {
    Pusher *pusher = state;
    const ws_batch *output;
    for (int i = 0; i < 100; i++)
        if (ws_evaluate(pusher->evaluator, &pusher->input, &output, nullptr) == WS_OK)
            pusher->rows += output->count;
    return nullptr;
}

static void push_on_threads(Pusher *pushers) {
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&pushers[i].thread, nullptr, push_batches, &pushers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(pushers[i].thread, nullptr);
}

LOOP_TEST(evaluators_run_side_by_side_and_stop_allocating, 2) {
    const ws_type *schema = STRUCT_OF({"n", TYPE(INT)}, {"s", TYPE(STRING)});
    uint64_t seed = 1;
    ws_vector *columns = random_columns(&seed, schema, 3000);
    TestAllocator counter;
    ws_session *session = create_session(test_allocator_init(&counter));
    ASSERT_OK(ws_session_add_input(session, "t", &(ws_input){.schema = schema}, &last_error));
    ws_query *query =
        prepare(session, "SELECT array(upper(s), string(n)) FROM t WHERE n IS NOT NULL",
                _i ? WS_ROWS : WS_COLUMNS);
    Pusher pushers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pushers[i] = (Pusher){.input = {.count = 3000, .columns = columns}};
        ASSERT_OK(ws_evaluator_create(query, &pushers[i].evaluator, &last_error));
    }
    push_on_threads(pushers);
    long warm_call_count = counter.calls;
    push_on_threads(pushers);
    ck_assert_int_eq(counter.calls, warm_call_count);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pushers[i].rows,
                         200 * (3000 - ws_vector_null_count(ws_vector_child(columns, 0))));
        ws_evaluator_free(pushers[i].evaluator);
    }
    ws_query_free(query);
    ws_session_free(session);
    ws_vector_free(columns);
    ck_assert_int_eq(counter.live_blocks, 0);
}

TEST(an_evaluator_goes_on_after_a_failing_batch) {
    const ws_type *schema = STRUCT_OF({"n", TYPE(BIGINT)});
    ws_session *session = create_session(nullptr);
    ws_input input = {.schema = schema, .format = WS_ROWS};
    ASSERT_OK(ws_session_add_input(session, "t", &input, &last_error));
    ws_query *query = prepare(session, "SELECT 6 div n FROM t", WS_COLUMNS);
    ws_query *total = prepare(session, "SELECT sum(n) FROM t", WS_COLUMNS);
    ws_evaluator *evaluator;
    ck_assert_int_ne(ws_evaluator_create(total, &evaluator, nullptr), WS_OK);
    ASSERT_OK(ws_evaluator_create(query, &evaluator, &last_error));

    const uint64_t words[] = {1, 0, 0, 2, 0, 0};
    ws_batch batch = {3, .rows = {(const uint8_t *)words, sizeof words, .row_size = 16}};
    const ws_batch *output;
    ASSERT_FAILS(ws_evaluate(evaluator, &batch, &output, &last_error), "DIVIDE_BY_ZERO");
    batch.count = 4;
    ASSERT_FAILS(ws_evaluate(evaluator, &batch, &output, &last_error), "MALFORMED_UNSAFE_ROW");
    for (batch.count = 2; batch.count >= 0; batch.count -= 2) {
        ASSERT_OK(ws_evaluate(evaluator, &batch, &output, &last_error));
        ck_assert_str_eq(format_vector(output->columns), batch.count ? "[(null), (3)]" : "[]");
    }
    ws_evaluator_free(evaluator);
    ws_query_free(total);
    ws_query_free(query);
    ws_session_free(session);
}

TEST(an_evaluator_obeys_the_memory_limit) {
    ws_session *session = create_session(nullptr);
    ASSERT_OK(ws_session_set(session, "wholestage.memoryLimit", "8m", &last_error));
    ws_input input = {.schema = STRUCT_OF({"n", TYPE(BIGINT)}), .format = WS_ROWS};
    ASSERT_OK(ws_session_add_input(session, "t", &input, &last_error));
    ws_query *query = prepare(session, "SELECT explode(sequence(1, n)) FROM t", WS_COLUMNS);
    ws_evaluator *evaluator;
    ASSERT_OK(ws_evaluator_create(query, &evaluator, &last_error));

    int64_t words[] = {0, 4'000'000};
    ws_batch batch = {1, .rows = {(const uint8_t *)words, sizeof words, .row_size = 16}};
    const ws_batch *output;
    ASSERT_FAILS(ws_evaluate(evaluator, &batch, &output, &last_error), "UNABLE_TO_ACQUIRE_MEMORY");
    words[1] = 2;
    ASSERT_OK(ws_evaluate(evaluator, &batch, &output, &last_error));
    ck_assert_str_eq(format_vector(output->columns), "[(1), (2)]");
    ws_evaluator_free(evaluator);
    ws_query_free(query);
    ws_session_free(session);
}

static const char *evaluate_pair(ws_evaluator *evaluator, int64_t first, int64_t second) {
    const int64_t words[] = {0, first, 0, second};
    ws_batch batch = {2, .rows = {(const uint8_t *)words, sizeof words, .row_size = 16}};
    const ws_batch *output;
    return ws_evaluate(evaluator, &batch, &output, &last_error) ? last_error.error_class
                                                                : format_vector(output->columns);
}

/* Each case starts with a new evaluator, which speculates that the numbers fit 48 bits. */
TEST(numbers_may_exceed_the_speculated_bounds) {
    constexpr int64_t edge = INT64_C(1) << 47;
    const struct {
        int64_t first, second;
        const char *result;
    } cases[] = {
        {edge - 1, -edge, "[(9223372036854710272, 0), (-9223372036854775808, 0)]"},
        {1, edge, "ARITHMETIC_OVERFLOW"},
        {-edge - 1, 1, "ARITHMETIC_OVERFLOW"},
        {0, INT64_MAX, "DIVIDE_BY_ZERO"},
        {INT64_MAX, 0, "ARITHMETIC_OVERFLOW"},
    };
    ws_session *session = create_session(nullptr);
    ws_input input = {.schema = STRUCT_OF({"n", TYPE(BIGINT)}), .format = WS_ROWS};
    ASSERT_OK(ws_session_add_input(session, "t", &input, &last_error));
    ws_query *query = prepare(session, "SELECT n * 65536, 6 div n FROM t", WS_COLUMNS);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ws_evaluator *evaluator;
        ASSERT_OK(ws_evaluator_create(query, &evaluator, &last_error));
        ck_assert_str_eq(evaluate_pair(evaluator, cases[i].first, cases[i].second),
                         cases[i].result);
        ck_assert_str_eq(evaluate_pair(evaluator, 2, -3), "[(131072, 3), (-196608, -2)]");
        ws_evaluator_free(evaluator);
    }
    ws_query_free(query);
    ws_session_free(session);
}

/* Lifetimes */

static void *cancel_once_running(void *cursor) {
    while (ws_cursor_progress(cursor) == 0)
        sched_yield();
    ws_cursor_cancel(cursor);
    return nullptr;
}

LOOP_TEST(another_thread_cancels, 4) {
    ws_session *session = create_session(nullptr);
    ASSERT_OK(ws_session_set(session, "wholestage.threads", _i % 2 ? "1" : "3", &last_error));
    const char *sql = _i < 2 ? "SELECT id FROM range(9000000000000000000) WHERE xxhash64(id) = 1"
                             : "SELECT max(xxhash64(id)) FROM range(9000000000000000000)";
    ws_query *query = prepare(session, sql, WS_COLUMNS);
    ws_cursor *cursor;
    const ws_batch *batch;
    pthread_t thread;
    ASSERT_OK(ws_query_open(query, &cursor, &last_error));
    ck_assert_int_eq(pthread_create(&thread, nullptr, cancel_once_running, cursor), 0);
    ck_assert_int_eq(ws_cursor_next(cursor, &batch, nullptr), WS_CANCELLED);
    pthread_join(thread, nullptr);
    ws_cursor_free(cursor);
    ws_query_free(query);
    ws_session_free(session);
}

TEST(handles_are_freed_in_any_order_and_arrays_outlive_them) {
    for (int order = 0; order < 24; order++) {
        TestAllocator counter;
        ws_engine *engine;
        ws_session *session;
        struct ArrowArrayStream stream;
        struct ArrowArray array;
        ASSERT_OK(ws_engine_create(test_allocator_init(&counter), &engine, &last_error));
        ASSERT_OK(ws_session_create(engine, &session, &last_error));
        ws_query *query = prepare(session, "SELECT id + 7 FROM range(10000000)", WS_COLUMNS);
        ASSERT_OK(ws_query_open_arrow(query, &stream, &last_error));
        int handles[] = {0, 1, 2, 3};
        for (int left = 4, rest = order; left; rest /= left--) {
            int handle = handles[rest % left];
            handles[rest % left] = handles[left - 1];
            if (handle == 0) {
                ws_engine_free(engine);
            } else if (handle == 1) {
                ws_session_free(session);
            } else if (handle == 2) {
                ws_query_free(query);
            } else {
                ck_assert_int_eq(stream.get_next(&stream, &array), 0);
                stream.release(&stream);
            }
        }
        ck_assert_int_eq(((const int64_t *)array.children[0]->buffers[1])[1], 8);
        array.release(&array);
        ck_assert_int_eq(counter.live_blocks, 0);
    }
}

/* Reads one query through another, so that both directions of Arrow meet the fault. */
static ws_status run_pipeline(const ws_allocator *allocator, int64_t *rows) {
    const char *sql[] = {"SELECT array(string(id)) AS a, decimal(id) AS d FROM range(100)",
                         "SELECT a[0], d FROM t WHERE d < 50"};
    ws_engine *engine = nullptr;
    ws_session *session = nullptr;
    ws_query *queries[2] = {};
    ws_cursor *cursor = nullptr;
    struct ArrowArrayStream stream;
    const ws_batch *batch;
    ws_error *error = &last_error;
    bool failed = ws_engine_create(allocator, &engine, error) ||
                  ws_session_create(engine, &session, error) ||
                  ws_session_set(session, "wholestage.threads", "1", error) ||
                  ws_prepare(session, sql[0], strlen(sql[0]), WS_COLUMNS, &queries[0], error) ||
                  ws_query_open_arrow(queries[0], &stream, error) ||
                  ws_session_add_arrow(session, "t", &stream, error) ||
                  ws_prepare(session, sql[1], strlen(sql[1]), WS_ROWS, &queries[1], error) ||
                  ws_query_open(queries[1], &cursor, error);
    while (!failed && !(failed = ws_cursor_next(cursor, &batch, error)) && batch)
        *rows += batch->count;
    ws_cursor_free(cursor);
    ws_query_free(queries[0]);
    ws_query_free(queries[1]);
    ws_session_free(session);
    ws_engine_free(engine);
    return failed ? error->status : WS_OK;
}

LOOP_TEST(every_allocation_of_a_pipeline_may_fail, 2) {
    TestAllocator faults;
    for (long call = 1; call == 1 || faults.calls >= call - 1; call++) {
        const ws_allocator *allocator = test_allocator_init(&faults);
        faults.failing_call = call;
        faults.keeps_failing = _i;
        int64_t rows = 0;
        ws_status status = run_pipeline(allocator, &rows);
        ck_assert_msg(status == WS_OK ? rows == 50 : status == WS_OUT_OF_MEMORY, "call %ld: %s",
                      call, last_error.message);
        ck_assert_msg(faults.live_blocks == 0, "call %ld leaks", call);
    }
}

static long get_resident_kilobytes(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(text, sizeof text, file));
    (void)fclose(file);
    return strtol(strchr(text, ' '), nullptr, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/* The first half fills the code cache. A sanitizer holds on to freed memory, so under one only the
 * engine's own blocks are counted, over fewer queries. */
TEST(ten_thousand_queries_leave_memory_flat) {
    int count = is_sanitized() ? 2000 : 10000;
    TestAllocator counter;
    ws_session *session = create_session(test_allocator_init(&counter));
    long kilobytes = 0, blocks = 0;
    for (int i = 0; i < count; i++) {
        if (i == count / 2) {
            kilobytes = get_resident_kilobytes();
            blocks = counter.live_blocks;
        }
        const char *sql = context_format(test_context(), "SELECT id + %d FROM range(1, 2)", i);
        const char *expected = context_format(test_context(), "(%d)", i + 1);
        if (strcmp(run(session, sql, WS_COLUMNS), expected) != 0)
            ck_abort_msg("%s is wrong", sql);
        context_reset(test_context());
    }
    ck_assert_int_le(counter.live_blocks, blocks + 10);
    if (!is_sanitized())
        ck_assert_int_lt(get_resident_kilobytes() - kilobytes, 2048);
    ws_session_free(session);
}
