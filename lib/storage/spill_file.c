/* Allocates blocks of the spill file from free lists by size, and reads and writes them. */
#include "storage/spill_file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MIN_BLOCK_CAPACITY = 256 };

static void close_file(void *state) {
    SpillFile *file = state;
    while (file->newest) {
        SpillBlock *block = file->newest;
        file->newest = block->older;
        memory_release(&file->allocator, block);
    }
    if (file->descriptor >= 0)
        close(file->descriptor);
}

void spill_file_init(SpillFile *file, Context *cx, const Settings *settings) {
    *file = (SpillFile){.settings = settings,
                        .allocator = cx->allocator,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .descriptor = -1};
    context_defer(cx, close_file, file);
}

static const char *get_directory(const SpillFile *file) {
    const char *from_environment = secure_getenv("TMPDIR");
    return *file->settings->temp_directory         ? file->settings->temp_directory
           : from_environment && *from_environment ? from_environment
                                                   : P_tmpdir;
}

static ws_status report_errno(const SpillFile *file, const char *action, ws_error *error) {
    return error_set(error, WS_OUT_OF_MEMORY, "SPILL_FAILED",
                     "The query exceeds wholestage.memoryLimit, and cannot %s its spill file in "
                     "%.400s (wholestage.tempDirectory): %s.",
                     action, get_directory(file), strerrordesc_np(errno));
}

/* A write past RLIMIT_FSIZE would end the process. */
static ws_status open_file(SpillFile *file, ws_error *error) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/wholestage-spill-XXXXXX", get_directory(file));
    (void)mkdir(get_directory(file), S_IRWXU);
    struct statvfs volume;
    struct rlimit size_limit;
    if (statvfs(get_directory(file), &volume) != 0 || getrlimit(RLIMIT_FSIZE, &size_limit) != 0 ||
        (file->descriptor = mkostemp(path, O_CLOEXEC)) < 0 || unlink(path) != 0)
        return report_errno(file, "create", error);
    int64_t free_size = (int64_t)(volume.f_bavail * volume.f_frsize);
    file->max_size = file->settings->max_spill_size ? file->settings->max_spill_size
                                                    : free_size - free_size / 10;
    if (size_limit.rlim_cur < (rlim_t)file->max_size)
        file->max_size = (int64_t)size_limit.rlim_cur;
    return WS_OK;
}

static SpillBlock **get_free_list(SpillFile *file, int64_t size) {
    return &file->free_blocks[64 - __builtin_clzll((uint64_t)max64(size, MIN_BLOCK_CAPACITY) - 1)];
}

static ws_status allocate_block(SpillFile *file, int64_t size, SpillBlock **result,
                                ws_error *error) {
    SpillBlock **free_list = get_free_list(file, size);
    if ((*result = *free_list)) {
        *free_list = (*result)->next;
        return WS_OK;
    }
    if (file->descriptor < 0)
        RETURN_IF_FAILED(open_file(file, error));
    int64_t capacity = INT64_C(1) << (free_list - file->free_blocks);
    if (capacity > file->max_size - file->size)
        return error_set(error, WS_OUT_OF_MEMORY, "SPILL_FAILED",
                         "The query exceeds wholestage.memoryLimit, and its spill file in %.400s "
                         "would exceed %" PRId64 " bytes. That maximum is wholestage.maxSpillSize, "
                         "by default 90%% of the free disk space, or ulimit -f.",
                         get_directory(file), file->max_size);
    if (!(*result = memory_resize(&file->allocator, nullptr, sizeof **result)))
        return error_out_of_memory(error);
    **result = (SpillBlock){.file = file, .offset = file->size, .older = file->newest};
    file->newest = *result;
    file->size += capacity;
    return WS_OK;
}

static void write_block(const SpillBlock *block, Context *cx, Bytes head, Bytes tail) {
    for (int64_t done = 0; done < block->size;) {
        Bytes parts[] = {bytes_slice(head, min64(done, head.size), head.size),
                         bytes_slice(tail, max64(done - head.size, 0), tail.size)};
        struct iovec vectors[] = {{(void *)parts[0].data, (size_t)parts[0].size},
                                  {(void *)parts[1].data, (size_t)parts[1].size}};
        ssize_t size = pwritev(block->file->descriptor, vectors, 2, block->offset + done);
        if (size < 0 && errno != EINTR)
            context_check(cx, report_errno(block->file, "write", &cx->error));
        done += max64(size, 0);
    }
}

SpillBlock *spill_file_write(SpillFile *file, Context *cx, Bytes head, Bytes tail) {
    SpillBlock *block;
    context_check_cancelled(cx);
    pthread_mutex_lock(&file->lock);
    ws_status status = allocate_block(file, head.size + tail.size, &block, &cx->error);
    pthread_mutex_unlock(&file->lock);
    context_check(cx, status);
    block->next = nullptr;
    block->size = head.size + tail.size;
    write_block(block, cx, head, tail);
    file->written_bytes += block->size;
    return block;
}

void spill_block_read(const SpillBlock *block, Context *cx, void *destination) {
    context_check_cancelled(cx);
    for (int64_t done = 0; done < block->size;) {
        ssize_t size = pread(block->file->descriptor, (uint8_t *)destination + done,
                             (size_t)(block->size - done), block->offset + done);
        if (size == 0)
            errno = ENODATA;
        if (size <= 0 && errno != EINTR)
            context_check(cx, report_errno(block->file, "read", &cx->error));
        done += max64(size, 0);
    }
}

void spill_block_free(SpillBlock *block) {
    SpillFile *file = block->file;
    pthread_mutex_lock(&file->lock);
    SpillBlock **free_list = get_free_list(file, block->size);
    block->next = *free_list;
    *free_list = block;
    pthread_mutex_unlock(&file->lock);
}
