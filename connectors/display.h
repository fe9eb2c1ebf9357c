/* Prints text with its control characters escaped, so that data cannot control a terminal. */
#pragma once

#include <stdio.h>

typedef enum DisplayMode {
    DISPLAY_LINE,      /* escapes every control character */
    DISPLAY_PARAGRAPH, /* keeps line feeds and tabs */
} DisplayMode;

/* Prints UTF-8 text, unless `out` is NULL, and returns its width as Spark's show() counts it. */
size_t display(FILE *out, const void *text, size_t size, DisplayMode mode);

/* The size of the longest prefix that DISPLAY_LINE shows in `max_width` columns. */
size_t display_fit_prefix(const void *text, size_t size, size_t max_width);
