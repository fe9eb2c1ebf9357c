/* Translates a Java regular expression to PCRE2's syntax.
 *
 * The pattern is parsed by Java's rules and written out again, with every atom spelled so that it
 * means one thing whatever PCRE2's flags and defaults. Nothing passes through unread. */
#include "value/regex_syntax.h"

#include "value/ascii.h"
#include "value/utf8.h"

enum {
    MAX_PATTERN_SIZE = 64 << 10,
    MAX_DEPTH = 60, /* a level here can be four of the 250 that PCRE2 allows */
    MAX_CODE_POINT = 0x10FFFF,
    QUOTED = 1 << 24, /* marks a code point between \Q and \E, so that it equals no operator */
    END = -1,
};

#define LINE_ENDS "\\n\\r\\x{85}\\x{2028}\\x{2029}"
#define NOT_INSIDE_CRLF "(?!(?<=\\r)\\n)"

typedef struct Translator {
    Context *cx;
    int position;
    Translation result;
    const int32_t *next; /* code points, up to END */
    unsigned flags;
    int depth;
    Buffer out, literal;
    bool is_literal, starts_at_last_end;
} Translator;

void regex_fail(Context *cx, int position, Bytes pattern, RegexProblem problem,
                const char *reason) {
    static const struct {
        const char *error_class, *verdict;
    } problems[] = {
        [REGEX_INVALID] = {"INVALID_PARAMETER_VALUE.PATTERN", "is invalid"},
        [REGEX_UNSUPPORTED] = {"UNSUPPORTED_FEATURE.REGULAR_EXPRESSION", "is not supported"},
        [REGEX_PAST_LIMIT] = {"LIMIT_EXCEEDED", "is past a limit"},
    };
    context_fail(cx, position, problems[problem].error_class,
                 "The regular expression '%.*s' %s: %s.", BYTES_ARG(pattern),
                 problems[problem].verdict, reason);
}

[[noreturn]] static void fail(Translator *t, RegexProblem problem, const char *reason) {
    regex_fail(t->cx, t->position, t->result.pattern, problem, reason);
}

static void require(Translator *t, bool condition, const char *otherwise) {
    if (!condition)
        fail(t, REGEX_INVALID, otherwise);
}

/* Reading */

static const int32_t *decode_and_quote(Context *cx, Bytes pattern) {
    int32_t *points = NEW_ARRAY(cx, int32_t, pattern.size + 1), *out = points, quoted = 0;
    for (int64_t offset = 0; offset < pattern.size;) {
        bool has_pair = pattern.data[offset] == '\\' && offset + 1 < pattern.size;
        if (has_pair && pattern.data[offset + 1] == (quoted ? 'E' : 'Q')) {
            quoted ^= QUOTED;
            offset += 2;
            continue;
        }
        if (has_pair && !quoted)
            *out++ = pattern.data[offset++];
        *out++ = (int32_t)utf8_decode(pattern, &offset) | quoted;
    }
    *out = END;
    return points;
}

static int32_t peek(Translator *t) {
    while (t->flags & REGEX_COMMENTS && is_one_of(*t->next, " \t\n\v\f\r#")) {
        if (*t->next++ == '#')
            while (*t->next != END &&
                   !is_one_of(*t->next, t->flags & REGEX_UNIX_LINES ? "\n" : "\n\r"))
                t->next++;
    }
    return *t->next;
}

/* The next code point, even if it is a space that the flag x would skip. */
static int32_t take_raw(Translator *t) {
    require(t, *t->next != END, "it ends too early");
    return *t->next++;
}

static int32_t take(Translator *t) {
    peek(t);
    return take_raw(t);
}

static bool accept(Translator *t, int32_t c) {
    return peek(t) == c && take(t) == c;
}

static int get_digit_value(int32_t c, int radix) {
    int value = digit_value(c);
    return value < radix ? value : -1;
}

/* Reads digits for as long as the number stays within `max`. */
static int32_t take_number(Translator *t, int radix, int min_digits, int max_digits, int32_t max) {
    int64_t number = 0;
    int count = 0;
    for (int digit; count < max_digits && (digit = get_digit_value(peek(t), radix)) >= 0 &&
                    number * radix + digit <= max;
         count++, t->next++)
        number = number * radix + digit;
    require(t, count >= min_digits, "a number lacks digits");
    return (int32_t)number;
}

