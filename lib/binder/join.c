/* Joins in FROM. The whole ON clause becomes the join's condition; the optimizer finds the keys. */
#include "binder/coerce.h"
#include "binder/subquery.h"
#include "plan/traverse.h"
#include "plan/walk.h"

static const JoinKind join_kinds[] = {[JOIN_TYPE_INNER] = JOIN_INNER, [JOIN_TYPE_LEFT] = JOIN_LEFT,
                                      [JOIN_TYPE_RIGHT] = JOIN_RIGHT, [JOIN_TYPE_FULL] = JOIN_FULL,
                                      [JOIN_TYPE_SEMI] = JOIN_SEMI,   [JOIN_TYPE_ANTI] = JOIN_ANTI};

Plan *plan_join(Binder *binder, JoinKind kind, Plan *left, Plan *right) {
    Plan *plan = plan_new(binder, PLAN_JOIN, left);
    LIST_ADD(binder->cx, &plan->children, right);
    plan->join = (Join){kind, .position = binder->position};
    for (int i = 0; join_outputs_right(kind) && i < right->output.count; i++)
        columns_add(binder, &plan->output, right->output.items[i]);
    if (kind == JOIN_MARK) {
        plan->join.mark = column_new(binder, "exists", TYPE(BOOLEAN));
        columns_add(binder, &plan->output, plan->join.mark);
    }
    return plan;
}

/* ON */

typedef struct JoinSides {
    Binder *binder;
    Plan *left, *right;
} JoinSides;

static bool reads_output(Binder *binder, const Expr *expr, const Plan *plan) {
    Walk walk = {.cx = binder->cx};
    walk_expr(&walk, expr);
    binder_charge(binder, walk.visited + plan->output.count);
    for (int i = 0; i < plan->output.count; i++)
        if (walk_has_seen(&walk, plan->output.items[i]->reference))
            return true;
    return false;
}

/* Attaches a subquery to the only side that it reads. */
static Expr *attach_to_side(Rewriter *rewriter, Expr *expr) {
    JoinSides *sides = rewriter->state;
    Binder *binder = sides->binder;
    if (expr->function != &subquery_placeholder)
        return nullptr;
    if (!reads_output(binder, expr, sides->right))
        return attach_subqueries(binder, &sides->left, expr);
    if (!reads_output(binder, expr, sides->left))
        return attach_subqueries(binder, &sides->right, expr);
    BINDER_FAIL(binder,
                "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_"
                "JOIN_CONDITION",
                "A subquery in ON cannot read both sides of the join.");
}

static Plan *join_on(Binder *binder, JoinKind kind, JoinSides sides, Expr *condition,
                     bool is_dependent) {
    if (condition && binder->subqueries.count)
        condition = expr_rewrite(&(Rewriter){binder, attach_to_side, .state = &sides}, condition);
    Plan *plan = plan_join(binder, kind, sides.left, sides.right);
    plan->join.is_dependent = is_dependent;
    plan->join.condition = condition;
    return plan;
}

static Expr *bind_condition(Binder *binder, const Environment *environment, Names *names,
                            const Node *node) {
    int before = binder_set_position(binder, node->position);
    Expr *condition = bind_node(
        binder, &(NameScope){names, .environment = environment, .is_join_condition = true}, node);
    if (condition->type->kind != WS_BOOLEAN)
        BINDER_FAIL(binder, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE",
                    "ON needs a boolean, but %s is %s.", expr_text(binder->cx, condition),
                    type_name(binder->cx, condition->type));
    if (condition->has_aggregate)
        BINDER_FAIL(binder, "UNSUPPORTED_EXPR_FOR_OPERATOR", "ON cannot contain an aggregate.");
    if (condition->is_volatile)
        BINDER_FAIL(binder, "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
                    "ON cannot be nondeterministic. Compute the value in a subquery.");
    binder->position = before;
    return condition;
}

/* USING and NATURAL */

static NameList find_common_names(Binder *binder, const Names *left, Names *right) {
    NameList names = {};
    HashMap seen = {};
    for (int i = 0; i < left->list.count; i++) {
        const NamedColumn *named = &left->list.items[i];
        const char *name = named->column->name;
        if (!named->is_hidden && names_find_first(binder, right, name) &&
            !hash_map_find_name(binder->cx, &seen, name)->number++)
            LIST_ADD(binder->cx, &names, name);
    }
    return names;
}

static NamedColumn find_using_column(Binder *binder, Names *names, const char *name,
                                     const char *side) {
    const NamedColumn *named = names_find_first(binder, names, name);
    if (!named)
        BINDER_FAIL(binder, "UNRESOLVED_USING_COLUMN_FOR_JOIN",
                    "The %s side of the join has no column `%.200s` for USING.", side, name);
    return *named;
}

/* Appends the entries of `source`, other than `keys`, whose is_hidden equals `are_hidden`. */
static void add_other_names(Binder *binder, Names *names, const Names *source, HashMap *keys,
                            bool are_hidden) {
    for (int i = 0; i < source->list.count; i++) {
        NamedColumn named = source->list.items[i];
        if (named.is_hidden == are_hidden &&
            !hash_map_find_address(binder->cx, keys, named.column)->number)
            names_add_entry(binder, names, named);
    }
}

