/* A table of Java's English display names, for the zones that have them here. */
#include "value/zone_display_names.h"

typedef struct DisplayNames {
    const char *ids;      /* with a space after each */
    int standard_minutes; /* ahead of UTC */
    const char *standard[2], *daylight[2];
} DisplayNames;

#define ZONE_NAMES(standard, daylight, area)                                                       \
    {standard, area " Standard Time"}, {daylight, area " Daylight Time"}
#define EUROPEAN_ZONE_NAMES(standard, daylight, area)                                              \
    {standard, area " European Standard Time"}, {daylight, area " European Summer Time"}

static const DisplayNames display_names[] = {
    {"UTC Etc/UTC ", 0, {"UTC", "Coordinated Universal Time"}, {}},
    {"GMT Etc/GMT ", 0, {"GMT", "Greenwich Mean Time"}, {}},
    {"Europe/London ", 0, {"GMT", "Greenwich Mean Time"}, {"BST", "British Summer Time"}},
    {"America/New_York America/Toronto US/Eastern ", -300, ZONE_NAMES("EST", "EDT", "Eastern")},
    {"America/Chicago US/Central ", -360, ZONE_NAMES("CST", "CDT", "Central")},
    {"America/Denver America/Phoenix US/Mountain ", -420, ZONE_NAMES("MST", "MDT", "Mountain")},
    {"America/Los_Angeles America/Vancouver US/Pacific ", -480,
     ZONE_NAMES("PST", "PDT", "Pacific")},
    {"Europe/Paris Europe/Amsterdam Europe/Berlin Europe/Brussels Europe/Madrid Europe/Rome "
     "Europe/Stockholm Europe/Vienna Europe/Warsaw Europe/Zurich ",
     60, EUROPEAN_ZONE_NAMES("CET", "CEST", "Central")},
    {"Europe/Bucharest Europe/Athens Europe/Helsinki ", 120,
     EUROPEAN_ZONE_NAMES("EET", "EEST", "Eastern")},
    {"Asia/Kolkata Asia/Calcutta ", 330, {"IST", "India Standard Time"}, {}},
    {"Asia/Shanghai ", 480, ZONE_NAMES("CST", "CDT", "China")},
    {"Asia/Singapore ", 480, {"SGT", "Singapore Standard Time"}, {}},
    {"Asia/Tokyo ", 540, ZONE_NAMES("JST", "JDT", "Japan")},
    {"Australia/Sydney Australia/Melbourne ", 600,
     ZONE_NAMES("AEST", "AEDT", "Australian Eastern")},
    {"Pacific/Auckland ", 720, ZONE_NAMES("NZST", "NZDT", "New Zealand")},
    {"America/Sao_Paulo ",
     -180,
     {"BRT", "Brasilia Standard Time"},
     {"BRST", "Brasilia Summer Time"}},
};

static Bytes get_first_id(const char *ids) {
    return (Bytes){(const uint8_t *)ids, strchr(ids, ' ') - ids};
}

static bool has_id(const char *ids, const char *id) {
    for (; *ids; ids += get_first_id(ids).size + 1)
        if (bytes_equal(get_first_id(ids), bytes_of(id)))
            return true;
    return false;
}

const char *zone_display_name(const char *id, int offset, bool is_long) {
    for (const DisplayNames *row = display_names; row < display_names + COUNT_OF(display_names);
         row++) {
        if (has_id(row->ids, id)) {
            bool is_daylight = row->daylight[0] && offset >= (row->standard_minutes + 60) * 60;
            return is_daylight ? row->daylight[is_long] : row->standard[is_long];
        }
    }
    bool is_offset = strchr(id, ':') || strcmp(id, "Z") == 0;
    return is_offset ? id : nullptr;
}

Bytes scan_zone_display_name(Scan *scan, bool is_long) {
    /* Several zones share these names, and Java reads them as the unlikely ones. */
    if (!is_long && scan_word(scan, "BST"))
        return bytes_of("Pacific/Bougainville");
    if (scan_word(scan, is_long ? "British Summer Time" : "IST"))
        return bytes_of("Africa/Abidjan");
    for (const DisplayNames *row = display_names; row < display_names + COUNT_OF(display_names);
         row++)
        if (scan_word(scan, row->standard[is_long]) ||
            (row->daylight[0] && scan_word(scan, row->daylight[is_long])))
            return get_first_id(row->ids);
    return (Bytes){};
}
