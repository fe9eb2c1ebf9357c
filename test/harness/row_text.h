/* UnsafeRows as the text of test/answers. This shares no code with the library that it checks, and
 * must print the same text as test/spark/unsaferow.py. */
#pragma once

#include "wholestage/type.h"

#include <stdio.h>

/* Prints the row, and in `data` makes all NaNs one value, or all floats zero. */
void print_row(FILE *out, const ws_type *schema, uint8_t *data, size_t size, bool blank_floats);

/* Prints text on one line: control characters and invalid UTF-8 become \xNN. */
void print_escaped(FILE *out, const void *text, size_t size);
