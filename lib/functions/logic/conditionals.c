/* Functions that choose which of their arguments to evaluate, and those that raise errors. */
#include "functions/logic/logic.h"
#include "functions/logic/search.h"
#include "functions/real.h"

/* A long CASE is cut into groups of this many branches, which are skipped when no lane
 * needs them. */
enum { GROUP_SIZE = 16 };

/* The arguments of a CASE alternate between conditions and results, and end in the ELSE. */

static int count_branches(const Expr *call) {
    return call->arg_count / 2;
}

static Expr *get_condition(const Expr *call, int branch) {
    return call->args[2L * branch];
}

static Expr **get_result(const Expr *call, int branch) {
    return &call->args[min64(2L * branch + 1, call->arg_count - 1)];
}

static Expr *bind_case(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    if (call->arg_count % 2 == 0) {
        Expr **args = NEW_ARRAY(cx, Expr *, call->arg_count + 1);
        memcpy((void *)args, (void *)call->args, (size_t)call->arg_count * sizeof *args);
        args[call->arg_count++] = bind_literal(binder, TYPE(VOID), value_null());
        call->args = args;
    }
    int count = count_branches(call);
    for (int i = 0; i < count; i++)
        if (get_condition(call, i)->type->kind != WS_BOOLEAN)
            bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                      "A condition must be a boolean, not %s.",
                      type_name(cx, get_condition(call, i)->type));

    Expr **results = NEW_ARRAY(cx, Expr *, count + 1);
    for (int i = 0; i <= count; i++)
        results[i] = *get_result(call, i);
    call->type = bind_unify(binder, call, results, count + 1);
    for (int i = 0; i <= count; i++)
        *get_result(call, i) = results[i];
    return call;
}

static Expr *bind_if(Binder *binder, Expr *call) {
    if (call->args[0]->type->kind == WS_VOID)
        call->args[0] = bind_cast(binder, call->args[0], TYPE(BOOLEAN));
    return bind_case(binder, call);
}

/* Stores the lanes that take each of `count` branches, and returns those of `undecided` that
 * take none. */
static Mask test_branches(Ir *ir, const Expr *call, int first, int count, Mask undecided,
                          Mask *takes) {
    for (int i = 0; i < count; i++) {
        Mask is_true = lanes_true(ir, ir_emit_where(ir, get_condition(call, first + i), undecided));
        takes[i] = mask_and(ir, undecided, is_true);
        undecided = mask_and_not(ir, undecided, is_true);
    }
    return undecided;
}

/* The result in the lanes that take one of the branches. */
static Lanes take_branches(Ir *ir, const Expr *call, int first, int count, const Mask *takes) {
    Lanes result = ir_emit_where(ir, *get_result(call, first), takes[0]);
    for (int i = 1; i < count; i++)
        result = lanes_select(ir, takes[i],
                              ir_emit_where(ir, *get_result(call, first + i), takes[i]), result);
    return result;
}

/* A variable, with the bounds and properties that hold for all the values written to it. */
typedef struct CaseResult {
    LanesVariable variable;
    int64_t min, max;
    bool may_be_null, is_padded, is_ascii;
} CaseResult;

static void case_result_write(Ir *ir, CaseResult *case_result, Lanes value) {
    lanes_write(ir, &case_result->variable, value);
    case_result->may_be_null |= !mask_is_none(value.nulls);
    if (mask_is_all(value.nulls))
        return;
    case_result->is_padded &= value.is_padded;
    case_result->is_ascii &= value.is_ascii;
    if (type_is_integral(value.type)) {
        case_result->min = min64(case_result->min, value.integer.min);
        case_result->max = max64(case_result->max, value.integer.max);
    }
}

static Lanes case_result_read(Ir *ir, const CaseResult *case_result) {
    Lanes value = lanes_read(ir, &case_result->variable);
    if (!case_result->may_be_null)
        value.nulls = mask_constant(ir, false);
    if (case_result->min <= case_result->max)
        value.integer = int_assume(ir, value.integer, case_result->min, case_result->max);
    value.is_padded = case_result->is_padded;
    value.is_ascii = case_result->is_ascii;
    return value;
}

/* Runs a group of branches in the active lanes, and returns the lanes that take one. */
static Mask run_group(Ir *ir, const Expr *call, int first, CaseResult *case_result) {
    int count = (int)min64(GROUP_SIZE, count_branches(call) - first);
    Mask takes[GROUP_SIZE];
    Mask taken =
        mask_not(ir, test_branches(ir, call, first, count, mask_constant(ir, true), takes));
    MaskScope *scope = ir_if_any(ir, taken, false);
    case_result_write(ir, case_result, take_branches(ir, call, first, count, takes));
    ir_close(ir, scope);
    return taken;
}

/* Runs the groups after the first while any lane is `undecided`, a variable. They are the arms of a
 * switch, because LLVM would otherwise hoist all their constants out of the stage's loop, and then
 * take quadratic time to find registers for them. */
