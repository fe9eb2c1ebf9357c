#include "parquet/statistics.h"

#include "parquet/legacy_calendar.h"
#include "parquet/numbers.h"

#include <math.h>

enum {
    /* A chunk in which each value occurs this often is assumed to have all the values in its range.
     */
    MIN_OCCURRENCES = 4,
    ASSUMED_ENTRY_SIZE = 8, /* in a compressed dictionary, where the footer has no distinct count */
};

/* One chunk */

/* NULL if the bound is unusable. Truncated strings are still bounds, so they are usable. */
static ws_value decode_bound(const NumberConverter *converter, const ChunkBound *bound) {
    ws_bytes stored = {bound->bytes, bound->size};
    if (converter->kind == WS_STRING || converter->kind == WS_BINARY)
        return (ws_value){.kind = converter->kind, .bytes = stored};
    ws_unscaled number;
    ws_error ignored;
    if (convert_number(*converter, stored, &number, &ignored) != WS_OK)
        return ws_null();
    ws_value value = load_number(converter, &number);
    if ((value.kind == WS_FLOAT || value.kind == WS_DOUBLE) && isnan(value.real))
        return ws_null();
    /* Rebasing does not preserve the order of timestamps. */
    bool is_rebased = converter->field->has_legacy_calendar && value.kind == WS_TIMESTAMP &&
                      value.integer < FIRST_MODERN_MICROS + MICROS_PER_DAY;
    return is_rebased ? ws_null() : value;
}

ws_status chunk_get_statistics(const RowGroup *row_group, const ParquetField *field,
                               const ws_type *type, ChunkStatistics *statistics, ws_error *error) {
    ChunkMetadata *chunk = &statistics->metadata;
    ValueRange *range = &statistics->range;
    *statistics = (ChunkStatistics){
        .range = {.may_have_nulls = true, .may_have_values = field && field->kind != WS_VOID}};
    if (!range->may_have_values || field->child_count || field->unsupported_type ||
        !field_is_readable_as(field, type))
        return WS_OK;
    TRY(row_group->settings.module->describe_chunk(row_group->footer, row_group->index,
                                                   field->column, chunk, error));
    range->may_have_nulls = field->definition_level && chunk->null_count != 0;
    range->may_have_values = chunk->has_bounds || chunk->null_count != row_group->row_count;
    if (!chunk->has_bounds)
        return WS_OK;
    NumberConverter converter = number_converter_create(row_group->settings, field, type);
    converter.settings.truncates_nanoseconds = true;
    range->min = decode_bound(&converter, &chunk->min);
    range->max = decode_bound(&converter, &chunk->max);
    return WS_OK;
}

/* All chunks */

static bool is_int64(ws_value value) {
    if (value.kind == WS_DECIMAL)
        return value.decimal.high == value.integer >> 63;
    return (value.kind >= WS_TINYINT && value.kind <= WS_BIGINT) ||
           (value.kind >= WS_DATE && value.kind <= WS_DAY_TIME);
}

static void add_bounds(ColumnSummary *summary, ws_value min, ws_value max) {
    if (!is_int64(min) || !is_int64(max) || min.integer > max.integer) {
        summary->lacks_bounds = true;
        return;
    }
    summary->min = summary->chunk_count ? min64(summary->min, min.integer) : min.integer;
    summary->max = summary->chunk_count ? max64(summary->max, max.integer) : max.integer;
    summary->max_chunk_span =
        fmax(summary->max_chunk_span, (double)max.integer - (double)min.integer + 1);
}

void summary_add_chunk(ColumnSummary *summary, const ChunkStatistics *chunk, int64_t row_count) {
    const ChunkMetadata *metadata = &chunk->metadata;
    summary->may_have_nulls |= chunk->range.may_have_nulls;
    summary->row_count += (double)row_count;
    summary->null_count +=
        (double)(chunk->range.may_have_values ? max64(metadata->null_count, 0) : row_count);
    if (!chunk->range.may_have_values)
        return;
    add_bounds(summary, chunk->range.min, chunk->range.max);
    summary->chunk_count++;
    summary->has_plain_pages |= !metadata->dictionary_size;
    int64_t distinct_count = metadata->distinct_count;
    if (distinct_count <= 0)
        distinct_count = metadata->dictionary_size
                             ? metadata->dictionary_size / ASSUMED_ENTRY_SIZE + 1
                             : row_count;
    distinct_count = min64(distinct_count, row_count);
    summary->total_distinct_count += distinct_count;
    if (distinct_count > summary->max_distinct_count) {
        summary->max_distinct_count = distinct_count;
        summary->has_many_values = distinct_count * MIN_OCCURRENCES > row_count;
        summary->lacks_distinct_count = metadata->distinct_count <= 0 && !metadata->dictionary_size;
    }
}

static int64_t estimate_distinct_count(const ColumnSummary *summary, bool has_bounds) {
    if (summary->lacks_distinct_count || (summary->has_many_values && summary->chunk_count > 1))
        return 0;
    /* In a sorted column, each chunk has only its share of the range. */
    double scale = has_bounds
                       ? ((double)summary->max - (double)summary->min + 1) / summary->max_chunk_span
                       : 1;
    return (int64_t)fmin((double)summary->max_distinct_count * scale,
                         (double)summary->total_distinct_count);
}

ws_column_statistics summary_get_statistics(const ColumnSummary *summary, const ws_type *type) {
    ws_column_statistics statistics = {.has_no_nulls = !summary->may_have_nulls,
                                       .null_fraction =
                                           summary->null_count / fmax(summary->row_count, 1)};
    if (!summary->chunk_count)
        return statistics;
    statistics.has_bounds = !summary->lacks_bounds;
    statistics.min = summary->min;
    statistics.max = summary->max;
    statistics.distinct_count = estimate_distinct_count(summary, statistics.has_bounds);
    statistics.is_dictionary_encoded =
        ws_type_kind(type) == WS_STRING && !summary->has_plain_pages && statistics.distinct_count;
    return statistics;
}
