/* LIKE. The segments between the % signs are found from left to right, with no backtracking. */
#include "functions/string/text.h"

/* Stands for _ in a segment. Valid UTF-8 has no such byte. */
enum { WILDCARD = 0xFF };

typedef struct Segment {
    Bytes bytes;
    /* For seeking a segment with wildcards by the shift-and method: sets of its positions. There is
     * one for each byte, of the positions that accept it, and then one of those reached so far. */
    uint64_t *sets;
    int64_t set_words;
} Segment;

typedef LIST(Segment) Pattern;

static bool has_wildcard(Bytes bytes) {
    return memchr(bytes.data, WILDCARD, (size_t)bytes.size);
}

static uint64_t *get_position_set(const Segment *segment, int byte) {
    return segment->sets + byte * segment->set_words;
}

static void index_segment(Context *cx, Segment *segment) {
    segment->set_words = (segment->bytes.size + 63) / 64;
    segment->sets = NEW_ARRAY(cx, uint64_t, (UINT8_MAX + 2) * segment->set_words);
    for (int64_t i = 0; i < segment->bytes.size; i++)
        get_position_set(segment, segment->bytes.data[i])[i / 64] |= UINT64_C(1) << i % 64;
}

/* Returns the class of the error, or NULL. */
static const char *parse_pattern(Context *cx, Bytes text, uint32_t escape, Pattern *pattern) {
    text = utf8_repair(cx, text);
    uint8_t *start = context_alloc(cx, (size_t)text.size), *end = start;
    for (int64_t offset = 0; offset < text.size;) {
        uint32_t c = utf8_decode(text, &offset);
        if (c == escape) {
            if (offset == text.size)
                return "INVALID_FORMAT.ESC_AT_THE_END";
            c = utf8_decode(text, &offset);
            if (c != escape && c != '_' && c != '%')
                return "INVALID_FORMAT.ESC_IN_THE_MIDDLE";
            end += utf8_encode(c, end);
        } else if (c == '%') {
            LIST_ADD(cx, pattern, (Segment){.bytes = {start, end - start}});
            start = end;
        } else if (c == '_') {
            *end++ = WILDCARD;
        } else {
            end += utf8_encode(c, end);
        }
    }
    LIST_ADD(cx, pattern, (Segment){.bytes = {start, end - start}});
    return nullptr;
}

static void *prepare_pattern(Context *cx, const Call *call, Bytes text) {
    Pattern *pattern = NEW(cx, Pattern);
    const char *error_class = parse_pattern(cx, text, (uint32_t)call->expr->option, pattern);
    if (error_class)
        context_fail(
            cx, call->expr->position, error_class,
            "In the LIKE pattern '%.*s', the escape character must precede %%, _ or itself.",
            BYTES_ARG(text));
    for (int i = 1; i < pattern->count - 1; i++)
        if (has_wildcard(pattern->items[i].bytes))
            index_segment(cx, &pattern->items[i]);
    return pattern;
}

/* Each of these three returns whether the segment matches, and takes the match off the text. */

static bool match_start(Bytes *text, Bytes segment) {
    int64_t offset = 0;
    for (int64_t i = 0; i < segment.size; i++) {
        if (offset == text->size ||
            (segment.data[i] != WILDCARD && segment.data[i] != text->data[offset]))
            return false;
        offset = segment.data[i] == WILDCARD ? utf8_next(*text, offset) : offset + 1;
    }
    *text = bytes_slice(*text, offset, text->size);
    return true;
}

static bool match_end(Bytes *text, Bytes segment) {
    for (int64_t i = segment.size - 1; i >= 0; i--) {
        if (text->size == 0 ||
            (segment.data[i] != WILDCARD && segment.data[i] != text->data[text->size - 1]))
            return false;
        text->size--;
        while (segment.data[i] == WILDCARD && utf8_is_continuation(text->data[text->size]))
            text->size--;
    }
    return true;
}

/* A wildcard's bit advances at a character's first byte, and stays at its continuation bytes. */
static int64_t seek_with_wildcards(Bytes text, const Segment *segment) {
    const uint64_t *wildcards = get_position_set(segment, WILDCARD);
    uint64_t *reached = get_position_set(segment, UINT8_MAX + 1);
    int64_t last = segment->bytes.size - 1;
    memset(reached, 0, sizeof *reached * (size_t)segment->set_words);
    for (int64_t offset = 0; offset < text.size; offset++) {
        const uint64_t *accepting = get_position_set(segment, text.data[offset]);
        bool holds = utf8_is_continuation(text.data[offset]);
        uint64_t carry = 1;
        for (int64_t i = 0; i < segment->set_words; i++) {
            uint64_t before = reached[i], moved = before << 1 | carry;
            reached[i] = (moved & accepting[i]) | ((holds ? before : moved) & wildcards[i]);
            carry = before >> 63;
        }
        bool ends_character =
            offset + 1 == text.size || !utf8_is_continuation(text.data[offset + 1]);
        if (reached[last / 64] >> last % 64 & 1 && ends_character)
            return offset + 1;
    }
    return -1;
}

