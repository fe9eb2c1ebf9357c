/* Finding columns by name. */
#include "binder/scope.h"

#include "binder/suggest.h"

void names_add_entry(Binder *binder, Names *names, NamedColumn named) {
    binder_charge(binder, 1);
    LIST_ADD(binder->cx, &names->list, named);
}

void names_add(Binder *binder, Names *names, const char *table, Column *column) {
    names_add_entry(binder, names, (NamedColumn){.column = column, .table = table});
}

void names_append(Binder *binder, Names *names, const Names *more) {
    for (int i = 0; i < more->list.count; i++)
        names_add_entry(binder, names, more->list.items[i]);
}

ColumnList get_visible_columns(Binder *binder, const Names *names) {
    ColumnList columns = {};
    for (int i = 0; i < names->list.count; i++)
        if (!names->list.items[i].is_hidden)
            columns_add(binder, &columns, names->list.items[i].column);
    return columns;
}

bool is_in_table(const NamedColumn *named, const char *table) {
    if (named->is_dropped)
        return false;
    return table ? named->table && names_match(named->table, table) : !named->is_hidden;
}

bool is_copy_of(const Column *copy, const Column *column) {
    return copy->definition == column->reference ||
           (copy->definition && copy->definition->kind == EXPR_COLUMN &&
            copy->definition == column->definition);
}

/* The earlier column that inherit_duplicates has found this one to duplicate, or else itself. */
static Column *find_original(Binder *binder, Column *column) {
    Column *source = column->definition && column->definition->kind == EXPR_COLUMN
                         ? column->definition->column
                         : column;
    Column *original = hash_map_find_address(binder->cx, &binder->originals, column)->value;
    if (!original)
        original = hash_map_find_address(binder->cx, &binder->originals, source)->value;
    return original ? original : source;
}

static bool are_duplicates(Binder *binder, Column *copy, Column *column) {
    return is_copy_of(copy, column) || find_original(binder, copy) == find_original(binder, column);
}

void inherit_duplicates(Binder *binder, ColumnList renewed, ColumnList originals) {
    HashMap first_indexes = {}; /* name -> one more than the index of its first column */
    for (int i = 0; i < originals.count; i++) {
        HashSlot *slot = hash_map_find_name(binder->cx, &first_indexes, originals.items[i]->name);
        int first = slot->number - 1;
        if (first < 0) {
            slot->number = i + 1;
        } else if (are_duplicates(binder, originals.items[i], originals.items[first])) {
            Column *original = find_original(binder, renewed.items[first]);
            hash_map_find_address(binder->cx, &binder->originals, renewed.items[i])->value =
                original;
        }
    }
}

/* The first column with the name, or NULL. `*is_ambiguous` is set if another differs from it. */
static const NamedColumn *find_first(Binder *binder, Names *names, const char *table,
                                     const char *name, bool *is_ambiguous) {
    if (!names)
        return nullptr;
    while (names->indexed_count < names->list.count) {
        NamedColumn *named = &names->list.items[names->indexed_count++];
        HashSlot *slot = hash_map_find_name(binder->cx, &names->index, named->column->name);
        named->previous_number = slot->number;
        slot->number = names->indexed_count;
    }
    const NamedColumn *found = nullptr;
    for (int next = hash_map_find_name(binder->cx, &names->index, name)->number; next;) {
        const NamedColumn *named = &names->list.items[next - 1];
        next = named->previous_number;
        binder_charge(binder, 1);
        if (!is_in_table(named, table))
            continue;
        *is_ambiguous |= found && !are_duplicates(binder, found->column, named->column);
        found = named;
    }
    return found;
}

const NamedColumn *names_find_first(Binder *binder, Names *names, const char *name) {
    return find_first(binder, names, nullptr, name, &(bool){});
}

const char *names_find_table(Binder *binder, Names *names, const Column *column) {
    for (const NamedColumn *named = names_find_first(binder, names, column->name);
         named && named < names->list.items + names->list.count; named++)
        if (named->column == column)
            return named->table;
    return nullptr;
}

Column *names_find(Binder *binder, Names *names, const char *table, const char *name) {
    bool is_ambiguous = false;
    const NamedColumn *named = find_first(binder, names, table, name, &is_ambiguous);
    if (is_ambiguous)
        BINDER_FAIL(binder,
                    names->are_lateral ? "AMBIGUOUS_LATERAL_COLUMN_ALIAS" : "AMBIGUOUS_REFERENCE",
                    "Several columns are named `%.200s`. Give them different aliases.", name);
    return named ? named->column : nullptr;
}

static Column *find_parameter(Binder *binder, const NameScope *scope, const char *name) {
    for (; scope; scope = scope->outer) {
        binder_charge(binder, scope->parameters.count);
        for (int i = 0; i < scope->parameters.count; i++)
            if (names_match(scope->parameters.items[i]->name, name))
                return scope->parameters.items[i];
    }
    return nullptr;
}

