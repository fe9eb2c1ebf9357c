/* From SQL text to a compiled query. */
#include "api/query.h"

#include "api/cache.h"
#include "api/command.h"
#include "api/text_lines.h"
#include "base/memory.h"
#include "binder/bind.h"
#include "exec/program_cache.h"
#include "functions/registry.h"
#include "optimizer/optimizer.h"
#include "wholestage/profile.h"

typedef struct Preparation {
    ws_session *session;
    ws_query *query;
    Bytes sql;
    TextDialect dialect;
    const ws_insert *insert; /* if the statement is one */
} Preparation;

/* The catalog */

static void fold_constants(void *state, Expr *const *exprs, int count, Value *values) {
    ws_query *query = ((Preparation *)state)->query;
    compile_and_fold(&query->compiler, &query->cx, exprs, count, values);
}

static const Function *find_function(void *state, const char *name) {
    Preparation *preparation = state;
    const Entry *entry =
        session_find(preparation->session, &preparation->query->cx, ENTRY_FUNCTION, name);
    return entry ? &entry->overload : nullptr;
}

static bool find_parameter(void *state, const char *view_name, const char *name,
                           const ws_type **type, Value *value) {
    Preparation *preparation = state;
    const Entry *entry =
        session_find_parameter(preparation->session, &preparation->query->cx, view_name, name);
    if (entry) {
        *type = entry->type;
        *value = entry->value;
    }
    return entry;
}

static const Entry *find_table_entry(void *state, const char *name) {
    Preparation *preparation = state;
    ws_query *query = preparation->query;
    const Entry *entry = cache_find_table(preparation->session, &query->cx, name);
    query->settings.cached_bytes = preparation->session->settings.cached_bytes;
    return entry;
}

static const char *find_view(void *state, const char *name) {
    const Entry *entry = find_table_entry(state, name);
    return entry ? entry->view : nullptr;
}

static const ws_table *find_table(void *state, const char *name) {
    const Entry *entry = find_table_entry(state, name);
    return entry && !entry->view ? &entry->table : nullptr;
}

static CatalogTables list_tables(void *state) {
    Preparation *preparation = state;
    CatalogTables tables = {};
    for (const Entry *entry = preparation->session->entries; entry; entry = entry->next)
        if (entry->kind == ENTRY_TABLE)
            LIST_ADD(&preparation->query->cx, &tables, {entry->name, entry->definition});
    return tables;
}

static const ws_table *find_files(void *state, ws_table_location location) {
    Preparation *preparation = state;
    return session_open_files(preparation->session, &preparation->query->cx, location);
}

static SettingList list_settings(void *state) {
    ws_query *query = ((Preparation *)state)->query;
    return settings_list(&query->cx, &query->settings);
}

/* Formats */

static Plan *plan_for_format(Binder *binder, Plan *plan, ws_format format, TextDialect dialect) {
    if (plan->kind == PLAN_LIMIT && limit_keeps_batches(plan)) {
        plan->children.items[0] = plan_for_format(binder, plan_get_input(plan), format, dialect);
        plan->output = plan_get_input(plan)->output;
        return plan;
    }
    SinkChoice sink = bind_settings(binder)->sink;
    ws_format first_format = sink == SINK_ROWS ? WS_ROWS : WS_COLUMNS;
    if (sink != SINK_DIRECT && first_format != format)
        plan = plan_buffer(binder, plan, first_format);
    return format == WS_COLUMNS || format == WS_ROWS ? plan
                                                     : project_text(binder, plan, format, dialect);
}

static PhysicalPlan plan_query(ws_query *query, Binder *binder, Plan *plan, ws_format format,
                               TextDialect dialect) {
    plan = optimize_plan(binder, plan_for_format(binder, plan, format, dialect));
    return physical_plan_create(&query->cx, &query->compiler, plan, format);
}

/* Statements */

