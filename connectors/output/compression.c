#include "output/compression.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { BUFFER_BYTES = 128 * 1024, GZIP_HEADER_FLAG = 16, GZIP_MEMORY_LEVEL = 8 };

typedef struct Compressor {
    FILE *out;
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    unsigned char buffer[BUFFER_BYTES];
} Compressor;

static bool write_buffer(Compressor *compressor, size_t size) {
    return fwrite(compressor->buffer, 1, size, compressor->out) == size;
}

static bool compress_gzip(Compressor *compressor, const char *data, size_t size, bool is_end) {
    z_stream *gzip = &compressor->gzip;
    gzip->next_in = (const Bytef *)data;
    do {
        if (gzip->avail_in == 0) {
            gzip->avail_in = size < UINT_MAX ? (uInt)size : UINT_MAX;
            size -= gzip->avail_in;
        }
        gzip->next_out = compressor->buffer;
        gzip->avail_out = BUFFER_BYTES;
        deflate(gzip, is_end ? Z_FINISH : Z_NO_FLUSH);
        if (!write_buffer(compressor, BUFFER_BYTES - gzip->avail_out))
            return false;
    } while (gzip->avail_out == 0 || size > 0);
    return true;
}

static bool compress_zstd(Compressor *compressor, const char *data, size_t size, bool is_end) {
    ZSTD_inBuffer input = {data, size, 0};
    for (;;) {
        ZSTD_outBuffer output = {compressor->buffer, BUFFER_BYTES, 0};
        size_t unflushed = ZSTD_compressStream2(compressor->zstd, &output, &input,
                                                is_end ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unflushed)) {
            errno = ENOMEM;
            return false;
        }
        if (!write_buffer(compressor, output.pos))
            return false;
        if (is_end ? unflushed == 0 : input.pos == size)
            return true;
    }
}

static bool compress_bytes(Compressor *compressor, const char *data, size_t size, bool is_end) {
    return (compressor->zstd ? compress_zstd : compress_gzip)(compressor, data, size, is_end);
}

static void free_compressor(Compressor *compressor) {
    ZSTD_freeCCtx(compressor->zstd);
    deflateEnd(&compressor->gzip);
    free(compressor);
}

static ssize_t write_stream(void *compressor, const char *data, size_t size) {
    return compress_bytes(compressor, data, size, false) ? (ssize_t)size : 0;
}

static int close_stream(void *compressor) {
    bool succeeded = compress_bytes(compressor, nullptr, 0, true);
    free_compressor(compressor);
    return succeeded ? 0 : EOF;
}

static bool start_codec(Compressor *compressor, Compression compression) {
    if (compression == COMPRESSION_GZIP)
        return deflateInit2(&compressor->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                            MAX_WBITS + GZIP_HEADER_FLAG, GZIP_MEMORY_LEVEL,
                            Z_DEFAULT_STRATEGY) == Z_OK;
    compressor->zstd = ZSTD_createCCtx();
    return compressor->zstd &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1));
}

FILE *compression_open_stream(Compression compression, FILE *out) {
    Compressor *compressor = calloc(1, sizeof *compressor);
    if (!compressor)
        return nullptr;
    compressor->out = out;
    cookie_io_functions_t functions = {.write = write_stream, .close = close_stream};
    FILE *stream =
        start_codec(compressor, compression) ? fopencookie(compressor, "w", functions) : nullptr;
    if (!stream)
        free_compressor(compressor);
    return stream;
}
