#include "output/job.h"

#include "errors.h"
#include "output/part_directory.h"
#include "output/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* The markers and part files directly in a directory. */
typedef struct DirectoryContents {
    int marker_count, part_count;
    FileName marker, part; /* one of each */
} DirectoryContents;

static void copy_name(FileName *copy, const char *name) {
    snprintf(copy->text, sizeof copy->text, "%s", name);
}

static DirectoryContents list_directory(const char *directory) {
    DirectoryContents contents = {};
    DIR *listing = opendir(directory);
    if (!listing)
        return contents;
    for (const char *name; (name = directory_read_name(listing));) {
        if (is_job_marker_name(name)) {
            contents.marker_count++;
            copy_name(&contents.marker, name);
        } else if (is_part_file_name(name)) {
            contents.part_count++;
            copy_name(&contents.part, name);
        }
    }
    closedir(listing);
    return contents;
}

FileName job_format_part_name(const Job *job, int part) {
    FileName name;
    snprintf(name.text, sizeof name.text, "part-%05d%s", part, job->extension);
    return name;
}

static FileName format_marker_name(const Job *job) {
    FileName name;
    snprintf(name.text, sizeof name.text, JOB_MARKER_PREFIX "%d-%016" PRIx64, job->part_count,
             job->fingerprint);
    return name;
}

/* Writing */

ws_status job_stage_marker(const Job *job, const Staging *staging, ws_error *error) {
    return staging_create_marker(staging, format_marker_name(job).text, error);
}

static bool is_marked(const Job *job) {
    DirectoryContents contents = list_directory(job->directory);
    return contents.marker_count == 1 &&
           strcmp(contents.marker.text, format_marker_name(job).text) == 0;
}

ws_status job_check_directory(const Job *job, ws_error *error) {
    Path other_part; /* checked first, because a job creates its marker before its parts */
    if (!part_directory_find_part(job->directory, &other_part) || is_marked(job))
        return WS_OK;
    if (job->overwrite)
        return part_directory_check_replaceable(job->directory, job->directory, error);
    return fail(error, "PATH_ALREADY_EXISTS",
                "%s belongs to another job, with a different query, parameters, settings, format "
                "or --parts. Add --overwrite to replace all of that job's parts.",
                other_part.text);
}

static ws_status mark_directory(const Job *job, const Staging *part, ws_error *error) {
    TRY(job_check_directory(job, error));
    if (is_marked(job))
        return WS_OK;
    Path marker;
    if (!part_directory_clear(job->directory) ||
        !path_join(&marker, job->directory, format_marker_name(job).text))
        return fail_system(error, "replace", job->directory);
    int descriptor = permissions_create_file(marker.text, part->temporary.text);
    if ((descriptor < 0 ? errno != EEXIST : close(descriptor) != 0) ||
        !directory_sync(job->directory))
        return fail_system(error, "create", marker.text);
    if (is_marked(job))
        return WS_OK;
    return fail(error, "PATH_ALREADY_EXISTS", "Another job is writing to %s.", job->directory);
}

/* The lock serializes commits. On a file system that cannot lock a directory, a race ends in an
 * error for a writer or for the reader, and never in mixed parts. */
ws_status job_end_part(const Job *job, Staging *part, ws_status status, ws_error *error) {
    int lock = status == WS_OK ? open(job->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock >= 0)
        flock(lock, LOCK_EX);
    if (status == WS_OK)
        status = mark_directory(job, part, error);
    status = staging_end(part, status, error);
    if (lock >= 0)
        close(lock);
    return status;
}

/* Reading */

/* `name_pattern` selects among the parts, or is NULL for all of them. */
static ws_status check_complete(const char *directory, const char *name_pattern, ws_error *error) {
    DirectoryContents contents = list_directory(directory);
    if (contents.marker_count == 0 || contents.part_count == 0)
        return WS_OK;
    long part_count = strtol(contents.marker.text + strlen(JOB_MARKER_PREFIX), nullptr, 10);
    if (!name_pattern && (contents.marker_count > 1 || contents.part_count > part_count))
        return fail(error, "FAILED_READ_FILE",
                    "Cannot read %s: it holds parts of several jobs. To read them anyway, remove "
                    "the marker %s.",
                    directory, contents.marker.text);
    Job job = {.extension = strchr(contents.part.text, '.')};
    for (int part = 0; part < part_count && part < MAX_PART_COUNT; part++) {
        FileName name = job_format_part_name(&job, part);
        Path path;
        if ((name_pattern && fnmatch(name_pattern, name.text, 0) != 0) ||
            (path_join(&path, directory, name.text) && access(path.text, F_OK) == 0))
            continue;
        return fail(error, "FAILED_READ_FILE.FILE_NOT_EXIST",
                    "Cannot read %s: %s is missing from its %ld parts. To read the others, remove "
                    "the marker %s.",
                    directory, name.text, part_count, contents.marker.text);
    }
    return WS_OK;
}

ws_status job_check_listing(const char *pattern, char *const *paths, int count, ws_error *error) {
    Path checked = {};
    for (int i = 0; i < count; i++) {
        const char *name = basename(paths[i]), *name_pattern = basename(pattern);
        Path directory = path_get_parent(paths[i]);
        if (strcmp(directory.text, checked.text) == 0 || !is_part_file_name(name))
            continue;
        checked = directory;
        bool selects_files = fnmatch(name_pattern, name, 0) == 0;
        TRY(check_complete(directory.text, selects_files ? name_pattern : nullptr, error));
    }
    return WS_OK;
}
