/* Compiles translated patterns with PCRE2, and iterates over matches as Java does. */
#include "value/regex.h"

#include "base/fork_guard.h"
#include "base/memory.h"
#include "value/regex_background.h"
#include "value/regex_lookbehind.h"
#include "value/regex_syntax.h"
#include "value/utf8.h"

/* PCRE2 limits backtracking for each starting offset alone, which bounds nothing on a long text. So
 * the pattern itself runs with a tight limit. If that trips, the search is done again as a single
 * attempt, by a pattern that skips ahead itself, and its steps are charged to the matcher. */
enum {
    STEPS_PER_START = 1000,
    STEPS_PER_TEXT = 200 * 1000 * 1000,
    STEPS_PER_BYTE = 200,
    STEP_GROWTH = 8,
    MAX_FOREGROUND_STEPS = 5 * 1000 * 1000,
    /* Native code pays for itself after about this many bytes, each search counting for some. */
    BYTES_BEFORE_JIT = 4096,
    BYTES_PER_SEARCH = 128,
    MAX_NAME_SIZE = 128,
};

struct Regex {
    int position;
    Translation translation;

    int64_t bytes_searched;
    Regex *after_match, *after_empty_match; /* for the next search; itself, unless it holds \G */

    ws_allocator allocator;
    pcre2_general_context *memory;
    pcre2_compile_context *compile_options;
    pcre2_match_context *match_options;
    pcre2_match_data *groups;
    pcre2_code *code, *single_attempt;
    pcre2_jit_stack *stack;
    bool is_native;
};

static void *allocate(size_t size, void *allocator) {
    return memory_resize(allocator, nullptr, size);
}

static void release(void *block, void *allocator) {
    memory_release(allocator, block);
}

static void regex_free(void *state) {
    Regex *regex = state;
    pcre2_jit_stack_free(regex->stack);
    fork_guard_enter(); /* PCRE2 allocates machine code under a global lock */
    pcre2_code_free(regex->single_attempt);
    pcre2_code_free(regex->code);
    fork_guard_leave();
    pcre2_match_data_free(regex->groups);
    pcre2_match_context_free(regex->match_options);
    pcre2_compile_context_free(regex->compile_options);
    pcre2_general_context_free(regex->memory);
}

static void *check_allocation(Context *cx, void *block) {
    if (!block)
        context_out_of_memory(cx);
    return block;
}

static pcre2_code *compile(Context *cx, const Regex *regex, const char *source, uint32_t options) {
    int error;
    PCRE2_SIZE offset;
    if (regex->translation.lookbehind_count)
        options |= PCRE2_NO_AUTO_POSSESS; /* a failed callout must backtrack into repetitions */
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, PCRE2_UTF | options,
                                     &error, &offset, regex->compile_options);
    if (code)
        return code;
    if (error == PCRE2_ERROR_HEAP_FAILED)
        context_out_of_memory(cx);
    PCRE2_UCHAR reason[120];
    pcre2_get_error_message(error, reason, sizeof reason);
    bool is_invalid = error == PCRE2_ERROR_DUPLICATE_SUBPATTERN_NAME ||
                      error == PCRE2_ERROR_UNKNOWN_UNICODE_PROPERTY;
    regex_fail(cx, regex->position, regex->translation.pattern,
               is_invalid ? REGEX_INVALID : REGEX_UNSUPPORTED, (const char *)reason);
}

