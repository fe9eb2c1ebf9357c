/* A caller's buffers have no padding, without which strings are copied and compared by calls. But
 * all except the last few values are followed by enough others. */
#pragma once

#include "ir/values/lanes.h"

/* A source's value, padded if it has bytes. `end` is the address after the buffer that holds those,
 * which is known before the loop. */
Lanes lanes_padded(Ir *ir, Lanes value, LLVMValueRef end);
