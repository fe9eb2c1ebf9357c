/* How the command line shows errors and exits. */
#pragma once

#include "errors.h"

enum { EXIT_USAGE = 2 };

/* Prints the error and, if it has a position in `script`, that line with a caret. */
void print_failure(const ws_error *error, const char *script, size_t size);

[[noreturn, gnu::format(printf, 1, 2)]] void exit_with_usage_error(const char *format, ...);
[[noreturn]] void exit_out_of_memory(void);

/* Returns its argument, or ends the program if that allocation failed. */
[[gnu::returns_nonnull]] void *check_allocation(void *block);

/* As sprintf, into memory that the caller frees. */
[[gnu::format(printf, 1, 2)]] char *format_string(const char *format, ...);
