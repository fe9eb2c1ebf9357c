/* A pipeline is found from the top down: it takes in projections, filters, generators and the probe
 * sides of joins until it meets a node that must be its source. */
#include "planner/planner.h"

#include "binder/statement.h"
#include "exec/program_cache.h"
#include "operators/aggregate/aggregate.h"
#include "operators/join/join.h"
#include "operators/recursion/recursion.h"
#include "operators/rows/row_source.h"
#include "operators/scan/scan.h"
#include "operators/sort/sort.h"
#include "operators/stream/stream.h"
#include "operators/window/window.h"

/* Pipelines and segments run one another on the stack of the caller, who may have only a megabyte.
 */
enum { MAX_DEPTH = 200, MAX_JOINS = 500, MAX_GENERATORS = 100 };

typedef struct Planner {
    Context *cx;
    const Compiler *compiler;
    PhysicalPlan result;
    int depth;
    HashMap operators; /* a join, a SharedQuery or a recursion -> what runs it */

    /* Within the step of a recursion */
    Recursion *recursion;
    int working_table_reads;
} Planner;

static const StreamPlan *plan_stream(Planner *planner, const Plan *plan, ws_format format);
static Pipeline *plan_pipeline(Planner *planner, const Plan *top, bool probes_top);

static void **find_operator(Planner *planner, const void *key) {
    return &hash_map_find_address(planner->cx, &planner->operators, key)->value;
}

static void check_count(Planner *planner, const char *what, int count, int max_count) {
    if (count > max_count)
        context_fail(planner->cx, WS_NO_POSITION, "LIMIT_EXCEEDED",
                     "%s %d exceeds the maximum of %d.", what, count, max_count);
}

static void descend(Planner *planner) {
    check_count(planner, "Stage depth", ++planner->depth, MAX_DEPTH);
}

/* Row counts */

int64_t plan_count_source_rows(const Plan *plan) {
    while (plan->children.count == 1)
        plan = plan_get_input(plan);
    if (plan->kind == PLAN_RANGE)
        return plan->range.count > INT64_MAX ? INT64_MAX : (int64_t)plan->range.count;
    if (plan->kind != PLAN_UNION && plan->kind != PLAN_JOIN)
        return plan->kind == PLAN_VALUES ? plan->values.count : -1;
    int64_t total = 0;
    for (int i = 0; i < plan->children.count; i++) {
        int64_t row_count = plan_count_source_rows(plan->children.items[i]);
        if (row_count < 0)
            return -1;
        total += min64(row_count, INT64_MAX - total);
    }
    return total;
}

/* A bound on the rows that the plan yields, which takes no account of its filters. */
static int64_t compute_max_row_count(const Plan *plan) {
    int64_t limit = INT64_MAX, total = 0;
    for (; plan->children.count == 1 && plan->kind != PLAN_GENERATE; plan = plan_get_input(plan))
        if (plan->kind == PLAN_LIMIT && plan->limit.count >= 0)
            limit = min64(limit, plan->limit.count);
    if (plan->kind == PLAN_RANGE || plan->kind == PLAN_VALUES)
        return min64(limit, max64(plan_count_source_rows(plan), 1));
    for (int i = 0; plan->kind == PLAN_UNION && i < plan->children.count; i++)
        total += min64(compute_max_row_count(plan->children.items[i]), INT64_MAX - total);
    return plan->kind == PLAN_UNION ? min64(limit, total) : limit;
}

/* Sinks */

/* A plan node gets the number of the first pipeline that has it, so a pipeline breaker gets that of
 * the pipeline that it ends. */
static void set_stage_number(Planner *planner, const Plan *plan) {
    int *number = &hash_map_find_address(planner->cx, &planner->result.stage_numbers, plan)->number;
    if (!*number && plan->kind != PLAN_UNION)
        *number = planner->result.pipelines.count;
}

