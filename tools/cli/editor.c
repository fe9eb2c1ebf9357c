#include "editor.h"

#include "completion.h"
#include "display.h"
#include "failure.h"
#include "terminal.h"

#include <ctype.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>
#include <unistr.h>
#include <wchar.h>

enum { HISTORY_ENTRIES = 1000, MAX_LISTED_CANDIDATES = 200, DEFAULT_WIDTH = 80 };

static const char prompt[] = "wholestage> ";

/* Our key functions reach libedit's own by pushing these sequences. */
#define ACCEPT_KEYS "\030a"
#define PREVIOUS_ENTRY_KEYS "\030p"
#define NEXT_ENTRY_KEYS "\030n"

static volatile sig_atomic_t interrupted;

static void record_interrupt(int number) {
    interrupted = number;
}

static Editor *get_editor(EditLine *line_editor) {
    Editor *editor;
    el_get(line_editor, EL_CLIENTDATA, &editor);
    return editor;
}

/* Where libedit cannot edit, as in an Emacs shell, it gives a statement line by line. */
static const char *get_prompt(EditLine *line_editor) {
    return *get_editor(line_editor)->text ? "" : prompt;
}

/* The caller frees it. */
static char *copy_buffer(const LineInfo *line) {
    return check_allocation(strndup(line->buffer, (size_t)(line->lastchar - line->buffer)));
}

/* Lines */

static unsigned char handle_enter(EditLine *line_editor, wint_t) {
    char *text = copy_buffer(el_line(line_editor));
    if (get_editor(line_editor)->is_complete(text))
        el_push(line_editor, ACCEPT_KEYS);
    else
        el_insertstr(line_editor, "\n");
    free(text);
    return CC_REFRESH;
}

static const wchar_t *find_line_start(const LineInfoW *line, const wchar_t *position) {
    while (position > line->buffer && position[-1] != L'\n')
        position--;
    return position;
}

static const wchar_t *find_line_end(const LineInfoW *line, const wchar_t *position) {
    while (position < line->lastchar && *position != L'\n')
        position++;
    return position;
}

/* The screen column of the first character of the line that starts at `start`. */
static ptrdiff_t get_indentation(const LineInfoW *line, const wchar_t *start) {
    return start == line->buffer ? (ptrdiff_t)strlen(prompt) : 0;
}

/* Keeps the cursor's screen column as far as the line at `position` allows. */
static unsigned char move_to_line(EditLine *line_editor, const wchar_t *position) {
    const LineInfoW *line = el_wline(line_editor);
    const wchar_t *current = find_line_start(line, line->cursor);
    const wchar_t *start = find_line_start(line, position);
    ptrdiff_t length = find_line_end(line, start) - start;
    ptrdiff_t index =
        line->cursor - current + get_indentation(line, current) - get_indentation(line, start);
    index = index < 0 ? 0 : index > length ? length : index;
    el_cursor(line_editor, (int)(start + index - line->cursor));
    return CC_CURSOR;
}

static unsigned char handle_up(EditLine *line_editor, wint_t) {
    const LineInfoW *line = el_wline(line_editor);
    const wchar_t *start = find_line_start(line, line->cursor);
    if (start > line->buffer)
        return move_to_line(line_editor, start - 1);
    el_push(line_editor, PREVIOUS_ENTRY_KEYS);
    return CC_NORM;
}

static unsigned char handle_down(EditLine *line_editor, wint_t) {
    const LineInfoW *line = el_wline(line_editor);
    const wchar_t *end = find_line_end(line, line->cursor);
    if (end < line->lastchar)
        return move_to_line(line_editor, end + 1);
    el_push(line_editor, NEXT_ENTRY_KEYS);
    return CC_NORM;
}

/* Completion */

static size_t measure_common_prefix(const Completions *completions) {
    const char *first = completions->candidates[0];
    size_t size = strlen(first);
    for (size_t i = 1; i < completions->count; i++)
        while (strncasecmp(first, completions->candidates[i], size) != 0)
            size--;
    while ((first[size] & 0xc0) == 0x80) /* a continuation byte */
        size--;
    return size;
}

static void list_candidates(EditLine *line_editor, const Completions *completions) {
    const LineInfoW *line = el_wline(line_editor);
    for (const wchar_t *rest = line->cursor; rest <= line->lastchar; rest++)
        if (rest == line->lastchar || *rest == L'\n')
            putchar('\n');
    size_t width = terminal_get_width() ? (size_t)terminal_get_width() : DEFAULT_WIDTH, column = 0;
    for (size_t i = 0; i < completions->count && i < MAX_LISTED_CANDIDATES; i++) {
        const char *candidate = completions->candidates[i];
        size_t size = strlen(candidate);
        if (column && column + 2 + display(nullptr, candidate, size, DISPLAY_LINE) >= width) {
            putchar('\n');
            column = 0;
        }
        column += column ? (size_t)printf("  ") : 0;
        column += display(stdout, candidate, size, DISPLAY_LINE);
    }
    if (completions->count > MAX_LISTED_CANDIDATES)
        printf("\nand %zu more", completions->count - MAX_LISTED_CANDIDATES);
    putchar('\n');
}

