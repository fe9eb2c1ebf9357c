/* Runs a search on a detached thread, while the caller polls for cancellation. */
#include "value/regex_background.h"

#include "base/fork_guard.h"
#include "base/memory.h"
#include "base/thread.h"
#include "value/regex_lookbehind.h"
#include "value/regex_syntax.h"

#include <semaphore.h>
#include <time.h>

enum { POLL_NANOSECONDS = 10'000'000, NANOSECONDS_PER_SECOND = 1'000'000'000 };

/* It may outlive the query and the host's allocator, so all its memory comes from malloc. */
typedef struct Search {
    atomic_int references;
    sem_t finished;
    pcre2_code *code;
    pcre2_match_context *options;
    pcre2_match_data *groups;
    pcre2_jit_stack *stack;
    int status;
    PCRE2_SIZE from, size;
    PCRE2_SIZE lookbehind_ends[MAX_VARYING_LOOKBEHINDS];
    uint8_t text[];
} Search;

static void release_search(Search *search) {
    if (atomic_fetch_sub(&search->references, 1) > 1)
        return;
    pcre2_jit_stack_free(search->stack);
    pcre2_match_data_free(search->groups);
    pcre2_match_context_free(search->options);
    fork_guard_enter();
    pcre2_code_free(search->code);
    fork_guard_leave();
    ws_allocator allocator = allocator_or_default(nullptr);
    memory_release(&allocator, search);
}

static void *run_search(void *state) {
    Search *search = state;
    search->status = pcre2_jit_match(search->code, search->text, search->size, search->from,
                                     PCRE2_NO_UTF_CHECK, search->groups, search->options);
    /* The caller may start another search at once, and two stacks might not fit. */
    pcre2_jit_stack_free(search->stack);
    search->stack = nullptr;
    sem_post(&search->finished);
    release_search(search);
    return nullptr;
}

static bool start_search(Search *search, const pcre2_code *code, uint32_t step_limit) {
    search->code = pcre2_code_copy(code);
    search->options = pcre2_match_context_create(nullptr);
    search->groups = pcre2_match_data_create_from_pattern(code, nullptr);
    fork_guard_enter();
    search->stack = pcre2_jit_stack_create(REGEX_FIRST_STACK_SIZE, REGEX_MAX_STACK_SIZE, nullptr);
    bool is_compiled = search->code && pcre2_jit_compile(search->code, PCRE2_JIT_COMPLETE) == 0;
    fork_guard_leave();
    if (!is_compiled || !search->options || !search->groups || !search->stack)
        return false;
    pcre2_set_callout(search->options, regex_check_lookbehind, search->lookbehind_ends);
    pcre2_set_match_limit(search->options, step_limit);
    pcre2_jit_stack_assign(search->options, nullptr, search->stack);
    pthread_t thread;
    search->references++;
    if (thread_start(&thread, WORKER_STACK_SIZE, run_search, search))
        return pthread_detach(thread) == 0;
    search->references--;
    return false;
}

/* Returns false if `cx` is cancelled first. */
static bool wait_for_search(const Context *cx, Search *search) {
    while (!context_is_cancelled(cx)) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += POLL_NANOSECONDS;
        deadline.tv_sec += deadline.tv_nsec / NANOSECONDS_PER_SECOND;
        deadline.tv_nsec %= NANOSECONDS_PER_SECOND;
        if (sem_timedwait(&search->finished, &deadline) == 0)
            return true;
    }
    return false;
}

int regex_match_in_background(Context *cx, const pcre2_code *code, Bytes text, int64_t from,
                              uint32_t step_limit, pcre2_match_data *groups) {
    ws_allocator allocator = allocator_or_default(nullptr);
    Search *search = memory_zeroed(&allocator, sizeof *search + (size_t)text.size + PADDING);
    if (!search)
        context_out_of_memory(cx);
    *search = (Search){.references = 1, .from = (PCRE2_SIZE)from, .size = (PCRE2_SIZE)text.size};
    sem_init(&search->finished, 0, 0);
    if (text.size)
        memcpy(search->text, text.data, search->size);
    if (!start_search(search, code, step_limit) || !wait_for_search(cx, search)) {
        release_search(search);
        context_check_cancelled(cx);
        context_out_of_memory(cx);
    }
    int status = search->status;
    if (status > 0)
        memcpy(pcre2_get_ovector_pointer(groups), pcre2_get_ovector_pointer(search->groups),
               2 * sizeof(PCRE2_SIZE) * pcre2_get_ovector_count(groups));
    release_search(search);
    return status;
}
