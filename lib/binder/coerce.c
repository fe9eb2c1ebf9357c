/* Common types and implicit casts. */
#include "binder/coerce.h"

#include "value/decimal.h"
#include "value/time_types.h"

static bool is_atomic(const ws_type *type) {
    return !type_is_nested(type) && type->kind != WS_INTERVAL && type->kind != WS_VOID;
}

static const int digits_of_kind[] = {
    [WS_BOOLEAN] = 1, [WS_TINYINT] = 3, [WS_SMALLINT] = 5, [WS_INT] = 10, [WS_BIGINT] = 20};

const ws_type *decimal_for_integral(Context *cx, const ws_type *type) {
    return type_decimal(cx, digits_of_kind[type->kind], 0);
}

const ws_type *decimal_for_operand(Context *cx, const Expr *integer) {
    if (integer->kind != EXPR_LITERAL || integer->literal.is_null || integer->was_computed ||
        integer->type->kind == WS_TINYINT)
        return decimal_for_integral(cx, integer->type);
    return type_decimal(cx, decimal_digits(integer->literal.integer), 0);
}

static bool fits_decimal(const ws_type *from, const ws_type *to) {
    int room = to->precision - to->scale;
    if (from->kind == WS_DECIMAL)
        return from->precision - from->scale + (from->scale > to->scale) <= room;
    return from->kind <= WS_BIGINT && digits_of_kind[from->kind] <= room;
}

bool cast_may_give_null(const ws_type *from, const ws_type *to) {
    if (from->kind == WS_VOID || type_is_text(to) || ws_type_equal(from, to))
        return false;
    if (from->kind == WS_STRING)
        return true;
    if (from->kind == WS_DATE || to->kind == WS_DATE)
        return from->kind != WS_TIMESTAMP && to->kind != WS_TIMESTAMP;
    if (to->kind == WS_DECIMAL)
        return !fits_decimal(from, to);
    if (to->kind == WS_TIMESTAMP)
        return type_is_real(from);
    return type_is_integral(to) && (type_is_real(from) || from->kind == WS_DECIMAL);
}

bool may_lose_keys(const ws_type *a, const ws_type *b, const ws_type *key) {
    return cast_may_give_null(type_child(a, 0), key) || cast_may_give_null(type_child(b, 0), key);
}

/* Common types. Each helper has `a` of a kind that comes no later than that of `b`. */

/* If the precision would exceed 38, the scale is reduced. */
static const ws_type *find_common_decimal(Context *cx, const ws_type *a, const ws_type *b) {
    int64_t integer_digits = max64(a->precision - a->scale, b->precision - b->scale);
    int64_t scale = min64(max64(a->scale, b->scale), WS_MAX_PRECISION - integer_digits);
    return type_decimal(cx, (int)(integer_digits + scale), (int)scale);
}

static const ws_type *find_common_number(Binder *binder, const ws_type *a, const ws_type *b,
                                         bool of_cells) {
    if (b->kind != WS_DECIMAL)
        return b->kind == WS_FLOAT && !of_cells && bind_settings(binder)->ansi ? TYPE(DOUBLE) : b;
    if (type_is_real(a))
        return TYPE(DOUBLE);
    return find_common_decimal(binder->cx,
                               a->kind == WS_DECIMAL ? a : decimal_for_integral(binder->cx, a), b);
}

static const ws_type *find_common_with_string(Binder *binder, const ws_type *other) {
    if (!is_atomic(other))
        return nullptr;
    if (!bind_settings(binder)->ansi)
        return other->kind == WS_BOOLEAN || other->kind == WS_BINARY ? nullptr : TYPE(STRING);
    if (type_is_numeric(other))
        return type_is_integral(other) ? TYPE(BIGINT) : TYPE(DOUBLE);
    return type_is_ansi_interval(other) ? nullptr : other;
}

static const ws_type *find_common_type(Binder *binder, const ws_type *a, const ws_type *b,
                                       bool of_cells);

