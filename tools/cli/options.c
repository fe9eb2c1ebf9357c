#include "options.h"

#include "failure.h"
#include "output/job.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Runs Spark SQL as native code.\n"
    "\n"
    "Usage: wholestage [OPTIONS] \"SQL\"\n"
    "       wholestage [OPTIONS] -f FILE     a script; - is standard input\n"
    "       wholestage [OPTIONS]             a prompt, on a terminal\n"
    "       wholestage bench [OPTIONS] \"SQL\"\n"
    "\n"
    "Output:\n"
    "  --format FORMAT     table, csv, jsonl, unsaferow, arrow or parquet; by default that\n"
    "                      of -o's extension, or else table on a terminal and csv elsewhere\n"
    "  -o, --output PATH   write a file, which appears whole or not at all\n"
    "  --overwrite         replace PATH if it exists\n"
    "  --parts N           make PATH a directory of N files, written in parallel\n"
    "  --part K            write only part K, from 0 to N - 1\n"
    "  --partition-by COLUMNS\n"
    "                      make PATH a tree of column=value directories\n"
    "  --codec CODEC       parquet: snappy (default), zstd, gzip, lz4 or none\n"
    "                      arrow: none (default), zstd or lz4\n"
    "                      csv, jsonl: none (default), gzip or zstd; or end PATH in .gz or .zst\n"
    "  --row-group-size N  the maximum rows in a Parquet row group (default 1048576)\n"
    "  --max-rows N        the rows that a table shows (default 20, or on a terminal a LIMIT's)\n"
    "\n"
    "Query:\n"
    "  -f, --file FILE     read the statements from FILE\n"
    "  --param NAME=VALUE  the value of :NAME\n"
    "  --conf KEY=VALUE    a setting, such as spark.sql.ansi.enabled=false\n"
    "  --threads N         how many threads to use (default: all cores)\n"
    "  --seed N            the seed for random functions that have none\n"
    "  --now TIMESTAMP     the time for current_timestamp() and related functions\n"
    "  --schema COLUMNS    the columns of unsaferow.`path`, such as 'id bigint, name string'\n"
    "\n"
    "Bench:\n"
    "  --json              print the measurements as JSON\n"
    "  --sink SINK         what is written to memory: columns (default), rows, csv or jsonl\n"
    "  --trace FILE        write a trace of one cold run, which Perfetto opens\n"
    "\n"
    "  -h, --help          show this text\n"
    "  --version           show the version\n"
    "\n"
    "Examples:\n"
    "  wholestage \"SELECT id, id * 2 + 1 AS odd FROM range(10)\"\n"
    "  wholestage -o ids.parquet --param n=1000000 \"SELECT id, uuid() AS key FROM range(:n)\"\n"
    "  wholestage \"SELECT count(*) FROM parquet.\\`ids.parquet\\`\"\n"
    "  wholestage \"SHOW FUNCTIONS\"\n";

enum {
    OPERAND = 1,
    FORMAT = UCHAR_MAX + 1,
    OVERWRITE,
    PARTS,
    PART,
    PARTITION_BY,
    CODEC,
    ROW_GROUP_SIZE,
    MAX_ROWS,
    PARAM,
    CONF,
    THREADS,
    SEED,
    NOW,
    SCHEMA,
    JSON,
    SINK,
    TRACE,
    VERSION,
};

static const struct option long_options[] = {
    {"file", required_argument, nullptr, 'f'},
    {"output", required_argument, nullptr, 'o'},
    {"format", required_argument, nullptr, FORMAT},
    {"overwrite", no_argument, nullptr, OVERWRITE},
    {"parts", required_argument, nullptr, PARTS},
    {"part", required_argument, nullptr, PART},
    {"partition-by", required_argument, nullptr, PARTITION_BY},
    {"codec", required_argument, nullptr, CODEC},
    {"row-group-size", required_argument, nullptr, ROW_GROUP_SIZE},
    {"max-rows", required_argument, nullptr, MAX_ROWS},
    {"param", required_argument, nullptr, PARAM},
    {"conf", required_argument, nullptr, CONF},
    {"threads", required_argument, nullptr, THREADS},
    {"seed", required_argument, nullptr, SEED},
    {"now", required_argument, nullptr, NOW},
    {"schema", required_argument, nullptr, SCHEMA},
    {"json", no_argument, nullptr, JSON},
    {"sink", required_argument, nullptr, SINK},
    {"trace", required_argument, nullptr, TRACE},
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, VERSION},
    {},
};

