#include "text/text_file.h"

#include "errors.h"
#include "wholestage/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    INITIAL_CHUNK_SIZE = 256 << 10, /* stays in the L2 cache between read() and parsing */
    MAX_CHUNK_SIZE = 512 << 20,
    ENCODED_BUFFER_SIZE = 64 << 10,
    MAX_CHARACTER_SIZE = 8,
};

typedef struct Signature {
    const char *bytes;
    size_t size;
    const char *name;
} Signature;

static const Signature byte_order_marks[] = {{"\xFF\xFE\0\0", 4, "UTF-32LE"},
                                             {"\0\0\xFE\xFF", 4, "UTF-32BE"},
                                             {"\xFF\xFE", 2, "UTF-16LE"},
                                             {"\xFE\xFF", 2, "UTF-16BE"},
                                             {}};

static const Signature zstd_signatures[] = {{"\x28\xB5\x2F\xFD", 4, "Zstandard"}, {}};

static const Signature binary_formats[] = {{"PK\3\4", 4, "a ZIP archive or an Excel workbook"},
                                           {"\xD0\xCF\x11\xE0", 4, "an Excel workbook"},
                                           {"PAR1\x15", 5, "a Parquet file"},
                                           {"ARROW1\0", 7, "an Arrow file"},

                                           {"\xFD\x37zXZ", 5, "compressed with xz"},
                                           {"BZh91AY&SY", 10, "compressed with bzip2"},
                                           {}};

static const char *match_signature(const Signature *signature, const void *data, int64_t size) {
    for (; signature->name; signature++)
        if (size >= (int64_t)signature->size &&
            memcmp(data, signature->bytes, signature->size) == 0)
            break;
    return signature->name;
}

/* Reading */

static ws_status fail_corrupt(const char *path, const char *codec, ws_error *error) {
    return fail(error, "FAILED_READ_FILE", "Cannot read %s: The %s data is truncated or corrupt.",
                path, codec);
}

static ws_status read_zstd(TextReader *reader, void *data, int64_t *size, ws_error *error) {
    const char *path = reader->split.file->path;
    ZSTD_inBuffer *input = &reader->compressed;
    ZSTD_outBuffer output = {data, (size_t)*size};
    while (output.pos < output.size) {
        if (input->pos == input->size) {
            ssize_t read_size = TEMP_FAILURE_RETRY(
                read(reader->descriptor, (void *)input->src, ENCODED_BUFFER_SIZE));
            if (read_size < 0)
                return fail_system(error, "read", path);
            *input = (ZSTD_inBuffer){input->src, (size_t)read_size};
        }
        if (!input->size && !reader->is_in_frame)
            break;
        size_t previous_size = output.pos;
        size_t result = ZSTD_decompressStream(reader->zstd, &output, input);
        reader->is_in_frame = result != 0;
        if (ZSTD_isError(result) ||
            (!input->size && reader->is_in_frame && output.pos == previous_size))
            return fail_corrupt(path, "Zstandard", error);
    }
    *size = (int64_t)output.pos;
    return WS_OK;
}

/* Sets `*size` to 0 at the end. */
static ws_status read_bytes(TextReader *reader, void *output, int64_t *size, ws_error *error) {
    const char *path = reader->split.file->path;
    if (reader->zstd)
        return read_zstd(reader, output, size, error);
    if (!reader->gzip) {
        *size = TEMP_FAILURE_RETRY(read(reader->descriptor, output, (size_t)*size));
        return *size < 0 ? fail_system(error, "read", path) : WS_OK;
    }
    *size = gzread(reader->gzip, output, (unsigned)*size);
    int code;
    gzerror(reader->gzip, &code);
    if (code == Z_OK)
        return WS_OK;
    return code == Z_MEM_ERROR ? fail_out_of_memory(error)
           : code == Z_ERRNO   ? fail_system(error, "read", path)
                               : fail_corrupt(path, "gzip", error);
}

/* As read_bytes, into UTF-8. */
static ws_status read_transcoded(TextReader *reader, uint8_t *output, int64_t *size,
                                 ws_error *error) {
    size_t free_size = (size_t)*size;
    for (int64_t read_size = 1; read_size && free_size == (size_t)*size;) {
        read_size = ENCODED_BUFFER_SIZE - (int64_t)reader->encoded_size;
        TRY(read_bytes(reader, reader->encoded + reader->encoded_size, &read_size, error));
        reader->encoded_size += (size_t)read_size;
        char *input = reader->encoded, *end = (char *)output;
        bool is_stopped =
            iconv(reader->decoder, &input, &reader->encoded_size, &end, &free_size) == (size_t)-1;
        if (is_stopped && (errno == EILSEQ || (errno == EINVAL && !read_size)))
            return fail(error, "FAILED_READ_FILE",
                        "Cannot read %s: The text is not valid %s. Set the option encoding.",
                        reader->split.file->path, reader->split.file->encoding);
        memmove(reader->encoded, input, reader->encoded_size);
    }
    *size -= (int64_t)free_size;
    return WS_OK;
}

