#include "parquet/row_filter.h"

#include "filter.h"

#include <math.h>

/* A longer IN list is left to the engine, which has a hash table for it. */
enum { MAX_TESTED_VALUES = 8 };

static bool is_text(const LeafReader *leaf) {
    return leaf->dictionary.layout == LAYOUT_TEXT;
}

static bool is_tested(const RowFilter *filter, const ws_filter *condition) {
    const NumberConverter *converter = &filter->leaf->converter;
    if (condition->column != filter->column || condition->comparison == WS_IS_NOT_NULL ||
        condition->value_count > MAX_TESTED_VALUES ||
        (condition->keeps_nulls && is_text(filter->leaf)))
        return false;
    return condition->comparison == WS_IS_NULL ||
           ((converter->size == 4 || converter->size == 8) && converter->kind != WS_FLOAT);
}

bool row_filter_is_applicable(const RowFilter *filter) {
    for (int i = 0; i < filter->scan->filter_count; i++)
        if (is_tested(filter, &filter->scan->filters[i]))
            return true;
    return false;
}

/* Numbers */

/* Sets the bytes of `matches` for the numbers from `min` to `max`. */
VECTORIZED static void match_range(const void *numbers, int size, int64_t count, int64_t min,
                                   int64_t max, uint8_t *restrict matches) {
    if (size == 8) {
        for (int64_t i = 0; i < count; i++)
            matches[i] |=
                (((const int64_t *)numbers)[i] >= min) & (((const int64_t *)numbers)[i] <= max);
        return;
    }
    int32_t low = (int32_t)max64(min, INT32_MIN), high = (int32_t)min64(max, INT32_MAX);
    for (int64_t i = 0; i < count; i++)
        matches[i] |=
            (((const int32_t *)numbers)[i] >= low) & (((const int32_t *)numbers)[i] <= high);
}

static void match_integers(const LeafReader *leaf, const ws_filter *condition, int64_t count,
                           uint8_t *matches) {
    ws_comparison comparison = condition->comparison;
    for (int i = 0; i < condition->value_count; i++) {
        int64_t min = condition->values[i].integer, max = min;
        if (comparison == WS_IS_LESS || comparison == WS_IS_LESS_OR_EQUAL) {
            max -= comparison == WS_IS_LESS && max > INT64_MIN;
            min = INT64_MIN;
        } else if (comparison != WS_IS_IN) {
            min += comparison == WS_IS_GREATER && min < INT64_MAX;
            max = INT64_MAX;
        }
        match_range(leaf->data, leaf->converter.size, count, min, max, matches);
    }
}

/* NaN matches on either side, and a bound that is NaN excludes nothing. */
VECTORIZED static void match_real_range(const double *numbers, int64_t count, double min,
                                        double max, uint8_t *restrict matches) {
    for (int64_t i = 0; i < count; i++)
        matches[i] |= !(numbers[i] < min) & !(numbers[i] > max);
}

/* A strict comparison matches its bound too. */
static void match_reals(const LeafReader *leaf, const ws_filter *condition, int64_t count,
                        uint8_t *matches) {
    ws_comparison comparison = condition->comparison;
    bool has_min = comparison != WS_IS_LESS && comparison != WS_IS_LESS_OR_EQUAL;
    bool has_max = comparison != WS_IS_GREATER && comparison != WS_IS_GREATER_OR_EQUAL;
    for (int i = 0; i < condition->value_count; i++)
        match_real_range(leaf->data, count, has_min ? condition->values[i].real : -INFINITY,
                         has_max ? condition->values[i].real : INFINITY, matches);
}

/* Strings */

static bool matches_text(const RowFilter *filter, ws_bytes text) {
    ws_value value = {.kind = filter->leaf->converter.kind, .bytes = text};
    for (int i = 0; i < filter->scan->filter_count; i++) {
        const ws_filter *condition = &filter->scan->filters[i];
        if (is_tested(filter, condition) && condition->comparison != WS_IS_NULL &&
            !filter_matches_value(condition, value))
            return false;
    }
    return true;
}

static ws_status select_text(RowFilter *filter, int64_t count, uint8_t *restrict selected,
                             ws_error *error) {
    const LeafReader *leaf = filter->leaf;
    if (leaf->values.layout == LAYOUT_TEXT) {
        for (int64_t i = 0; i < count; i++)
            selected[i] = selected[i] && matches_text(filter, values_get_text(&leaf->values, i));
        return WS_OK;
    }
    if (!filter->entry_matches.data) {
        TRY(buffer_reserve(&filter->entry_matches, filter->scan->allocator, leaf->dictionary.count,
                           error));
        for (int64_t i = 0; i < leaf->dictionary.count; i++)
            ((uint8_t *)filter->entry_matches.data)[i] =
                matches_text(filter, values_get_text(&leaf->dictionary, i));
    }
    const uint8_t *entry_matches = filter->entry_matches.data;
    const int32_t *codes = leaf->data;
    for (int64_t i = 0; i < count; i++)
        selected[i] &= entry_matches[codes[i]];
    return WS_OK;
}

/* Any column */

/* Keeps the rows for which `matches` is `expected`. */
VECTORIZED static void intersect_selection(uint8_t *restrict selected, const uint8_t *matches,
                                           uint8_t expected, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        selected[i] &= matches[i] == expected;
}

VECTORIZED static void match_nulls(const uint8_t *is_valid, int64_t count,
                                   uint8_t *restrict matches) {
    for (int64_t i = 0; i < count; i++)
        matches[i] |= !is_valid[i];
}

ws_status row_filter_apply(RowFilter *filter, int64_t row_count, uint8_t *selected,
                           ws_error *error) {
    const LeafReader *leaf = filter->leaf;
    for (int i = 0; i < filter->scan->filter_count; i++) {
        const ws_filter *condition = &filter->scan->filters[i];
        if (!is_tested(filter, condition))
            continue;
        bool selects_nulls = condition->comparison == WS_IS_NULL;
        if (leaf->has_nulls && (selects_nulls || !condition->keeps_nulls))
            intersect_selection(selected, leaf->is_valid.data, !selects_nulls, row_count);
        else if (selects_nulls)
            memset(selected, 0, (size_t)row_count);
        if (!selects_nulls && !is_text(leaf)) {
            uint8_t matches[BATCH_ROWS] = {};
            (leaf->converter.kind == WS_DOUBLE ? match_reals : match_integers)(leaf, condition,
                                                                               row_count, matches);
            if (leaf->has_nulls && condition->keeps_nulls)
                match_nulls(leaf->is_valid.data, row_count, matches);
            intersect_selection(selected, matches, 1, row_count);
        }
    }
    return is_text(leaf) ? select_text(filter, row_count, selected, error) : WS_OK;
}
