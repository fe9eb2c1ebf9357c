#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_BLOCK_SIZE = 8 << 20 };

typedef struct Attempt {
    Context cx;
    void (*work)(Context *cx, Bytes input);
    Bytes input;
} Attempt;

/* AddressSanitizer never frees the fake stack of a fiber. And the static libstdc++ defines some
 * forms of `operator new`, which then do not match the sanitizer's `operator delete`. */
[[gnu::visibility("default")]] const char *get_asan_options(void) __asm__("__asan_default_options");

const char *get_asan_options(void) {
    return "detect_stack_use_after_return=0:alloc_dealloc_mismatch=0";
}

static void *resize([[maybe_unused]] void *state, void *block, size_t size) {
    return size <= MAX_BLOCK_SIZE ? realloc(block, size) : nullptr;
}

static void release([[maybe_unused]] void *state, void *block) {
    free(block);
}

const ws_allocator fuzz_allocator = {resize, release, nullptr};

ws_session *fuzz_create_session(ws_engine **engine) {
    ws_session *session;
    assert(ws_engine_create(&fuzz_allocator, engine, nullptr) == WS_OK);
    assert(ws_session_create(*engine, &session, nullptr) == WS_OK);
    assert(ws_session_set(session, "wholestage.threads", "1", nullptr) == WS_OK);
    return session;
}

static void run_attempt(void *state) {
    Attempt *attempt = state;
    attempt->work(&attempt->cx, attempt->input);
}

void fuzz_try(void (*work)(Context *cx, Bytes input), Bytes input) {
    Attempt attempt = {.work = work, .input = input};
    context_init(&attempt.cx, &fuzz_allocator);
    if (context_try(&attempt.cx, run_attempt, &attempt) == WS_INTERNAL_ERROR) {
        fprintf(stderr, "Internal error: %s\n", attempt.cx.error.message);
        abort();
    }
    context_destroy(&attempt.cx);
}

Bytes fuzz_take_line(Bytes *input) {
    const uint8_t *end = memchr(input->data, '\n', (size_t)input->size);
    Bytes line = {input->data, end ? end - input->data : input->size};
    *input = bytes_slice(*input, line.size + (end != nullptr), input->size);
    return line;
}
