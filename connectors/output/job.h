/* A job is one query result, split into numbered part files that separate processes may write.
 *
 * The directory holds an empty marker, .wholestage-job-PART_COUNT-FINGERPRINT. Writers use it to
 * keep the parts of different jobs apart, and readers to detect a missing part. */
#pragma once

#include "output/staging.h"

enum { MAX_PART_COUNT = 100000 };

typedef struct Job {
    const char *directory;
    const char *extension; /* of the part files, with its dot */
    int part_count;
    uint64_t fingerprint; /* equal for two runs only if they compute the same result */
    bool overwrite;
} Job;

typedef struct FileName {
    char text[NAME_MAX + 1];
} FileName;

FileName job_format_part_name(const Job *job, int part);

/* Adds the marker to a staged directory that will hold all the parts. */
ws_status job_stage_marker(const Job *job, const Staging *staging, ws_error *error);

/* Fails if the directory holds parts of another job that this one may not replace. */
ws_status job_check_directory(const Job *job, ws_error *error);

/* As staging_end, for one staged part file. The commit removes any other job's parts. */
ws_status job_end_part(const Job *job, Staging *part, ws_status status, ws_error *error);

/* Fails if the files that `pattern` expanded to come from a job that lacks a part, or that is mixed
 * with another. A missing part counts only if the pattern would have selected it. */
ws_status job_check_listing(const char *pattern, char *const *paths, int count, ws_error *error);
