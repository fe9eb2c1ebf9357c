/* Matching, extracting, replacing and splitting by regular expressions. */
#include "functions/collection/collection.h"
#include "functions/string/text.h"
#include "row/nested.h"
#include "value/ascii.h"
#include "value/regex.h"

typedef LIST(Value) Values;

static void *prepare_regex(Context *cx, const Call *call, Bytes pattern) {
    return regex_compile(cx, call->expr->position, pattern);
}

static Matcher match_with(Call *call, const Value *args, int pattern_index, Bytes text) {
    return matcher_start(call->cx, call_prepared(call, args, pattern_index, prepare_regex), text);
}

static Matcher match_arguments(Call *call, const Value *args) {
    return match_with(call, args, 1, args[0].bytes);
}

static Bytes build_string_array(Context *cx, Values values) {
    return array_build(cx, TYPE(STRING), values.items, values.count);
}

static Value rlike(Call *call, const Value *args) {
    Matcher matcher = match_arguments(call, args);
    return value_integer(matcher_find(&matcher));
}

static Value regexp_count(Call *call, const Value *args) {
    Matcher matcher = match_arguments(call, args);
    int64_t count = 0;
    while (matcher_find(&matcher))
        count++;
    return value_integer(count);
}

static Value regexp_instr(Call *call, const Value *args) {
    Matcher matcher = match_arguments(call, args);
    if (!matcher_find(&matcher))
        return value_integer(0);
    return value_integer(1 + utf8_utf16_length(bytes_slice(matcher.text, 0, matcher.start)));
}

/* Spark checks the group's number only once there is a match. */
static Value get_checked_group(Call *call, const Matcher *matcher, int64_t group) {
    int count = regex_group_count(matcher->regex);
    if (group < 0 || group > count)
        call_fail(call, "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
                  "The pattern has no group %d. Ask for one from 0, the whole match, to %d.",
                  (int)group, count);
    return value_bytes(matcher_group(matcher, (int)group));
}

static Value regexp_extract(Call *call, const Value *args) {
    Matcher matcher = match_arguments(call, args);
    return matcher_find(&matcher) ? get_checked_group(call, &matcher, args[2].integer)
                                  : text_empty();
}

static Value regexp_extract_all(Call *call, const Value *args) {
    Values groups = {};
    for (Matcher matcher = match_arguments(call, args); matcher_find(&matcher);)
        LIST_ADD(call->cx, &groups, get_checked_group(call, &matcher, args[2].integer));
    return value_bytes(build_string_array(call->cx, groups));
}

static bool has_digit_at(Bytes text, int64_t offset) {
    return offset < text.size && is_digit(text.data[offset]);
}

/* Reads the {name} or number after a $. Digits count while they name a group. -1 if none
 * is named. */
static int read_group(const Regex *regex, Bytes text, int64_t *offset) {
    if (*offset < text.size && text.data[*offset] == '{') {
        int64_t start = *offset + 1, end = utf8_find(text, bytes_of("}"), start);
        *offset = end + 1;
        return end < 0 ? -1 : regex_group_named(regex, bytes_slice(text, start, end));
    }
    int group = -1;
    for (; has_digit_at(text, *offset); ++*offset) {
        int longer = 10 * (int)max64(group, 0) + text.data[*offset] - '0';
        if (longer > regex_group_count(regex))
            break;
        group = longer;
    }
    return group;
}

static void add_replacement(Call *call, Buffer *out, const Matcher *matcher, Bytes replacement) {
    for (int64_t offset = 0; offset < replacement.size;) {
        uint8_t byte = replacement.data[offset++];
        int group = byte == '$' ? read_group(matcher->regex, replacement, &offset) : 0;
        if (group < 0 || (byte == '\\' && offset == replacement.size))
            call_fail(
                call, "INVALID_REGEXP_REPLACE",
                "In the replacement '%.*s', a $ must name a group of the pattern and a \\ must "
                "precede a character. Write \\$ and \\\\ for those signs themselves.",
                BYTES_ARG(replacement));
        if (byte == '$')
            buffer_add(out, matcher_group(matcher, group));
        else
            buffer_add_byte(out, byte == '\\' ? replacement.data[offset++] : byte);
    }
}

static Value regexp_replace(Call *call, const Value *args) {
    Matcher matcher = match_arguments(call, args);
    Bytes text = matcher.text, replacement = utf8_repair(call->cx, args[2].bytes);
    int64_t first = utf8_skip_utf16(text, args[3].integer - 1), done = 0;
    matcher.text = bytes_slice(text, first, text.size);
    if ((args[3].integer > 1 && first == text.size) || !matcher_find(&matcher))
        return value_bytes(text);
    Buffer out = {.cx = call->cx};
    buffer_add(&out, bytes_slice(text, 0, first));
    do {
        int64_t size = out.size;
        buffer_add(&out, matcher_slice(&matcher, done, matcher.start));
        int64_t kept = out.size;
        add_replacement(call, &out, &matcher, replacement);
        /* A match that changes nothing is skipped, so that it cannot split a surrogate pair. */
        if (matcher.start == matcher.end && out.size == kept)
            out.size = size;
        else
            done = matcher.end;
    } while (matcher_find(&matcher));
    buffer_add(&out, matcher_slice(&matcher, done, matcher.text.size));
    return value_bytes(buffer_bytes(&out));
}

static Expr *bind_regexp_replace(Binder *binder, Expr *call) {
    Value position = call->args[3]->literal;
    if (!position.is_null && position.integer < 1)
        bind_fail(binder, call, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                  "`regexp_replace` cannot start at position %d; the first is 1.",
                  (int)position.integer);
    return call;
}

