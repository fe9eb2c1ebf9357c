/* Binds a statement: a query to a plan, and any other to a checked Command. */
#include "binder/describe.h"
#include "binder/relation.h"

typedef struct Binding {
    Bytes sql;
    Statement statement;
} Binding;

static void check_unique_name(Binder *binder, HashMap *names, const char *name) {
    if (hash_map_find_name(binder->cx, names, name)->number++)
        BINDER_FAIL(binder, "COLUMN_ALREADY_EXISTS",
                    "The view has more than one column named `%.200s`. Rename one.", name);
}

/* A view is bound now only to check it. Each query that reads it binds its text again. */
static void check_view_query(Binder *binder, const Command *create) {
    NameList declared = create->query->columns;
    Command unnamed = *create;
    unnamed.query = create->query->input;
    ColumnList columns = bind_view(binder, nullptr, &unnamed).plan->output;
    if (declared.count && declared.count != columns.count)
        BINDER_FAIL(binder,
                    declared.count < columns.count
                        ? "CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS"
                        : "CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS",
                    "The view `%.200s` has a column count of %d, and its query has %d.",
                    create->name, declared.count, columns.count);
    HashMap names = {};
    for (int i = 0; i < columns.count; i++)
        check_unique_name(binder, &names,
                          declared.count ? declared.items[i] : columns.items[i]->name);
}

static void check_view_location(Binder *binder, const ws_table_location *location) {
    HashMap names = {};
    for (int i = 0; location->schema && i < location->schema->field_count; i++)
        check_unique_name(binder, &names, location->schema->fields[i].name);
    if (!location->path && !location->schema)
        BINDER_FAIL(binder, "UNABLE_TO_INFER_SCHEMA",
                    "A view with USING needs OPTIONS (path '...'), or a list of columns.");
}

static void check_command(Binder *binder, const Command *command) {
    bool exists = catalog_find_table(binder, command->name);
    bool creates = command->query || command->location;
    if (creates && exists && !command->replaces)
        BINDER_FAIL(binder, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
                    "There is a view named `%.200s` already. %s.", command->name,
                    command->kind == COMMAND_CREATE_VIEW ? "Use CREATE OR REPLACE"
                                                         : "Drop it first");
    if (!creates && !exists && !command->is_optional)
        BINDER_FAIL(binder, "TABLE_OR_VIEW_NOT_FOUND", "There is no view or input named `%.200s`.",
                    command->name);
    if (command->query)
        check_view_query(binder, command);
    if (command->location)
        check_view_location(binder, command->location);
}

static StatementKind get_statement_kind(CommandKind kind, const Plan *plan) {
    switch (kind) {
    case COMMAND_EXPLAIN:
        return STATEMENT_EXPLAIN;
    case COMMAND_EXPLAIN_CODEGEN:
        return STATEMENT_EXPLAIN_CODEGEN;
    case COMMAND_EXPLAIN_ASSEMBLY:
        return STATEMENT_EXPLAIN_ASSEMBLY;
    case COMMAND_EXPLAIN_ANALYZE:
        return STATEMENT_EXPLAIN_ANALYZE;
    default:
        return plan ? STATEMENT_QUERY : STATEMENT_COMMAND;
    }
}

/* NULL for a statement that returns no rows. */
static Plan *bind_command(Binder *binder, const Command *command) {
    if (command->name)
        binder_set_position(binder, command->position);
    switch (command->kind) {
    case COMMAND_DESCRIBE_QUERY:
        return describe_query(binder, bind_relation(binder, nullptr, command->query).plan);
    case COMMAND_DESCRIBE_AS_JSON:
        return describe_as_json(binder, command->query);
    case COMMAND_DESCRIBE_TABLE:
        return describe_table(binder, command->query);
    case COMMAND_DESCRIBE_FUNCTION:
        return describe_function(binder, command->name);
    case COMMAND_SHOW_FUNCTIONS:
        return show_functions(binder, command->value);
    case COMMAND_SHOW_TABLES:
        return show_tables(binder, "tableName", command->value);
    case COMMAND_SHOW_VIEWS:
        return show_tables(binder, "viewName", command->value);
    case COMMAND_SHOW_COLUMNS:
        return show_columns(binder, bind_relation(binder, nullptr, command->query).plan);
    case COMMAND_SHOW_SETTINGS:
        return show_settings(binder, command->value);
    case COMMAND_CREATE_VIEW:
    case COMMAND_DROP_VIEW:
    case COMMAND_CACHE_TABLE:
    case COMMAND_UNCACHE_TABLE:
    case COMMAND_REFRESH_TABLE:
        check_command(binder, command);
        return nullptr;
    case COMMAND_SET:
    case COMMAND_INSERT_DIRECTORY:
    case COMMAND_CLEAR_CACHE:
        return nullptr;
    default:
        return bind_relation(binder, nullptr, command->query).plan;
    }
}

static const ws_insert *bind_insert(Binder *binder, const Command *command, Bytes sql) {
    const ws_table_location *location = command->location;
    binder_set_position(binder, command->position);
    if (!command->path == !location->path)
        BINDER_FAIL(binder, "INVALID_SQL_SYNTAX",
                    "Give the directory's path once: after DIRECTORY, or in OPTIONS.");
    char *query = context_string(binder->cx, sql);
    memset(query + (command->insert_clause.data - sql.data), ' ',
           (size_t)command->insert_clause.size);
    ws_insert insert = {location->format,
                        command->path ? bind_text_argument(binder, command->path) : location->path,
                        location->options,
                        location->option_count,
                        command->partition_columns.items,
                        command->partition_columns.count,
                        query,
                        (size_t)sql.size};
    return context_copy(binder->cx, &insert, sizeof insert);
}

static void bind_statement(void *state) {
    Binding *binding = state;
    Binder *binder = binding->statement.binder;
    Command command = parse_command(binder->cx, binding->sql, true);
    Plan *plan = bind_command(binder, &command);
    binding->statement =
        (Statement){.kind = get_statement_kind(command.kind, plan),
                    .plan = plan,
                    .command = context_copy(binder->cx, &command, sizeof command),
                    .insert = command.kind == COMMAND_INSERT_DIRECTORY
                                  ? bind_insert(binder, &command, binding->sql)
                                  : nullptr,
                    .uses_seed = command.kind == COMMAND_QUERY && binder->seeds_taken > 0,
                    .is_repeatable = binder->is_repeatable,
                    .binder = binder};
}

Statement statement_bind(Context *cx, const Catalog *catalog, Bytes sql) {
    const Settings *settings = catalog->settings;
    Binder *binder = NEW(cx, Binder);
    *binder = (Binder){.cx = cx,
                       .catalog = catalog,
                       .position = WS_NO_POSITION,
                       .has_seed = settings->has_seed,
                       .seed = settings->seed,
                       .has_now = settings->has_now,
                       .now = settings->now,
                       .is_repeatable = true};
    Binding binding = {sql, .statement = {.binder = binder}};
    if (context_try(cx, bind_statement, &binding) == WS_OK)
        return binding.statement;
    /* An error without a position gets that of the node that was being bound. */
    if (cx->error.position == WS_NO_POSITION && cx->error.status != WS_OUT_OF_MEMORY)
        cx->error.position = binder->position;
    context_raise(cx);
}
