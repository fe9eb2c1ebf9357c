/* A host's ws_table under ORDER BY with LIMIT: what its splits are asked, and failures in them. */
#include "base/buffer.h"
#include "unit/fixtures.h"

#include <stdlib.h>

enum { SPLIT_COUNT = 8, SPLIT_ROWS = 1500, COLUMN_COUNT = 3, NO_SPLIT = -1 };

/* Each column has a permutation of the row numbers. A split is one batch. */
typedef struct TestTable {
    int64_t values[SPLIT_COUNT][SPLIT_ROWS];
    int64_t failing_split;
    atomic_int open_count, filtered_count; /* the latter of splits that got the final cutoff */
} TestTable;

typedef struct TestSplit {
    TestTable *table;
    const int64_t *values;
    int column_count;
    bool is_done;
    ws_borrower *borrower;
} TestSplit;

static const char sql[] = "SELECT a, b, c FROM t ORDER BY a DESC LIMIT 2";
static const char expected[] = "11999,11999,11999\n11998,11998,11998\n";

static ws_status read_batch(void *state, ws_batch *batch, void **token, ws_error *error) {
    TestSplit *split = state;
    if (split->is_done)
        return WS_OK;
    if (!split->values)
        return error_invalid(error, "The split is damaged.");
    const ws_vector *column;
    ws_status status =
        ws_borrow_vector(split->borrower, TYPE(BIGINT),
                         &(ws_buffers){SPLIT_ROWS, .data = split->values}, &column, error);
    if (status == WS_OK)
        status = ws_borrow_batch(split->borrower, (const ws_vector *[]){column, column, column},
                                 split->column_count, SPLIT_ROWS, batch, error);
    split->is_done = true;
    *token = status == WS_OK ? split : nullptr;
    return status;
}

static void close_split(void *state) {
    TestSplit *split = state;
    split->table->open_count--;
    ws_borrower_free(split->borrower);
    free(split);
}

static ws_status open_split(void *state, int64_t index, const ws_scan *scan, ws_reader *reader,
                            ws_error *error) {
    TestTable *table = state;
    ws_borrower *borrower;
    ws_status status = ws_borrower_create(scan->allocator, &borrower, error);
    if (status != WS_OK)
        return status;
    TestSplit *split = malloc(sizeof *split);
    ck_assert_ptr_nonnull(split);
    *split = (TestSplit){table, index == table->failing_split ? nullptr : table->values[index],
                         scan->column_count, .borrower = borrower};
    table->open_count++;
    table->filtered_count += scan->column_count == COLUMN_COUNT && scan->filter_count == 1 &&
                             scan->filters->values->integer == SPLIT_COUNT * SPLIT_ROWS - 2;
    *reader = (ws_reader){read_batch, .close = close_split, split};
    return WS_OK;
}

static TestTable *create_table(int64_t failing_split) {
    TestTable *table = NEW(test_context(), TestTable);
    table->failing_split = failing_split;
    for (int i = 0; i < SPLIT_COUNT * SPLIT_ROWS; i++)
        table->values[i / SPLIT_ROWS][i % SPLIT_ROWS] = i * 7919 % (SPLIT_COUNT * SPLIT_ROWS);
    return table;
}

/* The rows as CSV, or NULL with `last_error` set. */
static const char *run_query(ws_engine *engine, TestTable *table, const char *thread_count) {
    ws_table description = {
        STRUCT_OF({"a", TYPE(BIGINT)}, {"b", TYPE(BIGINT)}, {"c", TYPE(BIGINT)}),
        WS_COLUMNS,
        .row_count = -1,
        .split_count = SPLIT_COUNT,
        .open_split = open_split,
        .state = table,
        .decodes_on_demand = true};
    ws_session *session = nullptr;
    ws_query *query = nullptr;
    ws_cursor *cursor = nullptr;
    bool has_failed = ws_session_create(engine, &session, &last_error) ||
                      ws_session_set(session, "wholestage.threads", thread_count, &last_error) ||
                      ws_session_add_table(session, "t", &description, &last_error) ||
                      ws_prepare(session, sql, strlen(sql), WS_CSV, &query, &last_error) ||
                      ws_query_open(query, &cursor, &last_error);
    Buffer text = {.cx = test_context()};
    while (!has_failed) {
        const ws_batch *batch;
        has_failed = ws_cursor_next(cursor, &batch, &last_error);
        if (has_failed || !batch)
            break;
        buffer_add(&text, batch->text);
    }
    ws_cursor_free(cursor);
    ws_query_free(query);
    ws_session_free(session);
    ck_assert_int_eq(table->open_count, 0);
    return has_failed ? nullptr : buffer_string(&text);
}

TEST(every_split_gets_the_final_cutoff) {
    ws_engine *engine;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    TestTable *table = create_table(NO_SPLIT);
    ck_assert_pstr_eq(run_query(engine, table, "4"), expected);
    ck_assert_int_eq(table->filtered_count, SPLIT_COUNT);
    ws_engine_free(engine);
}

TEST(a_failing_split_closes_all_readers) {
    ws_engine *engine;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    ck_assert_ptr_null(run_query(engine, create_table(3), "4"));
    ck_assert_str_eq(last_error.message, "The split is damaged.");
    ws_engine_free(engine);
}

TEST(every_allocation_of_the_cutoff_search_may_fail) {
    TestAllocator faults;
    ws_engine *engine;
    ASSERT_OK(ws_engine_create(test_allocator_init(&faults), &engine, &last_error));
    TestTable *table = create_table(NO_SPLIT);
    for (faults.failing_call = 1; faults.calls >= faults.failing_call - 1; faults.failing_call++) {
        faults.calls = 0;
        const char *output = run_query(engine, table, "1");
        ck_assert(output ? strcmp(output, expected) == 0 : last_error.status == WS_OUT_OF_MEMORY);
    }
    ws_engine_free(engine);
    ck_assert_int_eq(faults.live_blocks, 0);
}
