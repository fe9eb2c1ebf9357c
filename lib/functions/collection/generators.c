/* The functions that yield rows; see ir/stage/generate.h. */
#include "functions/collection/collection.h"
#include "ir/stage/generate.h"

static Elements emit_argument(Ir *ir, const Expr *call) {
    return emit_elements(ir, call->args[0]);
}

static const Generator explode = {.emit = emit_argument};
static const Generator posexplode = {.emit = emit_argument, .has_position = true};
static const Generator inline_structs = {.emit = emit_argument, .spreads_fields = true};

static Expr *bind_explode(Binder *binder, Expr *call) {
    const ws_type *type = call->args[0]->type;
    if (type->kind != WS_ARRAY && type->kind != WS_MAP)
        bind_wrong_type(binder, call, 0, "an array or a map");
    ws_field columns[3];
    int count = 0;
    if (call->function->generator->has_position)
        columns[count++] = (ws_field){"pos", TYPE(INT)};
    if (type->kind == WS_ARRAY) {
        columns[count++] = (ws_field){"col", type_child(type, 0)};
    } else {
        columns[count++] = type->fields[0];
        columns[count++] = type->fields[1];
    }
    call->type = type_struct(bind_context(binder), columns, count);
    return call;
}

static Expr *bind_inline(Binder *binder, Expr *call) {
    call->type = type_child(require_typed(binder, call, 0), 0);
    if (call->type->kind != WS_STRUCT)
        bind_wrong_type(binder, call, 0, "an array of structs");
    return call;
}

/* stack() is bound to an array for each column, with the number of rows as its option. */

static Elements emit_stack(Ir *ir, const Expr *call) {
    Lanes *columns = NEW_ARRAY(ir->cx, Lanes, call->arg_count);
    for (int i = 0; i < call->arg_count; i++)
        columns[i] = ir_emit(ir, call->args[i]);
    Elements elements = elements_zip(ir, columns, call->arg_count);
    elements.is_ragged |= elements.count.min < call->option;
    elements.count = int_constant(ir, call->option);
    return elements;
}

static const Generator stack = {.emit = emit_stack};

static int64_t evaluate_stack_height(Binder *binder, const Expr *call) {
    if (call->args[0]->type->kind != WS_INT)
        bind_wrong_type(binder, call, 0, "an int");
    Value height = bind_constant(binder, call, call->args[0]);
    if (height.is_null || height.integer < 1)
        bind_fail(binder, call, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                  "stack must make at least one row.");
    return height.integer;
}

/* The array of every `width`th value from `first`, which must all have one type or none. */
static Expr *bind_stack_column(Binder *binder, const Expr *call, int first, int width) {
    Context *cx = bind_context(binder);
    ExprList values = {};
    const ws_type *type = nullptr;
    for (int i = first; i < call->arg_count; i += width) {
        const ws_type *next = call->args[i]->type;
        if (type && next->kind != WS_VOID && !ws_type_equal(type, next))
            bind_fail(binder, call, "DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES",
                      "Column %d of stack has both %s and %s. Cast one to the other.", first,
                      type_name(cx, type), type_name(cx, next));
        if (next->kind != WS_VOID)
            type = next;
        LIST_ADD(cx, &values, call->args[i]);
    }
    return bind_call(binder, "array", values.items, values.count);
}

static Expr *bind_stack(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    int64_t height = evaluate_stack_height(binder, call);
    int width = (int)((call->arg_count - 1 + height - 1) / height);
    Expr **arrays = NEW_ARRAY(cx, Expr *, width);
    ws_field *columns = NEW_ARRAY(cx, ws_field, width);
    for (int i = 0; i < width; i++) {
        arrays[i] = bind_stack_column(binder, call, i + 1, width);
        columns[i] = (ws_field){context_format(cx, "col%d", i), element_type(arrays[i])};
    }
    call->args = arrays;
    call->arg_count = width;
    call->option = height;
    call->type = type_struct(cx, columns, width);
    return call;
}

const Function generator_functions[] = {
    {.name = "explode",
     .signature = "any -> ?",
     .bind = bind_explode,
     .generator = &explode,
     .summary = "A row for each element of an array, or each key and value of a map.",
     .example = "SELECT explode(array('tea', 'cake'))"},
    {.name = "explode_outer",
     .signature = "any -> ?",
     .bind = bind_explode,
     .generator = &explode,
     .summary = "As explode, but an empty or NULL collection gives one row of NULLs.",
     .example = "SELECT explode_outer(filter(array(1, 2), x -> x > 5))"},
    {.name = "posexplode",
     .signature = "any -> ?",
     .bind = bind_explode,
     .generator = &posexplode,
     .summary = "As explode, with each row's index from 0 in front.",
     .example = "SELECT posexplode(map('tea', 3, 'cake', 5))"},
    {.name = "posexplode_outer",
     .signature = "any -> ?",
     .bind = bind_explode,
     .generator = &posexplode,
     .summary = "As posexplode, but an empty or NULL collection gives one row of NULLs.",
     .example = "SELECT posexplode_outer(CAST(NULL AS array<int>))"},
    {.name = "inline",
     .signature = "array -> ?",
     .bind = bind_inline,
     .generator = &inline_structs,
     .summary = "A row for each struct of an array, with a column for each field.",
     .example = "SELECT inline(array(struct('tea', 3), struct('cake', 5)))"},
    {.name = "inline_outer",
     .signature = "array -> ?",
     .bind = bind_inline,
     .generator = &inline_structs,
     .summary = "As inline, but an empty or NULL array gives one row of NULLs.",
     .example = "SELECT inline_outer(CAST(NULL AS array<struct<item: string>>))"},
    {.name = "stack",
     .signature = "any, any, any... -> ?",
     .bind = bind_stack,
     .generator = &stack,
     .summary =
         "Deals the other arguments into a constant number of rows, filling a row at a time.",
     .example = "SELECT stack(2, 'tea', 3, 'cake', 5)"},
    {},
};
