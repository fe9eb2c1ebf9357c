/* Writing, reading and validating UnsafeRows. */
#include "base/buffer.h"
#include "row/convert.h"
#include "row/nested.h"
#include "row/validate.h"
#include "row/view.h"
#include "unit/fixtures.h"

#include <stdlib.h>

static ws_writer *create_writer(const ws_type *type) {
    ws_writer *writer;
    ASSERT_OK(ws_writer_create(type, nullptr, &writer, &last_error));
    return writer;
}

/* The result lasts as long as test_context(). */
static ws_value write_values(const ws_type *type, const ws_value *values, int count) {
    ws_writer *writer = create_writer(type);
    for (int i = 0; i < count; i++)
        ASSERT_OK(ws_writer_add(writer, values[i], &last_error));
    ws_view view;
    ASSERT_OK(ws_writer_finish(writer, &view, &last_error));
    Bytes bytes = {context_copy(test_context(), view.bytes.data, (size_t)view.bytes.size),
                   view.bytes.size};
    ws_writer_free(writer);
    ASSERT_OK(ws_row_read(type, bytes, &view, &last_error));
    return ws_nested(view);
}

#define WRITE(type, ...) write_values(type, ITEMS(ws_value, __VA_ARGS__))

static const char *format_hex_words(ws_value value) {
    Buffer out = {.cx = test_context()};
    for (int64_t i = 0; i < value.view.bytes.size; i++)
        buffer_format(&out, "%s%02x", i && i % 8 == 0 ? " " : "", value.view.bytes.data[i]);
    return buffer_string(&out);
}

static const ws_value interval = {WS_INTERVAL, .interval = {14, 3, 4000000}};

/* The expected bytes in these tests are those of Spark 4.1.2. */

TEST(null_intervals_and_wide_decimals_keep_their_space_in_a_row) {
    const ws_type *wide = DECIMAL_OF(20, 0);
    const ws_type *schema = STRUCT_OF({"a", TYPE(INTERVAL)}, {"b", TYPE(INTERVAL)}, {"c", wide},
                                      {"d", wide}, {"e", TYPE(VOID)}, {"f", TYPE(STRING)});
    ws_value row =
        WRITE(schema, ws_null(), interval, ws_null(), ws_decimal(-129), ws_null(), ws_string(""));
    ck_assert_str_eq(format_hex_words(row),
                     "1500000000000000 1000000038000000 1000000048000000 0000000058000000 "
                     "0200000068000000 0000000000000000 0000000078000000 0000000000000000 "
                     "0000000000000000 0e00000003000000 00093d0000000000 0000000000000000 "
                     "0000000000000000 ff7f000000000000 0000000000000000");
    ck_assert_str_eq(format_view(&row.view), "(null, 14/3/4000000, null, -129, null, )");
}

TEST(intervals_and_wide_decimals_reserve_no_space_in_an_array) {
    ck_assert_str_eq(format_hex_words(WRITE(ARRAY_OF(TYPE(INTERVAL)), ws_null(), interval)),
                     "0200000000000000 0100000000000000 0000000000000000 1000000020000000 "
                     "0e00000003000000 00093d0000000000");
    ck_assert_str_eq(
        format_hex_words(
            WRITE(ARRAY_OF(DECIMAL_OF(20, 0)), ws_null(), ws_decimal(128), ws_decimal(0))),
        "0300000000000000 0100000000000000 0000000000000000 0200000028000000 0100000030000000 "
        "0080000000000000 0000000000000000");
}

TEST(narrow_values_and_maps) {
    ck_assert_str_eq(
        format_hex_words(WRITE(ARRAY_OF(TYPE(TINYINT)), ws_integer(WS_TINYINT, -1), ws_null())),
        "0200000000000000 0200000000000000 ff00000000000000");
    ck_assert_str_eq(format_hex_words(WRITE(STRUCT_OF({"i", TYPE(INT)}, {"s", TYPE(SMALLINT)}),
                                            ws_integer(WS_INT, -1), ws_integer(WS_SMALLINT, -1))),
                     "0000000000000000 ffffffff00000000 ffff000000000000");
    ck_assert_str_eq(
        format_hex_words(
            WRITE(MAP_OF(TYPE(INT), TYPE(STRING)), ws_integer(WS_INT, 1), ws_string("a"))),
        "1800000000000000 0100000000000000 0000000000000000 0100000000000000 0100000000000000 "
        "0000000000000000 0100000018000000 6100000000000000");
}