static const ws_type *find_common_nested(Binder *binder, const ws_type *a, const ws_type *b,
                                         bool of_cells) {
    if (a->field_count != b->field_count)
        return nullptr;
    binder_charge(binder, a->field_count);
    ws_field *fields = NEW_ARRAY(binder->cx, ws_field, a->field_count);
    for (int i = 0; i < a->field_count; i++) {
        fields[i].name = a->fields[i].name;
        fields[i].type = find_common_type(binder, type_child(a, i), type_child(b, i), of_cells);
        if (!fields[i].type || !names_match(fields[i].name, b->fields[i].name))
            return nullptr;
    }
    if (a->kind == WS_ARRAY)
        return type_array(binder->cx, fields[0].type);
    if (a->kind == WS_STRUCT)
        return type_struct(binder->cx, fields, a->field_count);
    const ws_type *key = fields[0].type;
    return may_lose_keys(a, b, key) ? nullptr : type_map(binder->cx, key, fields[1].type);
}

static const ws_type *find_common_type(Binder *binder, const ws_type *a, const ws_type *b,
                                       bool of_cells) {
    if (a->kind > b->kind)
        return find_common_type(binder, b, a, of_cells);
    if (a->kind == WS_VOID)
        return b;
    if (ws_type_equal(a, b))
        return a;
    if (type_is_numeric(a) && type_is_numeric(b))
        return find_common_number(binder, a, b, of_cells);
    if (type_is_datetime(a) && type_is_datetime(b))
        return a->kind == WS_DATE ? b : TYPE(TIMESTAMP);
    if (a->kind == WS_STRING || b->kind == WS_STRING)
        return of_cells ? nullptr : find_common_with_string(binder, a->kind == WS_STRING ? b : a);
    if (a->kind != b->kind)
        return nullptr;
    if (type_is_ansi_interval(a))
        return type_interval(binder->cx, (ws_unit)min64(a->first_unit, b->first_unit),
                             (ws_unit)max64(a->last_unit, b->last_unit));
    return find_common_nested(binder, a, b, of_cells);
}

const ws_type *bind_common_type(Binder *binder, const ws_type *a, const ws_type *b) {
    return find_common_type(binder, a, b, false);
}

const ws_type *common_cell_type(Binder *binder, const ws_type *a, const ws_type *b) {
    return find_common_type(binder, a, b, true);
}

static bool holds_strings(const ws_type *type) {
    return type->kind == WS_ARRAY ? holds_strings(type_child(type, 0)) : type->kind == WS_STRING;
}

const ws_type *unify_types(Binder *binder, const ws_type *const *types, int count) {
    const ws_type *common = TYPE(VOID);
    /* In legacy mode strings go first, since an int and a date have only string as a common type.
     */
    for (int i = 0; i < count && common && !bind_settings(binder)->ansi; i++)
        if (holds_strings(types[i]))
            common = bind_common_type(binder, common, types[i]);
    for (int i = 0; i < count && common; i++)
        common = bind_common_type(binder, common, types[i]);
    return common;
}

const ws_type *bind_unify(Binder *binder, const Expr *call, Expr **exprs, int count) {
    const ws_type **types = NEW_ARRAY(binder->cx, const ws_type *, count);
    for (int i = 0; i < count; i++)
        types[i] = exprs[i]->type;
    const ws_type *common = unify_types(binder, types, count);
    if (!common)
        bind_fail(binder, call, "DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                  "%s needs values of one type, but got %s. Add a CAST.", call->function->name,
                  format_type_names(binder->cx, exprs, count));
    for (int i = 0; i < count; i++)
        exprs[i] = coerce(binder, exprs[i], common);
    return common;
}

/* Implicit casts */

bool cast_changes(const ws_type *from, const ws_type *to, unsigned changes) {
    if (from->kind == WS_VOID || to->kind == WS_VOID)
        return false;
    if (from->kind == WS_STRUCT && (changes & CHANGE_STRUCT))
        return !type_same_layout(from, to);
    if (from->kind == to->kind && type_is_nested(from)) {
        for (int i = 0; i < min64(from->field_count, to->field_count); i++)
            if (cast_changes(type_child(from, i), type_child(to, i), changes))
                return true;
        return false;
    }
    unsigned change = from->kind == WS_STRING || to->kind == WS_STRING ? CHANGE_STRING
                      : from->kind == WS_DECIMAL                       ? CHANGE_DECIMAL
                      : type_is_ansi_interval(from)                    ? CHANGE_INTERVAL
                                                                       : 0;
    return (change & changes) && !ws_type_equal(from, to);
}

