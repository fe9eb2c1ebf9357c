/* Checks a window's frame as Spark does, and binds its ROWS offsets or RANGE limits. */
#include "binder/window_frame.h"

#include "binder/coerce.h"
#include "value/time_types.h"

/* The offset of a bound, negative for PRECEDING, or NULL if it has none. Spark casts it to the type
 * of the sort key, unless that is a date or a timestamp. */
static Expr *bind_offset(Binder *binder, WindowBound bound, const Expr *range_key) {
    if (!bound.offset)
        return nullptr;
    Expr *offset = bind_node(binder, &(NameScope){.inputs = &(Names){}}, bound.offset);
    if (!offset->is_constant)
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE",
                    "The offset of a frame bound must be a constant.");
    if (bound.is_preceding)
        offset = BIND_CALL(binder, "negative", offset);
    const ws_type *key = range_key ? range_key->type : nullptr;
    if (key && key->kind != WS_DATE && !type_is_timestamp(key) &&
        (type_is_numeric(key) || key->kind == offset->type->kind || key->kind == WS_STRING ||
         key->kind == WS_BOOLEAN))
        offset = bind_cast(binder, offset, key);
    if (key ? !type_is_numeric(offset->type) && !type_is_interval(offset->type)
            : offset->type->kind != WS_INT)
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                    "The offset of a %s frame cannot be %s.", key ? "RANGE" : "ROWS",
                    type_name(binder->cx, offset->type));
    return bind_literal(binder, offset->type, bind_constant(binder, nullptr, offset));
}

static bool is_valid_range_offset(const ws_type *key, const ws_type *offset) {
    if (key->kind == WS_DATE)
        return offset->kind == WS_INT || offset->kind == WS_YEAR_MONTH ||
               (offset->kind == WS_DAY_TIME && offset->last_unit == WS_DAY);
    return type_is_timestamp(key) ? type_is_interval(offset) : ws_type_equal(key, offset);
}

static void add_range_inputs(Binder *binder, Expr *key, Expr *offset, bool is_descending,
                             ExprList *inputs) {
    if (!is_valid_range_offset(key->type, offset->type))
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE",
                    "A RANGE frame over a sort key of type %s cannot have an offset of type %s.",
                    type_name(binder->cx, key->type), type_name(binder->cx, offset->type));
    Expr *limit = BIND_CALL(binder, is_descending ? "-" : "+", key, offset);
    LIST_ADD(binder->cx, inputs, coerce(binder, key, limit->type));
    LIST_ADD(binder->cx, inputs, limit);
}

static bool is_unbounded(WindowBound bound) {
    return !bound.offset && !bound.is_current_row;
}

static void check_bounds(Binder *binder, const WindowSpec *window, Expr *start, Expr *end) {
    if ((is_unbounded(window->start) && !window->start.is_preceding) ||
        (is_unbounded(window->end) && window->end.is_preceding))
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND",
                    "A frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING.");
    if (!start || !end)
        return;
    if (!ws_type_equal(start->type, end->type))
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_DIFF_TYPES",
                    "The offsets of a frame must have one type, but are %s and %s.",
                    type_name(binder->cx, start->type), type_name(binder->cx, end->type));
    if (start->type->kind != WS_INTERVAL &&
        bind_constant(binder, nullptr, BIND_CALL(binder, ">", start, end)).integer)
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON",
                    "The start of a frame cannot be after its end.");
}

void bind_frame(Binder *binder, const WindowSpec *window, ExprList sort_keys, WindowCall *call,
                ExprList *inputs) {
    call->is_range = window->has_frame ? window->is_range : sort_keys.count > 0;
    if (!window->has_frame) {
        call->end.kind = sort_keys.count ? BOUND_CURRENT_ROW : BOUND_UNBOUNDED;
        return;
    }
    if (call->is_range && !sort_keys.count)
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER",
                    "A RANGE frame needs ORDER BY.");
    if (call->is_range && sort_keys.count > 1 && (window->start.offset || window->end.offset))
        BINDER_FAIL(binder, "DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER",
                    "A RANGE frame with an offset needs exactly one sort key.");
    Expr *key = call->is_range ? sort_keys.items[0] : nullptr;
    Expr *offsets[] = {bind_offset(binder, window->start, key),
                       bind_offset(binder, window->end, key)};
    check_bounds(binder, window, offsets[0], offsets[1]);
    for (int i = 0; i < 2; i++) {
        FrameBound *bound = i ? &call->end : &call->start;
        bound->kind = offsets[i]                                      ? BOUND_OFFSET
                      : is_unbounded(i ? window->end : window->start) ? BOUND_UNBOUNDED
                                                                      : BOUND_CURRENT_ROW;
        if (offsets[i] && key)
            add_range_inputs(binder, key, offsets[i], window->order.items[0].is_descending, inputs);
        else if (offsets[i])
            bound->row_offset = offsets[i]->literal.integer;
    }
}
