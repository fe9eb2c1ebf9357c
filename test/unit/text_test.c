/* UTF-8, regular expressions and formats: their limits, and their safety on any bytes. */
#include "fixtures.h"
#include "functions/string/formatter.h"
#include "value/regex.h"
#include "value/utf8.h"

static Bytes random_text(uint64_t *seed, const char *const *tokens, int count) {
    Buffer text = {.cx = test_context()};
    for (uint64_t left = random_below(seed, 9); left > 0; left--) {
        if (random_below(seed, 12) == 0)
            buffer_add_byte(&text, (int)random_below(seed, 256));
        else
            buffer_add_text(&text, tokens[random_below(seed, (uint64_t)count)]);
    }
    return buffer_bytes(&text);
}

static Bytes repeat_text(const char *unit, int count, const char *ending) {
    Buffer text = {.cx = test_context()};
    for (int i = 0; i < count; i++)
        buffer_add_text(&text, unit);
    buffer_add_text(&text, ending);
    return buffer_bytes(&text);
}

TEST(every_code_point_survives_utf8) {
    for (uint32_t c = 0; c <= 0x10FFFF; c++) {
        uint8_t bytes[UTF8_MAX_SIZE];
        Bytes text = {bytes, utf8_encode(c, bytes)};
        int64_t at = 0;
        uint32_t expected = c >= 0xD800 && c <= 0xDFFF ? '?' : c;
        if (utf8_decode(text, &at) != expected || at != text.size || utf8_length(text) != 1)
            ck_abort_msg("U+%04X", c);
    }
}

TEST(repaired_text_is_valid) {
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        Bytes text = random_text(&seed, ITEMS(const char *, "plain text", "é", "\xE2\x82", "😀",
                                              "\xED\xA0\x80", "\xF4\x90", "\x80"));
        Bytes repaired = utf8_repair(test_context(), text);
        ck_assert(utf8_is_valid(repaired));
        ck_assert(bytes_equal(text, repaired) == utf8_is_valid(text));
        ck_assert_int_eq(utf8_skip(text, 0, utf8_length(text)), text.size);
    }
}

/* The text has no U+FFFD of its own. */
static bool is_valid_by_decoding(Bytes text) {
    for (int64_t offset = 0; offset < text.size;)
        if (utf8_decode(text, &offset) == UTF8_REPLACEMENT)
            return false;
    return true;
}

/* Each combination of boundary bytes, at each offset in and between the blocks of a long text. */
TEST(validation_by_blocks_agrees_with_decoding) {
    static const uint8_t boundaries[] = {0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1,
                                         0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5, 0xFF};
    enum { COUNT = COUNT_OF(boundaries), MAX_SIZE = 140 };
    uint64_t seed = 1;
    int valid_count = 0;
    for (int combination = 0; combination < COUNT * COUNT * COUNT * COUNT; combination++) {
        uint8_t bytes[MAX_SIZE] = "é";
        int64_t offset = 2 + (int64_t)random_below(&seed, 100);
        for (int i = 0, rest = combination; i < UTF8_MAX_SIZE; i++, rest /= COUNT)
            bytes[offset + i] = boundaries[rest % COUNT];
        Bytes text = {bytes, offset + 1 + (int64_t)random_below(&seed, combination % 3 ? 36 : 4)};
        bool expected = is_valid_by_decoding(text);
        valid_count += expected;
        if (utf8_is_valid(text) != expected ||
            utf8_skip(text, 0, utf8_length(text) - 1) == text.size ||
            utf8_skip(text, 0, utf8_length(text)) != text.size)
            ck_abort_msg("Combination %d at offset %d", combination, (int)offset);
    }
    ck_assert_int_gt(valid_count, 500);
}

typedef struct Search {
    Context cx;
    Bytes pattern, text;
    int match_count;
} Search;

static void count_matches(void *state) {
    Search *search = state;
    Regex *regex = regex_compile(&search->cx, WS_NO_POSITION, search->pattern);
    Matcher matcher = matcher_start(&search->cx, regex, search->text);
    for (int64_t done = 0; matcher_find(&matcher); done = matcher.end, search->match_count++) {
        bool is_sound = utf8_is_valid(matcher_slice(&matcher, done, matcher.start));
        for (int group = 0; group <= regex_group_count(regex); group++)
            is_sound = is_sound && utf8_is_valid(matcher_group(&matcher, group));
        if (!is_sound)
            ck_abort_msg("'%.*s' cut a character", BYTES_ARG(search->pattern));
    }
}

/* The number of matches, or the class of the error. */
static const char *get_outcome(const ws_allocator *allocator, Bytes pattern, Bytes text) {
    Search search = {.pattern = pattern, .text = text};
    context_init(&search.cx, allocator);
    ws_status status = context_try(&search.cx, count_matches, &search);
    context_destroy(&search.cx);
    return status == WS_OK ? context_format(test_context(), "%d", search.match_count)
                           : context_string(test_context(), bytes_of(search.cx.error.error_class));
}