/* Extends the prefix that ends at `cursor` as far as the candidates agree, or else lists them. */
static unsigned char apply_completions(EditLine *line_editor, const char *cursor,
                                       const Completions *completions) {
    if (completions->count == 0)
        return CC_ERROR;
    size_t prefix_size = completions->prefix_size, size = measure_common_prefix(completions);
    if (completions->count > 1 && size <= prefix_size) {
        list_candidates(line_editor, completions);
        el_set(line_editor, EL_REFRESH);
        return CC_NORM;
    }
    char *replacement = check_allocation(strndup(completions->candidates[0], size));
    el_deletestr(line_editor, (int)u8_mbsnlen((const uint8_t *)cursor - prefix_size, prefix_size));
    el_insertstr(line_editor, replacement);
    free(replacement);
    return CC_REFRESH;
}

/* At the start of a line a tab indents, so that pasted SQL stays as it is. */
static unsigned char handle_tab(EditLine *line_editor, wint_t) {
    const LineInfo *line = el_line(line_editor);
    size_t cursor = (size_t)(line->cursor - line->buffer), start = cursor;
    char *text = copy_buffer(line);
    while (start > 0 && text[start - 1] == ' ')
        start--;
    unsigned char result = CC_REFRESH;
    if (start == 0 || text[start - 1] == '\n') {
        el_insertstr(line_editor, "    ");
    } else {
        Completions completions = completions_find(get_editor(line_editor)->session, text, cursor);
        result = apply_completions(line_editor, text + cursor, &completions);
        completions_free(&completions);
    }
    free(text);
    return result;
}

/* Ctrl-C is a key while editing, because a signal that arrives between two reads would be lost. */
static unsigned char handle_interrupt(EditLine *, wint_t) {
    interrupted = 1;
    return CC_EOF;
}

/* Reading */

static void bind_keys(EditLine *line_editor) {
    static const char *const bindings[][2] = {
        {"^J", "sql-enter"},
        {"^M", "sql-enter"},
        {"^I", "sql-complete"},
        {"^C", "sql-interrupt"},
        {"\033[A", "sql-up"},
        {"\033OA", "sql-up"},
        {"\033[B", "sql-down"},
        {"\033OB", "sql-down"},
        {"^R", "em-inc-search-prev"},
        {ACCEPT_KEYS, "ed-newline"},
        {PREVIOUS_ENTRY_KEYS, "ed-prev-history"},
        {NEXT_ENTRY_KEYS, "ed-next-history"},
    };
    /* el_set would leak its wide copies of these strings. */
    el_wset(line_editor, EL_ADDFN, L"sql-enter", L"Run the statement, or add a line", handle_enter);
    el_wset(line_editor, EL_ADDFN, L"sql-complete", L"Complete a word or a path", handle_tab);
    el_wset(line_editor, EL_ADDFN, L"sql-up", L"Previous line or statement", handle_up);
    el_wset(line_editor, EL_ADDFN, L"sql-down", L"Next line or statement", handle_down);
    el_wset(line_editor, EL_ADDFN, L"sql-interrupt", L"Discard the statement", handle_interrupt);
    for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++)
        el_set(line_editor, EL_BIND, bindings[i][0], bindings[i][1], nullptr);
}

void editor_open(Editor *editor) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* the engine reads UTF-8 in any locale */
    const char *home = getenv("HOME");
    EditLine *line_editor = editor->line_editor =
        check_allocation(el_init("wholestage", stdin, stdout, stderr));
    editor->history = check_allocation(history_init());
    editor->history_path = home ? format_string("%s/.wholestage_history", home) : nullptr;
    editor->text = check_allocation(strdup(""));
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    if (editor->history_path)
        history(editor->history, &event, H_LOAD, editor->history_path);
    el_set(line_editor, EL_CLIENTDATA, editor);
    el_set(line_editor, EL_PROMPT, get_prompt);
    el_set(line_editor, EL_EDITOR, "emacs");
    el_set(line_editor, EL_SIGNAL, 1);
    el_set(line_editor, EL_HIST, history, editor->history);
    bind_keys(line_editor);
    el_source(line_editor, nullptr);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = record_interrupt}, nullptr);
}

void editor_close(Editor *editor) {
    el_end(editor->line_editor);
    history_end(editor->history);
    free(editor->history_path);
    free(editor->text);
}

static void add_to_history(const Editor *editor) {
    HistEvent event;
    history(editor->history, &event, H_ENTER, editor->text);
    if (editor->history_path)
        history(editor->history, &event, H_SAVE, editor->history_path);
}

/* libedit itself would do so only after showing the prompt, and would keep Ctrl-C a signal. It
 * restores the terminal's settings when it returns a line. */
static void enter_raw_mode(EditLine *line_editor) {
    el_set(line_editor, EL_PREP_TERM, 1);
    struct termios settings;
    if (tcgetattr(STDIN_FILENO, &settings) == 0) {
        settings.c_cc[VINTR] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    }
}

const char *editor_read(Editor *editor) {
    *editor->text = '\0';
    interrupted = 0;
    do {
        enter_raw_mode(editor->line_editor);
        const char *lines = el_gets(editor->line_editor, &(int){});
        if (!lines) {
            putchar('\n');
            return interrupted ? "" : nullptr;
        }
        char *text = format_string("%s%s", editor->text, lines);
        free(editor->text);
        editor->text = text;
    } while (!editor->is_complete(editor->text));
    for (char *end = strchr(editor->text, '\0');
         end > editor->text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    if (*editor->text)
        add_to_history(editor);
    return editor->text;
}
