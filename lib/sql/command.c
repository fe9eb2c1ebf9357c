/* The rules for whole statements. */
#include "sql/parser.h"
#include "wholestage/table.h"

typedef LIST(ws_option) OptionList;

static bool at_end(const Parser *p) {
    return p->token.kind == TOKEN_END || at(p, ";");
}

/* explain: ("CODEGEN" | "ASSEMBLY" | "ANALYZE" | "EXTENDED" | "FORMATTED" | "COST")? query */
static Command parse_explain(Parser *p) {
    CommandKind kind = accept(p, "CODEGEN")    ? COMMAND_EXPLAIN_CODEGEN
                       : accept(p, "ASSEMBLY") ? COMMAND_EXPLAIN_ASSEMBLY
                       : accept(p, "ANALYZE")  ? COMMAND_EXPLAIN_ANALYZE
                                               : COMMAND_EXPLAIN;
    if (kind == COMMAND_EXPLAIN && token_is_any(p->token, WORDS("EXTENDED", "FORMATTED", "COST")))
        take(p);
    return (Command){.kind = kind, .query = parse_query(p)};
}

static const char *parse_text(Parser *p) {
    return context_string(p->cx, p->token.kind == TOKEN_STRING ? parse_string(p) : take(p).text);
}

/* describe_function: "EXTENDED"? (name | string | SYMBOL) */
static Command parse_describe_function(Parser *p) {
    Command command = {.kind = COMMAND_DESCRIBE_FUNCTION};
    accept(p, "EXTENDED");
    command.position = parser_position(p);
    if (at_end(p))
        fail_expecting(p, "the name of a function");
    command.name = token_is_name(p->token) ? parse_name(p) : parse_text(p);
    return command;
}

/* view_name: name */
static Command parse_view_name(Parser *p, CommandKind kind) {
    Command command = {.kind = kind, .position = parser_position(p)};
    command.name = parse_name(p);
    if (at(p, "."))
        fail_unsupported(p, "A qualified name or a file here (create a temporary view of it)");
    return command;
}

/* describe: "FUNCTION" describe_function | "QUERY"? query |
 *           "TABLE"? ("EXTENDED" | "FORMATTED")? table */
static Command parse_describe(Parser *p) {
    if (accept(p, "FUNCTION"))
        return parse_describe_function(p);
    if (at(p, "TABLE") && token_is_name(peek(p)))
        take(p);
    else if (accept(p, "QUERY") || at_query(p) || at(p, "("))
        return (Command){COMMAND_DESCRIBE_QUERY, .query = parse_query(p)};
    if (token_is_any(p->token, WORDS("EXTENDED", "FORMATTED")) && token_is_name(peek(p)))
        take(p);
    Command command = {COMMAND_DESCRIBE_TABLE, .query = parse_table(p)};
    if (token_is_name(p->token))
        fail_unsupported(p, "DESCRIBE of one column, of a partition or AS JSON");
    return command;
}

static bool accept_from(Parser *p) {
    return accept(p, "FROM") || accept(p, "IN");
}

/* schema: (("FROM" | "IN") "default")? */
static void parse_default_schema(Parser *p) {
    if (!accept_from(p))
        return;
    int position = parser_position(p);
    const char *name = parse_name(p);
    if (!names_match(name, "default"))
        context_fail(p->cx, position, "SCHEMA_NOT_FOUND",
                     "There is no schema `%.200s`. The only schema is `default`.", name);
}

/* show: (("ALL" | "SYSTEM")? "FUNCTIONS" | ("TABLES" | "VIEWS") schema) ("LIKE"? (name | string))?
 * | "COLUMNS" ("FROM" | "IN") table */
static Command parse_show(Parser *p) {
    if (accept(p, "COLUMNS")) {
        if (!accept_from(p))
            fail_expecting(p, "'FROM' or 'IN'");
        return (Command){COMMAND_SHOW_COLUMNS, .query = parse_table(p)};
    }
    Command command = {.kind = accept(p, "TABLES")  ? COMMAND_SHOW_TABLES
                               : accept(p, "VIEWS") ? COMMAND_SHOW_VIEWS
                                                    : COMMAND_SHOW_FUNCTIONS};
    if (command.kind != COMMAND_SHOW_FUNCTIONS)
        parse_default_schema(p);
    else if (!accept_pair(p, "ALL", "FUNCTIONS") && !accept_pair(p, "SYSTEM", "FUNCTIONS") &&
             !accept(p, "FUNCTIONS"))
        fail_unsupported(p, "SHOW for anything but FUNCTIONS, TABLES, VIEWS and COLUMNS");
    if (accept(p, "LIKE") || !at_end(p))
        command.value =
            token_is_name(p->token) ? parse_name(p) : context_string(p->cx, parse_string(p));
    return command;
}

