#include "terminal.h"

#include "display.h"
#include "failure.h"
#include "progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

int terminal_get_width(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static ssize_t write_escaped(void *, const char *text, size_t size) {
    progress_hide();
    display(stdout, text, size, DISPLAY_PARAGRAPH);
    return ferror(stdout) ? 0 : (ssize_t)size;
}

FILE *terminal_open_stream(void) {
    FILE *stream = check_allocation(
        fopencookie(nullptr, "w", (cookie_io_functions_t){.write = write_escaped}));
    setvbuf(stream, nullptr, _IONBF, 0); /* a buffer could end within a character */
    return stream;
}
