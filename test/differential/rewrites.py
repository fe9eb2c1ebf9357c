"""Rewrites of a query that keep its result but avoid one of Spark's bugs.

Each returns the queries to try in its place, which are none if the query cannot meet that bug.
"""

import re
from collections.abc import Callable

from tree import Query, Trait, prune, text
from values import words

TOKEN = re.compile(r"'(?:\\.|[^'\\])*'|[(),]")
COLUMN = re.compile(r"\b(id|c\d+)\b")
LAZY_AGGREGATES = "count|first|first_value|any_value|max_by|min_by|corr|covar_\\w+|regr_\\w+"
NEAR_MIN_INT = re.compile(r"-(1[1-9]|2[01])\d{8}\b(?![.L])")
NINES = re.compile(r"\.9{7,}\d*BD")
RANDOM_STRING = re.compile(r"\b(uuid|randstr)\(")

# Without these rules, Spark evaluates what the query says, where it says it.
SPARK_RULES = words("""
    EliminateOffsets PushProjectionThroughLimitAndOffset
    BooleanSimplification ConstantFolding ConstantPropagation ConvertToLocalRelation EliminateLimits
    InferFiltersFromConstraints InferFiltersFromGenerate NullDownPropagation NullPropagation
    OptimizeIn OptimizeOneRowPlan PruneFilters PushFoldableIntoBranches ReorderAssociativeOperator
    ReplaceNullWithFalseInPredicate SimplifyBinaryComparison SimplifyConditionals
    SimplifyExtractValueOps UnwrapCastInBinaryComparison
    SimplifyCaseConversionExpressions SimplifyCasts
""")


def _exclude_rules(rules: list[str]) -> dict[str, str]:
    names = (f"org.apache.spark.sql.catalyst.optimizer.{rule}" for rule in rules)
    return {"spark.sql.optimizer.excludedRules": ",".join(names)}


UNOPTIMIZED = _exclude_rules(SPARK_RULES) | {
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.alwaysInlineCommonExpr": "true",
    "spark.sql.sort.enableRadixSort": "false",  # which reorders the rows of a group
}


def _parse_arguments(sql: str, start: int) -> tuple[list[str], int]:
    """The arguments that begin at the offset `start`, and the offset after their parenthesis."""
    arguments, depth = [], 1
    for token in TOKEN.finditer(sql, start):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 or (depth == 1 and token[0] == ","):
            arguments.append(sql[start : token.start()].strip())
            start = token.end()
        if depth == 0:
            break
    return arguments, start


def _replace_calls(sql: str, names: str, create_call: Callable[[str, list[str]], str]) -> str:
    """Calls create_call(name, arguments) for each function that matches `names`, last first."""
    for call in reversed(list(re.finditer(rf"\b({names})\((?!\*)", sql))):
        arguments, end = _parse_arguments(sql, call.end())
        sql = sql[: call.start()] + create_call(call[1], arguments) + sql[end:]
    return sql


def _list_if_changed(query: Query, sql: str, settings: dict[str, str] | None = None) -> list[Query]:
    if sql == str(query.tree):
        return []
    return [Query(text(sql), query.settings | (settings or {}))]


def disable_optimizer(query: Query) -> list[Query]:
    alternatives = [
        UNOPTIMIZED | {"spark.sql.codegen.wholeStage": "false"},
        UNOPTIMIZED,
        _exclude_rules(["ConvertToLocalRelation"]),  # which treats VALUES like any other source
    ]
    return [Query(query.tree, query.settings | settings) for settings in alternatives]


def make_aggregates_eager(query: Query) -> list[Query]:
    """Replaces the aggregates that skip their arguments in some rows with one that never does."""

    def create_call(_: str, arguments: list[str]) -> str:
        return f"last(struct({', '.join(arguments).removeprefix('DISTINCT ')}))"

    sql = _replace_calls(str(query.tree), LAZY_AGGREGATES, create_call)
    return _list_if_changed(query, sql, UNOPTIMIZED)


def isolate_aggregates(query: Query) -> list[Query]:
    """One query for each aggregate of the select list, if there are several."""
    items = [node for node in query.tree.walk() if node.traits & Trait.AGGREGATE_ITEM]

    def keep_item(index: int) -> Query:
        others = {id(item) for item in items} - {id(items[index])}
        return Query(prune(query.tree.without(lambda node: id(node) in others)), query.settings)

    return [keep_item(index) for index in range(len(items))] if len(items) > 1 else []


