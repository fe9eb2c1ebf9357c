"""Each rule for a known difference accepts the right result, and rejects wrong ones."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "spark"))
from answer import Answer
from engine import CRASH, Library
from exceptions import RULES, Mismatch, find_known_difference, matches_spark
from tree import Node, Query, Trait, listed, text

LIBRARY = Library()
DIGITS = "1234567890123456789012345678901234"


def select(items):
    return LIBRARY.run(f"SELECT {items}".encode(), {})


def fail(error_class, message=""):
    return Answer(error=error_class, message=message)


ONE, TWO, NULL = select("1"), select("2"), select("int(NULL)")
OVERFLOW, DIVISION = fail("ARITHMETIC_OVERFLOW"), fail("DIVIDE_BY_ZERO")
ALWAYS_WRONG = [
    fail("UNSUPPORTED_FEATURE", "This join is not supported."),
    fail("PARSE_SYNTAX_ERROR"),
    fail("INTERNAL_ERROR"),
    fail(CRASH),
]


@dataclass
class Case:
    """Spark returns `spark`, but `right` for a query or a setting that contains `workaround`."""

    sql: str | Node
    spark: Answer
    right: Answer
    wrong: list[Answer] = field(default_factory=lambda: [TWO])
    workaround: str | None = None

    def classify(self, ours):
        def ask_spark(query):
            is_avoided = self.workaround is not None and self.workaround in str(query)
            return self.right if is_avoided else self.spark

        return find_known_difference(Mismatch(Query(text(self.sql)), ours, self.spark, ask_spark))


def create_aggregate_item(sql):
    return text(sql, traits=Trait.OPTIONAL | Trait.AGGREGATE_ITEM)


AGGREGATES = listed(*map(create_aggregate_item, ["max(1 / id)", "max(id * id)"]))
CORRELATION = text("t.a = u.a + 1", traits=Trait.CORRELATED)
NULL_INTERVAL = select("CAST(NULL AS interval), 1")
STALE_INTERVAL = Answer(NULL_INTERVAL.types, [NULL_INTERVAL.rows[0][:-1] + b"\x01"])

# In the order of RULES
CASES = [
    Case(
        "SELECT to_json(map(X'00', 1))",
        ONE,
        fail("UNSUPPORTED_FEATURE", "to_json does not support maps with binary or nested keys."),
    ),
    Case("SELECT c1, 1", STALE_INTERVAL, NULL_INTERVAL, [select("CAST(NULL AS interval), 2")]),
    Case(
        "SELECT map(c1, 1)",
        select("map(0D, 1)"),
        select("map_from_arrays(array(-0D * id), array(1)) FROM range(1, 3) LIMIT 1"),
        [select("map(0D, 2)"), select("map(1D, 1)")],
    ),
    Case(
        "SELECT abs(c1)",
        select(f"{DIGITS}00BD"),
        select(f"{DIGITS}12BD"),
        [select(f"{DIGITS}99BD"), select(f"-{DIGITS}12BD")],
    ),
    Case("SELECT c1 / 0 + NULL", NULL, DIVISION, [OVERFLOW, TWO], "NullPropagation"),
    Case("SELECT double(float(c1))", NULL, ONE, workaround="SimplifyCasts"),
    Case("SELECT first(1 / id)", ONE, DIVISION, [OVERFLOW, TWO], "last(struct(1 / id))"),
    Case(
        text("SELECT ", AGGREGATES, " FROM t"),
        OVERFLOW,
        DIVISION,
        [fail("CAST_OVERFLOW"), TWO],
        "max(1 / id) FROM",
    ),
    Case(
        "SELECT count(DISTINCT c1), sum(1 / id) FILTER (WHERE id > 0)",
        DIVISION,
        ONE,
        [OVERFLOW, TWO],
        "sum(if(id > 0, 1 / id, NULL))",
    ),
    Case("SELECT right(uuid(1), c1)", NULL, ONE, workaround="substring(reverse(uuid(1)), 1, c1)"),
    Case("SELECT array_join(c1, ',', c2)", NULL, ONE, workaround="(array(c1), 1), ',', c2)"),
    Case("SELECT concat_ws(CASE WHEN c1 THEN c2 END)", ONE, NULL, workaround="NO_CODEGEN"),
    Case("SELECT nvl(c1 / 0, make_interval(1))", NULL, ONE, workaround="array(c1 / 0)"),
    Case(
        "SELECT aggregate(c1, array(1), c2)", ONE, NULL, workaround="concat(array(NULL), array(1))"
    ),
    Case(
        "SELECT max(input_file_name())",
        fail("X", "[AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION] max(input_file_name())"),
        ONE,
        [OVERFLOW],
    ),
    Case("SELECT element_at(c1, -2147483648)", ONE, NULL, workaround="-1000000"),
    Case("SELECT int(1.99999999999999999BD)", NULL, ONE, workaround="int(1.9BD)"),
    Case("SELECT try_sum(c1)", NULL, ONE, workaround="decimal(25, 0)"),
    Case(text("SELECT (... ", CORRELATION, " LIMIT 1)"), NULL, ONE, workaround="coalesce(t.a"),
    Case("SELECT 1", fail("PLAN_VALIDATION_FAILED_RULE_IN_BATCH"), ONE, [OVERFLOW]),
    Case(
        "SELECT stack(2, c1, c2)",
        fail("DATATYPE_MISMATCH", 'STACK_COLUMN_DIFF_TYPES type: "A NOT NULL" (1) <> "A" (2)'),
        ONE,
        [OVERFLOW],
    ),
    Case("SELECT make_interval(c1) / 2", fail("", "NullPointerException"), NULL),
    Case(
        "SELECT width_bucket(NULL, c1, c2, 3)",
        fail("DATATYPE_MISMATCH", "DATA_DIFF_TYPES: Input to `width_bucket`"),
        NULL,
    ),
    Case("SELECT c1 % c2", fail("", "Division impossible"), ONE, [OVERFLOW]),
    Case(
        "SELECT if(c1, 1, 'a') - c2",
        fail("DATATYPE_MISMATCH", 'requires the "DATE" type, however x has the type "DOUBLE"'),
        ONE,
        [OVERFLOW],
    ),
    Case("SELECT months_between(c1, c2)", fail("", "long overflow"), ONE, [DIVISION]),
]
CASES_BY_RULE = dict(zip(RULES, CASES, strict=True))


@pytest.mark.parametrize("rule", RULES)
def test_rule_accepts_the_right_result(rule):
    case = CASES_BY_RULE[rule]
    assert case.classify(case.right) == rule


@pytest.mark.parametrize("rule", RULES)
def test_rule_rejects_wrong_results(rule):
    case = CASES_BY_RULE[rule]
    wrong_results = case.wrong + ALWAYS_WRONG
    assert [case.classify(wrong) for wrong in wrong_results] == [None] * len(wrong_results)


def test_internal_error_is_known_only_if_spark_has_no_other_result():
    case = Case("SELECT 1", fail("", "[INTERNAL_ERROR] x"), ONE, workaround="excludedRules")
    assert case.classify(TWO) is None


def test_classless_error_matches_only_a_fitting_class():
    query, spark = Query(text("SELECT 1")), fail("", "long overflow")
    assert matches_spark(OVERFLOW, spark, query)
    assert not any(matches_spark(ours, spark, query) for ours in [ONE, DIVISION, *ALWAYS_WRONG])
