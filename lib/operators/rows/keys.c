/* Normalizes and hashes the keys of groups, partitions and joins. */
#include "operators/rows/keys.h"

#include "functions/logic/compare.h"
#include "row/nested.h"
#include "value/compare.h"

#include <math.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static Value normalize_value(Context *cx, const ws_type *type, Value value);

static Value *normalize_elements(Context *cx, const ws_type *element, Bytes array) {
    Value *items = array_unpack(cx, array, element);
    for (int64_t i = 0; i < array_length(array); i++)
        items[i] = normalize_value(cx, element, items[i]);
    return items;
}

static int compare_entries(const void *a, const void *b, void *key_type) {
    return value_compare(key_type, *(const Value *)a, *(const Value *)b);
}

static Bytes normalize_map(Context *cx, const ws_type *type, Bytes map) {
    int64_t count = array_length(map_key_array(map));
    Value *sides[] = {normalize_elements(cx, type_child(type, 0), map_key_array(map)),
                      normalize_elements(cx, type_child(type, 1), map_value_array(map))};
    Value *entries = NEW_ARRAY(cx, Value, 2 * count);
    for (int64_t i = 0; i < 2 * count; i++)
        entries[i] = sides[i % 2][i / 2];
    qsort_r(entries, (size_t)count, 2 * sizeof *entries, compare_entries,
            (void *)type_child(type, 0));
    for (int64_t i = 0; i < 2 * count; i++)
        sides[i % 2][i / 2] = entries[i];
    Bytes keys = array_build(cx, type_child(type, 0), sides[0], count);
    return map_build(cx, keys, array_build(cx, type_child(type, 1), sides[1], count));
}

/* One zero, one NaN, maps in the order of their keys, and clean padding. */
static Value normalize_value(Context *cx, const ws_type *type, Value value) {
    if (!value.is_null && type_is_real(type))
        return value_real(isnan(value.real) ? NAN : value.real + 0.0);
    if (value.is_null || !type_is_nested(type))
        return value;
    if (type->kind == WS_MAP)
        return value_bytes(normalize_map(cx, type, value.bytes));
    if (type->kind == WS_ARRAY) {
        const Value *items = normalize_elements(cx, type_child(type, 0), value.bytes);
        return value_bytes(array_build(cx, type_child(type, 0), items, array_length(value.bytes)));
    }
    Value *fields = NEW_ARRAY(cx, Value, type->field_count);
    for (int i = 0; i < type->field_count; i++)
        fields[i] = normalize_value(cx, type_child(type, i), struct_get(value.bytes, type, i));
    return value_bytes(struct_build(cx, type, fields));
}

static Value normalize_kernel(Call *call, const Value *args) {
    return normalize_value(call->cx, call->expr->type, args[0]);
}

Lanes lanes_normalize_key(Ir *ir, const Expr *expr, Lanes value) {
    static const Function row = {"grouping_key", .kernel = normalize_kernel};
    if (type_is_nested(value.type))
        return ir_call_kernel(ir, create_kernel_call(ir, expr, &row, value.type, 1, value.type),
                              normalize_kernel, &value);
    if (type_is_real(value.type)) {
        LLVMValueRef real = IR(FAdd, value.real, ir_like_real(ir, value.real, 0));
        value.real =
            IR(Select, IR(FCmp, LLVMRealUNO, real, real), ir_like_real(ir, real, NAN), real);
    }
    return lanes_materialize(ir, value);
}

FieldWords ir_emit_key_field(Ir *ir, const Expr *key, LLVMValueRef arena) {
    if (!type_needs_normalizing(key->type))
        return ir_emit_field(ir, key, arena);
    return lanes_to_field(ir, lanes_normalize_key(ir, key, ir_emit(ir, key)), arena);
}

uint64_t hash_any_bytes(Bytes key) {
    return XXH3_64bits(key.data, (size_t)key.size);
}

void keys_hash(const RowLayout *layout, int key_count, KeyColumns keys, int count,
               uint64_t *restrict hashes) {
    memset(hashes, 0, (size_t)count * sizeof *hashes);
    for (int key = 0; key < key_count; key++) {
        RowField field = layout->fields.items[key];
        const uint64_t *const *words = keys.words + field.word_index;
        for (int64_t i = 0; type_is_bytes(field.type) && i < count; i++) {
            Bytes bytes = words_get_bytes(words[0][i * keys.stride], words[1][i * keys.stride]);
            hashes[i] = hash_key_bytes(hashes[i], bytes);
        }
        for (int word = 0; !type_is_bytes(field.type) && word < type_get_word_count(field.type);
             word++)
            for (int64_t i = 0; i < count; i++)
                hashes[i] = hash_key_word(hashes[i], words[word][i * keys.stride]);
    }
}
