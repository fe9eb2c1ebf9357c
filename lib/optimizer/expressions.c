/* Memoized properties of expressions, splitting and combining conditions, and substitution. */
#include "optimizer/expressions.h"

/* Sets of columns */

ColumnSet create_column_set(Optimizer *optimizer, ColumnList columns) {
    ColumnSet set = {{.cx = optimizer->cx}};
    for (int i = 0; i < columns.count; i++)
        column_set_add(&set, columns.items[i]);
    return set;
}

int find_column_index(ColumnList columns, const Column *column) {
    for (int i = 0; i < columns.count; i++)
        if (columns.items[i] == column)
            return i;
    return -1;
}

/* Properties, each computed on first use */

struct ExprProperties {
    ColumnList read_columns;
    int tree_size;
    bool has_read_columns, has_can_fail, can_fail;
};

static ExprProperties *get_properties(Optimizer *optimizer, const Expr *expr) {
    while (optimizer->properties.count <= expr->id)
        LIST_ADD(optimizer->cx, &optimizer->properties, nullptr);
    ExprProperties **properties = &optimizer->properties.items[expr->id];
    if (!*properties)
        *properties = NEW(optimizer->cx, ExprProperties);
    return *properties;
}

static void add_read_columns(Walk *visited, const Expr *expr, ColumnList *columns) {
    if (expr->is_constant || !walk_add(visited, expr))
        return;
    if (expr->kind == EXPR_COLUMN)
        LIST_ADD(visited->cx, columns, expr->column);
    for (int i = 0; i < expr->parameters.count; i++)
        walk_add(visited, expr->parameters.items[i]->reference);
    for (int i = 0; i < expr->arg_count; i++)
        add_read_columns(visited, expr->args[i], columns);
    if (expr->filter)
        add_read_columns(visited, expr->filter, columns);
}

ColumnList get_read_columns(Optimizer *optimizer, const Expr *expr) {
    ExprProperties *properties = get_properties(optimizer, expr);
    if (!properties->has_read_columns)
        add_read_columns(&(Walk){.cx = optimizer->cx}, expr, &properties->read_columns);
    properties->has_read_columns = true;
    return properties->read_columns;
}

static int count_read_columns(Optimizer *optimizer, const Expr *expr, const ColumnSet *set) {
    ColumnList columns = get_read_columns(optimizer, expr);
    int count = 0;
    for (int i = 0; i < columns.count; i++)
        count += column_set_contains(set, columns.items[i]);
    return count;
}

bool reads_any_column(Optimizer *optimizer, const Expr *expr, const ColumnSet *set) {
    return count_read_columns(optimizer, expr, set) > 0;
}

bool reads_only_columns(Optimizer *optimizer, const Expr *expr, const ColumnSet *set) {
    return count_read_columns(optimizer, expr, set) == get_read_columns(optimizer, expr).count;
}

bool calls_any(const Expr *expr, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (expr_calls(expr, names[i]))
            return true;
    return false;
}

static int count_integer_digits(const ws_type *type) {
    static const int digit_counts[] = {
        [WS_TINYINT] = 3, [WS_SMALLINT] = 5, [WS_INT] = 10, [WS_BIGINT] = 19};
    return type->kind == WS_DECIMAL ? type->precision - type->scale : digit_counts[type->kind];
}

bool is_widening_cast(const Expr *expr) {
    if (!expr_calls(expr, "cast"))
        return false;
    const ws_type *from = expr->args[0]->type, *to = expr->type;
    if (type_is_integral(from) && type_is_integral(to))
        return from->kind <= to->kind;
    return to->kind == WS_DECIMAL && (type_is_integral(from) || from->kind == WS_DECIMAL) &&
           from->scale <= to->scale && count_integer_digits(from) <= count_integer_digits(to);
}

static bool is_positive_integer(const Expr *expr) {
    while (is_widening_cast(expr))
        expr = expr->args[0];
    if (expr->kind != EXPR_LITERAL)
        return false;
    if (expr->type->kind == WS_DECIMAL)
        return !expr->type->scale && expr->literal.decimal > 0;
    return type_is_integral(expr->type) && expr->literal.integer > 0;
}

bool is_total_call(const Expr *call) {
    if (CALLS_ANY(call, "=", "<", "<=", ">", ">=", "<=>", "and", "or", "not", "in", "isnull",
                  "isnotnull", "isnan", "case", "if", "coalesce", "least", "greatest", ".", "&",
                  "|", "^", "substring", "substr", "upper", "lower", "trim", "length", "startswith",
                  "endswith", "contains", "year", "quarter", "month", "day", "hash", "xxhash64"))
        return true;
    const ws_type *type = call->type;
    if (expr_calls(call, "like"))
        return call->args[1]->is_constant;
    if (expr_calls(call, "cast"))
        return is_widening_cast(call) || call->mode == MODE_TRY ||
               (type_is_numeric(call->args[0]->type) &&
                (type->kind == WS_DOUBLE || type->kind == WS_STRING));
    if (!type_is_numeric(type) || type->precision == WS_MAX_PRECISION)
        return false;
    if (CALLS_ANY(call, "+", "-", "*"))
        return call->mode != MODE_ANSI || !type_is_integral(type);
    bool is_division = CALLS_ANY(call, "/", "%", "pmod") ||
                       (expr_calls(call, "div") && type_is_integral(call->args[0]->type));
    return is_division && (call->mode != MODE_ANSI || is_positive_integer(call->args[1]));
}

