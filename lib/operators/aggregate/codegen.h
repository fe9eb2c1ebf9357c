/* The generated half of an aggregation. It evaluates keys and arguments in lanes, and chooses the
 * program's GroupFormat from their properties. With keys, it appends them to batches for C to
 * process (update.h), which keeps the IR small. Without keys, states that have a `step` stay in
 * registers, a state a lane, and are merged when the loop ends. */
#pragma once

#include "operators/aggregate/format.h"

SinkEmitter *aggregate_create_emitter(const void *sink, Context *cx);

/* Call it once the stage has been emitted. */
const GroupFormat *aggregate_emitter_get_format(const SinkEmitter *emitter);