/* The output is one column for each name, and then the other columns of both sides. A side's own
 * key that is not that column stays readable by its qualified name. */
static BoundRelation join_using(Binder *binder, JoinKind kind, BoundRelation left,
                                BoundRelation right, NameList using_columns) {
    Plan *join = plan_join(binder, kind, left.plan, right.plan);
    BoundRelation result = {.plan = join};
    Names merged = {};
    HashMap keys = {};
    for (int i = 0; i < using_columns.count; i++) {
        NamedColumn a = find_using_column(binder, &left.names, using_columns.items[i], "left");
        NamedColumn b = find_using_column(binder, &right.names, using_columns.items[i], "right");
        hash_map_find_address(binder->cx, &keys, a.column)->number = 1;
        hash_map_find_address(binder->cx, &keys, b.column)->number = 1;
        Expr *equality = BIND_CALL(binder, "=", a.column->reference, b.column->reference);
        join->join.condition = bind_conjunction(binder, join->join.condition, equality);
        NamedColumn key = kind == JOIN_RIGHT ? b : a;
        if (kind == JOIN_FULL) {
            Expr *value = BIND_CALL(binder, "coalesce", a.column->reference, b.column->reference);
            key = (NamedColumn){.column = column_defined(binder, a.column->name, value)};
            attach_dependencies(binder, &result.plan, key.column->reference);
        }
        names_add_entry(binder, &merged, key);
        a.is_hidden = b.is_hidden = true;
        if (a.column != key.column)
            names_add_entry(binder, &result.names, a);
        if (b.column != key.column && join_outputs_right(kind))
            names_add_entry(binder, &result.names, b);
    }
    add_other_names(binder, &result.names, &left.names, &keys, true);
    if (join_outputs_right(kind))
        add_other_names(binder, &result.names, &right.names, &keys, true);
    names_append(binder, &result.names, &merged);
    add_other_names(binder, &result.names, &left.names, &keys, false);
    if (join_outputs_right(kind))
        add_other_names(binder, &result.names, &right.names, &keys, false);
    return result;
}

/* LATERAL */

/* A lateral generator needs no join. Returns it as a LATERAL VIEW, or NULL for any other join. */
static const Relation *get_lateral_view(Binder *binder, const JoinClause *join) {
    const Relation *alias = join->right->kind == RELATION_ALIAS ? join->right : &(Relation){};
    const Relation *function = alias->input ? alias->input : join->right;
    if (!join->is_lateral || join->condition || function->kind != RELATION_FUNCTION ||
        !is_generator_name(function->call->name))
        return nullptr;
    Relation *view = context_copy(binder->cx, function, sizeof *function);
    view->name = alias->name;
    view->columns = alias->columns;
    view->is_outer = join->type == JOIN_TYPE_LEFT;
    return view;
}

/* A side whose rows the join does not preserve cannot depend on the rows of another query. */
static BoundRelation bind_side(Binder *binder, const Environment *environment, const Relation *side,
                               bool is_preserved) {
    int outer_read_count = count_outer_reads(environment);
    int recursive_read_count = binder->recursive_read_count;
    BoundRelation relation = bind_relation(binder, environment, side);
    if (!is_preserved) {
        const char *context = "on this side of an outer, semi or anti join";
        check_no_outer_read(binder, environment, outer_read_count, context);
        check_no_recursive_read(binder, recursive_read_count, context);
    }
    return relation;
}

BoundRelation bind_join(Binder *binder, const Environment *environment, const Relation *relation) {
    const JoinClause *join = &relation->join;
    JoinKind kind = join_kinds[join->type];
    BoundRelation left =
        bind_side(binder, environment, relation->input, kind != JOIN_RIGHT && kind != JOIN_FULL);
    const Relation *view = get_lateral_view(binder, join);
    if (view)
        return bind_generator(binder, environment, left, view);
    Correlation correlation = {.scope = &(NameScope){&left.names, .environment = environment}};
    BoundRelation right =
        join->is_lateral
            ? bind_correlated(binder, environment, join->right, &correlation)
            : bind_side(binder, environment, join->right, kind == JOIN_INNER || kind == JOIN_RIGHT);
    left.plan = project_proxies(binder, left.plan, &correlation, nullptr);
    if (join->is_natural || join->using_columns.count)
        return join_using(binder, kind, left, right,
                          join->is_natural ? find_common_names(binder, &left.names, &right.names)
                                           : join->using_columns);
    Names both = {};
    names_append(binder, &both, &left.names);
    names_append(binder, &both, &right.names);
    Expr *condition =
        join->condition ? bind_condition(binder, environment, &both, join->condition) : nullptr;
    Plan *plan = join_on(binder, kind, (JoinSides){binder, left.plan, .right = right.plan},
                         condition, correlation.references.count > 0);
    return (BoundRelation){plan, join_outputs_right(kind) ? both : left.names};
}