/* A key or value of SET: text as it is written, or in one pair of quotes. */
static const char *parse_setting_text(Parser *p, const char *until) {
    if (at_end(p) || at(p, until))
        fail_expecting(p, "SET key = value");
    Token next = peek(p);
    bool is_single = next.kind == TOKEN_END || token_is(next, until);
    if (is_single && p->token.kind != TOKEN_UNCLOSED)
        return token_is_name(p->token) ? parse_name(p) : parse_text(p);
    const uint8_t *start = p->token.text.data, *end = start;
    while (!at_end(p) && !at(p, until))
        end = token_end(take(p));
    return context_string(p->cx, (Bytes){start, end - start});
}

/* set: "TIME" "ZONE" string | key "=" value | key? | "-v" */
static Command parse_set(Parser *p) {
    Command command = {.kind = COMMAND_SET, .position = parser_position(p)};
    if (accept_pair(p, "TIME", "ZONE")) {
        command.name = "spark.sql.session.timeZone";
        command.value = context_string(p->cx, parse_string(p));
        return command;
    }
    if ((at(p, "VAR") || at(p, "VARIABLE")) && token_is_name(peek(p)))
        fail_unsupported(p, "A session variable (use a :parameter)");
    if (at_end(p) || accept_pair(p, "-", "v"))
        return (Command){.kind = COMMAND_SHOW_SETTINGS};
    command.name = parse_setting_text(p, "=");
    if (at_end(p) && !strpbrk(command.name, " \t\n"))
        return (Command){.kind = COMMAND_SHOW_SETTINGS, .value = command.name};
    expect(p, "=");
    command.value = parse_setting_text(p, ";");
    return command;
}

[[noreturn]] static void fail_table_write(Parser *p, const char *statement) {
    context_fail(
        p->cx, parser_position(p), "UNSUPPORTED_FEATURE",
        "%s is not supported, as there are no stored tables. Write files with INSERT OVERWRITE "
        "DIRECTORY, or run the SELECT by itself with -o.",
        statement);
}

/* option: (string | name ("." name)*) "="? (string | NUMBER | "TRUE" | "FALSE") */
static ws_option parse_option(Parser *p) {
    ws_option option = {};
    /* One token only: parse_string would join the key to a string value. */
    Parser key = parser_start(p->cx, p->token.text, false);
    if (p->token.kind == TOKEN_STRING) {
        option.key = parse_text(&key);
        take(p);
    } else {
        option.key = parse_name(p);
        while (accept(p, "."))
            option.key = context_format(p->cx, "%.200s.%s", option.key, parse_name(p));
    }
    accept(p, "=");
    if (at(p, "TRUE") || at(p, "FALSE"))
        option.value = token_is(take(p), "TRUE") ? "true" : "false";
    else if (p->token.kind == TOKEN_NUMBER || p->token.kind == TOKEN_STRING)
        option.value = parse_text(p);
    else
        fail_expecting(p, "a string, a number, TRUE or FALSE");
    return option;
}

/* options: ("OPTIONS" "(" option ("," option)* ")")? */
static OptionList parse_options(Parser *p) {
    enum { MAX_OPTION_COUNT = 1000 };
    OptionList options = {};
    if (!accept(p, "OPTIONS"))
        return options;
    expect(p, "(");
    do {
        int position = parser_position(p);
        ws_option option = parse_option(p);
        for (int i = 0; i < options.count; i++)
            if (strcmp(options.items[i].key, option.key) == 0)
                context_fail(p->cx, position, "DUPLICATE_KEY", "OPTIONS sets `%.200s` twice.",
                             option.key);
        if (options.count == MAX_OPTION_COUNT)
            context_fail(p->cx, position, "LIMIT_EXCEEDED",
                         "The option count exceeds the maximum of %d.", MAX_OPTION_COUNT);
        LIST_ADD(p->cx, &options, option);
    } while (accept(p, ","));
    expect(p, ")");
    return options;
}

