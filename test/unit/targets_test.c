/* Code for other CPUs compiles, over a sample of the recorded queries. */
#include "harness/answer_file.h"
#include "unit/fixtures.h"

#include <glob.h>
#include <stdlib.h>

typedef struct Cpu {
    const char *name;
    const char *present; /* in the assembly of some query */
    const char *absent;  /* from that of all */
} Cpu;

/* Every AVX instruction starts with a v. */
static const Cpu cpus[] = {
    {"aarch64", ".2d", "%rsp"}, {"x86-64", "%xmm", "\n\tv"}, {"x86-64-v4", "%zmm", ".2d"}};

/* One query in this many is compiled; WS_SAMPLE=1 takes them all. */
static long get_sample_step(void) {
    const char *step = getenv("WS_SAMPLE");
    return step ? max64(1, strtol(step, nullptr, 10)) : 25;
}

static bool is_query_with_rows(const Case *test) {
    return strncmp(test->sql, "SELECT", strlen("SELECT")) == 0 && test->answer &&
           strncmp(test->answer, "error", strlen("error")) != 0;
}

static const char *assemble(ws_engine *engine, const Cpu *cpu, const Case *test, const char *sink) {
    ws_session *session;
    ASSERT_OK(ws_session_create(engine, &session, &last_error));
    for (int i = 0; i < test->settings.count; i++)
        ASSERT_OK(
            ws_session_set(session, test->settings.keys[i], test->settings.values[i], &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.cpu", cpu->name, &last_error));
    ASSERT_OK(ws_session_set(session, "wholestage.sink", sink, &last_error));
    const char *sql = context_format(test_context(), "EXPLAIN ASSEMBLY %s", test->sql);
    ws_query *query;
    ws_cursor *cursor;
    const ws_batch *batch;
    if (ws_prepare(session, sql, strlen(sql), WS_CSV, &query, &last_error) != WS_OK)
        ck_abort_msg("%.500s: %s", sql, last_error.message);
    ASSERT_OK(ws_query_open(query, &cursor, &last_error));
    ASSERT_OK(ws_cursor_next(cursor, &batch, &last_error));
    const char *assembly = context_string(test_context(), batch->text);
    ws_cursor_free(cursor);
    ws_query_free(query);
    ws_session_free(session);
    return assembly;
}

LOOP_TEST(recorded_queries_compile, COUNT_OF(cpus)) {
    const Cpu *cpu = &cpus[_i];
    ws_engine *engine;
    ASSERT_OK(ws_engine_create(nullptr, &engine, &last_error));
    glob_t files;
    ck_assert_int_eq(glob(ANSWER_FILES, 0, nullptr, &files), 0);
    long step = get_sample_step(), seen = 0, compiled = 0, vectorized = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        AnswerFile file = answer_file_open(files.gl_pathv[i]);
        for (Case test; answer_file_next(&file, &test);) {
            if (!is_query_with_rows(&test) || seen++ % step)
                continue;
            const char *assembly =
                assemble(engine, cpu, &test, compiled++ % 2 ? "rows" : "columns");
            ck_assert_msg(!strstr(assembly, cpu->absent), "%.500s", test.sql);
            vectorized += strstr(assembly, cpu->present) != nullptr;
            context_reset(test_context());
        }
        free(file.text);
    }
    ck_assert_int_gt(vectorized, 0);
    globfree(&files);
    ws_engine_free(engine);
}
