/* Compiles a datetime pattern to a list of steps, and rejects the letters that Spark does. */
#include "value/time_pattern.h"

#include "value/zone_display_names.h"

enum { MAX_DIGITS = 18 };

typedef struct Compiler {
    Context *cx;
    int position;
    TimePattern *pattern;
    bool is_for_parsing;
    bool has_era;
    int depth;
    int leading_number; /* the step that leaves digits to those after it, or -1 */

    bool is_malformed;
    bool was_always_malformed; /* for Spark 2's SimpleDateFormat too, which changes the class */
} Compiler;

[[noreturn]] static void fail(const Compiler *compiler, const char *error_class,
                              const char *problem) {
    context_fail(compiler->cx, compiler->position, error_class, "The datetime pattern '%.*s' %s.",
                 BYTES_ARG(compiler->pattern->source), problem);
}

static void add_step(Compiler *compiler, PatternStep step) {
    TimePattern *pattern = compiler->pattern;
    bool is_fixed = step.min_digits == step.max_digits && step.sign == SIGN_NEVER;
    bool is_number = step.kind == STEP_NUMBER || step.kind == STEP_SHORT_YEAR ||
                     (step.kind == STEP_FRACTION && is_fixed);
    if (is_number && compiler->leading_number >= 0) {
        int *reserved = &pattern->steps.items[compiler->leading_number].reserved_digits;
        *reserved = is_fixed ? *reserved + step.max_digits : 0;
    }
    if (!is_number || !is_fixed)
        compiler->leading_number = is_number ? pattern->steps.count : -1;
    LIST_ADD(compiler->cx, &pattern->steps, step);
}

static void add_text(Compiler *compiler, const uint8_t *start, const uint8_t *end) {
    add_step(compiler, (PatternStep){STEP_TEXT, .text = {start, end - start}});
}

static PatternStep create_number_step(TimeField field, int min_digits, int max_digits,
                                      SignRule sign) {
    return (PatternStep){STEP_NUMBER, field, .min_digits = min_digits, .max_digits = max_digits,
                         .sign = sign};
}

static PatternStep create_small_number_step(TimeField field, int count) {
    return count == 1
               ? create_number_step(field, 1, MAX_DIGITS, SIGN_IF_NEGATIVE)
               : create_number_step(field, count, field == FIELD_DAY_OF_YEAR ? 3 : 2, SIGN_NEVER);
}

static PatternStep create_name_step(TimeField field, int count) {
    return (PatternStep){STEP_NAME, field, .is_long = count == 4};
}

static PatternStep create_year_step(TimeField field, int count) {
    if (count == 2)
        return (PatternStep){STEP_SHORT_YEAR, field, .min_digits = 2, .max_digits = 2};
    return create_number_step(field, count, MAX_DIGITS,
                              count < 4 ? SIGN_IF_NEGATIVE : SIGN_IF_WIDE);
}

/* The step for `count` repetitions of the letter X. */
static PatternStep create_offset_step(int count, bool is_zero_z) {
    bool has_colons = count == 3 || count == 5;
    const char *zero = is_zero_z ? "Z" : count == 1 ? "+00" : has_colons ? "+00:00" : "+0000";
    return (PatternStep){STEP_OFFSET,
                         FIELD_OFFSET,
                         .text = bytes_of(zero),
                         .min_digits = count == 1 ? 2 : 4,
                         .max_digits = count < 4 ? 4 : 6,
                         .has_colons = has_colons};
}

static PatternStep create_gmt_offset_step(int count) {
    return (PatternStep){STEP_GMT_OFFSET, FIELD_OFFSET, .is_long = count == 4};
}

