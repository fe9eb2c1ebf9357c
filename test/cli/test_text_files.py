"""CSV and JSON input. The expected rows of views with USING are Spark's."""

import csv
import gzip
import io
import json
import random
from pathlib import Path

import pytest
from conftest import BUILD, get_error, get_output

needs_json = pytest.mark.skipif(
    not (BUILD / "wholestage-json.so").exists(), reason="built without simdjson"
)


def write_file(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def define_view(file_format, content, options="", schema=""):
    write_file("input", content)
    columns = f"({schema})" if schema else ""
    options = f", {options}" if options else ""
    return f"CREATE TEMP VIEW t {columns} USING {file_format} OPTIONS (path 'input'{options});"


def read_rows(sql):
    return [json.loads(line) for line in get_output("--format", "jsonl", sql).splitlines()]


def read_types(setup, table="t"):
    rows = read_rows(f"{setup} DESCRIBE SELECT * FROM {table}")
    return " ".join(f"{row['col_name']}:{row['data_type']}" for row in rows)


def test_names_csv_columns_as_spark_does():
    view = define_view("csv", "a,A,,b\n1,2,3,4\n", "header true")
    assert read_types(view) == "a0:string A1:string _c2:string b:string"
    assert read_rows("SELECT _c3 FROM csv.`input`") == [{"_c3": "b"}, {"_c3": "4"}]


def test_infers_csv_types_as_spark_does():
    text = "007|1|1|1.5|2020-01-02|2020-01-02|TRUE|1\n"
    text += f"2|3000000000|{10**19}|NaN|2021-02-03|2020-01-02 03:04:05|false|x\n"
    types = read_types(define_view("csv", text, "sep '|', inferSchema true")).split()
    expected = "int bigint decimal(20,0) double date timestamp boolean string"
    assert [entry.split(":")[1] for entry in types] == expected.split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", ["a,b", 'a"b', '"a""b"', '"a"b', "a", ' "a"', None, "a,z"]),
        ("escape '\"'", ["a,b", '"a\\"b"', 'a"b', '"a"b', "a", ' "a"', None, "a,z"]),
    ],
)
def test_unquotes_csv_as_spark_does(options, expected):
    text = '"a,b",z\n"a\\"b",z\r\n"a""b",z\r"a"b,z\n"a" ,z\n "a",z\n \n"",z\n"a,z'
    rows = read_rows(define_view("csv", text, options) + "SELECT _c0 FROM t")
    assert [row.get("_c0") for row in rows] == expected


def test_handles_malformed_csv_by_mode():
    text, schema = "1,a\nx,b\n2\n3,c,d\n", "n int, s string"
    view = define_view("csv", text, schema=schema + ", _corrupt_record string")
    assert (
        get_output(view + "TABLE t") == 'n,s,_corrupt_record\n1,a,\n,b,"x,b"\n2,,2\n3,c,"3,c,d"\n'
    )
    view = define_view("csv", text, "mode 'DROPMALFORMED'", schema)
    assert get_output(view + "TABLE t; SELECT n FROM t") == "n,s\n1,a\nn\n1\n2\n3\n"
    view = define_view("csv", text, "mode 'FAILFAST'", schema)
    assert "line 2: Column 1 (`n`) has the value 'x'" in get_error(view + "TABLE t")
    assert get_output(view + "TABLE t LIMIT 1") == "n,s\n1,a\n"


def test_applies_csv_options():
    options = (
        "sep '||', comment '#', nullValue 'NA', dateFormat 'dd/MM/yyyy', timeZone 'Asia/Tokyo', "
        "encoding 'ISO-8859-1'"
    )
    content = b"#x\ncaf\xe9||NA||02/01/2020||2020-01-02 09:00:00||1,000.505\n"
    view = define_view("csv", content, options, "s string, n int, d date, t timestamp, m dec(6,2)")
    assert get_output(view + "SELECT s, n, d, unix_seconds(t) t, m FROM t") == (
        "s,n,d,t,m\ncafé,,2020-01-02,1577923200,1000.51\n"
    )
    assert "lineSep = ';' is not supported" in get_error(define_view("csv", "a", "lineSep ';'"))


def test_splits_csv_with_quoted_line_breaks():
    generator = random.Random(1)
    fragments = ["a" * 90, "b" * 61, ",", '"', "\n", "é"]
    values = ["".join(generator.choices(fragments, k=12)) for _ in range(30000)]
    values[9] = "c\n" * 400000
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("n", "s"), *enumerate(values)])
    write_file("large.csv", text.getvalue())
    assert Path("large.csv").stat().st_size > 8 << 20
    assert get_output("SELECT * FROM read_files('large.csv')") == text.getvalue()


