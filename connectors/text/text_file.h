/* Reads a text file as chunks of UTF-8, decompressing and transcoding it on the way. Offsets count
 * the bytes of that decoded text. */
#pragma once

#include "text/bytes.h"

#include <iconv.h>
#include <time.h>
#include <zlib.h>
#include <zstd.h>

/* The readable bytes that follow a chunk. */
enum { CHUNK_PADDING = 128 };

constexpr int64_t END_OF_FILE = INT64_MAX;

typedef enum TextCodec { CODEC_NONE, CODEC_GZIP, CODEC_ZSTD } TextCodec;

typedef struct TextFile {
    const char *path;
    int64_t size; /* on disk */
    struct timespec modification_time;
    TextCodec codec;
    const char *encoding; /* NULL for UTF-8 */
    int64_t text_start;   /* after a byte order mark */
} TextFile;

/* Whole records of one file. */
typedef struct TextSplit {
    const TextFile *file;
    int64_t start, end;
} TextSplit;

/* With a NULL `encoding`, a byte order mark selects one. Both strings must outlive `file`. */
ws_status text_file_inspect(const char *path, const char *encoding, TextFile *file,
                            ws_error *error);

/* Whether reading can start in the middle of it at no cost. */
static inline bool text_file_is_seekable(const TextFile *file) {
    return file->codec == CODEC_NONE && !file->encoding;
}

/* Fails with FAILED_READ_FILE, and a message that starts with the path and the line of `offset`. */
[[gnu::format(printf, 4, 5)]]
ws_status text_file_fail(const TextFile *file, int64_t offset, ws_error *error, const char *format,
                         ...);

typedef struct TextReader {
    TextSplit split;
    const ws_allocator *allocator;

    uint8_t *data; /* the chunk */
    int64_t size, capacity;
    int64_t offset;     /* of the chunk in the file */
    bool is_last;       /* the chunk reaches the end of the split */
    bool is_valid_utf8; /* the chunk is, but for an incomplete last character */
    uint8_t *scratch;   /* as large as the chunk, for the caller */

    int descriptor;
    gzFile gzip;
    ZSTD_DStream *zstd;
    ZSTD_inBuffer compressed; /* input that `zstd` has not consumed */
    bool is_in_frame;         /* `zstd` expects more input */
    iconv_t decoder;
    char *encoded; /* input that `decoder` has not consumed */
    size_t encoded_size;
} TextReader;

/* Reads the first chunk. The caller closes the reader, even on failure. */
ws_status text_reader_open(TextReader *reader, TextSplit split, const ws_allocator *allocator,
                           ws_error *error);

/* Drops the first `consumed_size` bytes of the chunk and reads more. The chunk grows if little is
 * consumed. */
ws_status text_reader_advance(TextReader *reader, int64_t consumed_size, ws_error *error);

/* Also accepts a zeroed reader. */
void text_reader_close(TextReader *reader);

/* The offset in the file of a byte of the chunk. */
static inline int64_t text_reader_locate(const TextReader *reader, const uint8_t *byte) {
    return reader->offset + (byte - reader->data);
}

/* The first LF or CR from `start` on, or `end`. */
const uint8_t *find_line_end(const uint8_t *start, const uint8_t *end);
