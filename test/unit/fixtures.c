#include "unit/fixtures.h"

#include "base/buffer.h"
#include "row/nested.h"
#include "row/view.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

thread_local ws_error last_error;

Context *test_context(void) {
    static Context cx;
    if (!cx.allocator.resize)
        context_init(&cx, nullptr);
    return &cx;
}

static void *counted_resize(void *state, void *block, size_t size) {
    TestAllocator *allocator = state;
    long call = ++allocator->calls, failing = allocator->failing_call;
    if (failing && (call == failing || (call > failing && allocator->keeps_failing)))
        return nullptr;
    allocator->live_blocks += !block;
    allocator->live_bytes -= (long)malloc_usable_size(block);
    void *resized = realloc(block, size);
    allocator->live_bytes += (long)malloc_usable_size(resized);
    return resized;
}

static void counted_release(void *state, void *block) {
    TestAllocator *allocator = state;
    allocator->live_blocks--;
    allocator->live_bytes -= (long)malloc_usable_size(block);
    free(block);
}

const ws_allocator *test_allocator_init(TestAllocator *allocator) {
    *allocator = (TestAllocator){.allocator = {counted_resize, counted_release, allocator}};
    return &allocator->allocator;
}

/* A sanitizer replaces malloc, whose own statistics then stay at zero. */
bool is_sanitized(void) {
    return mallinfo2().uordblks == 0;
}

ws_vector *create_vector(const ws_type *type, int64_t capacity) {
    ws_vector *vector;
    ASSERT_OK(ws_vector_create(type, capacity, nullptr, &vector, &last_error));
    return vector;
}

/* Text */

static void add_view(Buffer *out, const ws_view *view);

static void add_value(Buffer *out, ws_value value) {
    if (value.kind == WS_VOID)
        buffer_add_text(out, "null");
    else if (value.kind == WS_FLOAT || value.kind == WS_DOUBLE)
        buffer_format(out, "%.17g", value.real);
    else if (value.kind == WS_INTERVAL)
        buffer_format(out, "%d/%d/%" PRId64, value.interval.months, value.interval.days,
                      value.interval.microseconds);
    else if (value.kind == WS_DECIMAL && value.decimal.high != value.integer >> 63)
        buffer_format(out, "0x%" PRIx64 "%016" PRIx64, value.decimal.high, value.decimal.low);
    else if (value.kind == WS_STRING || value.kind == WS_BINARY)
        buffer_add(out, value.bytes);
    else if (value.kind >= WS_ARRAY)
        add_view(out, &value.view);
    else
        buffer_format(out, "%" PRId64, value.integer);
}

static void add_view(Buffer *out, const ws_view *view) {
    const ws_type *type = view->type;
    const char *brackets = type->kind == WS_ARRAY ? "[]" : type->kind == WS_MAP ? "{}" : "()";
    buffer_add_byte(out, brackets[0]);
    for (int64_t i = 0; i < view->count; i++) {
        ws_value value;
        buffer_add_text(out, i ? ", " : "");
        if (type->kind == WS_MAP) {
            ASSERT_OK(ws_view_key(view, i, type_child(type, 0)->kind, &value, &last_error));
            add_value(out, value);
            buffer_add_text(out, " -> ");
        }
        int field = type->kind == WS_STRUCT ? (int)i : type->field_count - 1;
        ASSERT_OK(ws_view_get(view, i, type_child(type, field)->kind, &value, &last_error));
        add_value(out, value);
    }
    buffer_add_byte(out, brackets[1]);
}

const char *format_view(const ws_view *view) {
    Buffer out = {.cx = test_context()};
    add_view(&out, view);
    return buffer_string(&out);
}

const char *format_vector(const ws_vector *vector) {
    Buffer out = {.cx = test_context()};
    buffer_add_text(&out, "[");
    for (int64_t i = 0; i < ws_vector_length(vector); i++) {
        ws_value value;
        ASSERT_OK(ws_vector_get(vector, i, ws_vector_type(vector)->kind, &value, &last_error));
        buffer_add_text(&out, i ? ", " : "");
        add_value(&out, value);
    }
    buffer_add_text(&out, "]");
    return buffer_string(&out);
}

/* Random data */

static uint64_t random_bits(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed ^ *seed >> 32) * 0x9E3779B97F4A7C15U;
}

uint64_t random_below(uint64_t *seed, uint64_t bound) {
    return (random_bits(seed) >> 16) % bound;
}

static const ws_type *random_struct(uint64_t *seed, int count, int depth);

static const ws_type *random_type(uint64_t *seed, int depth) {
    bool is_nested = depth && random_below(seed, 3) == 0;
    ws_kind kind =
        (ws_kind)(is_nested ? WS_ARRAY + random_below(seed, 3) : random_below(seed, WS_ARRAY));
    if (kind == WS_DECIMAL)
        return DECIMAL_OF(1 + (int)random_below(seed, WS_MAX_PRECISION), 1);
    if (kind == WS_STRUCT)
        return random_struct(seed, (int)random_below(seed, 4), depth - 1);
    if (!is_nested)
        return ws_type_of(kind);
    const ws_type *element = random_type(seed, depth - 1);
    if (kind == WS_ARRAY)
        return ARRAY_OF(element);
    const ws_type *key = random_type(seed, depth - 1);
    return MAP_OF(key->kind == WS_VOID ? TYPE(STRING) : key, element);
}

