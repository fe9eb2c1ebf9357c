/* Finds the completions of the word before the cursor: within quotes a path, and otherwise a
 * keyword, a function, a setting, a table, or a column of the tables and files that the statement
 * names. */
#pragma once

#include "wholestage/engine.h"

typedef struct Completions {
    size_t prefix_size; /* of the text before the cursor that a candidate replaces */
    char **candidates;  /* sorted and distinct */
    size_t count;
} Completions;

/* `cursor` is a byte offset into `text`. */
Completions completions_find(ws_session *session, const char *text, size_t cursor);
void completions_free(Completions *completions);