static Bytes explain_statement(ws_query *query, const Statement *statement) {
    Context *cx = &query->cx;
    if (statement->kind == STATEMENT_EXPLAIN) {
        const Plan *optimized = optimize_plan(statement->binder, statement->plan);
        PhysicalPlan plan = physical_plan_create(cx, &query->compiler, optimized, WS_COLUMNS);
        return bytes_of(plan_explain(cx, optimized, &plan.stage_numbers));
    }
    SinkChoice sink = query->settings.sink;
    bool is_rows = sink == SINK_ROWS || (sink == SINK_DIRECT && query->format == WS_ROWS);
    PhysicalPlan plan = plan_query(query, statement->binder, statement->plan,
                                   is_rows ? WS_ROWS : WS_COLUMNS, (TextDialect){});
    return physical_plan_list_code(cx, &query->compiler, &plan,
                                   statement->kind == STATEMENT_EXPLAIN_CODEGEN ? LISTING_IR
                                                                                : LISTING_ASSEMBLY);
}

/* Under OPTIMIZE_ALWAYS, compiles the programs that do not depend on the data. All others are
 * compiled at run time. */
static void compile_ahead(void *state) {
    ws_query *query = state;
    for (int i = 0; i < query->plan.pipelines.count && query->settings.optimize == OPTIMIZE_ALWAYS;
         i++) {
        const Pipeline *pipeline = query->plan.pipelines.items[i];
        if (pipeline->programs)
            program_cache_get(pipeline->programs, &query->cx, pipeline->source->layout, -1);
    }
}

static Plan *plan_report(Binder *binder, Bytes text) {
    Plan *one_row = NEW(bind_context(binder), Plan);
    *one_row = (Plan){.kind = PLAN_VALUES, .values.count = 1};
    Expr *literal = bind_literal(binder, TYPE(STRING), value_bytes(text));
    return plan_project(binder, one_row, (const char *[]){"plan"}, &literal, 1);
}

static void plan_analysis(ws_query *query, const Statement *statement) {
    Context *cx = &query->cx;
    query->compiler.counts_rows = query->is_report = true;
    query->schema = type_copy(cx, plan_schema(cx, plan_report(statement->binder, bytes_of(""))));
    query->source_rows = plan_count_source_rows(statement->plan);
    const Plan *optimized = optimize_plan(statement->binder, statement->plan);
    query->plan = physical_plan_create(cx, &query->compiler, optimized, WS_COLUMNS);
    query->analyzed_listing = plan_list_lines(cx, optimized, &query->plan.stage_numbers);
}

static int64_t get_stated_row_count(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT)
        plan = plan_get_input(plan);
    return plan->kind == PLAN_LIMIT    ? plan->limit.count
           : plan->kind == PLAN_VALUES ? plan->values.count
                                       : -1;
}

static void prepare_statement(void *state) {
    Preparation *preparation = state;
    ws_query *query = preparation->query;
    Context *cx = &query->cx;

    Catalog catalog = {&query->settings, function_families, fold_constants, find_parameter,
                       find_view,        find_table,        find_files,     list_tables,
                       preparation,      find_function,     list_settings};
    Statement statement = statement_bind(cx, &catalog, preparation->sql);
    if (statement.kind == STATEMENT_COMMAND) {
        query->schema = type_struct(cx, nullptr, 0);
        preparation->insert = statement.insert;
        if (!statement.insert)
            command_run(preparation->session, cx, statement.command, preparation->sql);
        return;
    }
    preparation->session->has_used_seed |= statement.uses_seed;

    Plan *plan = statement.plan;
    if (statement.kind != STATEMENT_QUERY && statement.kind != STATEMENT_EXPLAIN_ANALYZE) {
        plan = plan_report(statement.binder, explain_statement(query, &statement));
        query->compiler.target = target_find("");
        query->is_report = true;
    }
    if (!target_is_runnable(query->compiler.target))
        context_fail(cx, WS_NO_POSITION, "INVALID_CONF_VALUE",
                     "This machine cannot run code for wholestage.cpu=%s; EXPLAIN can show it.",
                     query->compiler.target->name);
    if (statement.kind == STATEMENT_EXPLAIN_ANALYZE) {
        plan_analysis(query, &statement);
        return;
    }
    query->schema = type_copy(cx, plan_schema(cx, plan));
    query->source_rows = plan_count_source_rows(plan);
    query->stated_row_count = get_stated_row_count(plan);
    query->is_repeatable = statement.is_repeatable;
    query->plan = plan_query(query, statement.binder, plan, query->format, preparation->dialect);
}

