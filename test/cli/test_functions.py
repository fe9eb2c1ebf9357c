"""What recorded answers cannot check: refused functions, and the formats of zone files."""

import re
import struct
from datetime import UTC, datetime
from pathlib import Path

from conftest import ROOT, get_error, get_output


def test_unsupported_functions_are_refused_by_name():
    section = (ROOT / "docs/functions.md").read_text().partition("## Not supported")[2]
    names = re.findall(r"`(\w+)`", section)
    assert "xpath" in names
    assert not set(names) & set(get_output("--format", "csv", "SHOW FUNCTIONS").split())
    for name in ("xpath", "PARSE_JSON", "hll_sketch_agg"):
        message = get_error(f"SELECT {name}('a')")
        assert message.startswith("[UNSUPPORTED_FEATURE]")
        assert f"`{name.lower()}`" in message.lower()


def write_zone_file(path, transitions):
    """Writes (UTC time, is summer time) pairs as TZif, followed by the European Union's rule."""
    types = struct.pack(">iBBiBB", 7200, 0, 0, 10800, 1, 4) + b"EET\0EEST\0"
    headers = [b"TZif2" + struct.pack(">27x3i", count, 2, 9) for count in (0, len(transitions))]
    times = b"".join(struct.pack(">q", int(time.timestamp())) for time, _ in transitions)
    block = times + bytes(is_summer for _, is_summer in transitions) + types
    path.write_bytes(headers[0] + types + headers[1] + block + b"\nEET-2EEST,M3.5.0/3,M10.5.0/4\n")


def test_a_transition_that_changes_nothing_delays_the_yearly_rule(monkeypatch):
    transitions = [
        (datetime(1999, 3, 28, 1, tzinfo=UTC), True),
        (datetime(1999, 10, 31, 1, tzinfo=UTC), False),
        (datetime(2003, 1, 1, tzinfo=UTC), False),
    ]
    write_zone_file(Path("Slim"), transitions)
    monkeypatch.setenv("TZDIR", str(Path.cwd()))
    sql = """SELECT hour(from_utc_timestamp(make_timestamp(id, 6, 14, 12, 0, 0), 'Slim')) AS h
             FROM range(1999, 2005)"""
    assert get_output("--format", "csv", sql).split() == ["h", "15", "14", "14", "14", "15", "15"]
