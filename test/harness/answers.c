/* Runs the queries in files of test/answers, and compares our answers with Spark's. */
#include "harness/answer_file.h"
#include "harness/row_text.h"
#include "output/table.h"
#include "wholestage/engine.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <math.h>
#include <nettle/sha2.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DIGEST_BYTES = 8, MAX_SHOWN_LINES = 4, MAX_SHOWN_SQL_SIZE = 700, TIMEOUT_SECONDS = 300 };

typedef struct Options {
    Settings settings;
    const char *filter;
} Options;

typedef struct Row {
    char *text;
    uint8_t *data;
    size_t size;
} Row;

typedef struct Rows {
    Row *items;
    size_t count;
} Rows;

static void *check_allocation(void *allocated) {
    if (!allocated)
        errx(2, "out of memory");
    return allocated;
}

/* Our answer, in the recorded form */

static void print_schema(FILE *out, const ws_type *schema, const char *recorded) {
    for (int i = 0; i < ws_type_field_count(schema); i++) {
        ws_field column = ws_type_field(schema, i);
        const char *name = recorded && strncmp(recorded, "?: ", 3) == 0 ? "?" : column.name;
        size_t size = ws_type_name(column.type, nullptr, 0);
        char *type = check_allocation(malloc(size + 1));
        ws_type_name(column.type, type, size + 1);
        fputs(i ? " | " : "", out);
        print_escaped(out, name, strlen(name));
        fputs(": ", out);
        print_escaped(out, type, size);
        free(type);
        const char *next = recorded ? strstr(recorded, " | ") : nullptr;
        recorded = next ? next + 3 : nullptr;
    }
    fputc('\n', out);
}

static Row copy_row(const Case *test, const ws_type *schema, const ws_rows *rows, int64_t index) {
    int64_t start = rows->offsets ? rows->offsets[index] : index * rows->row_size;
    Row row = {.size = (size_t)(rows->offsets ? rows->offsets[index + 1] - start : rows->row_size)};
    row.data = memcpy(check_allocation(malloc(row.size + 1)), rows->data + start, row.size);
    size_t text_size;
    FILE *text = check_allocation(open_memstream(&row.text, &text_size));
    print_row(text, schema, row.data, row.size, test->tolerance > 0);
    fclose(text);
    return row;
}

static ws_status collect_rows(const Case *test, ws_query *query, Rows *rows, ws_error *error) {
    ws_cursor *cursor = nullptr;
    const ws_batch *batch;
    ws_status status = ws_query_open(query, &cursor, error);
    while (status == WS_OK && (status = ws_cursor_next(cursor, &batch, error)) == WS_OK && batch) {
        size_t count = rows->count + (size_t)batch->count;
        rows->items = check_allocation(reallocarray(rows->items, count, sizeof(Row)));
        for (int64_t i = 0; i < batch->count; i++)
            rows->items[rows->count++] = copy_row(test, ws_query_schema(query), &batch->rows, i);
    }
    ws_cursor_free(cursor);
    return status;
}

static int compare_rows(const void *a, const void *b) {
    return strcmp(((const Row *)a)->text, ((const Row *)b)->text);
}

static void print_rows(FILE *out, const Case *test, Rows rows) {
    if (test->unordered && rows.count)
        qsort(rows.items, rows.count, sizeof(Row), compare_rows);
    struct sha256_ctx hash;
    sha256_init(&hash);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t length = htobe32((uint32_t)rows.items[i].size);
        sha256_update(&hash, sizeof length, (const uint8_t *)&length);
        sha256_update(&hash, rows.items[i].size, rows.items[i].data);
        if (!test->digest_only)
            fprintf(out, "%s\n", rows.items[i].text);
    }
    uint8_t digest[DIGEST_BYTES];
    sha256_digest(&hash, sizeof digest, digest);
    fputs("bytes ", out);
    for (size_t i = 0; i < sizeof digest; i++)
        fprintf(out, "%02x", digest[i]);
    fputc('\n', out);
}

static ws_status print_result(FILE *out, ws_session *session, const Case *test, ws_error *error) {
    ws_query *query = nullptr;
    Rows rows = {};
    ws_status status = ws_prepare(session, test->sql, strlen(test->sql), WS_ROWS, &query, error);
    if (status == WS_OK && (status = collect_rows(test, query, &rows, error)) == WS_OK) {
        print_schema(out, ws_query_schema(query), test->answer);
        print_rows(out, test, rows);
    }
    for (size_t i = 0; i < rows.count; i++) {
        free(rows.items[i].text);
        free(rows.items[i].data);
    }
    free(rows.items);
    ws_query_free(query);
    return status;
}

static ws_status print_shown(FILE *out, ws_session *session, const Case *test, ws_error *error) {
    ws_query *query = nullptr;
    ws_cursor *cursor = nullptr;
    ws_status status = ws_prepare(session, test->sql, strlen(test->sql), WS_CELLS, &query, error);
    if (status == WS_OK && (status = ws_query_open(query, &cursor, error)) == WS_OK)
        status = table_print(out, ws_query_schema(query), cursor,
                             (TableOptions){DEFAULT_TABLE_ROWS}, error);
    ws_cursor_free(cursor);
    ws_query_free(query);
    return status;
}

static void apply_settings(ws_session *session, const Settings *settings, ws_error *error) {
    for (int i = 0; i < settings->count && error->status == WS_OK; i++)
        error->status = ws_session_set(session, settings->keys[i], settings->values[i], error);
}