/* Letters, digits and the extra characters, up to and without `close`. */
static const char *take_name(Translator *t, const char *extra, int32_t close) {
    Buffer name = {.cx = t->cx};
    for (int32_t c; (c = take(t)) != close;) {
        require(t, is_letter(c) || (name.size > 0 && (is_digit(c) || is_one_of(c, extra))),
                "a name is malformed");
        buffer_add_byte(&name, c);
    }
    require(t, name.size > 0, "a name is empty");
    return buffer_string(&name);
}

/* Escapes */

/* \uD83D\uDE00 is one character. */
static int32_t take_utf16(Translator *t) {
    int32_t high = take_number(t, 16, 4, 4, UINT16_MAX);
    const int32_t *after = t->next;
    if (high >> 10 == 0xD800 >> 10 && accept(t, '\\') && accept(t, 'u')) {
        int32_t low = take_number(t, 16, 4, 4, UINT16_MAX);
        if (low >> 10 == 0xDC00 >> 10)
            return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
    }
    t->next = after;
    return high;
}

static int32_t take_hexadecimal(Translator *t) {
    if (!accept(t, '{'))
        return take_number(t, 16, 2, 2, UINT8_MAX);
    int32_t c = take_number(t, 16, 1, INT32_MAX, MAX_CODE_POINT);
    require(t, accept(t, '}'), "\\x{ holds no code point");
    return c;
}

/* The character that a backslash and `c` start. */
static int32_t take_escaped_character(Translator *t, int32_t c) {
    static const char letters[] = "tnrfae", controls[] = "\t\n\r\f\a\033";
    if (is_one_of(c, letters))
        return controls[strchr(letters, c) - letters];
    switch (c) {
    case '0':
        return take_number(t, 8, 1, 3, UINT8_MAX);
    case 'x':
        return take_hexadecimal(t);
    case 'u':
        return take_utf16(t);
    case 'c':
        return (take(t) & ~QUOTED) ^ 0x40;
    case 'N':
        fail(t, REGEX_UNSUPPORTED, "write \\x{...} in place of the character name \\N{...}");
    default:
        require(t, !is_letter(c) && !is_digit(c),
                "a backslash stands before a letter or digit that takes none");
        return c & ~QUOTED;
    }
}

static const char *take_property(Translator *t) {
    const char *name = accept(t, '{')
                           ? take_name(t, " _-=", '}')
                           : context_format(t->cx, "%c", is_letter(peek(t)) ? take(t) : '?');
    const char *members = regex_property(t->cx, name, t->flags);
    if (!members)
        fail(t, strncmp(name, "java", 4) == 0 ? REGEX_UNSUPPORTED : REGEX_INVALID,
             context_format(t->cx, "the property \\p{%s} is unknown", name));
    return members;
}

static bool is_set_escape(int32_t c) {
    return is_one_of(c, "dDsSwWhHvVpP");
}

/* The inside of a class for an escape such as \d or \P{L}. A capital letter negates it. */
static const char *translate_set_escape(Translator *t, int32_t c) {
    int letter = c | 0x20;
    const char *members;
    if (letter == 'p')
        members = take_property(t);
    else if (t->flags & REGEX_UNICODE_CLASSES && is_one_of(letter, "dsw"))
        members = regex_property(t->cx,
                                 letter == 'd'   ? "IsDigit"
                                 : letter == 's' ? "IsSpace"
                                                 : "IsWord",
                                 0);
    else
        return context_format(t->cx, "\\%c", c);
    if (c == letter)
        return members;
    return members[0] == '^' ? members + 1 : context_format(t->cx, "^%s", members);
}

/* Classes */

static bool has_flags(const Translator *t, unsigned flags) {
    return (t->flags & flags) == flags;
}

static void add_code_point(Buffer *out, int32_t c) {
    if (is_letter(c) || is_digit(c))
        buffer_add_byte(out, c);
    else
        buffer_format(out, "\\x{%X}", (unsigned)c);
}

