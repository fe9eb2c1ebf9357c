/* From a name to a zone, through a cache that the whole process shares. */
#include "base/fork_guard.h"
#include "base/memory.h"
#include "value/scan.h"
#include "value/zone_file.h"
#include "value/zone_table.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { CACHE_CHAINS = 1024 };

static const struct {
    char id[4];
    const char *name;
} short_ids[] = {
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "-05:00"},
    {"HST", "-10:00"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "-07:00"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
};

/* A region such as Europe/Paris, or else an offset with the prefix that it had. */
typedef struct ZoneName {
    Bytes region;
    const char *prefix;
    int offset;
} ZoneName;

/* h, hh, hhmm, hhmmss, [h]h:m, [h]h:mm or [h]h:mm:ss, after a sign and up to the end. */
static bool read_offset(Scan scan, int *offset) {
    int sign = scan_sign(&scan);
    int64_t size = scan_rest(&scan).size, hours = 0, minutes = 0, seconds = 0;
    if (!sign || !scan_digits(&scan, 1, 2, &hours))
        return false;
    if (scan_byte(&scan, ':')) {
        if (!scan_digits(&scan, scan_rest(&scan).size == 1 ? 1 : 2, 2, &minutes) ||
            (scan_byte(&scan, ':') && !scan_digits(&scan, 2, 2, &seconds)))
            return false;
    } else if (size % 2 == 0 && scan_digits(&scan, 2, 2, &minutes)) {
        scan_digits(&scan, 2, 2, &seconds);
    }
    *offset = sign * (int)(hours * 3600 + minutes * 60 + seconds);
    return scan_is_done(&scan) && minutes < 60 && seconds < 60 && abs(*offset) <= MAX_ZONE_OFFSET;
}

/* Every part of a region starts with a capital and has no dot. That keeps a name inside the
 * database, away from its other files, and gives each zone only one spelling. */
static bool is_region(Bytes name) {
    if (name.size < 2 || name.size > MAX_REGION_SIZE || name.data[name.size - 1] == '/')
        return false;
    for (int64_t i = 0; i < name.size; i++) {
        int c = name.data[i];
        bool starts_part = i == 0 || name.data[i - 1] == '/';
        bool may_follow = is_letter(c) || is_digit(c) || is_one_of(c, "/_+-");
        if (!is_capital(c) && (starts_part || !may_follow))
            return false;
    }
    return !bytes_equal(name, bytes_of("ROC")) && !bytes_equal(name, bytes_of("Factory"));
}

static bool read_name(Bytes text, ZoneName *name) {
    *name = (ZoneName){.prefix = ""};
    if (text.size <= 1)
        return bytes_equal(text, bytes_of("Z"));
    for (int i = 0; text.size == 3 && i < COUNT_OF(short_ids); i++)
        if (memcmp(text.data, short_ids[i].id, 3) == 0)
            text = bytes_of(short_ids[i].name);

    static const char *const prefixes[] = {"UTC", "GMT", "UT", ""};
    for (int i = 0; i < COUNT_OF(prefixes); i++) {
        int64_t size = (int64_t)strlen(prefixes[i]);
        if (size > text.size || memcmp(text.data, prefixes[i], (size_t)size) != 0)
            continue;
        name->prefix = prefixes[i];
        Scan rest = scan_of(bytes_slice(text, size, text.size));
        if (scan_is_done(&rest))
            return true;
        if (scan_peek(&rest) == '+' || scan_peek(&rest) == '-')
            return read_offset(rest, &name->offset);
    }
    name->region = text;
    return true;
}

const char *zone_id(Context *cx, Bytes text) {
    ZoneName name;
    if (!read_name(text, &name) || name.region.size)
        return context_string(cx, name.region);
    if (name.offset == 0)
        return *name.prefix ? name.prefix : "Z";
    int size = abs(name.offset);
    const char *id = context_format(cx, "%s%c%02d:%02d", name.prefix, name.offset < 0 ? '-' : '+',
                                    size / 3600, size / 60 % 60);
    return size % 60 ? context_format(cx, "%s:%02d", id, size % 60) : id;
}

/* The cache holds each region and each offset at most once, and no name that failed, so it is
 * bounded. Entries never change, so only adding one takes the lock. */
typedef struct Entry {
    struct Entry *next;
    Zone zone;
    ZoneName name;
    uint8_t region[MAX_REGION_SIZE];
    int64_t storage[];
} Entry;

