/* The plan constructors and predicates that several rules share. */
#include "optimizer/nodes.h"

/* Creating */

static ColumnList copy_column_list(Optimizer *optimizer, ColumnList columns) {
    return columns_copy(optimizer->binder, columns.items, columns.count);
}

Plan *create_filter(Optimizer *optimizer, Plan *child, ExprList conjuncts) {
    Walk added = {.cx = optimizer->cx};
    Plan *plan = child;
    for (int i = 0; i < conjuncts.count; i++) {
        Expr *conjunct = conjuncts.items[i];
        if (!walk_add(&added, conjunct))
            continue;
        /* AND evaluates its right operand where the left is NULL, so it is no complete guard. */
        if (plan == child || can_fail(optimizer, conjunct))
            plan = plan_new(optimizer->binder, PLAN_FILTER, plan);
        plan->condition = bind_conjunction(optimizer->binder, plan->condition, conjunct);
        plan->estimated_row_count = child->estimated_row_count;
    }
    return plan;
}

Plan *create_join(Optimizer *optimizer, JoinKind kind, Plan *left, Plan *right, Expr *condition) {
    Plan *plan = plan_new(optimizer->binder, PLAN_JOIN, left);
    LIST_ADD(optimizer->cx, &plan->children, right);
    plan->join = (Join){kind, .condition = condition, .position = WS_NO_POSITION};
    for (int i = 0; join_outputs_right(kind) && i < right->output.count; i++)
        LIST_ADD(optimizer->cx, &plan->output, right->output.items[i]);
    return plan;
}

void define_column(Optimizer *optimizer, Plan *projection, Column *column, Expr *definition) {
    column->definition = definition;
    column->projection = projection;
    add_output_column(optimizer, projection, column);
}

static Plan *create_projection(Optimizer *optimizer, Plan *child, ColumnList output) {
    Plan *plan = plan_new(optimizer->binder, PLAN_PROJECT, child);
    plan->output = copy_column_list(optimizer, output);
    plan->estimated_row_count = child->estimated_row_count;
    return plan;
}

Plan *create_identity_projection(Optimizer *optimizer, Plan *child) {
    return create_projection(optimizer, child, child->output);
}

void add_output_column(Optimizer *optimizer, Plan *plan, Column *column) {
    if (find_column_index(plan->output, column) < 0)
        LIST_ADD(optimizer->cx, &plan->output, column);
}

bool are_columns_equal(ColumnList a, ColumnList b) {
    for (int i = 0; i < a.count && a.count == b.count; i++)
        if (a.items[i] != b.items[i])
            return false;
    return a.count == b.count;
}

Plan *restrict_output(Optimizer *optimizer, Plan *plan, ColumnList output) {
    if (are_columns_equal(plan->output, output))
        return plan;
    if (plan->kind != PLAN_PROJECT && plan->kind != PLAN_FILTER && plan->kind != PLAN_JOIN)
        return create_projection(optimizer, plan, output);
    plan->output = copy_column_list(optimizer, output);
    return plan;
}

/* Copying */

typedef struct Copier {
    Optimizer *optimizer;
    Substitution substitution;
    HashMap copies; /* Column or Plan -> its copy */
} Copier;

/* Gives a list of any type its own array. */
#define UNSHARE_LIST(cx, list)                                                                     \
    do {                                                                                           \
        (list)->capacity = (list)->count;                                                          \
        (list)->items = (typeof((list)->items))context_copy(                                       \
            cx, (const void *)(list)->items, (size_t)(list)->count * sizeof *(list)->items);       \
    } while (0)

static void **get_copy(Copier *copier, const void *original) {
    return &hash_map_find_address(copier->optimizer->cx, &copier->copies, original)->value;
}

static Column *copy_column(Copier *copier, const Column *column) {
    Column *copy = *get_copy(copier, column);
    if (copy)
        return copy;
    copy = column_new(copier->optimizer->binder, column->name, column->type);
    copy->is_sort_key = column->is_sort_key;
    *get_copy(copier, column) = copy;
    add_replacement(&copier->substitution, column, copy->reference);
    return copy;
}

static void copy_columns(Copier *copier, ColumnList *columns) {
    *columns = copy_column_list(copier->optimizer, *columns);
    for (int i = 0; i < columns->count; i++)
        columns->items[i] = copy_column(copier, columns->items[i]);
}

static void copy_definitions(Copier *copier, const Plan *plan, Plan *copy) {
    ColumnList defined = plan_list_defined_columns(copier->optimizer->cx, plan);
    for (int i = 0; i < defined.count; i++) {
        Column *column = copy_column(copier, defined.items[i]);
        column->definition = substitute(&copier->substitution, defined.items[i]->definition);
        column->projection = copy;
    }
}

