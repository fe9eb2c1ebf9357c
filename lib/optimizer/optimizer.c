/* The sequence of rules, and the driver that applies each to the main plan and the shared queries.
 */
#include "optimizer/optimizer.h"

#include "optimizer/rules.h"
#include "plan/verify.h"

#define KIND(name) (1U << PLAN_##name)
#define RULE(name) #name, name

typedef struct Pass {
    const char *name;
    Rule *rule;
    uint32_t node_kinds; /* if not 0, the pass is skipped unless the statement has one of these */
    bool is_required;
    bool visits_readers_first; /* otherwise a shared query comes before the plans that read it */
} Pass;

static const Pass passes[] = {
    {RULE(inline_shared_queries), KIND(SHARED_SCAN), .is_required = true},
    {RULE(prune_columns), KIND(JOIN), .is_required = true, .visits_readers_first = true},

    /* Predicates and subqueries. A domain is taken from an outer side that is already filtered. */
    {RULE(fold_constants), .node_kinds = KIND(SCAN) | KIND(JOIN)},
    {RULE(factor_disjunctions), .node_kinds = KIND(JOIN)},
    {RULE(simplify_outer_joins), .node_kinds = KIND(JOIN)},
    {RULE(push_filters), .node_kinds = KIND(FILTER) | KIND(JOIN)},
    {RULE(convert_mark_joins), .node_kinds = KIND(JOIN)},
    {RULE(decorrelate), KIND(JOIN), .is_required = true},
    {RULE(simplify_subquery_joins), .node_kinds = KIND(JOIN)},
    {RULE(fold_constants), .node_kinds = KIND(JOIN) | KIND(WINDOW)},
    {RULE(simplify_outer_joins), .node_kinds = KIND(JOIN)},
    {RULE(split_disjunctions), .node_kinds = KIND(JOIN)},
    {RULE(infer_constraints), .node_kinds = KIND(JOIN)},
    {RULE(push_filters), .node_kinds = KIND(JOIN)},
    {RULE(filter_shared_queries), KIND(SHARED_SCAN), .visits_readers_first = true},
    {RULE(share_single_pass_scans), KIND(SCAN), .is_required = true},
    {RULE(prune_columns), KIND(JOIN), .is_required = true, .visits_readers_first = true},

    /* Physical choices */
    {RULE(order_joins), .node_kinds = KIND(JOIN)},
    {RULE(estimate_row_counts), .is_required = true},
    {RULE(preaggregate), .node_kinds = KIND(JOIN) | KIND(GENERATE) | KIND(UNION)},
    {RULE(extract_join_keys), .node_kinds = KIND(JOIN)},
    {RULE(choose_build_sides), .node_kinds = KIND(JOIN)},
    {RULE(add_key_filters), .node_kinds = KIND(JOIN)},
    {RULE(extract_user_calls), .is_required = true},
    {RULE(prune_columns), .is_required = true, .visits_readers_first = true},
    {RULE(add_scan_filters), .node_kinds = KIND(SCAN)},
    {RULE(limit_window_ranks), .node_kinds = KIND(WINDOW)},
    {RULE(choose_eager_columns), .is_required = true},
};

static_assert(COUNT_OF(passes) <= 64, "Settings.disabled_rules has a bit for each pass.");

uint64_t optimizer_find_rule(Bytes name) {
    bool is_all = bytes_equal(name, bytes_of("all"));
    uint64_t bits = 0;
    for (int i = 0; i < COUNT_OF(passes); i++)
        if (!passes[i].is_required && (is_all || bytes_equal(name, bytes_of(passes[i].name))))
            bits |= 1ULL << i;
    return bits;
}

bool is_rule_enabled(const Optimizer *optimizer, const char *name) {
    uint64_t disabled = bind_settings(optimizer->binder)->disabled_rules;
    return !disabled || !(disabled & optimizer_find_rule(bytes_of(name)));
}

/* Fills in node_kinds, shared_queries and reader_counts. */
static void collect_sources(Optimizer *optimizer, const Plan *plan) {
    optimizer->node_kinds |= 1U << plan->kind;
    for (int i = 0; i < plan->children.count; i++)
        collect_sources(optimizer, plan->children.items[i]);
    if (plan->kind == PLAN_SCAN)
        ++*get_reader_count(optimizer, plan->scan.table);
    if (plan->kind == PLAN_SHARED_SCAN &&
        ++*get_reader_count(optimizer, plan->shared_scan.query) == 1) {
        collect_sources(optimizer, plan->shared_scan.query->plan);
        LIST_ADD(optimizer->cx, &optimizer->shared_queries, plan->shared_scan.query);
    }
}

static void analyze_statement(Optimizer *optimizer, const Plan *plan) {
    optimizer->node_kinds = 0;
    optimizer->shared_queries.count = 0;
    optimizer->reader_counts = (HashMap){};
    collect_sources(optimizer, plan);
}

static Plan *run_pass(Optimizer *optimizer, const Pass *pass, Plan *plan) {
    optimizer->rule_state = nullptr;
    optimizer->binder->steps = 0; /* each pass has the budget that binding had */
    int count = optimizer->shared_queries.count;
    for (int i = 0; i <= count; i++) {
        int index = pass->visits_readers_first ? count - i : i;
        SharedQuery *query = index < count ? optimizer->shared_queries.items[index] : nullptr;
        Plan **root = query ? &query->plan : &plan;
        optimizer->current_query = query;
        *root = pass->rule(optimizer, *root);
    }
    analyze_statement(optimizer, plan);
#ifndef NDEBUG
    for (int i = 0; i < optimizer->shared_queries.count; i++)
        plan_verify(optimizer->cx, optimizer->shared_queries.items[i]->plan,
                    optimizer->binder->expr_count, pass->name);
    plan_verify(optimizer->cx, plan, optimizer->binder->expr_count, pass->name);
#endif
    return plan;
}

Plan *optimize_plan(Binder *binder, Plan *plan) {
    Optimizer optimizer = {binder, .cx = binder->cx};
    analyze_statement(&optimizer, plan);
    for (int i = 0; i < COUNT_OF(passes); i++) {
        const Pass *pass = &passes[i];
        bool is_applicable = !pass->node_kinds || (pass->node_kinds & optimizer.node_kinds);
        if (is_applicable && is_rule_enabled(&optimizer, pass->name))
            plan = run_pass(&optimizer, pass, plan);
    }
    return plan;
}
