/* The relations that make rows themselves: VALUES, range(), read_files() and generators. */
#include "binder/coerce.h"
#include "binder/data_frame.h"
#include "binder/library.h"
#include "binder/nullability.h"
#include "binder/subquery.h"

BoundRelation create_bound_relation(Binder *binder, Plan *plan, const char *table) {
    BoundRelation source = {.plan = plan};
    for (int i = 0; i < plan->output.count; i++)
        names_add(binder, &source.names, table, plan->output.items[i]);
    return source;
}

/* VALUES */

static int count_row_values(const Node *row) {
    return node_is_struct(row) ? row->arg_count : 1;
}

static void add_row(Binder *binder, const Environment *environment, const Node *row, int width,
                    ExprList *cells) {
    int before = binder_set_position(binder, row->position);
    if (count_row_values(row) != width)
        BINDER_FAIL(binder, "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                    "The rows of VALUES must be equally long: this one has %d, the first has %d.",
                    count_row_values(row), width);
    for (int i = 0; i < width; i++) {
        Expr *cell = bind_node(binder, &(NameScope){.environment = environment},
                               node_is_struct(row) ? row->args[i] : row);
        if (cell->function == &subquery_placeholder)
            BINDER_FAIL(binder,
                        "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.SCALAR_SUBQUERY_IN_VALUES",
                        "VALUES cannot contain a subquery.");
        if (!cell->is_constant)
            BINDER_FAIL(binder, "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
                        "VALUES holds only constants, which %s is not. Compute it in a SELECT.",
                        expr_text(binder->cx, cell));
        LIST_ADD(binder->cx, cells, cell);
    }
    binder->position = before;
}

const ws_type *unify_cells(Binder *binder, ExprList cells, int first, int width,
                           const char *error_class) {
    const ws_type *type = TYPE(VOID);
    for (int i = first; i < cells.count; i += width) {
        const ws_type *wider = common_cell_type(binder, type, cells.items[i]->type);
        if (!wider)
            BINDER_FAIL(binder, error_class,
                        "The values of column %d include both %s and %s. Add a CAST.", first + 1,
                        type_name(binder->cx, type), type_name(binder->cx, cells.items[i]->type));
        type = wider;
    }
    for (int i = first; i < cells.count; i += width)
        cells.items[i] = coerce(binder, cells.items[i], type);
    return type;
}

BoundRelation bind_values(Binder *binder, const Environment *environment, const Relation *values) {
    int width = count_row_values(values->rows.items[0]);
    ExprList cells = {};
    for (int i = 0; i < values->rows.count; i++)
        add_row(binder, environment, values->rows.items[i], width, &cells);
    ColumnList columns = {};
    for (int i = 0; i < width; i++)
        columns_add(
            binder, &columns,
            column_new(binder, context_format(binder->cx, "col%d", i + 1),
                       unify_cells(binder, cells, i, width,
                                   "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE")));
    for (int i = 0; i < width; i++) /* the values alone do not show which parts could be NULL */
        if (type_is_nested(columns.items[i]->type))
            get_annotations(binder, columns.items[i])->nullability =
                infer_cell_nullability(binder, cells, i, width);
    Value *data = NEW_ARRAY(binder->cx, Value, cells.count);
    bind_constants(binder, cells.items, cells.count, data);
    return create_bound_relation(binder, plan_values(binder, columns, data, values->rows.count),
                                 nullptr);
}

/* range() */

static int64_t bind_range_argument(Binder *binder, const Environment *environment, const Node *node,
                                   const ws_type *type) {
    int before = binder_set_position(binder, node->position);
    Expr *given = bind_node(binder, &(NameScope){.environment = environment}, node);
    if (!given->is_constant)
        BINDER_FAIL(binder, "NON_FOLDABLE_ARGUMENT", "range needs constants, which %s is not.",
                    expr_text(binder->cx, given));
    Expr *number = bind_implicit_cast(binder, given, type);
    Value value = number ? bind_constant(binder, nullptr, number) : value_null();
    if (value.is_null)
        BINDER_FAIL(binder, "UNEXPECTED_INPUT_TYPE", "range needs whole numbers, which %s is not.",
                    expr_text(binder->cx, given));
    binder->position = before;
    return value.integer;
}

static uint64_t count_range_rows(int64_t start, int64_t end, int64_t step) {
    Int128 span = step > 0 ? (Int128)end - start : (Int128)start - end;
    Int128 stride = step > 0 ? step : -(Int128)step;
    return span > 0 ? (uint64_t)((span + stride - 1) / stride) : 0;
}

BoundRelation bind_range(Binder *binder, const Environment *environment, const Node *call) {
    enum { START, END, STEP, PARTITIONS };
    if (call->arg_count < 1 || call->arg_count > 4)
        BINDER_FAIL(
            binder, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
            "range takes (end), or (start, end), then a step, then a number of partitions.");
    int64_t args[] = {[STEP] = 1, [PARTITIONS] = bind_settings(binder)->default_partitions};
    for (int i = 0; i < call->arg_count; i++)
        args[call->arg_count == 1 ? END : i] = bind_range_argument(
            binder, environment, call->args[i], i == PARTITIONS ? TYPE(INT) : TYPE(BIGINT));
    if (args[STEP] == 0)
        BINDER_FAIL(binder, "FAILED_FUNCTION_CALL", "The step of range cannot be 0.");
    uint64_t count = count_range_rows(args[START], args[END], args[STEP]);
    if (args[PARTITIONS] < 1 && count)
        BINDER_FAIL(binder, "FAILED_FUNCTION_CALL", "range needs at least one partition.");
    Plan *plan = plan_new(binder, PLAN_RANGE, nullptr);
    plan->range.start = args[START];
    plan->range.step = args[STEP];
    plan->range.count = count;
    plan->range.partitions = (int32_t)max64(args[PARTITIONS], 1);
    columns_add(binder, &plan->output, column_new(binder, "id", TYPE(BIGINT)));
    return create_bound_relation(binder, plan, nullptr);
}