static void add_span(Buffer *out, int64_t first, int64_t last) {
    if (first <= last)
        add_code_point(out, (int32_t)first);
    if (first < last) {
        buffer_add_byte(out, '-');
        add_code_point(out, (int32_t)last);
    }
}

/* Without the flag u, Java ignores the case of ASCII letters only. */
static void add_range(const Translator *t, Buffer *members, int32_t first, int32_t last) {
    add_span(members, first, last);
    if (t->flags & REGEX_CASELESS) {
        add_span(members, max64(first, 'a') - 0x20, min64(last, 'z') - 0x20);
        add_span(members, max64(first, 'A') + 0x20, min64(last, 'Z') + 0x20);
    }
}

static const char *format_class(const Translator *t, const char *negation, const char *members) {
    bool folds_all = has_flags(t, REGEX_CASELESS | REGEX_UNICODE_CASE);
    return context_format(t->cx, folds_all ? "(?i:[%s%s])" : "[%s%s]", negation, members);
}

/* PCRE2's classes do not nest or intersect, so what one cannot hold becomes an alternative. */
typedef struct Union {
    Buffer members;
    Buffer alternatives; /* each after a | */
} Union;

static const char *format_union(const Translator *t, Union *set) {
    if (set->alternatives.size == 0)
        return format_class(t, "", buffer_string(&set->members));
    if (set->members.size > 0)
        buffer_format(&set->alternatives, "|%s", format_class(t, "", buffer_string(&set->members)));
    return context_format(t->cx, "(?>%s)", buffer_string(&set->alternatives) + 1);
}

static void increase_depth(Translator *t) {
    if (++t->depth > MAX_DEPTH)
        fail(t, REGEX_PAST_LIMIT, context_format(t->cx, "it nests more than %d deep", MAX_DEPTH));
}

static const char *parse_class(Translator *t);

/* item: class | set-escape | character ('-' character)? */
static void parse_class_item(Translator *t, Union *set) {
    int32_t c = take(t);
    if (c == '[') {
        buffer_format(&set->alternatives, "|%s", parse_class(t));
        return;
    }
    if (c == '\\' && is_set_escape(*t->next)) {
        const char *members = translate_set_escape(t, take_raw(t));
        if (members[0] == '^')
            buffer_format(&set->alternatives, "|[%s]", members);
        else
            buffer_add_text(&set->members, members);
        return;
    }
    int32_t first = c == '\\' ? take_escaped_character(t, take_raw(t)) : c & ~QUOTED, last = first;
    if (peek(t) == '-' && !is_one_of(t->next[1], "[]")) {
        t->next++;
        c = take(t);
        last = c == '\\' ? take_escaped_character(t, take_raw(t)) : c & ~QUOTED;
        require(t, first <= last, "a range runs backward");
    }
    add_range(t, &set->members, first, last);
}

static bool at_intersection(Translator *t) {
    return peek(t) == '&' && t->next[1] == '&';
}

/* class: '[' '^'? item+ ('&&' item+)* ']'; a ']' that comes first is an item. */
static const char *parse_class(Translator *t) {
    increase_depth(t);
    bool is_negated = *t->next == '^' && accept(t, '^');
    Buffer conditions = {.cx = t->cx};
    Union set;
    for (;; t->next += 2) {
        set = (Union){{.cx = t->cx}, {.cx = t->cx}};
        if (at_intersection(t) || (conditions.size > 0 && peek(t) == ']'))
            fail(t, REGEX_UNSUPPORTED, "&& needs characters on both sides");
        do
            parse_class_item(t, &set);
        while (peek(t) != ']' && !at_intersection(t));
        if (accept(t, ']'))
            break;
        buffer_format(&conditions, "(?=%s)", format_union(t, &set));
    }
    t->depth--;
    if (conditions.size == 0 && set.alternatives.size == 0)
        return format_class(t, is_negated ? "^" : "", buffer_string(&set.members));
    return context_format(t->cx, is_negated ? "(?:(?!%s%s)(?s:.))" : "(?:%s%s)",
                          buffer_string(&conditions), format_union(t, &set));
}

