#include "failure.h"

#include "display.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT_BYTES = 100 }; /* of a long line, on each side of the caret */

static bool is_continuation_byte(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* Prints part of a line, and returns how many columns that took. */
static size_t print_excerpt(const char *from, const char *to) {
    char *line = check_allocation(strndup(from, (size_t)(to - from)));
    for (char *tab = line; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    size_t width = display(stderr, line, strlen(line), DISPLAY_LINE);
    free(line);
    return width;
}

static void print_caret(const char *script, size_t size, size_t position) {
    const char *caret = script + position, *first = caret, *last = caret, *end = script + size;
    while (first > script && first[-1] != '\n' &&
           (caret - first < CONTEXT_BYTES || is_continuation_byte(*first)))
        first--;
    while (last < end && *last != '\n' &&
           (last - caret < CONTEXT_BYTES || is_continuation_byte(*last)))
        last++;
    const char *ellipsis = first > script && first[-1] != '\n' ? "..." : "";
    fputs(ellipsis, stderr);
    size_t column = strlen(ellipsis) + print_excerpt(first, caret);
    print_excerpt(caret, last);
    fprintf(stderr, "%s\n%*s^\n", last < end && *last != '\n' ? "..." : "", (int)column, "");
}

static size_t find_line_number(const char *script, size_t position) {
    size_t line = 1;
    for (size_t i = 0; i < position; i++)
        line += script[i] == '\n';
    return line;
}

void print_failure(const ws_error *error, const char *script, size_t size) {
    size_t position = (size_t)error->position;
    bool has_position = script && error->position >= 0 && position <= size;
    fprintf(stderr, "[%s] ", error->error_class);
    display(stderr, error->message, strlen(error->message), DISPLAY_LINE);
    if (has_position && size > 0 && find_line_number(script, size - 1) > 1)
        fprintf(stderr, " (line %zu)", find_line_number(script, position));
    fputc('\n', stderr);
    if (has_position)
        print_caret(script, size, position);
}

void exit_with_usage_error(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("wholestage: ", stderr);
    display(stderr, message, strlen(message), DISPLAY_LINE);
    fputs("\nRun wholestage --help for the options.\n", stderr);
    exit(EXIT_USAGE);
}

void exit_out_of_memory(void) {
    fputs("[OUT_OF_MEMORY] There is not enough memory.\n", stderr);
    exit(EXIT_FAILURE);
}

void *check_allocation(void *block) {
    if (!block)
        exit_out_of_memory();
    return block;
}

char *format_string(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return check_allocation(size < 0 ? nullptr : text);
}
