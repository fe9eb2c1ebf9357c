// What the module's readers share.
#pragma once

#include "wholestage/base.h"

#include <arrow/memory_pool.h>
#include <parquet/exception.h>

#include <cstdio>

// Runs `step`, and turns its exception into an error for C.
template <typename Step> ws_status catch_errors(ws_error *error, Step step) {
    auto report = [&](bool is_out_of_memory, const char *message) {
        snprintf(error->error_class, sizeof error->error_class, "%s",
                 is_out_of_memory ? "OUT_OF_MEMORY" : "FAILED_READ_FILE");
        snprintf(error->message, sizeof error->message, "%s", message);
        error->position = WS_NO_POSITION;
        return error->status = is_out_of_memory ? WS_OUT_OF_MEMORY : WS_QUERY_ERROR;
    };
    try {
        step();
        return WS_OK;
    } catch (const parquet::ParquetStatusException &exception) {
        return report(exception.status().IsOutOfMemory(), exception.status().message().c_str());
    } catch (const std::bad_alloc &) {
        return report(true, "There is not enough memory.");
    } catch (const std::exception &exception) {
        return report(false, exception.what());
    }
}

// Arrow's buffers from a ws_allocator, so that they count against the query's memory limit.
class AllocatorPool : public arrow::MemoryPool {
  public:
    explicit AllocatorPool(const ws_allocator &source) : allocator(source) {}

    arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t **out) override;
    arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                             uint8_t **buffer) override;
    void Free(uint8_t *buffer, int64_t size, int64_t alignment) override;

    // The allocator tracks usage, so the pool does not.
    int64_t bytes_allocated() const override {
        return 0;
    }
    int64_t total_bytes_allocated() const override {
        return 0;
    }
    int64_t num_allocations() const override {
        return 0;
    }
    std::string backend_name() const override {
        return "wholestage";
    }

  private:
    ws_allocator allocator;
};
