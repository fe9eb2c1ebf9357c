/* Paths and file URIs. Each function that returns a string allocates it, or returns NULL. */
#pragma once

/* Without "." and "..", and without following symbolic links. */
char *path_make_absolute(const char *path);

/* Such as file:///data/a%20b.parquet, as Spark's input_file_name() gives it. */
char *uri_create(const char *path);

/* The path of file:/a, file:///a or file://localhost/a, which is not decoded, as in Spark. Any
 * other text is returned as it is. */
const char *uri_skip_file_scheme(const char *text);

/* Whether `text` starts with a scheme and an authority, as s3://bucket does. */
bool uri_has_authority(const char *text);

/* Replaces each %XX in place: with that byte, or with that character of Latin-1 in UTF-8. */
void uri_decode(char *text, bool is_latin1);
