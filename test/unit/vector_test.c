/* Writing and reading column vectors through the public API. */
#include "row/view.h"
#include "unit/fixtures.h"
#include "vector/vector.h"

#include <stdlib.h>

static void append_ints(ws_vector *vector, int count, int step) {
    for (int i = 0; i < count; i++)
        ASSERT_OK(ws_vector_append(vector, ws_integer(WS_INT, (int64_t)i * step), &last_error));
}

static ws_view get_view(const ws_vector *vector, int64_t row) {
    ws_value value;
    ASSERT_OK(ws_vector_get(vector, row, ws_vector_type(vector)->kind, &value, &last_error));
    return value.view;
}

static const Span spans[] = {{0, 1}, {1, 2}, {3, 0}, {3, 3}};

LOOP_TEST(arrays_are_put_in_any_order, 2) {
    ws_vector *arrays = create_vector(ARRAY_OF(TYPE(INT)), 4);
    append_ints(ws_vector_child(arrays, 0), 6, 1);
    for (int i = 0; i < 4; i++) {
        int row = _i ? 3 - i : i;
        ASSERT_OK(
            ws_vector_put_array(arrays, row, spans[row].start, spans[row].length, &last_error));
    }
    ck_assert_str_eq(format_vector(arrays), "[[0], [1, 2], [], [3, 4, 5]]");
    ck_assert(vector_is_in_order(arrays) == !_i);
    ws_vector_free(arrays);
}

TEST(maps_share_offsets_between_keys_and_values) {
    ws_vector *maps = create_vector(MAP_OF(TYPE(INT), TYPE(INT)), 5);
    append_ints(ws_vector_child(maps, 0), 6, 1);
    append_ints(ws_vector_child(maps, 1), 6, 2);
    for (int i = 0; i < 4; i++) {
        if (i == 2)
            ASSERT_OK(ws_vector_put(maps, 2, ws_null(), &last_error));
        ASSERT_OK(
            ws_vector_put_array(maps, i + (i >= 2), spans[i].start, spans[i].length, &last_error));
    }
    ck_assert_str_eq(format_vector(maps),
                     "[{0 -> 0}, {1 -> 2, 2 -> 4}, null, {}, {3 -> 6, 4 -> 8, 5 -> 10}]");
    ck_assert(vector_is_in_order(maps));
    ASSERT_FAILS(ws_vector_put(ws_vector_child(maps, 0), 0, ws_null(), &last_error),
                 "INVALID_ARGUMENT");
    ws_vector_free(maps);
}

LOOP_TEST(a_copy_of_a_view_outlives_the_vector, 2) {
    static const char *const digits[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    ws_vector *arrays = create_vector(ARRAY_OF(_i ? TYPE(STRING) : TYPE(INT)), 1);
    for (int i = 0; i < 10; i++)
        ASSERT_OK(ws_vector_append(ws_vector_child(arrays, 0),
                                   _i ? ws_string(digits[i]) : ws_integer(WS_INT, i), &last_error));
    ASSERT_OK(ws_vector_put_array(arrays, 0, 0, 10, &last_error));
    ws_view view = get_view(arrays, 0), *copy;
    ck_assert_str_eq(format_view(&view), "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]");
    ASSERT_OK(ws_view_copy(&view, nullptr, &copy, &last_error));
    ws_vector_free(arrays);
    ck_assert_str_eq(format_view(copy), "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]");
    ws_view_free(copy);
}

TEST(the_null_count_follows_every_put) {
    ws_vector *numbers = create_vector(TYPE(BIGINT), 0);
    ASSERT_OK(ws_vector_fill(numbers, 1, 4, ws_null(), &last_error));
    ASSERT_OK(ws_vector_put(numbers, 1, ws_null(), &last_error));
    ck_assert_int_eq(ws_vector_null_count(numbers), 4);
    ASSERT_OK(ws_vector_put(numbers, 1, ws_integer(WS_BIGINT, 7), &last_error));
    ASSERT_OK(ws_vector_put_run(numbers, 3, 3, WS_BIGINT, (int64_t[]){8, 9, 10}, &last_error));
    ck_assert_str_eq(format_vector(numbers), "[0, 7, null, 8, 9, 10]");
    ck_assert_int_eq(ws_vector_null_count(numbers), 1);
    ck_assert_int_eq(((const int64_t *)ws_vector_data(numbers, WS_BIGINT))[5], 10);
    ck_assert_ptr_null(ws_vector_data(numbers, WS_INT));
    ws_vector_free(numbers);
}

TEST(runs_of_every_kind) {
    ws_vector *columns =
        create_vector(STRUCT_OF({"flag", TYPE(BOOLEAN)}, {"text", TYPE(STRING)},
                                {"gap", TYPE(INTERVAL)}, {"small", DECIMAL_OF(9, 2)},
                                {"medium", DECIMAL_OF(18, 2)}, {"large", DECIMAL_OF(19, 2)}),
                      0);
    const void *runs[] = {(bool[]){true, false},
                          (ws_bytes[]){bytes_of("a"), bytes_of("bc")},
                          (ws_interval[]){{1, 2, 3}, {4, 5, 6}},
                          (int32_t[]){1, -1},
                          (int64_t[]){2, -2},
                          (ws_unscaled[]){{3, 0}, {(uint64_t)-3, -1}}};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        ws_vector *column = ws_vector_child(columns, i);
        ASSERT_OK(ws_vector_put_run(column, 0, 2, column->type->kind, runs[i], &last_error));
    }
    ASSERT_OK(ws_vector_extend(columns, 3, &last_error));
    ck_assert_str_eq(format_vector(columns), "[(1, a, 1/2/3, 1, 2, 3), (0, bc, 4/5/6, -1, -2, -3), "
                                             "(0, , 0/0/0, 0, 0, 0)]");
    ck_assert_str_eq(format_vector(ws_vector_child(ws_vector_child(columns, 1), 0)),
                     "[97, 98, 99]");
    ck_assert_str_eq(format_vector(ws_vector_child(ws_vector_child(columns, 2), 1)), "[2, 5, 0]");
    ws_vector_free(columns);
}

