/* The functions that are valid only with OVER. These overloads give them types and check their
 * arguments; the window operator computes them. */
#include "binder/bind.h"
#include "functions/registry.h"
#include "functions/window/time_window.h"

static Expr *bind_ranking(Binder *, Expr *call) {
    call->arg_count = 0; /* Spark accepts arguments, and ignores them */
    return call;
}

/* Checks the last argument, which is a bucket count or a row number. */
static Expr *bind_positive(Binder *binder, Expr *call) {
    Value value = call->args[call->arg_count - 1]->literal;
    if (value.is_null || value.integer <= 0)
        bind_fail(binder, call, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                  "Argument %d of %s must be positive.", call->arg_count, call->function->name);
    return call;
}

static Expr *bind_offset(Binder *binder, Expr *call) {
    if (call->args[1]->literal.is_null)
        bind_wrong_type(binder, call, 1, "an int that is not NULL");
    bind_argument_as(binder, call, 2, call->type);
    return call;
}

#define RANKING_EXAMPLE(call) "SELECT x, " call " OVER (ORDER BY x) AS r FROM VALUES 5, 5, 7 t(x)"

static const Function window_functions[] = {
    {.name = "row_number",
     .signature = " -> int",
     .window = WINDOW_ROW_NUMBER,
     .summary = "The row's number in its partition, from 1.",
     .example = RANKING_EXAMPLE("row_number()")},
    {.name = "rank",
     .signature = "any... -> int",
     .bind = bind_ranking,
     .window = WINDOW_RANK,
     .summary = "One more than the number of rows that sort before this one.",
     .example = RANKING_EXAMPLE("rank()")},
    {.name = "dense_rank",
     .signature = "any... -> int",
     .bind = bind_ranking,
     .window = WINDOW_DENSE_RANK,
     .summary = "One more than the number of distinct sort keys before this row's.",
     .example = RANKING_EXAMPLE("dense_rank()")},
    {.name = "percent_rank",
     .signature = "any... -> double",
     .bind = bind_ranking,
     .window = WINDOW_PERCENT_RANK,
     .summary = "(rank - 1) / (the partition's row count - 1), or 0 for a single row.",
     .example = RANKING_EXAMPLE("percent_rank()")},
    {.name = "cume_dist",
     .signature = " -> double",
     .window = WINDOW_CUME_DIST,
     .summary = "The fraction of the partition's rows that do not sort after this one.",
     .example = RANKING_EXAMPLE("cume_dist()")},
    {.name = "ntile",
     .signature = "const int = 1 -> int",
     .takes_no_casts = true,
     .bind = bind_positive,
     .window = WINDOW_NTILE,
     .summary = "The row's bucket, from 1, when the partition is split into this many buckets.",
     .example = RANKING_EXAMPLE("ntile(2)")},
    {.name = "lag",
     .signature = "any, const int = 1, any = NULL -> $1",
     .bind = bind_offset,
     .window = WINDOW_LAG,
     .summary = "The value this many rows earlier, or the default if there is no such row.",
     .example = RANKING_EXAMPLE("lag(x)")},
    {.name = "lead",
     .signature = "any, const int = 1, any = NULL -> $1",
     .bind = bind_offset,
     .window = WINDOW_LEAD,
     .summary = "The value this many rows later, or the default if there is no such row.",
     .example = RANKING_EXAMPLE("lead(x, 2, 0)")},
    {.name = "nth_value",
     .signature = "any, const int -> $1",
     .bind = bind_positive,
     .window = WINDOW_NTH_VALUE,
     .summary = "The value in this row of the frame, counted from 1, or NULL.",
     .example = RANKING_EXAMPLE("nth_value(x, 3)")},
    {},
};

static const Function *const tables[] = {window_functions, time_window_functions, nullptr};

const Family window_family = {"Window functions", tables};
