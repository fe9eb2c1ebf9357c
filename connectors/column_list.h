/* Schemas from text such as "id bigint, name string". */
#pragma once

#include "wholestage/engine.h"

/* `*owner` holds `*schema`, and the caller frees it. Messages name `option`. */
ws_status parse_column_list(ws_engine *engine, const char *option, const char *columns,
                            ws_query **owner, const ws_type **schema, ws_error *error);
