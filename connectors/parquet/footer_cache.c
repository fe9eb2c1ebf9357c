#include "parquet/footer_cache.h"

#include "schema.h"

#include <stdlib.h>

/* Types */

static ws_status create_nested_type(const ParquetField *field, ws_type **type, ws_error *error);

/* Sets `*created` too, unless the type is static. */
static ws_status create_type(const ParquetField *field, const ws_type **type, ws_type **created,
                             ws_error *error) {
    if (field->unsupported_type) {
        *type = ws_type_of(WS_BINARY);
        return WS_OK;
    }
    if (field->kind == WS_DECIMAL)
        TRY(ws_type_decimal(field->precision, field->scale, created, error));
    else if (field->kind == WS_YEAR_MONTH || field->kind == WS_DAY_TIME)
        TRY(ws_type_interval(field->first_unit, field->last_unit, created, error));
    else if (field->kind >= WS_ARRAY)
        TRY(create_nested_type(field, created, error));
    *type = *created ? *created : ws_type_of(field->kind);
    return WS_OK;
}

static ws_status create_nested_type(const ParquetField *field, ws_type **type, ws_error *error) {
    int count = field->child_count;
    ws_field *fields = calloc((size_t)count + 1, sizeof *fields);
    ws_type **created = calloc((size_t)count + 1, sizeof *created);
    ws_status status = fields && created ? WS_OK : fail_out_of_memory(error);
    for (int i = 0; i < count && status == WS_OK; i++) {
        fields[i].name = field->children[i].name;
        status = create_type(&field->children[i], &fields[i].type, &created[i], error);
    }
    if (status == WS_OK)
        status = schema_create_nested(field->kind, fields, count, type, error);
    for (int i = 0; created && i < count; i++)
        ws_type_free(created[i]);
    free(created);
    free(fields);
    return status;
}

/* The cache */

ws_status footer_cache_init(FooterCache *cache, const ParquetModule *module, const FileList *files,
                            ws_error *error) {
    *cache = (FooterCache){module, files, calloc((size_t)files->count, sizeof(CachedFooter)),
                           .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!cache->entries)
        return fail_out_of_memory(error);
    for (int i = 0; i < files->count; i++)
        cache->entries[i].load_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return WS_OK;
}

void footer_cache_destroy(FooterCache *cache) {
    if (cache->last_used)
        footer_cache_release(cache, cache->last_used);
    free(cache->entries);
}

static ws_status load_footer(const FooterCache *cache, int file, ws_error *error) {
    CachedFooter *entry = &cache->entries[file];
    if (!entry->footer)
        TRY(cache->module->read_footer(cache->files->paths[file], &entry->footer, error));
    return entry->schema ? WS_OK : create_nested_type(&entry->footer->root, &entry->schema, error);
}

ws_status footer_cache_acquire(FooterCache *cache, int file, CachedFooter **result,
                               ws_error *error) {
    CachedFooter *entry = &cache->entries[file];
    pthread_mutex_lock(&cache->mutex);
    CachedFooter *replaced = cache->last_used;
    cache->last_used = entry;
    entry->references += 2; /* for the caller and for `last_used` */
    pthread_mutex_unlock(&cache->mutex);
    if (replaced)
        footer_cache_release(cache, replaced);

    pthread_mutex_lock(&entry->load_mutex);
    ws_status status = load_footer(cache, file, error);
    pthread_mutex_unlock(&entry->load_mutex);
    if (status == WS_OK)
        *result = entry;
    else
        footer_cache_release(cache, entry);
    return status;
}

void footer_cache_release(FooterCache *cache, CachedFooter *entry) {
    pthread_mutex_lock(&cache->mutex);
    if (--entry->references == 0) {
        cache->module->free_footer(entry->footer);
        ws_type_free(entry->schema);
        entry->footer = nullptr;
        entry->schema = nullptr;
    }
    pthread_mutex_unlock(&cache->mutex);
}