static void add_pipeline(Planner *planner, Pipeline *pipeline) {
    pipeline->index = planner->result.pipelines.count;
    pipeline->stage.counts_rows = planner->compiler->counts_rows;
    pipeline_finish(pipeline, planner->cx, planner->compiler);
    LIST_ADD(planner->cx, &planner->result.pipelines, pipeline);
    set_stage_number(planner, pipeline->stage.source);
    for (int i = 0; i < pipeline->stage.steps.count; i++)
        set_stage_number(planner, pipeline->stage.steps.items[i].plan);
}

/* A join's flags of matched rows are part of its result, so `is_stateful` makes a recursion build
 * it again at each level. */
static void plan_sink(Planner *planner, Sink *sink, const Plan *input, bool probes_top,
                      bool is_stateful) {
    int reads_before = planner->working_table_reads;
    Pipeline *pipeline = plan_pipeline(planner, input, probes_top);
    pipeline->create_emitter = sink->methods->create_emitter;
    pipeline->sink = sink;
    add_pipeline(planner, pipeline);
    sink->pipeline = pipeline;
    sink->id = planner->result.sink_count++;
    if (planner->recursion && (is_stateful || planner->working_table_reads > reads_before)) {
        LIST_ADD(planner->cx, &planner->recursion->dependent_sink_ids, sink->id);
        planner->working_table_reads++;
    }
}

static RowSink *create_row_sink(Planner *planner, ColumnList columns) {
    RowSink *sink = NEW(planner->cx, RowSink);
    for (int i = 0; i < columns.count; i++)
        LIST_ADD(planner->cx, &sink->fields, columns.items[i]->reference);
    row_sink_init(sink, planner->cx);
    return sink;
}

static RowSink *plan_row_sink(Planner *planner, const Plan *input) {
    RowSink *sink = create_row_sink(planner, input->output);
    plan_sink(planner, &sink->base, input, false, false);
    return sink;
}

static const StreamPlan *finish_stream(Planner *planner, Pipeline *pipeline, const Plan *plan,
                                       ws_format format) {
    const PipelineStreamPlan *stream =
        pipeline_stream_plan_create(planner->cx, pipeline, plan_schema(planner->cx, plan), format);
    add_pipeline(planner, pipeline);
    return &stream->base;
}

/* A pipeline with no operators. */
static const StreamPlan *plan_source_stream(Planner *planner, const Source *source) {
    Pipeline *pipeline = NEW(planner->cx, Pipeline);
    *pipeline = (Pipeline){.stage = {source->plan, .output = source->plan->output}, source};
    return finish_stream(planner, pipeline, source->plan, WS_COLUMNS);
}

/* Sources */

static HashJoin *plan_join_build(Planner *planner, const Plan *plan) {
    HashJoin *join = *find_operator(planner, plan);
    if (join)
        return join;
    join = *find_operator(planner, plan) = hash_join_create(planner->cx, plan);
    plan_sink(planner, &join->build.base, plan->children.items[1], false,
              join_has_build_source(plan->join.kind));
    return join;
}

static const Source *plan_right_join(Planner *planner, const Plan *plan) {
    Context *cx = planner->cx;
    const HashJoin *join = plan_join_build(planner, plan);
    if (plan->join.kind == JOIN_RIGHT_SEMI || plan->join.kind == JOIN_RIGHT_ANTI) {
        RowSink *probe = create_row_sink(planner, (ColumnList){});
        plan_sink(planner, &probe->base, plan, true, true);
        return hash_join_create_source(cx, join, probe);
    }
    const StreamPlan *inputs[2];
    inputs[0] = finish_stream(planner, plan_pipeline(planner, plan, true), plan, WS_COLUMNS);
    inputs[1] = plan_source_stream(planner, hash_join_create_source(cx, join, nullptr));
    return stream_source_create(cx, plan, union_plan_create(cx, plan, inputs, 2), INT64_MAX);
}

