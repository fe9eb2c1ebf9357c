/* User-defined scalar functions, which queries call a batch of rows at a time.
 *
 * They are evaluated as Spark evaluates Python UDFs: for every row that reaches the clause,
 * whatever CASE, AND or OR surrounds the call, and for NULL arguments too. */
#ifndef WHOLESTAGE_FUNCTION_H
#define WHOLESTAGE_FUNCTION_H

#include "wholestage/engine.h"

typedef struct ws_function {
    const ws_type *result_type; /* copied */
    /* Otherwise equal calls may be evaluated once, and a call may be moved or repeated. */
    bool is_nondeterministic;

    /* Gives the empty vector `result` an element for each of the batch's rows. The batch has a
     * column for each argument, with the type that it has in the query, and is valid only during
     * the call. Several threads may call at once, and on stacks that the engine allocated. A
     * failure ends the query with `*error`, which starts as FAILED_EXECUTE_UDF. */
    ws_status (*call)(void *state, const ws_batch *arguments, ws_vector *result, ws_error *error);
    void (*free)(void *state); /* optional; called once nothing needs the function */
    void *state;
} ws_function;

/* Lets the queries that are prepared from now on call `name`, in place of any function that has
 * that name already. The session takes the function over, even on failure. */
WS_API WS_CHECKED ws_status ws_session_add_function(ws_session *session, const char *name,
                                                    const ws_function *function, ws_error *error);

#endif
