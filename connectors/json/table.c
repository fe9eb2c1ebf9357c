/* Opens JSON files as a table: cuts them into splits, and finds the schema. */
#include "json/json.h"

#include "errors.h"

#include <dlfcn.h>

/* dlopen finds the module through the program's RUNPATH. */
static const JsonModule *load_module(ws_error *error) {
    void *library = dlopen("wholestage-json.so", RTLD_LAZY);
    const JsonModule *module = library ? dlsym(library, JSON_MODULE_SYMBOL) : nullptr;
    if (!module)
        fail(
            error, "DATA_SOURCE_NOT_FOUND",
            "JSON files need simdjson 4.6. Install it (from conda-forge: micromamba install "
            "simdjson), then build wholestage again with -DCMAKE_PREFIX_PATH=DIRECTORY. The loader "
            "said: %s",
            dlerror());
    return module;
}

/* read_files() reads a file as one document if its first line is an incomplete array or object. */
static ws_status detect_multiline(const TextTable *table, TextSplit split, JsonLayout *layout,
                                  ws_error *error) {
    JsonReader reader;
    ws_status status = json_reader_open(&reader, split, &table->options, *layout, nullptr, error);
    if (status == WS_OK)
        status = json_reader_next(&reader, error);
    if (status == WS_OK && !reader.is_at_end && !reader.row) {
        ws_bytes line = trim_spaces(reader.record);
        layout->is_multiline =
            line.data[0] == '[' || (line.data[0] == '{' && line.data[line.size - 1] != '}');
    }
    json_reader_close(&reader);
    return status;
}

ws_status json_open_table(const FileSource *source, ws_table *result, ws_error *error) {
    const JsonModule *module = load_module(error);
    if (!module)
        return error->status;
    TRY(text_table_create(source, FORMAT_JSON, result, error));
    TextTable *table = result->state;
    JsonLayout *layouts = table->file_states =
        calloc((size_t)table->file_count + 1, sizeof *layouts);
    if (!layouts)
        return fail_out_of_memory(error);
    for (int i = 0; i < table->file_count; i++) {
        TextSplit whole = {&table->files[i], table->files[i].text_start, END_OF_FILE};
        layouts[i] = (JsonLayout){module, table->options.is_multiline};
        if (table->options.is_strict && !layouts[i].is_multiline)
            TRY(detect_multiline(table, whole, &layouts[i], error));
        TRY(layouts[i].is_multiline
                ? text_table_add_split(table, whole, error)
                : text_table_split_lines(table, whole.file, whole.start, error));
    }
    if (!table->schema)
        TRY(json_infer_schema(table, error));
    result->open_split = json_open_split;
    return text_table_finish(source, result, error);
}
