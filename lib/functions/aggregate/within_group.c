/* The checks that aggregates with one sort key share. */
#include "binder/bind.h"
#include "functions/aggregate/aggregate.h"

Expr *bind_missing_ordering(Binder *binder, Expr *call) {
    bind_fail(binder, call, "INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING",
              "%s needs WITHIN GROUP (ORDER BY ...).", call->function->name);
}

bool bind_single_ordering(Binder *binder, const Expr *call, int arg_count) {
    if (call->arg_count == arg_count + ARGS_PER_ORDERING)
        return call->args[arg_count + 1]->literal.integer;
    bool has_wrong_args = arg_count && call->arg_count % ARGS_PER_ORDERING != arg_count;
    bind_fail(binder, call,
              has_wrong_args ? "WRONG_NUM_ARGS.WITHOUT_SUGGESTION"
                             : "INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS",
              "%s takes %s and one sort key.", call->function->name,
              arg_count ? "one argument" : "no argument");
}