static void run_later_groups(Ir *ir, const Expr *call, LLVMValueRef undecided,
                             CaseResult *case_result) {
    LLVMValueRef next = ir_variable(ir, ir_i32(ir, 1));
    MaskScope *loop = ir_loop(ir);
    LLVMValueRef group = ir_read(ir, next);
    Mask was_undecided = mask_and(ir, ir_active(ir), ir_read(ir, undecided));
    int count = (count_branches(call) + GROUP_SIZE - 1) / GROUP_SIZE;
    ir_while(ir, loop,
             IR(And, IR(ICmp, LLVMIntULT, group, ir_i32(ir, count)), mask_any(ir, was_undecided)));

    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder));
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(ir->llvm, function, "group_done");
    LLVMValueRef dispatch = LLVMBuildSwitch(ir->builder, group, done, (unsigned)count);
    for (int i = 1; i < count; i++) {
        LLVMBasicBlockRef arm = LLVMAppendBasicBlockInContext(ir->llvm, function, "group");
        LLVMAddCase(dispatch, ir_i32(ir, i), arm);
        LLVMPositionBuilderAtEnd(ir->builder, arm);
        MaskScope *scope = ir_if_any(ir, was_undecided, false);
        ir_store(ir,
                 mask_and_not(ir, was_undecided, run_group(ir, call, i * GROUP_SIZE, case_result)),
                 undecided);
        ir_close(ir, scope);
        LLVMBuildBr(ir->builder, done);
    }
    LLVMPositionBuilderAtEnd(ir->builder, done);
    ir_store(ir, IR(Add, group, ir_i32(ir, 1)), next);
    ir_close(ir, loop);
}

static Lanes emit_long_case(Ir *ir, const Expr *call) {
    CaseResult case_result = {lanes_variable(ir, lanes_null(ir, call->type)), .min = INT64_MAX,
                              .max = INT64_MIN, .is_padded = true, .is_ascii = true};
    /* The first group is unguarded, so that the others can reuse what its conditions share. */
    LLVMValueRef undecided = ir_variable(ir, mask_not(ir, run_group(ir, call, 0, &case_result)));
    run_later_groups(ir, call, undecided, &case_result);
    MaskScope *scope = ir_if_any(ir, ir_read(ir, undecided), false);
    case_result_write(ir, &case_result,
                      lanes_materialize(ir, ir_emit(ir, *get_result(call, count_branches(call)))));
    ir_close(ir, scope);
    return case_result_read(ir, &case_result);
}

/* The x of a CASE whose branches all read WHEN x = constant THEN constant, or NULL. It stores the
 * keys, and after them the results. */
static const Expr *read_table(Ir *ir, const Expr *call, Value *values) {
    const Expr *first = get_condition(call, 0);
    const Expr *operand = is_equality(first) ? first->args[0] : nullptr;
    if (!operand || operand->is_volatile || operand->is_constant)
        return nullptr;
    int count = count_branches(call);
    Expr **cells = NEW_ARRAY(ir->cx, Expr *, 2 * count);
    for (int i = 0; i < count; i++) {
        const Expr *condition = get_condition(call, i);
        if (!is_equality(condition) || condition->args[0] != operand)
            return nullptr;
        cells[i] = condition->args[1];
        cells[count + i] = *get_result(call, i);
    }
    bool is_table = fold_leading_constants(ir, cells, 2 * count, values) == 2 * count;
    for (int i = 0; i < count; i++)
        is_table &= !values[i].is_null;
    return is_table ? operand : nullptr;
}

static bool emit_table_case(Ir *ir, const Expr *call, Lanes *result) {
    int count = count_branches(call);
    Value *keys = NEW_ARRAY(ir->cx, Value, 2 * count), *results = keys + count;
    const Expr *operand = read_table(ir, call, keys);
    Search search;
    if (!operand || !search_constants(ir, call, lanes_materialize(ir, ir_emit(ir, operand)), keys,
                                      count, &search))
        return false;
    Lanes otherwise = ir_emit_where(ir, *get_result(call, count), mask_not(ir, search.is_found));
    *result = lanes_select(ir, search.is_found, search_lookup(ir, &search, call->type, results),
                           otherwise);
    return true;
}

static Lanes emit_case(Ir *ir, const Expr *call, const Lanes *) {
    int count = count_branches(call);
    Lanes result;
    if (count > 1 && emit_table_case(ir, call, &result))
        return result;
    if (count > GROUP_SIZE)
        return emit_long_case(ir, call);
    Mask takes[GROUP_SIZE + 1];
    takes[count] = test_branches(ir, call, 0, count, mask_constant(ir, true), takes);
    return take_branches(ir, call, 0, count + 1, takes);
}

static Lanes emit_coalesce(Ir *ir, const Expr *call, const Lanes *) {
    Lanes result = lanes_materialize(ir, ir_emit(ir, call->args[0]));
    for (int i = 1; i < call->arg_count && !mask_is_none(result.nulls); i++) {
        Mask missing = result.nulls;
        Lanes next = ir_emit_where(ir, call->args[i], missing);
        result = lanes_select(ir, missing, next, result);
        result.nulls = mask_and(ir, missing, next.nulls);
    }
    return result;
}

