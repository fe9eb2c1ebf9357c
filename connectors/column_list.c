#include "column_list.h"

#include "errors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The engine parses the columns, in a new session because the caller's is in use. */
ws_status parse_column_list(ws_engine *engine, const char *option, const char *columns,
                            ws_query **owner, const ws_type **schema, ws_error *error) {
    ws_session *session;
    TRY(ws_session_create(engine, &session, error));
    char *sql = nullptr;
    ws_status status = asprintf(&sql, "SELECT CAST(NULL AS struct<%s>)", columns) < 0
                           ? fail_out_of_memory(error)
                           : ws_prepare(session, sql, strlen(sql), WS_COLUMNS, owner, error);
    free(sql);
    ws_session_free(session);
    if (status != WS_OK)
        return fail(error, error->error_class, "In %s '%.300s': %s", option, columns,
                    error->message);
    *schema = ws_type_field(ws_query_schema(*owner), 0).type;
    return WS_OK;
}