/* Atoms */

static const char *translate_dot(const Translator *t) {
    if (t->flags & REGEX_DOT_ALL)
        return "\\p{Any}";
    return t->flags & REGEX_UNIX_LINES ? "[^\\n]" : "[^" LINE_ENDS "]";
}

static const char *translate_line_start(const Translator *t) {
    if (!(t->flags & REGEX_MULTILINE))
        return "(?:\\A)";
    return t->flags & REGEX_UNIX_LINES ? "(?:(?<![^\\n])(?!\\z))"
                                       : "(?:(?<![^" LINE_ENDS "])(?!\\z)" NOT_INSIDE_CRLF ")";
}

static const char *translate_line_end(const Translator *t, bool is_multiline) {
    if (t->flags & REGEX_UNIX_LINES)
        return is_multiline ? "(?:(?![^\\n]))" : "(?:(?=\\n?\\z))";
    return is_multiline ? "(?:(?![^" LINE_ENDS "])" NOT_INSIDE_CRLF ")"
                        : "(?:(?=(?:\\r\\n|[" LINE_ENDS "])?\\z)" NOT_INSIDE_CRLF ")";
}

/* For Java, an accent that follows a letter or digit belongs to the word. */
static const char *translate_word_boundary(Translator *t, bool is_boundary) {
    if (is_boundary && t->next[0] == '{' && t->next[1] == 'g')
        fail(t, REGEX_UNSUPPORTED, "the grapheme boundary \\b{g} has no translation");
    const char *word = translate_set_escape(t, 'w');
    const char *ahead = context_format(t->cx, "[%s]|(?=\\p{Mn})(?<=[\\p{L}\\p{Nd}\\p{Mn}])", word);
    return context_format(t->cx, "(?(?<=[%s]|[\\p{L}\\p{Nd}\\p{Mn}]\\p{Mn})(?%c%s)|(?%c%s))", word,
                          is_boundary ? '!' : '=', ahead, is_boundary ? '=' : '!', ahead);
}

/* Further digits count for as long as they name a group that has been opened. */
static const char *translate_back_reference(Translator *t, int32_t c) {
    const char *flag = t->flags & REGEX_CASELESS ? "i" : "";
    if (c == 'k') {
        require(t, accept(t, '<'), "\\k needs a <name>");
        return context_format(t->cx, "(?%s:\\k<%s>)", flag, take_name(t, "", '>'));
    }
    int group = c - '0';
    while (is_digit(peek(t)) && group * 10 + peek(t) - '0' <= t->result.group_count)
        group = group * 10 + take(t) - '0';
    return context_format(t->cx, "(?%s:\\g{%d})", flag, group);
}

/* NULL if the escape is one of a single character. */
static const char *translate_escape(Translator *t, int32_t c) {
    if (is_set_escape(c))
        return context_format(t->cx, "[%s]", translate_set_escape(t, c));
    if (c == 'G') {
        t->result.uses_last_end = true;
        return t->starts_at_last_end ? "(?:\\G)" : "(?:(?!))";
    }
    if (is_one_of(c, "AzRX"))
        return context_format(t->cx, "(?:\\%c)", c);
    if (is_one_of(c, "123456789k"))
        return translate_back_reference(t, c);
    if (is_one_of(c, "bB"))
        return translate_word_boundary(t, c == 'b');
    return c == 'Z' ? translate_line_end(t, false) : nullptr;
}

static void add_atom(Translator *t, const char *atom) {
    t->is_literal = false;
    buffer_add_text(&t->out, atom);
}

static void add_character(Translator *t, int32_t c) {
    if (t->flags & REGEX_CASELESS) {
        Buffer members = {.cx = t->cx};
        add_range(t, &members, c, c);
        add_atom(t, format_class(t, "", buffer_string(&members)));
        return;
    }
    add_code_point(&t->out, c);
    utf8_add(&t->literal, (uint32_t)c);
    t->is_literal = t->is_literal && (c < 0xD800 || c > 0xDFFF);
}

