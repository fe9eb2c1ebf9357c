/* Window functions: a sink that sorts its rows by the partition and sort keys, and a source that
 * computes the calls for them. */
#pragma once

#include "operators/sort/sort.h"

SortSink *window_create_sink(Context *cx, const Plan *plan);
const Source *window_create_source(Context *cx, const Plan *plan, SortSink *sink);
