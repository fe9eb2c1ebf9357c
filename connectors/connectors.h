/* Files as tables, for the hosts of the library:
 *
 *     ws_session_resolve_tables(session, connectors_resolve_table, &options); */
#pragma once

#include "wholestage/table.h"

typedef struct ConnectorOptions {
    ws_engine *engine;
    const char *row_schema; /* the columns of UnsafeRow files, as in "id bigint", or NULL */
} ConnectorOptions;

/* A ws_table_resolver, whose state is a ConnectorOptions. */
ws_status connectors_resolve_table(void *options, const ws_table_location *location,
                                   ws_table *table, ws_error *error);
