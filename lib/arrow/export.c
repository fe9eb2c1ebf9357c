/* Types and vectors as Arrow schemas and arrays. */
#include "base/memory.h"
#include "vector/api.h"
#include "vector/gather.h"
#include "wholestage/arrow.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArray ArrowArray;

/* The memory behind one exported tree. A consumer may move any node out and release it by itself,
 * so each node holds a reference. */
typedef struct Export {
    Context cx;
    atomic_long references;
    const ws_type *type;
    const ws_vector *vector;
    bool owns_vector;
    struct Export *original;   /* the owner of `vector`, if this shares it */
    void *root;                /* the caller's schema or array */
    const void **root_buffers; /* tells the root array from its children, wherever it is moved */
    /* Enough for a dozen columns. Consumers keep thousands of arrays, so an arena block for each
     * would waste memory. */
    alignas(8) uint8_t first_space[2048 + PADDING];
} Export;

static Export *export_create(const ws_allocator *allocator) {
    ws_allocator chosen = allocator_or_default(allocator);
    Export *export = memory_zeroed(&chosen, sizeof *export);
    if (export)
        context_init(&export->cx, &chosen);
    return export;
}

static void export_destroy(Export *export) {
    ws_allocator allocator = export->cx.allocator;
    context_destroy(&export->cx);
    memory_release(&allocator, export);
}

static void export_release(Export *export) {
    if (!export || atomic_fetch_sub(&export->references, 1) > 1)
        return;
    if (export->owns_vector)
        ws_vector_free((ws_vector *)export->vector);
    export_release(export->original);
    export_destroy(export);
}

static ws_status export_fill(Export *export, void (*describe_vector)(void *export), void *root,
                             ws_error *error) {
    export->root = root;
    export->cx.next = export->first_space;
    export->cx.end = export->first_space + sizeof export->first_space - PADDING;
    ws_status status = api_try(&export->cx, describe_vector, export, error);
    if (status != WS_OK)
        export_destroy(export);
    return status;
}

/* Schemas */

static const char *const formats[] = {[WS_VOID] = "n",
                                      [WS_BOOLEAN] = "b",
                                      [WS_TINYINT] = "c",
                                      [WS_SMALLINT] = "s",
                                      [WS_INT] = "i",
                                      [WS_BIGINT] = "l",
                                      [WS_FLOAT] = "f",
                                      [WS_DOUBLE] = "g",
                                      [WS_DATE] = "tdD",
                                      [WS_DAY_TIME] = "tDu",
                                      [WS_TIMESTAMP] = "tsu:UTC",
                                      [WS_TIMESTAMP_NTZ] = "tsu:",
                                      [WS_YEAR_MONTH] = "tiM",
                                      [WS_INTERVAL] = "tin",
                                      [WS_STRING] = "u",
                                      [WS_BINARY] = "z",
                                      [WS_ARRAY] = "+l",
                                      [WS_MAP] = "+m",
                                      [WS_STRUCT] = "+s"};

static void release_schema(ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = nullptr;
    export_release(schema->private_data);
}

/* Arrow puts a struct of entries between a map and its keys and values. */
static ws_type get_entries_type(const ws_type *map) {
    return (ws_type){.kind = WS_STRUCT, .field_count = 2, .fields = map->fields};
}

static ArrowSchema *describe_field(Export *export, const char *name, const ws_type *type) {
    Context *cx = &export->cx;
    ArrowSchema *schema = NEW(cx, ArrowSchema);
    *schema =
        (ArrowSchema){.format = type->kind == WS_DECIMAL
                                    ? context_format(cx, "d:%d,%d", type->precision, type->scale)
                                    : formats[type->kind],
                      .name = context_string(cx, bytes_of(name)),
                      .flags = ARROW_FLAG_NULLABLE,
                      .n_children = type->kind == WS_MAP ? 1 : type->field_count,
                      .children = NEW_ARRAY(cx, ArrowSchema *, type->field_count),
                      .release = release_schema,
                      .private_data = export};
    export->references++;
    if (type->kind == WS_MAP) {
        ws_type entries = get_entries_type(type);
        ArrowSchema *child = schema->children[0] = describe_field(export, "entries", &entries);
        child->flags = child->children[0]->flags = 0;
    } else {
        for (int i = 0; i < type->field_count; i++)
            schema->children[i] = describe_field(export, type->fields[i].name, type_child(type, i));
    }
    return schema;
}

