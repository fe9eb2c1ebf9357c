/* A ws_session, and what can be added to one. */
#pragma once

#include "connectors.h"
#include "dispatcher.h"
#include "output/control.h"

typedef struct Session {
    ws_session *handle;
    ConnectorOptions connector_options;
    OutputControl insert_control;
    Dispatcher *dispatcher;
} Session;

extern const CapsuleType session_capsule;

/* All of these need the GIL, and may leave an exception set when they fail. */

/* `value` is None, a list, or the bytes of a string, a binary value or ws_value's union. */
ws_status session_bind_parameter(Session *session, const char *name, const ws_type *type,
                                 PyObject *value, ws_error *error);

/* Reads the whole stream now, and keeps its batches. The stream is moved. */
ws_status session_add_memory_table(Session *session, const char *name, ArrowArrayStream *stream,
                                   ws_error *error);

/* Adds a table that is read as queries run. The stream is moved. Without `opener`, it is the
 * table's only pass. With `opener`, it gives only the schema, and opener(column indexes) returns
 * the capsule of a new stream of those columns. */
ws_status session_add_stream_table(Session *session, const char *name, ArrowArrayStream *stream,
                                   PyObject *opener, ws_error *error);

/* callable(schema, array) takes the capsules of a record batch, and returns those of a column. */
ws_status session_add_function(Session *session, const char *name, PyObject *callable,
                               const ws_type *result_type, bool is_deterministic, ws_error *error);
