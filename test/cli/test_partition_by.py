"""--partition-by writes Spark's directory layout."""

import resource
from pathlib import Path

import pytest
from conftest import get_error, get_output, list_files, run


def read_tree(root):
    return {
        str(path.parent.relative_to(root)): path.read_text() for path in Path(root).rglob("part-*")
    }


def test_rows_keep_their_order_within_a_partition():
    sql = (
        "SELECT id % 2 AS a, id AS `x``y`, date_add('2024-01-01', int(id div 4)) AS b FROM range(6)"
    )
    get_output("--partition-by", "B, a", "-o", "out", sql)
    assert read_tree("out") == {
        "b=2024-01-01/a=0": "x`y\n0\n2\n",
        "b=2024-01-01/a=1": "x`y\n1\n3\n",
        "b=2024-01-02/a=0": "x`y\n4\n",
        "b=2024-01-02/a=1": "x`y\n5\n",
    }


def test_values_are_escaped():
    sql = r"SELECT posexplode(array('../x', 'a:b=c%', 'é \n', '', NULL)) AS (n, `k/`)"
    get_output("--partition-by", "k/", "-o", "out", sql)
    assert read_tree("out") == {
        "k%2F=..%2Fx": "n\n0\n",
        "k%2F=a%3Ab%3Dc%25": "n\n1\n",
        "k%2F=é %0A": "n\n2\n",
        "k%2F=__HIVE_DEFAULT_PARTITION__": "n\n3\n4\n",
    }


@pytest.mark.parametrize(
    ("columns", "error_class"),
    [
        ("c", "UNRESOLVED_COLUMN"),
        ("a,a", "COLUMN_ALREADY_EXISTS"),
        ("a,id", "ALL_PARTITION_COLUMNS_NOT_ALLOWED"),
        ("a", "DIVIDE_BY_ZERO"),
    ],
)
def test_a_failure_leaves_nothing(columns, error_class):
    sql = "SELECT id, 1 DIV (id - 90000) AS a FROM range(100000)"
    assert error_class in get_error("--partition-by", columns, "-o", "out", sql)
    assert list_files() == []


def test_a_nested_column_is_refused():
    message = get_error("--partition-by", "a", "-o", "out", "SELECT array(1) AS a, 2")
    assert "INVALID_PARTITION_COLUMN_DATA_TYPE" in message


def test_overwrite_replaces_the_whole_tree():
    get_output("--partition-by", "a,b", "-o", "out", "SELECT id AS a, id AS b, id FROM range(3)")
    get_output("--partition-by", "a", "-o", "out", "--overwrite", "SELECT 7 AS a, 8 AS id")
    assert list_files() == ["out", "out/a=7", "out/a=7/part-00000.csv"]


@pytest.mark.parametrize("partition_count", [2, 400])
def test_spilled_rows_are_complete_with_few_descriptors(partition_count):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

    row_count = 80_000
    sql = f"SELECT id % {partition_count} AS k, lpad(id, 1000) AS s FROM range({row_count})"
    options = ("--threads", "2", "--partition-by", "k", "-o", "out")
    assert run(*options, sql, preexec_fn=limit_descriptors).returncode == 0
    assert {name: text.split()[1:] for name, text in read_tree("out").items()} == {
        f"k={key}": [str(i) for i in range(key, row_count, partition_count)]
        for key in range(partition_count)
    }


def test_the_first_failing_row_wins_on_any_number_of_threads():
    sql = """SELECT id % 2 AS k, if(id < 200000, 1 DIV (id - 199999), int('x' || id)) AS n
             FROM range(400000)"""
    assert "DIVIDE_BY_ZERO" in get_error("--threads", "2", "--partition-by", "k", "-o", "out", sql)


def test_wide_decimals_and_columns_past_the_first_null_word_are_keys():
    padding = ", ".join(f"{i} AS p{i}" for i in range(70))
    sql = f"SELECT {padding}, CAST(nullif(id % 3, 2) - 1 AS decimal(30, 1)) AS k FROM range(6)"
    get_output("--partition-by", "k", "-o", "out", sql)
    line_counts = {name: text.count("\n") for name, text in read_tree("out").items()}
    assert line_counts == {"k=-1.0": 3, "k=0.0": 3, "k=__HIVE_DEFAULT_PARTITION__": 3}
