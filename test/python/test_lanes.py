"""Optimized code against plain Python: speculation, filters and vectorized text."""

import ctypes
import itertools
import mmap
import platform
import random
import re

import pytest
import wholestage

pa = pytest.importorskip("pyarrow")

SETTINGS = [{}, {"wholestage.vectorWidth": 16}, {"wholestage.vectorWidth": 4}]
if platform.machine() == "x86_64":
    SETTINGS.append({"wholestage.cpu": "x86-64"})


@pytest.fixture(params=SETTINGS, ids=str)
def engine(request):
    return wholestage.Engine(request.param)


def check_columns(engine, table, columns, where=("true", lambda *_: True)):
    """`columns` maps SQL to a function of a row's values, which is not asked about NULLs."""
    rows = [row for row in zip(*table.to_pydict().values(), strict=True) if where[1](*row)]
    sql = f"SELECT {', '.join(columns)} FROM t WHERE {where[0]}"
    result = pa.table(engine.sql(sql, t=table))
    result.validate(full=True)
    for (text, expected), column in zip(columns.items(), result.columns, strict=True):
        used = [i for i, name in enumerate(table.column_names) if re.search(rf"\b{name}\b", text)]
        assert column.to_pylist() == [
            None if any(row[i] is None for i in used) else expected(*row) for row in rows
        ], text


def or_null(rng, value):
    return None if rng.random() < 0.2 else value


# Numbers


def remainder(a, b):
    return abs(a) % b * (-1 if a < 0 else 1)


def create_arithmetic_cases(bits):
    def null_if_overflow(number):
        return number if -(2 ** (bits - 1)) <= number < 2 ** (bits - 1) else None

    return {
        "try_add(a, b)": lambda a, b: null_if_overflow(a + b),
        "try_subtract(a, b)": lambda a, b: null_if_overflow(a - b),
        "try_multiply(a, b)": lambda a, b: null_if_overflow(a * b),
        "try_add(1000, a)": lambda a, _: null_if_overflow(1000 + a),
        "try_subtract(-2, a)": lambda a, _: null_if_overflow(-2 - a),
        "try_subtract(a, 3)": lambda a, _: null_if_overflow(a - 3),
        "try_multiply(a, -1)": lambda a, _: null_if_overflow(-a),
        "try_multiply(3, a)": lambda a, _: null_if_overflow(3 * a),
        "a % 7": lambda a, _: remainder(a, 7),
        "a % 131071": lambda a, _: remainder(a, 131071),
        "pmod(a, 1000)": lambda a, _: a % 1000,
        "a div 49": lambda a, _: (a - remainder(a, 49)) // 49,
    }


def create_pairs_table(pairs, bits):
    kind = pa.int64() if bits == 64 else pa.int32()
    return pa.table([pa.array(side, kind) for side in zip(*pairs, strict=True)], names=["a", "b"])


