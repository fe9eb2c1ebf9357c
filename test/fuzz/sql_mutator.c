/* Changing bytes mostly makes unknown names and syntax errors. Changing whole words gets further.
 */
#include "functions/registry.h"
#include "fuzz/fuzz.h"

#include <ctype.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const char *const operands[] = {"NULL",
                                       "0",
                                       "-1",
                                       "2147483647",
                                       "-2147483648",
                                       "9223372036854775807L",
                                       "-128Y",
                                       "1e308",
                                       "0.5F",
                                       "1e-38BD",
                                       "1e37BD",
                                       "''",
                                       "'é'",
                                       "X'FF'",
                                       "true",
                                       "array()",
                                       "map()",
                                       "struct()",
                                       "array(NULL)",
                                       "map(1, 'a')",
                                       "struct(1 a)",
                                       "DATE'0001-01-01'",
                                       "now()",
                                       "INTERVAL 1 DAY",
                                       "INTERVAL 1 YEAR",
                                       "make_interval(1)",
                                       "x -> x",
                                       "(a, b) -> a",
                                       "*",
                                       "id",
                                       "rand()",
                                       "count(*)",
                                       "max(id)",
                                       "explode(array(1))",
                                       ":p"};

static const char *any_function(unsigned *seed) {
    const char *chosen = nullptr;
    int seen = 0;
    for (const Family *const *family = function_families; *family; family++)
        for (const Function *const *table = (*family)->tables; *table; table++)
            for (const Function *row = *table; row->name; row++)
                if (row->summary && rand_r(seed) % ++seen == 0)
                    chosen = row->name;
    return chosen;
}

static bool is_in_word(uint8_t byte) {
    return isalnum(byte) || byte == '_';
}

/* A name before a parenthesis, or else all up to the end of an argument. */
static Bytes any_fragment(Bytes sql, unsigned *seed, bool *is_function) {
    int64_t start = rand_r(seed) % sql.size;
    while (start > 0 && !strchr("(,", sql.data[start - 1]))
        start--;
    while (start < sql.size && sql.data[start] == ' ')
        start++;
    int64_t end = start;
    while (end < sql.size && is_in_word(sql.data[end]))
        end++;
    *is_function = end < sql.size && sql.data[end] == '(' && rand_r(seed) % 2;
    for (int depth = 0; !*is_function && end < sql.size; end++) {
        if (depth == 0 && strchr(",)", sql.data[end]))
            break;
        depth += (sql.data[end] == '(') - (sql.data[end] == ')');
    }
    return bytes_slice(sql, start, end);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    if (size == 0 || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    Bytes sql = {data, (int64_t)size};
    bool is_function;
    Bytes old = any_fragment(sql, &seed, &is_function);
    Bytes fragment = is_function         ? bytes_of(any_function(&seed))
                     : rand_r(&seed) % 2 ? bytes_of(operands[rand_r(&seed) % COUNT_OF(operands)])
                                         : any_fragment(sql, &seed, &is_function);
    uint8_t copy[200];
    size_t start = (size_t)(old.data - data), rest = size - start - (size_t)old.size;
    size_t length = (size_t)fragment.size;
    if (length > sizeof copy || start + length + rest > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    memcpy(copy, fragment.data, length);
    memmove(data + start + length, old.data + old.size, rest);
    memcpy(data + start, copy, length);
    return start + length + rest;
}
