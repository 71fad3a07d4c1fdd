import dev.vivace.LoadOptions;
import dev.vivace.Model;
import dev.vivace.Tensor;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Scores a CSV file, whose columns are the features of a model with one input.
 *
 * <pre>spark-submit --jars vivace.jar --class Score score.jar model.keras rows.csv</pre>
 */
public final class Score {
  public static void main(String[] args) throws Exception {
    try (SparkSession spark = SparkSession.builder().appName("score").getOrCreate();
        // One thread for each call, since Spark runs a task on every core.
        Model loaded = Model.load(Path.of(args[0]), LoadOptions.DEFAULT.threads(1))) {
      // Each executor loads the model once, and its tasks share it.
      Broadcast<Model> model = JavaSparkContext.fromSparkContext(spark.sparkContext()).broadcast(loaded);
      String input = loaded.inputs().get(0).name();
      String output = loaded.outputs().get(0).name();
      MapFunction<Row, Float> score =
          row -> {
            float[] features = new float[row.length()];
            for (int i = 0; i < features.length; i++) {
              features[i] = Float.parseFloat(row.getString(i));
            }
            Tensor x = Tensor.of(features, 1, features.length);
            return model.value().run(Map.of(input, x)).get(output).floats()[0];
          };
      spark.read().csv(args[1]).map(score, Encoders.FLOAT()).summary().show();
    }
  }
}
