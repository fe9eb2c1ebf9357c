/* The C half of a join's probe: the handler of the segment that buffers the probe keys. */
#pragma once

#include "ir/stage/segment.h"
#include "operators/join/table.h"
#include "plan/plan.h"

/* The outcome for a pair or a probe row, which is also the value of a mark. */
typedef enum MatchState { MATCH_NONE, MATCH_FOUND, MATCH_UNKNOWN } MatchState;

/* Whether a probe row without a match is paired with a build row of NULLs. */
static inline bool join_keeps_unmatched_rows(JoinKind kind) {
    return kind == JOIN_LEFT || kind == JOIN_FULL || kind == JOIN_SINGLE;
}

/* What a morsel of a spilled join is probed against. One partition may take several tables. */
typedef struct PartitionInput {
    const JoinTable *table;
    bool is_first_table, is_last_table;
    /* A MatchState for each row: from the earlier tables, and for the later ones, if any. */
    uint8_t *previous_states, *states;
} PartitionInput;

/* What the generated code tells the handler. */
typedef struct ProbeSite {
    const Join *join;
    const JoinTable *table;
    int64_t *key_offsets; /* in the frame, of an array for each word of the key; 0 for zeros */
    int key_word_count;
    int64_t band_offsets[2];  /* likewise for each bound of a band */
    int condition_pass;       /* -1 if there is none */
    int64_t condition_states; /* the offset of a MatchState byte for each pair, which it stores */
    int output_pass;
} ProbeSite;

SegmentHandler join_probe_rows;

/* For a PLAN_KEY_FILTER. */
typedef struct KeyFilterSite {
    const RankedBitmap *bitmap;
    int64_t key_offset;
    int output_pass;
} KeyFilterSite;

SegmentHandler key_filter_select_rows;