static const ws_type *random_struct(uint64_t *seed, int count, int depth) {
    ws_field *fields = NEW_ARRAY(test_context(), ws_field, count);
    for (int i = 0; i < count; i++)
        fields[i] = (ws_field){context_format(test_context(), "c%d", i), random_type(seed, depth)};
    return type_struct(test_context(), fields, count);
}

const ws_type *random_schema(uint64_t *seed) {
    bool is_wide = random_below(seed, 10) == 0; /* past one word of null bits */
    return random_struct(seed, (is_wide ? 63 : 1) + (int)random_below(seed, 6), is_wide ? 1 : 3);
}

static Value random_decimal(uint64_t *seed, const ws_type *type) {
    Int128 unscaled = 0;
    for (int digits = 1 + (int)random_below(seed, (uint64_t)type->precision); digits--;)
        unscaled = unscaled * 10 + (Int128)random_below(seed, 10);
    return value_decimal(random_below(seed, 2) ? unscaled : -unscaled);
}

static Bytes random_text(uint64_t *seed) {
    int64_t size = (int64_t)random_below(seed, 26);
    uint8_t *text = context_alloc(test_context(), (size_t)size);
    for (int64_t i = 0; i < size; i++)
        text[i] = (uint8_t)('a' + random_below(seed, 26));
    return (Bytes){text, size};
}

static Bytes random_array(uint64_t *seed, const ws_type *element, int64_t count, bool has_nulls) {
    Value *items = NEW_ARRAY(test_context(), Value, count);
    for (int64_t i = 0; i < count; i++)
        do
            items[i] = random_value(seed, element);
        while (items[i].is_null && !has_nulls);
    return array_build(test_context(), element, items, count);
}

static Bytes random_collection(uint64_t *seed, const ws_type *type) {
    bool is_long = type->depth == 1 && random_below(seed, 20) == 0;
    int64_t count = (is_long ? 63 : 0) + (int64_t)random_below(seed, 4);
    Bytes first = random_array(seed, type_child(type, 0), count, type->kind == WS_ARRAY);
    if (type->kind == WS_ARRAY)
        return first;
    return map_build(test_context(), first, random_array(seed, type_child(type, 1), count, true));
}

Bytes random_row(uint64_t *seed, const ws_type *schema) {
    Value *fields = NEW_ARRAY(test_context(), Value, schema->field_count);
    for (int i = 0; i < schema->field_count; i++)
        fields[i] = random_value(seed, type_child(schema, i));
    return struct_build(test_context(), schema, fields);
}

Value random_value(uint64_t *seed, const ws_type *type) {
    if (type->kind == WS_VOID || random_below(seed, 5) == 0)
        return value_null();
    uint64_t bits = random_bits(seed);
    switch (type->kind) {
    case WS_BOOLEAN:
        return value_integer((int64_t)(bits >> 63));
    case WS_FLOAT:
    case WS_DOUBLE:
        return value_real((float)(int32_t)bits / 64);
    case WS_DECIMAL:
        return random_decimal(seed, type);
    case WS_INTERVAL:
        return value_interval((ws_interval){(int16_t)bits, (int8_t)bits, (int64_t)bits >> 12});
    case WS_STRING:
    case WS_BINARY:
        return value_bytes(random_text(seed));
    case WS_ARRAY:
    case WS_MAP:
        return value_bytes(random_collection(seed, type));
    case WS_STRUCT:
        return value_bytes(random_row(seed, type));
    default:
        return inline_load(type, &bits);
    }
}

ws_vector *random_columns(uint64_t *seed, const ws_type *schema, int64_t count) {
    ws_vector *columns = create_vector(schema, 0);
    for (int64_t i = 0; i < count; i++) {
        ws_value row = ws_nested(view_from_bytes(schema, random_row(seed, schema)));
        ASSERT_OK(ws_vector_append(columns, row, &last_error));
    }
    return columns;
}

const char *get_query_output(ws_format format, const char *sql) {
    ws_engine *engine;
    ws_session *session;
    ws_query *query;
    ws_cursor *cursor;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    ASSERT_OK(ws_prepare(session, sql, strlen(sql), format, &query, &last_error));
    ASSERT_OK(ws_query_open(query, &cursor, &last_error));
    Buffer text = {.cx = test_context()};
    const ws_batch *batch;
    ws_status status;
    while ((status = ws_cursor_next(cursor, &batch, &last_error)) == WS_OK && batch)
        buffer_add(&text, batch->text);
    ws_cursor_free(cursor);
    ws_query_free(query);
    ws_session_free(session);
    ws_engine_free(engine);
    return status == WS_OK ? buffer_string(&text) : last_error.error_class;
}
