"""Parquet files for a dataclass whose fields are lists of named tuples: one file a field."""

import io
from collections.abc import Mapping
from typing import Any, TypeVar, get_args, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

T = TypeVar("T")
Files = dict[str, bytes]


def to_files(tables: Any) -> Files:
    files = {}
    for name, row_type in _row_types(type(tables)).items():
        rows = getattr(tables, name)
        columns = {column: [row[index] for row in rows] for index, column in enumerate(row_type._fields)}
        buffer = io.BytesIO()
        pq.write_table(pa.table(columns), buffer, compression="zstd")
        files[f"{name}.parquet"] = buffer.getvalue()
    return files


def from_files(kind: type[T], files: Mapping[str, bytes]) -> T:
    tables = {}
    for name, row_type in _row_types(kind).items():
        columns = pq.ParquetFile(pa.BufferReader(files[f"{name}.parquet"])).read().to_pydict()
        tables[name] = list(map(row_type, *(columns[column] for column in row_type._fields)))
    return kind(**tables)


def _row_types(kind: type) -> dict[str, Any]:
    return {name: get_args(hint)[0] for name, hint in get_type_hints(kind).items()}
