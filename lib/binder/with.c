/* WITH and WITH RECURSIVE. */
#include "binder/coerce.h"
#include "binder/relation.h"

/* The defaults of Spark's cteRecursionLevelLimit and cteRecursionRowLimit. */
enum { MAX_RECURSION_LEVELS = 100, MAX_RECURSION_ROWS = 1000000 };

/* A WITH query is bound where it is defined, which checks it even if it is never read. Its readers
 * share that plan, and the optimizer decides whether to inline it. A query that is recursive, or
 * that reads an outer query or a recursion, cannot be computed once for all: its first reader takes
 * the plan, and each later one binds a copy, with the same seeds. */
typedef struct CommonQuery {
    const NamedQuery *syntax;
    Environment environment;
    int64_t first_seed;
    BoundRelation unread;
    SharedQuery *shared; /* NULL if it cannot be shared */

    bool is_open;    /* it is being bound, so a read of it is a recursive one */
    Plan *recursion; /* while its step is being bound */
    int read_count;  /* in that step */
} CommonQuery;

static const Environment *define_queries(Binder *binder, const Environment *outer,
                                         const Relation *with);

/* Recursion */

static BoundRelation read_recursively(Binder *binder, CommonQuery *common) {
    if (!common->recursion)
        BINDER_FAIL(binder, "INVALID_RECURSIVE_CTE",
                    "`%.200s` can read itself only in the last query of its UNION ALL.",
                    common->syntax->name);
    binder->recursive_read_count++;
    common->read_count++;
    Plan *scan = plan_new(binder, PLAN_RECURSIVE_SCAN, nullptr);
    scan->recursive_scan = common->recursion;
    scan->output = columns_renew(binder, common->recursion->output);
    return apply_alias(binder, create_bound_relation(binder, scan, nullptr), common->syntax->query);
}

void check_no_recursive_read(Binder *binder, int previous_count, const char *context) {
    if (binder->recursive_read_count != previous_count)
        BINDER_FAIL(binder, "INVALID_RECURSIVE_REFERENCE.PLACE",
                    "A recursive query cannot read itself %s.", context);
}

/* The anchor sets the types, to which those of the step must widen. */
static Plan *conform_to_anchor(Binder *binder, Plan *branch, ColumnList expected) {
    ColumnList columns = {};
    for (int i = 0; i < expected.count; i++) {
        const ws_type *type = expected.items[i]->type;
        Expr *value = branch->output.items[i]->reference;
        const ws_type *wider = get_set_column_type(binder, type, value->type);
        if (!wider || !type_same_layout(wider, type))
            BINDER_FAIL(binder, "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
                        "Column %d is %s in the anchor, but %s in the recursive step. Add a CAST.",
                        i + 1, type_name(binder->cx, type), type_name(binder->cx, value->type));
        columns_add(binder, &columns,
                    column_defined(binder, expected.items[i]->name, coerce(binder, value, type)));
    }
    return plan_projection(binder, branch, columns);
}

/* The last branch is the step if it reads the query, and the others are then the anchor. */
static Plan *bind_recursive_union(Binder *binder, const Environment *environment,
                                  CommonQuery *common, const Relation *body) {
    int anchor_count = body->branches.count - 1;
    PlanList anchors = bind_branches(binder, environment, body->branches.items, anchor_count);
    Plan *anchor = anchor_count > 1 ? combine_union(binder, anchors, false) : anchors.items[0];
    Plan *plan = plan_new(binder, PLAN_RECURSION, nullptr);
    plan->output = columns_renew(binder, anchor->output);

    common->recursion = plan;
    Plan *step =
        bind_branches(binder, environment, body->branches.items + anchor_count, 1).items[0];
    common->recursion = nullptr;
    check_column_count(binder, anchor, step);
    LIST_ADD(binder->cx, &plan->children, anchor);
    LIST_ADD(binder->cx, &plan->children, step);
    if (!common->read_count)
        return combine_union(binder, plan->children, body->is_distinct);
    binder->recursive_read_count -= common->read_count;
    if (body->is_distinct)
        BINDER_FAIL(binder, "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE",
                    "A recursive query needs UNION ALL, not UNION.");
    for (int i = 0; i < 2; i++)
        plan->children.items[i] = conform_to_anchor(binder, plan->children.items[i], plan->output);
    const Node *max_level = common->syntax->max_level;
    plan->recursion.max_level_count = max_level ? max_level->value.integer : MAX_RECURSION_LEVELS;
    plan->recursion.max_row_count = MAX_RECURSION_ROWS;
    plan->recursion.position = binder->position;
    return plan;
}