static bool is_chunk_valid_utf8(const TextReader *reader) {
    ws_bytes text = {reader->data, reader->size};
    while (!reader->is_last && text.size && text.data[text.size - 1] >= 0x80)
        text.size--;
    return ws_utf8_is_valid(text);
}

static ws_status fill_chunk(TextReader *reader, ws_error *error) {
    while (!reader->is_last && reader->capacity - reader->size >= MAX_CHARACTER_SIZE) {
        int64_t size = reader->capacity - reader->size;
        int64_t remaining = reader->split.end - reader->offset - reader->size;
        size = size < remaining ? size : remaining;
        uint8_t *output = reader->data + reader->size;
        TRY(reader->decoder ? read_transcoded(reader, output, &size, error)
                            : read_bytes(reader, output, &size, error));
        reader->size += size;
        reader->is_last = !size || size == remaining;
    }
    memset(reader->data + reader->size, 0, CHUNK_PADDING);
    reader->is_valid_utf8 = is_chunk_valid_utf8(reader);
    return WS_OK;
}

static ws_status resize_chunk(TextReader *reader, int64_t capacity, ws_error *error) {
    if (!resize_block(reader->allocator, (void *)&reader->data, capacity + CHUNK_PADDING) ||
        !resize_block(reader->allocator, (void *)&reader->scratch, capacity + CHUNK_PADDING))
        return fail_out_of_memory(error);
    reader->capacity = capacity;
    return WS_OK;
}

ws_status text_reader_advance(TextReader *reader, int64_t consumed_size, ws_error *error) {
    reader->offset += consumed_size;
    reader->size -= consumed_size;
    memmove(reader->data, reader->data + consumed_size, (size_t)reader->size);
    if (2 * reader->size > reader->capacity && reader->capacity < MAX_CHUNK_SIZE)
        TRY(resize_chunk(reader, 2 * reader->capacity, error));
    if (reader->capacity - reader->size < MAX_CHARACTER_SIZE)
        return text_file_fail(reader->split.file, reader->offset, error,
                              "The record's size exceeds the maximum of %d MiB.",
                              MAX_CHUNK_SIZE >> 20);
    return fill_chunk(reader, error);
}

static ws_status open_stream(TextReader *reader, ws_error *error) {
    const TextFile *file = reader->split.file;
    struct stat status;
    reader->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return fail_system(error, "read", file->path);
    if (status.st_size != file->size || status.st_mtim.tv_sec != file->modification_time.tv_sec ||
        status.st_mtim.tv_nsec != file->modification_time.tv_nsec)
        return fail(error, "FAILED_READ_FILE",
                    "Cannot read %s: The file has changed since its schema was read. For a view, "
                    "run REFRESH TABLE.",
                    file->path);
    if (file->codec == CODEC_ZSTD) {
        reader->zstd = ZSTD_createDStream();
        if (!reader->zstd ||
            !resize_block(reader->allocator, (void *)&reader->compressed.src, ENCODED_BUFFER_SIZE))
            return fail_out_of_memory(error);
    } else if (file->codec == CODEC_GZIP) {
        reader->gzip = gzdopen(reader->descriptor, "rb");
        if (!reader->gzip)
            return fail_out_of_memory(error);
        gzbuffer(reader->gzip, ENCODED_BUFFER_SIZE);
    }
    if (!file->encoding)
        return WS_OK;
    iconv_t decoder = iconv_open("UTF-8", file->encoding);
    if ((intptr_t)decoder == -1)
        return fail(error, "INVALID_PARAMETER_VALUE.CHARSET", "The encoding '%.100s' is unknown.",
                    file->encoding);
    reader->decoder = decoder;
    return resize_block(reader->allocator, (void *)&reader->encoded, ENCODED_BUFFER_SIZE)
               ? WS_OK
               : fail_out_of_memory(error);
}

ws_status text_reader_open(TextReader *reader, TextSplit split, const ws_allocator *allocator,
                           ws_error *error) {
    *reader = (TextReader){.split = split, .allocator = allocator};
    TRY(open_stream(reader, error));
    TRY(resize_chunk(reader, INITIAL_CHUNK_SIZE, error));
    if (text_file_is_seekable(split.file)) {
        reader->offset = lseek(reader->descriptor, split.start, SEEK_SET);
        if (reader->offset < 0)
            return fail_system(error, "read", split.file->path);
    }
    TRY(fill_chunk(reader, error));
    while (reader->offset < split.start && reader->size) {
        int64_t gap = split.start - reader->offset;
        TRY(text_reader_advance(reader, gap < reader->size ? gap : reader->size, error));
    }
    return WS_OK;
}

