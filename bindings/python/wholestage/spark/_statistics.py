"""DataFrame.na, DataFrame.stat, summaries and samples."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark.sql import types as t
from pyspark.sql.connect import proto

from wholestage.spark._errors import ILLEGAL_ARGUMENT, SparkError
from wholestage.spark._relations import format_pivot
from wholestage.spark._sql import (
    format_column_name,
    format_literal,
    format_ordinal,
    format_type,
    quote_name,
    quote_names,
    quote_string,
    split_name,
)

if TYPE_CHECKING:
    from wholestage.spark._translation import Translation

REAL_TYPES = (t.FloatType, t.DoubleType)
DESCRIBE_STATISTICS = ["count", "mean", "stddev", "min", "max"]
SUMMARY_STATISTICS = ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]
MAX_ACCURACY = 2**31 - 1


def format_column_names(names: Sequence[str]) -> str:
    return ", ".join(map(format_column_name, names))


# Missing values


def find_columns(translation: "Translation", sql: str, names: Sequence[str]) -> list[str]:
    """Checks that the names resolve, and returns them in lower case; a nested field gives ''."""
    if names:
        translation.describe(f"{sql} |> #SELECT {format_column_names(names)}")
    return [parts[0].lower() if len(parts) == 1 else "" for parts in map(split_name, names)]


def rewrite_columns(
    translation: "Translation", sql: str, rewrite: Callable[[str, t.StructField], str | None]
) -> str:
    """`rewrite` returns a column's new value, or None to leave it."""
    items = []
    for index, field in enumerate(translation.describe(sql)):
        value = rewrite(format_ordinal(index), field)
        items.append(f"{value} AS {quote_name(field.name)}" if value else format_ordinal(index))
    return f"{sql} |> #SELECT {', '.join(items)}"


def get_type_family(literal: proto.Expression.Literal) -> type[t.DataType]:
    families = {"string": t.StringType, "boolean": t.BooleanType}
    return families.get(str(literal.WhichOneof("literal_type")), t.NumericType)


def format_cast(literal: proto.Expression.Literal, data_type: t.DataType) -> str:
    return f"CAST({format_literal(literal)} AS {format_type(data_type)})"


def translate_fill_nulls(translation: "Translation", message: proto.NAFill, sql: str) -> str:
    """A single value fills only the columns of its own type family."""
    names = find_columns(translation, sql, message.cols)
    values = dict(zip(names, message.values, strict=False))

    def fill(column: str, field: t.StructField) -> str | None:
        if names and field.name.lower() not in names:
            return None
        value = message.values[0] if len(message.values) == 1 else values[field.name.lower()]
        if len(message.values) == 1 and not isinstance(field.dataType, get_type_family(value)):
            return None
        if isinstance(field.dataType, REAL_TYPES):
            column = f"nanvl({column}, CAST(NULL AS {format_type(field.dataType)}))"
        return f"coalesce({column}, {format_cast(value, field.dataType)})"

    return rewrite_columns(translation, sql, fill)


def translate_replace(translation: "Translation", message: proto.NAReplace, sql: str) -> str:
    names = find_columns(translation, sql, message.cols)
    pairs = message.replacements

    def replace(column: str, field: t.StructField) -> str | None:
        if names and field.name.lower() not in names:
            return None
        if not pairs or not isinstance(field.dataType, get_type_family(pairs[0].old_value)):
            return None
        branches = " ".join(
            f"WHEN {format_literal(p.old_value)} THEN {format_cast(p.new_value, field.dataType)}"
            for p in pairs
        )
        return f"CASE {column} {branches} ELSE {column} END"

    return rewrite_columns(translation, sql, replace)


def translate_drop_nulls(translation: "Translation", message: proto.NADrop, sql: str) -> str:
    columns = list(map(format_column_name, message.cols))
    schema = translation.describe(f"{sql} |> #SELECT {', '.join(columns)}" if columns else sql)
    columns = columns or list(map(format_ordinal, range(len(schema))))
    tests = [
        f"nanvl({column}, NULL)" if isinstance(field.dataType, REAL_TYPES) else column
        for column, field in zip(columns, schema, strict=True)
    ]
    count = " + ".join(["0", *(f"int({test} IS NOT NULL)" for test in tests)])
    minimum = message.min_non_nulls if message.HasField("min_non_nulls") else len(columns)
    return f"{sql} |> #ROWS WHERE {count} >= {minimum}"


