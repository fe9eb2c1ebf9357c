/* A stdio stream that compresses into another. */
#pragma once

#include <stdio.h>

typedef enum Compression { COMPRESSION_GZIP, COMPRESSION_ZSTD } Compression;

/* Returns NULL when out of memory. fclose ends the compressed data and leaves `out` open. */
FILE *compression_open_stream(Compression compression, FILE *out);
