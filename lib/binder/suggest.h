/* Finding the name that a mistyped one was meant to be. */
#pragma once

#include "base/context.h"

/* Start with only `expected`, the mistyped name, set. */
typedef struct Suggestion {
    const char *expected;
    const char *best;
    int distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *name);

/* A sentence that offers the best name, if it is close enough, or else `otherwise`. */
const char *suggestion_text(Context *cx, const Suggestion *suggestion, const char *otherwise);