# Summaries


def format_statistic(name: str, column: str, data_type: t.DataType) -> str:
    number = f"try_cast({column} AS double)" if isinstance(data_type, t.StringType) else column
    match name.lower():
        case "count" | "approx_count_distinct" | "min" | "max" as function:
            return f"{function}({column})"
        case "count_distinct":
            return f"count(DISTINCT {column})"
        case "mean" | "stddev" as function:
            return f"{function}({number})"
        case percentage if percentage.endswith("%"):
            return f"approx_percentile({number}, double({quote_string(percentage[:-1])}) / 100)"
    raise SparkError("", f"{name} is not a recognised statistic.", ILLEGAL_ARGUMENT)


def summarize(translation: "Translation", sql: str, statistics: Sequence[str]) -> str:
    fields = [
        (index, field)
        for index, field in enumerate(translation.describe(sql))
        if isinstance(field.dataType, t.NumericType | t.StringType)
    ]
    cells = []
    for name in statistics:
        cells.append(quote_string(name))
        cells += (
            f"string({format_statistic(name, format_ordinal(i), f.dataType)})" for i, f in fields
        )
    names = quote_names(["summary", *(field.name for _, field in fields)])
    return f"{sql} |> #SELECT stack({len(statistics)}, {', '.join(cells)}) AS ({names}) HAVING true"


def translate_summary(translation: "Translation", message: proto.StatSummary, sql: str) -> str:
    return summarize(translation, sql, message.statistics or SUMMARY_STATISTICS)


def translate_describe(translation: "Translation", message: proto.StatDescribe, sql: str) -> str:
    if message.cols:
        sql += f" |> #SELECT {format_column_names(message.cols)}"
    return summarize(translation, sql, DESCRIBE_STATISTICS)


def format_pair(message: proto.StatCov | proto.StatCorr, missing_value: str) -> str:
    return ", ".join(
        f"coalesce(double({format_column_name(name)}), {missing_value})"
        for name in (message.col1, message.col2)
    )


def translate_covariance(_: "Translation", message: proto.StatCov, sql: str) -> str:
    return f"{sql} |> #SELECT coalesce(covar_samp({format_pair(message, '0D')}), 0D) AS cov"


def translate_correlation(_: "Translation", message: proto.StatCorr, sql: str) -> str:
    return f"{sql} |> #SELECT coalesce(corr({format_pair(message, '0D')}), double('NaN')) AS corr"


def translate_quantiles(_: "Translation", message: proto.StatApproxQuantile, sql: str) -> str:
    error = message.relative_error
    accuracy = min(math.ceil(1 / error), MAX_ACCURACY) if error else MAX_ACCURACY
    probabilities = ", ".join(f"{probability!r}D" for probability in message.probabilities)
    quantiles = ", ".join(
        f"coalesce(approx_percentile(nanvl(double({format_column_name(name)}), NULL),"
        f" array({probabilities}), {accuracy}), array())"
        for name in message.cols
    )
    return f"{sql} |> #SELECT array({quantiles}) AS approx_quantile"


def translate_crosstab(translation: "Translation", message: proto.StatCrosstab, sql: str) -> str:
    row, column = (
        f"coalesce(string({format_column_name(name)}), 'null')"
        for name in (message.col1, message.col2)
    )
    groups = f"{row} AS {quote_name(f'{message.col1}_{message.col2}')}"
    key = f"replace({column}, '`', '')"
    return rewrite_columns(
        translation,
        format_pivot(translation, sql, groups, key, [], "count(*)"),
        lambda count, field: f"coalesce({count}, 0L)" if field.dataType == t.LongType() else None,
    )