/* Replaces what `copy` still shares with its original, except for expressions. */
static void copy_members(Copier *copier, Plan *copy) {
    Context *cx = copier->optimizer->cx;
    switch (copy->kind) {
    case PLAN_GENERATE:
        copy_columns(copier, &copy->generate.columns);
        break;
    case PLAN_JOIN:
        UNSHARE_LIST(cx, &copy->join.keys);
        if (copy->join.mark)
            copy->join.mark = copy_column(copier, copy->join.mark);
        break;
    case PLAN_SCAN:
        UNSHARE_LIST(cx, &copy->scan.columns);
        UNSHARE_LIST(cx, &copy->scan.filters);
        break;
    case PLAN_SHARED_SCAN:
        UNSHARE_LIST(cx, &copy->shared_scan.columns);
        break;
    case PLAN_RECURSIVE_SCAN:
        if (*get_copy(copier, copy->recursive_scan))
            copy->recursive_scan = *get_copy(copier, copy->recursive_scan);
        break;
    case PLAN_AGGREGATE:
        UNSHARE_LIST(cx, &copy->aggregate.keys);
        UNSHARE_LIST(cx, &copy->aggregate.calls);
        break;
    case PLAN_SORT:
        UNSHARE_LIST(cx, &copy->sort_keys);
        break;
    case PLAN_WINDOW:
        UNSHARE_LIST(cx, &copy->window.partition_keys);
        UNSHARE_LIST(cx, &copy->window.order);
        UNSHARE_LIST(cx, &copy->window.calls);
        for (int i = 0; i < copy->window.calls.count; i++)
            copy->window.calls.items[i].result =
                copy_column(copier, copy->window.calls.items[i].result);
        break;
    default:
        break;
    }
}

static Plan *copy_tree(Copier *copier, const Plan *plan) {
    ASSERT(plan->kind != PLAN_KEY_FILTER && !plan->eager.count);
    Plan *copy = plan_new(copier->optimizer->binder, plan->kind, nullptr);
    *copy = *plan;
    *get_copy(copier, plan) = copy;
    UNSHARE_LIST(copier->optimizer->cx, &copy->children);
    for (int i = 0; i < plan->children.count; i++)
        copy->children.items[i] = copy_tree(copier, plan->children.items[i]);
    copy_members(copier, copy);
    if (plan->kind == PLAN_PROJECT)
        copy_definitions(copier, plan, copy);
    else
        substitute_in_node(&copier->substitution, copy);
    copy_columns(copier, &copy->output);
    return copy;
}

Plan *copy_plan(Optimizer *optimizer, const Plan *plan) {
    return copy_tree(&(Copier){optimizer, .substitution = create_substitution(optimizer)}, plan);
}

/* Sharing */

Plan *create_shared_scan(Optimizer *optimizer, SharedQuery *query) {
    Plan *scan = plan_new(optimizer->binder, PLAN_SHARED_SCAN, nullptr);
    ColumnList columns = query->plan->output;
    scan->shared_scan.query = query;
    scan->shared_scan.columns = copy_column_list(optimizer, columns);
    for (int i = 0; i < columns.count; i++)
        LIST_ADD(optimizer->cx, &scan->output,
                 column_new(optimizer->binder, columns.items[i]->name, columns.items[i]->type));
    return scan;
}

Plan *share_plan(Optimizer *optimizer, Plan *plan, const char *name) {
    SharedQuery *query = NEW(optimizer->cx, SharedQuery);
    *query = (SharedQuery){copy_plan(optimizer, plan), name};
    Plan *scan = create_shared_scan(optimizer, query);
    for (int i = 0; i < plan->output.count; i++) {
        Column *column = plan->output.items[i];
        column->definition = nullptr;
        column->projection = nullptr;
        scan->output.items[i] = column;
    }
    return scan;
}

/* Joins */

void swap_join_sides(Plan *plan) {
    static const JoinKind mirrored_kinds[] = {
        [JOIN_INNER] = JOIN_INNER, [JOIN_LEFT] = JOIN_RIGHT,      [JOIN_RIGHT] = JOIN_LEFT,
        [JOIN_FULL] = JOIN_FULL,   [JOIN_SEMI] = JOIN_RIGHT_SEMI, [JOIN_ANTI] = JOIN_RIGHT_ANTI};
    Join *join = &plan->join;
    ASSERT(join->kind <= JOIN_ANTI && join->kind != JOIN_SINGLE && !join->is_dependent);
    join->kind = mirrored_kinds[join->kind];
    Plan *left = plan->children.items[0];
    plan->children.items[0] = plan->children.items[1];
    plan->children.items[1] = left;
    for (int i = 0; i < join->keys.count; i++) {
        JoinKey key = join->keys.items[i];
        join->keys.items[i] = (JoinKey){key.right, key.left, key.is_null_safe};
    }
}