static void describe_type(void *state) {
    Export *export = state;
    *(ArrowSchema *)export->root = *describe_field(export, "", export->type);
}

ws_status ws_arrow_export_schema(const ws_type *type, const ws_allocator *allocator,
                                 ArrowSchema *schema, ws_error *error) {
    Export *export = export_create(allocator);
    if (!export)
        return error_out_of_memory(error);
    export->type = type;
    return export_fill(export, describe_type, schema, error);
}

/* Arrays */

static void release_array(ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = nullptr;
    export_release(array->private_data);
}

/* In words, so that the loop becomes vector code. */
ALWAYS_INLINE void widen_from(int64_t *restrict to, const void *restrict from, int size,
                              int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        int64_t low = size == 4 ? ((const int32_t *)from)[i] : ((const int64_t *)from)[i];
        to[2 * i] = low;
        to[2 * i + 1] = low >> 63;
    }
}

/* Arrow has 32-bit and 64-bit decimals, but Polars misreads them and pyarrow cannot add them up. */
FOR_EACH_CPU("avx2")
static const void *widen_decimals(Context *cx, const ws_vector *vector, int64_t length) {
    int size = vector_element_size(vector->type);
    if (size == 16)
        return vector->data;
    uint8_t *space = context_alloc(cx, (size_t)(length + 1) * sizeof(Int128));
    int64_t *wide = (int64_t *)(space + (uintptr_t)space % sizeof(Int128));
    if (size == 4)
        widen_from(wide, vector->data, 4, length);
    else
        widen_from(wide, vector->data, 8, length);
    return wide;
}

/* Arrow's month, day and nanosecond interval is laid out as ws_interval is. */
static const void *interleave_intervals(Context *cx, const ws_vector *vector, int64_t length) {
    const int32_t *months = vector->children[0].data, *days = vector->children[1].data;
    const int64_t *micros = vector->children[2].data;
    ws_interval *intervals = NEW_ARRAY(cx, ws_interval, length);
    for (int64_t i = 0; i < length; i++) {
        int64_t nanos;
        if (vector_is_null(vector, i))
            continue;
        if (ckd_mul(&nanos, micros[i], 1000))
            context_fail(cx, WS_NO_POSITION, "INTERVAL_ARITHMETIC_OVERFLOW",
                         "An interval of %" PRId64 " microseconds is too long for Arrow, which "
                         "counts nanoseconds.",
                         micros[i]);
        intervals[i] = (ws_interval){months[i], days[i], nanos};
    }
    return intervals;
}

typedef struct ArrayNode {
    ArrowArray array;
    const void *buffers[3];
    ArrowArray *children[];
} ArrayNode;

/* `owner` is NULL for an array that the caller only borrows. */
ALWAYS_INLINE ArrowArray *create_array(Context *cx, Export *owner, int64_t length,
                                       int child_count) {
    ArrayNode *node = context_alloc(cx, sizeof *node + (size_t)child_count * sizeof(ArrowArray *));
    node->buffers[0] = nullptr;
    node->array = (ArrowArray){.length = length,
                               .n_buffers = 1,
                               .n_children = child_count,
                               .buffers = node->buffers,
                               .children = node->children,
                               .release = release_array,
                               .private_data = owner};
    if (owner)
        owner->references++;
    return &node->array;
}

static ArrowArray *describe_vector(Context *cx, Export *owner, const ws_vector *vector,
                                   int64_t length);

ALWAYS_INLINE void describe_nulls(ArrowArray *array, const ws_vector *vector) {
    if (!vector->null_count)
        return;
    array->buffers[0] = vector->validity;
    array->null_count = array->length == vector->length
                            ? vector->null_count
                            : bits_count_clear(vector->validity, 0, array->length);
}

/* Most columns are plain numbers, and take no call at all. */
static void describe_children(Context *cx, Export *owner, ArrowArray *array,
                              const ws_vector *vector, int64_t length) {
    for (int i = 0; i < vector->child_count; i++) {
        const ws_vector *child = &vector->children[i];
        if (!vector_has_numbers(child->type) || child->type->kind == WS_DECIMAL ||
            child->first_bit) {
            array->children[i] = describe_vector(cx, owner, child, length);
            continue;
        }
        ArrowArray *numbers = array->children[i] = create_array(cx, owner, length, 0);
        numbers->n_buffers = 2;
        numbers->buffers[1] = child->data;
        describe_nulls(numbers, child);
    }
}