/* using: name options */
static ws_table_location *parse_using(Parser *p) {
    ws_table_location *location = NEW(p->cx, ws_table_location);
    location->format = parse_name(p);
    OptionList options = parse_options(p);
    location->options = options.items;
    for (int i = 0; i < options.count; i++)
        if (names_match(options.items[i].key, "path"))
            location->path = options.items[i].value;
        else
            options.items[location->option_count++] = options.items[i];
    return location;
}

typedef LIST(ws_field) FieldList;

/* view_columns: ("(" column ("," column)* ")")?
 * column: name (type ("NOT" "NULL")?)? ("COMMENT" string)?, with a type in all or in none */
static FieldList parse_view_columns(Parser *p, NameList *comments) {
    FieldList fields = {};
    if (!accept(p, "("))
        return fields;
    bool has_types = !token_is_any(peek(p), WORDS(",", ")", "COMMENT"));
    do {
        ws_field field = {.name = parse_name(p)};
        if (has_types) {
            field.type = parse_type(p);
            accept_pair(p, "NOT", "NULL"); /* Spark makes every column of a file nullable */
        }
        LIST_ADD(p->cx, &fields, field);
        LIST_ADD(p->cx, comments,
                 accept(p, "COMMENT") ? context_string(p->cx, parse_string(p)) : nullptr);
    } while (accept(p, ","));
    expect(p, ")");
    return fields;
}

/* The query that comes next, under the name of the view. */
static Relation *parse_view_query(Parser *p, const char *name) {
    Relation *alias = relation_new(p, RELATION_ALIAS, nullptr);
    alias->name = name;
    alias->input = parse_query(p);
    return alias;
}

/* create: ("OR" "REPLACE")? ("TEMP" | "TEMPORARY") "VIEW" view_name view_columns
 *         ("USING" using | ("COMMENT" string)? "AS" query) */
static Command parse_create(Parser *p) {
    bool replaces = accept_pair(p, "OR", "REPLACE");
    bool is_temporary = accept(p, "TEMP") || accept(p, "TEMPORARY");
    if (at(p, "TABLE") || at(p, "EXTERNAL"))
        fail_table_write(p, "CREATE TABLE");
    if (!is_temporary || !accept(p, "VIEW"))
        fail_unsupported(p, "CREATE for anything but a TEMPORARY VIEW");
    if (at(p, "IF") && token_is(peek(p), "NOT"))
        fail_unsupported(p, "IF NOT EXISTS for a temporary view (use CREATE OR REPLACE)");
    Command command = parse_view_name(p, COMMAND_CREATE_VIEW);
    command.replaces = replaces;
    FieldList fields = parse_view_columns(p, &command.comments);
    if (fields.count ? fields.items[0].type != nullptr : at(p, "USING")) {
        expect(p, "USING");
        ws_table_location *location = parse_using(p);
        location->schema = fields.count ? type_struct(p->cx, fields.items, fields.count) : nullptr;
        command.location = location;
        return command;
    }
    if (accept(p, "COMMENT"))
        parse_string(p);
    expect(p, "AS");
    command.query = parse_view_query(p, command.name);
    for (int i = 0; i < fields.count; i++)
        LIST_ADD(p->cx, &command.query->columns, fields.items[i].name);
    return command;
}

/* optional_view: ("IF" "EXISTS")? view_name */
static Command parse_optional_view(Parser *p, CommandKind kind) {
    bool is_optional = accept_pair(p, "IF", "EXISTS");
    Command command = parse_view_name(p, kind);
    command.is_optional = is_optional;
    return command;
}

/* cache: "LAZY"? "TABLE" view_name options ("AS"? query)? */
static Command parse_cache(Parser *p) {
    bool is_lazy = accept(p, "LAZY");
    expect(p, "TABLE");
    Command command = parse_view_name(p, COMMAND_CACHE_TABLE);
    command.is_lazy = is_lazy;
    parse_options(p); /* Spark reads only storageLevel, which does not change a result */
    if (accept(p, "AS") || !at_end(p))
        command.query = parse_view_query(p, command.name);
    return command;
}

/* path: expression (string | ":" name)*, which are concatenated */
static Node *parse_path(Parser *p) {
    Node *path = parse_value(p);
    while (p->token.kind == TOKEN_STRING || at(p, ":"))
        path = NODE_CALL_OF(p, path->position, "concat", path, parse_primary(p));
    return path;
}

