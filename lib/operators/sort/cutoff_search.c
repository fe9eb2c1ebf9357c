/* Keys become ranks: unsigned words that ascend in the order of the sort. The threads share one
 * array of the lowest ranks so far, and the last of those is a filter for the remaining splits. */
#include "operators/sort/cutoff_search.h"

#include "binder/statement.h"
#include "exec/parallel.h"
#include "operators/scan/table.h"
#include "value/word_sort.h"

#include <math.h>
#include <pthread.h>

enum { MAX_LIMIT = 1024, BLOCK_ROWS = 1024, MIN_COLUMN_COUNT = 3, MIN_SPLIT_COUNT = 4 };

constexpr uint64_t NO_RANK = UINT64_MAX;

typedef struct Search {
    Execution *execution;
    Plan scan; /* of the key's column alone */
    const ws_type *schema;
    ws_scan request;
    Cutoff cutoff;
    uint64_t flipped_bits; /* from a signed key to its rank */
    int limit;

    pthread_mutex_t lock;
    _Atomic uint64_t last_rank; /* NO_RANK until there are `limit` */
    int rank_count;
    uint64_t ranks[MAX_LIMIT + BLOCK_ROWS];
} Search;

/* Ranks */

/* Maps the bits of a double to an integer in the same order, and back. */
static int64_t flip_negative_real(int64_t bits) {
    return bits ^ (bits >> 63 & INT64_MAX);
}

static Value convert_rank(const Search *search, uint64_t rank) {
    if (rank == NO_RANK)
        return value_null();
    int64_t key = (int64_t)(rank ^ search->flipped_bits);
    return value_integer(type_is_real(search->cutoff.column->type) ? flip_negative_real(key) : key);
}

static void compute_ranks(const Search *search, const ws_vector *keys, int64_t first, int count,
                          uint64_t *restrict ranks) {
    const void *data = vector_element(keys, first);
    uint64_t flipped_bits = search->flipped_bits;
    if (type_is_real(keys->type)) {
        for (int i = 0; i < count; i++) {
            double key = ((const double *)data)[i];
            ranks[i] = (uint64_t)flip_negative_real(value_real(isnan(key) ? NAN : key).integer);
        }
    } else if (vector_element_size(keys->type) == sizeof(int32_t)) {
        for (int i = 0; i < count; i++)
            ranks[i] = (uint64_t)((const int32_t *)data)[i];
    } else {
        memcpy(ranks, data, (size_t)count * sizeof *ranks);
    }
    for (int i = 0; i < count; i++)
        ranks[i] ^= flipped_bits;
}

static void add_ranks(Search *search, const uint64_t *ranks, int count) {
    pthread_mutex_lock(&search->lock);
    uint64_t *end = mempcpy(search->ranks + search->rank_count, ranks, (size_t)count * sizeof *end);
    search->rank_count = (int)min64(end - search->ranks, search->limit);
    if (search->rank_count == search->limit) {
        words_select(search->ranks, search->ranks + search->limit - 1, end);
        search->last_rank = search->ranks[search->limit - 1];
    }
    pthread_mutex_unlock(&search->lock);
}

/* NULLs are left out, which can only make the cutoff less selective. */
static void add_keys(Search *search, const ws_vector *keys, int64_t key_count) {
    for (int64_t first = 0; first < key_count; first += BLOCK_ROWS) {
        uint64_t ranks[BLOCK_ROWS], last_rank = search->last_rank;
        int count = (int)min64(key_count - first, BLOCK_ROWS), kept_count = 0;
        compute_ranks(search, keys, first, count, ranks);
        for (int i = 0; i < count; i++)
            if (ranks[i] < last_rank && !vector_is_null(keys, first + i))
                ranks[kept_count++] = ranks[i];
        if (kept_count)
            add_ranks(search, ranks, kept_count);
    }
}

/* Splits */

typedef struct SplitSearch {
    Search *search;
    Context *cx;
    SplitReader split;
    void *token;
    ws_vector *spare;
} SplitSearch;

static void read_keys(void *state) {
    SplitSearch *self = state;
    for (;;) {
        execution_check_cancelled(self->search->execution, self->cx);
        ws_batch batch;
        split_reader_read(&self->split, self->cx, &batch, &self->token);
        if (!self->token)
            return;
        batch_admit(self->cx, self->search->schema, WS_COLUMNS, &batch, &self->spare);
        add_keys(self->search, batch.columns->children, batch.count);
        split_reader_release(&self->split, self->token);
        self->token = nullptr;
    }
}

/* Splits are taken from both ends, so that a table that is sorted by the key skips its middle. */
static void search_split(void *state, Context *cx, int64_t task_index) {
    Search *search = state;
    const ws_table *table = search->scan.scan.table;
    int64_t index = task_index % 2 ? table->split_count - 1 - task_index / 2 : task_index / 2;
    Cutoff cutoff = search->cutoff;
    cutoff.value = convert_rank(search, search->last_rank);
    ws_scan request = scan_add_cutoff(cx, &search->scan, search->request, cutoff);
    SplitSearch self = {search, cx};
    split_reader_open(&self.split, cx, table, index, &request);
    ws_status status = context_try(cx, read_keys, &self);
    split_reader_release(&self.split, self.token);
    split_reader_close(&self.split);
    ws_vector_free(self.spare);
    context_check(cx, status);
}

static bool saves_time(const Plan *scan, const ws_type *key_type, int64_t limit) {
    const ws_table *table = scan->scan.table;
    return table->decodes_on_demand && table->format == WS_COLUMNS && !table->needs_all_columns &&
           !table->has_shared_readers && !table->is_single_pass &&
           table->split_count >= MIN_SPLIT_COUNT && scan->output.count >= MIN_COLUMN_COUNT &&
           limit <= MAX_LIMIT && (type_is_plain_integer(key_type) || key_type->kind == WS_DOUBLE);
}

Value cutoff_search(Execution *execution, Context *cx, const Plan *scan, Cutoff cutoff,
                    int64_t limit) {
    if (!saves_time(scan, cutoff.column->type, limit))
        return value_null();
    Search *search = NEW(cx, Search);
    search->execution = execution;
    search->scan = (Plan){PLAN_SCAN, .scan.table = scan->scan.table};
    for (int i = 0; i < scan->output.count; i++) {
        if (scan->output.items[i] != cutoff.column)
            continue;
        LIST_ADD(cx, &search->scan.output, scan->output.items[i]);
        LIST_ADD(cx, &search->scan.scan.columns, scan->scan.columns.items[i]);
    }
    search->schema = plan_schema(cx, &search->scan);
    search->request = scan_create_request(cx, &search->scan, execution, nullptr);
    search->cutoff = (Cutoff){cutoff.column, cutoff.comparison};
    search->flipped_bits =
        (uint64_t)(cutoff.comparison == WS_IS_LESS_OR_EQUAL ? INT64_MIN : INT64_MAX);
    search->limit = (int)limit;
    search->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    search->last_rank = NO_RANK;
    parallel_for(execution, cx, scan->scan.table->split_count, search_split, search);
    return convert_rank(search, search->last_rank);
}
