/* Finds a band in a join's condition, emits its bounds, and searches the sorted build rows. */
#include "operators/join/band.h"

#include "binder/binder.h"
#include "exec/budget.h"
#include "ir/expression/catch.h"
#include "operators/sort/sorter.h"

/* Planning */

typedef struct BandSearch {
    Context *cx;
    Walk build_columns;
    BandBound found[2]; /* the first of each direction */
} BandSearch;

typedef enum Sides { READS_PROBE = 1, READS_BUILD = 2 } Sides;

typedef struct SideSearch {
    const Walk *build_columns;
    unsigned sides;
} SideSearch;

static void add_side(void *state, const Expr *expr) {
    SideSearch *search = state;
    if (expr->kind == EXPR_COLUMN)
        search->sides |= walk_has_seen(search->build_columns, expr) ? READS_BUILD : READS_PROBE;
}

static unsigned find_sides(const BandSearch *search, const Expr *expr) {
    SideSearch found = {&search->build_columns};
    walk_expr(&(Walk){search->cx, add_side, &found}, expr);
    return found.sides;
}

static bool have_ordered_words(const ws_type *a, const ws_type *b) {
    return a->kind == b->kind && a->scale == b->scale && a->kind != WS_VOID &&
           (type_is_inline(a) || a->kind == WS_DECIMAL);
}

static void search_conjunct(BandSearch *search, const Expr *expr) {
    if (expr_calls(expr, "and")) {
        for (int i = 0; i < expr->arg_count; i++)
            search_conjunct(search, expr->args[i]);
        return;
    }
    bool is_less = expr_calls(expr, "<") || expr_calls(expr, "<=");
    if (!(is_less || expr_calls(expr, ">") || expr_calls(expr, ">=")) || expr->is_volatile ||
        !have_ordered_words(expr->args[0]->type, expr->args[1]->type))
        return;
    for (int i = 0; i < 2; i++) {
        BandBound *bound = &search->found[is_less == i];
        if (!bound->build && find_sides(search, expr->args[i]) == READS_BUILD &&
            find_sides(search, expr->args[!i]) == READS_PROBE)
            *bound = (BandBound){expr->args[i], expr->args[!i]};
    }
}

Band band_find(Context *cx, const Plan *join) {
    if (join->join.keys.count || !join->join.condition)
        return (Band){};
    BandSearch search = {cx, {.cx = cx}};
    ColumnList columns = join->children.items[1]->output;
    for (int i = 0; i < columns.count; i++)
        walk_add(&search.build_columns, columns.items[i]->reference);
    search_conjunct(&search, join->join.condition);
    BandBound upper = search.found[0], lower = search.found[1];
    if (upper.build)
        return (Band){{upper, lower}, lower.build ? 2 : 1};
    return (Band){{{lower.build, lower.probe, .is_reversed = true}}, lower.build != nullptr};
}

/* Generated code */

/* A wide decimal saturates. */
static LLVMValueRef emit_ordered_word(Ir *ir, const Expr *expr, Lanes value) {
    LLVMValueRef words[2];
    lanes_to_words(ir, type_is_real(value.type) ? lanes_normalize_key(ir, expr, value) : value,
                   words);
    LLVMValueRef max = ir_like(ir, words[0], INT64_MAX), bit_index = ir_like(ir, words[0], 63);
    LLVMValueRef sign = IR(AShr, words[0], bit_index);
    if (type_is_real(value.type))
        return IR(Xor, words[0], IR(And, sign, max));
    if (type_is_inline(value.type))
        return words[0];
    return IR(Select, IR(ICmp, LLVMIntEQ, words[1], sign), words[0],
              IR(Xor, IR(AShr, words[1], bit_index), max));
}

FieldWords band_emit_word(Ir *ir, const Band *band, int bound_index, bool is_build_side) {
    BandBound bound = band->bounds[bound_index];
    const Expr *expr = is_build_side ? bound.build : bound.probe;
    Mask has_failed;
    Lanes value = ir_emit_catching(ir, expr, &has_failed);
    LLVMValueRef word = emit_ordered_word(ir, expr, value);
    if (bound.is_reversed)
        word = IR(Not, word);
    int64_t passing = is_build_side == (bound_index == 0) ? INT64_MIN : INT64_MAX;
    word = ir_select(ir, value.nulls, ir_like(ir, word, ~passing), word);
    return (FieldWords){{ir_select(ir, has_failed, ir_like(ir, word, passing), word)},
                        mask_constant(ir, false),
                        {.has_no_nulls = true}};
}

/* Run time */

void band_sort_rows(JoinTable *table, const StoredRows *rows, int bound_count) {
    const RowLayout *layout = rows->layout;
    Context *temporary = budget_create_context(rows->execution, rows->cx);
    RowOrder order = {layout};
    LIST_ADD(temporary, &order.keys, (OrderKey){layout->fields.count - bound_count});
    const SortedRows *sorted =
        sort_rows(&(StoredRows){layout, rows->runs, rows->count, .execution = rows->execution,
                                .cx = temporary},
                  &order, false);
    for (int64_t i = 0; i < rows->count; i++)
        memcpy(table->rows + i * layout->word_count, sorted_rows_get(sorted, i),
               8 * (size_t)layout->word_count);
    context_destroy(temporary);
    for (int bound = 0; bound < bound_count; bound++) {
        int64_t *words = table->band_words[bound] = NEW_ARRAY(rows->cx, int64_t, rows->count);
        for (int64_t i = 0, max = INT64_MIN; i < rows->count; i++)
            words[i] = max = max64(max, (int64_t)join_table_get_row(
                                            table, i)[layout->word_count - bound_count + bound]);
    }
}

/* All searches take each step together, so that their loads overlap. */
ALWAYS_INLINE void count_words_before(const int64_t *sorted, int32_t size, const int64_t *words,
                                      int count, bool includes_equal, int32_t *restrict results) {
    memset(results, 0, (size_t)count * sizeof *results);
    for (; size > 0; size = size == 1 ? 0 : size - size / 2) {
        int32_t step = (int32_t)max64(size / 2, 1);
        for (int i = 0; i < count; i++) {
            int64_t word = sorted[results[i] + step - 1];
            results[i] += step & -(includes_equal ? word <= words[i] : word < words[i]);
        }
    }
}

void band_find_candidates(const JoinTable *table, const int64_t *const *probe_words, int count,
                          int32_t *starts, int32_t *ends) {
    int32_t size = (int32_t)table->row_count;
    count_words_before(table->band_words[0], size, probe_words[0], count, true, ends);
    count_words_before(table->band_words[1], table->band_words[1] ? size : 0, probe_words[1], count,
                       false, starts);
    for (int i = 0; i < count; i++)
        starts[i] = (int32_t)min64(starts[i], ends[i]);
}
