/* Verifies a plan bottom-up: each node may read and output only columns that are visible in it. */
#include "plan/verify.h"

#include "plan/traverse.h"

typedef struct ExprState {
    const Plan *visible_in; /* the last node that could read this column */
    const Plan *checked_in;
    const Plan *output_of;
    bool is_created; /* some node has created this column */
    bool is_outer;   /* an enclosing dependent join supplies this column */
} ExprState;

typedef struct Verifier {
    Context *cx;
    const char *origin;
    ExprState *states; /* by id */
    const Plan *plan;  /* the node that is being checked */
} Verifier;

static void require(const Verifier *verifier, bool condition, const char *violation,
                    const Column *column) {
    if (!condition)
        context_internal_error(verifier->cx, "Invalid plan after %s: a node of kind %d %s%s.",
                               verifier->origin, verifier->plan->kind, violation,
                               column ? column->name : "");
}

static ExprState *get_state(const Verifier *verifier, const Column *column) {
    return &verifier->states[column->reference->id];
}

static void set_visible(const Verifier *verifier, ColumnList columns, bool is_visible) {
    for (int i = 0; i < columns.count; i++)
        get_state(verifier, columns.items[i])->visible_in = is_visible ? verifier->plan : nullptr;
}

static void create_column(const Verifier *verifier, const Column *column) {
    ExprState *state = get_state(verifier, column);
    require(verifier, !state->is_created, "creates an existing column: ", column);
    require(verifier, verifier->plan->kind == PLAN_PROJECT || !column->definition,
            "creates a column that has a definition: ", column);
    state->is_created = true;
    state->visible_in = verifier->plan;
}

static void create_columns(const Verifier *verifier, ColumnList columns) {
    for (int i = 0; i < columns.count; i++)
        create_column(verifier, columns.items[i]);
}

static void verify_expr(const Verifier *verifier, const Expr *expr) {
    ExprState *state = &verifier->states[expr->id];
    if (state->checked_in == verifier->plan)
        return;
    state->checked_in = verifier->plan;
    if (expr->kind == EXPR_COLUMN)
        require(verifier, state->visible_in == verifier->plan || state->is_outer,
                "reads a column that no child outputs: ", expr->column);
    set_visible(verifier, expr->parameters, true);
    for (int i = 0; i < expr->arg_count; i++)
        verify_expr(verifier, expr->args[i]);
    if (expr->filter)
        verify_expr(verifier, expr->filter);
}

static void verify_positions(const Verifier *verifier, ColumnList columns) {
    ColumnList output = verifier->plan->output;
    require(verifier, columns.count == output.count, "has the wrong column count", nullptr);
    for (int i = 0; i < output.count; i++)
        require(verifier, type_same_layout(columns.items[i]->type, output.items[i]->type),
                "has the wrong type in column ", output.items[i]);
}

static void verify_join(const Verifier *verifier, const Plan *plan) {
    const Join *join = &plan->join;
    for (int i = 0; i < join->keys.count; i++) {
        JoinKey key = join->keys.items[i];
        require(verifier, type_same_layout(key.left->type, key.right->type),
                "has a key of two types", nullptr);
    }
    require(verifier,
            !join->is_null_aware ||
                (join->keys.count == 1 && !join->condition && !join->comparison),
            "is null-aware with more than one key or with a condition", nullptr);
    set_visible(verifier, plan->children.items[0]->output, join_outputs_left(join->kind));
    set_visible(verifier, plan->children.items[1]->output, join_outputs_right(join->kind));
    if (join->kind == JOIN_MARK)
        create_column(verifier, join->mark);
}

/* Leaves visible exactly the columns that the node may output. */
static void verify_node(const Verifier *verifier, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_KEY_FILTER:
        break;
    case PLAN_GENERATE:
        create_columns(verifier, plan->generate.columns);
        break;
    case PLAN_JOIN:
        verify_join(verifier, plan);
        break;
    case PLAN_LIMIT:
    case PLAN_SORT:
    case PLAN_BUFFER:
        verify_positions(verifier, plan_get_input(plan)->output);
        break;
    case PLAN_WINDOW:
        for (int i = 0; i < plan->window.calls.count; i++)
            create_column(verifier, plan->window.calls.items[i].result);
        break;
    case PLAN_USER_CALL:
        create_columns(verifier, plan->user_call.results);
        break;
    case PLAN_AGGREGATE:
        require(verifier,
                plan->output.count == plan->aggregate.keys.count + plan->aggregate.calls.count,
                "has the wrong column count", nullptr);
        create_columns(verifier, plan->output);
        break;
    default:
        if (plan->kind == PLAN_SHARED_SCAN)
            verify_positions(verifier, plan->shared_scan.columns);
        for (int i = 0; i < plan->children.count; i++)
            verify_positions(verifier, plan->children.items[i]->output);
        create_columns(verifier, plan->output);
        break;
    }
}

static bool has_valid_child_count(const Plan *plan) {
    int count = plan->children.count;
    if (plan->kind >= PLAN_RANGE && plan->kind <= PLAN_RECURSIVE_SCAN)
        return count == 0;
    if (plan->kind == PLAN_JOIN || plan->kind == PLAN_RECURSION)
        return count == 2;
    return plan->kind == PLAN_UNION ? count >= 2 : count == 1;
}

static void set_outer(const Verifier *verifier, ColumnList columns, bool is_outer) {
    for (int i = 0; i < columns.count; i++)
        get_state(verifier, columns.items[i])->is_outer = is_outer;
}

static void verify_tree(Verifier *verifier, const Plan *plan) {
    bool is_dependent = plan->kind == PLAN_JOIN && plan->join.is_dependent;
    for (int i = 0; i < plan->children.count; i++) {
        verify_tree(verifier, plan->children.items[i]);
        if (is_dependent)
            set_outer(verifier, plan_get_input(plan)->output, i == 0);
    }
    verifier->plan = plan;
    require(verifier, has_valid_child_count(plan), "has the wrong child count", nullptr);
    for (int i = 0; i < plan->children.count; i++)
        set_visible(verifier, plan->children.items[i]->output, true);
    if (plan->kind == PLAN_PROJECT)
        create_columns(verifier, plan_list_defined_columns(verifier->cx, plan));
    ExprList exprs = plan_list_exprs(verifier->cx, plan);
    for (int i = 0; i < exprs.count; i++)
        verify_expr(verifier, exprs.items[i]);
    verify_node(verifier, plan);
    for (int i = 0; i < plan->output.count; i++) {
        const Column *column = plan->output.items[i];
        ExprState *state = get_state(verifier, column);
        require(verifier, state->visible_in == plan, "outputs an unavailable column: ", column);
        require(verifier, state->output_of != plan, "outputs a column twice: ", column);
        state->output_of = plan;
    }
}

void plan_verify(Context *cx, const Plan *plan, int expr_count, const char *origin) {
    ContextMark mark = context_mark(cx);
    verify_tree(&(Verifier){cx, origin, .states = NEW_ARRAY(cx, ExprState, expr_count)}, plan);
    context_rewind(cx, mark);
}
