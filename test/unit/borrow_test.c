/* ws_borrower: vectors over a caller's buffers, and the validation of those buffers. */
#include "unit/fixtures.h"

static ws_borrower *borrower;

static ws_status try_borrow(const ws_type *type, ws_buffers buffers, const ws_vector **vector) {
    if (!borrower)
        ASSERT_OK(ws_borrower_create(nullptr, &borrower, &last_error));
    return ws_borrow_vector(borrower, type, &buffers, vector, &last_error);
}

static const ws_vector *borrow(const ws_type *type, ws_buffers buffers) {
    const ws_vector *vector;
    ASSERT_OK(try_borrow(type, buffers, &vector));
    return vector;
}

static bool is_refused(const ws_type *type, ws_buffers buffers) {
    const ws_vector *vector;
    return try_borrow(type, buffers, &vector) == WS_INVALID_ARGUMENT && !vector;
}

#define INTS(...) ((const int32_t[]){__VA_ARGS__})
#define BITS(byte) ((const uint8_t[]){byte})

TEST(nested_vectors_read_back) {
    const ws_vector *keys =
        borrow(TYPE(STRING), (ws_buffers){3, .data = INTS(0, 1, 3, 4), .bytes = bytes_of("abbc")});
    const ws_vector *values = borrow(TYPE(BOOLEAN), (ws_buffers){3, BITS(3), BITS(1)});
    ws_buffers maps = {3, BITS(5), INTS(0, 2, 2, 3),
                       .children = (const ws_vector *[]){keys, values}};
    ck_assert_str_eq(format_vector(borrow(MAP_OF(TYPE(STRING), TYPE(BOOLEAN)), maps)),
                     "[{a -> 1, bb -> 0}, null, {c -> null}]");
}

TEST(malformed_buffers_are_refused) {
    Bytes text = bytes_of("abc");
    ck_assert(is_refused(TYPE(STRING), (ws_buffers){2, .data = INTS(0, 3, 2), .bytes = text}));
    ck_assert(is_refused(TYPE(STRING), (ws_buffers){1, .data = INTS(-1, 2), .bytes = text}));
    ck_assert(is_refused(TYPE(STRING), (ws_buffers){1, .data = INTS(0, 4), .bytes = text}));
    ck_assert(is_refused(TYPE(INT), (ws_buffers){1, .data = (const char *)INTS(0, 0) + 1}));
    ck_assert(is_refused(TYPE(INT), (ws_buffers){-1, .data = INTS(0)}));

    const ws_vector *child = borrow(TYPE(INT), (ws_buffers){2, BITS(1), INTS(1, 2)});
    ck_assert(
        is_refused(ARRAY_OF(TYPE(INT)), (ws_buffers){1, .data = INTS(0, 3), .children = &child}));
    ck_assert(is_refused(ARRAY_OF(TYPE(BIGINT)),
                         (ws_buffers){1, .data = INTS(0, 1), .children = &child}));
    ck_assert(is_refused(
        MAP_OF(TYPE(INT), TYPE(INT)),
        (ws_buffers){1, .data = INTS(0, 2), .children = (const ws_vector *[]){child, child}}));
}

TEST(decimals_are_checked_unless_null) {
    ck_assert(!is_refused(DECIMAL_OF(2, 0), (ws_buffers){3, BITS(3), INTS(99, -99, 100)}));
    ck_assert(is_refused(DECIMAL_OF(2, 0), (ws_buffers){1, .data = INTS(100)}));
    ck_assert(is_refused(DECIMAL_OF(10, 0), (ws_buffers){1, .data = (int64_t[]){-10000000000}}));
}

TEST(dictionary_indexes_are_checked_even_if_null) {
    const int32_t offsets[] = {0, 1, 2};
    const ws_vector *entries =
        borrow(TYPE(STRING), (ws_buffers){2, .data = offsets, .bytes = bytes_of("ab")});
    const ws_dictionary *dictionary;
    ASSERT_OK(ws_borrow_dictionary(borrower, entries, &dictionary, &last_error));
    ws_buffers codes = {3, BITS(5), INTS(1, 0, 0), .dictionary = dictionary};
    const ws_vector *column = borrow(TYPE(STRING), codes);
    ck_assert_str_eq(format_vector(column), "[b, null, a]");
    ck_assert(
        is_refused(ARRAY_OF(TYPE(STRING)), (ws_buffers){1, .data = offsets, .children = &column}));
    ck_assert(is_refused(TYPE(BINARY), codes));
    codes.data = INTS(1, 2, 0);
    ck_assert(is_refused(TYPE(STRING), codes));
}

TEST(constants_repeat_their_value) {
    const struct {
        const ws_type *type;
        ws_value value;
        const char *expected;
    } cases[] = {
        {TYPE(SMALLINT), ws_integer(WS_SMALLINT, -7), "[-7, -7, -7]"},
        {TYPE(BOOLEAN), ws_integer(WS_BOOLEAN, 1), "[1, 1, 1]"},
        {TYPE(STRING), ws_string("x"), "[x, x, x]"},
        {STRUCT_OF({"m", MAP_OF(TYPE(STRING), TYPE(INTERVAL))}), ws_null(), "[null, null, null]"},
    };
    ASSERT_OK(ws_borrower_create(nullptr, &borrower, &last_error));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const ws_vector *vector;
        ASSERT_OK(
            ws_borrow_constant(borrower, cases[i].type, cases[i].value, 3, &vector, &last_error));
        ck_assert_str_eq(format_vector(vector), cases[i].expected);
    }
    const ws_vector *vector;
    ws_value too_large = {WS_TINYINT, .integer = 128};
    ck_assert_int_eq(ws_borrow_constant(borrower, TYPE(TINYINT), too_large, 3, &vector, nullptr),
                     WS_INVALID_ARGUMENT);
    ws_borrower_free(borrower);
    borrower = nullptr;
}
