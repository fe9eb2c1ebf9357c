/* Compiles and runs the stage that maps a dictionary's entries, and caches its results. */
#include "exec/dictionary_mapper.h"

#include "ir/builder/codegen_state.h"
#include "ir/builder/frame.h"
#include "ir/stage/word_write.h"
#include "ir/values/serialization.h"
#include "storage/dictionary_builder.h"

struct CachedMapping {
    const Expr *expr;
    const Dictionary *dictionary;     /* NULL for a choice among literals */
    const DictionaryMapping *mapping; /* NULL if the expression fails */
};

/* Stores the expression's value for source row i in word row i of Frame.output. */
typedef struct MappingSink {
    SinkEmitter base;
    const Expr *expr;
    RowLayout layout;
} MappingSink;

static void store_results(Ir *ir, SinkEmitter *base, ColumnGroup) {
    const MappingSink *sink = (const MappingSink *)base;
    FieldWords field = lanes_to_field(ir, ir_emit(ir, sink->expr), ir_pointer(ir, ir->cx));
    int64_t stride = 8 * (int64_t)sink->layout.word_count;
    LLVMValueRef row = IR(Add, ir->codegen->begin, ir->codegen->rows_done);
    store_transposed(
        ir, ir_assemble_word_row(ir, &sink->layout, &field), sink->layout.word_count,
        ir_element(ir, ir->i8, IR_FRAME(ir, ir->pointer, output), IR(Mul, row, ir_i64(ir, stride))),
        stride);
}

/* The entries as word rows of one string, and then a NULL. */
static const uint64_t **create_input_rows(Context *cx, const Dictionary *dictionary) {
    static const uint64_t null_row[3] = {1};
    const uint64_t **rows = NEW_ARRAY(cx, const uint64_t *, dictionary->count + 1);
    for (int i = 0; i < dictionary->count; i++) {
        Bytes entry = dictionary->entries[i];
        uint64_t row[] = {0, (uintptr_t)entry.data, (uint64_t)entry.size};
        rows[i] = context_copy(cx, row, sizeof row);
    }
    rows[dictionary->count] = null_row;
    return rows;
}

static const Value *evaluate_entries(const DictionaryEvaluator *evaluator, const Expr *expr,
                                     const Column *column, const Dictionary *dictionary) {
    Context *cx = evaluator->cx;
    int count = dictionary->count + 1;
    RowLayout input_layout = row_layout_create(cx, &column->type, 1);
    SourceLayout layout = {
        .row_layout = &input_layout,
        .columns = &(SourceColumn){.properties = {.is_padded = true}, .is_in_word_row = true},
        .max_row_count = count};
    Plan source = {.kind = PLAN_VALUES, .output = {(Column **)&column, 1, 1}};
    MappingSink sink = {{.consume = store_results}, expr, row_layout_create(cx, &expr->type, 1)};
    const Program *program = compile_stage(evaluator->compiler, cx, &(Stage){.source = &source},
                                           (StageOptions){.layout = &layout}, &sink.base, 0);

    Frame *frame = frame_create(cx, program, &cx->allocator);
    uint64_t *rows = frame->output =
        NEW_ARRAY(cx, uint64_t, (int64_t)(count + MAX_WIDTH) * sink.layout.word_count);
    frame->input = &(SourceBatch){.word_rows = create_input_rows(cx, dictionary)};
    if (frame_run_rows(frame, 0, (uint64_t)count) != WS_OK) {
        if (frame->scratch.error.status != WS_QUERY_ERROR)
            context_check(cx, error_copy(&cx->error, &frame->scratch.error));
        return nullptr;
    }
    Value *values = NEW_ARRAY(cx, Value, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = word_row_get(&sink.layout, rows + i * sink.layout.word_count, 0);
    return values;
}

/* Codes are given in the order of the entries, with NULL's first, so that the dictionary for a
 * longer input extends that for a shorter one. */
static void encode_results(Context *cx, DictionaryMapping *mapping, int count,
                           const void *identity) {
    DictionaryBuilder builder = {.cx = cx};
    Value *codes = NEW_ARRAY(cx, Value, count);
    for (int n = 0; n < count; n++) {
        int i = (n + count - 1) % count;
        Value value = mapping->values[i];
        codes[i] =
            value.is_null ? value : value_integer(dictionary_builder_add(&builder, value.bytes));
    }
    mapping->codes = codes;
    mapping->dictionary = dictionary_builder_snapshot(&builder, identity);
}

static bool is_worth_mapping(const DictionaryEvaluator *evaluator, const Dictionary *dictionary) {
    enum { MIN_ROWS = 2048, MIN_ROWS_PER_ENTRY = 8 };
    return evaluator->row_count < 0 || evaluator->compiler->settings->optimize >= OPTIMIZE_ALWAYS ||
           evaluator->row_count >= MIN_ROWS + (int64_t)MIN_ROWS_PER_ENTRY * dictionary->count;
}

static const DictionaryMapping *map_dictionary(DictionaryMapper *base, const Expr *expr,
                                               const Column *column, const Dictionary *dictionary) {
    DictionaryEvaluator *evaluator = (DictionaryEvaluator *)base;
    if (!is_worth_mapping(evaluator, dictionary))
        return nullptr;
    const DictionaryMapping *related = nullptr;
    for (int i = 0; i < evaluator->mappings.count; i++) {
        CachedMapping cached = evaluator->mappings.items[i];
        if (cached.expr == expr && cached.dictionary == dictionary)
            return cached.mapping;
        if (!related && cached.expr == expr && cached.dictionary &&
            cached.dictionary->identity == dictionary->identity)
            related = cached.mapping;
    }
    DictionaryMapping *mapping = NEW(evaluator->cx, DictionaryMapping);
    mapping->values = evaluate_entries(evaluator, expr, column, dictionary);
    if (!mapping->values)
        mapping = nullptr;
    else if (type_is_text(expr->type))
        encode_results(evaluator->cx, mapping, dictionary->count + 1, related ? related : mapping);
    LIST_ADD(evaluator->cx, &evaluator->mappings, (CachedMapping){expr, dictionary, mapping});
    return mapping;
}

static const DictionaryMapping *enumerate_values(DictionaryMapper *base, const Expr *expr,
                                                 const Value *values, int count) {
    DictionaryEvaluator *evaluator = (DictionaryEvaluator *)base;
    for (int i = 0; i < evaluator->mappings.count; i++)
        if (evaluator->mappings.items[i].expr == expr && !evaluator->mappings.items[i].dictionary)
            return evaluator->mappings.items[i].mapping;
    DictionaryMapping *mapping = NEW(evaluator->cx, DictionaryMapping);
    mapping->values = context_copy(evaluator->cx, values, (size_t)count * sizeof *values);
    encode_results(evaluator->cx, mapping, count, mapping);
    LIST_ADD(evaluator->cx, &evaluator->mappings, (CachedMapping){expr, nullptr, mapping});
    return mapping;
}

void dictionary_evaluator_init(DictionaryEvaluator *evaluator, Context *cx,
                               const Compiler *compiler) {
    *evaluator =
        (DictionaryEvaluator){{map_dictionary, enumerate_values}, cx, compiler, .row_count = -1};
}
