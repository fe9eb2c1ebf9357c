/* Finds the expressions that read one dictionary-encoded column, and emits them as lookups. */
#include "ir/stage/dictionary.h"

#include "ir/builder/codegen_state.h"
#include "ir/stage/source.h"

/* The one stored column that an expression reads. */
struct SoleColumn {
    bool is_computed, has_others;
    const Column *column; /* NULL for a constant */
};

static SoleColumn find_sole_column(Ir *ir, const Expr *expr);

static SoleColumn compute_sole_column(Ir *ir, const Expr *expr) {
    if (expr->is_volatile || expr->has_lambda)
        return (SoleColumn){.has_others = true};
    if (expr->kind == EXPR_COLUMN) {
        const StoredColumn *stored = source_find_column(ir->codegen->reader, expr->column);
        if (!stored && expr->column->definition)
            return find_sole_column(ir, expr->column->definition);
        return (SoleColumn){.has_others = !stored || !stored->properties.dictionary,
                            .column = expr->column};
    }
    SoleColumn sole = {};
    for (int i = 0; i < expr->arg_count && !sole.has_others; i++) {
        SoleColumn argument = find_sole_column(ir, expr->args[i]);
        sole.has_others = argument.has_others ||
                          (sole.column && argument.column && sole.column != argument.column);
        sole.column = sole.column ? sole.column : argument.column;
    }
    return sole;
}

static SoleColumn find_sole_column(Ir *ir, const Expr *expr) {
    CodegenState *codegen = ir->codegen;
    while (codegen->sole_columns.count <= expr->id)
        LIST_ADD(ir->cx, &codegen->sole_columns, (SoleColumn){});
    if (!codegen->sole_columns.items[expr->id].is_computed) {
        SoleColumn sole = compute_sole_column(ir, expr);
        sole.is_computed = true;
        codegen->sole_columns.items[expr->id] = sole;
    }
    return codegen->sole_columns.items[expr->id];
}

static bool can_read_codes(const Ir *ir) {
    const CodegenState *codegen = ir->codegen;
    return codegen->reader && !codegen->scope->remapped && !codegen->hoist_depth;
}

/* Sets `*index` to each lane's index into the mapping. */
static const DictionaryMapping *emit_mapping(Ir *ir, const Expr *expr, Int *index, int *count) {
    StageReader *source = ir->codegen->reader;
    if (!source->has_dictionaries || !source->mapper)
        return nullptr;
    SoleColumn sole = find_sole_column(ir, expr);
    if (sole.has_others || !sole.column)
        return nullptr;
    const StoredColumn *stored = source_find_column(source, sole.column);
    const Dictionary *dictionary = stored->properties.dictionary;
    const DictionaryMapping *mapping =
        source->mapper->map(source->mapper, expr, sole.column, dictionary);
    if (!mapping)
        return nullptr;
    Lanes codes = source_read_codes(ir, source, stored);
    *index = int_select(ir, codes.nulls, int_constant(ir, dictionary->count), codes.integer);
    *count = dictionary->count + !mask_is_none(codes.nulls);
    return mapping;
}

bool dictionary_emit_lookup(Ir *ir, const Expr *call, Lanes *result) {
    if (!can_read_codes(ir) || call->is_constant || type_is_bytes(call->type) ||
        call->type->kind == WS_VOID)
        return false;
    Int index;
    int count;
    const DictionaryMapping *mapping = emit_mapping(ir, call, &index, &count);
    if (mapping)
        *result = lanes_lookup(ir, call->type, mapping->values, count, index);
    return mapping;
}

/* Its arguments are a condition and a result for each branch, and then the default. */
static bool is_conditional(const Expr *expr) {
    return expr->kind == EXPR_CALL &&
           (!strcmp(expr->function->name, "if") || !strcmp(expr->function->name, "case"));
}

/* A conditional whose results are all literals, as in a GROUP BY of categories. */
static DictionaryCodes emit_literal_choice(Ir *ir, const Expr *expr) {
    enum { MAX_RESULT_COUNT = 32 };
    DictionaryMapper *mapper = ir->codegen->reader->mapper;
    int branch_count = expr->arg_count / 2;
    if (!mapper || !is_conditional(expr) || branch_count >= MAX_RESULT_COUNT)
        return (DictionaryCodes){};
    Value values[MAX_RESULT_COUNT];
    for (int i = 0; i <= branch_count; i++) {
        const Expr *result = expr->args[min64(2 * i + 1, expr->arg_count - 1)];
        if (result->kind != EXPR_LITERAL)
            return (DictionaryCodes){};
        values[i] = result->literal;
    }
    const DictionaryMapping *mapping = mapper->enumerate(mapper, expr, values, branch_count + 1);
    Lanes codes = lanes_constant(ir, TYPE(INT), mapping->codes[branch_count]);
    Mask undecided = mask_constant(ir, true);
    for (int64_t i = 0; i < branch_count; i++) {
        Mask is_taken = mask_and(ir, undecided,
                                 lanes_true(ir, ir_emit_where(ir, expr->args[2 * i], undecided)));
        codes = lanes_select(ir, is_taken, lanes_constant(ir, TYPE(INT), mapping->codes[i]), codes);
        undecided = mask_and_not(ir, undecided, is_taken);
    }
    return (DictionaryCodes){mapping->dictionary, codes};
}

/* if(condition, x, NULL), as grouping sets make of their keys. */
static DictionaryCodes emit_codes_or_null(Ir *ir, const Expr *expr) {
    bool is_match = is_conditional(expr) && expr->arg_count == 3 &&
                    expr->args[1]->kind == EXPR_COLUMN && expr->args[2]->kind == EXPR_LITERAL &&
                    expr->args[2]->literal.is_null;
    DictionaryCodes result = is_match ? ir_emit_codes(ir, expr->args[1]) : (DictionaryCodes){};
    if (result.dictionary)
        result.codes = lanes_or_null(ir, result.codes,
                                     mask_not(ir, lanes_true(ir, ir_emit(ir, expr->args[0]))));
    return result;
}

DictionaryCodes ir_emit_codes(Ir *ir, const Expr *expr) {
    if (!type_is_text(expr->type) || !can_read_codes(ir) || expr->is_volatile)
        return (DictionaryCodes){};
    StageReader *source = ir->codegen->reader;
    if (expr->kind == EXPR_COLUMN) {
        const StoredColumn *stored = source_find_column(source, expr->column);
        if (stored && stored->properties.dictionary)
            return (DictionaryCodes){stored->properties.dictionary,
                                     source_read_codes(ir, source, stored)};
        return !stored && expr->column->definition ? ir_emit_codes(ir, expr->column->definition)
                                                   : (DictionaryCodes){};
    }
    Int index;
    int count;
    const DictionaryMapping *mapping = emit_mapping(ir, expr, &index, &count);
    if (mapping)
        return (DictionaryCodes){mapping->dictionary,
                                 lanes_lookup(ir, TYPE(INT), mapping->codes, count, index)};
    DictionaryCodes choice = emit_literal_choice(ir, expr);
    return choice.dictionary ? choice : emit_codes_or_null(ir, expr);
}
