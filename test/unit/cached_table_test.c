/* The encodings, statistics and block skipping of cached tables. */
#include "fixtures.h"

#include "base/memory.h"
#include "row/convert.h"
#include "storage/cached_table.h"

enum { ROW_COUNT = CACHED_BLOCK_ROWS + 100 };
enum { ID, SMALL, REPEATED, UNIQUE };

static ws_table create_table(void) {
    Context *cx = test_context();
    const ws_type *schema = STRUCT_OF({"id", TYPE(BIGINT)}, {"small", TYPE(BIGINT)},
                                      {"repeated", TYPE(STRING)}, {"unique", TYPE(STRING)});
    ws_vector *rows = create_vector(schema, ROW_COUNT), *columns = rows->children;
    for (int64_t i = 0; i < ROW_COUNT; i++) {
        vector_append_value(cx, &columns[ID], value_integer(i));
        vector_append_value(cx, &columns[SMALL], i % 2 ? value_integer(-128) : value_null());
        vector_append_value(cx, &columns[REPEATED], value_bytes(bytes_of(i % 2 ? "é" : "a")));
        vector_append_value(cx, &columns[UNIQUE],
                            value_bytes(bytes_of(context_format(cx, "%lld", (long long)i))));
    }
    CachedTable *table = cached_table_create(cx, schema, INT64_MAX);
    cached_table_append(table, rows, ROW_COUNT);
    ws_vector_free(rows);
    return cached_table_finish(table);
}

static int64_t count_rows(const ws_table *table, int64_t split, ws_filter filter) {
    ws_allocator allocator = allocator_or_default(nullptr);
    ws_scan scan = {.filters = &filter, .filter_count = 1, .allocator = &allocator};
    ws_reader reader;
    ws_batch batch;
    void *token;
    ASSERT_OK(table->open_split(table->state, split, &scan, &reader, &last_error));
    ASSERT_OK(reader.next(reader.state, &batch, &token, &last_error));
    reader.close(reader.state);
    return batch.count;
}

TEST(chooses_compact_encodings) {
    ws_table table = create_table();
    const CachedTable *cached = cached_table_from(&table);
    ck_assert_int_eq(cached_table_get_encoding(cached, ID).element_size, 4);
    ck_assert_int_eq(cached_table_get_encoding(cached, SMALL).element_size, 1);
    ck_assert_int_eq(cached_table_get_encoding(cached, REPEATED).dictionary->length, 2);
    ck_assert(!cached_table_get_encoding(cached, REPEATED).is_ascii);
    ck_assert_ptr_null(cached_table_get_encoding(cached, UNIQUE).dictionary);
    ck_assert(cached_table_get_encoding(cached, UNIQUE).is_ascii);

    ck_assert_int_eq(table.statistics[ID].max, ROW_COUNT - 1);
    ck_assert(table.statistics[ID].has_no_nulls && !table.statistics[SMALL].has_no_nulls);
    ck_assert_int_eq(table.statistics[SMALL].distinct_count, 1);
    ck_assert_double_eq_tol((double)table.statistics[UNIQUE].distinct_count / ROW_COUNT, 1, 0.05);
}

TEST(skips_blocks_by_zone_map) {
    ws_table table = create_table();
    ws_value border = ws_integer(WS_BIGINT, CACHED_BLOCK_ROWS), text = ws_string("7");
    ck_assert_int_eq(count_rows(&table, 0, (ws_filter){ID, WS_IS_IN, &border, 1}), 0);
    ck_assert_int_eq(count_rows(&table, 1, (ws_filter){ID, WS_IS_LESS, &border, 1}), 0);
    ck_assert_int_eq(count_rows(&table, 1, (ws_filter){ID, WS_IS_LESS_OR_EQUAL, &border, 1}), 100);
    ck_assert_int_eq(count_rows(&table, 1, (ws_filter){UNIQUE, WS_IS_GREATER, &text, 1}), 0);
    ck_assert_int_eq(count_rows(&table, 1, (ws_filter){ID, .comparison = WS_IS_NULL}), 0);
    ck_assert_int_eq(count_rows(&table, 1, (ws_filter){SMALL, .comparison = WS_IS_NULL}), 100);
}
