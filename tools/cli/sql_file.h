/* Reads a script file in UTF-8 or UTF-16, with any line endings. */
#pragma once

#include "wholestage/base.h"

typedef struct Text {
    char *data;
    size_t size;
} Text;

/* Gives UTF-8 with line feeds and no byte order mark. The path "-" is standard input. The caller
 * frees `text->data`, even on failure. */
ws_status sql_file_read(const char *path, Text *text, ws_error *error);