/* read_files() */

const char *bind_text_argument(Binder *binder, const Node *node) {
    int before = binder_set_position(binder, node->position);
    Expr *text = bind_cast(binder, bind_node(binder, &(NameScope){}, node), TYPE(STRING));
    Value value = bind_constant(binder, nullptr, text);
    if (value.is_null)
        BINDER_FAIL(binder, "UNEXPECTED_INPUT_TYPE", "A path or an option cannot be NULL.");
    binder->position = before;
    return context_string(binder->cx, value.bytes);
}

BoundRelation bind_read_files(Binder *binder, const Node *call) {
    LIST(ws_option) options = {};
    for (int i = 1; i < call->arg_count && call->args[i]->kind == NODE_NAMED_ARGUMENT; i++)
        LIST_ADD(
            binder->cx, &options,
            (ws_option){call->args[i]->name, bind_text_argument(binder, call->args[i]->args[0])});
    if (options.count != call->arg_count - 1 || call->args[0]->kind == NODE_NAMED_ARGUMENT)
        BINDER_FAIL(binder, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                    "read_files takes a path, and then options as name => value.");
    ws_table_location location = {.path = bind_text_argument(binder, call->args[0]),
                                  .options = options.items,
                                  .option_count = options.count};
    const ws_table *table = binder->catalog->find_files(binder->catalog->state, location);
    if (!table)
        BINDER_FAIL(binder, "TABLE_OR_VIEW_NOT_FOUND",
                    "This session has no resolver that can read %.200s.", location.path);
    return bind_scan(binder, table, nullptr);
}

/* Generators */

static bool is_outer_name(const char *name) {
    size_t length = strlen(name), suffix = strlen("_outer");
    return length > suffix && names_match(name + length - suffix, "_outer");
}

Plan *generator_new(Binder *binder, const char *name, Expr *call, NameList aliases) {
    const ws_type *row = call->type;
    if (aliases.count && aliases.count != row->field_count)
        BINDER_FAIL(binder, "UDTF_ALIAS_NUMBER_MISMATCH",
                    "%s makes %d column%s, so it needs as many aliases, not %d.", name,
                    row->field_count, row->field_count == 1 ? "" : "s", aliases.count);
    Plan *plan = plan_new(binder, PLAN_GENERATE, nullptr);
    plan->generate.call = call;
    plan->generate.is_outer = is_outer_name(name);
    for (int i = 0; i < row->field_count; i++)
        columns_add(binder, &plan->generate.columns,
                    column_new(binder, aliases.count ? aliases.items[i] : row->fields[i].name,
                               type_child(row, i)));
    return plan;
}

Plan *generator_attach(Binder *binder, Plan *generator, Plan *child) {
    generator->generate.call = attach_subqueries(binder, &child, generator->generate.call);
    LIST_ADD(binder->cx, &generator->children, child);
    generator->output = columns_copy(binder, child->output.items, child->output.count);
    for (int i = 0; i < generator->generate.columns.count; i++)
        columns_add(binder, &generator->output, generator->generate.columns.items[i]);
    return generator;
}

Plan *add_generator(Binder *binder, Plan *child, Expr *call) {
    return generator_attach(binder, generator_new(binder, call->function->name, call, (NameList){}),
                            child);
}

bool is_generator_name(const char *name) {
    return !names_match(name, "range") && !names_match(name, "read_files");
}

BoundRelation bind_generator(Binder *binder, const Environment *environment, BoundRelation source,
                             const Relation *view) {
    const Node *node = view->call;
    binder_set_position(binder, node->position);
    if (view->kind == RELATION_FUNCTION && !library_find(binder, node->name))
        BINDER_FAIL(binder, "UNRESOLVABLE_TABLE_VALUED_FUNCTION",
                    "There is no table function named `%.200s`. FROM takes range, and generators "
                    "such as explode.",
                    node->name);
    Expr *call = bind_node_or_generator(
        binder, &(NameScope){&source.names, .environment = environment}, node);
    if (!expr_is_generator(call))
        BINDER_FAIL(binder,
                    view->kind == RELATION_FUNCTION ? "UNRESOLVABLE_TABLE_VALUED_FUNCTION"
                                                    : "UNSUPPORTED_GENERATOR.NOT_GENERATOR",
                    "%.200s makes a value, not rows as a generator such as explode does.",
                    node->name);
    if (call->has_aggregate)
        BINDER_FAIL(binder, "UNSUPPORTED_EXPR_FOR_OPERATOR",
                    "An aggregate cannot stand in FROM. Compute it in a subquery.");
    Plan *generator = generator_new(binder, node->name, call, view->columns);
    generator->generate.is_outer |= view->is_outer;
    source.plan = generator_attach(binder, generator, source.plan);
    for (int i = 0; i < generator->generate.columns.count; i++)
        names_add(binder, &source.names, view->name, generator->generate.columns.items[i]);
    return source;
}
