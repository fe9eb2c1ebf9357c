/* The names for which an unknown function is UNSUPPORTED_FEATURE, not UNRESOLVED_ROUTINE. */
#include "binder/unsupported.h"

#include "base/common.h"

#include <strings.h>

/* scripts/document-functions copies this list into the manual. */
// clang-format off
static const char *const unsupported_names[] = {
    "aes_decrypt", "aes_encrypt", "approx_top_k", "approx_top_k_accumulate", "approx_top_k_combine",
    "approx_top_k_estimate", "bitmap_and_agg", "bitmap_bit_position", "bitmap_bucket_number",
    "bitmap_construct_agg", "bitmap_count", "bitmap_or_agg", "collate", "collation", "collations",
    "current_time", "from_avro", "from_protobuf", "from_xml", "hll_sketch_agg",
    "hll_sketch_estimate", "hll_union", "hll_union_agg", "input_file_block_length",
    "input_file_block_start", "is_variant_null", "java_method",
    "kll_merge_agg_bigint", "kll_merge_agg_double", "kll_merge_agg_float", "kll_sketch_agg_bigint",
    "kll_sketch_agg_double", "kll_sketch_agg_float", "kll_sketch_get_n_bigint",
    "kll_sketch_get_n_double", "kll_sketch_get_n_float", "kll_sketch_get_quantile_bigint",
    "kll_sketch_get_quantile_double", "kll_sketch_get_quantile_float", "kll_sketch_get_rank_bigint",
    "kll_sketch_get_rank_double", "kll_sketch_get_rank_float", "kll_sketch_merge_bigint",
    "kll_sketch_merge_double", "kll_sketch_merge_float", "kll_sketch_to_string_bigint",
    "kll_sketch_to_string_double", "kll_sketch_to_string_float", "make_time", "parse_json",
    "python_worker_logs", "reflect", "schema_of_avro", "schema_of_variant", "schema_of_variant_agg",
    "schema_of_xml", "sentences", "session_window", "sql_keywords", "st_asbinary", "st_geogfromwkb",
    "st_geomfromwkb", "st_setsrid", "st_srid", "theta_difference", "theta_intersection",
    "theta_intersection_agg", "theta_sketch_agg", "theta_sketch_estimate", "theta_union",
    "theta_union_agg", "time", "time_diff", "time_trunc", "to_avro", "to_protobuf", "to_time",
    "to_variant_object", "to_xml", "try_aes_decrypt", "try_parse_json", "try_reflect",
    "try_to_time", "try_variant_get", "variant_explode", "variant_explode_outer", "variant_get",
    "xpath", "xpath_boolean", "xpath_double", "xpath_float", "xpath_int", "xpath_long",
    "xpath_number", "xpath_short", "xpath_string",
};
// clang-format on

bool is_unsupported_function(const char *name) {
    for (int i = 0; i < COUNT_OF(unsupported_names); i++)
        if (strcasecmp(name, unsupported_names[i]) == 0)
            return true;
    return false;
}
