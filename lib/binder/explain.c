/* Expressions as text. */
#include "binder/binder.h"
#include "value/print.h"
#include "value/zone.h"

/* An expression is a graph, which could take any length when written out as a tree. */
enum { MAX_TEXT_SIZE = 240, MAX_LISTED_TYPES = 8 };

typedef struct Printer {
    Buffer *out;
    int64_t end;
} Printer;

static void print_expr(const Printer *printer, const Expr *expr);

static void print_list(const Printer *printer, const Expr *call, int first, const char *separator) {
    for (int i = first; i < call->arg_count && printer->out->size < printer->end; i++) {
        buffer_add_text(printer->out, i > first ? separator : "");
        print_expr(printer, call->args[i]);
    }
}

static void print_literal(Buffer *out, const Expr *expr) {
    const char *quote = expr->type->kind == WS_STRING && !expr->literal.is_null ? "'" : "";
    buffer_add_text(out, quote);
    print_value(out, expr->type, expr->literal, PRINT_SHOW, &zone_utc);
    buffer_add_text(out, quote);
}

bool is_infix(const char *name, int arg_count) {
    return arg_count == 2 && (strchr("+-*/%&|^<=>", name[0]) || strcmp(name, "and") == 0 ||
                              strcmp(name, "or") == 0 || strcmp(name, "div") == 0);
}

static void print_call(const Printer *printer, const Expr *call) {
    Buffer *out = printer->out;
    const char *name = call->function->name;
    if (strcmp(name, ".") == 0) {
        const ws_type *row = call->args[0]->type;
        print_expr(printer, call->args[0]);
        row = row->kind == WS_ARRAY ? type_child(row, 0) : row;
        buffer_format(out, ".%s", row->fields[call->option].name);
    } else if (strcmp(name, "[]") == 0) {
        print_list(printer, call, 0, "[");
        buffer_add_byte(out, ']');
    } else if (strcmp(name, "cast") == 0) {
        buffer_add_text(out, "cast(");
        print_expr(printer, call->args[0]);
        buffer_format(out, " as %s)", type_name(out->cx, call->type));
    } else if (is_infix(name, call->arg_count)) {
        buffer_add_byte(out, '(');
        print_list(printer, call, 0, context_format(out->cx, " %s ", name));
        buffer_add_byte(out, ')');
    } else {
        buffer_format(out, "%s(%s", name, call->is_distinct ? "distinct " : "");
        print_list(printer, call, 0, ", ");

        buffer_add_byte(out, ')');
    }
    if (call->filter) {
        buffer_add_text(out, " filter ");
        print_expr(printer, call->filter);
    }
}

static void print_lambda(const Printer *printer, const Expr *lambda) {
    for (int i = 0; i < lambda->parameters.count; i++)
        buffer_format(printer->out, "%s%s", i ? ", " : "(", lambda->parameters.items[i]->name);
    buffer_add_text(printer->out, ") -> ");
    print_list(printer, lambda, 0, "");
}

static void print_expr(const Printer *printer, const Expr *expr) {
    if (printer->out->size >= printer->end)
        return;
    if (expr->kind == EXPR_LITERAL)
        print_literal(printer->out, expr);
    else if (expr->kind == EXPR_COLUMN)
        buffer_add_text(printer->out, expr->column->name);
    else if (expr->kind == EXPR_LAMBDA)
        print_lambda(printer, expr);
    else
        print_call(printer, expr);
}

void expr_print(Buffer *out, const Expr *expr) {
    Printer printer = {out, out->size + MAX_TEXT_SIZE};
    print_expr(&printer, expr);
    if (out->size < printer.end)
        return;
    out->size = printer.end - 1;
    while ((out->data[out->size] & 0xC0) == 0x80 && out->size > printer.end - MAX_TEXT_SIZE)
        out->size--;
    buffer_add_text(out, "...");
}

const char *expr_text(Context *cx, const Expr *expr) {
    Buffer out = {.cx = cx};
    expr_print(&out, expr);
    return buffer_string(&out);
}

const char *format_type_names(Context *cx, Expr *const *exprs, int count) {
    Buffer out = {.cx = cx};
    const ws_type *listed[MAX_LISTED_TYPES];
    int listed_count = 0;
    for (int i = 0; i < count && listed_count < MAX_LISTED_TYPES; i++) {
        bool is_repeat = false;
        for (int j = 0; j < listed_count && count > MAX_LISTED_TYPES; j++)
            is_repeat |= ws_type_equal(listed[j], exprs[i]->type);
        if (!is_repeat)
            listed[listed_count++] = exprs[i]->type;
    }
    for (int i = 0; i < listed_count; i++)
        buffer_format(&out, "%s%.200s",
                      !i                     ? ""
                      : i + 1 < listed_count ? ", "
                                             : " and ",
                      type_name(cx, listed[i]));
    return buffer_string(&out);
}