TEST(reset_empties_all_but_constants) {
    ws_vector *columns = create_vector(STRUCT_OF({"a", TYPE(STRING)}, {"b", TYPE(INT)}), 2);
    ws_vector *a = ws_vector_child(columns, 0), *b = ws_vector_child(columns, 1);
    ASSERT_OK(ws_vector_put(a, 1, ws_null(), &last_error));
    ASSERT_OK(ws_vector_put(a, 0, ws_string("late"), &last_error));
    ASSERT_OK(ws_vector_fill(b, 0, 2, ws_integer(WS_INT, 5), &last_error));
    ws_vector_set_constant(b);
    ws_vector_reset(columns);
    ck_assert_int_eq(ws_vector_length(ws_vector_child(a, 0)), 0);
    ASSERT_OK(ws_vector_extend(columns, 2, &last_error));
    ck_assert_str_eq(format_vector(columns), "[(, 5), (, 5)]");
    ck_assert(vector_is_in_order(columns));
    ws_vector_reset(a);
    ck_assert_int_eq(ws_vector_length(columns), 0);
    ws_vector_free(columns);
}

TEST(growth_keeps_contents_alignment_and_stagger) {
    ws_vector *columns = create_vector(STRUCT_OF({"a", TYPE(INT)}, {"b", TYPE(INT)}), 1);
    ws_vector *a = ws_vector_child(columns, 0), *b = ws_vector_child(columns, 1);
    for (int32_t i = 0; i < 20000; i++)
        ASSERT_OK(ws_vector_append(a, i % 7 ? ws_integer(WS_INT, i) : ws_null(), &last_error));
    ASSERT_OK(ws_vector_reserve(columns, 1000000, &last_error));
    ck_assert_int_ge(ws_vector_capacity(b), 1000000);
    int wrong = 0;
    for (int32_t i = 0; i < 20000; i++)
        wrong += i % 7 ? ((int32_t *)a->data)[i] != i : !vector_is_null(a, i);
    ck_assert_int_eq(wrong, 0);
    ck_assert_uint_eq((uintptr_t)a->data % 64, 0);
    ck_assert_uint_ne((uintptr_t)a->data % 4096, (uintptr_t)b->data % 4096);
    ws_vector_free(columns);
}

TEST(a_vector_can_take_its_own_elements) {
    ws_vector *strings = create_vector(TYPE(STRING), 0);
    ASSERT_OK(ws_vector_append(strings, ws_string("a string of some length"), &last_error));
    ws_value value;
    for (int i = 0; i <= 2000; i++) {
        ASSERT_OK(ws_vector_get(strings, i, WS_STRING, &value, &last_error));
        if (i < 2000)
            ASSERT_OK(ws_vector_append(strings, value, &last_error));
    }
    ck_assert(bytes_equal(value.bytes, bytes_of("a string of some length")));
    ws_vector_free(strings);
}

TEST(truncate_drops_what_a_failed_writer_left) {
    ws_vector *strings = create_vector(TYPE(STRING), 4);
    ASSERT_OK(ws_vector_fill(strings, 0, 2, ws_string("ab"), &last_error));
    ASSERT_OK(ws_vector_fill(strings, 2, 2, ws_null(), &last_error));
    strings->length = strings->null_count = 0;
    vector_truncate(strings, 1);
    ASSERT_OK(ws_vector_extend(strings, 4, &last_error));
    ck_assert_str_eq(format_vector(strings), "[ab, , , ]");
    ck_assert_int_eq(strings->children->length, 2);
    ws_vector_free(strings);
}

