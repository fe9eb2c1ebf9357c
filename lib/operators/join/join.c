/* Connects a join to its pipelines: the build sink, the probe and key filter operators, and the
 * source of build rows. */
#include "operators/join/join.h"

#include "ir/stage/properties.h"
#include "operators/join/codegen.h"
#include "operators/join/spilled_join.h"
#include "operators/rows/row_source.h"
#include "operators/rows/spilled_source.h"
#include "plan/hash_map.h"

bool join_has_build_source(JoinKind kind) {
    return kind == JOIN_RIGHT || kind == JOIN_FULL || kind == JOIN_RIGHT_SEMI ||
           kind == JOIN_RIGHT_ANTI;
}

bool join_drops_unmatched_rows(JoinKind kind) {
    return kind == JOIN_INNER || kind == JOIN_SEMI ||
           (kind != JOIN_FULL && join_has_build_source(kind));
}

/* The build side */

static bool needs_build_rows(const Join *join) {
    return (join->kind != JOIN_SEMI && join->kind != JOIN_ANTI && join->kind != JOIN_MARK) ||
           join->condition || join->comparison;
}

static void *build_table(StoredRows *rows) {
    const Join *join = &((const HashJoin *)rows->sink)->plan->join;
    bool *is_null_safe = NEW_ARRAY(rows->cx, bool, join->keys.count);
    for (int i = 0; i < join->keys.count; i++)
        is_null_safe[i] = join->keys.items[i].is_null_safe;
    JoinTableOptions options = {is_null_safe, needs_build_rows(join),
                                join_has_build_source(join->kind)};
    return rows->is_spilled ? spilled_join_create(rows, options) : join_table_build(rows, options);
}

static FieldWords emit_band_field(Ir *ir, const RowSink *sink, int index) {
    return band_emit_word(ir, &((const HashJoin *)sink)->band, index, true);
}

HashJoin *hash_join_create(Context *cx, const Plan *plan) {
    ColumnList columns = plan->children.items[1]->output;
    HashJoin *join = NEW(cx, HashJoin);
    *join = (HashJoin){{.key_count = plan->join.keys.count, .finish = build_table},
                       plan,
                       NEW_ARRAY(cx, int, columns.count)};
    for (int i = 0; i < plan->join.keys.count; i++)
        LIST_ADD(cx, &join->build.fields, plan->join.keys.items[i].right);

    Walk needed = {.cx = cx};
    for (int i = 0; i < plan->output.count; i++)
        walk_add(&needed, plan->output.items[i]->reference);
    if (plan->join.condition)
        walk_expr(&needed, plan->join.condition);
    if (plan->join.comparison)
        walk_expr(&needed, plan->join.comparison);
    for (int i = 0; i < columns.count; i++) {
        const Column *column = columns.items[i];
        join->field_indexes[i] = walk_has_seen(&needed, column->reference)
                                     ? row_sink_add_column(&join->build, cx, column)
                                     : -1;
    }
    join->band = band_find(cx, plan);
    join->build.extra_field_count = join->band.count;
    join->build.emit_extra_field = emit_band_field;
    row_sink_init(&join->build, cx);
    join->build.finish_row_size = 8 * (int64_t)join->build.layout.word_count + JOIN_ROW_OVERHEAD;
    return join;
}

static const JoinTable *get_table(const HashJoin *join, const PipelineRun *run) {
    return row_sink_get_rows(&join->build, run->execution, run->cx)->finished;
}

/* The probe side */

typedef struct JoinOperator {
    FusedOperator base;
    const HashJoin *join;
} JoinOperator;

/* Lets a table skip the rows whose key is outside the bitmap's range. */
static void add_runtime_filter(PipelineRun *run, const Expr *key, const RankedBitmap *bitmap) {
    while (key->kind == EXPR_COLUMN && key->column->definition)
        key = key->column->definition;
    if (key->kind == EXPR_COLUMN && type_has_bounds(key->type))
        LIST_ADD(
            run->cx, &run->filters,
            (RuntimeFilter){key->column, bitmap->min, bitmap->min + (int64_t)(bitmap->range - 1)});
}

static void open_probe(const FusedOperator *self, PipelineRun *run, StageStep *step) {
    const HashJoin *join = ((const JoinOperator *)self)->join;
    const JoinTable *table = get_table(join, run);
    step->state = context_copy(run->lasting_cx, &(ProbeStep){join, table}, sizeof(ProbeStep));
    step->max_fanout = max64(table->spilled ? table->row_count : table->max_bucket_size, 1);
    if (table->spilled)
        spilled_join_cut_pipeline(run, self->step_index, join, table);
    if (table->spilled || !join_drops_unmatched_rows(join->plan->join.kind))
        return;
    run->is_empty = table->matchable_count == 0;
    if (table->bitmap.words)
        add_runtime_filter(run, join->plan->join.keys.items[0].left, &table->bitmap);
}