static bool casts_implicitly(Binder *binder, const ws_type *from, const ws_type *to) {
    bool is_ansi = bind_settings(binder)->ansi;
    if (from->kind == WS_VOID || ws_type_equal(from, to))
        return true;
    if (from->kind == WS_STRING)
        return is_ansi ? is_atomic(to)
                       : type_is_numeric(to) || type_is_datetime(to) || to->kind == WS_BINARY;
    if (to->kind == WS_STRING)
        return is_atomic(from) || (is_ansi && from->kind == WS_INTERVAL);
    if ((type_is_numeric(from) && type_is_numeric(to)) ||
        (type_is_datetime(from) && type_is_datetime(to)))
        return true;
    if (from->kind != to->kind || from->field_count != to->field_count)
        return false;
    for (int i = 0; i < from->field_count; i++) {
        const ws_type *part = type_child(from, i), *expected = type_child(to, i);
        bool is_parsed = part->kind == WS_STRING && expected->kind != WS_STRING;
        if ((is_ansi && is_parsed) || !casts_implicitly(binder, part, expected))
            return false;
    }
    return true;
}

/* The type that a bare NULL takes among these kinds. */
static const ws_type *get_default_type(Context *cx, KindSet kinds) {
    if (kinds & KIND_BIT(WS_DOUBLE))
        return TYPE(DOUBLE);
    if (kinds & KIND_BIT(WS_INT))
        return TYPE(INT);
    ws_kind kind = (ws_kind)__builtin_ctz(kinds);
    switch (kind) {
    case WS_DECIMAL:
        return type_decimal(cx, WS_MAX_PRECISION, 18);
    case WS_ARRAY:
        return type_array(cx, TYPE(VOID));
    case WS_MAP:
        return type_map(cx, TYPE(VOID), TYPE(VOID));
    case WS_STRUCT:
        return type_struct(cx, nullptr, 0);
    default:
        return &simple_types[kind];
    }
}

static const ws_type *find_implicit_array_type(Binder *binder, const ws_type *type,
                                               Pattern element) {
    if (type->kind != WS_ARRAY && type->kind != WS_VOID)
        return nullptr;
    element.in_array = false;
    type = implicit_type(binder, type->kind == WS_ARRAY ? type_child(type, 0) : type, &element);
    return type ? type_array(binder->cx, type) : nullptr;
}

const ws_type *implicit_type(Binder *binder, const ws_type *type, const Pattern *pattern) {
    if (pattern_matches(pattern, type))
        return type;
    if (pattern->in_array)
        return find_implicit_array_type(binder, type, *pattern);
    if (pattern->type)
        return casts_implicitly(binder, type, pattern->type) ? pattern->type : nullptr;
    if (type->kind == WS_VOID && pattern->kinds)
        return get_default_type(binder->cx, pattern->kinds);
    bool takes_doubles = pattern->kinds & KIND_BIT(WS_DOUBLE);
    return takes_doubles && (type->kind == WS_STRING || type_is_numeric(type)) ? TYPE(DOUBLE)
                                                                               : nullptr;
}

Expr *coerce(Binder *binder, Expr *expr, const ws_type *type) {
    if (expr->kind == EXPR_LITERAL && type_is_integral(expr->type)) {
        int64_t integer = expr->literal.integer;
        if (type_is_integral(type) && expr->type->kind < type->kind)
            return bind_literal(binder, type, expr->literal);
        if (type->kind == WS_DECIMAL && !type->scale && !expr->literal.is_null &&
            decimal_fits(integer, type->precision))
            return bind_literal(binder, type, value_decimal(integer));
    }
    return bind_cast(binder, expr, type);
}

Expr *bind_implicit_cast(Binder *binder, Expr *expr, const ws_type *type) {
    return casts_implicitly(binder, expr->type, type) ? coerce(binder, expr, type) : nullptr;
}
