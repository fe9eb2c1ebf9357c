"""spark.read and DataFrame.write."""

import os
import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pyspark.sql.connect import proto

from wholestage._output import SaveMode
from wholestage._output import write_files as write_result
from wholestage.spark._catalog import format_view_name
from wholestage.spark._errors import ILLEGAL_ARGUMENT, SparkError, create_unsupported_error
from wholestage.spark._query import Resource
from wholestage.spark._sql import format_fields, quote_name, quote_string
from wholestage.spark._text_files import read_text
from wholestage.spark._unions import match_by_name

if TYPE_CHECKING:
    from wholestage.spark._backend import Backend
    from wholestage.spark._translation import Translation

SAVE_MODES: dict[int, SaveMode] = {
    proto.WriteOperation.SAVE_MODE_APPEND: "append",
    proto.WriteOperation.SAVE_MODE_OVERWRITE: "overwrite",
    proto.WriteOperation.SAVE_MODE_IGNORE: "ignore",
}


def get_format(backend: "Backend", name: str) -> str:
    return (name or backend.settings.get("spark.sql.sources.default")).lower()


def make_absolute(path: str) -> str:
    """A URI of another file system stays as it is, for the engine to refuse."""
    local_path = re.sub(r"^file:(//localhost(?=/)|//)?", "", path)
    return path if "://" in local_path else os.path.abspath(local_path)


def get_options(message: proto.Read.DataSource | proto.WriteOperation) -> dict[str, str]:
    return {key.lower(): value for key, value in message.options.items()}


def open_files(backend: "Backend", source: proto.Read.DataSource, path: str) -> Resource:
    options = get_options(source) | {"path": path}
    columns = f"({format_fields(backend.parse_schema(source.schema))})" if source.schema else ""
    pairs = ", ".join(f"{quote_string(key)} {quote_string(text)}" for key, text in options.items())
    file_format = quote_name(get_format(backend, source.format))
    try:
        return backend.register_files(path, f"{columns} USING {file_format} OPTIONS ({pairs})")
    except SparkError as error:
        if not columns or error.error_class != "UNABLE_TO_INFER_SCHEMA":
            raise
    return backend.register_files(path, f"{columns} USING {file_format}")  # it has no files


def translate_read(translation: "Translation", message: proto.Read) -> str:
    if message.is_streaming:
        raise create_unsupported_error("readStream")
    if message.HasField("named_table"):
        name = format_view_name(message.named_table.unparsed_identifier)
        return f"FROM #QUERY({translation.quote_sql(f'FROM {quote_name(name)}')})"
    backend, source = translation.backend, message.data_source
    paths = [*source.paths, *filter(None, [get_options(source).get("path")])]
    if not paths:
        raise SparkError("UNABLE_TO_INFER_SCHEMA", "load() needs a path.")
    if get_format(backend, source.format) == "text":
        schema = backend.parse_schema(source.schema or "value string")
        translation.has_text_files = True
        return read_text(translation, list(map(make_absolute, paths)), get_options(source), schema)
    branches = []
    for path in map(make_absolute, paths):
        # A DataFrame lists its files and infers its schema once, not for each request.
        files = backend.find_or_create(
            (translation.plan_id, path), partial(open_files, backend, source, path)
        )
        branches.append(f"FROM {translation.use(files)}")
    translation.file_queries += branches
    if len(branches) == 1:
        return branches[0]
    match_by_name(translation, branches, allows_missing=True)
    return " UNION ALL ".join(f"({branch})" for branch in branches)


def list_input_files(translation: "Translation") -> list[str]:
    """A file without rows is not listed."""
    queries = (f"{sql} |> #SELECT DISTINCT input_file_name()" for sql in translation.file_queries)
    return sorted({uri for sql in queries for (uri,) in translation.backend.fetch_rows(sql)})


def write_files(translation: "Translation", message: proto.WriteOperation) -> None:
    backend, options = translation.backend, get_options(message)
    if message.HasField("table"):
        raise create_unsupported_error("A stored table (saveAsTable or insertInto)")
    if message.HasField("bucket_by") or message.sort_column_names:
        raise create_unsupported_error("bucketBy or sortBy")
    file_format = get_format(backend, message.source)
    sql = translation.translate(message.input)
    if file_format == "noop":
        for _ in backend.read_batches(backend.prepare(sql).stream()):
            pass
        return
    path = options.pop("path", "")
    if not (path := message.path or path):
        raise SparkError("", "save() needs a path.", ILLEGAL_ARGUMENT)
    if file_format == "parquet":
        codec = backend.settings.get("spark.sql.parquet.compression.codec")
        options.setdefault("compression", codec)
    path, mode = make_absolute(path), SAVE_MODES.get(message.mode, "error")
    columns = list(message.partitioning_columns)
    default_scope = backend.settings.get("spark.sql.sources.partitionOverwriteMode")
    is_dynamic = options.pop("partitionoverwritemode", default_scope).lower() == "dynamic"
    source = backend.prepare(sql)._open_source()

    def write(directory: str) -> None:
        with backend.convert_errors():
            write_result(source, directory, file_format, columns, mode, 0, True, options)

    if is_dynamic and columns and mode == "overwrite" and os.path.isdir(path):
        with TemporaryDirectory(prefix=".staging-", dir=path) as staging_directory:
            write(f"{staging_directory}/new")
            replace_partitions(Path(staging_directory), Path(path), len(columns))
    else:
        write(path)
    backend.refresh_files(path)


def replace_partitions(staging_directory: Path, destination: Path, depth: int) -> None:
    """Moves each partition from `staging_directory`/new, and the one it replaces beside that."""
    source = staging_directory / "new"
    for index, partition in enumerate(sorted(source.glob("/".join(["*=*"] * depth)))):
        target = destination / partition.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        backup = staging_directory / f"old-{index}"
        try:
            if target.exists():
                target.rename(backup)
            partition.rename(target)
        finally:  # the staging directory is about to be deleted
            if backup.exists() and not target.exists():
                backup.rename(target)