static bool match_anywhere(Bytes *text, const Segment *segment) {
    int64_t offset =
        segment->sets ? seek_with_wildcards(*text, segment) : utf8_find(*text, segment->bytes, 0);
    if (offset >= 0)
        *text =
            bytes_slice(*text, segment->sets ? offset : offset + segment->bytes.size, text->size);
    return offset >= 0;
}

static Value like(Call *call, const Value *args) {
    const Pattern *pattern = call_prepared(call, args, 1, prepare_pattern);
    Bytes text = utf8_repair(call->cx, args[0].bytes);
    int last = pattern->count - 1;
    bool matches = match_start(&text, pattern->items[0].bytes) &&
                   (last == 0 ? text.size == 0 : match_end(&text, pattern->items[last].bytes));
    for (int i = 1; i < last && matches; i++)
        matches = match_anywhere(&text, &pattern->items[i]);
    return value_integer(matches);
}

/* Malformed text reads as U+FFFD, which a search of its bytes would miss. */
static bool suits_lanes(Ir *ir, Lanes text, const Pattern *pattern) {
    enum { MAX_SEGMENTS = 8 };
    bool suits = pattern->count <= MAX_SEGMENTS;
    for (int i = 0; i < pattern->count && suits; i++) {
        Bytes segment = pattern->items[i].bytes;
        bool is_end = i == 0 || i == pattern->count - 1;
        suits = !has_wildcard(segment) &&
                (is_end ? segment.size <= MAX_AFFIX_IN_LANES : text_can_find(ir, text, segment)) &&
                (pattern->count <= 2 || utf8_find(segment, bytes_of("\uFFFD"), 0) < 0);
    }
    return suits;
}

/* The lanes of `matches` in which the segments between the ends occur in turn. */
static Mask match_middle(Ir *ir, Lanes middle, const Pattern *pattern, Mask matches) {
    for (int i = 1; i < pattern->count - 1; i++) {
        Bytes segment = pattern->items[i].bytes;
        MaskScope *matching = ir_restrict_mask(ir, matches);
        Mask is_found;
        Int offset = text_find(ir, middle, segment, &is_found);
        ir_close(ir, matching);
        matches = mask_and(ir, matches, is_found);
        middle = text_from(ir, middle, INT_BY(add, offset, segment.size));
    }
    return matches;
}

/* For a constant pattern with no _. */
static Lanes emit_like(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes text = args[0];
    Bytes constant;
    Pattern pattern = {};
    if (!text_as_constant(ir, args[1], &constant) ||
        parse_pattern(ir->cx, constant, (uint32_t)call->option, &pattern) ||
        !suits_lanes(ir, text, &pattern))
        return emit_kernel(ir, call, args);
    Bytes prefix = pattern.items[0].bytes;
    Bytes suffix = pattern.count > 1 ? pattern.items[pattern.count - 1].bytes : bytes_of("");
    Int between = INT_BY(subtract, text.size, prefix.size + suffix.size);
    Mask fits = pattern.count > 1 ? INT_IS(SGE, between, 0) : INT_IS(EQ, between, 0);
    Mask ends_match = mask_and(ir, text_has_affix(ir, text, prefix, TEXT_START),
                               text_has_affix(ir, text, suffix, TEXT_END));
    Lanes middle = text_slice(ir, text, int_constant(ir, prefix.size), between);
    return lanes_boolean(ir, match_middle(ir, middle, &pattern, mask_and(ir, fits, ends_match)));
}

/* The escape character becomes the call's option. */
static Expr *bind_like(Binder *binder, Expr *call) {
    const Expr *escape = call->args[2];
    if (escape->kind != EXPR_LITERAL || escape->type->kind != WS_STRING ||
        escape->literal.is_null || utf8_utf16_length(escape->literal.bytes) != 1)
        bind_fail(binder, call, "INVALID_ESCAPE_CHAR",
                  "The escape of LIKE must be a string literal of one character.");
    call->option = utf8_decode(escape->literal.bytes, &(int64_t){});
    call->arg_count = 2;
    return call;
}

const Function like_functions[] = {
    {.name = "like",
     .signature = "string, string, any = '\\\\' -> boolean",
     .bind = bind_like,
     .emit = emit_like,
     .kernel = like,
     .never_null = true,
     .summary = "Whether the whole string fits a pattern, in which _ is any one character and % "
                "any run of them.",
     .example = "'report_2024.csv' LIKE 'report%.csv'"},
    {.name = "ilike",
     .signature = "string, string, any = '\\\\' -> boolean",
     .expansion = "like(lower(:1), lower(:2), :3)",
     .summary = "As like, whatever the letter case.",
     .example = "'README.md' ILIKE 'readme%'"},
    {},
};
