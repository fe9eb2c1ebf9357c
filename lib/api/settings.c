/* Parses and validates the value of each setting, and lists the current values. */
#include "api/settings.h"

#include "base/system_memory.h"
#include "base/thread.h"
#include "exec/execution.h"
#include "jit/target.h"
#include "optimizer/optimizer.h"
#include "value/print.h"
#include "value/time_text.h"
#include "value/zone.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_BATCH_ROWS = 1 << 24 };

Settings settings_default(void) {
    return (Settings){.ansi = true,
                      .zone_name = "UTC",
                      .zone = &zone_utc,
                      .default_partitions = 1,
                      .threads = (int)min64(thread_default_count(), MAX_THREADS),
                      .memory_limit = system_get_memory_limit() / 2,
                      .range_analysis = true};
}

typedef struct Setting {
    Context *cx;
    const char *key, *value;
} Setting;

[[noreturn]] static void fail_invalid_value(Setting setting, const char *expected) {
    context_fail(setting.cx, WS_NO_POSITION, "INVALID_CONF_VALUE", "%s takes %s, not '%.200s'.",
                 setting.key, expected, setting.value);
}

static int parse_choice(Setting setting, const char *const *choices, int count,
                        const char *expected) {
    for (int i = 0; i < count; i++)
        if (strcasecmp(setting.value, choices[i]) == 0)
            return i;
    fail_invalid_value(setting, expected);
}

static bool parse_boolean(Setting setting) {
    return parse_choice(setting, ITEMS(const char *, "false", "true"), "true or false");
}

static int64_t parse_integer(Setting setting, int64_t min, int64_t max) {
    char *end;
    errno = 0;
    int64_t number = strtoll(setting.value, &end, 10);
    if (errno || end == setting.value || *end || number < min || number > max)
        fail_invalid_value(
            setting,
            context_format(setting.cx, "a whole number from %" PRId64 " to %" PRId64, min, max));
    return number;
}

static int64_t parse_size(Setting setting) {
    static const char *const units[][3] = {{"", "b", "b"},
                                           {"k", "kb", "kib"},
                                           {"m", "mb", "mib"},
                                           {"g", "gb", "gib"},
                                           {"t", "tb", "tib"}};
    char *unit;
    int64_t number = strtoll(setting.value, &unit, 10);
    for (int power = 0; power < COUNT_OF(units); power++)
        for (int i = 0; i < COUNT_OF(units[power]); i++)
            if (strcasecmp(unit, units[power][i]) == 0 && number > 0 &&
                number < INT64_MAX >> 10 * power)
                return number << 10 * power;
    fail_invalid_value(setting, "a size such as 512m or 4g");
}

static int parse_width(Setting setting) {
    int64_t width = parse_integer(setting, 0, MAX_WIDTH);
    if (width & (width - 1))
        fail_invalid_value(setting, "a power of two up to 64, or 0 for the CPU's");
    return (int)width;
}

static void set_zone(Setting setting, Settings *settings) {
    const Zone *zone = zone_find(setting.cx, bytes_of(setting.value));
    if (!zone || strlen(setting.value) >= sizeof settings->zone_name)
        fail_invalid_value(setting, "a zone such as Europe/Paris or +05:30");
    settings->zone = zone;
    (void)snprintf(settings->zone_name, sizeof settings->zone_name, "%s", setting.value);
}

static void set_now(Setting setting, Settings *settings) {
    int64_t now;
    if (!time_parse(setting.cx, WS_TIMESTAMP, bytes_of(setting.value), settings->zone,
                    NOW_FROM_CLOCK, &now))
        fail_invalid_value(setting, "a timestamp such as 2024-01-31T12:00:00Z");
    settings->now = now;
    settings->has_now = true;
}

static void set_cpu(Setting setting, Settings *settings) {
    if (!target_find(setting.value))
        fail_invalid_value(setting, target_names);
    (void)snprintf(settings->cpu, sizeof settings->cpu, "%s", setting.value);
}

static void set_temp_directory(Setting setting, Settings *settings) {
    if (strlen(setting.value) >= sizeof settings->temp_directory)
        fail_invalid_value(setting, "a path of at most 1023 bytes");
    (void)snprintf(settings->temp_directory, sizeof settings->temp_directory, "%s", setting.value);
}

static uint64_t parse_rule_names(Setting setting) {
    uint64_t rules = 0;
    for (const char *name = setting.value; *(name += strspn(name, ", "));) {
        size_t length = strcspn(name, ", ");
        uint64_t rule = optimizer_find_rule((Bytes){(const uint8_t *)name, (int64_t)length});
        if (!rule)
            fail_invalid_value(setting, "`all` or comma-separated rule names, such as order_joins");
        rules |= rule;
        name += length;
    }
    return rules;
}

static bool has_key(Setting setting, const char *key) {
    return strcasecmp(setting.key, key) == 0;
}

