/* Checks a call with OVER and binds it to a placeholder, and later builds the PLAN_WINDOW nodes. */
#include "binder/window.h"

#include "binder/call.h"
#include "binder/overload.h"
#include "binder/subquery.h"
#include "binder/window_frame.h"
#include "value/compare.h"

/* All of a window call but its inputs, which are the placeholder's arguments in this order: the
 * partition keys, the sort keys, the columns of RANGE bounds, the call's arguments, its filter. */
struct WindowTemplate {
    int partition_key_count;
    OrderingList order;
    WindowCall call;
};

enum { MAX_WINDOW_DEPTH = 8 };

const Function window_placeholder = {.name = "window"};

/* Binding */

const WindowSpec *resolve_window(Binder *binder, const Environment *environment,
                                 const WindowSpec *window) {
    for (int depth = 0; window->reference; depth++) {
        const WindowSpec *found = nullptr;
        for (const Environment *enclosing = environment; enclosing && !enclosing->view && !found;
             enclosing = enclosing->outer)
            found =
                enclosing->windows
                    ? hash_map_find_name(binder->cx, enclosing->windows, window->reference)->value
                    : nullptr;
        if (!found || depth > 1)
            BINDER_FAIL(binder, "MISSING_WINDOW_SPECIFICATION",
                        "No WINDOW clause defines the window `%.200s`.", window->reference);
        window = found;
    }
    return window;
}

static Expr *bind_window_key(Binder *binder, const NameScope *scope, const Node *node,
                             const char *error_class) {
    Expr *key = bind_node(binder, scope, node);
    if (!type_is_orderable(key->type))
        BINDER_FAIL(binder, error_class, "A window cannot sort by %s, because %s has no order.",
                    expr_text(binder->cx, key), type_name(binder->cx, key->type));
    return key;
}

static void check_window_function(Binder *binder, const Node *node, WindowFunction function,
                                  const WindowSpec *window) {
    if (!window->order.count)
        BINDER_FAIL(binder, "WINDOW_FUNCTION_FRAME_NOT_ORDERED", "The window of %s needs ORDER BY.",
                    node->name);
    bool is_required_frame =
        function < WINDOW_LAG && window->is_range == (function == WINDOW_CUME_DIST) &&
        !window->start.offset && window->start.is_preceding && window->end.is_current_row;
    if (window->has_frame && function != WINDOW_NTH_VALUE && !is_required_frame)
        BINDER_FAIL(binder, "WINDOW_FUNCTION_AND_FRAME_MISMATCH",
                    "The window of %s cannot have this frame.", node->name);
}

