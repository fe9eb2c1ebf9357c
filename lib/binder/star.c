/* Expanding *, table.* and struct.*, with their EXCEPT lists. */
#include "binder/data_frame.h"
#include "binder/overload.h"

static void add_columns(Binder *binder, const Names *names, const char *table, ItemList *items) {
    for (int i = 0; names && i < names->list.count; i++) {
        const NamedColumn *named = &names->list.items[i];
        binder_charge(binder, 1);
        if (is_in_table(named, table) && !named->is_implicit)
            LIST_ADD(binder->cx, items,
                     (Item){named->column->name, named->column->reference, named->table});
    }
}

/* The columns of a table of the query around a subquery. */
static void add_outer_columns(Binder *binder, Correlation *correlation, const char *table,
                              ItemList *items) {
    add_columns(binder, correlation->scope->inputs, table, items);
    for (int i = 0; i < items->count; i++)
        items->items[i].expr = add_outer_reference(binder, correlation, items->items[i].expr);
}

static ItemList get_fields(Binder *binder, Expr *row) {
    ItemList fields = {};
    for (int i = 0; i < row->type->field_count; i++)
        LIST_ADD(binder->cx, &fields,
                 (Item){row->type->fields[i].name, .expr = bind_field(binder, row, i)});
    return fields;
}

static ItemList expand_owner(Binder *binder, const NameScope *scope, const Node *owner) {
    ItemList items = {};
    if (!owner || owner->kind == NODE_NAME)
        add_columns(binder, scope->inputs, owner ? owner->name : nullptr, &items);
    if (!owner || items.count)
        return items;
    if (owner->kind == NODE_NAME && !scope_find(binder, scope, owner->name)) {
        if (get_correlation(scope->environment))
            add_outer_columns(binder, scope->environment->correlation, owner->name, &items);
        if (items.count)
            return items;
        if (!scope_find_outer(binder, scope, owner))
            BINDER_FAIL(binder, "CANNOT_RESOLVE_STAR_EXPAND",
                        "There is no table or struct named `%.200s`.", owner->name);
    }
    Expr *row = bind_node(binder, scope, owner);
    if (row->type->kind != WS_STRUCT)
        BINDER_FAIL(binder, "CANNOT_RESOLVE_STAR_EXPAND",
                    "Only a table or a struct has a *, but %s is %s.", expr_text(binder->cx, row),
                    type_name(binder->cx, row->type));
    return get_fields(binder, row);
}

/* EXCEPT */

/* What EXCEPT does to one column or field. */
typedef struct Exclusion Exclusion;
struct Exclusion {
    const char *removed_as; /* the name as EXCEPT spells it, or NULL if it stays */
    Expr *replacement;
    Exclusion *fields; /* one for each field, if some of them change */
};

typedef struct Expansion {
    Binder *binder;
    const NameScope *scope;
    ItemList items;
    Exclusion *exclusions; /* one for each item */
} Expansion;

/* The index of the item with this name, or -1. `table` may be NULL, for any. */
static int find_item(const Expansion *expansion, const char *table, const char *name) {
    Binder *binder = expansion->binder;
    int found = -1;
    binder_charge(binder, expansion->items.count / 64);
    for (int i = 0; i < expansion->items.count; i++) {
        const Item *item = &expansion->items.items[i];
        if (!names_match(item->name, name) ||
            (table && !(item->table && names_match(item->table, table))))
            continue;
        if (found >= 0)
            BINDER_FAIL(binder, "AMBIGUOUS_REFERENCE", "Several columns are named `%.200s`.", name);
        found = i;
    }
    return found;
}

[[noreturn]] static void fail_overlapping(Binder *binder) {
    BINDER_FAIL(binder, "EXCEPT_OVERLAPPING_COLUMNS",
                "The columns of EXCEPT must be distinct, and none may contain another.");
}

/* The exclusion of the column or field that `path` names, whose type is stored in `*type`. */
static Exclusion *find_exclusion(const Expansion *expansion, const Node *path,
                                 const ws_type **type) {
    Binder *binder = expansion->binder;
    if (!node_field_name(path))
        BINDER_FAIL(binder, "PARSE_SYNTAX_ERROR", "Syntax error: EXCEPT needs column names.");
    const Node *base = path->kind == NODE_FIELD ? path->args[0] : nullptr;
    int index = !base || base->kind == NODE_NAME
                    ? find_item(expansion, base ? base->name : nullptr, path->name)
                    : -1;
    if (index >= 0) {
        *type = expansion->items.items[index].expr->type;
        return &expansion->exclusions[index];
    }
    if (!base)
        scope_fail_unresolved(binder, expansion->scope, path->name);
    Exclusion *parent = find_exclusion(expansion, base, type);
    if ((*type)->kind != WS_STRUCT)
        BINDER_FAIL(binder, "INVALID_EXTRACT_BASE_FIELD_TYPE",
                    "EXCEPT can remove fields only from a struct, but `%.200s` is %s.", base->name,
                    type_name(binder->cx, *type));
    if (parent->removed_as)
        fail_overlapping(binder);
    if (!parent->fields)
        parent->fields = NEW_ARRAY(binder->cx, Exclusion, (*type)->field_count);
    index = find_field_index(binder, *type, path->name);
    *type = type_child(*type, index);
    return &parent->fields[index];
}

static void apply_exclusions(Binder *binder, ItemList items, const Exclusion *exclusions,
                             ItemList *result) {
    for (int i = 0; i < items.count; i++) {
        Item item = items.items[i];
        if (exclusions[i].replacement)
            item = (Item){item.name, .expr = exclusions[i].replacement};
        if (exclusions[i].fields) {
            ItemList fields = {};
            apply_exclusions(binder, get_fields(binder, item.expr), exclusions[i].fields, &fields);
            item.expr = bind_struct(binder, fields);
        }
        if (!exclusions[i].removed_as)
            LIST_ADD(binder->cx, result, item);
    }
}

void expand_star(Binder *binder, const NameScope *scope, const Node *star, ItemList *items) {
    int before = binder_set_position(binder, star->position);
    Expansion expansion = {binder, scope,
                           .items = star->plan_tag ? expand_tagged_star(binder, scope, star)
                                                   : expand_owner(binder, scope, star->owner)};
    expansion.exclusions = NEW_ARRAY(binder->cx, Exclusion, expansion.items.count);
    for (int i = 0; i < star->arg_count; i++) {
        const Node *node = star->args[i];
        const ws_type *type;
        binder_set_position(binder, node->position);
        Exclusion *exclusion = find_exclusion(&expansion, node, &type);
        if (exclusion->fields ||
            (exclusion->removed_as && strcmp(exclusion->removed_as, node->name) == 0))
            fail_overlapping(binder);
        if (node->kind == NODE_ALIAS)
            exclusion->replacement = bind_node(binder, scope, node);
        else
            exclusion->removed_as = node->name;
    }
    apply_exclusions(binder, expansion.items, expansion.exclusions, items);
    binder->position = before;
}
