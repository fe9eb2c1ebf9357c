"""The calls of Spark Connect's service, as functions from request to response messages."""

import itertools
import math
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql.connect import proto
from pyspark.sql.connect.expressions import LiteralExpression
from pyspark.sql.connect.types import pyspark_types_to_proto_types
from pyspark.sql.conversion import ArrowTableToRowsConversion
from pyspark.sql.pandas.types import _deduplicate_field_names
from pyspark.sql.types import DataType

from wholestage.spark._analysis import analyze_plan
from wholestage.spark._backend import Backend
from wholestage.spark._commands import run_command, serialize_batch
from wholestage.spark._errors import SPARK, SparkError, create_unsupported_error
from wholestage.spark._sql import format_ordinal, format_type
from wholestage.spark._translation import Translation

Response = proto.ExecutePlanResponse
CACHE_PREFIX = "cache/"  # of the artifacts that hold a local relation


def format_deduplicated_column(data_type: DataType, index: int) -> str:
    """The client expects the fields of each struct to have distinct names in Arrow."""
    unique_type = _deduplicate_field_names(data_type)
    column = format_ordinal(index)
    return column if unique_type == data_type else f"CAST({column} AS {format_type(unique_type)})"


def stream_rows(translation: Translation, request: proto.ExecutePlanRequest) -> Iterator[Response]:
    backend = translation.backend
    sql = translation.translate(request.plan.root)
    schema = backend.describe(sql)
    yield Response(schema=pyspark_types_to_proto_types(schema))
    items = [
        format_deduplicated_column(field.dataType, index) for index, field in enumerate(schema)
    ]
    if not items or any(item.startswith("CAST") for item in items):
        sql += f" |> #SELECT {', '.join(items) or 0}"
    result = backend.prepare(sql)
    stream = result.stream()
    operation_id = request.operation_id or str(uuid.uuid4())
    backend.streams[operation_id] = (list(request.tags), stream)
    try:
        batches = backend.read_batches(stream)
        first_batch = next(batches, None)
        if first_batch is None:
            first_batch = pa.RecordBatch.from_pylist([], result.schema)
        for batch in itertools.chain([first_batch], batches):
            batch = batch.rename_columns(schema.names) if items else batch.select([])
            yield Response(
                arrow_batch=Response.ArrowBatch(row_count=len(batch), data=serialize_batch(batch))
            )
    finally:
        del backend.streams[operation_id]


def observe_metrics(backend: Backend, name: str, sql: str) -> Response:
    schema = backend.describe(sql)
    (row,) = ArrowTableToRowsConversion.convert(backend.fetch_table(sql), schema)
    values = [
        LiteralExpression(value, field.dataType).to_plan(None).literal  # type: ignore[arg-type]
        for value, field in zip(row, schema, strict=True)
    ]
    return Response(
        observed_metrics=[Response.ObservedMetrics(name=name, keys=schema.names, values=values)]
    )


def execute_plan(backend: Backend, request: proto.ExecutePlanRequest) -> Iterator[Response]:
    translation = Translation(backend)
    if request.plan.HasField("root"):
        yield from stream_rows(translation, request)
    else:
        yield run_command(translation, request.plan.command)
    for name, sql in translation.observations.items():
        yield observe_metrics(backend, name, sql)
    yield Response(result_complete=Response.ResultComplete())


def configure(backend: Backend, request: proto.ConfigRequest) -> proto.ConfigResponse:
    settings, response = backend.settings, proto.ConfigResponse()
    kind = str(request.operation.WhichOneof("op_type"))
    operation = getattr(request.operation, kind)
    values: Iterable[tuple[str, str | None]] = []
    match kind:
        case "set":
            for pair in operation.pairs:
                try:
                    settings.set(pair.key, pair.value)
                except SparkError as error:
                    if not operation.silent:
                        raise
                    response.warnings.append(str(error))
        case "unset":
            for key in operation.keys:
                settings.unset(key)
        case "get":
            values = [(key, settings.get(key)) for key in operation.keys]
        case "get_option":
            values = [(key, settings.find(key)) for key in operation.keys]
        case "get_with_default":
            values = [
                (
                    pair.key,
                    settings.values.get(pair.key, pair.value if pair.HasField("value") else None),
                )
                for pair in operation.pairs
            ]
        case "get_all":
            values = [
                (key.removeprefix(operation.prefix), value)
                for key, value in settings.values.items()
                if key.startswith(operation.prefix)
            ]
        case "is_modifiable":
            values = [(key, str(settings.is_modifiable(key)).lower()) for key in operation.keys]
    response.pairs.extend(proto.KeyValue(key=key, value=value) for key, value in values)
    return response