/* The caller frees the text. */
static char *compute_actual_result(ws_engine *engine, const Options *options, const Case *test,
                                   ws_error *error) {
    char *text;
    size_t size;
    FILE *out = check_allocation(open_memstream(&text, &size));
    ws_session *session = nullptr;
    error->status = ws_session_create(engine, &session, error);
    apply_settings(session, &options->settings, error);
    apply_settings(session, &test->settings, error);
    if (error->status == WS_OK)
        error->status = print_result(out, session, test, error);
    if (error->status == WS_OK && test->show)
        error->status = print_shown(out, session, test, error);
    if (error->status != WS_OK)
        fprintf(out, "error %s: %s\n", error->error_class, error->message);
    ws_session_free(session);
    fclose(out);
    return text;
}

/* Comparing */

static int measure_line(const char *text) {
    return (int)strcspn(text, "\n");
}

static const char *find_next_line(const char *text) {
    text += measure_line(text);
    return *text ? text + 1 : text;
}

/* The tolerance applies to every number in a row's text. The digest still checks all but the floats
 * exactly. */
static bool is_same_line(const char *actual, const char *expected, double tolerance) {
    const char *actual_end = actual + measure_line(actual),
               *expected_end = expected + measure_line(expected);
    bool exact = tolerance == 0 || strncmp(expected, "bytes ", strlen("bytes ")) == 0;
    while (actual < actual_end && expected < expected_end) {
        if (!exact && isdigit((uint8_t)*actual) && isdigit((uint8_t)*expected)) {
            char *after_actual, *after_expected;
            double a = strtod(actual, &after_actual), b = strtod(expected, &after_expected);
            if (a != b && !(fabs(a - b) <= tolerance * fmin(a, b)))
                return false;
            actual = after_actual;
            expected = after_expected;
        } else if (*actual++ != *expected++) {
            return false;
        }
    }
    return actual == actual_end && expected == expected_end;
}

/* Counts the lines that differ, and prints the first few when `out` is not NULL. */
static int describe_differences(FILE *out, const char *actual, const char *expected,
                                double tolerance) {
    int count = 0;
    for (int line = 0; *actual || *expected; line++) {
        if (!is_same_line(actual, expected, tolerance) && count++ < MAX_SHOWN_LINES && out)
            fprintf(out, "  %3d actual %.*s\n      Spark  %.*s\n", line, measure_line(actual),
                    actual, measure_line(expected), expected);
        if (strncmp(actual, "error ", strlen("error ")) == 0)
            break;
        actual = find_next_line(actual);
        expected = find_next_line(expected);
    }
    return count;
}

static bool is_recorded_error(const ws_error *error, const char *answer) {
    if (error->status != WS_QUERY_ERROR || strncmp(answer, "error", strlen("error")) != 0)
        return false;
    const char *expected = answer + strlen("error");
    if (!*expected++)
        return true;
    size_t length = strcspn(expected, ".");
    return strcspn(error->error_class, ".") == length &&
           strncmp(error->error_class, expected, length) == 0;
}

/* Running */

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGALRM};
static struct sigaction previous_actions[NSIG];
static char heading[MAX_SHOWN_SQL_SIZE + 300]; /* names the case that is running */

static void report_fatal_case(int number) {
    sigaction(number, &previous_actions[number], nullptr);
    if (write(STDOUT_FILENO, heading, strlen(heading)) < 0 || number == SIGALRM ||
        number == SIGTRAP)
        raise(number);
}

static bool check_case(ws_engine *engine, const Options *options, const char *path,
                       const Case *test) {
    snprintf(heading, sizeof heading, "FAIL %.250s:%d\n%.*s\n", path, test->line,
             MAX_SHOWN_SQL_SIZE, test->sql);
    if (!test->answer) {
        printf("%s  It has no answer yet: run scripts/record.\n", heading);
        return false;
    }
    alarm(TIMEOUT_SECONDS);
    ws_error error = {};
    char *actual = compute_actual_result(engine, options, test, &error);
    bool passed = error.status == WS_OK
                      ? !describe_differences(nullptr, actual, test->answer, test->tolerance)
                      : is_recorded_error(&error, test->answer);
    if (!passed) {
        fputs(heading, stdout);
        describe_differences(stdout, actual, test->answer, test->tolerance);
    }
    free(actual);
    return passed;
}

static int check_file(ws_engine *engine, const Options *options, const char *path, int *total) {
    AnswerFile file = answer_file_open(path);
    int run = 0, passed = 0;
    for (Case test; answer_file_next(&file, &test);) {
        if (!strcasestr(test.sql, options->filter))
            continue;
        run++;
        passed += check_case(engine, options, path, &test);
    }
    printf("%s: %d of %d\n", path, passed, run);
    free(file.text);
    *total += run;
    return run - passed;
}

static Options parse_options(int argc, char **argv) {
    static const struct option names[] = {{"conf", required_argument, nullptr, 'c'}, {}};
    Options options = {.filter = ""};
    for (int option; (option = getopt_long(argc, argv, "k:", names, nullptr)) != -1;) {
        if (option == 'k')
            options.filter = optarg;
        else if (option != 'c' || !settings_add(&options.settings, optarg))
            errx(2, "usage: answers [-k TEXT] [--conf KEY=VALUE]... FILE...");
    }
    return options;
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);
    setlinebuf(stdout);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = report_fatal_case},
                  &previous_actions[fatal_signals[i]]);
    ws_engine *engine;
    ws_error error;
    if (ws_engine_create(nullptr, &engine, &error) != WS_OK)
        errx(2, "%s", error.message);
    int total = 0, failed = 0;
    for (int i = optind; i < argc; i++)
        failed += check_file(engine, &options, argv[i], &total);
    ws_engine_free(engine);
    return total > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
