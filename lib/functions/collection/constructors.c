/* array(), map() and named_struct(). Their results stay unmaterialized, for a sink to write in
 * place. */
#include "functions/collection/collection.h"

static Lanes emit_parts(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_from_parts(ir, call->type, args, call->arg_count);
}

static Expr *bind_array(Binder *binder, Expr *call) {
    const ws_type *element = bind_unify(binder, call, call->args, call->arg_count);
    call->type = type_array(bind_context(binder), element);
    return call;
}

static int count_pairs(Binder *binder, const Expr *call) {
    if (call->arg_count % 2)
        bind_fail(binder, call, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                  "%s takes its arguments in pairs, but was given %d.", call->function->name,
                  call->arg_count);
    return call->arg_count / 2;
}

/* Structs */

static const char *evaluate_field_name(Binder *binder, const Expr *call, Expr *name) {
    if (name->type->kind != WS_STRING || !name->is_constant)
        bind_fail(binder, call, "DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
                  "The name of a field must be a constant string.");
    Value text = bind_constant(binder, call, name);
    if (text.is_null)
        bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_NULL",
                  "The name of a field cannot be NULL.");
    return context_string(bind_context(binder), text.bytes);
}

/* The names go into the type, and the values stay as the arguments. */
static Expr *bind_named_struct(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    int count = count_pairs(binder, call);
    ws_field *fields = NEW_ARRAY(cx, ws_field, count);
    Expr **values = NEW_ARRAY(cx, Expr *, count), **pair = call->args;
    for (int i = 0; i < count; i++, pair += 2) {
        values[i] = pair[1];
        fields[i] = (ws_field){evaluate_field_name(binder, call, pair[0]), values[i]->type};
    }
    call->args = values;
    call->arg_count = count;
    call->type = type_struct(cx, fields, count);
    return call;
}

/* The binder names the fields of a struct() in SQL text; here they go by position. */
static Expr *bind_struct(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    ws_field *fields = NEW_ARRAY(cx, ws_field, call->arg_count);
    for (int i = 0; i < call->arg_count; i++)
        fields[i] = (ws_field){context_format(cx, "col%d", i + 1), call->args[i]->type};
    call->type = type_struct(cx, fields, call->arg_count);
    return call;
}

/* Maps */

static const ws_type *unify_side(Binder *binder, Expr *call, int side) {
    int count = call->arg_count / 2;
    Expr **members = NEW_ARRAY(bind_context(binder), Expr *, count);
    for (int i = 0; i < count; i++)
        members[i] = call->args[2 * i + side];
    const ws_type *type = bind_unify(binder, call, members, count);
    for (int i = 0; i < count; i++)
        call->args[2 * i + side] = members[i];
    return type;
}

static Expr *bind_map(Binder *binder, Expr *call) {
    count_pairs(binder, call);
    const ws_type *key = unify_side(binder, call, 0), *value = unify_side(binder, call, 1);
    require_key_type(binder, call, key);
    /* Spark makes a constant map entry by entry, which turns a key of -0.0 into 0.0. */
    if (call->is_constant && type_is_real(key))
        for (int i = 0; i < call->arg_count; i += 2)
            call->args[i] = BIND_SQL(binder, ":1 + 0F", call->args[i]);
    call->type = type_map(bind_context(binder), key, value);
    return call;
}

static Lanes emit_map(Ir *ir, const Expr *call, const Lanes *args) {
    int count = call->arg_count / 2;
    Lanes *members = NEW_ARRAY(ir->cx, Lanes, count), sides[2];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < count; i++)
            members[i] = args[2 * i + side];
        const ws_type *type = type_array(ir->cx, type_child(call->type, side));
        sides[side] = lanes_from_parts(ir, type, members, count);
    }
    emit_key_check(ir, call, sides[0]);
    return lanes_from_parts(ir, call->type, sides, 2);
}

const Function constructor_functions[] = {
    {.name = "array",
     .signature = "any... -> ?",
     .bind = bind_array,
     .emit = emit_parts,
     .nulls = NULLS_PASSED,
     .takes_unmaterialized = true,
     .summary = "An array of the arguments, widened to their common type.",
     .example = "array(7, 2.5, NULL)"},
    {.name = "map",
     .signature = "any... -> ?",
     .bind = bind_map,
     .emit = emit_map,
     .nulls = NULLS_PASSED,
     .takes_unmaterialized = true,
     .summary = "A map of keys and values given in turn; a NULL or repeated key is an error.",
     .example = "map('tea', 3, 'cake', 5)"},
    {.name = "named_struct",
     .signature = "any... -> ?",
     .bind = bind_named_struct,
     .emit = emit_parts,
     .nulls = NULLS_PASSED,
     .takes_unmaterialized = true,
     .summary = "A struct of constant field names and their values, given in turn.",
     .example = "named_struct('item', 'tea', 'price', 3)"},
    {.name = "struct",
     .signature = "any... -> ?",
     .bind = bind_struct,
     .emit = emit_parts,
     .nulls = NULLS_PASSED,
     .takes_unmaterialized = true,
     .summary = "A struct whose fields are named after their columns or aliases, or else col1, "
                "col2 and so on.",
     .example = "struct('tea' AS item, 3)"},
    {},
};