static void run_insert(void *state) {
    const Preparation *preparation = state;
    ws_session *session = preparation->session;
    Context *cx = &preparation->query->cx;
    if (!session->insert_handler)
        context_fail(cx, 0, "UNSUPPORTED_FEATURE",
                     "This session has no handler for INSERT OVERWRITE DIRECTORY.");
    error_invalid(&cx->error, "%s could not be written.", preparation->insert->path);
    cx->error.status =
        session->insert_handler(session->insert_state, session, preparation->insert, &cx->error);
    context_check(cx, cx->error.status);
    ws_session_advance_seed(session);
}

static ws_status create_query(ws_session *session, const char *sql, size_t size, ws_format format,
                              TextDialect dialect, ws_query **result, ws_error *error) {
    *result = nullptr;
    if (format > WS_CELLS)
        return error_invalid(error, "`format` must be a ws_format, not %d.", format);
    ws_query *query = memory_zeroed(session_allocator(session), sizeof *query);
    if (!query)
        return error_out_of_memory(error);
    *query = (ws_query){.references = 1,
                        .engine = session->engine,
                        .settings = session->settings,
                        .format = format,
                        .stated_row_count = -1};
    context_init(&query->cx, session_allocator(session));
    session->engine->references++;

    Preparation preparation = {.session = session,
                               .query = query,
                               .sql = {(const uint8_t *)sql, (int64_t)size},
                               .dialect = dialect};
    query->compiler = (Compiler){&query->settings, query->engine->jit,
                                 target_find(query->settings.cpu), &query->compile_nanoseconds};
    ws_status status = compiler_try(&query->compiler, &query->cx, prepare_statement, &preparation);
    query->planning_seconds = ws_query_get_compile_seconds(query);
    if (status == WS_OK && !query_is_analysis(query))
        status = preparation.insert ? context_try(&query->cx, run_insert, &preparation)
                                    : context_try(&query->cx, compile_ahead, query);
    if (status == WS_OK) {
        *result = query;
        return WS_OK;
    }
    error_copy(error, &query->cx.error);
    ws_query_free(query);
    return status;
}

ws_status ws_prepare(ws_session *session, const char *sql, size_t size, ws_format format,
                     ws_query **query, ws_error *error) {
    return create_query(session, sql, size, format, (TextDialect){}, query, error);
}

ws_status ws_prepare_spark_text(ws_session *session, const char *sql, size_t size, ws_format format,
                                const ws_option *options, int option_count, ws_query **query,
                                ws_error *error) {
    *query = nullptr;
    if (format != WS_CSV && format != WS_JSONL)
        return error_invalid(error, "`format` must be WS_CSV or WS_JSONL, not %d.", format);
    return create_query(session, sql, size, format, (TextDialect){true, options, option_count},
                        query, error);
}

void ws_query_free(ws_query *query) {
    if (!query || atomic_fetch_sub(&query->references, 1) > 1)
        return;
    ws_engine *engine = query->engine;
    context_destroy(&query->cx);
    memory_release(&engine->allocator, query);
    ws_engine_free(engine);
}

const Pipeline *query_get_last_pipeline(const ws_query *query, PlanKind source) {
    const Pipeline *pipeline =
        query->plan.root && !query_is_analysis(query) ? query->plan.root->pipeline : nullptr;
    return pipeline && pipeline->stage.source->kind == source ? pipeline : nullptr;
}

const ws_type *ws_query_schema(const ws_query *query) {
    return query->schema;
}

double ws_query_get_compile_seconds(const ws_query *query) {
    return (double)query->compile_nanoseconds * 1e-9;
}

bool ws_query_is_report(const ws_query *query) {
    return query->is_report;
}

bool ws_query_is_command(const ws_query *query) {
    return !query->plan.root;
}

int64_t ws_query_source_rows(const ws_query *query) {
    return query->source_rows;
}

int32_t ws_query_get_stage_count(const ws_query *query) {
    return query->plan.pipelines.count;
}

int32_t ws_query_partitions(const ws_query *query) {
    return query_get_last_pipeline(query, PLAN_RANGE) ? query->plan.root->partition_count : 1;
}

const char *ws_query_why_indivisible(const ws_query *query) {
    if (!query_get_last_pipeline(query, PLAN_RANGE))
        return "it is not one stage over range(): it has an aggregate, a sort, a LIMIT, a union or "
               "another source";
    return query->is_repeatable ? nullptr
                                : "it calls an unseeded random function or reads the clock, and no "
                                  "seed or time is set";
}