def translate_frequent_items(_: "Translation", message: proto.StatFreqItems, sql: str) -> str:
    """Like Spark, this gives up to 1 / support items, among which are all the frequent ones."""
    support = message.support if message.HasField("support") else 0.01
    if not 1e-4 <= support <= 1:
        raise SparkError("", f"support must be in [1e-4, 1], but is {support}.", ILLEGAL_ARGUMENT)
    items = ", ".join(
        f"({sql} |> #SELECT {format_column_name(name)} AS item"
        f" |> #SELECT item GROUP BY item ORDER BY count(*) DESC, item LIMIT {int(1 / support)}"
        f" |> #SELECT collect_list(struct(item)).item) AS {quote_name(f'{name}_freqItems')}"
        for name in message.cols
    )
    return f"SELECT {items}"


def translate_transpose(translation: "Translation", message: proto.Transpose, sql: str) -> str:
    index = translation.create_scope(sql).translate_list(message.index_columns) or format_ordinal(0)
    names = translation.describe(f"{sql} |> #DROP {index}").names
    rows = (
        f"{sql} |> #ROWS WHERE {index} IS NOT NULL ORDER BY {index}"
        f" |> #SELECT string({index}), array({quote_names(names)})"
    )
    try:
        values_type = translation.describe(rows)[1].dataType
    except SparkError as error:
        raise SparkError("TRANSPOSE_NO_LEAST_COMMON_TYPE", str(error)) from None
    assert isinstance(values_type, t.ArrayType)
    max_count = int(translation.backend.settings.get("spark.sql.transposeMaxValues"))
    labels, values = translation.backend.fetch_table(f"{rows} LIMIT {max_count + 1}").columns
    if len(labels) > max_count:
        raise SparkError(
            "TRANSPOSE_EXCEED_ROW_LIMIT",
            f"The row count exceeds spark.sql.transposeMaxValues={max_count}.",
        )
    schema = t.StructType().add("key", t.StringType(), nullable=False)
    for label in labels.to_pylist():
        schema.add(label, values_type.elementType)
    columns = [pa.array(names, pa.string()), *(row.values for row in values)]
    return translation.read_arrow(pa.table(columns, names=schema.names), schema)


# Samples


def format_poisson(mean: float) -> str:
    """Inverts the distribution function at `#random`, for all but 1e-12 of its values."""
    bounds: list[float] = []
    total = 0.0
    while total < 1 - 1e-12 and len(bounds) < 2 * mean + 100:
        count = len(bounds)
        total += math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
        bounds.append(total)
    branches = " ".join(f"WHEN `#random` < {bound!r}D THEN {i}" for i, bound in enumerate(bounds))
    return f"CASE {branches} ELSE {len(bounds)} END"


def translate_sample(translation: "Translation", message: proto.Sample, sql: str) -> str:
    random, fraction = f"rand({message.seed}L)", message.upper_bound - message.lower_bound
    if not fraction >= 0 or (fraction > 1 + 1e-6 and not message.with_replacement):
        raise SparkError("", f"The sampling fraction {fraction} is invalid.", ILLEGAL_ARGUMENT)
    if message.with_replacement and fraction:
        return (
            f"{sql} |> #EXTEND {random} AS `#random`"
            f" |> #EXTEND explode(array_repeat(0, {format_poisson(fraction)})) AS `#random`"
            " |> #DROP '#random'"
        )
    if message.deterministic_order:  # so that the parts of randomSplit are disjoint
        fields = enumerate(translation.describe(sql))
        keys = [format_ordinal(i) for i, field in fields if "map<" not in field.simpleString()]
        sql += f" |> #ROWS SORT BY {', '.join(keys)}" if keys else ""
    upper_bound = math.nextafter(message.upper_bound, -math.inf)
    return f"{sql} |> #ROWS WHERE {random} BETWEEN {message.lower_bound!r}D AND {upper_bound!r}D"


def translate_sample_by(translation: "Translation", message: proto.StatSampleBy, sql: str) -> str:
    column = translation.create_scope(sql).translate(message.col)
    fraction = "".join(
        f"WHEN {column} <=> {format_literal(entry.stratum)} THEN {entry.fraction!r}D "
        for entry in message.fractions
    )
    bound = f"CASE {fraction}ELSE 0D END" if fraction else "0D"
    return f"{sql} |> #ROWS WHERE rand({message.seed}L) < {bound}"