static bool has_room(const Values *fragments, int64_t limit) {
    return limit <= 0 || fragments->count + 1 < limit;
}

/* Empties the list and fills it. An empty pattern separates the characters, and an empty match at
 * the start separates nothing. */
static void split_into(Values *fragments, Call *call, const Value *args, int pattern_index,
                       Bytes text, int64_t limit) {
    fragments->count = 0;
    int64_t done = 0;
    if (args[pattern_index].bytes.size == 0) {
        for (; done < text.size && utf8_next(text, done) < text.size && has_room(fragments, limit);
             done = utf8_next(text, done))
            LIST_ADD(call->cx, fragments,
                     value_bytes(bytes_slice(text, done, utf8_next(text, done))));
        LIST_ADD(call->cx, fragments, value_bytes(bytes_slice(text, done, text.size)));
        return;
    }
    Matcher matcher = match_with(call, args, pattern_index, text);
    for (; has_room(fragments, limit) && matcher_find(&matcher); done = matcher.end)
        if (matcher.end > 0)
            LIST_ADD(call->cx, fragments,
                     value_bytes(matcher_slice(&matcher, done, matcher.start)));
    LIST_ADD(call->cx, fragments, value_bytes(matcher_slice(&matcher, done, matcher.text.size)));
}

enum { FRAGMENTS_ON_STACK = 16 };

static Value split(Call *call, const Value *args) {
    Value room[FRAGMENTS_ON_STACK];
    Values fragments = {room, 0, COUNT_OF(room)};
    split_into(&fragments, call, args, 1, args[0].bytes, args[2].integer);
    return value_bytes(build_string_array(call->cx, fragments));
}

static Value str_to_map(Call *call, const Value *args) {
    Values keys = {}, values = {}, pair = {};
    split_into(&keys, call, args, 1, args[0].bytes, 0);
    for (int i = 0; i < keys.count; i++) {
        split_into(&pair, call, args, 2, keys.items[i].bytes, 2);
        keys.items[i] = pair.items[0];
        LIST_ADD(call->cx, &values, pair.count == 2 ? pair.items[1] : value_null());
    }
    return value_bytes(map_build(call->cx, build_string_array(call->cx, keys),
                                 build_string_array(call->cx, values)));
}

static Lanes emit_str_to_map(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes map = emit_kernel(ir, call, args);
    emit_key_check(ir, call, lanes_map_array(ir, map, 0));
    return map;
}

const Function regexp_functions[] = {
    {.name = "rlike",
     .signature = "string, string -> boolean",
     .kernel = rlike,
     .never_null = true,
     .summary = "Whether a Java regular expression matches anywhere in the string.",
     .example = "'order 66' RLIKE '[0-9]+$'"},
    {.name = "regexp", .alias_of = "rlike"},
    {.name = "regexp_like", .alias_of = "rlike"},
    {.name = "regexp_count",
     .signature = "string, string -> int",
     .kernel = regexp_count,
     .never_null = true,
     .summary = "How many times a regular expression matches.",
     .example = "regexp_count('banana', 'an')"},
    {.name = "regexp_instr",
     .signature = "string, string, int? -> int",
     .kernel = regexp_instr,
     .never_null = true,
     .summary = "The position of the first match from 1, or 0; as in Spark, a third argument has "
                "no effect.",
     .example = "regexp_instr('room 101', '[0-9]')"},
    {.name = "regexp_extract",
     .signature = "string, string, int = 1 -> string",
     .emit = emit_text_kernel,
     .kernel = regexp_extract,
     .never_null = true,
     .summary =
         "A group of the first match (by default the first; 0 is the whole), or the empty string.",
     .example = "regexp_extract('width=80', '([a-z]+)=([0-9]+)', 2)"},
    {.name = "regexp_extract_all",
     .signature = "string, string, int = 1 -> array<string>",
     .kernel = regexp_extract_all,
     .never_null = true,
     .summary = "A group of every match.",
     .example = "regexp_extract_all('3 pears, 12 figs', '([0-9]+)')"},
    {.name = "regexp_substr",
     .signature = "string, string -> string",
     .expansion = "nullif(regexp_extract(:1, :2, 0), '')",
     .summary = "The first match, or NULL if there is none or it is empty.",
     .example = "regexp_substr('room 101', '[0-9]+')"},
    {.name = "regexp_replace",
     .signature = "string, string, string, const int = 1 -> string",
     .bind = bind_regexp_replace,
     .emit = emit_text_kernel,
     .kernel = regexp_replace,
     .never_null = true,
     .summary = "Replaces every match from a position on; $1 or ${name} in the replacement stands "
                "for a group.",
     .example = "regexp_replace('Lovelace, Ada', '(.+), (.+)', '$2 $1')"},
    {.name = "split",
     .signature = "string, string, int = -1 -> array<string>",
     .kernel = split,
     .never_null = true,
     .summary = "The substrings between matches of a regular expression; a positive limit caps "
                "their number.",
     .example = "split('a, b;c', '[,;] ?')"},
    {.name = "str_to_map",
     .signature = "string, string = ',', string = ':' -> map<string,string>",
     .emit = emit_str_to_map,
     .kernel = str_to_map,
     .takes_no_casts = true,
     .never_null = true,
     .summary =
         "Splits a string into pairs, and each into a key and a value, by two regular expressions.",
     .example = "str_to_map('page=2&sort=name', '&', '=')"},
    {},
};