/* flags: letter* ('-' letter*)? */
static void parse_flags(Translator *t) {
    static const char letters[] = "idmsuxU";
    for (bool turns_on = true;; t->next++) {
        int32_t c = peek(t);
        if (c == 'c')
            fail(t, REGEX_UNSUPPORTED, "the flag c, for canonical equivalence, has no translation");
        if (is_one_of(c, letters)) {
            unsigned flag =
                1U << (strchr(letters, c) - letters) | (c == 'U' ? REGEX_UNICODE_CASE : 0);
            t->flags = turns_on ? t->flags | flag : t->flags & ~flag;
        } else if (c == '-' && turns_on) {
            turns_on = false;
        } else {
            return;
        }
    }
}

/* What follows a '(', in PCRE2's syntax; NULL if it only sets flags. */
static const char *parse_group_opening(Translator *t) {
    if (!accept(t, '?')) {
        t->result.group_count++;
        return "(";
    }
    if (is_one_of(*t->next, "=!>"))
        return context_format(t->cx, "(?%c", take_raw(t));
    if (accept(t, '<')) {
        if (is_one_of(peek(t), "=!"))
            return context_format(t->cx, "(?<%c", take_raw(t));
        t->result.group_count++;
        return context_format(t->cx, "(?<%s>", take_name(t, "", '>'));
    }
    parse_flags(t);
    if (accept(t, ')'))
        return nullptr;
    require(t, accept(t, ':'), "a group starts with an unknown flag");
    return "(?:";
}

/* Bounds on the number of characters that part of a pattern matches, or on its repetitions. */
typedef struct Bounds {
    int64_t min, max;
} Bounds;

enum { UNBOUNDED = INT32_MAX };

static Bounds parse_alternatives(Translator *t);

/* PCRE2 looks behind only by a fixed length. So each length is tried in turn, shortest first as in
 * Java: step back that far, and match the body forward. Callouts test that it ends at the start. */
static void expand_lookbehind(Translator *t, int64_t start, Bounds length) {
    enum { OPENING_SIZE = 4, MAX_EXPANDED_SIZE = 1 << 20 };
    Bytes group = bytes_slice(buffer_bytes(&t->out), start, t->out.size);
    if (length.min == length.max || length.max == UNBOUNDED ||
        t->result.lookbehind_count == MAX_VARYING_LOOKBEHINDS ||
        start + (length.max - length.min + 1) * group.size > MAX_EXPANDED_SIZE)
        return;
    const char *body = context_string(t->cx, bytes_slice(group, OPENING_SIZE, group.size - 1));
    int callout = 2 * t->result.lookbehind_count++;
    bool is_negated = group.data[OPENING_SIZE - 1] == '!';
    t->out.size = start;
    buffer_format(&t->out, "(?%c(?C%d)(?|", is_negated ? '!' : '=', callout);
    for (int64_t i = length.min; i <= length.max; i++)
        buffer_format(&t->out, "%s(?<=(?=(?:%s)(?C%d))\\p{Any}{%d})", i > length.min ? "|" : "",
                      body, callout + 1, (int)i);
    buffer_add_text(&t->out, "))");
}

/* group: '(' opening alternatives ')' | '(?' flags ')'. Returns whether it is the former. */
static bool parse_group(Translator *t, Bounds *length) {
    unsigned outer_flags = t->flags;
    const char *opening = parse_group_opening(t);
    if (!opening)
        return false;
    increase_depth(t);
    int64_t start = t->out.size;
    add_atom(t, opening);
    *length = parse_alternatives(t);
    require(t, accept(t, ')'), "a group is not closed");
    add_atom(t, ")");
    if (is_one_of(opening[strlen(opening) - 1], "=!")) {
        if (opening[2] == '<')
            expand_lookbehind(t, start, *length);
        *length = (Bounds){0, 0};
    }
    t->depth--;
    t->flags = outer_flags;
    return true;
}

static Bounds get_atom_length(int32_t c, bool is_escaped) {
    if (is_one_of(c, is_escaped ? "AbBGzZ" : "^${"))
        return (Bounds){0, 0};
    if (is_escaped && is_one_of(c, "123456789kX"))
        return (Bounds){0, UNBOUNDED};
    return (Bounds){1, is_escaped && c == 'R' ? 2 : 1};
}

