#include "sql_file.h"

#include "failure.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

enum { MAX_SCRIPT_MEBIBYTES = 256, INITIAL_CAPACITY = 64 * 1024 };

static ws_status read_all(FILE *file, const char *name, Text *text, ws_error *error) {
    for (size_t capacity = INITIAL_CAPACITY; !feof(file); capacity *= 2) {
        if (capacity > (size_t)MAX_SCRIPT_MEBIBYTES << 20)
            return fail(error, "LIMIT_EXCEEDED", "%s is too long: a script must be under %d MiB.",
                        name, MAX_SCRIPT_MEBIBYTES);
        text->data = check_allocation(realloc(text->data, capacity));
        text->size += fread(text->data + text->size, 1, capacity - text->size, file);
        if (ferror(file))
            return fail_system(error, "read", name);
    }
    return WS_OK;
}

static bool starts_with(const Text *text, const char *mark) {
    return text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

/* Text that does not convert stays as it is, to be refused as invalid UTF-8. */
static void convert_from_utf16(Text *text) {
    size_t unread = text->size, capacity = text->size * 2, free_size = capacity;
    char *converted = check_allocation(malloc(capacity)), *from = text->data, *to = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (iconv(converter, &from, &unread, &to, &free_size) == (size_t)-1) {
        free(converted);
    } else {
        free(text->data);
        *text = (Text){converted, capacity - free_size};
    }
    iconv_close(converter);
}

static void normalize_text(Text *text) {
    size_t size = 0;
    for (size_t i = starts_with(text, "\xef\xbb\xbf") ? 3 : 0; i < text->size; i++) {
        if (text->data[i] != '\r')
            text->data[size++] = text->data[i];
        else if (i + 1 == text->size || text->data[i + 1] != '\n')
            text->data[size++] = '\n';
    }
    text->size = size;
}

ws_status sql_file_read(const char *path, Text *text, ws_error *error) {
    *text = (Text){};
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        return fail_system(error, "read", path);
    const char *name = file == stdin ? "standard input" : path;
    ws_status status = read_all(file, name, text, error);
    if (file != stdin)
        fclose(file);
    TRY(status);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        convert_from_utf16(text);
    normalize_text(text);
    const char *invalid = (const char *)u8_check((const uint8_t *)text->data, text->size);
    if (!invalid)
        return WS_OK;
    fail(error, "INVALID_UTF8_STRING",
         "%s has the byte 0x%02X, which is not UTF-8. Save it as UTF-8.", name, (uint8_t)*invalid);
    error->position = (int32_t)(invalid - text->data);
    return error->status;
}