bool can_fail(Optimizer *optimizer, const Expr *expr) {
    if (expr->kind == EXPR_LITERAL)
        return false;
    ExprProperties *properties = get_properties(optimizer, expr);
    if (properties->has_can_fail)
        return properties->can_fail;
    bool result = expr->kind == EXPR_COLUMN
                      ? expr->column->definition && can_fail(optimizer, expr->column->definition)
                      : !is_total_call(expr);
    for (int i = 0; i < expr->arg_count && !result; i++)
        result = can_fail(optimizer, expr->args[i]);
    properties->has_can_fail = true;
    properties->can_fail = result;
    return result;
}

int get_tree_size(Optimizer *optimizer, const Expr *expr) {
    if (expr->is_constant)
        return 0;
    ExprProperties *properties = get_properties(optimizer, expr);
    if (!properties->tree_size) {
        int64_t size = 1;
        for (int i = 0; i < expr->arg_count; i++)
            size += get_tree_size(optimizer, expr->args[i]);
        properties->tree_size = (int)min64(size, INT32_MAX);
    }
    return properties->tree_size;
}

bool is_equality_call(const Expr *expr) {
    return CALLS_ANY(expr, "=", "<=>");
}

bool is_column_equality(const Expr *expr) {
    return expr_calls(expr, "=") && expr->args[0]->kind == EXPR_COLUMN &&
           expr->args[1]->kind == EXPR_COLUMN;
}

bool match_join_key(Optimizer *optimizer, const Expr *expr, const ColumnSet *right_columns,
                    JoinKey *key) {
    for (int i = 0; i < 2 && is_equality_call(expr) && !expr->is_volatile; i++) {
        *key = (JoinKey){expr->args[i], expr->args[1 - i], expr_calls(expr, "<=>")};
        if (!reads_any_column(optimizer, key->left, right_columns) &&
            reads_only_columns(optimizer, key->right, right_columns))
            return true;
    }
    return false;
}

bool is_column_constraint(const Expr *expr) {
    if (!CALLS_ANY(expr, "=", "<", "<=", ">", ">=", "in") || expr->args[0]->kind != EXPR_COLUMN)
        return false;
    for (int i = 1; i < expr->arg_count; i++)
        if (expr->args[i]->kind != EXPR_LITERAL)
            return false;
    return true;
}

/* Conditions */

void add_operands(Optimizer *optimizer, ExprList *operands, Expr *expr, const char *connective) {
    if (!expr_calls(expr, connective)) {
        binder_charge(optimizer->binder, 1);
        LIST_ADD(optimizer->cx, operands, expr);
        return;
    }
    add_operands(optimizer, operands, expr->args[0], connective);
    add_operands(optimizer, operands, expr->args[1], connective);
}

ExprList split_conjuncts(Optimizer *optimizer, Expr *condition) {
    ExprList conjuncts = {};
    if (condition)
        add_operands(optimizer, &conjuncts, condition, "and");
    return conjuncts;
}

static Expr *combine_operands(Optimizer *optimizer, ExprList operands, const char *connective) {
    Walk added = {.cx = optimizer->cx};
    Expr *result = nullptr;
    for (int i = 0; i < operands.count; i++) {
        Expr *operand = operands.items[i];
        if (operands.count == 1 || walk_add(&added, operand))
            result = result ? BIND_CALL(optimizer->binder, connective, result, operand) : operand;
    }
    return result;
}

Expr *combine_conjuncts(Optimizer *optimizer, ExprList conjuncts) {
    return combine_operands(optimizer, conjuncts, "and");
}

Expr *combine_disjuncts(Optimizer *optimizer, ExprList disjuncts) {
    return combine_operands(optimizer, disjuncts, "or");
}

static bool is_membership_test(const Expr *expr) {
    return CALLS_ANY(expr, "=", "in") && is_column_constraint(expr);
}

/* Two tests of one column for literals merge into one IN. */
static Expr *create_disjunction(Optimizer *optimizer, Expr *left, Expr *right) {
    if (!is_membership_test(left) || !is_membership_test(right) || left->args[0] != right->args[0])
        return BIND_CALL(optimizer->binder, "or", left, right);
    Walk added = {.cx = optimizer->cx};
    ExprList args = {};
    for (int i = 0; i < left->arg_count + right->arg_count; i++) {
        Expr *arg = i < left->arg_count ? left->args[i] : right->args[i - left->arg_count];
        if (walk_add(&added, arg))
            LIST_ADD(optimizer->cx, &args, arg);
    }
    return bind_call(optimizer->binder, "in", args.items, args.count);
}

