/* Searches a dense table if the keys are integers in a small range, and otherwise a sorted table of
 * their hashes. */
#include "functions/logic/search.h"

#include "functions/logic/compare.h"
#include "value/compare.h"
#include "value/hash.h"

#include <stdlib.h>

enum {
    /* Below these counts the comparisons are quicker than the loads from a table. */
    MIN_DENSE_KEYS = 4,
    MIN_HASHED_KEYS = 24,
    MIN_HASHED_BYTES_KEYS = 12,
    /* How sparse a table with a slot for each number may be. */
    MAX_SLOTS_PER_KEY = 16,
    BUCKETS_PER_KEY = 4,
};

/* 2^64 over the golden ratio. It is odd, so different numbers have different products. */
constexpr uint64_t HASH_MULTIPLIER = 0x9E3779B97F4A7C15;

typedef struct Entry {
    int64_t hash;
    int key;
} Entry;

static bool is_one_integer(const ws_type *type) {
    return type_is_inline(type) && !type_is_real(type) && type->kind > WS_BOOLEAN;
}

static Mask slot_is_filled(Ir *ir, const Search *search) {
    int64_t *flags = NEW_ARRAY(ir->cx, int64_t, search->slot_count);
    bool has_gaps = false;
    for (int i = 0; i < search->slot_count; i++) {
        flags[i] = search->key_in_slot[i] >= 0;
        has_gaps |= !flags[i];
    }
    if (!has_gaps)
        return mask_constant(ir, true);
    return INT_IS(NE, int_lookup(ir, flags, search->slot_count, search->slot), 0);
}

/* A slot for each number from the smallest key to the largest. */
static bool search_dense(Ir *ir, Int number, const Value *keys, int count, Search *search) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (int i = 0; i < count; i++) {
        min = min64(min, keys[i].integer);
        max = max64(max, keys[i].integer);
    }
    uint64_t span = (uint64_t)max - (uint64_t)min;
    if (span >= (uint64_t)count * MAX_SLOTS_PER_KEY)
        return false;
    if (count < MIN_HASHED_KEYS && span >= 2 * (uint64_t)count)
        return false;

    search->slot_count = (int)span + 1;
    search->key_in_slot = NEW_ARRAY(ir->cx, int, search->slot_count);
    memset(search->key_in_slot, -1, (size_t)search->slot_count * sizeof(int));
    for (int i = count - 1; i >= 0; i--)
        search->key_in_slot[keys[i].integer - min] = i;
    search->slot = INT_BY(subtract, number, min);
    search->is_found =
        mask_and_not(ir, slot_is_filled(ir, search), int_outside(ir, number, min, max));
    return true;
}

static int64_t hash_key(const ws_type *type, Value value) {
    if (is_one_integer(type))
        return (int64_t)((uint64_t)value.integer * HASH_MULTIPLIER);
    return (int64_t)value_xxhash64(type, value, 0);
}

static Value hash_kernel(Call *call, const Value *args) {
    return value_integer(hash_key(call_arg_type(call, 0), args[0]));
}

static Int hash_lanes(Ir *ir, const Expr *origin, Lanes value) {
    if (is_one_integer(value.type))
        return INT_BY(multiply, value.integer, (int64_t)HASH_MULTIPLIER);
    static const Function overload = {.name = "search", .kernel = hash_kernel, .never_null = true};
    Expr *call = create_kernel_call(ir, origin, &overload, value.type, 1, TYPE(BIGINT));
    return ir_call_kernel(ir, call, overload.kernel, &value).integer;
}

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash) : a->key - b->key;
}

/* Gives each distinct key a slot, in the order of the hashes. NULL if two of them collide. */
static int64_t *sort_hashes(Context *cx, const ws_type *type, const Value *keys, int count,
                            Search *search) {
    Entry *entries = NEW_ARRAY(cx, Entry, count);
    for (int i = 0; i < count; i++)
        entries[i] = (Entry){hash_key(type, keys[i]), i};
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);

    int64_t *hashes = NEW_ARRAY(cx, int64_t, count);
    search->key_in_slot = NEW_ARRAY(cx, int, count);
    search->slot_count = 0;
    for (int i = 0; i < count; i++) {
        if (i == 0 || entries[i].hash != entries[i - 1].hash) {
            hashes[search->slot_count] = entries[i].hash;
            search->key_in_slot[search->slot_count++] = entries[i].key;
        } else if (!value_equal(type, keys[entries[i].key], keys[entries[i - 1].key])) {
            return nullptr;
        }
    }
    return hashes;
}

