/* Adapts the callbacks of a ws_input to those of a ws_table. */
#include "api/input_table.h"

static ws_status open_input(void *state, int64_t, const ws_scan *scan, ws_reader *reader,
                            ws_error *error) {
    const ws_input *input = state;
    if (input->open_columns)
        return input->open_columns(input->state, scan->columns, scan->column_count, reader, error);
    if (!input->open)
        return error_invalid(error,
                             "The input has no reader, so only an evaluator can run this query.");
    return input->open(input->state, reader, error);
}

ws_table input_create_table(const ws_input *input) {
    return (ws_table){.schema = input->schema,
                      .format = input->format,
                      .row_count = -1,
                      .split_count = 1,
                      .open_split = open_input,
                      .state = (void *)input,
                      .has_shared_readers = true,
                      .needs_all_columns = !input->open_columns,
                      .is_single_pass = true};
}