/* The side whose rows a join of any kind but inner and full outputs or extends. */
static int get_preserved_side(JoinKind kind) {
    return kind == JOIN_RIGHT || kind == JOIN_RIGHT_SEMI || kind == JOIN_RIGHT_ANTI;
}

bool passes_filter_to(JoinKind kind, int side) {
    return kind == JOIN_INNER || (kind != JOIN_FULL && side == get_preserved_side(kind));
}

bool drops_unmatched_rows(JoinKind kind, int side) {
    return kind == JOIN_INNER || kind == JOIN_SEMI || kind == JOIN_RIGHT_SEMI ||
           (kind != JOIN_FULL && side != get_preserved_side(kind));
}

bool is_existence_test(const Plan *join) {
    return !join_outputs_right(join->join.kind) && !join->join.condition && !join->join.comparison;
}

/* Inspecting */

bool is_empty_tuple(const Plan *plan) {
    return plan->kind == PLAN_VALUES && plan->values.count == 1 && !plan->output.count;
}

Expr **get_condition(Plan *plan) {
    if (plan->kind == PLAN_JOIN)
        return &plan->join.condition;
    return plan->kind == PLAN_FILTER ? &plan->condition : nullptr;
}

Plan *collect_filters(Optimizer *optimizer, Plan *plan, ExprList *conjuncts) {
    if (plan->kind != PLAN_FILTER || plan->condition->is_volatile)
        return plan;
    Plan *input = collect_filters(optimizer, plan_get_input(plan), conjuncts);
    add_operands(optimizer, conjuncts, plan->condition, "and");
    return input;
}

bool is_deterministic_node(Optimizer *optimizer, const Plan *plan) {
    ExprList exprs = plan_list_exprs(optimizer->cx, plan);
    for (int i = 0; i < exprs.count; i++) {
        const Expr *expr = exprs.items[i];
        if (expr->is_volatile || (expr->filter && expr->filter->is_volatile))
            return false;
    }
    return true;
}

bool is_deterministic_tree(Optimizer *optimizer, const Plan *plan) {
    for (int i = 0; i < plan->children.count; i++)
        if (!is_deterministic_tree(optimizer, plan->children.items[i]))
            return false;
    return is_deterministic_node(optimizer, plan);
}

/* A join counts as 1, and a node that stores its input as 2. */
static int count_expensive_nodes(const Plan *plan) {
    bool stores_input = plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_SORT ||
                        plan->kind == PLAN_WINDOW || plan->kind == PLAN_RECURSION;
    int count = stores_input ? 2 : plan->kind == PLAN_JOIN;
    for (int i = 0; i < plan->children.count && count < 2; i++)
        count += count_expensive_nodes(plan->children.items[i]);
    return count;
}

bool is_cheap_tree(const Plan *plan) {
    return count_expensive_nodes(plan) < 2;
}

typedef struct EnclosingRecursion {
    const Plan *plan;
    const struct EnclosingRecursion *outer;
} EnclosingRecursion;

static bool has_free_recursive_scan(const Plan *plan, const EnclosingRecursion *enclosing) {
    if (plan->kind == PLAN_RECURSIVE_SCAN) {
        while (enclosing && enclosing->plan != plan->recursive_scan)
            enclosing = enclosing->outer;
        return !enclosing;
    }
    EnclosingRecursion inner = {plan, enclosing};
    for (int i = 0; i < plan->children.count; i++)
        if (has_free_recursive_scan(plan->children.items[i],
                                    plan->kind == PLAN_RECURSION ? &inner : enclosing))
            return true;
    return false;
}

bool reads_outer_recursion(const Plan *plan) {
    return has_free_recursive_scan(plan, nullptr);
}

static void add_free_columns(Optimizer *optimizer, const Plan *plan, ColumnSet *visited,
                             ColumnList *free_columns) {
    for (int i = 0; i < plan->children.count; i++)
        add_free_columns(optimizer, plan->children.items[i], visited, free_columns);
    ExprList exprs = plan_list_exprs(optimizer->cx, plan);
    for (int i = 0; i < exprs.count; i++) {
        ColumnList columns = get_read_columns(optimizer, exprs.items[i]);
        for (int j = 0; j < columns.count; j++)
            if (columns.items[j]->projection != plan && column_set_add(visited, columns.items[j]))
                LIST_ADD(optimizer->cx, free_columns, columns.items[j]);
    }
    for (int i = 0; i < plan->output.count; i++)
        column_set_add(visited, plan->output.items[i]);
}

ColumnList list_free_columns(Optimizer *optimizer, const Plan *plan) {
    ColumnList free_columns = {};
    ColumnSet visited = create_column_set(optimizer, free_columns);
    add_free_columns(optimizer, plan, &visited, &free_columns);
    return free_columns;
}
