/* What both kinds of table scan share: requests, reader callbacks, and the validation of
 * batches. */
#include "operators/scan/table.h"

#include "exec/budget.h"

#include "operators/scan/scan.h"
#include "operators/stream/stream.h"
#include "row/convert.h"
#include "row/nested.h"
#include "row/validate.h"
#include "vector/gather.h"

#include <inttypes.h>

const Source *table_source_create(Context *cx, const Plan *plan) {
    if (plan->scan.table->has_shared_readers)
        return stream_source_create(cx, plan, shared_reader_plan_create(cx, plan), INT64_MAX);
    return split_source_create(cx, plan);
}

/* Requests */

static ws_filter convert_filter(Context *cx, const ws_table *table, ScanFilter filter) {
    ws_value *values = NEW_ARRAY(cx, ws_value, filter.value_count);
    for (int i = 0; i < filter.value_count; i++) {
        values[i].kind = type_child(table->schema, filter.column)->kind;
        memcpy(&values[i].decimal, filter.values[i].words, sizeof values[i].decimal);
    }
    return (ws_filter){filter.column, filter.comparison, values, filter.value_count};
}

ws_scan scan_create_request(Context *cx, const Plan *plan, Execution *execution,
                            const PipelineRun *run) {
    const ws_table *table = plan->scan.table;
    LIST(ws_filter) filters = {};
    for (int i = 0; i < plan->scan.filters.count; i++)
        LIST_ADD(cx, &filters, convert_filter(cx, table, plan->scan.filters.items[i]));
    for (int i = 0; run && i < run->filters.count; i++) {
        RuntimeFilter range = run->filters.items[i];
        Value bounds[] = {value_integer(range.min), value_integer(range.max)};
        for (int j = 0; j < plan->output.count; j++)
            for (int side = 0; side < 2 && plan->output.items[j] == range.column; side++)
                LIST_ADD(
                    cx, &filters,
                    convert_filter(cx, table,
                                   (ScanFilter){plan->scan.columns.items[j],
                                                side ? WS_IS_LESS_OR_EQUAL : WS_IS_GREATER_OR_EQUAL,
                                                &bounds[side], 1}));
    }
    ws_allocator allocator = budget_allocator(execution);
    return (ws_scan){plan->scan.columns.items, plan->scan.columns.count, filters.items,
                     filters.count, context_copy(cx, &allocator, sizeof allocator)};
}

ws_scan scan_add_cutoff(Context *cx, const Plan *plan, ws_scan request, Cutoff cutoff) {
    for (int i = 0; !cutoff.value.is_null && i < plan->output.count; i++) {
        if (plan->output.items[i] != cutoff.column)
            continue;
        Value value = value_copy(cx, cutoff.column->type, cutoff.value);
        ws_filter *filters = NEW_ARRAY(cx, ws_filter, request.filter_count + 1);
        for (int j = 0; j < request.filter_count; j++)
            filters[j] = request.filters[j];
        filters[request.filter_count] =
            convert_filter(cx, plan->scan.table,
                           (ScanFilter){plan->scan.columns.items[i], cutoff.comparison, &value, 1});
        filters[request.filter_count++].keeps_nulls = cutoff.keeps_nulls;
        request.filters = filters;
    }
    return request;
}

/* Readers. A callback that fails may leave the error as it was. */

void split_reader_open(SplitReader *split, Context *cx, const ws_table *table, int64_t index,
                       const ws_scan *scan) {
    *split = (SplitReader){};
    error_invalid(&cx->error, "The input could not be opened.");
    cx->error.status = table->open_split(table->state, index, scan, &split->reader, &cx->error);
    context_check(cx, cx->error.status);
    split->is_open = true;
}

void split_reader_read(SplitReader *split, Context *cx, ws_batch *batch, void **token) {
    *token = nullptr;
    *batch = (ws_batch){};
    error_invalid(&cx->error, "The input failed.");
    cx->error.status = split->reader.next(split->reader.state, batch, token, &cx->error);
    context_check(cx, cx->error.status);
}

void split_reader_release(const SplitReader *split, void *token) {
    if (token && split->reader.release)
        split->reader.release(split->reader.state, token);
}

void split_reader_close(SplitReader *split) {
    if (split->is_open && split->reader.close)
        split->reader.close(split->reader.state);
    split->is_open = false;
}

/* Batches */

static ws_status check_columns(const ws_batch *batch, const ws_type *schema, ws_error *error) {
    const ws_vector *columns = batch->columns;
    if (!columns || !type_same_layout(columns->type, schema))
        return error_invalid(error,
                             "The batch's columns do not have the types of the input's schema.");
    for (int i = 0; i < columns->child_count; i++)
        if (columns->children[i].length < batch->count)
            return error_invalid(
                error, "The column %s has %" PRId64 " values, and the batch %" PRId64 " rows.",
                schema->fields[i].name, columns->children[i].length, batch->count);
    return WS_OK;
}

void batch_admit(Context *cx, const ws_type *schema, ws_format format, ws_batch *batch,
                 ws_vector **spare) {
    if (batch->count < 0 || batch->count > MAX_VALUE_SIZE)
        context_check(
            cx, error_invalid(&cx->error, "A batch cannot have %" PRId64 " rows.", batch->count));
    if (format == WS_ROWS) {
        context_check(cx, rows_validate(&batch->rows, batch->count, schema, &cx->error));
        return;
    }
    context_check(cx, check_columns(batch, schema, &cx->error));
    if (vector_is_in_order(batch->columns))
        return;
    if (!*spare)
        *spare = vector_create(cx, &cx->allocator, schema, batch->count);
    ws_vector_reset(*spare);
    for (int i = 0; i < schema->field_count; i++)
        vector_append_all(cx, &(*spare)->children[i], &batch->columns->children[i]);
    batch->columns = *spare;
}

ws_vector *batch_copy_columns(Context *cx, ws_batch *batch) {
    ws_vector *columns = context_copy(cx, batch->columns, sizeof *columns);
    columns->children =
        context_copy(cx, columns->children, (size_t)columns->child_count * sizeof *columns);
    batch->columns = columns;
    return columns;
}

void vector_decode(Context *cx, ws_vector *vector) {
    int32_t *picks = context_copy(cx, vector->data, (size_t)vector->length * sizeof *picks);
    for (int64_t i = 0; vector->validity && i < vector->length; i++)
        if (vector_is_null(vector, i))
            picks[i] = NULL_INDEX;
    *vector = vector_gather(cx, vector->dictionary, picks, vector->length);
}

void batch_decode_columns(Context *cx, ws_batch *batch) {
    ws_vector *copy = nullptr;
    for (int i = 0; i < batch->columns->child_count; i++) {
        if (!batch->columns->children[i].dictionary)
            continue;
        copy = copy ? copy : batch_copy_columns(cx, batch);
        vector_decode(cx, &copy->children[i]);
    }
}
