"""Views, SHOW, DESCRIBE and CACHE TABLE."""

import pytest
from conftest import get_error, get_output


def test_lists_and_drops_views():
    create = "CREATE TEMP VIEW Second AS SELECT 2; CACHE TABLE first AS SELECT 1;"
    assert get_output(
        create + "SHOW TABLES; DROP VIEW SECOND; DROP VIEW IF EXISTS x; SHOW VIEWS"
    ) == (
        'namespace,tableName,isTemporary\n"",first,true\n"",second,true\n'
        'namespace,viewName,isTemporary\n"",first,true\n'
    )
    assert get_output(create + "SHOW TABLES IN default LIKE 'S*'").endswith('y\n"",second,true\n')


def test_a_view_with_columns_and_no_path_is_empty():
    create = "CREATE TEMP VIEW v (id bigint, name string) USING parquet;"
    assert get_output(create + "TABLE v") == "id,name\n"
    assert get_output(create + "SELECT * FROM range(1) LEFT JOIN v USING (id)") == "id,name\n0,\n"


def test_describes_declared_columns():
    create = "CREATE TEMP VIEW v (a COMMENT 'key', b) AS SELECT 1, 'x';"
    assert get_output(create + "DESCRIBE TABLE v; SHOW COLUMNS IN v") == (
        "col_name,data_type,comment\na,int,key\nb,string,\ncol_name\na\nb\n"
    )


@pytest.mark.parametrize(
    ("sql", "error_class"),
    [
        ("CREATE TEMP VIEW v (a) AS SELECT 1, 2", "CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY"),
        ("CREATE TEMP VIEW v AS SELECT 1 a, 2 A", "COLUMN_ALREADY_EXISTS"),
        ("CREATE TEMP VIEW v USING csv", "UNABLE_TO_INFER_SCHEMA"),
        ("CREATE TEMP VIEW v USING csv OPTIONS (path 'a', path 'b')", "DUPLICATE_KEY"),
        ("CACHE TABLE v SELECT 1; CACHE TABLE v SELECT 2", "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS"),
        ("CACHE TABLE v AS SELECT 1 / id FROM range(2)", "DIVIDE_BY_ZERO"),
        ("CACHE TABLE v", "TABLE_OR_VIEW_NOT_FOUND"),
        ("UNCACHE TABLE v", "TABLE_OR_VIEW_NOT_FOUND"),
        ("DROP VIEW v", "TABLE_OR_VIEW_NOT_FOUND"),
        ("SHOW TABLES FROM other", "SCHEMA_NOT_FOUND"),
    ],
)
def test_rejects_statement(sql, error_class):
    assert get_error(sql).startswith(f"[{error_class}")


@pytest.mark.parametrize("discard", ["UNCACHE TABLE v", "CLEAR CACHE", "REFRESH TABLE v"])
@pytest.mark.parametrize("cache", ["CACHE", "CACHE LAZY"])
def test_keeps_rows_until_discarded(cache, discard):
    script = f"{cache} TABLE v AS SELECT uuid() u; TABLE v; TABLE v; {discard}; TABLE v"
    first, second, third = get_output(script).split()[1::2]
    assert first == second != third


def test_defers_lazy_cache():
    assert get_output("CACHE LAZY TABLE v AS SELECT 1 / id x FROM range(2); SELECT 1 a") == "a\n1\n"


def test_discards_caches_of_replaced_view():
    script = """CREATE TEMP VIEW a AS SELECT 1 x; CACHE TABLE b TABLE a; CACHE TABLE c TABLE b;
                CREATE OR REPLACE TEMP VIEW a AS SELECT 2 x; TABLE c"""
    assert get_output(script) == "x\n2\n"


def test_counts_caches_against_memory_limit():
    limit = "SET wholestage.memoryLimit = 20m;"
    cache = "CACHE TABLE {} AS SELECT xxhash64(id) FROM range(1500000);"
    assert get_output(limit + cache.format("a") + "UNCACHE TABLE a;" + cache.format("b")) == ""
    message = get_error(limit + cache.format("a") + cache.format("b"))
    assert message.startswith("[UNABLE_TO_ACQUIRE_MEMORY]")


@pytest.mark.parametrize("condition", ["true", "id = 70000", "late = '69999'", "sparse IS NULL"])
def test_reads_same_rows_from_cache(condition):
    create = """CREATE TEMP VIEW v AS SELECT id, if(id % 3 = 0, NULL, id * id) sparse,
        if(id % 7 = 0, NULL, string(id % 300)) code, string(id) late, CAST(NULL AS string) absent,
        id % 2 = 0 flag, id / 4 ratio, CAST(id / 8 AS decimal(30, 3)) wide,
        named_struct('a', array(id, NULL)) nested FROM range(70001);"""
    query = f"SELECT count(*), sum(hash(*)) FROM v WHERE {condition};"
    uncached, cached = get_output(create + query + "CACHE TABLE v;" + query).splitlines()[1::2]
    assert cached == uncached
    assert not cached.startswith("0")


def test_group_keys_outlive_the_distinct_sets_that_they_came_from():
    """A thread's short first keys leave its rows no room for the keys that another thread has."""
    table = (
        "CACHE TABLE t AS SELECT if(id % 65536 < 999, 'k', repeat('k', 20) || id DIV 2) AS k, "
        "repeat('v', 24) || id AS v FROM range(400000);"
    )
    sql = "SELECT sum(hash(k, n)) FROM (SELECT k, count({}v) AS n FROM t GROUP BY k)"
    assert get_output("--threads", "4", table + sql.format("DISTINCT ")) == get_output(
        table + sql.format("")
    )
