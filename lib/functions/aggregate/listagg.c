/* listagg: joins a group's strings, in the order of their rows or of WITHIN GROUP.
 *
 * A bound call has the arguments (value, delimiter). WITHIN GROUP adds a struct of the sort keys,
 * and then two boolean literals for each key: DESC and NULLS FIRST. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"
#include "functions/aggregate/word_log.h"
#include "functions/collection/rank.h"

#include <stdlib.h>

enum { ARG_VALUE, ARG_DELIMITER, ARG_KEYS, ARG_FLAGS };

typedef struct Item {
    Bytes value, keys;
    uint64_t prefix; /* of the first key; items with different ones are in their order */
} Item;

static bool has_keys(const Expr *call) {
    return call->arg_count > ARG_KEYS;
}

static void update_list(const Accumulation *self, void *state, const Value *args) {
    word_log_append_bytes(self->cx, state, self->morsel, args[ARG_VALUE].bytes);
    if (has_keys(self->call))
        word_log_append_bytes(self->cx, state, self->morsel, args[ARG_KEYS].bytes);
}

static int compare_keys(const Expr *call, Bytes left, Bytes right) {
    const ws_type *type = call->args[ARG_KEYS]->type;
    for (int i = 0; i < type->field_count; i++) {
        Value a = struct_get(left, type, i), b = struct_get(right, type, i);
        int order = value_compare(type_child(type, i), a, b);
        Expr *const *flags = &call->args[ARG_FLAGS + 2 * i];
        bool is_reversed =
            a.is_null || b.is_null ? !flags[1]->literal.integer : flags[0]->literal.integer;
        if (order)
            return is_reversed ? -order : order;
    }
    return 0;
}

static uint64_t compute_prefix(const Expr *call, Bytes keys) {
    const ws_type *type = call->args[ARG_KEYS]->type;
    Value key = struct_get(keys, type, 0);
    if (key.is_null)
        return call->args[ARG_FLAGS + 1]->literal.integer ? 0 : UINT64_MAX;
    uint64_t prefix = compute_order_prefix(type_child(type, 0), key);
    return call->args[ARG_FLAGS]->literal.integer ? ~prefix : prefix;
}

/* Equal items keep the order of their rows. DISTINCT values have none, and are sorted. */
static int compare_items(const void *left, const void *right, void *call) {
    const Item *a = left, *b = right;
    if (a->prefix != b->prefix)
        return a->prefix < b->prefix ? -1 : 1;
    int order = has_keys(call)
                    ? compare_keys(call, a->keys, b->keys)
                    : value_compare(TYPE(BINARY), value_bytes(a->value), value_bytes(b->value));
    return order ? order : (a->value.data > b->value.data) - (a->value.data < b->value.data);
}

/* A value lies within one chunk. The first scan measures the result. */
static Value join_in_row_order(Context *cx, const WordLog *log, Bytes delimiter) {
    LogScan scan = log_scan_open(cx, log);
    int64_t size = -delimiter.size;
    while (log_scan_next(&scan))
        for (const uint64_t *words = scan.words; words < scan.words + scan.count;)
            size += delimiter.size + word_log_take_bytes(&words).size;
    context_check_size(cx, size);
    uint8_t *result = context_alloc(cx, (size_t)(size + delimiter.size)), *next = result;
    while (log_scan_next(&scan)) {
        for (const uint64_t *words = scan.words; words < scan.words + scan.count;) {
            Bytes value = word_log_take_bytes(&words);
            short_copy(next, value.data, value.size);
            short_copy(next + value.size, delimiter.data, delimiter.size);
            next += value.size + delimiter.size;
        }
    }
    return value_bytes((Bytes){result, size});
}

