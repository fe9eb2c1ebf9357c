#include "reading.h"

#include <algorithm>
#include <cstring>

// The address of the allocator's block is stored just before the aligned buffer.
arrow::Status AllocatorPool::Allocate(int64_t size, int64_t alignment, uint8_t **out) {
    size_t space = static_cast<size_t>(size) + alignment;
    void *block =
        size < 0 ? nullptr : allocator.resize(allocator.state, nullptr, sizeof block + space);
    if (!block)
        return arrow::Status::OutOfMemory(
            "There is not enough memory within wholestage.memoryLimit for a buffer of ", size,
            " bytes to read a file.");
    void *start = static_cast<void **>(block) + 1;
    *out = static_cast<uint8_t *>(std::align(alignment, size, start, space));
    memcpy(*out - sizeof block, static_cast<void *>(&block), sizeof block);
    return arrow::Status::OK();
}

arrow::Status AllocatorPool::Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                                        uint8_t **buffer) {
    uint8_t *resized = nullptr;
    ARROW_RETURN_NOT_OK(Allocate(new_size, alignment, &resized));
    memcpy(resized, *buffer, std::min(old_size, new_size));
    Free(*buffer, old_size, alignment);
    *buffer = resized;
    return arrow::Status::OK();
}

void AllocatorPool::Free(uint8_t *buffer, int64_t, int64_t) {
    void *block;
    memcpy(static_cast<void *>(&block), buffer - sizeof block, sizeof block);
    allocator.release(allocator.state, block);
}
