"""Which files a path stands for, and the columns that their directories give them."""

import json
from pathlib import Path

import pytest
from conftest import get_error, get_output, needs_arrow

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pytestmark = needs_arrow

FORMATS = ["parquet", "arrow"]


def write(path, table):
    table = pa.table(table)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if ".parquet" in path:
        pq.write_table(table, path)
    else:
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write(table)


def query_lines(sql, *options):
    return get_output(*options, sql).splitlines()


@pytest.mark.parametrize("kind", FORMATS)
def test_partitions_become_columns_and_are_pruned(kind):
    write(f"t/year=2023/city=a%2Fb/0.{kind}", {"v": [1, 2]})
    write(f"t/year=2024/city=__HIVE_DEFAULT_PARTITION__/0.{kind}", {"v": [3]})
    assert query_lines(f"SELECT * FROM {kind}.`t`") == [
        "v,year,city",
        "1,2023,a/b",
        "2,2023,a/b",
        "3,2024,",
    ]
    Path("t/year=2025/city=c").mkdir(parents=True)
    Path(f"t/year=2025/city=c/0.{kind}").write_text("damaged")
    assert query_lines(f"SELECT count(*) n FROM {kind}.`t` WHERE year < 2025") == ["n", "3"]
    assert query_lines(f"SELECT v FROM {kind}.`t` WHERE city IS NULL") == ["v", "3"]
    assert "year=2025" in get_error(f"SELECT max(v) FROM {kind}.`t`")


def test_partition_types_are_inferred_as_in_spark():
    cases = [
        ("01", "+2", "int 1"),
        ("1", "3000000000", "bigint 1"),
        ("1e3", "5", "decimal(10,0) 1000"),
        ("1.5", "2", "double 1.5"),
        ("1.50", "3000000000", "string 1.50"),
        ("2024-01-31", "2024-02-29", "date 2024-01-31"),
        ("2024-01-31", "2024-02-30", "string 2024-01-31"),
        ("2024-01-31", "2024-01-31 10%3A00%3A00.5", "timestamp 2024-01-31 00:00:00"),
        ("true", "false", "string true"),
    ]
    for row in (0, 1):
        directories = "/".join(f"k{i}={case[row]}" for i, case in enumerate(cases))
        write(f"t/{directories}/0.parquet", {"row": [row]})
    columns = ", ".join(f"typeof(k{i}) || ' ' || string(k{i}) k{i}" for i in range(len(cases)))
    sql = f"SELECT {columns} FROM parquet.`t` WHERE row = 0"
    assert list(json.loads(get_output("--format", "jsonl", sql)).values()) == [c[2] for c in cases]


def test_declared_types_and_base_path():
    write("t/zip=01234/0.parquet", {"v": pa.array([1], pa.int32())})
    view = "CREATE TEMPORARY VIEW v {} USING parquet OPTIONS ({}); SELECT * FROM v"
    declared = view.format("(zip string, v bigint, absent date)", "path 't'")
    assert query_lines(declared) == ["v,absent,zip", "1,,01234"]
    assert query_lines(view.format("", "path 't/zip=01234'")) == ["v", "1"]
    assert query_lines(view.format("", "path 't/*', basePath './t/'")) == ["v,zip", "1,1234"]
    assert "INVALID_PARTITION_VALUE" in get_error(view.format("(zip boolean)", "path 't'"))


def test_inconsistent_directories_are_refused():
    write("t/a=1/0.parquet", {"v": [1]})
    write("t/b=1/0.parquet", {"v": [2]})
    assert "CONFLICTING_PARTITION_COLUMN_NAMES" in get_error("SELECT * FROM parquet.`t`")
    write("u/plain/0.parquet", {"v": [3]})
    assert "`plain`" in get_error("SELECT * FROM parquet.`u`")
    assert query_lines("SELECT * FROM read_files('u', recursiveFileLookup => true)") == ["v", "3"]


def test_file_names_pass_through_with_queries_unions_and_joins():
    write("a/0.parquet", {"v": [1]})
    write("b/0.parquet", {"v": [2]})
    sql = """WITH w AS (SELECT v FROM parquet.`a` UNION ALL SELECT v FROM parquet.`b`
                   UNION ALL SELECT 3)
        SELECT right(input_file_name(), 11) AS f, v FROM range(4) JOIN w ON id = v ORDER BY v"""
    assert query_lines(sql) == ["f,v", "a/0.parquet,1", "b/0.parquet,2", '"",3']
    both = "SELECT input_file_name() FROM parquet.`a`, parquet.`b`"
    assert "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION" in get_error(both)


def test_file_uris():
    write("a b/0.parquet", {"v": [1]})
    sql = f"SELECT input_file_name() AS f, * FROM parquet.`file://{Path.cwd()}/./a b`"
    assert query_lines(sql) == ["f,v", f"{Path.cwd().as_uri()}/a%20b/0.parquet,1"]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("path", ["t", "t/*"])
def test_hidden_unfinished_and_empty_files_are_skipped(kind, path):
    for name in ("1.{}", "2.{}._COPYING_", ".3.{}", "_temporary/4.{}"):
        write(f"t/{name.format(kind)}", {"v": [1]})
    Path(f"t/0.{kind}").touch()
    assert query_lines(f"SELECT * FROM {kind}.`{path}`") == ["v", "1"]


def test_only_committed_streaming_output_is_read():
    Path("t/_spark_metadata").mkdir(parents=True)
    batches = {"8": ["expired"], "9.compact": ["a b"], "10": ["c"], ".11.tmp": ["uncommitted"]}
    for batch, names in batches.items():
        entries = []
        for name in names:
            write(f"t/k=1/{name}.parquet", {"name": [name]})
            uri = Path(f"/moved/t/k=1/{name}.parquet").as_uri()
            entries.append(json.dumps({"path": uri, "action": "add"}, separators=(",", ":")))
        Path("t/_spark_metadata", batch).write_text("\n".join(["v1", *entries]))
    assert query_lines("SELECT * FROM parquet.`t`") == ["name,k", "a b,1", "c,1"]


@pytest.mark.parametrize("kind", FORMATS)
def test_columns_are_matched_by_name(kind):
    required = pa.schema([pa.field("s", pa.string(), False), ("t", pa.timestamp("ms"))])
    write(f"t/0.{kind}", pa.table({"s": ["a"], "t": [1000]}, schema=required))
    categories = pa.array(["b"]).dictionary_encode()
    write(
        f"t/1.{kind}", {"n": [7], "T": pa.array([2 * 10**9], pa.timestamp("ns")), "s": categories}
    )
    write(f"t/2.{kind}", {"s": pa.array(["c"], pa.large_string())})
    columns = "s, second(t) AS t"
    assert query_lines(f"SELECT {columns} FROM {kind}.`t`") == ["s,t", "a,1", "b,2", "c,"]
    assert query_lines(f"SELECT {columns}, n FROM read_files('t') WHERE n = 7")[1:] == ["b,2,7"]


@pytest.mark.parametrize("kind", FORMATS)
def test_nanoseconds_are_truncated_only_on_request(kind):
    write(f"t.{kind}", {"t": pa.array([1500, -1], pa.timestamp("ns", "UTC")), "n": [1, 2]})
    sql = f"SELECT unix_micros(t) AS t FROM {kind}.`t.{kind}`"
    assert "wholestage.truncateNanoseconds" in get_error(sql)
    assert query_lines(sql, "--conf", "wholestage.truncateNanoseconds=true") == ["t", "1", "-1"]
    assert query_lines(f"SELECT sum(n) AS n FROM {kind}.`t.{kind}`") == ["n", "3"]
