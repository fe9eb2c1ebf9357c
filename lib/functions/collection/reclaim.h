/* A loop that builds a string or an array leaves each earlier version of it in scratch memory,
 * which would grow with the square of the result. So all but the latest version are freed
 * periodically. */
#pragma once

#include "ir/expression/emit.h"

/* For the top of each iteration (an i32 from 0). The variable must hold all that the loop
 * carries over. */
void emit_reclaim(Ir *ir, const LanesVariable *variable, LLVMValueRef iteration);
