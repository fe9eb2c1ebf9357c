/* Arrow without an Arrow library. test/python has real producers and consumers. */
#include "row/view.h"
#include "unit/fixtures.h"
#include "vector/vector.h"

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArray ArrowArray;

static ws_importer *create_importer(const ws_type *type, const ws_allocator *allocator) {
    ArrowSchema schema;
    ws_importer *importer;
    ASSERT_OK(ws_arrow_export_schema(type, nullptr, &schema, &last_error));
    ASSERT_OK(ws_importer_create(&schema, allocator, &importer, &last_error));
    schema.release(&schema);
    return importer;
}

static const char *format_array(const ws_type *type, const ArrowArray *array) {
    ws_importer *importer = create_importer(type, nullptr);
    const ws_vector *vector;
    ASSERT_OK(ws_importer_lend(importer, array, &vector, &last_error));
    ck_assert(ws_type_equal(ws_importer_type(importer), type));
    const char *text = format_vector(vector);
    ws_importer_free(importer);
    return text;
}

/* The rows from `start` on, put from the last to the first. */
static ws_vector *copy_backwards(const ws_vector *from, int64_t start) {
    ws_vector *to = create_vector(from->type, 0);
    for (int64_t i = from->length - 1; i >= start; i--) {
        ws_value row;
        ASSERT_OK(ws_vector_get(from, i, WS_STRUCT, &row, &last_error));
        ASSERT_OK(ws_vector_put(to, i - start, row, &last_error));
    }
    return to;
}

TEST(random_vectors_and_their_slices_go_through_arrow_unchanged) {
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        const ws_type *schema = random_schema(&seed);
        ws_vector *columns = random_columns(&seed, schema, 20);
        int64_t start = (int64_t)random_below(&seed, 21);
        ws_vector *tail = copy_backwards(columns, start);
        const char *full_text = format_vector(columns), *tail_text = format_vector(tail);
        ArrowArray exported, compacted;
        ASSERT_OK(ws_arrow_export(columns, &exported, &last_error));
        ASSERT_OK(ws_arrow_export(tail, &compacted, &last_error));
        ck_assert(strcmp(format_array(schema, &exported), full_text) == 0);
        ck_assert(strcmp(format_array(schema, &compacted), tail_text) == 0);
        exported.offset = start;
        exported.length -= start;
        ck_assert(strcmp(format_array(schema, &exported), tail_text) == 0);
        exported.release(&exported);
        compacted.release(&compacted);
        context_reset(test_context());
    }
}

static const ws_type *create_mixed_schema(void) {
    return STRUCT_OF({"n", TYPE(BIGINT)}, {"s", TYPE(STRING)}, {"a", ARRAY_OF(TYPE(INT))},
                     {"d", DECIMAL_OF(10, 2)});
}

TEST(buffers_are_not_copied_and_lending_stops_allocating) {
    uint64_t seed = 1;
    ws_vector *columns = random_columns(&seed, create_mixed_schema(), 5000);
    TestAllocator counter;
    ws_importer *importer = create_importer(columns->type, test_allocator_init(&counter));
    ws_exporter *exporter;
    ASSERT_OK(ws_exporter_create(&counter.allocator, &exporter, &last_error));
    const ws_vector *borrowed;
    long warm_call_count = 0;
    for (int i = 0; i < 20; i++) {
        ArrowArray array;
        ASSERT_OK(ws_exporter_lend(exporter, columns, &array, &last_error));
        ASSERT_OK(ws_importer_lend(importer, &array, &borrowed, &last_error));
        if (i == 3)
            warm_call_count = counter.calls;
    }
    ck_assert_int_eq(counter.calls, warm_call_count);
    for (int i = 0; i < 3; i++) {
        ck_assert_ptr_eq(borrowed->children[i].data, columns->children[i].data);
        ck_assert_ptr_eq(borrowed->children[i].validity, columns->children[i].validity);
        if (i)
            ck_assert_ptr_eq(borrowed->children[i].children->data,
                             columns->children[i].children->data);
    }
    ASSERT_FAILS(ws_vector_append(ws_vector_child(borrowed, 0), ws_null(), &last_error),
                 "INVALID_ARGUMENT");
    ws_importer_free(importer);
    ws_exporter_free(exporter);
    ws_vector_free(columns);
    ck_assert_int_eq(counter.live_blocks, 0);
}

