/* The callout that lookbehinds of varying length need; see Translation in value/regex_syntax.h. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* `ends` has a PCRE2_SIZE for each lookbehind. A result other than 0 makes PCRE2 backtrack. */
static inline int regex_check_lookbehind(pcre2_callout_block *callout, void *ends) {
    PCRE2_SIZE *end = (PCRE2_SIZE *)ends + callout->callout_number / 2;
    if (callout->callout_number % 2 == 0)
        *end = callout->current_position;
    return *end != callout->current_position;
}
