/* The log in which Spark's structured streaming commits its output. Only the log distinguishes
 * committed files from those of failed or unfinished tasks. */
#pragma once

#include "file_list.h"

bool sink_log_exists(const char *directory);

/* Adds the committed files of the directory. */
ws_status sink_log_add_files(const char *directory, FileList *list, ws_error *error);
