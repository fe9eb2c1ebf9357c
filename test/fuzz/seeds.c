/* Usage: seeds FILE...   Turns recorded answers into first inputs, in the directories sql, text and
 * row of the current one. */
#include "harness/answer_file.h"
#include "wholestage/row.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TYPE_NAME = 300 };

static void write_seed(const char *directory, ws_bytes first_line, ws_bytes rest) {
    static int count;
    char path[32];
    snprintf(path, sizeof path, "%s/%d", directory, count++);
    FILE *file = fopen(path, "w");
    if (!file)
        err(2, "%s", path);
    fwrite(first_line.data, 1, (size_t)first_line.size, file);
    if (rest.data) {
        fputc('\n', file);
        fwrite(rest.data, 1, (size_t)rest.size, file);
    }
    fclose(file);
}

/* Each string literal alone, and as a pattern for the one before it. */
static void write_texts(const char *sql) {
    ws_bytes previous = {};
    for (const char *end; (sql = strchr(sql, '\'')) && (end = strchr(sql + 1, '\''));
         sql = end + 1) {
        ws_bytes literal = {(const uint8_t *)sql + 1, end - sql - 1};
        write_seed("text", literal, (ws_bytes){});
        if (previous.data)
            write_seed("text", literal, previous);
        previous = literal;
    }
}

static void write_first_row(ws_session *session, const char *sql) {
    ws_query *query;
    if (ws_prepare(session, sql, strlen(sql), WS_ROWS, &query, nullptr) != WS_OK)
        return;
    const ws_type *schema = ws_query_schema(query);
    char name[MAX_TYPE_NAME];
    size_t size = ws_type_name(schema, name, sizeof name);
    ws_cursor *cursor = nullptr;
    const ws_batch *batch;
    ws_view row;
    if (size < sizeof name && ws_query_open(query, &cursor, nullptr) == WS_OK &&
        ws_cursor_next(cursor, &batch, nullptr) == WS_OK && batch &&
        ws_batch_row(batch, schema, 0, &row, nullptr) == WS_OK)
        write_seed("row", (ws_bytes){(const uint8_t *)name, (int64_t)size}, row.bytes);
    ws_cursor_free(cursor);
    ws_query_free(query);
}

/* The names that Spark makes up, shown as "?", would not parse as those of fields. */
static bool has_named_columns(const char *answer) {
    return answer && strncmp(answer, "error", strlen("error")) != 0 && !strstr(answer, "?: ");
}

int main(int argc, char **argv) {
    ws_engine *engine;
    ws_session *session;
    ws_error error;
    if (ws_engine_create(nullptr, &engine, &error) != WS_OK ||
        ws_session_create(engine, &session, &error) != WS_OK)
        errx(2, "%s", error.message);
    for (int i = 1; i < argc; i++) {
        AnswerFile file = answer_file_open(argv[i]);
        for (Case test; answer_file_next(&file, &test);) {
            write_seed("sql", (ws_bytes){(const uint8_t *)test.sql, (int64_t)strlen(test.sql)},
                       (ws_bytes){});
            write_texts(test.sql);
            if (has_named_columns(test.answer))
                write_first_row(session, test.sql);
        }
        free(file.text);
    }
    ws_session_free(session);
    ws_engine_free(engine);
    return EXIT_SUCCESS;
}
