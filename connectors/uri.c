#include "uri.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void normalize_path(char *path) {
    char *end = path;
    for (const char *name = path; *(name += strspn(name, "/"));) {
        size_t length = strcspn(name, "/");
        if (length == 2 && strncmp(name, "..", 2) == 0) {
            char *parent_end = memrchr(path, '/', (size_t)(end - path));
            end = parent_end ? parent_end : path;
        } else if (length != 1 || *name != '.') {
            *end++ = '/';
            end = (char *)memmove(end, name, length) + length;
        }
        name += length;
    }
    end[end == path] = '\0';
}

char *path_make_absolute(const char *path) {
    char *directory = *path == '/' ? strdup("") : getcwd(nullptr, 0), *absolute = nullptr;
    if (directory && asprintf(&absolute, "%s/%s", directory, path) >= 0)
        normalize_path(absolute);
    else
        absolute = nullptr;
    free(directory);
    return absolute;
}

char *uri_create(const char *path) {
    static const char scheme[] = "file://";
    char *absolute = path_make_absolute(path);
    char *uri = absolute ? malloc(sizeof scheme + 3 * strlen(absolute)) : nullptr;
    if (uri) {
        char *end = stpcpy(uri, scheme);
        for (const unsigned char *byte = (unsigned char *)absolute; *byte; byte++) {
            bool is_escaped = *byte <= ' ' || strchr("\"#%<>?[\\]^`{|}\x7F", *byte);
            end += sprintf(end, is_escaped ? "%%%02X" : "%c", *byte);
        }
    }
    free(absolute);
    return uri;
}

const char *uri_skip_file_scheme(const char *text) {
    static const char *const prefixes[] = {"file://localhost/", "file:///"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            return text + strlen(prefixes[i]) - 1;
    return strncmp(text, "file:/", 6) == 0 && text[6] != '/' ? text + 5 : text;
}

bool uri_has_authority(const char *text) {
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '+' || *end == '-' || *end == '.')
        end++;
    return isalpha((unsigned char)*text) && strncmp(end, "://", 3) == 0;
}

void uri_decode(char *text, bool is_latin1) {
    unsigned char *to = (unsigned char *)text;
    for (const unsigned char *from = to; *from;) {
        long byte = 0;
        if (*from == '%' && isxdigit(from[1]) && isxdigit(from[2]))
            byte = strtol((char[]){(char)from[1], (char)from[2], 0}, nullptr, 16);
        if (!byte) {
            *to++ = *from++;
            continue;
        }
        from += 3;
        if (is_latin1 && byte >= 0x80) {
            *to++ = (unsigned char)(0xC0 | byte >> 6);
            byte &= 0xBF;
        }
        *to++ = (unsigned char)byte;
    }
    *to = '\0';
}
