/* The calendar, time zones, and the parsing and printing of times and intervals. */
#include "harness/unit.h"
#include "value/interval_text.h"
#include "value/random.h"
#include "value/time_pattern.h"
#include "value/time_text.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 20000 };

static int64_t generate_random_integer(XorShift *random, int bits) {
    uint64_t word = (uint64_t)xorshift_bits(random, 32) << 32 | xorshift_bits(random, 32);
    return (int64_t)word >> (64 - bits);
}

static int generate_random_below(XorShift *random, int64_t limit) {
    return (int)(xorshift_bits(random, 30) % limit);
}

static void check_in_context(void (*check)(void *cx)) {
    Context cx;
    context_init(&cx, nullptr);
    ck_assert_msg(context_try(&cx, check, &cx) == WS_OK, "%s", cx.error.message);
    context_destroy(&cx);
}

#define CONTEXT_TEST(name)                                                                         \
    static void name(void *cx);                                                                    \
    TEST(name) {                                                                                   \
        check_in_context(name);                                                                    \
    }                                                                                              \
    static void name(void *cx)

TEST(the_calendar_agrees_with_the_c_library) {
    XorShift random = xorshift_seeded(1);
    for (int i = 0; i < ROUNDS; i++) {
        int64_t days = generate_random_integer(&random, i % 2 ? 32 : 18);
        struct tm expected;
        gmtime_r(&(time_t){days * SECONDS_PER_DAY}, &expected);
        Civil date = civil_from_days(days);
        ck_assert(date.year == expected.tm_year + 1900 && date.month == expected.tm_mon + 1 &&
                  date.day == expected.tm_mday && (get_weekday(days) + 1) % 7 == expected.tm_wday &&
                  civil_is_valid(date) && civil_to_days(date) == days);
    }
}

static const char *const regions[] = {"America/New_York", "Africa/Casablanca", "Africa/Cairo",
                                      "Europe/Dublin",    "Pacific/Apia",      "Asia/Gaza"};

CONTEXT_TEST(offsets_agree_with_the_c_library) {
    XorShift random = xorshift_seeded(2);
    for (int r = 0; r < COUNT_OF(regions); r++) {
        const Zone *zone = zone_find(cx, bytes_of(regions[r]));
        setenv("TZ", regions[r], true);
        tzset();
        for (int i = 0; i < ROUNDS / 10; i++) {
            int64_t seconds = generate_random_integer(&random, i % 4 ? 33 : 40);
            int64_t change = zone_period(zone, TIMELINE_UTC, seconds).end;
            if (i % 3 && change != INT64_MAX)
                seconds = change - i % 2;
            struct tm expected;
            localtime_r(&(time_t){seconds}, &expected);
            ck_assert_int_eq(zone_offset_at(zone, TIMELINE_UTC, seconds), expected.tm_gmtoff);
        }
    }
    unsetenv("TZ");
}

CONTEXT_TEST(only_zones_of_the_database_are_found) {
    static const char *const names[] = {"../zoneinfo/Asia/Tokyo",
                                        "Asia/../Asia/Tokyo",
                                        "/usr/share/zoneinfo/Asia/Tokyo",
                                        "Asia//Tokyo",
                                        "./Asia/Tokyo",
                                        "right/Asia/Tokyo",
                                        "file:Asia/Tokyo",
                                        "Fixed/UTC+01:00:00",
                                        "tzdata.zi",
                                        "posixrules",
                                        "Asia"};
    for (int i = 0; i < COUNT_OF(names); i++)
        ck_assert_msg(!zone_find(cx, bytes_of(names[i])), "%s", names[i]);
    ck_assert_ptr_null(zone_find(cx, (Bytes){(const uint8_t *)"Asia/Tokyo\0x", 12}));
    ck_assert_ptr_null(zone_find(cx, (Bytes){}));
}

CONTEXT_TEST(a_zone_is_cached_once_however_it_is_spelled) {
    ck_assert_ptr_eq(zone_find(cx, bytes_of("JST")), zone_find(cx, bytes_of("Asia/Tokyo")));
    ck_assert_ptr_eq(zone_find(cx, bytes_of("+1")), zone_find(cx, bytes_of("GMT+01:00:00")));
    ck_assert_ptr_eq(zone_find(cx, bytes_of("-00:00")), &zone_utc);
}

static void *find_lisbon([[maybe_unused]] void *argument) {
    Context cx;
    context_init(&cx, nullptr);
    const Zone *zone = zone_find(&cx, bytes_of("Europe/Lisbon"));
    context_destroy(&cx);
    return (void *)zone;
}

TEST(threads_that_load_a_zone_together_share_it) {
    pthread_t threads[4];
    for (int i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], nullptr, find_lisbon, nullptr), 0);
    for (int i = 0; i < COUNT_OF(threads); i++) {
        void *zone;
        pthread_join(threads[i], &zone);
        ck_assert(zone && zone == find_lisbon(nullptr));
    }
}