static BoundRelation bind_recursive(Binder *binder, CommonQuery *common) {
    Environment with_self = common->environment;
    with_self.visible_count++;
    const Environment *environment = &with_self;
    const Relation *alias = common->syntax->query, *body = alias->input;
    common->is_open = true;
    common->read_count = 0;
    for (; body->kind == RELATION_WITH; body = body->input)
        environment = define_queries(binder, environment, body);
    BoundRelation result =
        body->kind == RELATION_UNION
            ? create_bound_relation(binder, bind_recursive_union(binder, environment, common, body),
                                    nullptr)
            : bind_relation(binder, environment, body);
    common->is_open = false;
    return apply_alias(binder, result, alias);
}

/* Definitions and reads */

static BoundRelation bind_definition(Binder *binder, CommonQuery *common) {
    return common->syntax->is_recursive
               ? bind_recursive(binder, common)
               : bind_relation(binder, &common->environment, common->syntax->query);
}

static const Environment *define_queries(Binder *binder, const Environment *outer,
                                         const Relation *with) {
    Environment *environment = NEW(binder->cx, Environment);
    *environment =
        (Environment){outer, get_correlation(outer), .queries = NEW(binder->cx, HashMap)};
    for (; environment->visible_count < with->named.count; environment->visible_count++) {
        const NamedQuery *named = &with->named.items[environment->visible_count];
        CommonQuery *common = NEW(binder->cx, CommonQuery);
        *common = (CommonQuery){named, *environment, .first_seed = binder->seeds_taken};
        HashSlot *slot = hash_map_find_name(binder->cx, environment->queries, named->name);
        if (slot->value)
            context_fail(binder->cx, named->position, "DUPLICATED_CTE_NAMES",
                         "WITH defines `%.200s` twice.", named->name);
        slot->value = common;
        int outer_read_count = count_outer_reads(outer),
            recursive_read_count = binder->recursive_read_count;
        common->unread = bind_definition(binder, common);
        if (!common->read_count && count_outer_reads(outer) == outer_read_count &&
            binder->recursive_read_count == recursive_read_count)
            common->shared = context_copy(
                binder->cx, &(SharedQuery){common->unread.plan, named->name}, sizeof(SharedQuery));
    }
    return environment;
}

BoundRelation bind_with(Binder *binder, const Environment *environment, const Relation *with) {
    return bind_relation(binder, define_queries(binder, environment, with), with->input);
}

static CommonQuery *find_common_query(Binder *binder, const Environment *environment,
                                      const char *name) {
    for (; environment && !environment->view; environment = environment->outer) {
        binder_charge(binder, 1);
        CommonQuery *common =
            environment->queries ? hash_map_find_name(binder->cx, environment->queries, name)->value
                                 : nullptr;
        if (common && common->environment.visible_count < environment->visible_count)
            return common;
    }
    return nullptr;
}

static BoundRelation read_shared(Binder *binder, const CommonQuery *common) {
    Plan *scan = plan_new(binder, PLAN_SHARED_SCAN, nullptr);
    scan->shared_scan.query = common->shared;
    scan->shared_scan.columns = get_visible_columns(binder, &common->unread.names);
    scan->output = columns_renew(binder, scan->shared_scan.columns);
    inherit_duplicates(binder, scan->output, scan->shared_scan.columns);
    return create_bound_relation(binder, scan, common->syntax->name);
}

BoundRelation read_common_query(Binder *binder, const Environment *environment, const char *name) {
    CommonQuery *common = find_common_query(binder, environment, name);
    if (!common)
        return (BoundRelation){};
    if (common->is_open)
        return read_recursively(binder, common);
    if (common->shared)
        return read_shared(binder, common);
    BoundRelation source = common->unread;
    common->unread.plan = nullptr;
    if (source.plan)
        return source;
    int64_t seeds_taken = binder->seeds_taken;
    binder->seeds_taken = common->first_seed;
    source = bind_definition(binder, common);
    binder->seeds_taken = seeds_taken;
    return source;
}
