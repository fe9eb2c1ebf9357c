/* Passes the lanes that an emitter could not compute to the overload's kernel. */
#include "functions/decimal/result.h"

#include "value/print.h"

Lanes fallback_finish(Ir *ir, const Expr *call, const Lanes *args, Fallback fallback,
                      Lanes result) {
    Mask unresolved = mask_or(ir, fallback.needs_kernel, fallback.invalid);
    if (mask_is_none(unresolved))
        return result;
    Lanes patched =
        ir_patch_with_kernel(ir, call, result, unresolved, call->function->kernel, args);
    /* A kernel that can only fail or give NULL leaves the bounds as they are. */
    return mask_is_none(fallback.needs_kernel) ? lanes_or_null(ir, result, patched.nulls) : patched;
}

Lanes fallback_finish_decimal(Ir *ir, const Expr *call, const Lanes *args, Fallback fallback,
                              Wide result) {
    result = wide_within_digits(ir, result, call->type->precision, &fallback.invalid);
    return fallback_finish(ir, call, args, fallback, wide_to_lanes(ir, call->type, result));
}

const char *format_argument(Call *call, const Value *args, int index) {
    Buffer text = {.cx = call->cx};
    print_value(&text, call_arg_type(call, index), args[index], PRINT_CAST, call->settings->zone);
    return buffer_string(&text);
}
