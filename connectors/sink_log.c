/* The log has a file for each micro-batch, named by its number. Every few batches, the file is
 * named NUMBER.compact and repeats all earlier ones. Each is the line "v1", and then a JSON object
 * a line that starts with the data file's URI. */
#include "sink_log.h"

#include "errors.h"
#include "output/path.h"
#include "uri.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char LOG_NAME[] = "_spark_metadata", COMPACT_SUFFIX[] = ".compact";

bool sink_log_exists(const char *directory) {
    Path log;
    return path_join(&log, directory, LOG_NAME) && access(log.text, F_OK) == 0;
}

static int is_batch(const struct dirent *entry) {
    const char *suffix = entry->d_name + strspn(entry->d_name, "0123456789");
    return suffix > entry->d_name && (!*suffix || strcmp(suffix, COMPACT_SUFFIX) == 0);
}

/* The directory may have moved, so only the URI's partition directories and name are used. */
static ws_status add_file(const char *directory, char *uri, FileList *list, ws_error *error) {
    char *root = path_make_absolute(directory);
    if (!root)
        return fail_out_of_memory(error);
    uri_decode(uri, false);
    const char *relative = basename(uri), *root_name = basename(root);
    int depth = 0;
    for (const char *slash;
         relative > uri && (slash = memrchr(uri, '/', (size_t)(relative - 1 - uri))); depth++) {
        size_t length = (size_t)(relative - slash - 2);
        if (!memchr(slash + 1, '=', length) ||
            (length == strlen(root_name) && memcmp(slash + 1, root_name, length) == 0))
            break;
        relative = slash + 1;
    }
    free(root);
    return file_list_add(list, directory, relative, depth, error);
}

static ws_status add_batch(const char *directory, const char *path, FileList *list,
                           ws_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_system(error, "read", path);
    char *line = nullptr;
    size_t capacity = 0;
    ws_status status = WS_OK;
    for (int number = 1; status == WS_OK && getline(&line, &capacity, file) > 0; number++) {
        char *uri = nullptr; /* it has no quote, since those are percent-encoded */
        if (number > 1 && sscanf(line, " { \"path\" : \"%m[^\"]", &uri) == 1)
            status = add_file(directory, uri, list, error);
        else if (number > 1 || strcmp(strsep(&(char *){line}, "\n"), "v1") != 0)
            status = fail(error, "FAILED_READ_FILE",
                          "Cannot read %s: line %d is not in version 1 of Spark's file sink log.",
                          path, number);
        free(uri);
    }
    if (status == WS_OK && !feof(file))
        status = fail_system(error, "read", path);
    free(line);
    fclose(file);
    return status;
}

ws_status sink_log_add_files(const char *directory, FileList *list, ws_error *error) {
    Path log, batch;
    if (!path_join(&log, directory, LOG_NAME))
        return fail_system(error, "read", directory);
    struct dirent **batches;
    int count = scandir(log.text, &batches, is_batch, versionsort), first = 0;
    if (count < 0)
        return fail_system(error, "read", log.text);
    for (int i = 0; i < count; i++)
        if (strstr(batches[i]->d_name, COMPACT_SUFFIX))
            first = i;
    ws_status status = WS_OK;
    for (int i = 0; i < count; i++) {
        if (status == WS_OK && i >= first)
            status = path_join(&batch, log.text, batches[i]->d_name)
                         ? add_batch(directory, batch.text, list, error)
                         : fail_system(error, "read", log.text);
        free(batches[i]);
    }
    free(batches);
    return status;
}
