/* wholestage._native: the C API as functions over capsules. _native.pyi gives their types. */
#include "output/output.h"
#include "run.h"
#include "session.h"

typedef struct Query {
    ws_query *handle;
    Dispatcher *dispatcher;
} Query;

static void free_engine(void *engine) {
    WITHOUT_GIL(ws_engine_free(engine));
}

static void free_session(void *state) {
    Session *session = state;
    WITHOUT_GIL(ws_session_free(session->handle));
    dispatcher_release(session->dispatcher);
    free(session);
}

static void free_query(void *state) {
    Query *query = state;
    WITHOUT_GIL(ws_query_free(query->handle));
    dispatcher_release(query->dispatcher);
    free(query);
}

static void free_type(void *type) {
    ws_type_free(type);
}

const CapsuleType session_capsule = {"wholestage.session", free_session};
static const CapsuleType engine_capsule = {"wholestage.engine", free_engine},
                         query_capsule = {"wholestage.query", free_query},
                         type_capsule = {"wholestage.type", free_type};

DEFINE_CONVERTER(session)
DEFINE_CONVERTER(stream)
DEFINE_CONVERTER(type)

/* Types */

static PyObject *parse_type(PyObject *, PyObject *arguments) {
    const char *text;
    ws_type *type;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "s", &text))
        return nullptr;
    return ws_type_parse(text, &type, &error) == WS_OK ? capsule_create(&type_capsule, type)
                                                       : raise_error(&error);
}

static PyObject *export_type(PyObject *, PyObject *capsule) {
    const ws_type *type = capsule_get_pointer(&type_capsule, capsule);
    return type ? export_schema(type) : nullptr;
}

static PyObject *describe_field(ws_field field) {
    size_t size = ws_type_name(field.type, nullptr, 0);
    char *type_name = malloc(size + 1);
    if (!type_name)
        return PyErr_NoMemory();
    ws_type_name(field.type, type_name, size + 1);
    PyObject *pair = Py_BuildValue("yy", field.name, type_name);
    free(type_name);
    return pair;
}

/* Engines and sessions */

static PyObject *create_engine(PyObject *, PyObject *) {
    ws_engine *engine;
    ws_error error;
    if (ws_engine_create(nullptr, &engine, &error) != WS_OK)
        return raise_error(&error);
    return capsule_create(&engine_capsule, engine);
}

static PyObject *wrap_new_session(ws_engine *engine, const ws_session *settings) {
    Session *session = malloc(sizeof *session);
    if (!session)
        return PyErr_NoMemory();
    *session = (Session){.connector_options = {engine},
                         .insert_control = {.lock = PTHREAD_MUTEX_INITIALIZER},
                         .dispatcher = dispatcher_create()};
    ws_status status = settings ? ws_session_copy_settings(settings, &session->handle, nullptr)
                                : ws_session_create(engine, &session->handle, nullptr);
    if (status != WS_OK || !session->dispatcher) {
        free_session(session);
        return PyErr_NoMemory();
    }
    ws_session_resolve_tables(session->handle, connectors_resolve_table,
                              &session->connector_options);
    return capsule_create(&session_capsule, session);
}

static PyObject *create_session(PyObject *, PyObject *capsule) {
    ws_engine *engine = capsule_get_pointer(&engine_capsule, capsule);
    return engine ? wrap_new_session(engine, nullptr) : nullptr;
}

static PyObject *copy_settings(PyObject *, PyObject *capsule) {
    const Session *source = capsule_get_pointer(&session_capsule, capsule);
    return source ? wrap_new_session(source->connector_options.engine, source->handle) : nullptr;
}

static PyObject *enable_inserts(PyObject *, PyObject *capsule) {
    Session *session = capsule_get_pointer(&session_capsule, capsule);
    if (!session)
        return nullptr;
    ws_session_handle_inserts(session->handle, output_handle_insert, &session->insert_control);
    return Py_NewRef(Py_None);
}

static PyObject *set_setting(PyObject *, PyObject *arguments) {
    Session *session;
    const char *key, *value;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "O&ss", convert_session, &session, &key, &value))
        return nullptr;
    return return_none_or_raise(ws_session_set(session->handle, key, value, &error), &error);
}

static PyObject *bind_parameter(PyObject *, PyObject *arguments) {
    Session *session;
    const char *name;
    const ws_type *type;
    PyObject *value;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "O&sO&O", convert_session, &session, &name, convert_type,
                          &type, &value))
        return nullptr;
    return return_none_or_raise(session_bind_parameter(session, name, type, value, &error), &error);
}

static PyObject *clear_parameters(PyObject *, PyObject *capsule) {
    Session *session = capsule_get_pointer(&session_capsule, capsule);
    if (!session)
        return nullptr;
    ws_session_clear_parameters(session->handle);
    return Py_NewRef(Py_None);
}

static PyObject *add_memory_table(PyObject *, PyObject *arguments) {
    Session *session;
    const char *name;
    ArrowArrayStream *stream;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "O&sO&", convert_session, &session, &name, convert_stream,
                          &stream))
        return nullptr;
    return return_none_or_raise(session_add_memory_table(session, name, stream, &error), &error);
}

static PyObject *add_stream_table(PyObject *, PyObject *arguments) {
    Session *session;
    const char *name;
    ArrowArrayStream *stream;
    PyObject *open_pass = nullptr;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "O&sO&|O", convert_session, &session, &name, convert_stream,
                          &stream, &open_pass))
        return nullptr;
    return return_none_or_raise(session_add_stream_table(session, name, stream, open_pass, &error),
                                &error);
}

