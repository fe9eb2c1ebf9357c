/* A Python function of Arrow arrays as a ws_function. Only the function itself runs through the
 * dispatcher; the engine's thread copies the arguments, which Python may keep, and the result. */
#include "session.h"

typedef struct Function {
    Dispatcher *dispatcher;
    PyObject *callable;
} Function;

typedef struct Call {
    const Function *function;
    const ws_type *argument_schema;
    ArrowArray arguments;
    ArrowSchema result_schema;
    ArrowArray result;
} Call;

static PyObject *export_arguments(Call *call) {
    ArrowArray *array = malloc(sizeof *array);
    if (!array)
        return PyErr_NoMemory();
    *array = call->arguments;
    call->arguments.release = nullptr;
    return capsule_create(&array_capsule, array);
}

static bool move_result(Call *call, PyObject *capsules) {
    PyObject *first, *second;
    if (!PyArg_ParseTuple(capsules, "OO", &first, &second))
        return false;
    ArrowSchema *schema = capsule_get_pointer(&schema_capsule, first);
    ArrowArray *array = schema ? capsule_get_pointer(&array_capsule, second) : nullptr;
    if (!array)
        return false;
    call->result_schema = *schema;
    call->result = *array;
    schema->release = nullptr;
    array->release = nullptr;
    return true;
}

/* The engine prefills `*error` with FAILED_EXECUTE_UDF, so a failure only returns its status. */
static ws_status call_python(void *state, ws_error *error) {
    Call *call = state;
    PyObject *schema = export_schema(call->argument_schema);
    PyObject *array = schema ? export_arguments(call) : nullptr;
    PyObject *capsules =
        array ? PyObject_CallFunctionObjArgs(call->function->callable, schema, array, nullptr)
              : nullptr;
    bool has_result = capsules && move_result(call, capsules);
    Py_XDECREF(capsules);
    Py_XDECREF(array);
    Py_XDECREF(schema);
    return has_result ? WS_OK : error->status;
}

static ws_status copy_arguments(const ws_batch *batch, ArrowArray *array, ws_error *error) {
    ws_vector *copy;
    TRY(ws_vector_create(ws_vector_type(batch->columns), batch->count, nullptr, &copy, error));
    ws_status status = ws_vector_append_all(copy, batch->columns, error);
    if (status == WS_OK)
        status = ws_arrow_export(copy, array, error);
    if (status != WS_OK)
        ws_vector_free(copy);
    return status;
}

static ws_status copy_result(const Call *call, ws_vector *result, ws_error *error) {
    ws_importer *importer;
    const ws_vector *imported;
    TRY(ws_importer_create(&call->result_schema, nullptr, &importer, error));
    ws_status status = ws_importer_lend(importer, &call->result, &imported, error);
    if (status == WS_OK)
        status = ws_vector_append_all(result, imported, error);
    ws_importer_free(importer);
    return status;
}

static ws_status call_function(void *state, const ws_batch *arguments, ws_vector *result,
                               ws_error *error) {
    Call call = {state, ws_vector_type(arguments->columns)};
    TRY(copy_arguments(arguments, &call.arguments, error));
    ws_status status = dispatcher_call_back(call.function->dispatcher, call_python, &call, error);
    if (call.arguments.release)
        call.arguments.release(&call.arguments);
    TRY(status);
    status = copy_result(&call, result, error);
    call.result.release(&call.result);
    call.result_schema.release(&call.result_schema);
    return status;
}

static void free_function(void *state) {
    Function *function = state;
    release_object(function->callable);
    dispatcher_release(function->dispatcher);
    free(function);
}

ws_status session_add_function(Session *session, const char *name, PyObject *callable,
                               const ws_type *result_type, bool is_deterministic, ws_error *error) {
    Function *function = malloc(sizeof *function);
    if (!function)
        return fail_out_of_memory(error);
    *function =
        (Function){dispatcher_retain_for_callbacks(session->dispatcher), Py_NewRef(callable)};
    ws_function description = {result_type, !is_deterministic, call_function, free_function,
                               function};
    ws_status status;
    WITHOUT_GIL(status = ws_session_add_function(session->handle, name, &description, error));
    return status;
}
