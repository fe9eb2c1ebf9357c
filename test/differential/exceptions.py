"""Recognizes the differences from Spark that docs/differences.md lists.

Most rules rewrite the query so that Spark avoids its bug, and need Spark's result for that query to
be exactly ours. Some compare both results after a normalization. The others are for queries that
Spark cannot run at all: they name its error, and accept only rows.
"""

import decimal
import re
from collections.abc import Callable
from dataclasses import dataclass

import rewrites
from answer import INEXACT, Answer, agree
from engine import CRASH, FAULTS
from tree import Query, Trait
from unsaferow import type_name

NEGATION = re.compile(r"abs\(|negative\(|\(- ")

# For each of Spark's errors that has no class: its message, and the classes that we give it.
CLASSLESS_ERRORS = {
    r"[Oo]verflow|(not in|out of) range|ArithmeticException: rounded|input is infinite or NaN": {
        "ARITHMETIC_OVERFLOW",
        "DATETIME_OVERFLOW",
        "INTERVAL_ARITHMETIC_OVERFLOW",
    },
    r"Illegal sequence boundaries|NegativeArraySizeException": {"INVALID_PARAMETER_VALUE"},
    r"key array and value array": {"_LEGACY_ERROR_TEMP_2128"},
    r"Rounding necessary": {"NUMERIC_VALUE_OUT_OF_RANGE"},
    r"(?i)base64|Last unit does not have|Input byte": {"CONVERSION_INVALID_INPUT"},
    r"^\w != |Format specifier|Conversion = ": {"INVALID_FORMAT"},
}
# The refusals that the generator can meet: what the query contains, and our message.
REFUSALS = {
    r"to_json\(": r"^to_json does not support maps with binary or nested keys",
    r"format_string\(|printf\(": r"^'%.*' is not supported for (binary|array|map|struct|interval)",
}


@dataclass(frozen=True)
class Mismatch:
    query: Query
    ours: Answer
    spark: Answer
    ask_spark: Callable[[Query], Answer]

    @property
    def sql(self) -> str:
        return str(self.query.tree)

    @property
    def has_error(self) -> bool:
        return self.ours.error is not None or self.spark.error is not None

    def is_resolved_by(self, rewrite: Callable[[Query], list[Query]]) -> bool:
        answers = map(self.ask_spark, rewrite(self.query))
        return any(matches_spark(self.ours, answer, self.query) for answer in answers)

    def is_equal_after(self, normalize: Callable[[str], str]) -> bool:
        """Whether both have rows of the same types, with the same normalized text."""
        answers = (self.ours, self.spark)
        our_types, spark_types = ([*map(type_name, answer.types)] for answer in answers)
        our_rows, spark_rows = ([*map(normalize, answer.texts())] for answer in answers)
        if self.query.tree.has(Trait.UNORDERED):
            our_rows, spark_rows = sorted(our_rows), sorted(spark_rows)
        return not self.has_error and (our_types, our_rows) == (spark_types, spark_rows)

    def is_only_spark_failing(self, message: str, sql: str) -> bool:
        """Whether we have rows, and Spark's message and the query match these patterns."""
        is_matched = re.search(message, self.spark.message) and re.search(sql, self.sql)
        return bool(is_matched) and self.ours.error is None


Rule = Callable[[Mismatch], bool]


def matches_spark(ours: Answer, spark: Answer, query: Query) -> bool:
    if spark.error == "":
        return any(
            ours.error in classes and re.search(message, spark.message)
            for message, classes in CLASSLESS_ERRORS.items()
        )
    return ours.error not in FAULTS and agree(ours, spark, query.tree, INEXACT)


def _is_listed_refusal(mismatch: Mismatch) -> bool:
    return mismatch.ours.error == "UNSUPPORTED_FEATURE" and any(
        re.search(sql, mismatch.sql) and re.search(message, mismatch.ours.message)
        for sql, message in REFUSALS.items()
    )


def _has_stale_interval(mismatch: Mismatch) -> bool:
    has_interval = re.search(r"interval(?! )", "|".join(map(type_name, mismatch.ours.types)))
    has_null = any("NULL" in row for row in mismatch.ours.texts())
    return bool(has_interval) and has_null and mismatch.is_equal_after(str)


def _has_unsigned_zero_key(mismatch: Mismatch) -> bool:
    def drop_signs(row: str) -> str:
        return re.sub(r"-0(?=(, [^][]*)?\] -> )", "0", row)

    rows = mismatch.ours.texts()
    return rows != [*map(drop_signs, rows)] and mismatch.is_equal_after(drop_signs)


def _has_rounded_negation(mismatch: Mismatch) -> bool:
    context = decimal.Context(prec=34, rounding=decimal.ROUND_HALF_EVEN)

    def round_digits(row: str) -> str:
        return re.sub(r"[\d.]{35,}", lambda n: str(context.normalize(decimal.Decimal(n[0]))), row)

    if mismatch.is_only_spark_failing(r"half up from -?1[0.]{33,34}[E ]", NEGATION.pattern):
        return any(re.search(r"[9.]{35}", row) for row in mismatch.ours.texts())
    return bool(NEGATION.search(mismatch.sql)) and mismatch.is_equal_after(round_digits)


def _is_internal_error(answer: Answer) -> bool:
    return (
        answer.error == CRASH
        or (answer.error or "").startswith("PLAN_VALIDATION_FAILED")
        or answer.message.startswith("[INTERNAL_ERROR")
        or bool(re.match(r"key not found: \w+#\d+", answer.message))
    )


