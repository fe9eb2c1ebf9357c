/* Finds the groups of a batch's rows, and then updates their states a column at a time. */
#include "operators/aggregate/update.h"

#include "ir/stage/segment.h"
#include "operators/aggregate/spill.h"

typedef struct Batch {
    const Frame *frame;
    uint64_t *const *states;
    int count;
    bool is_one_group;
} Batch;

static const uint64_t *get_column(const Batch *batch, int64_t offset) {
    return offset == NO_COLUMN ? nullptr : frame_get_temporary(batch->frame, offset);
}

/* Folds */

/* Fusing several sums in one loop hides the store-to-load latency of consecutive rows of a
 * group. */
enum { MAX_FUSED_SUMS = 4 };

ALWAYS_INLINE void add_words(Batch batch, const FoldInput *inputs, int sum_count,
                             bool starts_with_count) {
    const uint64_t *columns[MAX_FUSED_SUMS];
    int64_t word_indexes[MAX_FUSED_SUMS];
    for (int sum = 0; sum < sum_count; sum++) {
        columns[sum] = get_column(&batch, inputs[sum].columns[0]);
        word_indexes[sum] = inputs[sum].state.word_index;
    }
    for (int64_t i = 0; i < batch.count; i++) {
        uint64_t *states = batch.states[i];
#pragma GCC unroll 4
        for (int sum = 0; sum < sum_count; sum++)
            states[word_indexes[sum]] += sum == 0 && starts_with_count ? 1 : columns[sum][i];
    }
}

ALWAYS_INLINE void add_fused_words(Batch batch, const FoldInput *inputs, int sum_count) {
    if (inputs[0].columns[0] == NO_COLUMN)
        add_words(batch, inputs, sum_count, true);
    else
        add_words(batch, inputs, sum_count, false);
}

/* Only the first sum may count rows. */
static void add_word_sums(Batch batch, const FoldInput *inputs, int sum_count) {
    for (; sum_count >= MAX_FUSED_SUMS; sum_count -= MAX_FUSED_SUMS, inputs += MAX_FUSED_SUMS)
        add_fused_words(batch, inputs, MAX_FUSED_SUMS);
    if (sum_count == 3)
        add_fused_words(batch, inputs, 3);
    else if (sum_count == 2)
        add_fused_words(batch, inputs, 2);
    else if (sum_count == 1)
        add_fused_words(batch, inputs, 1);
}

ALWAYS_INLINE void fold_value(Fold fold, uint64_t *state, uint64_t low, const uint64_t *high) {
    if (fold == FOLD_SUM) {
        UInt128 sum, value = high ? (UInt128)*high << 64 | low : (UInt128)(Int128)(int64_t)low;
        memcpy(&sum, state, sizeof sum);
        sum += value;
        memcpy(state, &sum, sizeof sum);
        if (high)
            state[2] += (uint64_t)((int64_t)*high >> 63) + (sum < value);
    } else if (fold == FOLD_REAL_SUM) {
        Value sum = {.words = {*state}}, value = {.words = {low}};
        *state = value_real(sum.real + value.real).words[0];
    } else {
        *state = fold == FOLD_OR    ? *state | low
                 : fold == FOLD_XOR ? *state ^ low
                 : *state > low     ? *state
                                    : low;
    }
}

ALWAYS_INLINE void fold_column(Batch batch, FoldInput input, Fold fold, bool has_high_words) {
    const uint64_t *low = get_column(&batch, input.columns[0]);
    const uint64_t *high = get_column(&batch, input.columns[1]);
    for (int i = 0; i < batch.count; i++)
        fold_value(fold, batch.states[i] + input.state.word_index, low[i],
                   has_high_words ? &high[i] : nullptr);
}

static void fold_input(Batch batch, FoldInput input) {
    if (input.columns[1] != NO_COLUMN)
        fold_column(batch, input, FOLD_SUM, true);
    else if (input.fold == FOLD_SUM)
        fold_column(batch, input, FOLD_SUM, false);
    else if (input.fold == FOLD_REAL_SUM)
        fold_column(batch, input, FOLD_REAL_SUM, false);
    else if (input.fold == FOLD_MAX)
        fold_column(batch, input, FOLD_MAX, false);
    else if (input.fold == FOLD_OR)
        fold_column(batch, input, FOLD_OR, false);
    else
        fold_column(batch, input, FOLD_XOR, false);
}

/* Other aggregates */

ALWAYS_INLINE Bytes read_bytes(const Batch *batch, const ArgumentInput *input, int index) {
    uint64_t word = get_column(batch, input->columns[0])[index];
    return input->dictionary ? input->dictionary->entries[word]
                             : words_get_bytes(word, get_column(batch, input->columns[1])[index]);
}

/* Writes the members one by one: copying a whole Value that was just built stalls on store
 * forwarding. */
ALWAYS_INLINE void load_argument(const Batch *batch, const ArgumentInput *input, int index,
                                 Value *arg) {
    const uint64_t *low = get_column(batch, input->columns[0]);
    const uint64_t *high = get_column(batch, input->columns[1]);
    const uint64_t *nulls = get_column(batch, input->null_column);
    arg->is_null = nulls && nulls[index];
    if (arg->is_null) {
        arg->words[0] = arg->words[1] = 0;
    } else if (input->dictionary) {
        arg->bytes = input->dictionary->entries[low[index]];
    } else {
        arg->words[0] = low[index];
        arg->words[1] = high ? high[index] : (uint64_t)((int64_t)low[index] >> 63);
    }
}

