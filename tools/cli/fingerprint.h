/* Identifies a job, so that separate runs with --part can tell whether their parts belong together.
 */
#pragma once

#include "options.h"

/* Hashes the statements, the parameters, the settings that can change a result, and the format. */
uint64_t compute_job_fingerprint(const Options *options, ws_bytes script);