static Expr *bind_nanvl(Binder *binder, Expr *call) {
    ws_kind first = call->args[0]->type->kind, second = call->args[1]->type->kind;
    bool is_float = first == WS_FLOAT && (second == WS_FLOAT || second == WS_VOID);
    call->type = is_float ? TYPE(FLOAT) : TYPE(DOUBLE);
    for (int i = 0; i < 2; i++) {
        call->args[i] = bind_implicit_cast(binder, call->args[i], call->type);
        if (!call->args[i])
            bind_fail(binder, call, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                      "Argument %d of `nanvl` must be a number.", i + 1);
    }
    return call;
}

static Lanes emit_nanvl(Ir *ir, const Expr *call, const Lanes *) {
    Lanes number = ir_emit(ir, call->args[0]);
    Mask is_nan = mask_and_not(ir, real_is_nan(ir, number.real), number.nulls);
    return lanes_select(ir, is_nan, ir_emit_where(ir, call->args[1], is_nan), number);
}

static Value raise_error(Call *call, const Value *args) {
    Bytes message = args[0].is_null ? bytes_of("null") : args[0].bytes;
    call_fail(call, "USER_RAISED_EXCEPTION", "%.*s", (int)message.size, (const char *)message.data);
}

static Expr *bind_typeof(Binder *binder, Expr *call) {
    const char *name = type_name(bind_context(binder), call->args[0]->type);
    return bind_literal(binder, TYPE(STRING), value_bytes(bytes_of(name)));
}

const Function conditional_functions[] = {
    {.name = "case",
     .signature = "any, any, any... -> ?",
     .bind = bind_case,
     .emit = emit_case,
     .nulls = NULLS_LAZY,
     .summary = "The result of the first true condition, or else of ELSE. No other is evaluated.",
     .example = "CASE WHEN 2 > 3 THEN 'up' WHEN 2 < 3 THEN 'down' END"},
    {.name = "if",
     .signature = "any, any, any -> ?",
     .bind = bind_if,
     .emit = emit_case,
     .nulls = NULLS_LAZY,
     .summary = "The second argument if the first is true, and otherwise the third.",
     .example = "if(9 % 2 = 1, 'odd', 'even')"},
    {.name = "coalesce",
     .signature = "T, T... -> T",
     .emit = emit_coalesce,
     .nulls = NULLS_LAZY,
     .summary = "The first argument that is not NULL. Later ones are not evaluated.",
     .example = "coalesce(NULL, 4, 1 div 0)"},
    {.name = "nvl",
     .signature = "T, T -> T",
     .emit = emit_coalesce,
     .nulls = NULLS_LAZY,
     .summary = "The first argument, or the second where that is NULL.",
     .example = "nvl(NULL, 'unknown')"},
    {.name = "ifnull", .alias_of = "nvl"},
    {.name = "nvl2",
     .signature = "any, T, T -> T",
     .expansion = "if(isnotnull(:1), :2, :3)",
     .summary = "The second argument, or the third where the first is NULL.",
     .example = "nvl2(NULL, 'known', 'unknown')"},
    {.name = "nullif",
     .signature = "any, any -> $1",
     .expansion = "if(:1 = :2, NULL, :1)",
     .summary = "The first argument, or NULL where it equals the second.",
     .example = "nullif('n/a', 'n/a')"},
    {.name = "nullifzero",
     .signature = "any -> $1",
     .expansion = "nullif(:1, 0)",
     .summary = "The number, or NULL where it is zero.",
     .example = "10 / nullifzero(0)"},
    {.name = "zeroifnull",
     .signature = "any -> ?",
     .expansion = "coalesce(:1, 0)",
     .summary = "The number, or zero where it is NULL.",
     .example = "zeroifnull(ln(-1))"},
    {.name = "nanvl",
     .signature = "any, any -> ?",
     .bind = bind_nanvl,
     .emit = emit_nanvl,
     .nulls = NULLS_LAZY,
     .summary = "The first number, or the second where that is NaN.",
     .example = "nanvl(sqrt(-4), 0)"},
    {.name = "raise_error",
     .signature = "string -> void",
     .kernel = raise_error,
     .nulls = NULLS_PASSED,
     .summary = "Fails the query with this message when a row reaches it.",
     .example = "if(3 > 0, 3, raise_error('not positive'))"},
    {.name = "assert_true",
     .signature = "any, string = 'The condition of assert_true is not true.' -> void",
     .expansion = "if(:1, NULL, raise_error(:2))",
     .summary = "NULL where the condition is true; otherwise it fails the query with the message.",
     .example = "assert_true(3 > 0, 'not positive')"},
    {.name = "typeof",
     .signature = "any -> string",
     .bind = bind_typeof,
     .summary = "The name of the argument's type. The argument is not evaluated.",
     .example = "typeof(7 / 2)"},
    {},
};