/* For rows of one group, where repeats change nothing: lists each entry that occurs, once. */
static int list_dictionary_entries(Batch batch, ArgumentInput argument, Bytes *texts) {
    const uint64_t *codes = get_column(&batch, argument.columns[0]);
    bool occurs[MAX_BATCH_ROWS] = {};
    for (int i = 0; i < batch.count; i++)
        occurs[codes[i]] = true;
    int count = 0;
    for (int code = 0; code < argument.dictionary->count; code++)
        if (occurs[code])
            texts[count++] = argument.dictionary->entries[code];
    return count;
}

static void update_texts(Batch batch, const UpdateInput *input, const Accumulation *accumulation,
                         int word_index) {
    const uint64_t *mask = get_column(&batch, input->mask_column);
    const ArgumentInput argument = input->arguments[0];
    void *states[MAX_BATCH_ROWS];
    Bytes texts[MAX_BATCH_ROWS];
    const Aggregate *aggregate = accumulation->call->function->aggregate;
    int count = 0;
    if (batch.is_one_group && !mask && aggregate->ignores_repeats && argument.dictionary &&
        argument.dictionary->count <= MAX_BATCH_ROWS) {
        count = list_dictionary_entries(batch, argument, texts);
        for (int i = 0; i < count; i++)
            states[i] = batch.states[0] + word_index;
    } else {
        for (int i = 0; i < batch.count; i++)
            if (!mask || mask[i]) {
                states[count] = batch.states[i] + word_index;
                texts[count] = read_bytes(&batch, &argument, i);
                __builtin_prefetch(texts[count++].data);
            }
    }
    aggregate->update_texts(accumulation, states, texts, count);
}

static void update_states(Batch batch, const UpdateInput *input) {
    /* A conversion in mid-morsel leaves two states with rows of that morsel, in a known order. */
    enum { MAX_CONVERSIONS = 1 << 24 };
    const LocalGroups *local = batch.frame->output;
    const GroupFormat *format = local->current.format;
    Accumulation accumulation = create_accumulation(local->memory, format, input->accumulator);
    accumulation.morsel = local->first_morsel * MAX_CONVERSIONS + local->conversion_count;
    const Expr *call = accumulation.call;
    const Aggregate *aggregate = call->function->aggregate;
    int word_index = format->states[input->accumulator].word_index;
    if (aggregate->update_texts && type_is_text(call->args[0]->type) &&
        input->arguments[0].columns[0] != NO_COLUMN) {
        update_texts(batch, input, &accumulation, word_index);
        return;
    }
    const uint64_t *mask = get_column(&batch, input->mask_column);
    Value *args = frame_get_temporary(batch.frame, input->values);
    if (aggregate->prefetch && !batch.is_one_group)
        aggregate->prefetch(batch.states, word_index, batch.count);
    int variable_end = 0; /* the arguments from this one on are literals */
    for (int arg = 0; arg < call->arg_count; arg++) {
        args[arg] = call->args[arg]->literal;
        variable_end = input->arguments[arg].columns[0] == NO_COLUMN ? variable_end : arg + 1;
    }
    for (int i = 0; i < batch.count; i++) {
        if (mask && !mask[i])
            continue;
        for (int arg = 0; arg < variable_end; arg++)
            if (input->arguments[arg].columns[0] != NO_COLUMN)
                load_argument(&batch, &input->arguments[arg], i, &args[arg]);
        aggregate->update(&accumulation, batch.states[i] + word_index, args);
    }
}

void aggregate_consume_batch(Frame *frame, const BatchLayout *layout, int64_t count) {
    LocalGroups *local = frame->output;
    uint64_t *states[MAX_BATCH_ROWS];
    Batch batch = {frame, states, (int)count, layout->key_columns == NO_COLUMN};
    frame_check_cancelled(frame);
    const WordColumn *keys =
        batch.is_one_group ? nullptr : frame_get_temporary(frame, layout->key_columns);
    if (frame->morsel_index > local->end_morsel)
        local->first_morsel = frame->morsel_index;
    local->end_morsel = frame->morsel_index + 1;
    groups_make_room(local, layout->table_index, keys, batch.count);
    if (keys) {
        group_table_find(local->current.tables[layout->table_index], keys, batch.count, states);
    } else {
        uint64_t *only_states = groups_get_only_states(&local->current);
        for (int i = 0; i < batch.count; i++)
            states[i] = only_states;
    }
    add_word_sums(batch, layout->word_sums.items, layout->word_sums.count);
    for (int i = 0; i < layout->other_folds.count; i++)
        fold_input(batch, layout->other_folds.items[i]);
    for (int i = 0; i < layout->updates.count; i++)
        update_states(batch, &layout->updates.items[i]);
}

void aggregate_merge_lanes(LocalGroups *local, int64_t accumulator, uint64_t *states,
                           int64_t width) {
    const GroupFormat *format = local->current.format;
    const Aggregate *aggregate = format->sink->accumulators.items[accumulator].aggregate;
    Accumulation accumulation = create_accumulation(local->memory, format, (int)accumulator);
    uint64_t *state =
        groups_get_only_states(&local->current) + format->states[accumulator].word_index;
    for (int64_t lane = 0; lane < width; lane++)
        aggregate->merge(&accumulation, state, states + lane * accumulation.words);
}
