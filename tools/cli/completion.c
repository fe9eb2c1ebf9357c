#include "completion.h"

#include "failure.h"
#include "wholestage/vector.h"

#include <ctype.h>
#include <dirent.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char keywords[] =
    "ALL ANALYZE AND ANTI ARRAY AS ASC ASSEMBLY BETWEEN BIGINT BINARY BOOLEAN BY CACHE CASE CAST "
    "CLEAR CODEGEN COLUMNS CREATE CROSS CUBE CURRENT DATE DECIMAL DESC DESCRIBE DIRECTORY DISTINCT "
    "DIV DOUBLE DROP ELSE END EXCEPT EXISTS EXPLAIN FALSE FILTER FIRST FLOAT FOLLOWING FROM FULL "
    "FUNCTION FUNCTIONS GROUP GROUPING HAVING ILIKE IN INNER INSERT INT INTERSECT INTERVAL IS JOIN "
    "LAST LATERAL LAZY LEFT LIKE LIMIT MAP NATURAL NOT NULL NULLS OFFSET ON OPTIONS OR ORDER OUTER "
    "OVER OVERWRITE PARTITION PARTITIONED PIVOT PRECEDING RANGE RECURSIVE REFRESH REPLACE RIGHT "
    "RLIKE ROLLUP ROW ROWS SELECT SEMI SET SETS SHOW SMALLINT STRING STRUCT TABLE TABLES "
    "TABLESAMPLE TEMPORARY THEN TIMESTAMP TINYINT TRUE UNBOUNDED UNCACHE UNION UNPIVOT USING "
    "VALUES VIEW VIEWS WHEN WHERE WINDOW WITH";

/* The names of relations that SHOW FUNCTIONS does not list. */
static const char sources[] = "arrow csv json parquet range read_files unsaferow";

static const char file_pattern[] = "[a-z]+\\.`[^`]+`|read_files\\([^)]+\\)";

typedef struct Search {
    ws_session *session;
    const char *text;
    const char *prefix; /* Completions.prefix_size bytes */
    Completions found;
} Search;

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

/* Takes over `candidate`. A name with a control character could act on the terminal. */
static void add_candidate(Completions *found, char *candidate) {
    for (const char *byte = candidate; *byte; byte++)
        if (iscntrl((unsigned char)*byte)) {
            free(candidate);
            return;
        }
    found->candidates =
        check_allocation(reallocarray((void *)found->candidates, found->count + 1, sizeof(char *)));
    found->candidates[found->count++] = candidate;
}

static bool has_prefix(const Search *search, const char *name) {
    return strncasecmp(name, search->prefix, search->found.prefix_size) == 0;
}

/* Names */

static void add_name(Search *search, const char *name) {
    if (has_prefix(search, name))
        add_candidate(&search->found, check_allocation(strdup(name)));
}

/* A column whose name is no identifier gets backticks. */
static void add_column(Search *search, const char *name) {
    size_t size = 0;
    while (is_word_byte(name[size]))
        size++;
    if (has_prefix(search, name) && !strchr(name, '`'))
        add_candidate(&search->found, format_string(name[size] ? "`%s`" : "%s", name));
}

/* `words` are separated by spaces. They are converted to lower case if the prefix starts in lower
 * case. */