static bool prefers_input(Binder *binder, const NameScope *scope, const Column *input) {
    return scope->alias_rule != ALIAS_UNLESS_KEY ||
           hash_map_find_address(binder->cx, scope->keys, input->reference)->value;
}

Expr *scope_find(Binder *binder, const NameScope *scope, const char *name) {
    Column *column = find_parameter(binder, scope, name);
    if (column)
        return column->reference;
    bool is_ambiguous = false;
    const NamedColumn *output =
        scope->alias_rule == ALIAS_FIRST
            ? find_first(binder, scope->aliases, nullptr, name, &is_ambiguous)
            : nullptr;
    if (output && !is_ambiguous)
        return output->column->reference;
    Column *input = names_find(binder, scope->inputs, nullptr, name);
    if (input && prefers_input(binder, scope, input))
        return input->reference;
    Column *alias = names_find(binder, scope->aliases, nullptr, name);
    if (!alias)
        return input ? input->reference : nullptr;
    if (scope->alias_rule == ALIAS_REFUSED)
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC",
                    "An aggregate or a window function cannot read the alias `%.200s`. Define it "
                    "in a subquery.",
                    name);
    return scope->alias_rule == ALIAS_INLINED && alias->definition ? alias->definition
                                                                   : alias->reference;
}

Expr *scope_find_qualified(Binder *binder, const NameScope *scope, const Node *field) {
    const Node *table = field->args[0];
    if (table->kind != NODE_NAME || find_parameter(binder, scope, table->name))
        return nullptr;
    Column *column = names_find(binder, scope->inputs, table->name, field->name);
    return column ? column->reference : nullptr;
}

/* Outer references */

const OuterReference *find_outer_reference(const Environment *environment, const Expr *expr) {
    const Correlation *correlation = get_correlation(environment);
    for (int i = 0; correlation && i < correlation->references.count; i++)
        if (correlation->references.items[i].column->reference == expr)
            return &correlation->references.items[i];
    return nullptr;
}

Expr *add_outer_reference(Binder *binder, Correlation *correlation, Expr *value) {
    binder_charge(binder, correlation->references.count);
    correlation->read_count++;
    for (int i = 0; i < correlation->references.count; i++)
        if (correlation->references.items[i].value == value)
            return correlation->references.items[i].column->reference;
    /* Only the clauses that can read aliases are evaluated after grouping. */
    Column *column = correlation->scope->aliases || value->kind != EXPR_COLUMN
                         ? column_new(binder, expr_text(binder->cx, value), value->type)
                         : value->column;
    LIST_ADD(binder->cx, &correlation->references, (OuterReference){value, column});
    return column->reference;
}

/* As in Spark, a subquery sees only the query directly around it, without its lateral aliases. */
Expr *scope_find_outer(Binder *binder, const NameScope *scope, const Node *node) {
    Correlation *correlation = get_correlation(scope->environment);
    if (!correlation)
        return nullptr;
    NameScope outer = *correlation->scope;
    if (outer.alias_rule != ALIAS_UNLESS_KEY && outer.alias_rule != ALIAS_FIRST)
        outer.aliases = nullptr;
    Expr *value = node->kind == NODE_NAME ? scope_find(binder, &outer, node->name)
                                          : scope_find_qualified(binder, &outer, node);
    return value ? add_outer_reference(binder, correlation, value) : nullptr;
}

int count_outer_reads(const Environment *environment) {
    return get_correlation(environment) ? environment->correlation->read_count : 0;
}

void check_no_outer_read(Binder *binder, const Environment *environment, int previous_count,
                         const char *context) {
    if (count_outer_reads(environment) != previous_count)
        BINDER_FAIL(binder, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE",
                    "A subquery cannot read a column of the outer query %s.", context);
}

/* Errors */

static void consider_names(Suggestion *suggestion, const Names *names) {
    for (int i = 0; names && i < names->list.count; i++)
        suggestion_consider(suggestion, names->list.items[i].column->name);
}

static const char *list_columns(Context *cx, const Names *names) {
    enum { MAX_LISTED_COLUMNS = 8 };
    if (!names || !names->list.count)
        return "";
    Buffer out = {.cx = cx};
    for (int i = 0; i < names->list.count && i < MAX_LISTED_COLUMNS; i++)
        buffer_format(&out, "%s`%.60s`", i ? ", " : " The columns are ",
                      names->list.items[i].column->name);
    buffer_add_text(&out, names->list.count > MAX_LISTED_COLUMNS ? " and more." : ".");
    return buffer_string(&out);
}

void scope_fail_unresolved(Binder *binder, const NameScope *scope, const char *name) {
    Suggestion suggestion = {.expected = name};
    consider_names(&suggestion, scope->inputs);
    consider_names(&suggestion, scope->aliases);
    BINDER_FAIL(binder,
                suggestion.best ? "UNRESOLVED_COLUMN.WITH_SUGGESTION"
                                : "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
                "There is no column named `%.200s`.%s", name,
                suggestion_text(binder->cx, &suggestion, list_columns(binder->cx, scope->inputs)));
}
