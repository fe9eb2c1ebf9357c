/* A ws_input as a table of one split. */
#pragma once

#include "base/context.h"
#include "wholestage/table.h"

/* The table refers to `input`, which must outlive it, and does not free it. */
ws_table input_create_table(const ws_input *input);