Expr *derive_implied_condition(Optimizer *optimizer, Expr *condition, const ColumnSet *columns) {
    if (condition->is_volatile || get_tree_size(optimizer, condition) > MAX_TREE_SIZE)
        return nullptr;
    if (!CALLS_ANY(condition, "and", "or")) {
        bool is_usable = !condition->is_constant && !can_fail(optimizer, condition) &&
                         reads_only_columns(optimizer, condition, columns);
        return is_usable ? condition : nullptr;
    }
    Expr *left = derive_implied_condition(optimizer, condition->args[0], columns);
    Expr *right = derive_implied_condition(optimizer, condition->args[1], columns);
    if (left == right)
        return left;
    if (expr_calls(condition, "and"))
        return bind_conjunction(optimizer->binder, left, right);
    return left && right ? create_disjunction(optimizer, left, right) : nullptr;
}

/* Substitution. The replacements are entries of the rewriter's memo. */

/* The rewriter's state is the projection whose columns are replaced by their definitions, if any.
 */
static Expr *replace_expr(Rewriter *rewriter, Expr *expr) {
    if (expr->is_constant)
        return expr;
    if (expr->kind == EXPR_COLUMN && rewriter->state && expr->column->projection == rewriter->state)
        return expr_rewrite(rewriter, expr->column->definition);
    if (!expr->filter)
        return nullptr;
    Expr call = *expr;
    call.filter = expr_rewrite(rewriter, expr->filter);
    call.args = NEW_ARRAY(rewriter->binder->cx, Expr *, expr->arg_count);
    for (int i = 0; i < expr->arg_count; i++)
        call.args[i] = expr_rewrite(rewriter, expr->args[i]);
    return bind_overload(rewriter->binder, &call);
}

Substitution create_substitution(Optimizer *optimizer) {
    return (Substitution){{optimizer->binder, .replace = replace_expr}};
}

void add_replacement(Substitution *substitution, const Column *column, Expr *replacement) {
    Rewriter *rewriter = &substitution->rewriter;
    hash_map_find_address(rewriter->binder->cx, &rewriter->done, column->reference)->value =
        replacement;
}

Expr *substitute(Substitution *substitution, Expr *expr) {
    return expr_rewrite(&substitution->rewriter, expr);
}

static Expr *map_by_substitution(void *state, Expr *expr) {
    return substitute(state, expr);
}

void substitute_in_node(Substitution *substitution, Plan *plan) {
    plan_map_exprs(substitution->rewriter.binder->cx, plan, map_by_substitution, substitution);
}

Expr *replace_column(Optimizer *optimizer, Expr *expr, const Column *column, Expr *replacement) {
    Substitution substitution = create_substitution(optimizer);
    add_replacement(&substitution, column, replacement);
    return substitute(&substitution, expr);
}

static void set_source(Lowering *lowering, const Column *column, Expr *source) {
    if (source && !source->is_volatile)
        add_replacement(&lowering->substitution, column, source);
    else
        column_set_add(&lowering->unavailable, column);
}

Lowering create_lowering(Optimizer *optimizer, const Plan *plan, int child_index) {
    Lowering lowering = {optimizer, create_substitution(optimizer),
                         create_column_set(optimizer, plan->kind == PLAN_GENERATE
                                                          ? plan->generate.columns
                                                          : (ColumnList){})};
    lowering.substitution.rewriter.state = (void *)plan;
    for (int i = 0; i < plan->output.count; i++) {
        const Column *column = plan->output.items[i];
        if (plan->kind == PLAN_UNION)
            set_source(&lowering, column,
                       plan->children.items[child_index]->output.items[i]->reference);
        else if (plan->kind == PLAN_AGGREGATE)
            set_source(&lowering, column,
                       i < plan->aggregate.keys.count ? plan->aggregate.keys.items[i] : nullptr);
        else if (plan->kind == PLAN_WINDOW &&
                 find_column_index(plan->window.partition_keys, column) < 0)
            set_source(&lowering, column, nullptr);
    }
    return lowering;
}

Expr *lower_expr(Lowering *lowering, Expr *expr) {
    Optimizer *optimizer = lowering->optimizer;
    if (reads_any_column(optimizer, expr, &lowering->unavailable))
        return nullptr;
    Expr *lowered = substitute(&lowering->substitution, expr);
    int size = get_tree_size(optimizer, lowered);
    return size <= MAX_TREE_SIZE || size <= get_tree_size(optimizer, expr) ? lowered : nullptr;
}