static int parse_number(const char *name, const char *text, int min, int max) {
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || *end || number < min || number > max)
        exit_with_usage_error("%s takes a whole number from %d to %d, not '%s'", name, min, max,
                              text);
    return (int)number;
}

static ws_format parse_sink(const char *name) {
    static const char *const names[] = {
        [WS_COLUMNS] = "columns", [WS_ROWS] = "rows", [WS_CSV] = "csv", [WS_JSONL] = "jsonl"};
    for (ws_format sink = WS_COLUMNS; sink <= WS_JSONL; sink++)
        if (strcmp(name, names[sink]) == 0)
            return sink;
    exit_with_usage_error("--sink takes columns, rows, csv or jsonl, not '%s'", name);
}

static void add_assignment(Assignments *list, const char *key, size_t key_size, const char *value) {
    list->items =
        check_allocation(reallocarray(list->items, (size_t)list->count + 1, sizeof(Assignment)));
    list->items[list->count++] = (Assignment){check_allocation(strndup(key, key_size)), value};
}

static void parse_assignment(Assignments *list, const char *name, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        exit_with_usage_error("%s takes NAME=VALUE, not '%s'", name, text);
    add_assignment(list, text, (size_t)(equals - text), equals + 1);
}

static void add_setting(Options *options, const char *key, const char *value) {
    add_assignment(&options->settings, key, strlen(key), value);
}

static void parse_partition_columns(Options *options, const char *text) {
    free(options->partition_text);
    char *rest = options->partition_text = check_allocation(strdup(text));
    options->output.partition_columns = options->partition_columns = check_allocation(
        reallocarray((void *)options->partition_columns, strlen(text) + 1, sizeof(char *)));
    int count = 0;
    for (const char *name; (name = strsep(&rest, ","));)
        options->partition_columns[count++] = name + strspn(name, " ");
    options->output.partition_column_count = count;
}

static void add_operand(Options *options, const char *text) {
    if (options->sql)
        exit_with_usage_error("unexpected argument '%s': put the whole query in quotes", text);
    if (!options->bench && strcmp(text, "bench") == 0)
        options->bench = true;
    else
        options->sql = text;
}

static void apply_option(Options *options, int option, const char *value) {
    switch (option) {
    case OPERAND:
        add_operand(options, value);
        break;
    case 'f':
        if (options->sql_path)
            exit_with_usage_error("-f may be given only once");
        options->sql_path = value;
        break;
    case 'o':
        options->output.path = strcmp(value, "-") == 0 ? nullptr : value;
        break;
    case FORMAT:
        options->output.format = value;
        if (!format_find_by_name(value))
            exit_with_usage_error("--format takes table, csv, jsonl, unsaferow, arrow or parquet, "
                                  "not '%s'",
                                  value);
        break;
    case OVERWRITE:
        options->output.mode = SAVE_OVERWRITE;
        break;
    case PARTS:
        options->output.part_count = parse_number("--parts", value, 1, MAX_PART_COUNT);
        break;
    case PART:
        options->output.writes_one_part = true;
        options->output.part = parse_number("--part", value, 0, MAX_PART_COUNT - 1);
        break;
    case PARTITION_BY:
        parse_partition_columns(options, value);
        break;
    case CODEC:
        options->codec = value;
        break;
    case ROW_GROUP_SIZE:
        parse_number("--row-group-size", value, 1, INT_MAX);
        options->row_group_size = value;
        break;
    case MAX_ROWS:
        options->max_rows = parse_number("--max-rows", value, 0, INT_MAX);
        break;
    case PARAM:
        parse_assignment(&options->parameters, "--param", value);
        break;
    case CONF:
        parse_assignment(&options->settings, "--conf", value);
        break;
    case THREADS:
        add_setting(options, "wholestage.threads", value);
        break;
    case SEED:
        add_setting(options, "wholestage.seed", value);
        break;
    case NOW:
        add_setting(options, "wholestage.now", value);
        break;
    case SCHEMA:
        options->row_schema = value;
        break;
    case JSON:
        options->json = true;
        break;
    case SINK:
        options->sink = parse_sink(value);
        break;
    case TRACE:
        options->trace_path = value;
        break;
    case 'h':
        fputs(help, stdout);
        exit(EXIT_SUCCESS);
    default:
        printf("wholestage %s\n", ws_version());
        exit(EXIT_SUCCESS);
    }
}