static const Source *plan_shared_scan(Planner *planner, const Plan *plan) {
    const SharedQuery *query = plan->shared_scan.query;
    const RowSink *sink = *find_operator(planner, query);
    if (!sink) {
        RowSink *created = plan_row_sink(planner, query->plan);
        sink = *find_operator(planner, query) = created;
    }
    for (int i = 0; planner->recursion && i < planner->recursion->dependent_sink_ids.count; i++)
        planner->working_table_reads +=
            planner->recursion->dependent_sink_ids.items[i] == sink->base.id;
    HashMap fields = {};
    for (int i = 0; i < query->plan->output.count; i++)
        hash_map_find_address(planner->cx, &fields, query->plan->output.items[i])->number = i;
    int *field_indexes = NEW_ARRAY(planner->cx, int, plan->output.count);
    for (int i = 0; i < plan->output.count; i++)
        field_indexes[i] =
            hash_map_find_address(planner->cx, &fields, plan->shared_scan.columns.items[i])->number;
    return row_source_create(planner->cx, plan, sink, field_indexes);
}

static const Source *plan_recursion(Planner *planner, const Plan *plan) {
    Context *cx = planner->cx;
    Recursion *recursion = *find_operator(planner, plan) = NEW(cx, Recursion);
    recursion->plan = plan;
    recursion->anchor = plan_row_sink(planner, plan->children.items[0]);
    Recursion *outer = planner->recursion;
    planner->recursion = recursion;
    RowSink *step = create_row_sink(planner, plan->children.items[1]->output);
    plan_sink(planner, &step->base, plan->children.items[1], false, true);
    recursion->dependent_sink_ids.count--; /* the stream clears that one itself */
    planner->recursion = outer;
    RowSink *twin = context_copy(cx, step, sizeof *step);
    twin->base.id = planner->result.sink_count++;
    recursion->steps[0] = step;
    recursion->steps[1] = twin;
    recursion->level_stream =
        plan_source_stream(planner, recursion_create_source(cx, recursion, plan));
    return stream_source_create(cx, plan, recursion_create_stream(cx, recursion), INT64_MAX);
}

static const Source *plan_aggregate(Planner *planner, const Plan *plan) {
    Sink *sink = aggregate_create_sink(planner->cx, plan);
    plan_sink(planner, sink, plan_get_input(plan), false, false);
    set_stage_number(planner, plan);
    return aggregate_create_source(planner->cx, plan, sink);
}

static const Source *plan_sort(Planner *planner, const Plan *sort, const Plan *top) {
    SortSink *sink = sort_create_sink(planner->cx, top);
    plan_sink(planner, &sink->rows.base, plan_get_input(sort), false, false);
    set_stage_number(planner, sort);
    return sort_create_source(planner->cx, top, sink);
}

static const Source *plan_window(Planner *planner, const Plan *plan) {
    SortSink *sink = window_create_sink(planner->cx, plan);
    plan_sink(planner, &sink->rows.base, plan_get_input(plan), false, false);
    set_stage_number(planner, plan);
    return window_create_source(planner->cx, plan, sink);
}

static const Source *plan_source(Planner *planner, const Plan *plan) {
    Context *cx = planner->cx;
    const Plan *input = plan_get_input(plan);
    const StreamPlan *stream;
    switch (plan->kind) {
    case PLAN_RANGE:
        return range_source_create(cx, plan);
    case PLAN_VALUES:
        return values_source_create(cx, plan);
    case PLAN_SCAN:
        return table_source_create(cx, plan);
    case PLAN_SHARED_SCAN:
        return plan_shared_scan(planner, plan);
    case PLAN_RECURSIVE_SCAN:
        planner->working_table_reads++;
        return recursion_create_source(cx, *find_operator(planner, plan->recursive_scan), plan);
    case PLAN_RECURSION:
        return plan_recursion(planner, plan);
    case PLAN_JOIN:
        return plan_right_join(planner, plan);
    case PLAN_AGGREGATE:
        return plan_aggregate(planner, plan);
    case PLAN_SORT:
        return plan_sort(planner, plan, plan);
    case PLAN_WINDOW:
        return plan_window(planner, plan);
    case PLAN_USER_CALL:
        return user_call_source_create(cx, plan, plan_stream(planner, input, WS_COLUMNS));
    case PLAN_LIMIT:
        if (input->kind == PLAN_SORT)
            return plan_sort(planner, input, plan);
        stream = limit_plan_create(cx, plan, plan_stream(planner, input, WS_COLUMNS));
        break;
    case PLAN_BUFFER:
        stream = plan_stream(planner, input, plan->buffer_format);
        break;
    default:
        stream = plan_stream(planner, plan, WS_COLUMNS);
    }
    return stream_source_create(cx, plan, stream, compute_max_row_count(plan));
}