@pytest.mark.parametrize("is_strict", [False, True])
def test_inferred_number_types_do_not_depend_on_the_order_of_rows(is_strict):
    numbers = ["0", "7", "-12", "007", "2147483647", "2147483648", "-2147483648", "12345678901"]
    numbers += ["0.5", "-0.25", "123456.789", "1.2.3", "-", "1-2", "0." + "1" * 20, "5x"]
    pairs = [(first, second) for first in numbers for second in numbers]
    header = ",".join(f"c{index}" for index in range(len(pairs)))
    first_row, second_row = (",".join(row) for row in zip(*pairs, strict=True))
    view = define_view(
        "csv", f"{header}\n{first_row}\n{second_row}\n", "header true, inferSchema true"
    )
    table = "read_files('input', format => 'csv')" if is_strict else "t"
    types = (entry.split(":")[1] for entry in read_types(view, table).split())
    type_by_pair = dict(zip(pairs, types, strict=True))
    assert all(type_by_pair[a, b] == type_by_pair[b, a] for a, b in pairs)
    assert type_by_pair["2147483647", "2147483648"] == "bigint"
    assert type_by_pair["123456.789", "1.2.3"] == "string"


def test_infers_from_last_split():
    view = define_view("csv", f"1,{'x' * 200}\n" * 50000 + "0.5,y", "inferSchema true")
    assert get_output(view + "SELECT count(*) n, sum(_c0) s FROM t") == "n,s\n50001,50000.5\n"


CLEAN = "id,name,zip,day\n1,Zoë,01234,2024-02-29\n2,Al,98765,\n"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.CSV", CLEAN.encode("utf-8-sig"), ""),
        ("a.txt", CLEAN.replace(",", "\t").encode("utf-16"), ""),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0), ""),
        ("a.csv", CLEAN.replace("\n", "\r\n\r\n,,,\r\n"), ""),
        ("a.csv", CLEAN.replace("\n", ",\r"), ""),
        ("a.csv", CLEAN.replace(",", "; "), ""),
        ("a.csv", "sep=:\n" + CLEAN.replace(",", ":"), ""),
        ("a.csv", "Title\n\n" + CLEAN, ", skipRows => 1"),
        ("a.csv", CLEAN.encode("cp1252"), ", encoding => 'windows-1252'"),
        ("a.csv", CLEAN.replace("2024-02-29", "29.2.2024"), ", dateFormat => 'd.M.yyyy'"),
    ],
)
def test_reads_saved_variant(name, content, options):
    write_file(name, content)
    table = f"read_files('{name}'{options})"
    assert get_output(f"SELECT * FROM {table}") == CLEAN
    assert read_types("", table) == "id:bigint name:string zip:string day:date"


def test_reads_the_minus_signs_of_ledgers():
    write_file("a.csv", "a,b,c,d\n(1.50),2.25-,\u22123,(4)\n5,6,7,8-\n")
    assert get_output("FROM read_files('a.csv')") == "a,b,c,d\n-1.5,-2.25,-3,(4)\n5.0,6.0,7,8-\n"
    view = "CREATE TEMP VIEW v (a double) USING csv OPTIONS (path 'a.csv', header true)"
    assert get_output(f"{view}; SELECT a FROM v") == "a\n\n5.0\n"


def test_reads_decimal_comma():
    write_file("a.csv", "a;b\n1.234,5;1234567890123456,78\n")
    table = "read_files('a.csv', decimalSeparator => ',', thousandsSeparator => '.')"
    assert get_output(f"SELECT * FROM {table}") == "a,b\n1234.5,1234567890123456.78\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\na,b\n1,2\n", "", "skipRows"),
        ("Title;;\na;b;c\n", "", "skipRows"),
        ("a,b\r\n1,2\r\n3\r\n", "", "a.csv, line 3: The field count is 1, not 2"),
        ('a,b\n1,"x\n', "", "line 2: A quoted field has no closing quote"),
        (b"a,b\n1,\xe9\n", "", "line 2: The text is not valid UTF-8"),
        ("a;b\n1;2,5\n", "", "line 2: Column 2 (`b`) has numbers such as '2,5'"),
        ("a\n01/02/2024\n", "", "dateFormat"),
        ("a,b\n1,2\na,b\n", "", "line 3: The record repeats the header"),
        ('a,b\n"\n",1\ny,z\n', ", schema => 'a string, b int'", "line 4: Column 2 (`b`)"),
        ("b,a\n1,2\n", ", schema => 'a int, b int'", "names column 1 `b`"),
        ("a\n1\n", ", headr => true", "no option `headr`"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "", "truncated"),
        (b"PK\3\4", "", "Excel"),
    ],
)
def test_names_cause_of_rejection(content, options, message):
    write_file("a.csv", content)
    assert message in get_error(f"SELECT * FROM read_files('a.csv'{options})")


def test_reads_its_own_zstd_output():
    get_output("-o", "a.csv.zst", "SELECT id, md5(string(id)) AS s FROM range(50000)")
    sql = "SELECT count(s), sum(id) FROM read_files('a.csv.zst')"
    assert get_output(sql).splitlines()[1] == "50000,1249975000"
    write_file("a.csv.zst", Path("a.csv.zst").read_bytes()[:-9])
    assert "Zstandard data is truncated" in get_error(sql)