TEST(a_writer_survives_wrong_calls) {
    const ws_type *map = MAP_OF(TYPE(STRING), TYPE(INT));
    ws_writer *rows = create_writer(STRUCT_OF({"s", TYPE(STRING)}, {"m", map})),
              *maps = create_writer(map);
    ws_value huge = {WS_STRING, .bytes = {(const uint8_t *)"", MAX_VALUE_SIZE - 8}};
    ws_error *error = &last_error;
    ws_view view;

    ASSERT_FAILS(ws_writer_add(maps, ws_null(), error), "NULL_MAP_KEY");
    ASSERT_OK(ws_writer_add(maps, ws_string("k"), error));
    ASSERT_FAILS(ws_writer_finish(maps, &view, error), "INVALID_ARGUMENT");
    ASSERT_OK(ws_writer_add(maps, ws_null(), error));
    ASSERT_OK(ws_writer_finish(maps, &view, error));

    ASSERT_FAILS(ws_writer_add(rows, huge, error), "VALUE_TOO_LARGE");
    ASSERT_FAILS(ws_writer_add(rows, ws_integer(WS_INT, 1), error), "DATATYPE_MISMATCH");
    ASSERT_OK(ws_writer_add(rows, ws_string("s"), error));
    ASSERT_FAILS(ws_writer_finish(rows, &view, error), "INVALID_ARGUMENT");
    ASSERT_FAILS(
        ws_writer_add(rows, WRITE(MAP_OF(TYPE(INT), TYPE(INT)), ws_integer(WS_INT, 1), ws_null()),
                      error),
        "INVALID_ARGUMENT");
    ASSERT_OK(ws_writer_add(rows, ws_nested(view), error));
    ASSERT_FAILS(ws_writer_add(rows, ws_null(), error), "INDEX_OUT_OF_BOUNDS");
    ASSERT_OK(ws_writer_finish(rows, &view, error));
    ck_assert_str_eq(format_view(&view), "(s, {k -> null})");
    ws_writer_free(rows);
    ws_writer_free(maps);
}

/* A call that runs out of memory must work when it is made again. */
#define RETRY(call)                                                                                \
    if ((call) != WS_OK) {                                                                         \
        ck_assert_int_eq(last_error.status, WS_OUT_OF_MEMORY);                                     \
        ASSERT_OK(call);                                                                           \
    }

TEST(a_writer_survives_failed_allocations) {
    TestAllocator faults;
    for (long call = 1; call == 1 || faults.calls >= call - 1; call++) {
        const ws_allocator *allocator = test_allocator_init(&faults);
        faults.failing_call = call;
        ws_writer *writer;
        ws_view view, *copy;
        RETRY(ws_writer_create(ARRAY_OF(TYPE(STRING)), allocator, &writer, &last_error));
        for (int i = 0; i < 3000; i++)
            RETRY(ws_writer_add(writer, ws_string("element"), &last_error));
        RETRY(ws_writer_finish(writer, &view, &last_error));
        RETRY(ws_view_copy(&view, allocator, &copy, &last_error));
        ws_writer_free(writer);
        ck_assert_int_eq(copy->count, 3000);
        ck_assert_int_eq(copy->bytes.size, 8 + 376 + 3000 * 16);
        ws_view_free(copy);
        ck_assert_int_eq(faults.live_blocks, 0);
    }
}

TEST(random_rows_go_through_vectors_unchanged) {
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        const ws_type *schema = random_schema(&seed);
        uint64_t row_seed = seed;
        ws_vector *columns = random_columns(&seed, schema, 20), *again = create_vector(schema, 0);
        ws_writer *writer = create_writer(schema);
        ws_batch batch;
        ASSERT_OK(ws_writer_convert(writer, columns, &batch, &last_error));
        for (int64_t i = 0; i < batch.count; i++) {
            ws_view row;
            ASSERT_OK(ws_batch_row(&batch, schema, i, &row, &last_error));
            ck_assert(bytes_equal(row.bytes, random_row(&row_seed, schema)));
        }
        ASSERT_OK(ws_vector_append_rows(again, &batch, &last_error));
        ck_assert(strcmp(format_vector(again), format_vector(columns)) == 0);
        ws_vector_reset(again);
        for (int64_t i = 0; i < batch.count; i += 2)
            vector_append_nested(
                test_context(), again,
                ITEMS(Bytes, rows_get(&batch.rows, i), rows_get(&batch.rows, i + 1)));
        ck_assert(strcmp(format_vector(again), format_vector(columns)) == 0);
        ws_writer_free(writer);
        ws_vector_free(columns);
        ws_vector_free(again);
        context_reset(test_context());
    }
}

/* Bytes from outside */

