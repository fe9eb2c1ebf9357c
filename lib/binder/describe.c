/* Builds the result of each DESCRIBE and SHOW statement from the catalog and the function
 * library. */
#include "binder/describe.h"

#include "binder/library.h"
#include "binder/relation.h"

#include <stdlib.h>

typedef LIST(Value) Cells;

static void add_cell(Binder *binder, Cells *cells, const char *text) {
    LIST_ADD(binder->cx, cells, text ? value_bytes(bytes_of(text)) : value_null());
}

static Plan *create_string_table(Binder *binder, Cells cells, const char *const *names, int count) {
    ColumnList columns = {};
    for (int i = 0; i < count; i++)
        columns_add(binder, &columns, column_new(binder, names[i], TYPE(STRING)));
    return plan_values(binder, columns, cells.items, cells.count / count);
}

static Plan *describe_columns(Binder *binder, const Plan *query, NameList comments) {
    Cells cells = {};
    for (int i = 0; i < query->output.count; i++) {
        add_cell(binder, &cells, query->output.items[i]->name);
        add_cell(binder, &cells, type_name(binder->cx, query->output.items[i]->type));
        add_cell(binder, &cells, i < comments.count ? comments.items[i] : nullptr);
    }
    return create_string_table(binder, cells,
                               ITEMS(const char *, "col_name", "data_type", "comment"));
}

Plan *describe_query(Binder *binder, const Plan *query) {
    return describe_columns(binder, query, (NameList){});
}

const CatalogTable *catalog_find_table(Binder *binder, const char *name) {
    CatalogTables tables = binder->catalog->list_tables(binder->catalog->state);
    for (int i = 0; i < tables.count; i++)
        if (names_match(tables.items[i].name, name))
            return &tables.items[i];
    return nullptr;
}

Plan *describe_table(Binder *binder, const Relation *table) {
    const CatalogTable *view = table->format ? nullptr : catalog_find_table(binder, table->name);
    NameList comments = {};
    if (view && view->definition)
        comments = parse_command(binder->cx, bytes_of(view->definition), false).comments;
    return describe_columns(binder, bind_relation(binder, nullptr, table).plan, comments);
}

Plan *show_columns(Binder *binder, const Plan *table) {
    Cells cells = {};
    for (int i = 0; i < table->output.count; i++)
        add_cell(binder, &cells, table->output.items[i]->name);
    return create_string_table(binder, cells, ITEMS(const char *, "col_name"));
}

/* A result that only the bind rule knows is left out. */
static const char *format_signature(Context *cx, const char *name, const char *signature) {
    const char *arrow = strstr(signature, "->");
    return context_format(cx, "Signature: %s(%.*s)%s%s", name, (int)max64(arrow - signature - 1, 0),
                          signature, strchr(arrow, '?') ? "" : " ",
                          strchr(arrow, '?') ? "" : arrow);
}

Plan *describe_function(Binder *binder, const char *name) {
    Context *cx = binder->cx;
    const Overloads *overloads = library_find_listed(binder, name);
    const Function *manual = overloads->manual;
    Cells cells = {};
    add_cell(binder, &cells, context_format(cx, "Function: %s", overloads->name));
    add_cell(binder, &cells, context_format(cx, "Family: %s", overloads->family->title));
    if (strcmp(manual->name, overloads->name) != 0)
        add_cell(binder, &cells, context_format(cx, "Alias of: %s", manual->name));
    HashMap listed = {};
    for (int i = 0; i < overloads->list.count; i++) {
        const char *line =
            format_signature(cx, overloads->name, overloads->list.items[i].function->signature);
        if (!hash_map_find_name(cx, &listed, line)->number++)
            add_cell(binder, &cells, line);
    }
    add_cell(binder, &cells, context_format(cx, "Usage: %s", manual->summary));
    if (manual->example)
        add_cell(binder, &cells, context_format(cx, "Example: %s", manual->example));
    return create_string_table(binder, cells, ITEMS(const char *, "function_desc"));
}

/* Matches one alternative. After a mismatch, the last * takes one more letter. */
static bool matches_glob(const char *pattern, const char *end, const char *name) {
    const char *after_star = nullptr, *resume = nullptr;
    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            resume = name;
        } else if (pattern < end && (*pattern == '.' || lower_case(*pattern) == *name)) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++resume;
        } else {
            return false;
        }
    }
    return pattern + strspn(pattern, "*") == end;
}

static bool matches_any(const char *pattern, const char *name) {
    for (const char *end;; pattern = end + 1) {
        end = pattern + strcspn(pattern, "|");
        if (matches_glob(pattern, end, name))
            return true;
        if (!*end)
            return false;
    }
}

Plan *show_functions(Binder *binder, const char *pattern) {
    OverloadsList all = library_list(binder);
    Cells cells = {};
    for (int i = 0; i < all.count; i++)
        if (!pattern || matches_any(pattern, all.items[i]->name))
            add_cell(binder, &cells, all.items[i]->name);
    return create_string_table(binder, cells, ITEMS(const char *, "function"));
}

static int compare_table_names(const void *a, const void *b) {
    return strcmp(((const CatalogTable *)a)->name, ((const CatalogTable *)b)->name);
}

Plan *show_tables(Binder *binder, const char *name_column, const char *pattern) {
    CatalogTables tables = binder->catalog->list_tables(binder->catalog->state);
    for (int i = 0; i < tables.count; i++) {
        char *name = context_string(binder->cx, bytes_of(tables.items[i].name));
        for (char *letter = name; *letter; letter++)
            *letter = (char)lower_case(*letter);
        tables.items[i].name = name;
    }
    if (tables.count)
        qsort(tables.items, (size_t)tables.count, sizeof *tables.items, compare_table_names);
    Cells cells = {};
    for (int i = 0; i < tables.count; i++) {
        bool is_internal = tables.items[i].name[0] == '#'; /* it holds a DataFrame's rows */
        if (is_internal || (pattern && !matches_any(pattern, tables.items[i].name)))
            continue;
        add_cell(binder, &cells, "");
        add_cell(binder, &cells, tables.items[i].name);
        LIST_ADD(binder->cx, &cells, value_integer(true));
    }
    ColumnList columns = {};
    columns_add(binder, &columns, column_new(binder, "namespace", TYPE(STRING)));
    columns_add(binder, &columns, column_new(binder, name_column, TYPE(STRING)));
    columns_add(binder, &columns, column_new(binder, "isTemporary", TYPE(BOOLEAN)));
    return plan_values(binder, columns, cells.items, cells.count / columns.count);
}

Plan *show_settings(Binder *binder, const char *key) {
    SettingList settings = binder->catalog->list_settings(binder->catalog->state);
    Cells cells = {};
    for (int i = 0; i < settings.count; i++) {
        if (key && !names_match(settings.items[i].key, key))
            continue;
        add_cell(binder, &cells, settings.items[i].key);
        add_cell(binder, &cells, settings.items[i].value);
    }
    if (!cells.count) {
        add_cell(binder, &cells, key);
        add_cell(binder, &cells, UNDEFINED_SETTING);
    }
    return create_string_table(binder, cells, ITEMS(const char *, "key", "value"));
}
