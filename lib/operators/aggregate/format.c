/* Assigns accumulators and DISTINCT sets to the calls, and lays out their states. */
#include "operators/aggregate/format.h"

#include "functions/aggregate/aggregate.h"

/* Accumulators */

static bool has_same_input(const Expr *a, const Expr *b) {
    if (a->filter != b->filter || a->arg_count != b->arg_count ||
        a->function->nulls != b->function->nulls)
        return false;
    for (int i = 0; i < a->arg_count; i++)
        if (a->args[i] != b->args[i])
            return false;
    return true;
}

static bool has_same_state(const Accumulator *a, const Accumulator *b) {
    bool is_count = a->aggregate == &count_aggregate;
    if (!a->aggregate->fold || a->aggregate->fold != b->aggregate->fold ||
        is_count != (b->aggregate == &count_aggregate) || a->table_index != b->table_index)
        return false;
    return (is_count || a->call->function->variant == b->call->function->variant) &&
           has_same_input(a->call, b->call);
}

static int add_table(AggregateSink *sink, Context *cx, const Expr *call) {
    ExprList keys = sink->plan->aggregate.keys;
    int count = keys.count + (call ? call->arg_count : 0);
    const ws_type **types = NEW_ARRAY(cx, const ws_type *, count);
    for (int i = 0; i < count; i++)
        types[i] = i < keys.count ? keys.items[i]->type : call->args[i - keys.count]->type;
    RowLayout layout = row_layout_create(cx, types, count);
    LIST_ADD(cx, &sink->tables, (TablePlan){call, layout, layout});
    return sink->tables.count - 1;
}

static int choose_table(AggregateSink *sink, Context *cx, const Expr *call) {
    if (!call->is_distinct || call->function->aggregate->ignores_repeats)
        return GROUP_TABLE;
    for (int i = GROUP_TABLE + 1; i < sink->tables.count; i++)
        if (has_same_input(sink->tables.items[i].call, call))
            return i;
    return add_table(sink, cx, call);
}

static int add_accumulator(AggregateSink *sink, Context *cx, Accumulator accumulator) {
    for (int i = ROW_COUNT_ACCUMULATOR + 1; i < sink->accumulators.count; i++) {
        Accumulator *other = &sink->accumulators.items[i];
        if (has_same_state(&accumulator, other)) {
            other->is_null_test &= accumulator.is_null_test;
            return i;
        }
    }
    LIST_ADD(cx, &sink->accumulators, accumulator);
    return sink->accumulators.count - 1;
}

static ResultPlan add_call(AggregateSink *sink, Context *cx, const Expr *call) {
    const Aggregate *aggregate = call->function->aggregate;
    int table_index = choose_table(sink, cx, call);
    ResultPlan result = {add_accumulator(sink, cx, (Accumulator){call, aggregate, table_index}),
                         -1};
    if (aggregate->counts_rows)
        result.row_count_accumulator = add_accumulator(
            sink, cx, (Accumulator){call, &count_aggregate, table_index, !aggregate->is_average});
    return result;
}

/* Formats */

GroupFormat *group_format_create(Context *cx, const AggregateSink *sink) {
    GroupFormat *format = NEW(cx, GroupFormat);
    *format = (GroupFormat){sink, NEW_ARRAY(cx, KeyFormat, sink->tables.count),
                            NEW_ARRAY(cx, StateField, sink->accumulators.count),
                            NEW_ARRAY(cx, ResultWord, sink->plan->aggregate.calls.count)};
    return format;
}

void group_format_add_state(GroupFormat *format, int accumulator, int word_count) {
    format->states[accumulator] = (StateField){format->state_word_count, word_count};
    format->state_word_count += word_count;
}

static const GroupFormat *create_general_format(Context *cx, const AggregateSink *sink) {
    GroupFormat *format = group_format_create(cx, sink);
    for (int i = 0; i < sink->tables.count; i++) {
        const RowLayout *layout = &sink->tables.items[i].key_layout;
        for (int field = 0; field < layout->fields.count; field++)
            LIST_ADD(cx, &format->keys[i].fields, (KeyField){layout->fields.items[field].type});
        key_format_finish(&format->keys[i]);
    }
    for (int i = ROW_COUNT_ACCUMULATOR + 1; i < sink->accumulators.count; i++) {
        const Accumulator *accumulator = &sink->accumulators.items[i];
        group_format_add_state(format, i,
                               aggregate_get_word_count(accumulator->aggregate, accumulator->call));
    }
    return format;
}

static bool result_word_equals(ResultWord a, ResultWord b) {
    return a.is_known == b.is_known && a.has_bounds == b.has_bounds && a.min == b.min &&
           a.max == b.max;
}

bool group_format_equals(const GroupFormat *a, const GroupFormat *b) {
    const AggregateSink *sink = a->sink;
    if (a->source_layout != b->source_layout || a->max_row_count != b->max_row_count)
        return false;
    for (int i = 0; i < sink->tables.count; i++)
        if (!key_format_equals(&a->keys[i], &b->keys[i]))
            return false;
    for (int i = 0; i < sink->accumulators.count; i++)
        if (a->states[i].word_index != b->states[i].word_index ||
            a->states[i].word_count != b->states[i].word_count)
            return false;
    for (int i = 0; i < sink->plan->aggregate.calls.count; i++)
        if (!result_word_equals(a->results[i], b->results[i]))
            return false;
    return true;
}

static void create_layouts(AggregateSink *sink, Context *cx) {
    ColumnList columns = sink->plan->output;
    const ws_type **types = NEW_ARRAY(cx, const ws_type *, columns.count + 1);
    for (int i = 0; i < columns.count; i++)
        types[i] = columns.items[i]->type;
    sink->result_layout = row_layout_create(cx, types, columns.count);

    int key_count = sink->plan->aggregate.keys.count;
    bool has_pointers = false;
    for (int i = 0; i < sink->accumulators.count; i++)
        has_pointers |= sink->accumulators.items[i].aggregate->visit_memory != nullptr;
    types[key_count] = TYPE(BINARY);
    RowLayout *layout = &sink->tables.items[GROUP_TABLE].spill_layout;
    *layout = row_layout_create(cx, types, key_count + has_pointers);
    layout->word_count += sink->general_format->state_word_count;
}

void aggregate_sink_analyze(AggregateSink *sink, Context *cx) {
    ExprList calls = sink->plan->aggregate.calls;
    add_table(sink, cx, nullptr);
    LIST_ADD(cx, &sink->accumulators, (Accumulator){.aggregate = &count_aggregate});
    sink->results = NEW_ARRAY(cx, ResultPlan, calls.count);
    for (int i = 0; i < calls.count; i++)
        sink->results[i] = add_call(sink, cx, calls.items[i]);
    sink->general_format = create_general_format(cx, sink);
    create_layouts(sink, cx);
}
