/* From the syntax of java.util.regex to PCRE2's. */
#pragma once

#include "base/context.h"

typedef struct Translation {
    Bytes pattern;      /* as it was given */
    const char *source; /* for PCRE2 in UTF mode, with the same groups */
    Bytes literal;      /* the text that the pattern stands for, if it is no more than that */
    int group_count;
    bool uses_last_end; /* it holds \G */
    /* Of lookbehinds of varying length. In number n, callout 2n must record the position, and
     * callout 2n + 1 must fail at any other. */
    int lookbehind_count;
} Translation;

enum { MAX_VARYING_LOOKBEHINDS = 128 };

/* For PCRE2, \G is where the search starts. Unless that is where the last match ended, as it is
 * not after an empty one, \G has to be translated as a failure. */
Translation regex_translate(Context *cx, int position, Bytes pattern, bool starts_at_last_end);

typedef enum RegexProblem { REGEX_INVALID, REGEX_UNSUPPORTED, REGEX_PAST_LIMIT } RegexProblem;

[[noreturn]] void regex_fail(Context *cx, int position, Bytes pattern, RegexProblem problem,
                             const char *reason);

/* The inline flags, in the order of their letters "idmsuxU". */
typedef enum RegexFlag {
    REGEX_CASELESS = 1,
    REGEX_UNIX_LINES = 2,
    REGEX_MULTILINE = 4,
    REGEX_DOT_ALL = 8,
    REGEX_UNICODE_CASE = 16,
    REGEX_COMMENTS = 32,
    REGEX_UNICODE_CLASSES = 64,
} RegexFlag;

/* What \p{name} stands for, as the inside of a PCRE2 class, which may start with ^. NULL if the
 * name is unknown; the names of scripts are left for PCRE2 to check. */
const char *regex_property(Context *cx, const char *name, unsigned flags);
