package bench;

import java.util.Arrays;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * How the throughput of {@link Logreg} grows with threads. The counts take turns in short rounds in
 * one JVM, since a shared machine's speed drifts by more than the ratios being measured.
 */
public final class Scaling {
  static final int WARM_ROUNDS = 1;
  static final int ROUNDS = 9;

  static double throughput(String form, int threads) throws RunnerException {
    OptionsBuilder options = new OptionsBuilder();
    options.include("Logreg." + form).mode(Mode.Throughput).threads(threads).forks(0);
    options.warmupIterations(0).measurementIterations(1).verbosity(VerboseMode.SILENT);
    options.measurementTime(TimeValue.milliseconds(500));
    return new Runner(options.build()).runSingle().getPrimaryResult().getScore();
  }

  static double median(double[] values) {
    Arrays.sort(values);
    return values[values.length / 2];
  }

  public static void main(String[] forms) throws RunnerException {
    for (String form : forms) {
      double[] doubled = new double[ROUNDS];
      double[] crowded = new double[ROUNDS];
      for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
        double one = throughput(form, 1);
        double two = throughput(form, 2);
        double many = throughput(form, 64);
        if (round >= 0) {
          doubled[round] = two / one;
          crowded[round] = many / two;
        }
      }
      System.out.printf(
          "%s: 2 threads give %.2f times the throughput of 1, and 64 give %.2f times that of 2%n",
          form, median(doubled), median(crowded));
    }
  }
}
