/* The number formats of to_char and to_number, such as "S$999,990.00":
 *
 *     format: sign? "$"? digits? (("." | "D") digits?)? (sign | "PR")?
 *     sign:   "S" | "MI"
 *     digits: runs of "0" and "9", which before the point may be separated by "," or "G"
 *
 * A run that starts with 0 is padded with zeros when it is written, and must be complete when it is
 * read. PR puts a negative number in angle brackets. */
#pragma once

#include "value/decimal.h"

typedef struct NumberFormat NumberFormat;

/* Fails with Spark's class at `position` if the format is invalid. */
NumberFormat *number_format_compile(Context *cx, int position, Bytes text);

/* The decimal type that holds every number of the format. */
const ws_type *number_format_get_type(Context *cx, const NumberFormat *format);

/* Digits that do not fit are shown as "#". */
Bytes number_format_print(Context *cx, const NumberFormat *format, Decimal number);

/* Stores an unscaled value of the format's type. False if the text does not match. */
bool number_format_parse(const NumberFormat *format, Bytes text, Int128 *unscaled);
