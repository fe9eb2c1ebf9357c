/* Window calls over random frames, against a naive evaluation. */
#include "fixtures.h"

#include <stdlib.h>

enum { ROW_COUNT = 5000, NULL_VALUE = -1, UNBOUNDED = 1 << 20, CALL_COUNT = 8 };

typedef struct InputRow {
    int64_t id, partition, key, value;
} InputRow;

typedef struct FrameSpec {
    bool is_range;
    int64_t start, end;
} FrameSpec;

/* Reads a CSV field that is empty or not negative. */
static int64_t parse_field(const char **cursor) {
    int64_t number = NULL_VALUE;
    for (; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        number = 10 * max64(number, 0) + **cursor - '0';
    if (**cursor != ',' && **cursor != '\n')
        ck_abort_msg("unexpected output: %.60s", *cursor);
    ++*cursor;
    return number;
}

static const char *format_bound(int64_t offset) {
    const char *side = offset < 0 ? "PRECEDING" : "FOLLOWING";
    if (llabs(offset) == UNBOUNDED)
        return context_format(test_context(), "UNBOUNDED %s", side);
    return offset ? context_format(test_context(), "%lld %s", llabs(offset), side) : "CURRENT ROW";
}

/* `rows` are one partition, in order. The results are in the order of the query's calls. */
static void evaluate_naively(const InputRow *rows, int count, int index, FrameSpec frame,
                             int64_t results[CALL_COUNT]) {
    int64_t value_count = 0, sum = 0, max = NULL_VALUE, first = NULL_VALUE, rank = 1;
    int64_t dense_rank = 1;
    for (int i = 0; i < count; i++) {
        rank += rows[i].key < rows[index].key;
        dense_rank += rows[i].key < rows[index].key && rows[i].key != rows[i + 1].key;
        int64_t distance = frame.is_range ? rows[i].key - rows[index].key : i - index;
        if (distance < frame.start || distance > frame.end || rows[i].value == NULL_VALUE)
            continue;
        first = value_count++ ? first : rows[i].value;
        sum += rows[i].value;
        max = max64(max, rows[i].value);
    }
    sum = value_count ? sum : NULL_VALUE;
    memcpy(results, (int64_t[]){value_count, sum, sum, sum, max, first, rank, dense_rank},
           CALL_COUNT * sizeof *results);
}

static FrameSpec create_random_frame(uint64_t *seed, int case_index) {
    uint64_t width = case_index % 3 == 0 ? 4 : case_index % 3 == 1 ? 60 : 2000;
    FrameSpec frame = {case_index % 4 == 3,
                       (int64_t)random_below(seed, 2 * width) - (int64_t)width};
    frame.end = frame.start + (int64_t)random_below(seed, 2 * width);
    if (case_index % 7 == 5)
        frame.start = -UNBOUNDED;
    if (case_index % 7 == 6)
        frame.end = UNBOUNDED;
    return frame;
}

LOOP_TEST(random_frames_match_a_naive_evaluation, 12) {
    uint64_t seed = 1 + (uint64_t)_i;
    FrameSpec frame = create_random_frame(&seed, _i);
    int partition_count = _i < 2 ? 1 : 4 + (int)random_below(&seed, _i % 2 ? 10 : 900);
    const char *sql = context_format(
        test_context(),
        "SELECT id, p, k, v, count(v) OVER w, sum(v) OVER w, bigint(sum(double(v)) OVER w), "
        "bigint(sum(v * 1e25BD) OVER w / 1e25BD), max(v) OVER w, first(v, true) OVER w, "
        "rank() OVER peers, dense_rank() OVER peers "
        "FROM (SELECT id, pmod(hash(id, %d), %d) AS p, pmod(hash(id, 1L), 3000) AS k, "
        "if(hash(id) %% 5 = 0, NULL, pmod(hash(id, 2L), 1000)) AS v FROM range(%d)) "
        "WINDOW peers AS (PARTITION BY p ORDER BY k), "
        "w AS (PARTITION BY p ORDER BY k %s BETWEEN %s AND %s) ORDER BY p, k, id",
        _i, partition_count, ROW_COUNT, frame.is_range ? "RANGE" : "ROWS",
        format_bound(frame.start), format_bound(frame.end));
    const char *cursor = get_query_output(WS_CSV, sql);
    static InputRow rows[ROW_COUNT];
    static int64_t actual[ROW_COUNT][CALL_COUNT];
    for (int i = 0; i < ROW_COUNT; i++) {
        rows[i].id = parse_field(&cursor);
        rows[i].partition = parse_field(&cursor);
        rows[i].key = parse_field(&cursor);
        rows[i].value = parse_field(&cursor);
        for (int call = 0; call < CALL_COUNT; call++)
            actual[i][call] = parse_field(&cursor);
    }
    ck_assert_str_eq(cursor, "");
    for (int first = 0, end = 0; first < ROW_COUNT; first = end) {
        while (end < ROW_COUNT && rows[end].partition == rows[first].partition)
            end++;
        for (int i = first; i < end; i++) {
            int64_t expected[CALL_COUNT];
            evaluate_naively(rows + first, end - first, i - first, frame, expected);
            if (memcmp(actual[i], expected, sizeof expected) != 0)
                ck_abort_msg("the row with id %d differs in %s", (int)rows[i].id, sql);
        }
    }
}
