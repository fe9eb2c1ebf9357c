/* Writes output whose rows must be buffered to be assigned to files: a Hive-style tree,
 * column=value/part-00000.EXT, or equal parts of a result whose row count is not known in advance.
 *
 * The query runs once, and its UnsafeRows go to a PartitionBuffer, grouped by the text of their
 * partition columns. A single stage over range() is sliced, so that each thread fills a buffer of
 * its own. The rows of each file are then the input of a query that selects the other
 * columns into the output format, so a thread has one output file open at a time. */
#pragma once

#include "output/job.h"
#include "output/task.h"

/* The task's query is prepared for WS_ROWS. */
ws_status write_regrouped(WriteTask *task, const Job *job, const Staging *directory,
                          ws_error *error);
