/* Aggregates that keep rows' values: one of them, or all. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"
#include "functions/aggregate/word_log.h"
#include "functions/collection/layout.h"
#include "functions/collection/rank.h"
#include "row/nested.h"
#include "value/compare.h"
#include "vector/bits.h"

#include <stdlib.h>

#define WORDS_OF(type) ((int)sizeof(type) / 8)

/* A copy of a value, in memory that the next one reuses. */
typedef struct ValueBuffer {
    Value value;
    uint8_t *memory;
    int64_t capacity;
} ValueBuffer;

static void store_value(Context *cx, ValueBuffer *buffer, const ws_type *type, Value value) {
    buffer->value = value;
    if (value.is_null || !type_is_bytes(type) || value.bytes.size == 0)
        return;
    if (value.bytes.size > buffer->capacity) {
        buffer->capacity = max64(value.bytes.size, 2 * buffer->capacity);
        buffer->memory = context_alloc(cx, (size_t)buffer->capacity);
    }
    buffer->value.bytes.data = memcpy(buffer->memory, value.bytes.data, (size_t)value.bytes.size);
}

typedef enum Preference { FIRST, LAST, LEAST, GREATEST, LEAST_BY, GREATEST_BY } Preference;

typedef struct Pick {
    int64_t morsel; /* plus one; zero while nothing is picked */
    ValueBuffer result;
    ValueBuffer rank; /* only for LEAST_BY and GREATEST_BY */
} Pick;

static bool has_rank(const Expr *call) {
    return call->function->variant >= LEAST_BY;
}

/* Whether a value, or its rank, replaces that of an earlier row. */
static bool should_replace(const Expr *call, Value later, Value earlier) {
    Preference preference = (Preference)call->function->variant;
    if (preference <= LAST)
        return preference == LAST;
    int order = value_compare(call->args[has_rank(call)]->type, later, earlier);
    if (order == 0)
        return has_rank(call);
    return (order < 0) == (preference == LEAST || preference == LEAST_BY);
}

static Value get_key(const Expr *call, const Pick *pick) {
    return has_rank(call) ? pick->rank.value : pick->result.value;
}

static void update_pick(const Accumulation *self, void *state, const Value *args) {
    const Expr *call = self->call;
    Pick *pick = state;
    Value rank = args[has_rank(call)];
    if ((has_rank(call) && rank.is_null) ||
        (pick->morsel && !should_replace(call, rank, get_key(call, pick))))
        return;
    pick->morsel = self->morsel + 1;
    store_value(self->cx, &pick->result, call->type, args[0]);
    if (has_rank(call))
        store_value(self->cx, &pick->rank, call->args[1]->type, rank);
}

/* Most rows are rejected by their first 8 bytes, with no call. */
static void update_text_extremes(const Accumulation *self, void *const *states, const Bytes *texts,
                                 int count) {
    uint64_t flipped_bits = self->call->function->variant == LEAST ? UINT64_MAX : 0;
    for (int i = 0; i < count; i++) {
        const Pick *pick = states[i];
        if (pick->morsel && (load_text_prefix(texts[i]) ^ flipped_bits) <
                                (load_text_prefix(pick->result.value.bytes) ^ flipped_bits))
            continue;
        update_pick(self, states[i], &(Value){.bytes = texts[i]});
    }
}

static Mask select_deciding_lanes(Ir *ir, const Expr *call, Mask lanes) {
    Preference preference = (Preference)call->function->variant;
    LLVMValueRef running_count = ir_running_sum(ir, ir_resize(ir, lanes, ir->i32, false));
    LLVMValueRef expected =
        preference == FIRST ? ir_i32(ir, 1) : IR(Trunc, mask_count(ir, lanes), ir->i32);
    return mask_and(ir, lanes, IR(ICmp, LLVMIntEQ, running_count, ir_splat(ir, expected)));
}

static void merge_pick(const Accumulation *self, void *state, void *other) {
    const Pick *ours = state;
    const Pick *theirs = other;
    if (!theirs->morsel)
        return;
    bool is_later = theirs->morsel > ours->morsel;
    if (!ours->morsel ||
        is_later == should_replace(self->call, get_key(self->call, is_later ? theirs : ours),
                                   get_key(self->call, is_later ? ours : theirs)))
        memcpy(state, other, 8 * (size_t)self->words);
}

static void visit_value_buffer(StateCodec *codec, ValueBuffer *buffer, const ws_type *type) {
    *buffer = (ValueBuffer){buffer->value};
    if (!buffer->value.is_null && type_is_bytes(type) && buffer->value.bytes.size)
        CODEC_VISIT(codec, buffer->value.bytes.data, buffer->value.bytes.size);
}

static void visit_pick(const Accumulation *self, void *state, StateCodec *codec) {
    Pick *pick = state;
    visit_value_buffer(codec, &pick->result, self->call->type);
    if (has_rank(self->call))
        visit_value_buffer(codec, &pick->rank, self->call->args[1]->type);
}

static Value finish_pick(const Accumulation *, const void *state, int64_t) {
    const Pick *pick = state;
    return pick->morsel ? pick->result.value : value_null();
}

#define PICK                                                                                       \
    .update = update_pick, .merge = merge_pick, .finish = finish_pick, .has_copyable_state = true, \
    .visit_memory = visit_pick, .ignores_repeats = true
static const Aggregate plain_pick = {PICK, .deciding_lanes = select_deciding_lanes,
                                     .words = WORDS_OF(Pick) - WORDS_OF(ValueBuffer)};
static const Aggregate extreme_pick = {PICK, .update_texts = update_text_extremes,
                                       .words = WORDS_OF(Pick) - WORDS_OF(ValueBuffer)};