/* The position of a hash among sorted ones, if it is there. Its top bits name a bucket of very few,
 * and a binary search goes on from the first of those. */
static Int find_hash(Ir *ir, const int64_t *hashes, int count, Int hash) {
    int bits = 64 - __builtin_clzll((uint64_t)count * BUCKETS_PER_KEY - 1);
    int shift = 64 - bits, bucket_count = 1 << bits, longest = 0;
    int64_t *firsts = NEW_ARRAY(ir->cx, int64_t, bucket_count);
    for (int i = count - 1, length = 0; i >= 0; i--) {
        bool continues = i + 1 < count && hashes[i] >> shift == hashes[i + 1] >> shift;
        length = continues ? length + 1 : 1;
        longest = length > longest ? length : longest;
        firsts[(hashes[i] >> shift) + bucket_count / 2] = i;
    }

    Int bucket = INT_BY(add, int_shift_right(ir, hash, shift), bucket_count / 2);
    Int position = int_lookup(ir, firsts, bucket_count, bucket);
    for (; longest > 1; longest -= longest / 2) {
        Int probe = INT_BY(min, INT_BY(add, position, longest / 2), count - 1);
        Mask is_past = int_compare(ir, LLVMIntSGT, int_lookup(ir, hashes, count, probe), hash);
        position = int_select(ir, is_past, position, probe);
    }
    return position;
}

static bool search_hashed(Ir *ir, const Expr *origin, Lanes value, const Value *keys, int count,
                          Search *search) {
    const int64_t *hashes = sort_hashes(ir->cx, value.type, keys, count, search);
    if (!hashes)
        return false;
    search->slot = find_hash(ir, hashes, search->slot_count, hash_lanes(ir, origin, value));
    Lanes candidate = search_lookup(ir, search, value.type, keys);
    search->is_found = lanes_compare(ir, origin, LLVMIntEQ, value, candidate);
    return true;
}

bool search_constants(Ir *ir, const Expr *origin, Lanes value, const Value *keys, int count,
                      Search *search) {
    const ws_type *type = value.type;
    if (count < MIN_DENSE_KEYS)
        return false;
    MaskScope *scope = ir_restrict_mask(ir, mask_not(ir, value.nulls));
    bool is_done = is_one_integer(type) && search_dense(ir, value.integer, keys, count, search);
    if (!is_done && count >= (type_is_bytes(type) ? MIN_HASHED_BYTES_KEYS : MIN_HASHED_KEYS))
        is_done = search_hashed(ir, origin, value, keys, count, search);
    ir_close(ir, scope);
    if (is_done)
        search->is_found = mask_and_not(ir, search->is_found, value.nulls);
    return is_done;
}

Lanes search_lookup(Ir *ir, const Search *search, const ws_type *type, const Value *values) {
    Value *table = NEW_ARRAY(ir->cx, Value, search->slot_count);
    for (int i = 0; i < search->slot_count; i++)
        table[i] = values[max64(search->key_in_slot[i], 0)];
    return lanes_lookup(ir, type, table, search->slot_count, search->slot);
}

/* An expression that may fail emits a branch, which changes the current basic block. */
static bool is_known(Ir *ir, const Expr *expr, Value *value) {
    LLVMBasicBlockRef block = LLVMGetInsertBlock(ir->builder);
    return expr->is_constant && lanes_as_constant(ir, ir_emit(ir, expr), value) &&
           block == LLVMGetInsertBlock(ir->builder);
}

int fold_leading_constants(Ir *ir, Expr *const *exprs, int count, Value *values) {
    int known = 0;
    for (; known < count && exprs[known]->kind == EXPR_LITERAL; known++)
        values[known] = exprs[known]->literal;
    if (known == count || !exprs[known]->is_constant)
        return known;
    /* The others are tried in code that never runs. */
    MaskScope *trial = ir_if(ir, LLVMConstNull(ir->i1), true);
    while (known < count && is_known(ir, exprs[known], &values[known]))
        known++;
    ir_close(ir, trial);
    return known;
}