static const struct {
    TimeField field;
    int max_count;
} letters['z' + 1] = {
    ['G'] = {FIELD_ERA, 4},           ['y'] = {FIELD_YEAR, 6},
    ['Q'] = {FIELD_QUARTER, 4},       ['q'] = {FIELD_QUARTER, 4},
    ['M'] = {FIELD_MONTH, 4},         ['L'] = {FIELD_MONTH, 4},
    ['F'] = {FIELD_WEEK_OF_MONTH, 1}, ['d'] = {FIELD_DAY, 2},
    ['D'] = {FIELD_DAY_OF_YEAR, 3},   ['g'] = {FIELD_MODIFIED_JULIAN_DAY, MAX_DIGITS},
    ['E'] = {FIELD_WEEKDAY, 4},       ['a'] = {FIELD_HALF_DAY, 1},
    ['H'] = {FIELD_HOUR, 2},          ['k'] = {FIELD_HOUR_1_TO_24, 2},
    ['K'] = {FIELD_HOUR_0_TO_11, 2},  ['h'] = {FIELD_HOUR_1_TO_12, 2},
    ['m'] = {FIELD_MINUTE, 2},        ['s'] = {FIELD_SECOND, 2},
    ['S'] = {FIELD_MICROS, 9},        ['V'] = {FIELD_OFFSET, 2},
    ['z'] = {FIELD_OFFSET, 4},        ['O'] = {FIELD_OFFSET, 4},
    ['X'] = {FIELD_OFFSET, 5},        ['x'] = {FIELD_OFFSET, 5},
    ['Z'] = {FIELD_OFFSET, 5},
};

static PatternStep create_step(const Compiler *compiler, int letter, int count) {
    TimeField field = letters[letter].field;
    switch (letter) {
    case 'y':
        return create_year_step(compiler->has_era ? FIELD_YEAR_OF_ERA : FIELD_YEAR, count);
    case 'G':
    case 'E':
    case 'a':
        return create_name_step(field, count);
    case 'Q':
    case 'q':
    case 'M':
    case 'L':
        return count > 2 ? create_name_step(field, count) : create_small_number_step(field, count);
    case 'g':
        return create_number_step(field, count, MAX_DIGITS, SIGN_IF_NEGATIVE);
    case 'S':
        return (PatternStep){STEP_FRACTION, field, .max_digits = count,
                             .min_digits = compiler->is_for_parsing ? 1 : count};
    case 'V':
        return (PatternStep){STEP_ZONE_ID, .field = field};
    case 'z':
        return (PatternStep){STEP_ZONE_NAME, field, .is_long = count == 4};
    case 'O':
        return create_gmt_offset_step(count);
    case 'X':
    case 'x':
        return create_offset_step(count, letter == 'X');
    case 'Z':
        return count == 4 ? create_gmt_offset_step(count)
                          : create_offset_step(count == 5 ? 5 : 2, count == 5);
    default:
        return create_small_number_step(field, count);
    }
}

static void check_letter(const Compiler *compiler, int letter, int64_t count) {
    Context *cx = compiler->cx;
    if (is_one_of(letter, "YWwuec"))
        fail(compiler, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN",
             context_format(
                 cx, "has the week-based letter '%c'. Use 'y' for the year, or extract()", letter));
    if (is_one_of(letter, compiler->is_for_parsing ? "ABnNpEFqQ" : "ABnNp"))
        fail(compiler, "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER",
             context_format(cx, "has the letter '%c', which is not allowed here", letter));
    if (is_one_of(letter, "GMLEQqy") && count > letters[letter].max_count)
        fail(compiler, "INVALID_DATETIME_PATTERN.LENGTH",
             context_format(cx, "repeats '%c' more than %d times", letter,
                            letters[letter].max_count));
    const char *zone = compiler->pattern->zone_id;
    if (letter == 'v' ||
        (letter == 'z' && !compiler->is_for_parsing && !zone_display_name(zone, 0, false)))
        fail(compiler, "UNSUPPORTED_FEATURE.DATETIME_PATTERN",
             context_format(cx,
                            "asks with '%c' for a name of %s, which is not supported. Use 'VV' "
                            "or 'XXX'",
                            letter, zone));
}

static void read_letters(Compiler *compiler, Scan *scan) {
    int letter = scan_peek(scan);
    int64_t count = 0;
    while (scan_byte(scan, letter))
        count++;
    check_letter(compiler, letter, count);
    compiler->was_always_malformed |=
        !is_one_of(letter, "GyMdkHmsSEDFahKzZXL") || (letter == 'X' && count > 3);
    if (count > letters[letter].max_count || (letter == 'V' && count != 2) ||
        (letter == 'O' && count != 1 && count != 4))
        compiler->is_malformed = true;
    else
        add_step(compiler, create_step(compiler, letter, (int)count));
}