static Regex *regex_create(Context *cx, int position, Translation translation) {
    Regex *regex = NEW(cx, Regex);
    regex->position = position;
    regex->translation = translation;
    regex->after_match = regex->after_empty_match = regex;
    if (regex->translation.literal.size > 0)
        return regex;

    regex->allocator = cx->allocator;
    context_defer(cx, regex_free, regex);
    regex->memory =
        check_allocation(cx, pcre2_general_context_create(allocate, release, &regex->allocator));
    /* Code comes from malloc, as PCRE2 10.42's JIT can crash when a host's allocator refuses. */
    regex->compile_options = check_allocation(cx, pcre2_compile_context_create(nullptr));
    regex->match_options = check_allocation(cx, pcre2_match_context_create(regex->memory));
    pcre2_set_compile_extra_options(regex->compile_options, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    pcre2_set_callout(regex->match_options, regex_check_lookbehind,
                      NEW_ARRAY(cx, PCRE2_SIZE, translation.lookbehind_count));
    regex->code = compile(cx, regex, regex->translation.source, 0);
    regex->groups =
        check_allocation(cx, pcre2_match_data_create_from_pattern(regex->code, regex->memory));
    return regex;
}

Regex *regex_compile(Context *cx, int position, Bytes pattern) {
    Regex *regex = regex_create(cx, position, regex_translate(cx, position, pattern, true));
    if (regex->translation.uses_last_end) {
        regex->after_empty_match =
            regex_create(cx, position, regex_translate(cx, position, pattern, false));
        regex->after_empty_match->after_match = regex;
    }
    return regex;
}

int regex_group_count(const Regex *regex) {
    return regex->translation.group_count;
}

int regex_group_named(const Regex *regex, Bytes name) {
    PCRE2_UCHAR terminated[MAX_NAME_SIZE + 1] = {};
    if (!regex->code || name.size == 0 || name.size > MAX_NAME_SIZE ||
        memchr(name.data, 0, (size_t)name.size))
        return -1;
    memcpy(terminated, name.data, (size_t)name.size);
    return (int)max64(pcre2_substring_number_from_name(regex->code, terminated), -1);
}

Matcher matcher_start(Context *cx, Regex *regex, Bytes text) {
    return (Matcher){.cx = cx,
                     .regex = regex,
                     .text = utf8_repair(cx, text),
                     .start = -1,
                     .steps_left = STEPS_PER_TEXT + STEPS_PER_BYTE * text.size};
}

static void make_native(Context *cx, pcre2_code *code) {
    fork_guard_enter();
    int status = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    fork_guard_leave();
    if (status != 0)
        context_out_of_memory(cx);
}

static int run_match(Regex *regex, pcre2_code *code, Bytes text, int64_t from, int64_t step_limit) {
    pcre2_set_match_limit(regex->match_options, (uint32_t)min64(step_limit, UINT32_MAX));
    bool is_native = regex->is_native || code == regex->single_attempt;
    return (is_native ? pcre2_jit_match : pcre2_match)(
        code, text.size ? text.data : (PCRE2_SPTR) "", (PCRE2_SIZE)text.size, (PCRE2_SIZE)from,
        PCRE2_NO_UTF_CHECK, regex->groups, regex->match_options);
}

static void prepare_single_attempt(Context *cx, Regex *regex) {
    if (!regex->single_attempt)
        regex->single_attempt =
            compile(cx, regex, context_format(cx, "(?s:.)*?\\K(?:%s)", regex->translation.source),
                    PCRE2_ANCHORED);
    make_native(cx, regex->single_attempt);
    if (!regex->stack)
        regex->stack =
            check_allocation(cx, pcre2_jit_stack_create(REGEX_FIRST_STACK_SIZE,
                                                        REGEX_MAX_STACK_SIZE, regex->memory));
    pcre2_jit_stack_assign(regex->match_options, nullptr, regex->stack);
}

/* A search in the background has its own stack, and two might not fit the address space. */
static void release_stack(Regex *regex) {
    pcre2_jit_stack_assign(regex->match_options, nullptr, nullptr);
    pcre2_jit_stack_free(regex->stack);
    regex->stack = nullptr;
}

/* PCRE2 does not tell how many steps it took, so the limit grows until it is enough. */
static int search_with_growing_limit(Matcher *matcher, int64_t from) {
    Regex *regex = matcher->regex;
    prepare_single_attempt(matcher->cx, regex);
    int status = PCRE2_ERROR_MATCHLIMIT;
    for (int64_t limit = STEPS_PER_START;
         status == PCRE2_ERROR_MATCHLIMIT && matcher->steps_left > 0;) {
        limit = min64(limit * STEP_GROWTH, matcher->steps_left);
        matcher->steps_left -= limit;
        if (limit > MAX_FOREGROUND_STEPS)
            release_stack(regex);
        status =
            limit <= MAX_FOREGROUND_STEPS
                ? run_match(regex, regex->single_attempt, matcher->text, from, limit)
                : regex_match_in_background(matcher->cx, regex->single_attempt, matcher->text, from,
                                            (uint32_t)min64(limit, UINT32_MAX), regex->groups);
    }
    if (status < PCRE2_ERROR_NOMATCH)
        regex_fail(matcher->cx, regex->position, regex->translation.pattern, REGEX_PAST_LIMIT,
                   "it backtracks too much on this text. Take out nested or adjacent repeats, or "
                   "make them possessive, as in a++");
    return status;
}

static bool search(Matcher *matcher, int64_t from) {
    Regex *regex = matcher->regex;
    context_check_cancelled(matcher->cx);
    if (!regex->code) {
        matcher->start = utf8_find(matcher->text, regex->translation.literal, from);
        matcher->end = matcher->start + regex->translation.literal.size;
        return matcher->start >= 0;
    }
    if (!regex->is_native) {
        regex->bytes_searched += BYTES_PER_SEARCH + matcher->text.size - from;
        if (regex->bytes_searched > BYTES_BEFORE_JIT)
            make_native(matcher->cx, regex->code);
        regex->is_native = regex->bytes_searched > BYTES_BEFORE_JIT;
    }
    int status = run_match(regex, regex->code, matcher->text, from, STEPS_PER_START);
    if (status == PCRE2_ERROR_NOMEMORY)
        context_out_of_memory(matcher->cx);
    if (status < PCRE2_ERROR_NOMATCH)
        status = search_with_growing_limit(matcher, from);
    if (status == PCRE2_ERROR_NOMATCH)
        return false;
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->groups);
    matcher->start = (int64_t)offsets[0];
    matcher->end = (int64_t)offsets[1];
    return true;
}