TEST(wrong_calls_fail_and_change_nothing) {
    ws_vector *columns = create_vector(
        STRUCT_OF({"n", TYPE(TINYINT)}, {"s", TYPE(STRING)}, {"d", DECIMAL_OF(3, 0)}), 0);
    ws_vector *n = ws_vector_child(columns, 0), *s = ws_vector_child(columns, 1),
              *d = ws_vector_child(columns, 2);
    ASSERT_OK(ws_vector_append(s, ws_string("kept"), &last_error));
    ASSERT_OK(ws_vector_extend(columns, 1, &last_error));
    ws_value value, huge = {WS_STRING, .bytes = {(const uint8_t *)"", (int64_t)1 << 31}};
    ws_view row = get_view(columns, 0);
    ws_error *error = &last_error;

    ASSERT_FAILS(ws_vector_get(n, 1, WS_TINYINT, &value, error), "INDEX_OUT_OF_BOUNDS");
    ASSERT_FAILS(ws_vector_put(n, -1, ws_null(), error), "INDEX_OUT_OF_BOUNDS");
    ASSERT_FAILS(ws_vector_put(n, INT64_MAX, ws_null(), error), "INDEX_OUT_OF_BOUNDS");
    ASSERT_FAILS(ws_vector_reserve(n, INT64_MAX, error), "INDEX_OUT_OF_BOUNDS");
    ASSERT_FAILS(ws_vector_put_array(s, 0, 2, 3, error), "INDEX_OUT_OF_BOUNDS");
    ASSERT_FAILS(ws_view_get(&row, 3, WS_INT, &value, error), "INDEX_OUT_OF_BOUNDS");
    ASSERT_FAILS(ws_vector_get(n, 0, WS_INT, &value, error), "DATATYPE_MISMATCH");
    ASSERT_FAILS(ws_vector_append(n, ws_string("1"), error), "DATATYPE_MISMATCH");
    ASSERT_FAILS(ws_vector_put_array(n, 0, 0, 0, error), "DATATYPE_MISMATCH");
    ASSERT_FAILS(ws_view_key(&row, 0, WS_TINYINT, &value, error), "DATATYPE_MISMATCH");
    ASSERT_FAILS(ws_vector_append(n, ws_integer(WS_TINYINT, 128), error),
                 "NUMERIC_VALUE_OUT_OF_RANGE");
    ASSERT_FAILS(ws_vector_put_run(d, 0, 2, WS_DECIMAL, (int32_t[]){1, -1000}, error),
                 "NUMERIC_VALUE_OUT_OF_RANGE");
    ASSERT_FAILS(ws_vector_append(s, huge, error), "VALUE_TOO_LARGE");
    ASSERT_FAILS(ws_vector_fill(s, 1, 1 << 30, ws_string("abc"), error), "VALUE_TOO_LARGE");
    ck_assert_int_eq(last_error.status, WS_INVALID_ARGUMENT);
    ck_assert_ptr_null(ws_vector_child(columns, 3));
    ck_assert_str_eq(format_vector(columns), "[(0, kept, 0)]");
    ws_vector_free(columns);
}

/* Appends rows and overwrites some, and checks after each failure that nothing has changed. */
static void write_through_faults(ws_vector *columns, const ws_type *schema, uint64_t seed,
                                 TestAllocator *faults) {
    for (int i = 0; i < 8; i++) {
        ws_value row = ws_nested(view_from_bytes(schema, random_row(&seed, schema)));
        const char *before = format_vector(columns);
        int64_t at = i % 3 == 2 ? 0 : ws_vector_length(columns);
        if (ws_vector_put(columns, at, row, &last_error) != WS_OK) {
            ck_assert_int_eq(last_error.status, WS_OUT_OF_MEMORY);
            ck_assert_str_eq(format_vector(columns), before);
            faults->failing_call = 0;
            ASSERT_OK(ws_vector_put(columns, at, row, &last_error));
        }
        ws_view written = get_view(columns, at);
        ck_assert_str_eq(format_view(&written), format_view(&row.view));
    }
}

LOOP_TEST(every_allocation_may_fail, 6) {
    const ws_type *schema =
        STRUCT_OF({"a", ARRAY_OF(TYPE(STRING))}, {"i", TYPE(INTERVAL)}, {"s", TYPE(STRING)},
                  {"m", MAP_OF(TYPE(INT), STRUCT_OF({"x", TYPE(BINARY)}, {"y", TYPE(BOOLEAN)}))});
    TestAllocator faults;
    for (long call = 1; call == 1 || faults.calls >= call - 1; call++) {
        const ws_allocator *allocator = test_allocator_init(&faults);
        faults.failing_call = call;
        faults.keeps_failing = _i % 2;
        ws_vector *columns;
        if (ws_vector_create(schema, 1, allocator, &columns, &last_error) == WS_OK)
            write_through_faults(columns, schema, (uint64_t)_i, &faults);
        else
            ck_assert_int_eq(last_error.status, WS_OUT_OF_MEMORY);
        ws_vector_free(columns);
        ck_assert_int_eq(faults.live_blocks, 0);
    }
}