def interrupt(backend: Backend, request: proto.InterruptRequest) -> proto.InterruptResponse:
    response = proto.InterruptResponse()
    for operation_id, (tags, stream) in list(backend.streams.items()):
        if (
            request.interrupt_type == request.INTERRUPT_TYPE_ALL
            or request.operation_id == operation_id
            or request.operation_tag in tags
        ):
            stream.cancel()
            response.interrupted_ids.append(operation_id)
    return response


def get_artifact_status(
    backend: Backend, request: proto.ArtifactStatusesRequest
) -> proto.ArtifactStatusesResponse:
    statuses = {
        name: {"exists": name.removeprefix(CACHE_PREFIX) in backend.artifacts}
        for name in request.names
    }
    return proto.ArtifactStatusesResponse(statuses=statuses)  # type: ignore[arg-type]


def add_artifacts(
    backend: Backend, requests: Iterable[proto.AddArtifactsRequest]
) -> proto.AddArtifactsResponse:
    chunks: dict[str, list[bytes]] = {}
    name = ""
    for request in requests:
        for artifact in request.batch.artifacts:
            chunks[artifact.name] = [artifact.data.data]
        if request.HasField("begin_chunk"):
            name = request.begin_chunk.name
            chunks[name] = [request.begin_chunk.initial_chunk.data]
        if request.HasField("chunk"):
            chunks[name].append(request.chunk.data)
    for name, parts in chunks.items():
        if not name.startswith(CACHE_PREFIX):
            raise create_unsupported_error("addArtifacts")
        backend.artifacts[name.removeprefix(CACHE_PREFIX)] = b"".join(parts)
    return proto.AddArtifactsResponse()


METHODS: dict[str, Callable[[Backend, Any], Any]] = {
    "AnalyzePlan": analyze_plan,
    "ArtifactStatus": get_artifact_status,
    "Config": configure,
    "Interrupt": interrupt,
}


class Service:
    """Has a Backend for each client's session. Any thread may call it."""

    def __init__(self, settings: Mapping[str, str], idle_timeout: float = math.inf) -> None:
        """A session that gets no call for `idle_timeout` seconds is released."""
        self._settings = settings
        self._idle_timeout = idle_timeout
        self._last_call_times: dict[str, float] = {}  # of released sessions too
        self._backends: dict[str, Backend] = {}
        self._spare_backend: Backend | None = Backend(settings)  # it checks the settings now
        self._lock = threading.Lock()
        self._id = str(uuid.uuid4())

    def call(self, method: str, request: Any) -> object:  # noqa: ANN401
        """A stream of messages, in either direction, is an iterator."""
        if method == "AddArtifacts":
            requests = list(request)
            session_id = requests[0].session_id
            return self._add_session_ids(
                session_id, add_artifacts(self._get_backend(session_id), requests)
            )
        session_id = request.session_id
        if method == "ExecutePlan":
            responses = execute_plan(self._get_backend(session_id), request)
            return (self._add_session_ids(session_id, response) for response in responses)
        if method == "ReleaseExecute":  # no response is kept for a client to reattach to
            return self._add_session_ids(session_id, proto.ReleaseExecuteResponse())
        if method == "ReleaseSession":
            self._backends.pop(session_id, None)
            return self._add_session_ids(session_id, proto.ReleaseSessionResponse())
        if method not in METHODS:
            raise create_unsupported_error(method)
        return self._add_session_ids(
            session_id, METHODS[method](self._get_backend(session_id), request)
        )

    def _get_backend(self, session_id: str) -> Backend:
        with self._lock:
            now = time.monotonic()
            for other_id, other in list(self._backends.items()):
                if now - self._last_call_times[other_id] > self._idle_timeout and not other.streams:
                    self._backends.pop(other_id, None)
            if session_id not in self._backends:
                if session_id in self._last_call_times:
                    raise SparkError(
                        "INVALID_HANDLE.SESSION_CLOSED", "The session has ended.", SPARK
                    )
                self._backends[session_id] = self._spare_backend or Backend(self._settings)
                self._spare_backend = None
            self._last_call_times[session_id] = now
            backend = self._backends[session_id]
        backend.release_unused_resources()
        return backend

    def _add_session_ids(self, session_id: str, response: Any) -> object:  # noqa: ANN401
        response.session_id = session_id
        response.server_side_session_id = self._id
        return response