static const Aggregate ranked_pick = {PICK, .words = WORDS_OF(Pick)};

/* Collecting. A WordLog has the words of each value, or its bytes. */

static void update_collection(const Accumulation *self, void *state, const Value *args) {
    const ws_type *type = self->call->args[0]->type;
    if (type_is_bytes(type)) {
        word_log_append_bytes(self->cx, state, self->morsel, args[0].bytes);
        return;
    }
    int word_count = type_get_word_count(type);
    uint64_t *words = word_log_append(self->cx, state, self->morsel, word_count);
    words[0] = args[0].words[0];
    words[word_count - 1] = args[0].words[word_count - 1];
}

static Value take_value(const ws_type *type, const uint64_t **words) {
    if (type_is_bytes(type))
        return value_bytes(word_log_take_bytes(words));
    Value value = value_integer((int64_t)*(*words)++);
    if (!type_is_inline(type))
        value.words[1] = *(*words)++;
    return value;
}

static int compare_values(const void *a, const void *b, void *type) {
    return value_compare(type, *(const Value *)a, *(const Value *)b);
}

static Value collect_integers(Context *cx, const ws_type *type, const WordLog *log) {
    ArrayBuilder builder = array_builder_start(cx, type, word_log_count(log), 0);
    LogScan scan = log_scan_open(cx, log);
    int slot_size = type_slot_size(type);
    for (int64_t index = 0; log_scan_next(&scan);)
        for (int64_t i = 0; i < scan.count; i++)
            array_builder_set_slot(&builder, slot_size, index++, scan.words[i]);
    return array_builder_finish(&builder);
}

/* DISTINCT values arrive in an arbitrary order, so they are sorted to make the result
 * deterministic. */
static Value finish_collection(const Accumulation *self, const void *state, int64_t) {
    const ws_type *type = self->call->args[0]->type;
    if (type_is_plain_integer(type) && !self->call->is_distinct)
        return collect_integers(self->cx, type, state);
    const uint64_t *words = word_log_flatten(self->cx, state), *end = words + word_log_count(state);
    int64_t count = 0;
    for (const uint64_t *next = words; next < end; count++)
        take_value(type, &next);
    context_check_size(self->cx, count * type_slot_size(type));
    Value *values = context_alloc(self->cx, (size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = take_value(type, &words);
    if (self->call->is_distinct)
        qsort_r(values, (size_t)count, sizeof *values, compare_values, (void *)type);
    return value_bytes(array_build(self->cx, type, values, count));
}

static const Aggregate collection = {WORD_LOG_STATE, .update = update_collection,
                                     .finish = finish_collection};

/* Binding */

static Expr *bind_ordered(Binder *binder, Expr *call) {
    bind_require_order(binder, call, call->args[has_rank(call)]->type);
    return call;
}

/* The null rule skips NULLs, so IGNORE NULLS switches to another overload. */
static Expr *bind_position(Binder *, Expr *call) {
    static const Function skipping[] = {{"first", .aggregate = &plain_pick, .variant = FIRST},
                                        {"last", .aggregate = &plain_pick, .variant = LAST}};
    if (call->args[1]->literal.integer)
        call->function = &skipping[call->function->variant];
    return call;
}

static Expr *bind_set(Binder *binder, Expr *call) {
    if (type_contains(call->args[0]->type, WS_MAP))
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE",
                  "collect_set cannot tell maps apart.");
    call->is_distinct = true;
    return call;
}

const Function pick_functions[] = {
    {"min", "any -> $1", .bind = bind_ordered, .aggregate = &extreme_pick, .variant = LEAST},
    {"max", "any -> $1", .bind = bind_ordered, .aggregate = &extreme_pick, .variant = GREATEST},
    {"min_by", "any, any -> $1", .bind = bind_ordered, .aggregate = &ranked_pick,
     .nulls = NULLS_PASSED, .variant = LEAST_BY,
     .summary = "The first argument, from the last row in which the second is least.",
     .example = "SELECT min_by(id, id % 3) FROM range(5)"},
    {"max_by", "any, any -> $1", .bind = bind_ordered, .aggregate = &ranked_pick,
     .nulls = NULLS_PASSED, .variant = GREATEST_BY,
     .summary = "The first argument, from the last row in which the second is greatest.",
     .example = "SELECT max_by(id, id % 3) FROM range(5)"},
    {"first", "any, const boolean = false -> $1", .bind = bind_position, .aggregate = &plain_pick,
     .nulls = NULLS_PASSED, .variant = FIRST,
     .summary = "The value of the first row; with true, the first that is not NULL.",
     .example = "SELECT first(nullif(id, 0), true) FROM range(5)"},
    {"first_value", .alias_of = "first"},
    {"any_value", .alias_of = "first"},
    {"last", "any, const boolean = false -> $1", .bind = bind_position, .aggregate = &plain_pick,
     .nulls = NULLS_PASSED, .variant = LAST,
     .summary = "The value of the last row; with true, the last that is not NULL.",
     .example = "SELECT last(id) FROM range(5)"},
    {"last_value", .alias_of = "last"},
    {"collect_list", "T -> array<T>", .aggregate = &collection,
     .summary = "The values that are not NULL, in the order of their rows.",
     .example = "SELECT collect_list(id % 3) FROM range(5)"},
    {"array_agg", .alias_of = "collect_list"},
    {"collect_set", "T -> array<T>", .bind = bind_set, .aggregate = &collection,
     .summary = "The distinct values that are not NULL, in ascending order.",
     .example = "SELECT collect_set(id % 3) FROM range(5)"},
    {},
};