@pytest.mark.parametrize("bits", [32, 64])
def test_overflow_is_found_on_either_side_of_the_limits(engine, bits):
    rng, half = random.Random(bits), 2 ** (bits - 1)
    edges = [sign * 2**i + step for sign in (1, -1) for i in (0, bits // 2) for step in (-1, 0, 1)]
    edges += [half - 1, half - 1000, half - 1001, -half, 2 - half, 3 - half, half // 3 + 1]
    pairs = list(itertools.product(edges, repeat=2))
    for _ in range(3000):
        a = (rng.getrandbits(rng.randrange(1, bits)) or 1) * rng.choice([1, -1])
        product = half * rng.choice([2, 3, 4, 5, 6, 8]) // rng.choice([2, -2])
        pairs.append(
            (a, or_null(rng, min(max(product // a + rng.randint(-1, 1), -half), half - 1)))
        )
    check_columns(engine, create_pairs_table(pairs, bits), create_arithmetic_cases(bits))


@pytest.mark.parametrize("widths", [[32, 33, 48, 49, 62, 63, 64], [32, 62, 64], [64, 32]], ids=str)
def test_numbers_may_grow_from_batch_to_batch(engine, widths):
    rng, batches = random.Random(1), []
    for half in (2 ** (width - 1) for width in widths):
        numbers = [half - 1, -half, *(or_null(rng, rng.randrange(-half, half)) for _ in range(18))]
        batches.append(create_pairs_table(itertools.product(numbers, repeat=2), 64))
    check_columns(engine, pa.concat_tables(batches), create_arithmetic_cases(64))


# Filters


@pytest.mark.parametrize(
    "selectivities", [[0.5], [0.01], [0.99], [0, 1, 0.002, 0, 0.7, 0.002]], ids=str
)
def test_a_filter_keeps_the_nulls_and_booleans_of_its_rows(engine, selectivities):
    rng, rows = random.Random(2), 24_007
    columns = {
        "keep": [rng.random() < selectivities[i * len(selectivities) // rows] for i in range(rows)],
        "n": [or_null(rng, i) for i in range(rows)],
        "flag": [or_null(rng, rng.random() < 0.5) for _ in range(rows)],
    }
    table = pa.Table.from_batches(pa.table(columns).slice(3).to_batches(9001))
    outputs = {"n": lambda _, n, __: n, "flag": lambda _, __, flag: flag}
    check_columns(engine, table, outputs, ("keep", lambda keep, *_: keep))
    check_columns(engine, table, outputs)


# Text


def allocate_before_guard_page(data):
    """A buffer whose last byte is the last that can be read."""
    size = (len(data) // mmap.PAGESIZE + 1) * mmap.PAGESIZE
    memory = mmap.mmap(-1, size + mmap.PAGESIZE)
    memory[size - len(data) : size] = data
    guard_address = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + size
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard_address), mmap.PAGESIZE, 0) == 0
    return pa.foreign_buffer(guard_address - len(data), len(data), memory)


def create_guarded_batch(texts):
    array = pa.array(texts, pa.string())
    validity, offsets, _ = array.buffers()
    data = allocate_before_guard_page("".join(filter(None, texts)).encode())
    return pa.record_batch(
        {"s": pa.Array.from_buffers(array.type, len(array), [validity, offsets, data])}
    )


def create_like_matcher(pattern):
    return lambda s: re.fullmatch(pattern.replace("%", ".*"), s) is not None


PATTERNS = ["%ab%", "%aab%ba%", "a%b%a", "ab%ab%", "%b%%a", "%é%", "%" + "ab" * 8 + "%"]
TEXT_FUNCTIONS = {
    "s": lambda s: s,
    "length(s)": len,
    "upper(s)": str.upper,
    "lower(concat(s, 'Z@[', s))": lambda s: f"{s}z@[{s}".lower(),
    "substr(s, 2, 5)": lambda s: s[1:6],
    "right(s, 3)": lambda s: s[-3:],
    "lpad(s, 4, '-')": lambda s: s[:4].rjust(4, "-"),
    "split_part(s, 'Z', 1)": lambda s: s.split("Z")[0],
    "split_part(s, 'aba', 3)": lambda s: [*s.split("aba"), "", ""][2],
    "s = 'ab'": lambda s: s == "ab",
    "contains(s, 'Zb')": lambda s: "Zb" in s,
    "instr(s, 'bZ')": lambda s: s.find("bZ") + 1,
    "locate('Z', s, 34)": lambda s: s.find("Z", 33) + 1,
    "locate('a', s, 0)": lambda _: 0,
    **{f"s LIKE '{pattern}'": create_like_matcher(pattern) for pattern in PATTERNS},
}


@pytest.mark.parametrize("late_letters", ["{", "é"])
def test_text_is_read_no_further_than_its_buffer(engine, late_letters):
    rng, batches = random.Random(3), []
    for count in [*range(1, 20), 5000, *range(1, 20)]:
        letters = ["a", "b", "ab" * 4] * 6 + ["Z", "`"] + [late_letters] * (len(batches) > 19)
        sizes = (rng.choice([0, 1, 2, rng.randrange(40)]) for _ in range(count))
        batches.append(
            create_guarded_batch([or_null(rng, "".join(rng.choices(letters, k=n))) for n in sizes])
        )
    check_columns(engine, pa.Table.from_batches(batches), TEXT_FUNCTIONS)


def create_integer_parser(bits):
    def read(text):
        is_number = re.fullmatch(r" *[-+]?[0-9]+ *", text)
        return (
            int(text) if is_number and -(2 ** (bits - 1)) <= int(text) < 2 ** (bits - 1) else None
        )

    return read


def test_integers_are_read_from_text(engine):
    rng = random.Random(4)
    texts = ["", "-", "-0", "--1", "-128", "128", "2147483648", "-2147483648", None]
    for size in range(1, 21):
        digits = "".join(rng.choices("0123456789", k=size))
        texts += [digits, "9" * size]
        texts += [digits[:i] + other + digits[i:] for i in range(size + 1) for other in "-+ /:é"]
    casts = {"tinyint": 8, "int": 32, "bigint": 64}
    check_columns(
        engine,
        pa.Table.from_batches([create_guarded_batch(texts), create_guarded_batch(["7"])]),
        {f"try_cast(s AS {name})": create_integer_parser(bits) for name, bits in casts.items()},
    )
