/* Picks the candidate with the least Damerau-Levenshtein distance, ignoring letter case. */
#include "binder/suggest.h"

#include "sql/lexer.h"

enum { COMPARED_LENGTH = 48 };

static bool are_letters_equal(char a, char b) {
    return lower_case(a) == lower_case(b);
}

/* How many letters must be added, dropped, changed or swapped with their neighbours. */
static int compute_edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, COMPARED_LENGTH), columns = (int)strnlen(b, COMPARED_LENGTH);
    int64_t cost[COMPARED_LENGTH + 1][COMPARED_LENGTH + 1];
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = min64(min64(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !are_letters_equal(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && are_letters_equal(a[i - 1], b[j - 2]) &&
                are_letters_equal(a[i - 2], b[j - 1]))
                cost[i][j] = min64(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return (int)cost[rows][columns];
}

void suggestion_consider(Suggestion *suggestion, const char *name) {
    int distance = compute_edit_distance(suggestion->expected, name);
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(Context *cx, const Suggestion *suggestion, const char *otherwise) {
    int max_distance = ((int)strnlen(suggestion->expected, COMPARED_LENGTH) + 2) / 3;
    if (!suggestion->best || suggestion->distance > max_distance)
        return otherwise;
    return context_format(cx, " Did you mean `%.200s`?", suggestion->best);
}
