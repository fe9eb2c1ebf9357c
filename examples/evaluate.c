/* Compiles a query once, and pushes the program's own batches through it.
 *
 *     cc evaluate.c $(pkg-config --cflags --libs wholestage) && ./a.out */
#include <wholestage/wholestage.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_ROWS = 3 };

static ws_error error;

static void check(ws_status status) {
    if (status != WS_OK) {
        (void)fprintf(stderr, "[%s] %s\n", error.error_class, error.message);
        exit(EXIT_FAILURE);
    }
}

/* The evaluator keeps alive the query, the session and the engine. */
static ws_evaluator *create_evaluator(const char *sql, const ws_type *schema) {
    ws_engine *engine;
    ws_session *session;
    ws_query *query;
    ws_evaluator *evaluator;
    check(ws_engine_create(nullptr, &engine, &error));
    check(ws_session_create(engine, &session, &error));
    ws_input readings = {.schema = schema, .format = WS_COLUMNS};
    check(ws_session_add_input(session, "readings", &readings, &error));
    check(ws_prepare(session, sql, strlen(sql), WS_JSONL, &query, &error));
    check(ws_evaluator_create(query, &evaluator, &error));
    ws_query_free(query);
    ws_session_free(session);
    ws_engine_free(engine);
    return evaluator;
}

static void fill_columns(ws_vector *columns, const char *city, const double *celsius) {
    ws_vector_reset(columns);
    check(ws_vector_fill(ws_vector_child(columns, 0), 0, BATCH_ROWS, ws_string(city), &error));
    check(
        ws_vector_put_run(ws_vector_child(columns, 1), 0, BATCH_ROWS, WS_DOUBLE, celsius, &error));
    check(ws_vector_extend(columns, BATCH_ROWS, &error));
}

int main(void) {
    const ws_field fields[] = {{"city", ws_type_of(WS_STRING)}, {"celsius", ws_type_of(WS_DOUBLE)}};
    ws_type *schema;
    ws_vector *columns;
    check(ws_type_struct(fields, 2, &schema, &error));
    check(ws_vector_create(schema, BATCH_ROWS, nullptr, &columns, &error));
    ws_evaluator *evaluator =
        create_evaluator("SELECT upper(city) AS city, celsius * 9 / 5 + 32 AS f "
                         "FROM readings WHERE celsius > 0",
                         schema);

    const char *cities[] = {"Oslo", "Lima"};
    const double celsius[][BATCH_ROWS] = {{-5, 0, 5}, {15, 20, 25}};
    for (int i = 0; i < 2; i++) {
        fill_columns(columns, cities[i], celsius[i]);
        ws_batch input = {.count = BATCH_ROWS, .columns = columns};
        const ws_batch *output;
        check(ws_evaluate(evaluator, &input, &output, &error));
        printf("%.*s", (int)output->text.size, output->text.data);
    }

    ws_evaluator_free(evaluator);
    ws_vector_free(columns);
    ws_type_free(schema);
    return EXIT_SUCCESS;
}