def test_reads_partitioned_csv():
    for year in (2023, 2024):
        Path(f"sales/year={year}").mkdir(parents=True)
        write_file(f"sales/year={year}/part.csv", f"n\n{year % 10}\n")
    assert get_output("SELECT * FROM read_files('sales') WHERE year > 2023") == "n,year\n4,2024\n"


@needs_json
def test_infers_json_types_as_spark_does():
    text = '{"n":1,"r":1,"s":1,"o":{"y":[1]},"e":{},"z":null}\n'
    text += f'{{"n":{10**19},"r":1.5,"s":[1, 2.50],"o":{{"x":true,"y":[]}}}}'
    view = define_view("json", text)
    assert read_types(view) == (
        "n:decimal(20,0) o:struct<x:boolean,y:array<bigint>> r:double s:string z:string"
    )
    assert read_rows(view + "SELECT s, o FROM t") == [
        {"s": "1", "o": {"y": [1]}},
        {"s": "[1, 2.50]", "o": {"x": True, "y": []}},
    ]


@needs_json
def test_handles_malformed_json_by_mode():
    text = '{"a":1} x\n\n[{"a":2},{"a":3}]\n{\'a\':4}\n{"a":05}\n{"a":6,}\nnull\n'
    assert read_rows(define_view("json", text) + "TABLE t") == [
        *({"a": number} for number in range(1, 5)),
        *({"_corrupt_record": line} for line in ('{"a":05}', '{"a":6,}', "null")),
    ]
    assert (
        get_output(define_view("json", text, "mode 'DROPMALFORMED'") + "TABLE t")
        == "a\n1\n2\n3\n4\n"
    )
    assert "line 5" in get_error(define_view("json", text, "mode 'FAILFAST'"))
    view = define_view("json", text, "mode 'FAILFAST'", "a int")
    assert get_output(view + "TABLE t LIMIT 1") == "a\n1\n"
    assert "line 5" in get_error(view + "TABLE t")


@needs_json
def test_keeps_json_fields_beside_mismatch():
    text = '{"a":[{"x":1},{"x":"q"}],"m":{"k\\u00e9":1}}\n{"a":[{"x":1},3],"m":{"k":2,"l":"z"}}\n'
    text += '{"a":[{"x":7}],"m":{}}\n'
    view = define_view("json", text, schema="a array<struct<x:int>>, m map<string,int>")
    assert read_rows(view + "TABLE t") == [
        {"a": [{"x": 1}, {}], "m": {"ké": 1}},
        {},
        {"a": [{"x": 7}], "m": {}},
    ]


@needs_json
def test_reads_json_document_strictly():
    write_file("a.json", json.dumps([{"a": 1}, {"a": "x"}], indent=1))
    assert get_output("SELECT * FROM read_files('a.json')") == "a\n1\nx\n"
    message = get_error("SELECT * FROM read_files('a.json', schema => 'a int')")
    assert 'a.json, line 6: The column `a` has the value "x"' in message


@needs_json
def test_splits_json_lines():
    write_file("a.jsonl", "".join(f'{{"n":{n},"s":"{"x" * 300}"}}\r\n' for n in range(30000)))
    query = "SELECT count(*) c, sum(n) s FROM json.`a.jsonl`"
    assert get_output(query) == f"c,s\n30000,{sum(range(30000))}\n"


@needs_json
def test_flat_json_records_read_as_any_others_do():
    """A leading space keeps a record from the fast path."""
    generator = random.Random(7)
    keys = ['"a"', '"b"', '"é"', '"a\\u0062"', '"' + "k" * 40 + '"', '"' + "k" * 70 + '"', "a"]
    values = ["0", "-7", "01", "1.50", "1.", "-", "2e3", "9" * 33, "0." + "1" * 35, "true", "nul"]
    values += [
        "null",
        "false",
        '""',
        '"x"',
        '"ü' + "y" * 40 + '"',
        '"a\\"b"',
        '"\t"',
        "[1]",
        '"open',
    ]
    lines = []
    for _ in range(400):
        chosen = generator.choices(keys, [9, 9, 3, 1, 2, 2, 1], k=generator.randint(0, 4))
        comma, colon = generator.choice([(",", ":"), (", ", ": "), (" ,", ":"), (",", " :")])
        for _ in range(generator.randint(1, 6)):
            members = (key + colon + generator.choice(values) for key in chosen)
            lines.append(("{" + comma.join(members) + "}").encode())
    lines += [b'{"a":"\xff"}', b'{"\xff":1}', b'{"a":1,}', b'{"a":1}}', b'{"a":"x""b":2}']
    schema = f"a string, b double, `é` bigint, ab string, {'k' * 40} string, {'k' * 70} boolean"
    results = []
    for indentation in (b"", b" "):
        content = b"".join(indentation + line + b"\n" for line in lines)
        results.append(get_output(define_view("json", content, schema=schema) + "TABLE t"))
    assert results[0] == results[1] and results[0].count("\n") > len(lines)
