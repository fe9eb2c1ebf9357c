/* ROLLUP, CUBE and GROUPING SETS, as one aggregate.
 *
 * A generator below the aggregate repeats each row with the index of each set. That index is one
 * more key, and every other key is replaced with NULL in the sets that lack it. */
#include "binder/grouping.h"
#include "binder/subquery.h"

enum { MAX_GROUPING_KEYS = 64 }; /* the bits of grouping_id() */

static uint64_t get_key_bit(const Grouping *grouping, int key_index) {
    return (uint64_t)1 << (grouping->set_key_count - 1 - key_index);
}

static int find_key_index(const Grouping *grouping, const Column *key) {
    int index = columns_find(grouping->binder, grouping->plan->output, key);
    return index < grouping->set_key_count ? index : -1;
}

void grouping_add_set(Grouping *grouping, ColumnList keys) {
    Binder *binder = grouping->binder;
    if (!grouping->set_index) {
        grouping->set_key_count = grouping->plan->aggregate.keys.count;
        if (grouping->set_key_count > MAX_GROUPING_KEYS)
            BINDER_FAIL(binder, "GROUPING_SIZE_LIMIT_EXCEEDED",
                        "The key count %d of grouping sets exceeds the maximum of %d.",
                        grouping->set_key_count, MAX_GROUPING_KEYS);
        grouping->set_index = column_new(binder, "set_index", TYPE(INT));
        columns_add(binder, &grouping->plan->output, grouping->set_index);
    }
    uint64_t id = 0;
    for (int i = 0; i < grouping->set_key_count; i++)
        id |= get_key_bit(grouping, i);
    for (int i = 0; i < keys.count; i++)
        id &= ~get_key_bit(grouping, find_key_index(grouping, keys.items[i]));
    LIST_ADD(binder->cx, &grouping->set_ids, id);
}

/* Whether the set with this index has the key. */
static Expr *test_membership(const Grouping *grouping, Expr *set_index, int key_index) {
    Binder *binder = grouping->binder;
    ExprList args = {};
    LIST_ADD(binder->cx, &args, set_index);
    for (int i = 0; i < grouping->set_ids.count; i++)
        if (!(grouping->set_ids.items[i] & get_key_bit(grouping, key_index)))
            LIST_ADD(binder->cx, &args, bind_literal(binder, TYPE(INT), value_integer(i)));
    binder_charge(binder, grouping->set_ids.count / 4);
    if (args.count == 1 || args.count > grouping->set_ids.count)
        return bind_boolean(binder, args.count > 1);
    return bind_call(binder, "in", args.items, args.count);
}

static Expr *bind_grouping_id(Grouping *grouping, const Expr *call) {
    Binder *binder = grouping->binder;
    bool matches_keys = !call->arg_count || call->arg_count == grouping->set_key_count;
    for (int i = 0; matches_keys && i < call->arg_count; i++)
        matches_keys = find_key_index(grouping, grouping_find(grouping, call->args[i])) == i;
    if (!matches_keys)
        BINDER_FAIL(binder, "GROUPING_ID_COLUMN_MISMATCH",
                    "The arguments of grouping_id must be all the grouping keys, in their order.");
    ExprList ids = {};
    for (int i = 0; i < grouping->set_ids.count; i++)
        LIST_ADD(
            binder->cx, &ids,
            bind_literal(binder, TYPE(BIGINT), value_integer((int64_t)grouping->set_ids.items[i])));
    return BIND_CALL(binder, "[]", bind_call(binder, "array", ids.items, ids.count),
                     grouping->set_index->reference);
}

Expr *grouping_lift_function(Grouping *grouping, const Expr *call) {
    Binder *binder = grouping->binder;
    if (!grouping->set_index)
        BINDER_FAIL(binder, "UNSUPPORTED_GROUPING_EXPRESSION",
                    "%s needs ROLLUP, CUBE or GROUPING SETS.", call->function->name);
    if (expr_calls(call, "grouping_id"))
        return bind_grouping_id(grouping, call);
    int key_index = find_key_index(grouping, grouping_find(grouping, call->args[0]));
    if (key_index < 0)
        BINDER_FAIL(binder, "GROUPING_COLUMN_MISMATCH",
                    "The argument %s of grouping is not a grouping key.",
                    expr_text(binder->cx, call->args[0]));
    return BIND_SQL(binder, "if(:1, 0Y, 1Y)",
                    test_membership(grouping, grouping->set_index->reference, key_index));
}

void grouping_expand_sets(Grouping *grouping) {
    Binder *binder = grouping->binder;
    Plan **input = &grouping->plan->children.items[0];
    ExprList *keys = &grouping->plan->aggregate.keys;
    for (int i = 0; i < keys->count; i++)
        keys->items[i] = attach_column(binder, input, keys->items[i])->reference;
    Expr *last_index = bind_literal(binder, TYPE(INT), value_integer(grouping->set_ids.count - 1));
    *input =
        add_generator(binder, *input, BIND_SQL(binder, "explode(sequence(0, :1))", last_index));
    Column *set_index = (*input)->generate.columns.items[0];
    set_index->name = grouping->set_index->name;
    for (int i = 0; i < keys->count; i++) {
        Expr *is_member = test_membership(grouping, set_index->reference, i);
        if (is_member != bind_boolean(binder, true))
            keys->items[i] = BIND_SQL(binder, "if(:1, :2, NULL)", is_member, keys->items[i]);
    }
    LIST_ADD(binder->cx, keys, set_index->reference);
}
