/* A long search that can be cancelled. PCRE2 cannot be interrupted except through callouts, which
 * make it several times slower. So the search runs on a thread of its own, with its own copy of the
 * text, and a cancelled caller abandons it. It then ends at its step limit and frees itself. */
#pragma once

#include "base/context.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { REGEX_FIRST_STACK_SIZE = 32 << 10, REGEX_MAX_STACK_SIZE = 512 << 20 };

/* As pcre2_jit_match on valid UTF-8, with a match limit of `step_limit`. */
int regex_match_in_background(Context *cx, const pcre2_code *code, Bytes text, int64_t from,
                              uint32_t step_limit, pcre2_match_data *groups);