/* Returns whether there was an atom, and not just flags. Java finds an empty one before a '{'. */
static bool parse_atom(Translator *t, Bounds *length) {
    int32_t c = peek(t) == '{' ? '{' : take(t);
    require(t, !is_one_of(c, "*+?"), "a *, + or ? has nothing to repeat");
    if (c == '(')
        return parse_group(t, length);
    bool is_escaped = c == '\\';
    c = is_escaped ? take_raw(t) : c;
    *length = get_atom_length(c, is_escaped);
    const char *atom = is_escaped ? translate_escape(t, c)
                       : c == '[' ? parse_class(t)
                       : c == '.' ? translate_dot(t)
                       : c == '^' ? translate_line_start(t)
                       : c == '$' ? translate_line_end(t, t->flags & REGEX_MULTILINE)
                       : c == '{' ? "(?:)"
                                  : nullptr;
    if (atom)
        add_atom(t, atom);
    else
        add_character(t, is_escaped ? take_escaped_character(t, c) : c & ~QUOTED);
    return true;
}

/* bounds: '{' number (',' number?)? '}' */
static Bounds parse_bounds(Translator *t) {
    require(t, is_digit(*t->next), "a { starts no repetition; write \\{ for the character");
    int32_t min = take_number(t, 10, 1, INT32_MAX, INT32_MAX), max = min;
    if (accept(t, ','))
        max = peek(t) == '}' ? UNBOUNDED : take_number(t, 10, 1, INT32_MAX, INT32_MAX);
    require(t, accept(t, '}') && min <= max, "a repetition is malformed");
    add_atom(t, max == UNBOUNDED ? context_format(t->cx, "{%d,}", min)
                                 : context_format(t->cx, "{%d,%d}", min, max));
    return (Bounds){min, max};
}

/* quantifier: ('*' | '+' | '?' | bounds) ('?' | '+')? */
static Bounds parse_quantifier(Translator *t) {
    if (!is_one_of(peek(t), "*+?{"))
        return (Bounds){1, 1};
    int32_t c = take(t);
    Bounds repetitions = {c == '+', c == '?' ? 1 : UNBOUNDED};
    if (c == '{')
        repetitions = parse_bounds(t);
    else
        add_atom(t, (char[]){(char)c, 0});
    if (is_one_of(peek(t), "?+"))
        buffer_add_byte(&t->out, take(t));
    return repetitions;
}

/* sequence: (atom quantifier?)* */
static Bounds parse_sequence(Translator *t) {
    Bounds total = {0, 0}, length;
    while (peek(t) != END && !is_one_of(peek(t), ")|")) {
        if (!parse_atom(t, &length))
            continue;
        Bounds repetitions = parse_quantifier(t);
        total.min = min64(total.min + length.min * repetitions.min, UNBOUNDED);
        total.max = min64(total.max + length.max * repetitions.max, UNBOUNDED);
    }
    return total;
}

/* alternatives: sequence ('|' sequence)* */
static Bounds parse_alternatives(Translator *t) {
    Bounds length = parse_sequence(t);
    while (accept(t, '|')) {
        add_atom(t, "|");
        Bounds other = parse_sequence(t);
        length = (Bounds){min64(length.min, other.min), max64(length.max, other.max)};
    }
    return length;
}

Translation regex_translate(Context *cx, int position, Bytes pattern, bool starts_at_last_end) {
    Translator t = {.cx = cx,
                    .position = position,
                    .result.pattern = pattern,
                    .out.cx = cx,
                    .literal.cx = cx,
                    .is_literal = true,
                    .starts_at_last_end = starts_at_last_end};
    if (pattern.size > MAX_PATTERN_SIZE)
        fail(&t, REGEX_PAST_LIMIT, "it is longer than 64 KiB");
    t.next = decode_and_quote(cx, pattern);
    parse_alternatives(&t);
    require(&t, peek(&t) == END, "a ) closes no group");
    t.result.source = buffer_string(&t.out);
    t.result.literal = t.is_literal ? buffer_bytes(&t.literal) : bytes_of("");
    return t.result;
}