static ws_status read_words(const ws_type *type, const uint64_t *words, int count) {
    ws_view view;
    return ws_row_read(type, (Bytes){(const uint8_t *)words, 8 * (int64_t)count}, &view,
                       &last_error);
}

#define OFFSET_AND_SIZE(offset, size) ((uint64_t)(offset) << 32 | (size))
#define ASSERT_MALFORMED(type, ...)                                                                \
    ASSERT_FAILS(read_words(type, ITEMS(uint64_t, __VA_ARGS__)), "MALFORMED_UNSAFE_ROW")

TEST(the_reader_checks_offsets_and_sizes) {
    const ws_type *text = STRUCT_OF({"s", TYPE(STRING)}), *texts = ARRAY_OF(TYPE(STRING));
    ASSERT_OK(read_words(text, ITEMS(uint64_t, 0, OFFSET_AND_SIZE(16, 8), 0)));
    ASSERT_OK(read_words(text, ITEMS(uint64_t, 1, UINT64_MAX)));
    ASSERT_MALFORMED(text, 0);
    ASSERT_MALFORMED(text, 0, OFFSET_AND_SIZE(16, 9), 0);
    ASSERT_MALFORMED(text, 0, OFFSET_AND_SIZE(8, 8), 0);
    ASSERT_MALFORMED(text, 0, OFFSET_AND_SIZE(17, 1), 0);
    ASSERT_MALFORMED(text, 0, UINT64_MAX, 0);
    ASSERT_MALFORMED(texts, 2, 0, OFFSET_AND_SIZE(32, 8), OFFSET_AND_SIZE(32, 8), 0);
    ASSERT_MALFORMED(texts, UINT64_MAX, 0);
    ASSERT_MALFORMED(texts, (uint64_t)1 << 61, 0);
    ASSERT_MALFORMED(STRUCT_OF({"d", DECIMAL_OF(30, 0)}), 0, OFFSET_AND_SIZE(16, 0), 0, 0);
    ASSERT_MALFORMED(STRUCT_OF({"i", TYPE(INTERVAL)}), 0, OFFSET_AND_SIZE(16, 8), 0);
    const ws_type *map = MAP_OF(TYPE(INT), TYPE(INT));
    ASSERT_MALFORMED(map, 32, 0, 0);
    ASSERT_MALFORMED(map, 24, 1, 0, 5, 0);
    ASSERT_MALFORMED(map, 24, 1, 1, 0, 1, 0, 5);
}

TEST(batches_are_checked_row_by_row) {
    const ws_type *schema = STRUCT_OF({"n", TYPE(INT)}, {"s", TYPE(STRING)});
    const uint64_t words[] = {2, 7, 0, 0, 8, OFFSET_AND_SIZE(24, 1)};
    ws_rows rows = {(const uint8_t *)words, sizeof words, .row_size = 24};
    ASSERT_OK(rows_validate(&rows, 1, schema, &last_error));
    ASSERT_FAILS(rows_validate(&rows, 2, schema, &last_error), "MALFORMED_UNSAFE_ROW");
    ck_assert_ptr_nonnull(strstr(last_error.message, "row 1, `s`"));
    ASSERT_FAILS(rows_validate(&rows, 3, schema, &last_error), "MALFORMED_UNSAFE_ROW");
    const int32_t wrong_offsets[][2] = {{-8, 16}, {24, 0}, {24, 56}, {4, 28}, {0, 16}};
    for (int i = 0; i < COUNT_OF(wrong_offsets); i++) {
        rows.offsets = wrong_offsets[i];
        ASSERT_FAILS(rows_validate(&rows, 1, schema, &last_error), "MALFORMED_UNSAFE_ROW");
    }
}

/* Each row has a block of its own, so that a sanitizer sees any read outside it. */
TEST(a_damaged_row_is_refused_or_can_be_read) {
    int refused = 0, accepted = 0;
    for (uint64_t round = 0; round < 3000; round++) {
        uint64_t seed = round;
        const ws_type *schema = random_schema(&seed);
        Bytes row = random_row(&seed, schema);
        uint8_t *damaged = memcpy(malloc((size_t)row.size), row.data, (size_t)row.size);
        damaged[random_below(&seed, (uint64_t)row.size)] ^= (uint8_t)(1 << random_below(&seed, 8));
        ws_view view;
        if (ws_row_read(schema, (Bytes){damaged, row.size}, &view, nullptr) == WS_OK)
            accepted += *format_view(&view) == '(';
        else
            refused++;
        free(damaged);
        context_reset(test_context());
    }
    ck_assert_int_eq(refused + accepted, 3000);
    ck_assert_int_gt(refused, 300);
}