/* Spark's settings for resources and physical plans, which cannot change a result. */
static bool is_ignored(Setting setting) {
    static const char *const patterns[] = {
        "spark.app.name",
        "spark.@(driver|executor).@(memory|memoryOverhead|maxResultSize)",
        "spark.@(eventLog|log|memory|shuffle|ui).*",
        "spark.@(local.dir|serializer|sql.warehouse.dir)",
        "spark.sql.@(adaptive|cbo|inMemoryColumnarStorage|statistics).*",
        "spark.sql.@(autoBroadcastJoinThreshold|broadcastTimeout|join.preferSortMergeJoin)",
        "spark.sql.@(shuffle.partitions|codegen.wholeStage|debug.maxToStringFields)",
        "spark.sql.execution.arrow.@(maxRecordsPerBatch|pyspark.enabled|pyspark.fallback.enabled)",
        "spark.sql.files.@(maxPartitionBytes|minPartitionNum|openCostInBytes)",
        "spark.sql.parquet.@(enableVectorizedReader|filterPushdown)",
    };
    for (int i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], setting.key, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return true;
    return false;
}

void settings_set(Context *cx, Settings *settings, const char *key, const char *value) {
    Setting setting = {cx, key, value};
    if (has_key(setting, "spark.sql.ansi.enabled"))
        settings->ansi = parse_boolean(setting);
    else if (has_key(setting, "spark.sql.session.timeZone"))
        set_zone(setting, settings);
    else if (has_key(setting, "spark.sql.leafNodeDefaultParallelism"))
        settings->default_partitions = (int32_t)parse_integer(setting, 1, INT32_MAX);
    else if (has_key(setting, "wholestage.seed")) {
        settings->seed = parse_integer(setting, INT64_MIN, INT64_MAX);
        settings->has_seed = true;
    } else if (has_key(setting, "wholestage.now"))
        set_now(setting, settings);
    else if (has_key(setting, "wholestage.threads"))
        settings->threads = (int)parse_integer(setting, 1, MAX_THREADS);
    else if (has_key(setting, "wholestage.batchRows"))
        settings->batch_rows = parse_integer(setting, 0, MAX_BATCH_ROWS);
    else if (has_key(setting, "wholestage.memoryLimit"))
        settings->memory_limit = parse_size(setting);
    else if (has_key(setting, "wholestage.spillThreshold"))
        settings->spill_threshold = parse_size(setting);
    else if (has_key(setting, "wholestage.maxSpillSize"))
        settings->max_spill_size = parse_size(setting);
    else if (has_key(setting, "wholestage.tempDirectory"))
        set_temp_directory(setting, settings);
    else if (has_key(setting, "wholestage.vectorWidth"))
        settings->vector_width = parse_width(setting);
    else if (has_key(setting, "wholestage.cpu"))
        set_cpu(setting, settings);
    else if (has_key(setting, "wholestage.rangeAnalysis"))
        settings->range_analysis = parse_boolean(setting);
    else if (has_key(setting, "wholestage.optimize"))
        settings->optimize = (Optimization)parse_choice(
            setting, ITEMS(const char *, "auto", "false", "true", "switch"),
            "auto, true, false or switch");
    else if (has_key(setting, "wholestage.truncateNanoseconds"))
        settings->truncates_nanoseconds = parse_boolean(setting);
    else if (has_key(setting, "wholestage.optimizer.disabledRules"))
        settings->disabled_rules = parse_rule_names(setting);
    else if (has_key(setting, "wholestage.perfMap"))
        settings->perf_map = parse_boolean(setting);
    else if (has_key(setting, "wholestage.sink"))
        settings->sink = (SinkChoice)parse_choice(
            setting, ITEMS(const char *, "auto", "columns", "rows"), "auto, columns or rows");
    else if (!is_ignored(setting))
        context_fail(cx, WS_NO_POSITION, "SQL_CONF_NOT_FOUND",
                     "The setting %.200s is not supported. Of Spark's that can change a result, "
                     "these are: spark.sql.ansi.enabled, "
                     "spark.sql.session.timeZone and spark.sql.leafNodeDefaultParallelism.",
                     key);
}

static const char *format_integer(Context *cx, int64_t number) {
    return context_format(cx, "%" PRId64, number);
}

static const char *format_timestamp(Context *cx, int64_t microseconds, const Zone *zone) {
    Buffer text = {.cx = cx};
    print_value(&text, TYPE(TIMESTAMP), value_integer(microseconds), PRINT_CAST, zone);
    return buffer_string(&text);
}

SettingList settings_list(Context *cx, const Settings *settings) {
    const ws_option rows[] = {
        {"spark.sql.ansi.enabled", settings->ansi ? "true" : "false"},
        {"spark.sql.leafNodeDefaultParallelism", format_integer(cx, settings->default_partitions)},
        {"spark.sql.session.timeZone", settings->zone_name},
        {"wholestage.maxSpillSize", settings->max_spill_size
                                        ? format_integer(cx, settings->max_spill_size)
                                        : UNDEFINED_SETTING},
        {"wholestage.memoryLimit", format_integer(cx, settings->memory_limit)},
        {"wholestage.now", settings->has_now ? format_timestamp(cx, settings->now, settings->zone)
                                             : UNDEFINED_SETTING},
        {"wholestage.seed",
         settings->has_seed ? format_integer(cx, settings->seed) : UNDEFINED_SETTING},
        {"wholestage.tempDirectory", *settings->temp_directory
                                         ? context_format(cx, "%s", settings->temp_directory)
                                         : UNDEFINED_SETTING},
        {"wholestage.threads", format_integer(cx, settings->threads)},
        {"wholestage.truncateNanoseconds", settings->truncates_nanoseconds ? "true" : "false"},
    };
    SettingList list = {};
    for (int i = 0; i < COUNT_OF(rows); i++)
        LIST_ADD(cx, &list, rows[i]);
    return list;
}
