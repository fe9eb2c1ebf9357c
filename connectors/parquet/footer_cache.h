/* The footers of a table's files. One is kept while any thread uses it, and the last one used is
 * kept until another replaces it, so that memory does not grow with the number of files. */
#pragma once

#include "file_list.h"
#include "parquet/common.h"

#include <pthread.h>

typedef struct CachedFooter {
    const ParquetFooter *footer;
    ws_type *schema; /* a column that cannot be read is binary */
    int references;
    pthread_mutex_t load_mutex;
} CachedFooter;

typedef struct FooterCache {
    const ParquetModule *module;
    const FileList *files;
    CachedFooter *entries;   /* for each file */
    CachedFooter *last_used; /* holds a reference */
    pthread_mutex_t mutex;   /* guards the references */
} FooterCache;

/* A zeroed cache may be destroyed. */
ws_status footer_cache_init(FooterCache *cache, const ParquetModule *module, const FileList *files,
                            ws_error *error);
void footer_cache_destroy(FooterCache *cache);

/* Both are thread-safe. Only a success needs a release. */
ws_status footer_cache_acquire(FooterCache *cache, int file, CachedFooter **result,
                               ws_error *error);
void footer_cache_release(FooterCache *cache, CachedFooter *entry);
