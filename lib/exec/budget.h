/* The memory of sinks and of values being computed, which counts against wholestage.memoryLimit,
 * and the rules for when to spill. The operators of a query share the limit in this way:
 *
 * - The results of finished sinks stay in memory while they take at most half of it.
 * - A running sink spills once the query holds three quarters.
 * - The last quarter is for the buffers of spilling, and for reading a spilled result. */
#pragma once

#include "exec/execution.h"

/* Sets up the execution's account and spill file, and gives it fewer threads if the limit is low.
 */
void budget_init(Execution *execution);

/* An allocator that refuses what would take the execution past its limit. */
ws_allocator budget_allocator(Execution *execution);

/* Copies `failure` to `error`, naming the limit if it caused an allocation to fail. */
ws_status budget_explain(const Execution *execution, const ws_error *failure, ws_error *error);

/* As memory_resize, but failing in `cx`. */
void *budget_resize(Context *cx, void *block, int64_t size);

/* A context within the budget, which fails in `parent` and is destroyed with it, if not before. */
Context *budget_create_context(Execution *execution, Context *parent);

/* The bytes that such a context and its allocator hold. */
int64_t budget_get_size(const Context *cx);

/* The limit that spilling aims at. */
int64_t budget_get_limit(const Execution *execution);

/* Whether a thread of a running sink, which holds `size` bytes, should spill them rather than take
 * `extra_size` more. */
bool budget_should_spill(const Execution *execution, int64_t size, int64_t extra_size);

/* Whether a sink that holds `size` bytes, and needs `extra_size` more to finalize, may do that in
 * memory. */
bool budget_can_finalize(const Execution *execution, int64_t size, int64_t extra_size);

/* What a sink may take, on all its threads, to finalize rows that it has spilled. */
int64_t budget_get_working_size(const Execution *execution);

/* One thread's share of the last quarter: for the source that it reads, or for its writers. */
int64_t budget_get_source_size(const Execution *execution);
int64_t budget_get_buffer_size(const Execution *execution);

/* The size of a spill block, if `buffer_count` buffers are to fit `total_size`. */
int64_t budget_choose_block_size(int64_t total_size, int64_t buffer_count);
