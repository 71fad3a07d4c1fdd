package dev.vivace;

import static dev.vivace.ModelTest.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SessionTest {
  private static Session open(String name) {
    try (Model model = Model.load(Path.of(name))) {
      return model.createSession();
    }
  }

  private static float step(Session session, float x) {
    session.floatInput(0).put(x);
    session.run();
    return session.floatOutput(0).get();
  }

  @Test
  void allocatesNothingOnceWarm() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long self = Thread.currentThread().getId();
    try (Session session = open("sum.keras")) {
      step(session, 0);
      long before = threads.getThreadAllocatedBytes(self);
      float total = 0;
      for (int i = 0; i < 100_000; i++) {
        total += step(session, 1);
      }
      assertEquals(0, (threads.getThreadAllocatedBytes(self) - before) / 100_000);
      assertEquals(1_100_000, total);
    }
  }

  @Test
  void followsChangesOfShape() {
    try (Session session = open("sum.keras")) {
      for (int rows : new int[] {2, 5000, 1}) {
        session.resize(0, rows, 3);
        session.floatInput(0).put(3 * rows - 1, 1);
        session.run();
        assertEquals(rows, session.floatOutput(0).remaining());
        assertEquals(13, session.floatOutput(0).get(rows - 1));
      }
      session.resize(0, 1, 4);
      session.floatInput(0).put(1);
      assertFails(InputException.class, "(1, 4)", session::run);
      assertFails(IllegalStateException.class, "no outputs", () -> session.output(0));
      assertFails(InputException.class, "not INT32", () -> session.intInput(0));
    }
  }

  @Test
  void refusesToRunOnAnInputThatWasNeverSet() {
    try (Session session = open("tabular.keras");
        Session ragged = open("ragged.h5")) {
      assertFails(InputException.class, "input 0 (\"age\") has not been set", session::run);
      session.floatInput(0).put(31);
      assertFails(InputException.class, "input 1 (\"city\") has not been set", session::run);
      session.intInput(1).put(2);
      session.run();
      session.resize(0, 2, 1);
      assertFails(InputException.class, "\"age\"", session::run);
      ragged.setInput(0, Tensor.of(new long[] {2}, 1));
      assertFails(InputException.class, "row splits of \"x\"", ragged::run);
    }
  }

  @Test
  void keepsAStateOfItsOwn() {
    try (Model model = Model.load(Path.of("total.h5"));
        Session first = model.createSession();
        Session second = model.createSession()) {
      assertArrayEquals(new float[] {2, 5, 3}, new float[] {step(first, 2), step(second, 5), step(first, 1)});
      first.resetStates();
      assertEquals(4, step(first, 4));
    }
  }

  @Test
  void takesStringsAndRaggedRows() {
    try (Session words = open("words.keras");
        Session ragged = open("ragged.h5")) {
      words.setInput(0, Tensor.of(new String[] {"red", "x"}));
      words.run();
      assertArrayEquals(new String[] {"red", "[UNK]"}, words.outputTensor(0).strings());
      Tensor rows = Tensor.ragged(Tensor.of(new int[] {2, 4, 7}), 0, 2, 3);
      assertArrayEquals(new float[] {3, 7}, ragged.run(Map.of("x", rows)).get("y").floats());
    }
  }

  @Test
  void isHarmlessOnceClosed() {
    Session session = open("sum.keras");
    FloatBuffer input = session.floatInput(0);
    session.close();
    session.close();
    assertEquals(7, input.put(0, 7).get(0));
    assertFails(IllegalStateException.class, "closed", session::run);
  }
}
