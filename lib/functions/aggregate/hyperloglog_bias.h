/* The empirical constants of HyperLogLog++, from the appendix of Heule, Nunkesser and Hall,
 * "HyperLogLog in Practice" (EDBT 2013). */
#pragma once

enum { MIN_BIAS_PRECISION = 4, MAX_BIAS_PRECISION = 18 };

typedef struct BiasTable {
    double linear_counting_threshold;
    int count;
    const double *estimates, *biases; /* raw estimates, and the mean bias of each */
} BiasTable;

/* One for each precision. */
extern const BiasTable hyperloglog_bias_tables[];
