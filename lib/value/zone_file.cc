/* Lists a zone's transitions with cctz, and corrects its handling of slim TZif files. */
#include "value/zone_file.h"

#include <absl/time/internal/cctz/include/cctz/time_zone.h>

#include <algorithm>
#include <fstream>
#include <new>
#include <vector>

namespace cctz = absl::time_internal::cctz;

static int64_t read_big_endian(std::istream &input, int size) {
    uint64_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | static_cast<uint8_t>(input.get());
    return static_cast<int64_t>(number);
}

/* The transition times that a TZif file (RFC 9636) lists in its 64-bit block, in order. */
static std::vector<int64_t> read_listed_times(const char *path) {
    enum { COUNTS_OFFSET = 20, TIME_COUNT_OFFSET = 32, HEADER_SIZE = 44 };
    std::ifstream input(path, std::ios::binary);
    input.seekg(COUNTS_OFFSET);
    int64_t header = HEADER_SIZE;
    for (int record_size : {1, 1, 8, 5, 6, 1}) /* of what each count of the 32-bit block counts */
        header += record_size * read_big_endian(input, 4);
    input.seekg(header + TIME_COUNT_OFFSET);
    int64_t count = read_big_endian(input, 4);
    input.seekg(header + HEADER_SIZE);
    std::vector<int64_t> times;
    while (input && std::ssize(times) < count)
        times.push_back(read_big_endian(input, 8));
    return times;
}

/* A file's yearly rule applies only after its last listed transition. A slim file may list one that
 * changes nothing, just to delay the rule. cctz discards that one, and starts the rule early. */
static bool is_premature(const std::vector<int64_t> &listed_times, int64_t time) {
    return !listed_times.empty() && time < listed_times.back() &&
           !std::ranges::binary_search(listed_times, time);
}

ZoneFileStatus zone_file_read(const char *path, ZoneFile *file) try {
    cctz::time_zone zone;
    if (!cctz::load_time_zone(path, &zone))
        return ZONE_FILE_INVALID;

    cctz::time_point<cctz::seconds> time(cctz::seconds(-(INT64_C(1) << 40)));
    std::vector<int64_t> listed_times = read_listed_times(path);
    int offset = zone.lookup(time).offset;
    file->count = 0;
    file->offsets[0] = offset;
    for (cctz::time_zone::civil_transition change; zone.next_transition(time, &change);) {
        if (file->count == MAX_ZONE_CHANGES)
            return ZONE_FILE_INVALID;
        int64_t seconds = change.from - cctz::civil_second() - offset;
        time = cctz::time_point<cctz::seconds>(cctz::seconds(seconds));
        offset += static_cast<int>(change.to - change.from);
        if (offset == file->offsets[file->count] || is_premature(listed_times, seconds))
            continue;
        file->times[file->count++] = seconds;
        file->offsets[file->count] = offset;
    }
    return ZONE_FILE_OK;
} catch (const std::bad_alloc &) {
    return ZONE_FILE_NO_MEMORY;
}
