/* The allocator that enforces wholestage.memoryLimit, and the thresholds for spilling. */
#include "exec/budget.h"

#include "base/memory.h"

#include <inttypes.h>
#include <sys/mman.h>

/* Precedes each allocation, and keeps malloc's alignment. */
typedef struct Header {
    alignas(16) int64_t size;
} Header;

/* Tables are probed at random, where small pages miss the TLB and fault in one by one. */
static void request_huge_pages(uint8_t *block, size_t size) {
    enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };
    size_t before = (uintptr_t)block % PAGE;
    if (size >= 2 * (size_t)HUGE_PAGE)
        (void)madvise(block - before, size + before, MADV_HUGEPAGE);
}

static void charge_account(MemoryAccount *account, int64_t size) {
    account->size += size;
    if (account != &account->execution->memory)
        account->execution->memory.size += size;
}

static void *resize_within_budget(void *state, void *block, size_t size) {
    MemoryAccount *account = state;
    Execution *execution = account->execution;
    Header *header = block ? (Header *)block - 1 : nullptr;
    int64_t growth = (int64_t)size - (header ? header->size : 0);
    charge_account(account, growth);
    int64_t total = execution->memory.size;
    bool fits = total <= execution->settings->memory_limit - execution->settings->cached_bytes;
    if (!fits)
        execution->is_over_limit = true;
    header =
        fits ? memory_resize(&execution->cx.allocator, header, sizeof *header + size) : nullptr;
    if (!header) {
        charge_account(account, -growth);
        return nullptr;
    }
    for (int64_t peak = execution->peak_memory;
         peak < total && !atomic_compare_exchange_weak(&execution->peak_memory, &peak, total);) {
    }
    header->size = (int64_t)size;
    request_huge_pages((uint8_t *)header, sizeof *header + size);
    return header + 1;
}

static void release_to_budget(void *state, void *block) {
    MemoryAccount *account = state;
    Header *header = (Header *)block - 1;
    charge_account(account, -header->size);
    memory_release(&account->execution->cx.allocator, header);
}

void budget_init(Execution *execution) {
    enum { MIN_THREAD_MEMORY = 16 << 20 };
    execution->thread_count = (int)min64(
        execution->thread_count, max64(execution->settings->memory_limit / MIN_THREAD_MEMORY, 1));
    execution->memory.execution = execution;
    spill_file_init(&execution->spill_file, &execution->cx, execution->settings);
}

ws_allocator budget_allocator(Execution *execution) {
    return (ws_allocator){resize_within_budget, release_to_budget, &execution->memory};
}

ws_status budget_explain(const Execution *execution, const ws_error *failure, ws_error *error) {
    if (failure->status != WS_OUT_OF_MEMORY || !execution->is_over_limit ||
        strcmp(failure->error_class, "SPILL_FAILED") == 0)
        return error_copy(error, failure);
    return error_set(error, WS_OUT_OF_MEMORY, "UNABLE_TO_ACQUIRE_MEMORY",
                     "The query needs more than the %" PRId64
                     " bytes that wholestage.memoryLimit allows.",
                     execution->settings->memory_limit);
}

void *budget_resize(Context *cx, void *block, int64_t size) {
    block = memory_resize(&cx->allocator, block, (size_t)size);
    if (!block)
        context_out_of_memory(cx);
    return block;
}

static void destroy_context(void *cx) {
    context_destroy(cx);
}

Context *budget_create_context(Execution *execution, Context *parent) {
    struct {
        Context cx;
        MemoryAccount account;
    } *created = context_aligned(parent, sizeof *created);
    Context *cx = &created->cx;
    created->account.execution = execution;
    context_init(cx, &(ws_allocator){resize_within_budget, release_to_budget, &created->account});
    cx->parent = parent;
    cx->is_cancelled = &execution->is_cancelled;
    cx->max_growth = min64(cx->max_growth, budget_get_buffer_size(execution) / 4);
    context_defer(parent, destroy_context, cx);
    return cx;
}

int64_t budget_get_size(const Context *cx) {
    return ((const MemoryAccount *)cx->allocator.state)->size;
}

/* When to spill */

int64_t budget_get_limit(const Execution *execution) {
    const Settings *settings = execution->settings;
    int64_t limit = settings->memory_limit - settings->cached_bytes;
    return settings->spill_threshold ? min64(limit, settings->spill_threshold) : limit;
}

/* Spilling a sink of less than this share of the limit would not help. */
enum { MIN_SHARE_DIVISOR = 128 };

bool budget_should_spill(const Execution *execution, int64_t size, int64_t extra_size) {
    int64_t limit = budget_get_limit(execution);
    return (size + extra_size) * execution->thread_count > limit / MIN_SHARE_DIVISOR &&
           execution->memory.size + extra_size > limit / 4 * 3;
}

bool budget_can_finalize(const Execution *execution, int64_t size, int64_t extra_size) {
    int64_t limit = budget_get_limit(execution), total = execution->memory.size;
    return size + extra_size <= limit / MIN_SHARE_DIVISOR ||
           (total <= limit / 2 && total + extra_size <= limit / 4 * 3);
}

/* Below this, a step of an algorithm would hardly make progress. */
enum { MIN_WORKING_SIZE = 64 << 10 };

int64_t budget_get_working_size(const Execution *execution) {
    int64_t limit = budget_get_limit(execution);
    return max64(max64(limit / 4 * 3 - execution->memory.size, limit / 8), MIN_WORKING_SIZE);
}

int64_t budget_get_source_size(const Execution *execution) {
    return max64(budget_get_limit(execution) / 8 / execution->thread_count, MIN_WORKING_SIZE);
}

int64_t budget_get_buffer_size(const Execution *execution) {
    return max64(budget_get_limit(execution) / 12 / execution->thread_count, MIN_WORKING_SIZE);
}

int64_t budget_choose_block_size(int64_t total_size, int64_t buffer_count) {
    enum { MIN_BLOCK_SIZE = 1 << 10, MAX_BLOCK_SIZE = 256 << 10 };
    int64_t size = min64(max64(total_size / buffer_count, MIN_BLOCK_SIZE), MAX_BLOCK_SIZE);
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)size));
}
