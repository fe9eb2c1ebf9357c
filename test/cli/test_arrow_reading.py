"""Arrow IPC files with dictionaries, hidden values and malformed buffers."""

import struct
from pathlib import Path

import pytest
from conftest import get_error, get_output, needs_arrow

pa = pytest.importorskip("pyarrow")
pytestmark = needs_arrow


def write(columns, batch_rows=None):
    table = pa.table(columns)
    with pa.ipc.new_file("t.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=batch_rows)


def query_lines(sql):
    return get_output(sql.replace("$t", "arrow.`t.arrow`")).splitlines()[1:]


def create_strings(offsets, data, offset_type="i"):
    data_type = pa.string() if offset_type == "i" else pa.large_string()
    buffers = [None, pa.py_buffer(struct.pack(f"<{len(offsets)}{offset_type}", *offsets)), data]
    return pa.Array.from_buffers(data_type, len(offsets) - 1, buffers)


@pytest.mark.parametrize("value_type", [pa.string(), pa.large_string(), pa.string_view()])
@pytest.mark.parametrize("entry_count", [3, 1000])
def test_dictionaries_shorter_and_longer_than_a_batch(value_type, entry_count):
    entries = [f"entry {'x' * (i % 3 * 5)}{i}" for i in range(entry_count)]
    indexes = [None if i % 7 == 0 else i * 13 % entry_count for i in range(300)]
    column = pa.DictionaryArray.from_arrays(
        pa.array(indexes, pa.uint16()), pa.array(entries, value_type)
    )
    write({"s": column, "nested": pa.ListArray.from_arrays(range(301), column)}, batch_rows=100)
    expected = ["," if i is None else f"{entries[i]},{entries[i]}" for i in indexes]
    assert query_lines("SELECT s, nested[0] FROM $t") == expected


def test_unused_entries_of_a_long_dictionary_are_not_examined():
    entries = create_strings([0, 1, 2, 1000, 3, 4], pa.py_buffer(b"abcd"))
    write({"s": pa.DictionaryArray.from_arrays([0, 4], entries, safe=False)})
    assert query_lines("SELECT s FROM $t") == ["a", "d"]


@pytest.mark.parametrize("offset_type", ["i", "q"])
@pytest.mark.parametrize("position", [1, 32768])
def test_a_bad_interior_offset_is_refused(offset_type, position):
    offsets = list(range(40001))
    offsets[position] = 2**30
    write({"s": create_strings(offsets, pa.py_buffer(b"a" * 40000), offset_type)})
    assert "offsets that decrease" in get_error("SELECT max(s) FROM arrow.`t.arrow`")


def test_values_under_null_parents_are_ignored():
    times = pa.array([1, 2 * 10**9], pa.timestamp("ns"))
    mask = pa.array([True, False])
    record = pa.StructArray.from_arrays([times], ["t"])
    write(
        {
            "record": pa.StructArray.from_arrays([record], ["inner"], mask=mask),
            "list": pa.ListArray.from_arrays([0, 1, 2], times, mask=mask),
            "fixed": pa.FixedSizeListArray.from_arrays(times, 1, mask=mask),
            "entry": pa.DictionaryArray.from_arrays([None, 1], times),
        }
    )
    sql = "SELECT second(record.inner.t), second(list[0]), second(fixed[0]), second(entry) FROM $t"
    assert query_lines(sql) == [",,,", "2,2,2,2"]


def test_an_unreadable_column_fails_only_a_query_that_uses_it():
    write({"time": pa.array([1], pa.time32("s")), "n": [7]})
    assert query_lines("SELECT n FROM $t") == ["7"]
    assert "`time`" in get_error("SELECT * FROM arrow.`t.arrow`")


def test_a_string_that_is_not_utf8_is_read():
    write({"s": ["abc"]})
    Path("t.arrow").write_bytes(Path("t.arrow").read_bytes().replace(b"abc", b"a\xffc"))
    assert query_lines("SELECT hex(s) FROM $t") == ["61FF63"]