/* SQL may open with a comment, which getopt would take for an option. */
static bool is_commented_sql(const char *argument) {
    return strncmp(argument, "--", 2) == 0 && strcspn(argument, " \n") < strcspn(argument, "=");
}

static void read_arguments(Options *options, int argc, char **argv) {
    opterr = 0;
    while (optind < argc) {
        const char *argument = argv[optind];
        if (is_commented_sql(argument)) {
            add_operand(options, argv[optind++]);
            continue;
        }
        int option = getopt_long(argc, argv, "-:f:o:h", long_options, nullptr);
        if (option == -1)
            break;
        if (option == '?')
            exit_with_usage_error("unknown option '%s'", argument);
        if (option == ':')
            exit_with_usage_error("%s needs a value", argument);
        apply_option(options, option, optarg);
    }
    while (optind < argc)
        add_operand(options, argv[optind++]);
}

static void check_query(const Options *options) {
    const OutputRequest *output = &options->output;
    if (options->sql && options->sql_path)
        exit_with_usage_error("give either a query or -f FILE, not both");
    bool may_prompt = isatty(STDIN_FILENO) && !options->bench && !output->path;
    if (!options->sql && !options->sql_path && !may_prompt)
        exit_with_usage_error("give a query, or -f FILE, or -f - for standard input");
    if (!options->bench && (options->json || options->sink != WS_COLUMNS || options->trace_path))
        exit_with_usage_error(
            "--json, --sink and --trace belong to wholestage bench; see --format");
    if (options->bench && (output->path || output->format || output->part_count))
        exit_with_usage_error("bench writes to memory only; see --sink");
}

static void check_parts(const OutputRequest *output) {
    if (output->writes_one_part && !output->part_count)
        exit_with_usage_error("--part needs --parts N, the number of parts in all");
    if (output->writes_one_part && output->part >= output->part_count)
        exit_with_usage_error("--part counts from 0, so the last of %d parts is %d",
                              output->part_count, output->part_count - 1);
    if (output->part_count && !output->writes_one_part && !output->path)
        exit_with_usage_error("--parts needs -o DIRECTORY");
    if (output->partition_column_count && (!output->path || output->part_count))
        exit_with_usage_error("--partition-by needs -o DIRECTORY, and excludes --parts");
}

static void resolve_format(Options *options) {
    OutputRequest *output = &options->output;
    bool to_terminal = !output->path && isatty(STDOUT_FILENO);
    if (!output->format && to_terminal)
        output->format = "table";
    int count = 0;
    if (options->codec)
        options->writer_options[count++] = (ws_option){"compression", options->codec};
    if (options->row_group_size)
        options->writer_options[count++] = (ws_option){"rowGroupRows", options->row_group_size};
    output->option_count = count;
    ws_error error;
    if (file_options_resolve(output, &options->files, &error) != WS_OK)
        exit_with_usage_error("%s", error.message);
    const Format *format = options->files.format;
    const TextCodec *codec = options->files.text_codec;
    if (to_terminal && (!format->is_text || codec))
        exit_with_usage_error("%s is not for a terminal: use -o PATH or a pipe",
                              codec ? codec->name : format->name);
    if (options->row_group_size && format->kind != FILE_PARQUET)
        exit_with_usage_error("--row-group-size is for parquet, not %s", format->name);
    if (options->max_rows != DEFAULT_MAX_ROWS && format->kind != FILE_TABLE)
        exit_with_usage_error("--max-rows is for --format table, not %s", format->name);
}

void options_parse(Options *options, int argc, char **argv) {
    *options = (Options){.output.options = options->writer_options, .max_rows = DEFAULT_MAX_ROWS};
    read_arguments(options, argc, argv);
    check_query(options);
    check_parts(&options->output);
    resolve_format(options);
}

static void free_assignments(Assignments *list) {
    for (int i = 0; i < list->count; i++)
        free(list->items[i].key);
    free(list->items);
}

void options_free(Options *options) {
    free_assignments(&options->settings);
    free_assignments(&options->parameters);
    free(options->partition_text);
    free((void *)options->partition_columns);
}
