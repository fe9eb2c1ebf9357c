/* Binds the expression that formats a row as a line of CSV, JSON or plain text. */
#include "api/text_lines.h"

#include "binder/binder.h"

static Expr *bind_row_struct(Binder *binder, ColumnList columns) {
    ExprList args = {};
    for (int i = 0; i < columns.count; i++) {
        LIST_ADD(binder->cx, &args, bind_string(binder, columns.items[i]->name));
        LIST_ADD(binder->cx, &args, columns.items[i]->reference);
    }
    return bind_call(binder, "named_struct", args.items, args.count);
}

/* Spark's format `text`, in which NULL is an empty line. */
static Expr *bind_verbatim_line(Binder *binder, ColumnList columns, const char *line_separator) {
    if (columns.count != 1 || columns.items[0]->type->kind != WS_STRING)
        BINDER_FAIL(binder, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                    "The format text needs exactly one column, of strings.");
    return BIND_SQL(binder, "concat(coalesce(:1, ''), :2)", columns.items[0]->reference,
                    bind_string(binder, line_separator));
}

/* to_csv gives NULL for an empty record, which Spark's writer skips. That writer also puts lineSep
 * in place of a line feed within a value. */
static Expr *bind_spark_line(Binder *binder, ColumnList columns, ws_format format,
                             TextDialect dialect) {
    const char *line_separator = "\n";
    bool is_verbatim = false;
    ExprList entries = {};
    for (int i = 0; i < dialect.option_count; i++) {
        ws_option option = dialect.options[i];
        is_verbatim |= names_match(option.key, "verbatim");
        if (names_match(option.key, "lineSep")) {
            line_separator = context_string(binder->cx, bytes_of(option.value));
            continue;
        }
        for (int j = 0; j < 2; j++)
            LIST_ADD(binder->cx, &entries,
                     bind_string(binder, context_string(binder->cx,
                                                        bytes_of(j ? option.value : option.key))));
    }
    if (!*line_separator)
        BINDER_FAIL(binder, "INVALID_OPTIONS", "lineSep cannot be empty.");
    if (is_verbatim)
        return bind_verbatim_line(binder, columns, line_separator);
    Expr *args[2] = {bind_row_struct(binder, columns)};
    if (entries.count)
        args[1] = bind_call(binder, "map", entries.items, entries.count);
    Expr *record =
        bind_call(binder, format == WS_CSV ? "to_csv" : "to_json", args, entries.count ? 2 : 1);
    Expr *line_end = bind_string(binder, line_separator);
    if (format == WS_CSV && strcmp(line_separator, "\n") != 0)
        record = BIND_CALL(binder, "replace", record, bind_string(binder, "\n"), line_end);
    return BIND_SQL(binder, "coalesce(concat(:1, :2), '')", record, line_end);
}

Plan *project_text(Binder *binder, Plan *plan, ws_format format, TextDialect dialect) {
    ColumnList columns = plan->output;
    const char **names = NEW_ARRAY(binder->cx, const char *, columns.count + 1);
    Expr **values = NEW_ARRAY(binder->cx, Expr *, columns.count);
    for (int i = 0; i < columns.count; i++) {
        const Column *column = columns.items[i];
        names[i] = column->name;
        values[i] = format == WS_CELLS ? BIND_CALL(binder, "show_cell", column->reference)
                                       : column->reference;
    }
    if (format == WS_CELLS)
        return plan_project(binder, plan, names, values, columns.count);
    Expr *line = dialect.is_spark ? bind_spark_line(binder, columns, format, dialect)
                 : format == WS_CSV
                     ? bind_call(binder, "csv_line", values, columns.count)
                     : BIND_CALL(binder, "json_line", bind_row_struct(binder, columns));
    return plan_project(binder, plan, (const char *[]){"line"}, &line, 1);
}