static Value finish_list(const Accumulation *self, const void *state, int64_t) {
    const Expr *call = self->call;
    const WordLog *log = state;
    Bytes delimiter = call->args[ARG_DELIMITER]->literal.bytes;
    if (!log->first)
        return value_null();
    if (!has_keys(call) && !call->is_distinct)
        return join_in_row_order(self->cx, log, delimiter);
    const uint64_t *words = word_log_flatten(self->cx, log), *end = words + word_log_count(log);
    LIST(Item) items = {};
    int64_t size = -delimiter.size;
    while (words < end) {
        Item item = {word_log_take_bytes(&words)};
        if (has_keys(call)) {
            item.keys = word_log_take_bytes(&words);
            item.prefix = compute_prefix(call, item.keys);
        }
        LIST_ADD(self->cx, &items, item);
        size += delimiter.size + item.value.size;
    }
    if (items.count > 1)
        qsort_r(items.items, (size_t)items.count, sizeof(Item), compare_items, (void *)call);
    Buffer out = {.cx = self->cx};
    context_check_size(self->cx, size);
    buffer_reserve(&out, size);
    for (int64_t i = 0; i < items.count; i++) {
        if (i)
            buffer_add(&out, delimiter);
        buffer_add(&out, items.items[i].value);
    }
    return value_bytes(buffer_bytes(&out));
}

static const Aggregate joined_list = {WORD_LOG_STATE, .update = update_list, .finish = finish_list};

/* Types the call from its first `count` arguments, and returns the value and the delimiter. */
static ExprList bind_value_and_delimiter(Binder *binder, Expr *call, int count) {
    call->type = call->args[ARG_VALUE]->type->kind == WS_BINARY ? TYPE(BINARY) : TYPE(STRING);
    bind_argument_as(binder, call, ARG_VALUE, call->type);
    Value delimiter = value_null();
    if (count > ARG_DELIMITER) {
        ws_kind kind = call->args[ARG_DELIMITER]->type->kind;
        if (kind != WS_VOID && (kind == WS_BINARY) != (call->type->kind == WS_BINARY))
            bind_fail(binder, call, "DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                      "The value and the delimiter of listagg must both be binary, or neither.");
        bind_argument_as(binder, call, ARG_DELIMITER, call->type);
        delimiter = bind_constant(binder, call, call->args[ARG_DELIMITER]);
    }
    ExprList args = {};
    LIST_ADD(bind_context(binder), &args, call->args[ARG_VALUE]);
    LIST_ADD(bind_context(binder), &args,
             bind_literal(binder, call->type,
                          delimiter.is_null ? value_bytes(bytes_of("")) : delimiter));
    return args;
}

static Expr *bind_list(Binder *binder, Expr *call) {
    ExprList args = bind_value_and_delimiter(binder, call, call->arg_count);
    call->args = args.items;
    call->arg_count = args.count;
    return call;
}

static Expr *bind_sorted_list(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    int first_key = call->arg_count % ARGS_PER_ORDERING;
    if (first_key == 0)
        bind_fail(binder, call, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                  "listagg takes a value and an optional delimiter.");
    ExprList args = bind_value_and_delimiter(binder, call, first_key), fields = {};
    LIST_ADD(cx, &args, nullptr);
    for (int i = first_key; i < call->arg_count; i += ARGS_PER_ORDERING) {
        bind_require_order(binder, call, call->args[i]->type);
        LIST_ADD(cx, &fields, bind_literal(binder, TYPE(STRING), value_bytes(bytes_of("key"))));
        LIST_ADD(cx, &fields, call->args[i]);
        LIST_ADD(cx, &args, call->args[i + 1]);
        LIST_ADD(cx, &args, call->args[i + 2]);
    }
    args.items[ARG_KEYS] = bind_call(binder, "named_struct", fields.items, fields.count);
    call->args = args.items;
    call->arg_count = args.count;
    return call;
}

const Function listagg_functions[] = {
    {"listagg", "any, any? -> ?", .bind = bind_list, .aggregate = &joined_list,
     .summary = "The strings or binaries that are not NULL, joined by a constant delimiter, in the "
                "order of their rows or of WITHIN GROUP (ORDER BY ...).",
     .example = "SELECT listagg(id, '-') WITHIN GROUP (ORDER BY id DESC) FROM range(3)"},
    {"listagg within group", "any... -> ?", .bind = bind_sorted_list, .aggregate = &joined_list},
    {"string_agg", .alias_of = "listagg"},
    {"string_agg within group", .alias_of = "listagg within group"},
    {},
};
