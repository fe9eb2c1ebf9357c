/* ORDER BY with LIMIT; see top_n.c. */
#pragma once

#include "exec/sink.h"

/* For a SortSink that has a limit. */
extern const SinkMethods top_n_methods;
