/* Fibers on ucontext. Each stack switch is reported to AddressSanitizer and ThreadSanitizer. */
#include "base/fiber.h"

#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

enum { GUARD_SIZE = 64 << 10, MAX_SWITCH_FRAME_SIZE = 4 << 10 };

/* Where the fiber, or its caller, continues. The rest is for the sanitizers. */
typedef struct Continuation {
    ucontext_t registers;
    const void *stack;
    size_t stack_size;
    const char *innermost_frame;
    void *sanitizer_fiber;
} Continuation;

struct Fiber {
    Continuation own, caller;
    void (*function)(void *state);
    void *state;
};

static void finish_switch([[maybe_unused]] Continuation *previous,
                          [[maybe_unused]] void *fake_stack) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, &previous->stack, &previous->stack_size);
#endif
}

/* Unlike swapcontext, this leaves the thread's signal mask as it is. */
static void switch_stacks(Continuation *from, Continuation *to) {
    volatile bool has_left = false;
    void *fake_stack = nullptr;
    getcontext(&from->registers);
    if (has_left) {
        finish_switch(to, fake_stack);
        return;
    }
    has_left = true;
    to->registers.uc_sigmask = from->registers.uc_sigmask;
#ifdef __SANITIZE_ADDRESS__
    from->innermost_frame = __builtin_frame_address(0);
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
#endif
#ifdef __SANITIZE_THREAD__
    from->sanitizer_fiber = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->sanitizer_fiber, 0);
#endif
    setcontext(&to->registers);
}

/* glibc passes pointers through makecontext on 64-bit platforms. */
static void run_fiber(Fiber *fiber) {
    finish_switch(&fiber->caller, nullptr);
    for (;;) {
        fiber->function(fiber->state);
        fiber_suspend(fiber);
    }
}

static void destroy_fiber(void *state) {
    const Fiber *fiber = state;
    stack_t stack = fiber->own.registers.uc_stack;
#ifdef __SANITIZE_ADDRESS__
    /* Only the frames that never returned are poisoned, and the whole stack would take long. */
    if (fiber->own.innermost_frame) {
        const char *start = fiber->own.innermost_frame - MAX_SWITCH_FRAME_SIZE;
        __asan_unpoison_memory_region(start, (char *)stack.ss_sp + stack.ss_size - start);
    }
#endif
#ifdef __SANITIZE_THREAD__
    __tsan_destroy_fiber(fiber->own.sanitizer_fiber);
#endif
    munmap(stack.ss_sp, stack.ss_size);
}

Fiber *fiber_create(Context *cx, size_t stack_size, void (*function)(void *state), void *state) {
    Fiber *fiber = context_aligned(cx, sizeof *fiber);
    getcontext(&fiber->own.registers);
    void *stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        context_out_of_memory(cx);
    (void)mprotect(stack, GUARD_SIZE, PROT_NONE);
    fiber->function = function;
    fiber->state = state;
    fiber->own.stack = stack;
    fiber->own.stack_size = stack_size;
    fiber->own.registers.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_size};
    makecontext(&fiber->own.registers, (void (*)(void))run_fiber, 1, fiber);
#ifdef __SANITIZE_THREAD__
    fiber->own.sanitizer_fiber = __tsan_create_fiber(0);
#endif
    context_defer(cx, destroy_fiber, fiber);
    return fiber;
}

void fiber_resume(Fiber *fiber) {
    switch_stacks(&fiber->caller, &fiber->own);
}

void fiber_suspend(Fiber *fiber) {
    switch_stacks(&fiber->own, &fiber->caller);
}
