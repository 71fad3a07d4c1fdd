import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from api_models import ARRAYS, FOLDER, assert_close, case
from manual import examples

import vivace

pyspark = pytest.importorskip("pyspark")


@pytest.fixture(scope="module")
def spark():
    """Two executors, each a process of its own."""
    os.environ |= {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": os.path.dirname(pyspark.__file__),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
    session = builder.config("spark.ui.enabled", "false").getOrCreate()
    yield session
    session.stop()


def test_a_million_rows_get_the_answers_of_predict(spark):
    model = case("mlp")[0]
    table = spark.range(1_000_000, numPartitions=4).selectExpr(
        "id % 7 a", "id / 1e6 b", "-id % 3 c"
    )
    scored = table.withColumn("y", vivace.spark.udf(model)("a", "b", "c"))
    rows = scored.selectExpr("a", "b", "c", "y[0]", "y[1]").toPandas().to_numpy(np.float64)
    assert len(rows) == 1_000_000
    assert_close(rows[:, 3:].astype(np.float32), model.predict(rows[:, :3]))


def test_several_inputs_give_a_struct(spark):
    model, age, y = case("tabular")
    rows = zip(age[:, 0].tolist(), ARRAYS["tabular.x1"].tolist())
    table = spark.createDataFrame(list(rows), "age float, city int")
    scored = table.select(vivace.spark.udf(model)("age", table.city).alias("y")).collect()
    name = next(spec.name for spec in model.outputs if spec.shape == (None, 1))
    assert_close(np.array([row.y[name] for row in scored], np.float32), y)


def test_an_array_column_feeds_a_ragged_input(spark):
    table = spark.createDataFrame([([1, 2, 6],), ([5],)], "ids array<long>").coalesce(1)
    scored = table.select(vivace.spark.udf(vivace.load(FOLDER / "ragged.h5"))("ids")).collect()
    np.testing.assert_allclose([row[0] for row in scored], [[3], [5]], rtol=1e-6)


def test_the_java_example_scores_a_file(tmp_path):
    home = Path(pyspark.__file__).parent
    jar = Path(vivace.__file__).parents[2] / "java/vivace.jar"
    source = Path(__file__).parents[2] / "examples/spark/Score.java"
    (tmp_path / "rows.csv").write_text("".join(f"{i},1,2\n" for i in range(1001)))
    submit = [home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]", "--jars", jar]
    submit += ["--conf", "spark.ui.enabled=false", "--class", "Score", "score.jar"]
    environment = os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    for command in [
        ["javac", "-cp", f"{home}/jars/*:{jar}", "-d", "classes", source],
        ["jar", "cf", "score.jar", "-C", "classes", "."],
        [*submit, FOLDER / "sum.keras", "rows.csv"],
    ]:
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    # The model gives x0 + 2 x1 + 3 x2 + 10.
    for line in ["|count|1001|", "|min|18.0|", "|max|1018.0|"]:
        assert line in printed.replace(" ", "")


def test_the_example_in_the_manual_runs(spark, monkeypatch):
    (code,) = (code for code in examples("python").values() if "vivace.spark" in code)
    names = {"vivace": vivace, "table": spark.createDataFrame([(31.0, 2)], "age float, city int")}
    monkeypatch.chdir(FOLDER)
    exec(code, names)
    assert names["scored"].first().p is not None