static PyObject *add_function(PyObject *, PyObject *arguments) {
    Session *session;
    const char *name;
    PyObject *function;
    const ws_type *type;
    int is_deterministic;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "O&sOO&p", convert_session, &session, &name, &function,
                          convert_type, &type, &is_deterministic))
        return nullptr;
    return return_none_or_raise(
        session_add_function(session, name, function, type, is_deterministic, &error), &error);
}

/* Queries */

static PyObject *find_statement(PyObject *, PyObject *arguments) {
    const char *script;
    Py_ssize_t size, offset;
    size_t start, end;
    if (!PyArg_ParseTuple(arguments, "y#n", &script, &size, &offset))
        return nullptr;
    if (!ws_find_statement(script + offset, (size_t)(size - offset), &start, &end))
        return Py_NewRef(Py_None);
    return Py_BuildValue("nn", offset + (Py_ssize_t)start, offset + (Py_ssize_t)end);
}

typedef struct Preparation {
    Session *session;
    const char *script;
    Py_ssize_t start, end;
    ws_query *query;
} Preparation;

static ws_status prepare_statement(void *state, ws_error *error) {
    Preparation *call = state;
    ws_status status =
        ws_prepare(call->session->handle, call->script + call->start,
                   (size_t)(call->end - call->start), WS_COLUMNS, &call->query, error);
    if (status != WS_OK && error->position != WS_NO_POSITION)
        error->position += (int32_t)call->start;
    ws_session_advance_seed(call->session->handle);
    return status;
}

static void cancel_statement(void *call) {
    Session *session = ((Preparation *)call)->session;
    output_control_cancel(&session->insert_control);
    ws_session_cancel_load(session->handle);
}

static PyObject *prepare(PyObject *, PyObject *arguments) {
    Preparation call = {};
    Py_ssize_t size;
    ws_error error;
    if (!PyArg_ParseTuple(arguments, "O&y#nn", convert_session, &call.session, &call.script, &size,
                          &call.start, &call.end))
        return nullptr;
    Dispatcher *dispatcher = call.session->dispatcher;
    output_control_reset(&call.session->insert_control);
    Job job = {prepare_statement, &call, cancel_statement, .sets_exception = true};
    if (dispatcher_run_job(dispatcher, job, &error) != WS_OK)
        return raise_error(&error);
    Query *query = PyErr_Occurred() ? nullptr : malloc(sizeof *query);
    if (!query) {
        WITHOUT_GIL(ws_query_free(call.query));
        return PyErr_Occurred() ? nullptr : PyErr_NoMemory();
    }
    *query = (Query){call.query, dispatcher_retain(dispatcher)};
    return capsule_create(&query_capsule, query);
}

static PyObject *is_command(PyObject *, PyObject *capsule) {
    const Query *query = capsule_get_pointer(&query_capsule, capsule);
    return query ? PyBool_FromLong(ws_query_is_command(query->handle)) : nullptr;
}

static PyObject *is_report(PyObject *, PyObject *capsule) {
    const Query *query = capsule_get_pointer(&query_capsule, capsule);
    return query ? PyBool_FromLong(ws_query_is_report(query->handle)) : nullptr;
}

static PyObject *list_columns(PyObject *, PyObject *capsule) {
    const Query *query = capsule_get_pointer(&query_capsule, capsule);
    if (!query)
        return nullptr;
    const ws_type *schema = ws_query_schema(query->handle);
    PyObject *columns = PyList_New(ws_type_field_count(schema));
    for (int i = 0; columns && i < ws_type_field_count(schema); i++) {
        PyObject *column = describe_field(ws_type_field(schema, i));
        if (!column || PyList_SetItem(columns, i, column) != 0)
            Py_CLEAR(columns);
    }
    return columns;
}

static PyObject *export_query_schema(PyObject *, PyObject *capsule) {
    const Query *query = capsule_get_pointer(&query_capsule, capsule);
    return query ? export_schema(ws_query_schema(query->handle)) : nullptr;
}

static PyObject *open_run(PyObject *, PyObject *capsule) {
    const Query *query = capsule_get_pointer(&query_capsule, capsule);
    Run *run;
    ws_error error;
    if (!query)
        return nullptr;
    return run_open(query->handle, query->dispatcher, &run, &error) == WS_OK
               ? capsule_create(&run_capsule, run)
               : raise_error(&error);
}

/* The module */

static PyMethodDef methods[] = {
    METHOD(parse_type, VARARGS),
    METHOD(export_type, O),
    METHOD(create_engine, NOARGS),
    METHOD(create_session, O),
    METHOD(copy_settings, O),
    METHOD(enable_inserts, O),
    METHOD(set_setting, VARARGS),
    METHOD(bind_parameter, VARARGS),
    METHOD(clear_parameters, O),
    METHOD(add_memory_table, VARARGS),
    METHOD(add_stream_table, VARARGS),
    METHOD(add_function, VARARGS),
    METHOD(find_statement, VARARGS),
    METHOD(prepare, VARARGS),
    METHOD(is_command, O),
    METHOD(is_report, O),
    METHOD(list_columns, O),
    METHOD(export_query_schema, O),
    METHOD(open_run, O),
    {},
};

static int add_constants(PyObject *module) {
#define ADD(name) PyModule_AddIntConstant(module, #name, WS_##name)
    return ADD(QUERY_ERROR) || ADD(INVALID_ARGUMENT) || ADD(OUT_OF_MEMORY) || ADD(CANCELLED) ||
           PyModule_AddStringConstant(module, "VERSION", ws_version());
#undef ADD
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "wholestage._native",
                                     .m_size = -1, .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddFunctions(module, run_methods) || add_constants(module)))
        Py_CLEAR(module);
    return module;
}
