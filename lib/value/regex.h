/* Java's regular expressions, run by PCRE2. A pattern that is plain text needs no engine.
 *
 * Java matches in UTF-16, so an empty match can fall between the halves of a character past U+FFFF.
 * Such a match is at the middle of the character's four bytes here, and matcher_slice turns each
 * half into the '?' that Spark gives. */
#pragma once

#include "base/context.h"

/* It holds the last match's groups, so it serves one matcher at a time. */
typedef struct Regex Regex;

/* Fails at the position in the SQL text, for a pattern that Java rejects or that has no exact
 * translation. The regex lasts as long as the context. */
Regex *regex_compile(Context *cx, int position, Bytes pattern);

int regex_group_count(const Regex *regex);

/* The number of a named group, or -1. */
int regex_group_named(const Regex *regex, Bytes name);

typedef struct Matcher {
    Context *cx;
    Regex *regex;
    Bytes text;         /* with any invalid UTF-8 replaced */
    int64_t start, end; /* of the last match; `start` is -1 before the first */
    int64_t steps_left; /* of backtracking, for all matches together */
} Matcher;

Matcher matcher_start(Context *cx, Regex *regex, Bytes text);

/* Moves to the next match, as Java's Matcher.find does. Fails if it exceeds the backtracking limit.
 */
bool matcher_find(Matcher *matcher);

/* A group of the last match; empty if it took no part. */
Bytes matcher_group(const Matcher *matcher, int group);

/* The text between two offsets at which matches start or end. */
Bytes matcher_slice(const Matcher *matcher, int64_t start, int64_t end);
