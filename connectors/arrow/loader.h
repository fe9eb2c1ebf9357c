/* Loads wholestage-arrow.so, the module that links Arrow C++, on first use. */
#pragma once

#include "wholestage/base.h"

/* The address of one of the module's exports, or NULL with `*error` filled. */
const void *arrow_load_symbol(const char *name, ws_error *error);