static _Atomic(Entry *) cache[CACHE_CHAINS];
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic(Entry *) *get_chain(const ZoneName *name) {
    uint32_t hash = (uint32_t)name->offset;
    for (int64_t i = 0; i < name->region.size; i++)
        hash = 31 * hash + name->region.data[i];
    return &cache[hash % CACHE_CHAINS];
}

static Entry *find_entry(const ZoneName *name) {
    Entry *entry = atomic_load(get_chain(name));
    while (entry &&
           !(entry->name.offset == name->offset && bytes_equal(entry->name.region, name->region)))
        entry = entry->next;
    return entry;
}

static void fill_tables(Zone *zone, Timeline timeline, int64_t *storage, const int64_t *times) {
    int64_t *spans = storage + zone->count;
    zone->times[timeline] = storage;
    zone->spans[timeline] = spans;
    for (int i = 0; i < zone->count; i++) {
        int64_t larger_offset = max64(zone->offsets[i], zone->offsets[i + 1]);
        storage[i] = times[i] + (timeline == TIMELINE_WALL ? larger_offset : 0);
    }
    for (int i = 0; i < SPAN_COUNT; i++)
        spans[i] = zone_span(zone, timeline, i);
}

static Entry *create_entry(const ZoneName *name, const int64_t *times, const int32_t *offsets,
                           int count) {
    size_t words = count ? (size_t)count + SPAN_COUNT : 0; /* for each timeline */
    size_t offsets_size = ((size_t)count + 1) * sizeof *offsets;
    ws_allocator allocator = allocator_or_default(nullptr);
    Entry *entry =
        memory_zeroed(&allocator, sizeof *entry + 2 * words * sizeof *times + offsets_size);
    if (!entry)
        return nullptr;
    entry->name = (ZoneName){.region = {entry->region, name->region.size}, .offset = name->offset};
    if (name->region.size)
        memcpy(entry->region, name->region.data, (size_t)name->region.size);
    entry->zone.count = count;
    entry->zone.offsets = memcpy(entry->storage + 2 * words, offsets, offsets_size);
    if (count) {
        fill_tables(&entry->zone, TIMELINE_UTC, entry->storage, times);
        fill_tables(&entry->zone, TIMELINE_WALL, entry->storage + words, times);
    }
    return entry;
}

static const Zone *add_zone(Context *cx, const ZoneName *name, const int64_t *times,
                            const int32_t *offsets, int count) {
    fork_guard_lock(&cache_lock);
    Entry *entry = find_entry(name);
    if (!entry && (entry = create_entry(name, times, offsets, count))) {
        entry->next = atomic_load(get_chain(name));
        atomic_store(get_chain(name), entry);
    }
    fork_guard_unlock(&cache_lock);
    if (!entry)
        context_out_of_memory(cx);
    return &entry->zone;
}

static const Zone *load_region(Context *cx, const ZoneName *name) {
    const char *directory = secure_getenv("TZDIR");
    char path[PATH_MAX];
    int size = snprintf(path, sizeof path, "%s/%.*s",
                        directory && *directory == '/' ? directory : "/usr/share/zoneinfo",
                        BYTES_ARG(name->region));

    /* cctz remembers every path that it is given, so it gets only those of real files. */
    struct stat properties;
    if (size >= PATH_MAX || stat(path, &properties) != 0 || !S_ISREG(properties.st_mode))
        return nullptr;
    ZoneFile *file = context_alloc(cx, sizeof *file);
    /* cctz sets itself up on first use, in a way that ThreadSanitizer cannot follow. */
    fork_guard_lock(&cache_lock);
    ZoneFileStatus status = zone_file_read(path, file);
    fork_guard_unlock(&cache_lock);
    if (status == ZONE_FILE_NO_MEMORY)
        context_out_of_memory(cx);
    return status == ZONE_FILE_OK ? add_zone(cx, name, file->times, file->offsets, file->count)
                                  : nullptr;
}

const Zone *zone_find_region(Context *cx, Bytes text) {
    if (!is_region(text))
        return nullptr;
    ZoneName name = {.region = text};
    Entry *entry = find_entry(&name);
    return entry ? &entry->zone : load_region(cx, &name);
}

const Zone *zone_find(Context *cx, Bytes text) {
    ZoneName name;
    if (!read_name(text, &name))
        return nullptr;
    if (name.region.size)
        return zone_find_region(cx, name.region);
    if (name.offset == 0)
        return &zone_utc;
    Entry *entry = find_entry(&name);
    return entry ? &entry->zone : add_zone(cx, &name, nullptr, (const int32_t[]){name.offset}, 0);
}
