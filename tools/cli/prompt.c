#include "prompt.h"

#include "editor.h"
#include "failure.h"
#include "script.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Statements end with a semicolon, and may have several lines:\n"
    "  SELECT * FROM read_files('orders.csv') LIMIT 50;\n"
    "  CREATE TEMPORARY VIEW orders AS SELECT * FROM parquet.`orders.parquet`;\n"
    "  CACHE TABLE orders;               keep its rows in memory\n"
    "  INSERT OVERWRITE DIRECTORY 'out' USING parquet SELECT * FROM orders;\n"
    "  SHOW TABLES;  DESCRIBE orders;    list the views, or the columns of one\n"
    "  SHOW FUNCTIONS LIKE 'array*';     list functions\n"
    "  SET;  SET KEY = VALUE;            list the settings, or change one\n"
    "  EXPLAIN ANALYZE SELECT ...;       run a query, and show where its time goes\n"
    "\n"
    "Commands need no semicolon:\n"
    "  help [FUNCTION]   show this text, or describe a function\n"
    "  rows [N]          show N rows of each result; without N, 20 or a LIMIT's\n"
    "  exit              leave, as do quit and Ctrl-D\n"
    "\n"
    "Keys:\n"
    "  Tab               complete a keyword, function, table, column or quoted path\n"
    "  Up, Down          move among the lines of a statement, and then the history\n"
    "  Ctrl-R            search the history\n"
    "  Ctrl-C            cancel the query, or discard the statement\n";

/* Commands take their argument, which may be empty, and return whether the prompt goes on. */

static bool print_help(Shell *shell, const char *function_name) {
    if (!*function_name) {
        fputs(help, stdout);
        return true;
    }
    char *sql = format_string("DESCRIBE FUNCTION %s", function_name);
    script_run(shell, sql, strlen(sql));
    free(sql);
    return true;
}

static bool set_max_rows(Shell *shell, const char *text) {
    char *end;
    long row_count = strtol(text, &end, 10);
    if (*end || row_count < 0 || row_count > INT_MAX)
        fprintf(stderr, "rows takes a whole number from 0 to %d.\n", INT_MAX);
    else
        shell->max_rows = *text ? (int)row_count : DEFAULT_MAX_ROWS;
    return true;
}

static bool leave_prompt(Shell *, const char *) {
    return false;
}

typedef struct Command {
    const char *name;
    bool (*run)(Shell *shell, const char *argument);
} Command;

static const Command commands[] = {{"help", print_help},
                                   {"rows", set_max_rows},
                                   {"exit", leave_prompt},
                                   {"quit", leave_prompt},
                                   {}};

/* A command may start with a dot, as in other shells. Sets `*rest` to the text after its name. */
static const Command *find_command(const char *text, const char **rest) {
    text += strspn(text, " .");
    size_t size = strcspn(text, " ;\n");
    *rest = text + size + strspn(text + size, " ");
    for (const Command *command = commands; command->name; command++)
        if (size == strlen(command->name) && strncasecmp(text, command->name, size) == 0)
            return command;
    return nullptr;
}

/* Whether the text is a command, or every statement in it has its semicolon. */
static bool is_complete(const char *text) {
    if (find_command(text, &(const char *){}) || *text == '.')
        return true;
    size_t size = strlen(text), start, end;
    for (; ws_find_statement(text, size, &start, &end); text += end, size -= end)
        if (end == size)
            return false;
    return true;
}

/* Returns whether the prompt goes on. */
static bool run_input(Shell *shell, const char *text) {
    const char *rest;
    const Command *command = find_command(text, &rest);
    if (command) {
        char *argument = check_allocation(strndup(rest, strcspn(rest, ";")));
        bool continues = command->run(shell, argument);
        free(argument);
        return continues;
    }
    if (*text == '.')
        fputs("There is no such command. Type help for the list.\n", stderr);
    else if (script_run(shell, text, strlen(text)) == WS_CANCELLED)
        fputs("\nCancelled.\n", stderr);
    return true;
}

void prompt_run(Shell *shell) {
    Editor editor = {shell->session, is_complete};
    editor_open(&editor);
    shell->is_interactive = true;
    printf("wholestage %s\nEnd a statement with a semicolon. Type help for help, or Ctrl-D to "
           "leave.\n",
           ws_version());
    for (const char *text; (text = editor_read(&editor)) && run_input(shell, text);)
        continue;
    editor_close(&editor);
}