TEST(any_pattern_matches_or_is_refused) {
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        Bytes pattern = random_text(
            &seed, ITEMS(const char *, "a", "é", "😀", ".", "*", "+?", "{2}", "{", "|", "(", ")",
                         "(?", "(?<", "(?x)", "(?iu)", "[", "[^", "]", "&&", "-", "\\", "\\Q",
                         "\\E", "\\b", "\\G", "\\1", "\\p{", "\\x{", "\\uD83D", "}", "$", "#"));
        const char *result =
            get_outcome(nullptr, pattern, random_text(&seed, ITEMS(const char *, "a", "é", "😀")));
        ck_assert_msg(result[0] <= '9' || strcmp(result, "INVALID_PARAMETER_VALUE.PATTERN") == 0 ||
                          strcmp(result, "UNSUPPORTED_FEATURE.REGULAR_EXPRESSION") == 0,
                      "'%.*s' gave %s", BYTES_ARG(pattern), result);
    }
}

TEST(syntax_without_a_translation_is_refused) {
    const char *patterns[] = {"\\N{COMMA}", "\\b{g}", "(?c)a", "\\p{javaMirrored}", "a{70000}"};
    for (int i = 0; i < COUNT_OF(patterns); i++)
        ck_assert_str_eq(get_outcome(nullptr, bytes_of(patterns[i]), bytes_of("a")),
                         "UNSUPPORTED_FEATURE.REGULAR_EXPRESSION");
}

TEST(patterns_past_a_limit_are_refused) {
    ck_assert_str_eq(get_outcome(nullptr, repeat_text("(", 5000, ""), bytes_of("a")),
                     "LIMIT_EXCEEDED");
    ck_assert_str_eq(get_outcome(nullptr, repeat_text("[", 5000, ""), bytes_of("a")),
                     "LIMIT_EXCEEDED");
    ck_assert_str_eq(get_outcome(nullptr, repeat_text("a", 70000, ""), bytes_of("a")),
                     "LIMIT_EXCEEDED");
}

TEST(an_exponential_match_is_stopped) {
    ck_assert_str_eq(get_outcome(nullptr, bytes_of("(a|aa)+$"), repeat_text("a", 80, "!")),
                     "LIMIT_EXCEEDED");
}

TEST(a_match_that_is_slow_at_every_offset_is_stopped) {
    ck_assert_str_eq(get_outcome(nullptr, bytes_of("(a|aa){1,18}$"), repeat_text("a", 50000, "!")),
                     "LIMIT_EXCEEDED");
}

TEST(linear_matches_work_on_long_texts) {
    Bytes text = repeat_text("ab", 500000, "c");
    ck_assert_str_eq(get_outcome(nullptr, bytes_of("(a|b)*c"), text), "1");
    ck_assert_str_eq(get_outcome(nullptr, bytes_of("^.*?c$"), text), "1");
    ck_assert_str_eq(get_outcome(nullptr, bytes_of("(?:a|b){2000}"), text), "500");
    ck_assert_str_eq(get_outcome(nullptr, bytes_of("[bc]"), text), "500001");
}

TEST(a_regex_survives_failed_allocations) {
    Bytes text = repeat_text("ab", 5000, "c");
    for (long call = 1;; call++) {
        TestAllocator counter;
        const ws_allocator *allocator = test_allocator_init(&counter);
        counter.failing_call = call;
        const char *result = get_outcome(allocator, bytes_of("\\G(?<x>a|b)*c"), text);
        ck_assert_int_eq(counter.live_blocks, 0);
        ck_assert_msg(strcmp(result, "1") == 0 || strstr(result, "MEMORY"), "call %ld gave %s",
                      call, result);
        if (counter.calls < call)
            break;
    }
}

TEST(any_format_gives_valid_text_of_its_width) {
    const struct {
        const ws_type *type;
        Value value;
    } values[] = {
        {TYPE(BIGINT), value_integer(INT64_MIN)},         {TYPE(INT), value_integer(0x1F600)},
        {TYPE(DOUBLE), value_real(-9.99e-310)},           {TYPE(DOUBLE), value_real(1.7e308)},
        {TYPE(STRING), value_bytes(bytes_of("ß😀\xFF"))}, {TYPE(INT), value_null()}};
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        Bytes text = random_text(&seed, ITEMS(const char *, "%", "%", "%", "%0", "%-7", "%.1",
                                              "%(,", "%#", "%<", "1$", "9 ", "d", "X", "S", "f",
                                              "e", "g", "a", "c", "n"));
        FormatString format = format_string_parse(test_context(), text);
        for (int k = 0; k < format.specifiers.count && !format.problem; k++) {
            const Specifier *specifier = &format.specifiers.items[k];
            uint64_t choice = random_below(&seed, COUNT_OF(values));
            Buffer out = {.cx = test_context()};
            format_value(&out, specifier, values[choice].type, values[choice].value);
            ck_assert(utf8_is_valid(buffer_bytes(&out)));
            ck_assert_int_ge(utf8_utf16_length(buffer_bytes(&out)), specifier->width);
        }
    }
}
