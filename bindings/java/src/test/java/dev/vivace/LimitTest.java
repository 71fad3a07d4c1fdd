package dev.vivace;

import static dev.vivace.ModelTest.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** On the signature "slow" of tests/fixtures/make_serving.py, which loops as often as it is told. */
class LimitTest {
  private static final Map<String, Tensor> ENDLESS = steps(Integer.MAX_VALUE);

  private final Model model = Model.load(Path.of("../serving"));
  private final long usual = Limit.MAX_ITERATIONS.get();

  private static Map<String, Tensor> steps(int count) {
    return Map.of("steps", Tensor.of(new int[] {count}, new long[0]));
  }

  @AfterEach
  void theModelStillWorks() {
    Limit.MAX_ITERATIONS.set(usual);
    assertArrayEquals(new float[] {1}, model.run(steps(0), "slow").get("x").floats());
    model.close();
  }

  @Test
  void aLimitStopsALoop() {
    Limit.MAX_ITERATIONS.set(5);
    assertFails(LimitException.class, "max_iterations=5", () -> model.run(steps(6), "slow"));
  }

  @Test
  void aTimeoutStopsACall() {
    Limit.MAX_ITERATIONS.set(Long.MAX_VALUE);
    assertFails(DeadlineException.class, "0.02 s", () -> model.run(ENDLESS, "slow", Duration.ofMillis(20)));
    try (Session session = model.createSession("slow")) {
      session.setInput(0, ENDLESS.get("steps"));
      assertFails(DeadlineException.class, "timeout", () -> session.run(Duration.ZERO));
    }
  }

  @Test
  void anInterruptStopsACallThatHasATimeout() {
    Limit.MAX_ITERATIONS.set(Long.MAX_VALUE);
    Thread.currentThread().interrupt();
    assertFails(CancellationException.class, "cancelled", () -> model.run(ENDLESS, "slow", Duration.ofDays(1)));
    assertTrue(Thread.interrupted());
  }
}
