package bench;

import java.util.Arrays;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.LongAdder;

/**
 * How the throughput of {@link Logreg} grows with threads. The cases take turns in short rounds,
 * since a shared machine's speed drifts, between JMH's forks, by more than the ratios in question.
 */
public final class Scaling {
  static final int WARM_ROUNDS = 4;
  static final int ROUNDS = 21;
  static final long SETTLE_MILLIS = 10;
  static final long ROUND_MILLIS = 100;

  static volatile boolean running;

  static Logreg.Ours load() {
    Logreg.Ours ours = new Logreg.Ours();
    ours.folder = "build/workloads/logreg";
    ours.load();
    return ours;
  }

  static void call(boolean session, Logreg.Ours ours, CyclicBarrier ready, LongAdder calls) {
    Logreg forms = new Logreg();
    Logreg.Caller caller = new Logreg.Caller();
    caller.open(ours);
    try {
      ready.await();
      Thread.sleep(SETTLE_MILLIS); // Busy threads would hold up the rest at the barrier.
    } catch (Exception error) {
      throw new IllegalStateException(error);
    }
    while (running) {
      for (int i = 0; i < 64; i++) {
        if (session) {
          forms.session(caller);
        } else {
          forms.map(ours, caller);
        }
      }
      calls.add(64);
    }
    caller.session.close();
  }

  /** Returns the calls in a nanosecond, of threads that are dealt out to the models. */
  static double throughput(boolean session, int count, Logreg.Ours... models) throws Exception {
    LongAdder calls = new LongAdder();
    CyclicBarrier ready = new CyclicBarrier(count + 1);
    Thread[] threads = new Thread[count];
    running = true;
    for (int i = 0; i < count; i++) {
      Logreg.Ours ours = models[i % models.length];
      threads[i] = new Thread(() -> call(session, ours, ready, calls));
      threads[i].start();
    }
    ready.await();
    Thread.sleep(3 * SETTLE_MILLIS); // For the scheduler to spread the threads.
    long start = System.nanoTime();
    long before = calls.sum();
    Thread.sleep(ROUND_MILLIS);
    double rate = (calls.sum() - before) / (double) (System.nanoTime() - start);
    running = false;
    for (Thread thread : threads) {
      thread.join();
    }
    return rate;
  }

  static double median(double[] values) {
    return Arrays.stream(values).skip(WARM_ROUNDS).sorted().toArray()[ROUNDS / 2];
  }

  public static void main(String[] forms) throws Exception {
    Logreg.Ours model = load();
    Logreg.Ours other = load();
    for (String form : forms) {
      boolean session = form.equals("session");
      double[][] ratios = new double[3][WARM_ROUNDS + ROUNDS];
      for (int round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
        double one = throughput(session, 1, model);
        double two = throughput(session, 2, model);
        ratios[0][round] = two / one;
        ratios[1][round] = throughput(session, 2, model, other) / one;
        ratios[2][round] = throughput(session, 64, model) / two;
      }
      System.out.printf(
          "%s: 2 threads give %.2f times 1 (%.2f with a model each), and 64 give %.2f times 2%n",
          form, median(ratios[0]), median(ratios[1]), median(ratios[2]));
    }
  }
}