def _has_only_internal_errors(mismatch: Mismatch) -> bool:
    """Spark has no result to compare with, even without its optimizer."""
    if mismatch.ours.error is not None or not _is_internal_error(mismatch.spark):
        return False
    answers = map(mismatch.ask_spark, rewrites.disable_optimizer(mismatch.query))
    return all(map(_is_internal_error, answers))


def _has_stack_nullability_error(mismatch: Mismatch) -> bool:
    names_one_type_twice = r'type: (".*") \(\d+\) <> \1'
    return mismatch.is_only_spark_failing("STACK_COLUMN_DIFF_TYPES", r"stack\(") and bool(
        re.search(names_one_type_twice, mismatch.spark.message.replace(" NOT NULL", ""))
    )


def _create_null_rule(message: str, sql: str) -> Rule:
    """For a query that only Spark rejects, and whose result here must have a NULL."""
    return lambda mismatch: (
        mismatch.is_only_spark_failing(message, sql)
        and any("NULL" in row for row in mismatch.ours.texts())
    )


def _create_rewrite_rule(rewrite: Callable[[Query], list[Query]]) -> Rule:
    return lambda mismatch: mismatch.is_resolved_by(rewrite)


OPTIMIZER_ERROR = "Spark's optimizer changes an error"
STALE_INTERVAL = "Spark leaves stale bytes under a NULL calendar interval"
INTERNAL_ERROR = "Spark crashes, has an internal error or fails its own plan validation"

RULES: dict[str, Rule] = {
    "a documented refusal": _is_listed_refusal,
    STALE_INTERVAL: _has_stale_interval,
    "Spark's interpreter drops the sign of a zero key": _has_unsigned_zero_key,
    "Spark negates decimals to 34 digits": _has_rounded_negation,
    OPTIMIZER_ERROR: lambda m: m.has_error and m.is_resolved_by(rewrites.disable_optimizer),
    "Spark's optimizer changes a value": lambda m: (
        not m.has_error and m.is_resolved_by(rewrites.disable_optimizer)
    ),
    "Spark skips a failing argument of an aggregate": lambda m: (
        m.ours.error is not None and m.is_resolved_by(rewrites.make_aggregates_eager)
    ),
    "Spark raises the error of another aggregate": lambda m: (
        None not in (m.ours.error, m.spark.error) and m.is_resolved_by(rewrites.isolate_aggregates)
    ),
    "Spark computes an aggregate's argument before its FILTER": lambda m: (
        m.spark.error is not None and m.is_resolved_by(rewrites.guard_filtered_arguments)
    ),
    "Spark's right() skips a random call": _create_rewrite_rule(rewrites.make_right_eager),
    "Spark's array_join loses its result beside a nullable replacement": _create_rewrite_rule(
        rewrites.make_joined_array_nullable
    ),
    "Spark reads an earlier row's value for a NULL": _create_rewrite_rule(rewrites.disable_codegen),
    "Spark assumes that a divided calendar interval is never NULL": _create_rewrite_rule(
        rewrites.make_divided_interval_nullable
    ),
    "Spark assumes that an accumulator has no NULL elements": _create_rewrite_rule(
        rewrites.make_accumulator_nullable
    ),
    "Spark rejects input_file_name() in an aggregate": lambda m: m.is_only_spark_failing(
        r"^\[AGGREGATE_FUNCTION_WITH_NONDET.*input_file_name\(\)", r"input_file_name\(\)"
    ),
    "Spark wraps an index near the smallest INT": lambda m: (
        not m.spark.error and m.is_resolved_by(rewrites.raise_min_index)
    ),
    "Spark casts a decimal to an integer through a double": _create_rewrite_rule(
        rewrites.shorten_fractions
    ),
    "Spark's running total overflows": _create_rewrite_rule(rewrites.widen_integer_sums),
    "Spark applies a subquery's LIMIT before its correlated filter": _create_rewrite_rule(
        rewrites.hide_correlated_equalities
    ),
    INTERNAL_ERROR: _has_only_internal_errors,
    "Spark's stack distinguishes types by nullability": _has_stack_nullability_error,
    "Spark's make_interval crashes on a NULL": _create_null_rule(
        "NullPointerException", r"make_interval\("
    ),
    "Spark types a NULL beside the intervals of width_bucket as a double": _create_null_rule(
        r"DATA_DIFF_TYPES.*`width_bucket`", r"width_bucket\(.*\bNULL[,)]"
    ),
    "Spark cannot take the remainder of a huge decimal quotient": lambda m: m.is_only_spark_failing(
        "Division impossible", r" % |mod\("
    ),
    "Spark types a conditional string as a double before it subtracts a date": lambda m: (
        m.is_only_spark_failing(
            r'requires the "(DATE|TIMESTAMP)\b.* has the type "DOUBLE"', r"(if\(|CASE ).* - "
        )
    ),
    "Spark's months_between overflows in the first day of the range": lambda m: (
        m.is_only_spark_failing("^long overflow$", r"^SELECT months_between\(")
    ),
}

# Any other rule must hold for the smallest query, or an unrelated expression could hide a fault.
CONCLUSIVE_RULES = (OPTIMIZER_ERROR, STALE_INTERVAL, INTERNAL_ERROR)


def find_known_difference(mismatch: Mismatch) -> str | None:
    """The name of the first rule that explains the mismatch."""
    if mismatch.ours.error in FAULTS:
        return None
    return next((name for name, rule in RULES.items() if rule(mismatch)), None)