static void check_window_aggregate(Binder *binder, const Node *node, const WindowSpec *window) {
    if (node->is_distinct)
        BINDER_FAIL(binder, "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                    "A window function cannot take DISTINCT.");
    bool is_whole_partition =
        !window->order.count &&
        (!window->has_frame || (!window->start.offset && !window->end.offset &&
                                !window->start.is_current_row && !window->end.is_current_row));
    bool is_ordered_set = names_match(node->name, "median") ||
                          (node->within_group && !names_match(node->name, "mode"));
    if (is_ordered_set && !is_whole_partition)
        BINDER_FAIL(binder, "INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC",
                    "The window of %s cannot have ORDER BY or a frame.", node->name);
}

static bool have_same_order(const WindowTemplate *a, const WindowTemplate *b) {
    if (a->partition_key_count != b->partition_key_count || a->order.count != b->order.count)
        return false;
    for (int i = 0; i < a->order.count; i++)
        if (a->order.items[i].is_descending != b->order.items[i].is_descending ||
            a->order.items[i].nulls_first != b->order.items[i].nulls_first)
            return false;
    return true;
}

static bool have_same_call(const WindowCall *a, const WindowCall *b) {
    return a->call->function == b->call->function && a->call->option == b->call->option &&
           a->call->mode == b->call->mode && a->call->arg_count == b->call->arg_count &&
           a->is_range == b->is_range && a->start.kind == b->start.kind &&
           a->end.kind == b->end.kind && a->start.row_offset == b->start.row_offset &&
           a->end.row_offset == b->end.row_offset;
}

/* Equal templates have one index, so that equal window calls are one expression. */
static int intern_template(Binder *binder, const WindowTemplate *template) {
    binder_charge(binder, binder->windows.count / 16);
    for (int i = 0; i < binder->windows.count; i++)
        if (have_same_order(binder->windows.items[i], template) &&
            have_same_call(&binder->windows.items[i]->call, &template->call))
            return i;
    LIST_ADD(binder->cx, &binder->windows, context_copy(binder->cx, template, sizeof *template));
    return binder->windows.count - 1;
}

typedef struct WindowBinding {
    WindowTemplate template;
    ExprList inputs;   /* those that precede the call's arguments */
    HashMap arguments; /* the reference of a proxy column -> the argument that it stands for */
} WindowBinding;

/* An aggregate may have been expanded into several, each of which gets a placeholder. */
static Expr *create_placeholder(Rewriter *rewriter, Expr *expr) {
    Binder *binder = rewriter->binder;
    WindowBinding *binding = rewriter->state;
    if (expr->kind == EXPR_COLUMN)
        return hash_map_find_address(binder->cx, &binding->arguments, expr)->value;
    if (expr->kind != EXPR_CALL || (!expr->function->aggregate && !expr->function->window))
        return nullptr;
    ExprList args = {};
    for (int i = 0; i < binding->inputs.count; i++)
        LIST_ADD(binder->cx, &args, binding->inputs.items[i]);
    for (int i = 0; i < expr->arg_count; i++)
        LIST_ADD(binder->cx, &args, expr_rewrite(rewriter, expr->args[i]));
    if (expr->filter)
        LIST_ADD(binder->cx, &args, expr_rewrite(rewriter, expr->filter));
    binding->template.call.call = expr;
    return bind_overload(binder, &(Expr){EXPR_CALL, expr->type, .function = &window_placeholder,
                                         .args = args.items, .arg_count = args.count,
                                         .option = intern_template(binder, &binding->template)});
}

/* Hides an argument from the checks of aggregates, since here it may contain one. */
static Expr *create_proxy(Binder *binder, WindowBinding *binding, Expr *argument) {
    if (argument->is_constant || argument->kind == EXPR_LAMBDA) /* which the overloads reject */
        return argument;
    Expr *proxy = column_new(binder, expr_text(binder->cx, argument), argument->type)->reference;
    hash_map_find_address(binder->cx, &binding->arguments, proxy)->value = argument;
    return proxy;
}

static Expr *resolve_window_function(Binder *binder, const Node *node, const Overloads *overloads,
                                     ExprList args) {
    Expr call = *bind_overloads(binder, overloads, args.items, args.count);
    if (call.function->window >= WINDOW_LAG) {
        ExprList all = {};
        for (int i = 0; i < call.arg_count; i++)
            LIST_ADD(binder->cx, &all, call.args[i]);
        LIST_ADD(binder->cx, &all, bind_boolean(binder, node->ignores_nulls));
        call.args = all.items;
        call.arg_count = all.count;
    }
    return bind_overload(binder, &call);
}

/* The named windows whose keys are being bound, in this query and those around it. */
static int count_open_windows(const NameScope *scope) {
    int count = scope->window_depth;
    for (const Environment *enclosing = scope->environment; enclosing; enclosing = enclosing->outer)
        if (enclosing->correlation &&
            (!enclosing->outer || enclosing->outer->correlation != enclosing->correlation))
            count += enclosing->correlation->scope->window_depth;
    return count;
}

Expr *bind_window_call(Binder *binder, const NameScope *outer, const Node *node,
                       const Overloads *overloads) {
    WindowFunction function = overloads->list.items[0].function->window;
    if ((!function && !overloads->is_aggregate) || strncmp(overloads->name, "grouping", 8) == 0)
        BINDER_FAIL(binder, "UNSUPPORTED_EXPR_FOR_WINDOW",
                    "%s is neither a window function nor an aggregate.", node->name);
    if (!outer->is_select_list || outer->parameters.count)
        BINDER_FAIL(
            binder, "UNSUPPORTED_EXPR_FOR_OPERATOR",
            "A window function can only be in a select list, outside aggregates and lambdas.");
    NameScope scope = *outer;
    scope.alias_rule = ALIAS_REFUSED;
    const WindowSpec *window = resolve_window(binder, scope.environment, node->window);
    scope.window_depth += node->window->reference != nullptr;
    if (count_open_windows(&scope) > MAX_WINDOW_DEPTH)
        BINDER_FAIL(binder, "LIMIT_EXCEEDED",
                    "The window `%.200s` refers to itself, or the depth of named windows exceeds "
                    "the maximum of %d.",
                    node->window->reference, MAX_WINDOW_DEPTH);
    if (function)
        check_window_function(binder, node, function, window);
    else
        check_window_aggregate(binder, node, window);

    WindowBinding binding = {.template = {window->partition_keys.count, .order = window->order}};
    for (int i = 0; i < window->partition_keys.count; i++)
        LIST_ADD(binder->cx, &binding.inputs,
                 bind_window_key(binder, &scope, window->partition_keys.items[i],
                                 "EXPRESSION_TYPE_IS_NOT_ORDERABLE"));
    ExprList sort_keys = {};
    for (int i = 0; i < window->order.count; i++) {
        LIST_ADD(binder->cx, &sort_keys,
                 bind_window_key(binder, &scope, window->order.items[i].key,
                                 "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE"));
        LIST_ADD(binder->cx, &binding.inputs, sort_keys.items[i]);
    }
    bind_frame(binder, window, sort_keys, &binding.template.call, &binding.inputs);

    ExprList args = bind_arguments(binder, &scope, node);
    for (int i = 0; i < args.count; i++)
        args.items[i] = create_proxy(binder, &binding, args.items[i]);
    if (node->filter)
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE", "A window function cannot take FILTER.");
    Expr *call = function ? resolve_window_function(binder, node, overloads, args)
                          : resolve_aggregate(binder, node, overloads, args);
    return expr_rewrite(&(Rewriter){binder, create_placeholder, .state = &binding}, call);
}

/* Attaching */

static Expr *collect_placeholder(Rewriter *rewriter, Expr *expr) {
    if (expr->function == &window_placeholder)
        LIST_ADD(rewriter->binder->cx, (ExprList *)rewriter->state, expr);
    if (expr->kind == EXPR_COLUMN && column_is_unprojected(expr->column))
        expr_rewrite(rewriter, expr->column->definition);
    return nullptr;
}

static ExprList collect_placeholders(Binder *binder, Expr *const *exprs, int count) {
    ExprList found = {};
    Rewriter collector = {binder, collect_placeholder, .state = &found};
    for (int i = 0; binder->windows.count && i < count; i++)
        expr_rewrite(&collector, exprs[i]);
    return found;
}

bool contains_window(Binder *binder, Expr *const *exprs, int count) {
    return collect_placeholders(binder, exprs, count).count > 0;
}

typedef struct WindowPlanner {
    Plan **plan;
    ExprList placeholders;
    HashMap results; /* placeholder -> Column */
    HashMap inputs;  /* an argument of a placeholder -> Column */
} WindowPlanner;

static bool have_same_keys(Binder *binder, const Expr *a, const Expr *b) {
    const WindowTemplate *template = binder->windows.items[a->option];
    binder_charge(binder, 1);
    if (!have_same_order(template, binder->windows.items[b->option]))
        return false;
    for (int i = 0; i < template->partition_key_count + template->order.count; i++)
        if (a->args[i] != b->args[i])
            return false;
    return true;
}

static Column *attach_input(Rewriter *rewriter, Expr *input) {
    Context *cx = rewriter->binder->cx;
    WindowPlanner *planner = rewriter->state;
    Column *column = hash_map_find_address(cx, &planner->inputs, input)->value;
    if (!column)
        column = attach_column(rewriter->binder, planner->plan, expr_rewrite(rewriter, input));
    hash_map_find_address(cx, &planner->inputs, input)->value = column;
    return column;
}

/* An argument of the call stays a literal if it is one. */
static Expr *attach_argument(Rewriter *rewriter, Expr *argument) {
    return argument->kind == EXPR_LITERAL ? argument : attach_input(rewriter, argument)->reference;
}

static WindowCall attach_call(Rewriter *rewriter, const Expr *placeholder) {
    Binder *binder = rewriter->binder;
    const WindowTemplate *template = binder->windows.items[placeholder->option];
    Expr *const *next = placeholder->args + template->partition_key_count + template->order.count;
    WindowCall call = template->call;
    for (int i = 0; i < 2; i++) {
        FrameBound *bound = i ? &call.end : &call.start;
        if (call.is_range && bound->kind == BOUND_OFFSET) {
            bound->key = attach_input(rewriter, *next++);
            bound->limit = attach_input(rewriter, *next++);
        }
    }
    Expr function = *call.call;
    function.type = placeholder->type;
    function.args = NEW_ARRAY(binder->cx, Expr *, function.arg_count + 1);
    for (int i = 0; i < function.arg_count; i++)
        function.args[i] = attach_argument(rewriter, *next++);
    bool has_filter = next < placeholder->args + placeholder->arg_count;
    function.filter = has_filter ? attach_argument(rewriter, *next) : nullptr;
    call.call = bind_overload(binder, &function);
    call.result = column_new(binder, expr_text(binder->cx, call.call), function.type);
    return call;
}

/* Adds the node that computes `first` and every other placeholder with the same keys. A placeholder
 * whose inputs contain a window waits for its own node, since that window must be below it. */
static void attach_node(Rewriter *rewriter, const Expr *first) {
    Binder *binder = rewriter->binder;
    WindowPlanner *planner = rewriter->state;
    const WindowTemplate *template = binder->windows.items[first->option];
    for (int i = 0; i < first->arg_count; i++)
        expr_rewrite(rewriter, first->args[i]);
    Window window = {};
    for (int i = 0; i < template->partition_key_count; i++)
        columns_add(binder, &window.partition_keys, attach_input(rewriter, first->args[i]));
    for (int i = 0; i < template->order.count; i++)
        LIST_ADD(binder->cx, &window.order,
                 (SortKey){attach_input(rewriter, first->args[template->partition_key_count + i]),
                           template->order.items[i].is_descending,
                           template->order.items[i].nulls_first});
    for (int i = 0; i < planner->placeholders.count; i++) {
        const Expr *other = planner->placeholders.items[i];
        bool is_ready = have_same_keys(binder, first, other) &&
                        !hash_map_find_address(binder->cx, &planner->results, other)->value;
        if (!is_ready || (other != first && contains_window(binder, other->args, other->arg_count)))
            continue;
        WindowCall call = attach_call(rewriter, other);
        LIST_ADD(binder->cx, &window.calls, call);
        hash_map_find_address(binder->cx, &planner->results, other)->value = call.result;
    }
    *planner->plan = plan_new(binder, PLAN_WINDOW, *planner->plan);
    (*planner->plan)->window = window;
    for (int i = 0; i < window.calls.count; i++)
        columns_add(binder, &(*planner->plan)->output, window.calls.items[i].result);
}

static Expr *replace_placeholder(Rewriter *rewriter, Expr *expr) {
    Context *cx = rewriter->binder->cx;
    WindowPlanner *planner = rewriter->state;
    if (expr->function != &window_placeholder)
        return nullptr;
    if (!hash_map_find_address(cx, &planner->results, expr)->value)
        attach_node(rewriter, expr);
    return ((Column *)hash_map_find_address(cx, &planner->results, expr)->value)->reference;
}

void attach_windows(Binder *binder, Plan **plan, ExprList exprs) {
    WindowPlanner planner = {plan, .placeholders =
                                       collect_placeholders(binder, exprs.items, exprs.count)};
    Rewriter replacer = {binder, replace_placeholder, .state = &planner};
    for (int i = 0; planner.placeholders.count && i < exprs.count; i++)
        exprs.items[i] = expr_rewrite(&replacer, exprs.items[i]);
}