/* Two quotes stand for one, inside quoted text and outside it. */
static void read_quoted(Compiler *compiler, Scan *scan) {
    const uint8_t *opening = scan->at++, *start = scan->at;
    while (!scan_is_done(scan)) {
        if (*scan->at++ != '\'')
            continue;
        const uint8_t *after = scan->at;
        bool is_doubled = scan_byte(scan, '\'');
        add_text(compiler, start, is_doubled || after == opening + 2 ? after : after - 1);
        if (!is_doubled)
            return;
        start = scan->at;
    }
    compiler->is_malformed = compiler->was_always_malformed = true;
}

static void read_symbol(Compiler *compiler, Scan *scan) {
    int symbol = *scan->at++;
    if (symbol == '[') {
        if (++compiler->depth > MAX_OPTIONAL_DEPTH)
            fail(compiler, "LIMIT_EXCEEDED", "nests more than 32 optional sections");
        add_step(compiler, (PatternStep){.kind = STEP_OPTIONAL});
    } else if (symbol == ']' && compiler->depth > 0) {
        compiler->depth--;
        add_step(compiler, (PatternStep){.kind = STEP_END_OPTIONAL});
    } else if (is_one_of(symbol, "]{}#")) {
        compiler->is_malformed = true;
    } else {
        add_text(compiler, scan->at - 1, scan->at);
    }
}

static bool has_era(Bytes source) {
    bool is_quoted = false;
    for (int64_t i = 0; i < source.size; i++) {
        is_quoted ^= source.data[i] == '\'';
        if (source.data[i] == 'G' && !is_quoted)
            return true;
    }
    return false;
}

TimePattern *time_pattern_compile(Context *cx, int position, Bytes source, bool is_for_parsing,
                                  Bytes zone_name) {
    TimePattern *pattern = NEW(cx, TimePattern);
    *pattern = (TimePattern){
        .source = source, .zone = zone_find(cx, zone_name), .zone_id = zone_id(cx, zone_name)};
    Compiler compiler = {
        cx, position, pattern, is_for_parsing, has_era(source), .leading_number = -1};
    if (source.size > MAX_PATTERN_SIZE)
        fail(&compiler, "LIMIT_EXCEEDED", "is longer than 65536 bytes");
    for (Scan scan = scan_of(source); !scan_is_done(&scan);) {
        int next = scan_peek(&scan);
        if (is_letter(next))
            read_letters(&compiler, &scan);
        else if (next == '\'')
            read_quoted(&compiler, &scan);
        else
            read_symbol(&compiler, &scan);
    }
    if (compiler.is_malformed)
        fail(&compiler,
             compiler.was_always_malformed
                 ? "INVALID_DATETIME_PATTERN.WITH_SUGGESTION"
                 : "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
             "has an unknown letter, a letter repeated too often, or a stray quote or bracket. "
             "Put plain text in single quotes");
    return pattern;
}

Bytes time_pattern_name(const PatternStep *step, int64_t value) {
    static const char *const eras[][2] = {{"BC", "Before Christ"}, {"AD", "Anno Domini"}};
    static const char *const quarters[][2] = {
        {"Q1", "1st quarter"}, {"Q2", "2nd quarter"}, {"Q3", "3rd quarter"}, {"Q4", "4th quarter"}};
    if (step->field == FIELD_ERA && value < 2)
        return bytes_of(eras[value][step->is_long]);
    if (step->field == FIELD_HALF_DAY && value < 2)
        return bytes_of(value ? "PM" : "AM");
    if (step->field == FIELD_QUARTER && value >= 1 && value <= 4)
        return bytes_of(quarters[value - 1][step->is_long]);

    const char *word = step->field == FIELD_MONTH && value >= 1    ? month_names[value - 1]
                       : step->field == FIELD_WEEKDAY && value < 7 ? weekday_names[value]
                                                                   : "";
    return *word && !step->is_long ? (Bytes){(const uint8_t *)word, 3} : bytes_of(word);
}