static bool build_key_bitmap(RankedBitmap *bitmap, const PipelineRun *run, const JoinTable *table,
                             int key_index) {
    RunScan scan = {{&(RowRun){table->rows, table->matchable_count}, 1}};
    if (table->spilled)
        scan = (RunScan){.lists = table->spilled->partitions,
                         .list_count = table->spilled->partition_count,
                         .reader = {&table->spilled->build->format, run->cx}};
    return ranked_bitmap_build(bitmap, run->lasting_cx, &scan, table->layout, key_index,
                               join_get_max_bitmap_size(run->execution));
}

/* A join with several keys has no bitmap, so the filter makes its own. */
static void open_key_filter(const FusedOperator *self, PipelineRun *run, StageStep *step) {
    const JoinTable *table = get_table(((const JoinOperator *)self)->join, run);
    int key_index = step->plan->key_filter.key_index;
    RankedBitmap *bitmap = context_copy(run->lasting_cx, &table->bitmap, sizeof *bitmap);
    run->is_empty = table->matchable_count == 0;
    bool keeps_nulls = !(table->strict_null_masks[key_index / 64] >> key_index % 64 & 1);
    if (keeps_nulls || (!bitmap->words && (table->key_count == 1 ||
                                           !build_key_bitmap(bitmap, run, table, key_index))))
        return;
    step->state = bitmap;
    add_runtime_filter(run, step->plan->key_filter.key, bitmap);
}

static void add_operator(Context *cx, Pipeline *pipeline, JoinOperator added, StageStep step) {
    added.base.step_index = pipeline->stage.steps.count;
    LIST_ADD(cx, &pipeline->operators, context_copy(cx, &added, sizeof added));
    LIST_ADD(cx, &pipeline->stage.steps, step);
}

void hash_join_add_probe(Context *cx, const HashJoin *join, Pipeline *pipeline) {
    add_operator(cx, pipeline, (JoinOperator){{.open = open_probe}, join},
                 (StageStep){join->plan, join_emit_probe,
                             context_copy(cx, &(ProbeStep){join}, sizeof(ProbeStep)), INT64_MAX});
}

void hash_join_add_key_filter(Context *cx, const HashJoin *join, const Plan *filter,
                              Pipeline *pipeline) {
    add_operator(cx, pipeline, (JoinOperator){{.open = open_key_filter}, join},
                 (StageStep){filter, key_filter_emit, .max_fanout = 1});
}

/* The build side as a source */

typedef struct BuildSource {
    Source base;
    const HashJoin *join;
    const RowSink *probe;
    const int *field_indexes;
} BuildSource;

static MorselDispatcher *open_build_rows(const Source *base, PipelineRun *run) {
    const BuildSource *source = (const BuildSource *)base;
    if (source->probe)
        row_sink_get_rows(source->probe, run->execution, run->cx);
    const JoinTable *table = get_table(source->join, run);
    SourceLayout *layout = row_layout_describe(run->lasting_cx, base->plan, table->layout,
                                               source->field_indexes, table->properties);
    layout->max_row_count = table->row_count;
    const SpilledJoin *spilled = table->spilled;
    if (spilled)
        return spilled_dispatcher_create(run->cx, layout, &spilled->build->format,
                                         &spilled->selected_rows, 0,
                                         spilled->selected_rows.row_count);
    StoredRows rows = {table->layout, {&(RowRun){table->rows, table->row_count}, 1}};
    return row_dispatcher_create(
        run->cx, layout, stored_rows_split_runs(run->cx, &rows, ROW_MORSEL_SIZE),
        (RowSelection){table->is_matched, base->plan->join.kind == JOIN_RIGHT_SEMI});
}

const Source *hash_join_create_source(Context *cx, const HashJoin *join, const RowSink *probe) {
    const Plan *plan = join->plan;
    ColumnList build_columns = plan->children.items[1]->output;
    HashMap fields = {};
    for (int i = 0; i < build_columns.count; i++)
        hash_map_find_address(cx, &fields, build_columns.items[i])->number =
            join->field_indexes[i] + 1;
    int *field_indexes = NEW_ARRAY(cx, int, plan->output.count);
    for (int i = 0; i < plan->output.count; i++)
        field_indexes[i] = hash_map_find_address(cx, &fields, plan->output.items[i])->number - 1;
    BuildSource *source = NEW(cx, BuildSource);
    *source =
        (BuildSource){{plan, open_build_rows,
                       row_layout_describe(cx, plan, &join->build.layout, field_indexes, nullptr),
                       .partition_count = 1},
                      join,
                      probe,
                      field_indexes};

    return &source->base;
}
