"""Score the rows of a Spark DataFrame. It needs ``pip install vivace[spark]``."""

# Spark reads the annotations of a pandas UDF at run time, so they are not postponed here.

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, functions, types

from vivace._errors import InputError, UnsupportedError
from vivace._inputs import in_input_order
from vivace._load import _restore
from vivace._model import Model
from vivace._ragged import Ragged
from vivace._specs import TensorSpec

__all__ = ["udf"]


class _Shipped:
    """Unpickles as the model, on one thread: Spark already runs a task on each core."""

    def __init__(self, model: Model) -> None:
        self.arguments = (model.serialize(), {**model._settings, "threads": 1})

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, self.arguments


def udf(model: Model) -> Callable[..., Any]:
    """Return a function from columns to a column of the model's predictions.

    It takes a column for each input, in order or as keywords; or, for a model with one input, a
    column for each of its features. If the model knows its inputs by name alone, columns without a
    keyword must have those names. A row's prediction is a number, an array, or for several outputs
    a struct. The model is broadcast, so each executor fetches it once.

    Examples
    --------
    >>> table.withColumn("score", vivace.spark.udf(model)("tokens"))  # doctest: +SKIP
    """
    session: Any = SparkSession.getActiveSession()
    if session is None:
        raise InputError("vivace.spark.udf needs an active SparkSession")
    if type(session).__module__.startswith("pyspark.sql.connect"):
        raise UnsupportedError("Spark Connect cannot broadcast a model")
    shipped = session.sparkContext.broadcast(_Shipped(model))
    fields = [types.StructField(spec.name, _spark_type(spec)) for spec in model.outputs]

    def score_one(batches: Iterator[pd.DataFrame]) -> Iterator[pd.Series]:
        return (_score(shipped.value, batch).iloc[:, 0] for batch in batches)

    def score_several(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        return map(partial(_score, shipped.value), batches)

    wrap = cast("Any", functions).pandas_udf  # PySpark's stubs do not export it.
    if len(fields) == 1:
        score = wrap(score_one, fields[0].dataType)
    else:
        score = wrap(score_several, types.StructType(fields))

    def apply(*columns: Any, **named: Any) -> Any:
        ordered = in_input_order(columns, named, next(iter(model.signatures.values())))
        given = [functions.col(x) if isinstance(x, str) else x for x in ordered]
        return score(functions.struct(*(x.alias(f"c{i}") for i, x in enumerate(given))))

    return apply


def _spark_type(spec: TensorSpec) -> Any:
    if not spec.shape:
        raise UnsupportedError(f'output "{spec.name}" has shape {spec.shape}, with no known rows')
    floats = types.DoubleType() if spec.dtype == np.float64 else types.FloatType()
    kinds = {"f": floats, "b": types.BooleanType(), "O": types.BinaryType()}
    kind: Any = kinds.get(spec.dtype.kind, types.LongType())
    for _ in spec.shape[1:]:
        kind = types.ArrayType(kind)
    return kind


def _rows(column: pd.Series, spec: TensorSpec) -> Any:
    values = column.to_numpy()
    if values.dtype != object:
        return values
    if column.isna().any():
        raise InputError(f'input "{spec.name}" has a null. Filter such rows out first.')
    if not isinstance(values[0], np.ndarray):
        return values
    if values[0].dtype == object:
        return [_nested_lists(row) for row in values]
    if spec.ragged_rank == 1:
        return Ragged(np.concatenate(values), np.cumsum([0, *map(len, values)]))
    return list(values) if len(values) > 1 else values[0][None]


def _nested_lists(value: Any) -> Any:
    return [_nested_lists(item) for item in value] if isinstance(value, np.ndarray) else value


def _score(model: Model, batch: pd.DataFrame) -> pd.DataFrame:
    specs = model.inputs
    if len(specs) == 1 and batch.shape[1] > 1:
        inputs = {specs[0].name: batch.to_numpy()}
    elif len(specs) == batch.shape[1]:
        inputs = {spec.name: _rows(batch.iloc[:, i], spec) for i, spec in enumerate(specs)}
    else:
        raise InputError(f"{batch.shape[1]} columns were given for {len(specs)} inputs")
    outputs = model._predict_by_name(inputs)
    return pd.DataFrame({name: _column(values) for name, values in outputs.items()})


def _column(values: Any) -> Any:
    if isinstance(values, Ragged):
        return values.to_list()
    values = values.astype(np.float32) if values.dtype == np.float16 else values
    return values if values.ndim == 1 else list(values) if values.ndim == 2 else values.tolist()
