/* Visiting each node of some expressions once, parents first. */
#pragma once

#include "plan/expr.h"

typedef struct Walk {
    Context *cx;
    void (*visit)(void *state, const Expr *expr); /* optional */
    void *state;
    bool enters_definitions; /* of projected columns */
    int64_t visited;

    int *seen; /* a hash set of ids, each plus one */
    int64_t capacity;
} Walk;

void walk_expr(Walk *walk, const Expr *expr);
bool walk_has_seen(const Walk *walk, const Expr *expr);

/* Marks one node as seen, without visiting it. Returns whether it was new. */
bool walk_add(Walk *walk, const Expr *expr);