def guard_filtered_arguments(query: Query) -> list[Query]:
    """Makes f(x) FILTER (WHERE g) into f(if(g, x, NULL)) FILTER (WHERE g), beside DISTINCT."""
    sql = str(query.tree)
    for call in reversed(list(re.finditer(r"\b\w+\((DISTINCT )?", sql))):
        arguments, end = _parse_arguments(sql, call.end())
        if "(DISTINCT " in sql and sql.startswith(clause := " FILTER (WHERE ", end):
            (condition,), _ = _parse_arguments(sql, end + len(clause))
            guarded = (f"if({condition}, {a}, NULL)" if COLUMN.search(a) else a for a in arguments)
            sql = f"{sql[: call.end()]}{', '.join(guarded)}){sql[end:]}"
    return _list_if_changed(query, sql, UNOPTIMIZED)


def make_right_eager(query: Query) -> list[Query]:
    def create_call(name: str, arguments: list[str]) -> str:
        string, length = arguments
        if not RANDOM_STRING.search(string):
            return f"{name}({string}, {length})"
        return f"reverse(substring(reverse({string}), 1, {length}))"

    return _list_if_changed(query, _replace_calls(str(query.tree), "right", create_call))


def _make_first_argument_nullable(query: Query, names: str) -> list[Query]:
    def create_call(name: str, arguments: list[str]) -> str:
        return f"{name}({', '.join([f'try_element_at(array({arguments[0]}), 1)', *arguments[1:]])})"

    return _list_if_changed(query, _replace_calls(str(query.tree), names, create_call))


def make_joined_array_nullable(query: Query) -> list[Query]:
    return _make_first_argument_nullable(query, "array_join")


def disable_codegen(query: Query) -> list[Query]:
    """For the functions whose generated code reads the stale value of a CASE that is NULL."""
    settings = {
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    }
    is_affected = re.search(r"(concat_ws|array_append)\(.*CASE ", str(query.tree))
    return [Query(query.tree, query.settings | settings)] if is_affected else []


def make_divided_interval_nullable(query: Query) -> list[Query]:
    divides_interval = " / " in str(query.tree) and "make_interval(" in str(query.tree)
    return _make_first_argument_nullable(query, "coalesce|ifnull|nvl") if divides_interval else []


def make_accumulator_nullable(query: Query) -> list[Query]:
    """Gives an initial array a type with nullable elements."""

    def create_call(name: str, arguments: list[str]) -> str:
        array, initial, *functions = arguments
        if initial.startswith("array("):
            initial = f"slice(concat(array(NULL), {initial}), 2, 1000)"
        return f"{name}({', '.join([array, initial, *functions])})"

    return _list_if_changed(query, _replace_calls(str(query.tree), "aggregate|reduce", create_call))


def raise_min_index(query: Query) -> list[Query]:
    """Any index before the start of a value gives the same result."""
    sql = str(query.tree)
    has_index = re.search(r"(element_at|substr|substring|substring_index|right|overlay)\(", sql)
    return _list_if_changed(query, NEAR_MIN_INT.sub("-1000000", sql)) if has_index else []


def shorten_fractions(query: Query) -> list[Query]:
    """A cast to an integer drops the fraction, however many nines it has."""
    sql = str(query.tree)
    has_cast = re.search(r"\b(tiny|small)?int[()]", sql)
    return _list_if_changed(query, NINES.sub(".9BD", sql)) if has_cast else []


def widen_integer_sums(query: Query) -> list[Query]:
    def create_call(name: str, arguments: list[str]) -> str:
        cast = "TRY_CAST" if name == "try_sum" else "CAST"
        return f"{cast}(sum({arguments[0]} + CAST(0 AS decimal(25, 0))) AS bigint)"

    return _list_if_changed(query, _replace_calls(str(query.tree), "try_sum|sum", create_call))


def hide_correlated_equalities(query: Query) -> list[Query]:
    """Spark then joins a subquery with the distinct outer values, which it does correctly."""
    tree = query.tree
    if not re.search(r" (LIMIT|OFFSET) ", str(tree)):
        return []
    while node := next((n for n in tree.walk() if n.traits & Trait.CORRELATED), None):
        tree = tree.swap(node, text("coalesce(", *node.parts, ", false)"))
    return _list_if_changed(query, str(tree))