/* Pipelines */

/* With `probes_top`, the top is a join whose probe the pipeline ends in, whatever its kind. */
static Pipeline *plan_pipeline(Planner *planner, const Plan *top, bool probes_top) {
    Context *cx = planner->cx;
    descend(planner);
    LIST(const Plan *) steps = {};
    const Plan *plan = top;
    int join_count = 0, generator_count = 0;
    for (; plan_is_fused(plan) || (probes_top && plan == top) ||
           (plan->kind == PLAN_JOIN && !join_has_build_source(plan->join.kind));
         plan = plan_get_input(plan)) {
        LIST_ADD(cx, &steps, plan);
        join_count += plan->kind == PLAN_JOIN;
        generator_count += plan->kind == PLAN_GENERATE;
        check_count(planner, "A stage's join count", join_count, MAX_JOINS);
        check_count(planner, "A stage's generator count", generator_count, MAX_GENERATORS);
        if (plan->kind == PLAN_JOIN)
            plan_join_build(planner, plan);
    }
    Pipeline *pipeline = NEW(cx, Pipeline);
    *pipeline = (Pipeline){.stage = {plan, .output = top->output}, plan_source(planner, plan)};
    while (steps.count) {
        const Plan *step = steps.items[--steps.count];
        if (step->kind == PLAN_JOIN)
            hash_join_add_probe(cx, plan_join_build(planner, step), pipeline);
        else if (step->kind == PLAN_KEY_FILTER)
            hash_join_add_key_filter(cx, plan_join_build(planner, step->key_filter.join), step,
                                     pipeline);
        else
            LIST_ADD(cx, &pipeline->stage.steps, (StageStep){step});
    }
    planner->depth--;
    return pipeline;
}

static const StreamPlan *plan_union(Planner *planner, const Plan *plan, ws_format format) {
    const StreamPlan **inputs = NEW_ARRAY(planner->cx, const StreamPlan *, plan->children.count);
    descend(planner);
    for (int i = 0; i < plan->children.count; i++)
        inputs[i] = plan_stream(planner, plan->children.items[i], format);
    planner->depth--;
    return union_plan_create(planner->cx, plan, inputs, plan->children.count);
}

/* Its chunks are whole batches of the plan's output, in vectors that pipelines own. */
static const StreamPlan *plan_stream(Planner *planner, const Plan *plan, ws_format format) {
    if (plan->kind == PLAN_UNION)
        return plan_union(planner, plan, format);
    if (plan->kind == PLAN_LIMIT && limit_keeps_batches(plan))
        return limit_plan_create(planner->cx, plan,
                                 plan_stream(planner, plan_get_input(plan), format));
    return finish_stream(planner, plan_pipeline(planner, plan, false), plan, format);
}

PhysicalPlan physical_plan_create(Context *cx, const Compiler *compiler, const Plan *plan,
                                  ws_format format) {
    Planner planner = {cx, compiler};
    const StreamPlan *root = plan_stream(&planner, plan, format);
    planner.result.root = root;
    return planner.result;
}

Bytes physical_plan_list_code(Context *cx, const Compiler *compiler, const PhysicalPlan *plan,
                              Listing listing) {
    Buffer text = {.cx = cx};
    for (int i = 0; i < plan->pipelines.count; i++) {
        const Pipeline *pipeline = plan->pipelines.items[i];
        StageOptions options = {pipeline->source->layout, pipeline_get_speculation(pipeline)};
        buffer_add(&text, compile_listing(compiler, cx, &pipeline->stage, options,
                                          pipeline->create_emitter(pipeline->sink, cx), listing));
        buffer_add_byte(&text, '\n');
    }
    return buffer_bytes(&text);
}