TEST(moved_children_and_shared_arrays_keep_the_buffers_alive) {
    TestAllocator counter;
    ws_vector *columns;
    ASSERT_OK(ws_vector_create(create_mixed_schema(), 2, test_allocator_init(&counter), &columns,
                               &last_error));
    ASSERT_OK(ws_vector_fill(ws_vector_child(columns, 1), 0, 3, ws_string("x"), &last_error));
    ASSERT_OK(ws_vector_extend(columns, 2, &last_error));
    ArrowArray array, shared, unused;
    ASSERT_OK(ws_arrow_export(columns, &array, &last_error));
    ASSERT_OK(ws_arrow_share(&array, &shared, &last_error));
    array.release(&array);
    ArrowArray child = *shared.children[1];
    shared.children[1]->release = nullptr;
    shared.release(&shared);
    ck_assert_str_eq(format_array(TYPE(STRING), &child), "[x, x]");
    ASSERT_FAILS(ws_arrow_share(&child, &unused, &last_error), "INVALID_ARGUMENT");
    child.release(&child);
    ck_assert_int_eq(counter.live_blocks, 0);
}

TEST(an_interval_too_long_for_arrow_leaves_the_vector_with_the_caller) {
    ws_vector *intervals = create_vector(TYPE(INTERVAL), 1);
    ws_value endless = {WS_INTERVAL, .interval = {0, 0, INT64_MAX}};
    ASSERT_OK(ws_vector_append(intervals, endless, &last_error));
    ArrowArray array;
    ASSERT_FAILS(ws_arrow_export(intervals, &array, &last_error), "INTERVAL_ARITHMETIC_OVERFLOW");
    ws_vector_free(intervals);
}

static void release_schema(ArrowSchema *schema) {
    schema->release = nullptr;
}

static void release_array(ArrowArray *array) {
    array->release = nullptr;
}

static ws_status import_text(const char *format, ArrowArray array, const char **text) {
    ArrowSchema schema = {format, .release = release_schema};
    ws_importer *importer;
    const ws_vector *vector;
    array.release = release_array;
    ws_status status = ws_importer_create(&schema, nullptr, &importer, &last_error);
    if (status == WS_OK)
        status = ws_importer_lend(importer, &array, &vector, &last_error);
    if (status == WS_OK)
        *text = format_vector(vector);
    ws_importer_free(importer);
    return status;
}

#define BUFFERS(...)                                                                               \
    .buffers = (const void *[]){__VA_ARGS__}, .n_buffers = COUNT_OF(((const void *[]){__VA_ARGS__}))

TEST(what_pyarrow_does_not_produce) {
    const char *text;
    ASSERT_OK(import_text("tiD", (ArrowArray){1, BUFFERS(nullptr, (int32_t[]){2, -3})}, &text));
    ck_assert_str_eq(text, "[0/2/-3000]");
    alignas(8) const uint8_t unaligned[] = {0, 1, 0, 0, 0, 2, 0, 0, 0};
    ASSERT_OK(import_text("i", (ArrowArray){2, -1, BUFFERS("\2", unaligned + 1)}, &text));
    ck_assert_str_eq(text, "[null, 2]");
    ASSERT_OK(import_text("U", (ArrowArray){0, BUFFERS(nullptr, nullptr, nullptr)}, &text));
    ck_assert_str_eq(text, "[]");
    ASSERT_OK(import_text("tss:", (ArrowArray){1, 1, BUFFERS("", (int64_t[]){INT64_MAX})}, &text));
    ck_assert_str_eq(text, "[null]");
}

TEST(wrong_schemas_and_arrays_are_refused) {
    const char *text;
    const char *formats[] = {
        "", "x", "ii", "ttu", "d:", "d:39,0", "d:5,-1", "d:5,2,16", "+l", "w:x"};
    for (int i = 0; i < COUNT_OF(formats); i++)
        ASSERT_FAILS(import_text(formats[i], (ArrowArray){}, &text), "UNSUPPORTED_ARROWTYPE");
    ASSERT_FAILS(import_text("i", (ArrowArray){1, BUFFERS(nullptr)}, &text),
                 "MALFORMED_ARROW_ARRAY");
    ASSERT_FAILS(import_text("i", (ArrowArray){.length = -1}, &text), "MALFORMED_ARROW_ARRAY");
    ASSERT_FAILS(
        import_text("u", (ArrowArray){1, BUFFERS(nullptr, (int32_t[]){2, 1}, "ab")}, &text),
        "MALFORMED_ARROW_ARRAY");
    const int32_t view[] = {13, 0, 0, 1};
    ASSERT_FAILS(
        import_text("vu", (ArrowArray){1, BUFFERS(nullptr, view, "", &(int64_t){13})}, &text),
        "MALFORMED_ARROW_ARRAY");
    const int64_t offsets[] = {0, (int64_t)1 << 32};
    ASSERT_FAILS(import_text("U", (ArrowArray){1, BUFFERS(nullptr, offsets, "")}, &text),
                 "VALUE_TOO_LARGE");
}