static void describe_contents(Context *cx, Export *owner, ArrowArray *array,
                              const ws_vector *vector) {
    ws_kind kind = vector->type->kind;
    if (kind == WS_STRUCT) {
        describe_children(cx, owner, array, vector, array->length);
        return;
    }
    array->buffers[array->n_buffers++] =
        kind == WS_DECIMAL    ? widen_decimals(cx, vector, array->length)
        : kind == WS_INTERVAL ? interleave_intervals(cx, vector, array->length)
                              : vector->data;
    if (type_is_text(vector->type)) {
        array->buffers[array->n_buffers++] = vector->children->data;
    } else if (vector_has_offsets(vector->type)) {
        int64_t elements = ((const int32_t *)vector->data)[array->length];
        if (kind == WS_MAP)
            array = array->children[0] = create_array(cx, owner, elements, 2);
        describe_children(cx, owner, array, vector, elements);
    }
}

/* Describes the first `length` elements. */
static ArrowArray *describe_vector(Context *cx, Export *owner, const ws_vector *vector,
                                   int64_t length) {
    ws_vector compact;
    if (vector->lengths || vector->first_bit) {
        compact = vector_gather(cx, vector, create_identity_indexes(cx, length), length);
        vector = &compact;
    }
    const ws_type *type = vector->type;
    ArrowArray *array =
        create_array(cx, owner, length, type->kind == WS_MAP ? 1 : type->field_count);
    if (type->kind == WS_VOID) {
        array->null_count = length;
        array->n_buffers = 0;
        return array;
    }
    describe_nulls(array, vector);
    describe_contents(cx, owner, array, vector);
    return array;
}

static void describe_owned(void *state) {
    Export *export = state;
    const ws_vector *vector = export->vector;
    const ArrowArray *root = describe_vector(&export->cx, export, vector, vector->length);
    export->root_buffers = root->buffers;
    *(ArrowArray *)export->root = *root;
}

ws_status ws_arrow_export(ws_vector *vector, ArrowArray *array, ws_error *error) {
    if (vector->parent || !vector->allocator)
        return error_invalid(error, "Only a vector that the caller owns can be handed to Arrow.");
    Export *export = export_create(vector->allocator);
    if (!export)
        return error_out_of_memory(error);
    export->vector = vector;
    export->owns_vector = true;
    return export_fill(export, describe_owned, array, error);
}

ws_status ws_arrow_share(const ArrowArray *array, ArrowArray *copy, ws_error *error) {
    Export *original = array->release == release_array ? array->private_data : nullptr;
    if (!original || array->buffers != original->root_buffers)
        return error_invalid(error, "Only a whole array that this library gave can be shared.");
    if (original->original)
        original = original->original;
    Export *export = export_create(&original->cx.allocator);
    if (!export)
        return error_out_of_memory(error);
    export->vector = original->vector;
    export->original = original;
    RETURN_IF_FAILED(export_fill(export, describe_owned, copy, error));
    original->references++;
    return WS_OK;
}

/* Borrowed arrays */

struct ws_exporter {
    Export export;
};

ws_status ws_exporter_create(const ws_allocator *allocator, ws_exporter **exporter,
                             ws_error *error) {
    *exporter = (ws_exporter *)export_create(allocator);
    return *exporter ? WS_OK : error_out_of_memory(error);
}

void ws_exporter_free(ws_exporter *exporter) {
    if (exporter)
        export_destroy(&exporter->export);
}

static void describe_borrowed(void *state) {
    Export *export = state;
    const ws_vector *vector = export->vector;
    *(ArrowArray *)export->root = *describe_vector(&export->cx, nullptr, vector, vector->length);
}

ws_status ws_exporter_lend(ws_exporter *exporter, const ws_vector *vector, ArrowArray *array,
                           ws_error *error) {
    Export *export = &exporter->export;
    export->vector = vector;
    export->root = array;
    context_reset(&export->cx);
    return api_try(&export->cx, describe_borrowed, export, error);
}
