/* Tells apart the columns of different DataFrames that have the same name, as in a self-join.
 *
 * PySpark sends df["a"] as a name and the ID of df's plan. Each plan is followed by an annotation
 * with its ID, which is added to the lineage of each of its columns. A name with an ID then means
 * the column of that name whose lineage has the ID. A tag is an ID plus one, so that 0 is none. */
#include "binder/data_frame.h"
#include "binder/nullability.h"

/* The plans that a column has been an output of, from the last to the first. */
struct Lineage {
    int64_t plan_tag;
    int index, column_count; /* among that plan's visible columns; the index is -1 if hidden */
    const Lineage *previous;
};

ColumnAnnotations *get_annotations(Binder *binder, const Column *column) {
    HashSlot *slot = hash_map_find_address(binder->cx, &binder->annotations, column);
    if (!slot->value)
        slot->value = NEW(binder->cx, ColumnAnnotations);
    return slot->value;
}

/* Annotations */

/* Dropped columns pass only through a SELECT, and so not through a join. */
static Names add_plan_tag(Binder *binder, const Names *names, const Relation *relation) {
    int column_count = get_visible_columns(binder, names).count, index = 0;
    Names result = {};
    for (int i = 0; i < names->list.count; i++) {
        NamedColumn named = names->list.items[i];
        if (named.is_dropped && relation->input->kind == RELATION_JOIN)
            continue;
        names_add_entry(binder, &result, named);
        ColumnAnnotations *annotations = get_annotations(binder, named.column);
        Lineage lineage = {relation->annotation.plan_tag, named.is_hidden ? -1 : index++,
                           column_count, annotations->lineage};
        annotations->lineage = context_copy(binder->cx, &lineage, sizeof lineage);
    }
    return result;
}

/* The rows of the table `name`, under the names and annotations of the input that it caches. */
static BoundRelation read_cache(Binder *binder, const Environment *environment,
                                const BoundRelation *input, const char *name) {
    Relation table = {RELATION_TABLE, WS_NO_POSITION, .name = name};
    BoundRelation cache = bind_relation(binder, environment, &table), result = {};
    check_column_count(binder, project_visible(binder, *input), cache.plan);
    const Nullability *nullability = infer_nullability(binder, project_visible(binder, *input));
    ColumnList columns = {};
    for (int i = 0; i < input->names.list.count; i++) {
        const NamedColumn *named = &input->names.list.items[i];
        if (named->is_hidden)
            continue;
        Column *column = column_defined(binder, named->column->name,
                                        cache.plan->output.items[columns.count]->reference);
        ColumnAnnotations *annotations = get_annotations(binder, column);
        *annotations = *get_annotations(binder, named->column);
        annotations->nullability = &nullability[columns.count];
        columns_add(binder, &columns, column);
        names_add(binder, &result.names, named->table, column);
    }
    result.plan = plan_projection(binder, cache.plan, columns);
    return result;
}

BoundRelation bind_annotation(Binder *binder, const Environment *environment,
                              const Relation *relation) {
    BoundRelation input = bind_relation(binder, environment, relation->input);
    Bytes text = relation->annotation.text;
    switch (relation->annotation.kind) {
    case ANNOTATION_PLAN_ID:
        input.names = add_plan_tag(binder, &input.names, relation);
        break;
    case ANNOTATION_NULLABILITY:
        ColumnList columns = get_visible_columns(binder, &input.names);
        for (int i = 0; i < columns.count; i++)
            get_annotations(binder, columns.items[i])->nullability =
                parse_nullability(binder->cx, columns.items[i]->type, &text);
        break;
    case ANNOTATION_METADATA:
        const NamedColumn *named = names_find_first(binder, &input.names, relation->name);
        if (named)
            get_annotations(binder, named->column)->metadata = text;
        break;
    case ANNOTATION_CACHED:
        return read_cache(binder, environment, &input, relation->name);
    }
    return input;
}

/* Lookups */

static const Lineage *find_in_lineage(Binder *binder, const Column *column, int64_t plan_tag) {
    const Lineage *lineage = get_annotations(binder, column)->lineage;
    while (lineage && lineage->plan_tag != plan_tag)
        lineage = lineage->previous;
    return lineage;
}

[[noreturn]] static void fail_ambiguous(Binder *binder, const char *name) {
    BINDER_FAIL(binder, "AMBIGUOUS_COLUMN_REFERENCE",
                "The column `%.200s` is ambiguous, because its DataFrame is on both sides of a "
                "join. Give the sides aliases, and qualify the name with one.",
                name);
}

/* A visible column precedes a hidden one. Then a column of a direct input precedes one that has
 * passed through other plans since. */
static Column *find_in_names(Binder *binder, const Names *names, const Node *name) {
    Column *best = nullptr;
    int best_rank = 0;
    bool is_tied = false;
    for (int i = 0; names && i < names->list.count; i++) {
        const NamedColumn *named = &names->list.items[i];
        const Lineage *lineage = !named->is_dropped && names_match(named->column->name, name->name)
                                     ? find_in_lineage(binder, named->column, name->plan_tag)
                                     : nullptr;
        if (!lineage)
            continue;
        bool is_direct = lineage == get_annotations(binder, named->column)->lineage;
        int rank = named->is_hidden ? 1 : is_direct ? 3 : 2;
        if (rank > best_rank) {
            best = named->column;
            best_rank = rank;
            is_tied = false;
        } else if (rank == best_rank && !is_copy_of(best, named->column)) {
            is_tied = true;
        }
    }
    if (is_tied)
        fail_ambiguous(binder, name->name);
    return best;
}

Expr *find_tagged_column(Binder *binder, const NameScope *scope, const Node *name) {
    if (!name->plan_tag)
        return nullptr;
    /* An aggregate's ORDER BY reads its results rather than its input. */
    if (scope->alias_rule == ALIAS_FIRST && scope->keys->count &&
        names_find_first(binder, scope->aliases, name->name))
        return nullptr;
    Column *column = find_in_names(binder, scope->inputs, name);
    if (column)
        return column->reference;
    Correlation *correlation = get_correlation(scope->environment);
    column = correlation ? find_in_names(binder, correlation->scope->inputs, name) : nullptr;
    return column ? add_outer_reference(binder, correlation, column->reference) : nullptr;
}

ItemList expand_tagged_star(Binder *binder, const NameScope *scope, const Node *star) {
    ItemList items = {};
    int found_count = 0;
    for (int i = 0; scope->inputs && i < scope->inputs->list.count; i++) {
        const NamedColumn *named = &scope->inputs->list.items[i];
        const Lineage *lineage = find_in_lineage(binder, named->column, star->plan_tag);
        if (!lineage || lineage->index < 0 || named->is_dropped)
            continue;
        while (items.count <= lineage->index || items.count < lineage->column_count)
            LIST_ADD(binder->cx, &items, (Item){});
        if (items.items[lineage->index].expr)
            fail_ambiguous(binder, "*");
        items.items[lineage->index] =
            (Item){named->column->name, named->column->reference, named->table};
        found_count++;
    }
    if (!found_count || found_count < items.count)
        BINDER_FAIL(binder, "CANNOT_RESOLVE_DATAFRAME_COLUMN",
                    "The input lacks columns of the DataFrame that * belongs to.");
    return items;
}
