/* Spark's rules for reading values from text, for the authors of file formats. */
#ifndef WHOLESTAGE_TEXT_H
#define WHOLESTAGE_TEXT_H

#include "wholestage/value.h"

/* A time zone and a datetime pattern. It is immutable, so threads may share it. */
typedef struct ws_time_format ws_time_format;

/* With a NULL `pattern`, text is read as CAST reads it, and otherwise as to_timestamp does. */
WS_API WS_CHECKED ws_status ws_time_format_create(const char *pattern, const char *time_zone,
                                                  const ws_allocator *allocator,
                                                  ws_time_format **format, ws_error *error);
WS_API void ws_time_format_free(ws_time_format *format);

/* Reads a boolean, a number, a date or a timestamp as try_cast does: malformed text gives NULL, not
 * a failure. Only dates and timestamps need `format`. */
WS_API WS_CHECKED ws_status ws_parse_value(const ws_type *type, ws_bytes text,
                                           const ws_time_format *format, ws_value *value,
                                           ws_error *error);

WS_API bool ws_utf8_is_valid(ws_bytes text);

/* Copies `text` with U+FFFD for each malformed sequence, and returns the size of the copy. `output`
 * needs room for three times `text.size`. */
WS_API int64_t ws_utf8_repair(ws_bytes text, uint8_t *output);

#endif