/* insert: "INSERT" "OVERWRITE" "LOCAL"? "DIRECTORY" path? "USING" using
 *         ("PARTITIONED" "BY" "(" name ("," name)* ")")? query
 * The query is parsed again, and bound, by whoever writes it. */
static Command parse_insert(Parser *p) {
    Parser start = *p;
    Command command = {.kind = COMMAND_INSERT_DIRECTORY, .position = parser_position(p)};
    if (!accept_pair(p, "INSERT", "OVERWRITE") ||
        !(accept_pair(p, "LOCAL", "DIRECTORY") || accept(p, "DIRECTORY")))
        fail_table_write(&start, "INSERT into a table");
    if (!at(p, "USING"))
        command.path = parse_path(p);
    if (!accept(p, "USING"))
        fail_unsupported(p, "A directory in a Hive format (add USING and a format)");
    command.location = parse_using(p);
    if (accept_pair(p, "PARTITIONED", "BY")) {
        expect(p, "(");
        command.partition_columns = parse_name_list(p);
        expect(p, ")");
    }
    const uint8_t *first_byte = start.token.text.data;
    command.insert_clause = (Bytes){first_byte, p->last_end - first_byte};
    parse_query(p);
    return command;
}

/* Moves to the INSERT of a statement that has one, even after a WITH clause. */
static bool seek_insert(Parser *p) {
    Token token = p->token;
    if (at(p, "WITH"))
        for (Token previous = token; token.kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;
             previous = token, token = token_after(p, token))
            if (token_is(previous, ")") && token_is(token, "INSERT") &&
                token_is(token_after(p, token), "OVERWRITE"))
                break;
    if (token_is(token, "INSERT"))
        resume_at(p, token.text.data);
    return at(p, "INSERT");
}

/* statement: insert | "EXPLAIN" explain | "DESCRIBE" describe | "SHOW" show | "SET" set | "CREATE"
 * create | "DROP" ("VIEW" | "TABLE") optional_view | "CACHE" cache | "CLEAR" "CACHE" | "UNCACHE"
 * "TABLE" optional_view | "REFRESH" "TABLE" view_name | query */
static Command parse_statement(Parser *p) {
    static const char *const unsupported_keywords[] = {
        "ALTER", "ANALYZE", "BEGIN", "CALL", "DECLARE",  "DELETE", "DROP", "EXECUTE",
        "MERGE", "REFRESH", "RESET", "USE",  "TRUNCATE", "UPDATE", nullptr};
    if (accept(p, "EXPLAIN"))
        return parse_explain(p);
    if (accept(p, "DESCRIBE") || accept(p, "DESC"))
        return parse_describe(p);
    if (accept_pair(p, "#", "DESCRIBE"))
        return (Command){COMMAND_DESCRIBE_AS_JSON, .query = parse_query(p)};
    if (accept(p, "SHOW"))
        return parse_show(p);
    if (accept(p, "SET"))
        return parse_set(p);
    if (accept(p, "CREATE"))
        return parse_create(p);
    if (accept_pair(p, "DROP", "VIEW") || accept_pair(p, "DROP", "TABLE"))
        return parse_optional_view(p, COMMAND_DROP_VIEW);
    if (accept(p, "CACHE"))
        return parse_cache(p);
    if (accept_pair(p, "UNCACHE", "TABLE"))
        return parse_optional_view(p, COMMAND_UNCACHE_TABLE);
    if (accept_pair(p, "REFRESH", "TABLE"))
        return parse_view_name(p, COMMAND_REFRESH_TABLE);
    if (accept_pair(p, "CLEAR", "CACHE"))
        return (Command){.kind = COMMAND_CLEAR_CACHE};
    if (seek_insert(p))
        return parse_insert(p);
    if (token_is_any(p->token, unsupported_keywords))
        fail_unsupported(p, context_format(p->cx, "The %.*s statement", BYTES_ARG(p->token.text)));
    return (Command){.kind = COMMAND_QUERY, .query = parse_query(p)};
}

/* command: statement ";"* */
Command parse_command(Context *cx, Bytes sql, bool has_positions) {
    Parser p = parser_start(cx, sql, has_positions);
    if (p.token.kind == TOKEN_END)
        context_fail(cx, WS_NO_POSITION, "PARSE_EMPTY_STATEMENT", "The statement is empty.");
    Command command = parse_statement(&p);
    while (accept(&p, ";"))
        continue;
    if (p.token.kind != TOKEN_END)
        fail_expecting(&p, "the end of the statement");
    return command;
}