/* Two private-use characters stand in for the halves, which like them belong to no usual class. */
static bool matches_between_halves(Regex *regex) {
    Bytes halves = bytes_of("\uE000\uE000");
    int64_t middle = halves.size / 2;
    return run_match(regex, regex->code, halves, middle, STEPS_PER_START) > 0 &&
           (int64_t)pcre2_get_ovector_pointer(regex->groups)[1] == middle;
}

static bool is_between_halves(Bytes text, int64_t offset) {
    return offset < text.size && utf8_is_continuation(text.data[offset]);
}

bool matcher_find(Matcher *matcher) {
    Bytes text = matcher->text;
    int64_t from = matcher->end;
    bool was_empty = matcher->start == from;
    matcher->regex = was_empty ? matcher->regex->after_empty_match : matcher->regex->after_match;
    if (!was_empty)
        return search(matcher, from);
    if (from == text.size)
        return false;
    if (is_between_halves(text, from))
        return search(matcher, from + UTF8_MAX_SIZE / 2);
    int width = utf8_width(text.data[from]);
    if (width < UTF8_MAX_SIZE || !matches_between_halves(matcher->regex))
        return search(matcher, from + width);
    matcher->start = matcher->end = from + UTF8_MAX_SIZE / 2;
    return true;
}

Bytes matcher_group(const Matcher *matcher, int group) {
    if (group == 0)
        return bytes_slice(matcher->text, matcher->start, matcher->end);
    const PCRE2_SIZE *offsets =
        pcre2_get_ovector_pointer(matcher->regex->groups) + 2 * (size_t)group;
    if (offsets[0] == PCRE2_UNSET || is_between_halves(matcher->text, matcher->start))
        return bytes_of("");
    return bytes_slice(matcher->text, (int64_t)offsets[0], (int64_t)offsets[1]);
}

Bytes matcher_slice(const Matcher *matcher, int64_t start, int64_t end) {
    bool cuts_start = is_between_halves(matcher->text, start);
    bool cuts_end = is_between_halves(matcher->text, end);
    Bytes slice = bytes_slice(matcher->text, start, end);
    if (start == end || (!cuts_start && !cuts_end))
        return slice;
    uint8_t *copy = context_copy(matcher->cx, slice.data, (size_t)slice.size);
    if (cuts_start)
        copy[1] = '?';
    if (cuts_end)
        copy[slice.size - 2] = '?';
    return (Bytes){copy + cuts_start, slice.size - cuts_start - cuts_end};
}
