#include "display.h"

#include <string.h>
#include <unistr.h>

/* The blocks that Spark counts as two columns. It counts UTF-16 code units, so that includes every
 * supplementary character. */
static const struct {
    ucs4_t first, last;
} wide_blocks[] = {{0x1100, 0x115f}, {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                   {0xf900, 0xfaff}, {0xfe10, 0xfe19}, {0xfe30, 0xfe6f},
                   {0xff00, 0xff60}, {0xffe0, 0xffe6}, {0x10000, 0x10ffff}};

static size_t get_character_width(ucs4_t code) {
    for (size_t i = 0; i < sizeof wide_blocks / sizeof *wide_blocks; i++)
        if (code >= wide_blocks[i].first && code <= wide_blocks[i].last)
            return 2;
    return 1;
}

static bool needs_escape(ucs4_t code, DisplayMode mode) {
    if (mode == DISPLAY_PARAGRAPH && (code == '\n' || code == '\t'))
        return false;
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

/* Writes the character into a zeroed `escaped`, and returns its width. */
static size_t escape_character(char escaped[static 8], ucs4_t code, DisplayMode mode) {
    if (!needs_escape(code, mode)) {
        u8_uctomb((uint8_t *)escaped, code, 4);
        return get_character_width(code);
    }
    if (code >= '\a' && code <= '\r')
        return (size_t)snprintf(escaped, 8, "\\%c", "abtnvfr"[code - '\a']);
    return (size_t)snprintf(escaped, 8, "\\u%04X", code & 0xff);
}

size_t display(FILE *out, const void *text, size_t size, DisplayMode mode) {
    size_t width = 0;
    for (size_t offset = 0; offset < size;) {
        ucs4_t code; /* U+FFFD for invalid UTF-8 */
        offset += (size_t)u8_mbtouc(&code, (const uint8_t *)text + offset, size - offset);
        char escaped[8] = "";
        width += escape_character(escaped, code, mode);
        if (out)
            fputs(escaped, out);
    }
    return width;
}

size_t display_fit_prefix(const void *text, size_t size, size_t max_width) {
    size_t offset = 0, width = 0;
    while (offset < size) {
        const uint8_t *character = (const uint8_t *)text + offset;
        size_t character_size = (size_t)u8_mbtouc(&(ucs4_t){}, character, size - offset);
        width += display(nullptr, character, character_size, DISPLAY_LINE);
        if (width > max_width)
            break;
        offset += character_size;
    }
    return offset;
}
