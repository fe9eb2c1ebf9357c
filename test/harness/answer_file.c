#include "harness/answer_file.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *trim(char *text) {
    for (size_t size = strlen(text); size && text[size - 1] == ' '; size--)
        text[size - 1] = '\0';
    return text + strspn(text, " ");
}

bool settings_add(Settings *settings, char *assignment) {
    char *key = strsep(&assignment, "=");
    if (!assignment || settings->count == MAX_SETTINGS)
        return false;
    settings->keys[settings->count] = trim(key);
    settings->values[settings->count++] = trim(assignment);
    return true;
}

AnswerFile answer_file_open(const char *path) {
    FILE *stream = fopen(path, "r");
    char *text = nullptr;
    size_t capacity = 0;
    ssize_t size = stream ? getdelim(&text, &capacity, '\0', stream) : -1;
    if (size < 0)
        err(2, "cannot read %s", path);
    fclose(stream);
    if (text[size - 1] == '\n')
        text[size - 1] = '\0';
    return (AnswerFile){.text = text, .rest = text, .line = 1};
}

/* Ends `text` at the separator and returns what follows it, or NULL. */
static char *split_at(char *text, const char *separator) {
    char *found = strstr(text, separator);
    if (!found)
        return nullptr;
    *found = '\0';
    return found + strlen(separator);
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool read_preamble_line(Case *next, char *line) {
    if (starts_with(line, "SET "))
        return settings_add(&next->settings, line + strlen("SET "));
    if (starts_with(line, "@tolerance "))
        return (next->tolerance = strtod(line + strlen("@tolerance "), nullptr)) > 0;
    if (strcmp(line, "@unordered") == 0)
        return next->unordered = true;
    if (strcmp(line, "@digest") == 0)
        return next->digest_only = true;
    if (strcmp(line, "@show") == 0)
        return next->show = true;
    return starts_with(line, "--");
}

static char *read_block(AnswerFile *file, int *first_line) {
    for (; *file->rest == '\n'; file->rest++)
        file->line++;
    char *block = file->rest;
    *first_line = file->line;
    file->rest = split_at(block, "\n\n");
    for (const char *byte = block; *byte; byte++)
        file->line += *byte == '\n';
    file->line += 2;
    return block;
}

bool answer_file_next(AnswerFile *file, Case *next) {
    while (file->rest) {
        *next = (Case){};
        char *lines = read_block(file, &next->line);
        next->answer = split_at(lines, "\n----\n");
        while (lines && (starts_with(lines, "--") || starts_with(lines, "SET ") || *lines == '@'))
            if (!read_preamble_line(next, strsep(&lines, "\n")))
                errx(2, "the case at line %d has a malformed SET or @ line", next->line);
        next->sql = lines;
        if (lines && *lines)
            return true;
    }
    return false;
}
