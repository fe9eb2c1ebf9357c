/* A function on a stack of its own, which can suspend and be resumed later, on any thread. */
#pragma once

#include "base/context.h"

typedef struct Fiber Fiber;

/* Reserves the stack, of which only the touched pages cost memory. `cx` frees it, even while the
 * function is suspended. No failure may jump out of the function. */
Fiber *fiber_create(Context *cx, size_t stack_size, void (*function)(void *state), void *state);

/* Runs the function until it suspends or returns. After it returns, the next call starts it again.
 */
void fiber_resume(Fiber *fiber);

/* Called by the function; returns from fiber_resume. */
void fiber_suspend(Fiber *fiber);