/* Mutated text, in a block of exactly its size so that a sanitizer sees any read past its end. */
static Bytes mutate(Context *cx, XorShift *random, const char *text) {
    static const char alphabet[] = "0123456789999-+:. T'[]yMdHSXzV\0\xff";
    int size = (int)strlen(text);
    size = generate_random_below(random, 4) ? size : 1 + generate_random_below(random, size);
    uint8_t *copy = memcpy(malloc((size_t)size), text, (size_t)size);
    context_defer(cx, free, copy);
    for (int edits = generate_random_below(random, 3); edits > 0; edits--)
        copy[generate_random_below(random, size)] =
            (uint8_t)alphabet[generate_random_below(random, sizeof alphabet)];
    return (Bytes){copy, size};
}

CONTEXT_TEST(any_time_that_is_read_survives_printing) {
    static const char *const texts[] = {"2020-03-08 02:30:00.123456 America/New_York",
                                        "-290308-12-21T19:59:05.224192Z", "+294247-1-10 4:0:54.7",
                                        "T23:59:59+18:00"};
    XorShift random = xorshift_seeded(3);
    int accepted = 0;
    for (int i = 0; i < ROUNDS; i++) {
        ws_kind kind = WS_DATE + i % 3;
        int64_t value, again;
        if (!time_parse(cx, kind, mutate(cx, &random, texts[i % 4]), &zone_utc, 0, &value))
            continue;
        Buffer out = {.cx = cx};
        if (kind == WS_DATE)
            date_print(&out, value);
        else
            timestamp_print(&out, value, &zone_utc);
        ck_assert(time_parse(cx, kind, buffer_bytes(&out), &zone_utc, 0, &again) && again == value);
        accepted++;
    }
    ck_assert_int_gt(accepted, ROUNDS / 10);
}

CONTEXT_TEST(any_interval_that_is_read_survives_printing) {
    const struct {
        const ws_type *type;
        const char *text;
    } seeds[] = {
        {TYPE(YEAR_MONTH), "INTERVAL -'178956970-8' YEAR TO MONTH"},
        {TYPE(DAY_TIME), "-106751991 04:00:54.775808"},
        {type_interval(cx, WS_SECOND, WS_SECOND), "0000009223372036854.775807"},
        {TYPE(INTERVAL), "interval 178956970 years -3 weeks 2562047787 hours .5 seconds"},
    };
    XorShift random = xorshift_seeded(4);
    int accepted = 0;
    for (int i = 0; i < ROUNDS; i++) {
        const ws_type *type = seeds[i % 4].type;
        Value value, again;
        if (interval_parse(type, mutate(cx, &random, seeds[i % 4].text), &value))
            continue;
        Buffer out = {.cx = cx};
        interval_print(&out, type, value);
        ck_assert(!interval_parse(type, buffer_bytes(&out), &again) &&
                  again.decimal == value.decimal);
        accepted++;
    }
    ck_assert_int_gt(accepted, ROUNDS / 10);
}

typedef struct PatternTrial {
    Context *cx;
    Bytes pattern, text;
    bool is_read;
} PatternTrial;

static void try_pattern(void *state) {
    PatternTrial *trial = state;
    Bytes zone = bytes_of("America/New_York");
    Buffer out = {.cx = trial->cx};
    time_pattern_print(&out, time_pattern_compile(trial->cx, 0, trial->pattern, false, zone),
                       INT64_MIN);
    const TimePattern *pattern = time_pattern_compile(trial->cx, 0, trial->pattern, true, zone);
    WallTime time;
    int offset;
    trial->is_read = time_pattern_parse(trial->cx, pattern, trial->text, &time, &offset);
    if (trial->is_read)
        ck_assert(time.micros >= 0 && time.micros < MICROS_PER_DAY &&
                  abs(offset) <= MAX_ZONE_OFFSET);
}

CONTEXT_TEST(any_pattern_is_refused_or_reads_a_real_time) {
    static const char *const seeds[][2] = {
        {"yyyyMMdd'T'HH[:mm[:ss.SSS]]XXX", "20200229T23:59:59.999+18:00"},
        {"G y D MMMM h a z", "BC 000000000999999999 60 March 12 PM PST"},
        {"g k O VV", "999999999999999999 24 GMT-1:30 Asia/Tokyo"},
    };
    XorShift random = xorshift_seeded(5);
    int accepted = 0;
    for (int i = 0; i < ROUNDS; i++) {
        PatternTrial trial = {.cx = cx, .pattern = mutate(cx, &random, seeds[i % 3][0])};
        trial.text = mutate(cx, &random, seeds[i % 3][1]);
        ws_status status = context_try(cx, try_pattern, &trial);
        ck_assert(status == WS_OK || status == WS_QUERY_ERROR);
        accepted += trial.is_read;
    }
    ck_assert_int_gt(accepted, ROUNDS / 100);
}