void text_reader_close(TextReader *reader) {
    if (reader->gzip)
        gzclose(reader->gzip);
    else if (reader->split.file && reader->descriptor >= 0)
        close(reader->descriptor);
    if (reader->decoder)
        iconv_close(reader->decoder);
    ZSTD_freeDStream(reader->zstd);
    release_block(reader->allocator, (void *)reader->compressed.src);
    release_block(reader->allocator, reader->encoded);
    release_block(reader->allocator, reader->data);
    release_block(reader->allocator, reader->scratch);
    *reader = (TextReader){};
}

const uint8_t *find_line_end(const uint8_t *start, const uint8_t *end) {
    /* In windows, so that text with only one of the two characters is not searched to its end. */
    enum { WINDOW_SIZE = 1024 };
    for (; start < end; start += WINDOW_SIZE) {
        size_t size = end - start < WINDOW_SIZE ? (size_t)(end - start) : WINDOW_SIZE;
        const uint8_t *feed = memchr(start, '\n', size);
        const uint8_t *carriage = memchr(start, '\r', feed ? (size_t)(feed - start) : size);
        if (feed || carriage)
            return carriage ? carriage : feed;
        if (size < WINDOW_SIZE)
            break;
    }
    return end;
}

/* Files */

static ws_status check_extension(const char *path, ws_error *error) {
    static const char *const codecs[] = {".bz2", ".deflate", ".lz4", ".snappy", nullptr};
    const char *extension = strrchr(path, '.');
    for (const char *const *codec = codecs; extension && *codec; codec++)
        if (strcasecmp(extension, *codec) == 0)
            return fail(error, "UNSUPPORTED_FEATURE",
                        "Cannot read %s: %s compression is not supported, only gzip and zstd.",
                        path, *codec);
    return WS_OK;
}

/* Reads up to `*size` decompressed bytes from the start of the file, and updates `*size`. */
static ws_status read_prefix(TextFile *file, uint8_t *prefix, int64_t *size, ws_error *error) {
    TextReader reader = {.split.file = file};

    ws_status status = open_stream(&reader, error);
    if (status == WS_OK)
        status = read_bytes(&reader, prefix, size, error);
    if (status == WS_OK && reader.gzip &&
        gzdirect(reader.gzip)) /* zlib passes other data through */
        file->codec = CODEC_NONE;
    text_reader_close(&reader);
    return status;
}

ws_status text_file_inspect(const char *path, const char *encoding, TextFile *file,
                            ws_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_system(error, "read", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "FAILED_READ_FILE",
                    "Cannot read %s: It is not a regular file, and text is read more than once.",
                    path);
    TRY(check_extension(path, error));
    *file =
        (TextFile){path, status.st_size, .modification_time = status.st_mtim, .codec = CODEC_GZIP};
    uint8_t prefix[16];
    int64_t size = sizeof prefix;
    TRY(read_prefix(file, prefix, &size, error));
    if (file->codec == CODEC_NONE && match_signature(zstd_signatures, prefix, size)) {
        file->codec = CODEC_ZSTD;
        size = sizeof prefix;
        TRY(read_prefix(file, prefix, &size, error));
    }
    const char *format = match_signature(binary_formats, prefix, size);
    if (format)
        return fail(error, "FAILED_READ_FILE", "Cannot read %s as text: It is %s.", path, format);

    /* The mark decides the encoding, and is three bytes once it is decoded. */
    const char *marked_encoding = match_signature(byte_order_marks, prefix, size);
    if (marked_encoding || (size >= 3 && memcmp(prefix, "\xEF\xBB\xBF", 3) == 0)) {
        file->encoding = marked_encoding;
        file->text_start = 3;
    } else if (encoding && strcasecmp(encoding, "UTF-8") != 0) {
        /* Without a mark Java assumes big-endian, and iconv the byte order of the host. */
        file->encoding = strcasecmp(encoding, "UTF-16") == 0   ? "UTF-16BE"
                         : strcasecmp(encoding, "UTF-32") == 0 ? "UTF-32BE"
                                                               : encoding;
    }
    return WS_OK;
}

static ws_status count_lines(TextReader *reader, int64_t end, int64_t *line, ws_error *error) {
    for (uint8_t previous = 0; reader->size && reader->offset < end;) {
        for (int64_t i = 0; i < reader->size && reader->offset + i < end; i++) {
            *line += reader->data[i] == '\r' || (reader->data[i] == '\n' && previous != '\r');
            previous = reader->data[i];
        }
        if (reader->offset + reader->size >= end)
            break;
        TRY(text_reader_advance(reader, reader->size, error));
    }
    return WS_OK;
}

/* A split does not know its first line, so this reads the file again up to `offset`. */
ws_status text_file_fail(const TextFile *file, int64_t offset, ws_error *error, const char *format,
                         ...) {
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    TextReader reader;
    int64_t line = 1;
    if (text_reader_open(&reader, (TextSplit){file, 0, END_OF_FILE}, nullptr, error) == WS_OK &&
        count_lines(&reader, offset, &line, error) == WS_OK)
        fail(error, "FAILED_READ_FILE", "Cannot read %s, line %" PRId64 ": %s", file->path, line,
             message);
    text_reader_close(&reader);
    return error->status;
}
