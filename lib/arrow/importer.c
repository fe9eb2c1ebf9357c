/* The public importer of single Arrow arrays. */
#include "arrow/column.h"
#include "base/memory.h"
#include "vector/api.h"

struct ws_importer {
    Context schema_cx, batch_cx;
    const ArrowColumn *column;
    const void *argument; /* the schema or the array of the call in progress */
    ws_vector vector;
};

static void read_schema(void *state) {
    ws_importer *importer = state;
    importer->column = arrow_column_parse(&importer->schema_cx, importer->argument);
}

ws_status ws_importer_create(const ArrowSchema *schema, const ws_allocator *allocator,
                             ws_importer **importer, ws_error *error) {
    *importer = nullptr;
    ws_allocator chosen = allocator_or_default(allocator);
    ws_importer *created = memory_zeroed(&chosen, sizeof *created);
    if (!created)
        return error_out_of_memory(error);
    context_init(&created->schema_cx, &chosen);
    context_init(&created->batch_cx, &chosen);
    created->argument = schema;
    ws_status status = api_try(&created->schema_cx, read_schema, created, error);
    if (status == WS_OK)
        *importer = created;
    else
        ws_importer_free(created);
    return status;
}

void ws_importer_free(ws_importer *importer) {
    if (!importer)
        return;
    ws_allocator allocator = importer->schema_cx.allocator;
    context_destroy(&importer->schema_cx);
    context_destroy(&importer->batch_cx);
    memory_release(&allocator, importer);
}

const ws_type *ws_importer_type(const ws_importer *importer) {
    return importer->column->type;
}

static void read_array(void *state) {
    ws_importer *importer = state;
    const ArrowArray *array = importer->argument;
    ArrowSlice slice =
        arrow_slice_array(&importer->batch_cx, importer->column, array, (Span){0, array->length});
    arrow_import(&slice, nullptr, &importer->vector);
}

ws_status ws_importer_lend(ws_importer *importer, const ArrowArray *array, const ws_vector **vector,
                           ws_error *error) {
    *vector = nullptr;
    if (!array->release)
        return error_invalid(error, "The Arrow array has been released.");
    importer->argument = array;
    context_reset(&importer->batch_cx);
    RETURN_IF_FAILED(api_try(&importer->batch_cx, read_array, importer, error));
    *vector = &importer->vector;
    return WS_OK;
}
