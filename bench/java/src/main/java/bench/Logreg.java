package bench;

import dev.vivace.Model;
import dev.vivace.Session;
import dev.vivace.Tensor;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.types.TFloat32;

/** Scores one row of 32 named features, from the floats to the probability. */
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
public class Logreg {
  static final int FEATURES = 32;
  static final String[] NAMES = new String[FEATURES];

  static {
    Arrays.setAll(NAMES, i -> ("f" + i).intern());
  }

  /** The model, which all threads share. */
  @State(Scope.Benchmark)
  public static class Ours {
    @Param("build/workloads/logreg")
    String folder;

    Model model;

    @Setup
    public void load() {
      model = Model.load(Path.of(folder));
    }
  }

  /** The same in TensorFlow, checked to agree. */
  @State(Scope.Benchmark)
  public static class Theirs {
    SavedModelBundle bundle;

    @Setup
    public void load(Ours ours) throws Exception {
      bundle = SavedModelBundle.load(ours.folder, "serve");
      float[] row = new Caller().next();
      if (Math.abs(score(bundle, row) - score(ours.model, row)) > 1e-5) {
        throw new IllegalStateException("the two disagree");
      }
    }
  }

  /** One thread's rows and session. */
  @State(Scope.Thread)
  public static class Caller {
    final float[][] rows = new float[64][FEATURES];
    int turn;
    Session session;

    public Caller() {
      Random random = new Random(0);
      for (float[] row : rows) {
        for (int i = 0; i < FEATURES; i++) {
          row[i] = random.nextFloat();
        }
      }
    }

    @Setup
    public void open(Ours ours) {
      session = ours.model.createSession();
    }

    float[] next() {
      return rows[turn++ & 63];
    }
  }

  static float score(Model model, float[] row) {
    Map<String, Tensor> inputs = new HashMap<>(2 * FEATURES);
    for (int i = 0; i < FEATURES; i++) {
      inputs.put(NAMES[i], Tensor.of(new float[] {row[i]}, 1, 1));
    }
    return model.run(inputs).get("p").floats()[0];
  }

  static float score(SavedModelBundle bundle, float[] row) throws Exception {
    Map<String, org.tensorflow.Tensor> inputs = new HashMap<>(2 * FEATURES);
    for (int i = 0; i < FEATURES; i++) {
      float value = row[i];
      inputs.put(NAMES[i], TFloat32.tensorOf(Shape.of(1, 1), data -> data.setFloat(value, 0, 0)));
    }
    Object result = bundle.call(inputs); // A Map before version 0.5, and a Result since.
    Object p =
        result instanceof Map
            ? ((Map<?, ?>) result).get("p")
            : ((Map.Entry<?, ?>) ((Iterable<?>) result).iterator().next()).getValue();
    try (TFloat32 output = (TFloat32) p) {
      return output.getFloat(0, 0);
    } finally {
      inputs.values().forEach(org.tensorflow.Tensor::close);
    }
  }

  @Benchmark
  public float map(Ours ours, Caller caller) {
    return score(ours.model, caller.next());
  }

  @Benchmark
  public float session(Caller caller) {
    float[] row = caller.next();
    for (int i = 0; i < FEATURES; i++) {
      caller.session.floatInput(i).put(0, row[i]);
    }
    caller.session.run();
    return caller.session.floatOutput(0).get(0);
  }

  @Benchmark
  public float tensorflow(Theirs theirs, Caller caller) throws Exception {
    return score(theirs.bundle, caller.next());
  }
}