static void add_words(Search *search, const char *words) {
    char *copy = check_allocation(strdup(words));
    for (char *letter = copy; islower((unsigned char)*search->prefix) && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        add_name(search, word);
    free(copy);
}

/* Visits the strings in one column of a query's result. A query that fails has none. */
static void visit_strings(Search *search, const char *sql, int column,
                          void (*visit)(Search *search, const char *text)) {
    ws_query *query;
    ws_cursor *cursor = nullptr;
    bool is_open =
        ws_prepare(search->session, sql, strlen(sql), WS_COLUMNS, &query, nullptr) == WS_OK &&
        ws_query_open(query, &cursor, nullptr) == WS_OK;
    for (const ws_batch *batch;
         is_open && ws_cursor_next(cursor, &batch, nullptr) == WS_OK && batch;) {
        const ws_vector *strings = ws_vector_child(batch->columns, column);
        ws_value value;
        for (int64_t row = 0; row < batch->count; row++) {
            if (ws_vector_get(strings, row, WS_STRING, &value, nullptr) != WS_OK)
                continue;
            char *text =
                format_string("%.*s", (int)value.bytes.size, (const char *)value.bytes.data);
            visit(search, text);
            free(text);
        }
    }
    ws_cursor_free(cursor);
    ws_query_free(query);
}

/* Takes over `sql`, which is a DESCRIBE statement. */
static void add_described_columns(Search *search, char *sql) {
    visit_strings(search, sql, 0, add_column);
    free(sql);
}

static bool contains_word(const char *text, const char *word) {
    for (const char *match = text; *word && (match = strcasestr(match, word)); match++)
        if ((match == text || !is_word_byte(match[-1])) && !is_word_byte(match[strlen(word)]))
            return true;
    return false;
}

/* Before the statement has a FROM clause, any table may be meant. */
static void add_table(Search *search, const char *name) {
    add_name(search, name);
    if (!strchr(name, '`') &&
        (contains_word(search->text, name) || !contains_word(search->text, "FROM")))
        add_described_columns(search, format_string("DESCRIBE TABLE `%s`", name));
}

static void add_file_columns(Search *search) {
    regex_t pattern;
    if (regcomp(&pattern, file_pattern, REG_EXTENDED | REG_ICASE) != 0)
        exit_out_of_memory();
    regmatch_t match;
    for (const char *rest = search->text; regexec(&pattern, rest, 1, &match, 0) == 0;
         rest += match.rm_eo)
        add_described_columns(search, format_string("DESCRIBE SELECT * FROM %.*s",
                                                    match.rm_eo - match.rm_so, rest + match.rm_so));
    regfree(&pattern);
}

static void add_names(Search *search, size_t cursor) {
    const char *text = search->text;
    bool is_setting = strncasecmp(text, "SET ", strlen("SET ")) == 0;
    size_t start = cursor;
    while (start > 0 && (is_word_byte(text[start - 1]) || (is_setting && text[start - 1] == '.')))
        start--;
    search->prefix = text + start;
    search->found.prefix_size = cursor - start;
    if (is_setting) {
        visit_strings(search, "SET", 0, add_name);
        return;
    }
    visit_strings(search, "SHOW TABLES", 1, add_table);
    add_file_columns(search);
    bool is_qualified = start > 0 && text[start - 1] == '.';
    if (is_qualified || start == cursor)
        return;
    add_words(search, keywords);
    if (start == strspn(text, " \n"))
        return; /* a statement starts with a keyword */
    add_words(search, sources);
    visit_strings(search, "SHOW FUNCTIONS", 0, add_name);
}

/* Paths */

/* The text from `start` up to `cursor` is the beginning of a path. */
static void add_paths(Search *search, size_t start, size_t cursor) {
    const char *path = search->text + start, *slash = memrchr(path, '/', cursor - start);
    const char *prefix = slash ? slash + 1 : path;
    size_t prefix_size = search->found.prefix_size = (size_t)(search->text + cursor - prefix);
    char *directory =
        slash ? format_string("%.*s", (int)(prefix - path), path) : format_string(".");
    DIR *listing = opendir(directory);
    free(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strncmp(name, prefix, prefix_size) != 0 || (*name == '.' && !prefix_size))
            continue;
        struct stat file;
        bool is_directory = fstatat(dirfd(listing), name, &file, 0) == 0 && S_ISDIR(file.st_mode);
        add_candidate(&search->found, format_string("%s%s", name, is_directory ? "/" : ""));
    }
    closedir(listing);
}

/* The offset after the quote that is open at `cursor`, or 0 if none is. */
static size_t find_open_quote(const char *text, size_t cursor) {
    size_t start = 0;
    for (size_t i = 0; i < cursor; i++) {
        if (!start && strncmp(text + i, "--", 2) == 0)
            i += strcspn(text + i, "\n");
        else if (!start && strchr("'\"`", text[i]))
            start = i + 1;
        else if (start && text[i] == text[start - 1])
            start = 0;
        else if (start && text[i] == '\\' && text[start - 1] != '`')
            i++;
    }
    return start;
}

/* Searching */

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int compare_names(const void *a, const void *b) {
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static void sort_distinct(Completions *found, int (*compare)(const void *, const void *)) {
    char **candidates = found->candidates;
    if (found->count)
        qsort((void *)candidates, found->count, sizeof *candidates, compare);
    size_t kept_count = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (kept_count && compare((void *)&candidates[kept_count - 1], (void *)&candidates[i]) == 0)
            free(candidates[i]);
        else
            candidates[kept_count++] = candidates[i];
    }
    found->count = kept_count;
}

Completions completions_find(ws_session *session, const char *text, size_t cursor) {
    Search search = {session, text};
    size_t path_start = find_open_quote(text, cursor);
    if (path_start)
        add_paths(&search, path_start, cursor);
    else
        add_names(&search, cursor);
    sort_distinct(&search.found, path_start ? compare_paths : compare_names);
    return search.found;
}

void completions_free(Completions *completions) {
    for (size_t i = 0; i < completions->count; i++)
        free(completions->candidates[i]);
    free((void *)completions->candidates);
}
