/* product, which Spark has only for DataFrames. */
#include "functions/aggregate/aggregate.h"

typedef struct Product {
    double value;
    int64_t factor_count;
} Product;

static void multiply(Product *product, Product factor) {
    if (factor.factor_count)
        product->value = product->factor_count ? product->value * factor.value : factor.value;
    product->factor_count += factor.factor_count;
}

static void update_product(const Accumulation *, void *state, const Value *args) {
    multiply(state, (Product){args->real, 1});
}

static void merge_products(const Accumulation *, void *state, void *other) {
    multiply(state, *(const Product *)other);
}

static Value finish_product(const Accumulation *, const void *state, int64_t) {
    const Product *product = state;
    return product->factor_count ? value_real(product->value) : value_null();
}

static const Aggregate product_aggregate = {.words = 2,
                                            .update = update_product,
                                            .merge = merge_products,
                                            .finish = finish_product,
                                            .has_copyable_state = true};

const Function product_functions[] = {
    {"#product", "double -> double", .aggregate = &product_aggregate},
    {},
};
