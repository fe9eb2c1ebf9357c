/* Calls a kernel for one step of a function, through a copy of the call that has the step's
 * argument and result types. */
#include "functions/collection/collection.h"

Lanes emit_step(Ir *ir, const Expr *call, const ws_type *result, Kernel *kernel, const Lanes *args,
                int count) {
    /* Steps run only where no argument is NULL, so here no lane is active. */
    for (int i = 0; i < count; i++)
        if (mask_is_all(args[i].nulls))
            return lanes_null(ir, result);

    Function *function = NEW(ir->cx, Function);
    *function = (Function){.name = call->function->name, .kernel = kernel, .never_null = true};
    Expr *step = context_copy(ir->cx, call, sizeof *call);
    step->function = function;
    step->type = result;
    step->mode = MODE_ANSI;
    step->arg_count = count;
    step->args = NEW_ARRAY(ir->cx, Expr *, count);

    for (int i = 0; i < count; i++) {
        step->args[i] = NEW(ir->cx, Expr);
        step->args[i]->type = args[i].type;
    }
    return ir_call_kernel(ir, step, kernel, args);
}
