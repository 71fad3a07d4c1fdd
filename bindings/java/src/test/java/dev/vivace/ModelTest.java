package dev.vivace;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** On the models of tests/fixtures/make_binding_models.py. */
class ModelTest {
  /** x0 + 2 x1 + 3 x2 + 10 for each row. */
  static final Path SUM = Path.of("sum.keras");

  static float[] sum(Model model, float... values) {
    return model.run(Map.of("x", Tensor.of(values, values.length / 3, 3))).get("y").floats();
  }

  static void assertFails(Class<? extends Throwable> kind, String text, Executable call) {
    String message = assertThrows(kind, call).getMessage();
    assertTrue(message.contains(text), message);
  }

  @Test
  void loadsFromAPathBytesOrAStream() throws Exception {
    byte[] bytes = Files.readAllBytes(SUM);
    for (Model model : List.of(Model.load(SUM), Model.load(bytes), Model.load(new ByteArrayInputStream(bytes)))) {
      assertArrayEquals(new float[] {16, 12}, sum(model, 1, 1, 1, 0, 1, 0));
      assertEquals("[x: FLOAT32[-1, 3]]", model.inputs().toString());
      model.close();
    }
  }

  @Test
  void aSeedRepeatsARandomModel() {
    float[] draws = new float[4];
    for (int i = 0; i < draws.length; i++) {
      LoadOptions options = i < 2 ? LoadOptions.DEFAULT.seed(5) : LoadOptions.DEFAULT;
      try (Model model = Model.load(Path.of("noisy.keras"), options)) {
        draws[i] = sum(model, 0, 0, 0)[0];
      }
    }
    assertTrue(draws[0] == draws[1] && draws[1] != draws[2] && draws[2] != draws[3]);
    assertFails(FormatException.class, "frozen graph", () -> Model.load(SUM, LoadOptions.DEFAULT.inputs("x")));
  }

  @Test
  void aPrecisionLeavesASmallLayerExact() {
    try (Model model = Model.load(SUM, LoadOptions.DEFAULT.precision("int4"))) {
      assertArrayEquals(new float[] {16}, sum(model, 1, 1, 1));
    }
    assertFails(InputException.class, "int3", () -> Model.load(SUM, LoadOptions.DEFAULT.precision("int3")));
  }

  @Test
  void convertsNumbersAndGrowsItsBuffers() {
    try (Model model = Model.load(SUM)) {
      long[] ones = new long[3 * 100_000];
      Arrays.fill(ones, 1);
      Tensor y = model.predict(Map.of("x", Tensor.of(ones, 100_000, 3))).get("y");
      assertArrayEquals(new long[] {100_000, 1}, y.shape());
      assertEquals(16, y.floats()[99_999]);
      assertEquals(0, sum(model).length);
    }
  }

  @Test
  void takesStringsAndGivesMoreBytesThanItTook() {
    try (Model model = Model.load(Path.of("words.keras"))) {
      String[] words = {"blue", "vert é 🙂", "red"};
      assertArrayEquals(new String[] {"blue", "[UNK]", "red"}, model.run(Map.of("x", Tensor.of(words))).get("y").strings());
      String[] many = new String[(1 << 20) - 20];
      Arrays.fill(many, "");
      assertEquals(5, model.run(Map.of("x", Tensor.of(many))).get("y").byteStrings()[many.length - 1].length);
    }
  }

  @Test
  void takesRaggedRows() {
    try (Model model = Model.load(Path.of("ragged.h5"))) {
      Tensor ids = Tensor.of(new long[] {1, 2, 6, 5});
      float[] means = model.run(Map.of("x", Tensor.ragged(ids, 0, 3, 4))).get("y").floats();
      assertArrayEquals(new float[] {3, 5}, means, 1e-6f);
      assertFails(InputException.class, "end at 9", () -> model.run(Map.of("x", Tensor.ragged(ids, 0, 9))));
      assertFails(InputException.class, "Tensor.ragged", () -> model.run(Map.of("x", ids)));
    }
  }

  @Test
  void namesWhatIsWrong() {
    assertFails(UncheckedIOException.class, "absent.h5", () -> Model.load(Path.of("absent.h5")));
    assertFails(FormatException.class, "not a model", () -> Model.load(new byte[] {1, 2}));
    assertFails(UnsupportedException.class, "Attention1D", () -> Model.load(Path.of("custom.keras")));
    assertFails(InputException.class, "do not fill", () -> Tensor.of(new float[2], 3));
    try (Model model = Model.load(SUM)) {
      Tensor x = Tensor.of(new float[2], 1, 2);
      assertFails(InputException.class, "shape (1, 2)", () -> model.run(Map.of("x", x)));
      assertFails(InputException.class, "[z]", () -> model.run(Map.of("z", x)));
      assertFails(InputException.class, "no signature", () -> model.run(Map.of("x", x), "other"));
    }
  }

  @Test
  void survivesSerializing() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (Model model = Model.load(SUM);
        ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
      stream.writeObject(model);
    }
    try (Model model = (Model) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()) {
      assertArrayEquals(new float[] {16}, sum(model, 1, 1, 1));
    }
  }

  @Test
  void closingAmidCallsGivesAnswersOrAnException() {
    for (int round = 0; round < 20; round++) {
      Model model = Model.load(SUM);
      CountDownLatch started = new CountDownLatch(8);
      List<CompletableFuture<Void>> callers = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        Executable calls =
            () -> {
              while (true) {
                assertEquals(16, sum(model, 1, 1, 1)[0]);
                started.countDown();
                if (started.getCount() == 0) {
                  model.close();
                }
              }
            };
        callers.add(CompletableFuture.runAsync(
            () -> assertFails(IllegalStateException.class, "closed", calls), task -> new Thread(task).start()));
      }
      callers.forEach(CompletableFuture::join);
    }
  }

  @Test
  void worksUnderTwoClassLoaders() throws Exception {
    URL[] classes = {Model.class.getProtectionDomain().getCodeSource().getLocation()};
    for (int i = 0; i < 2; i++) {
      try (URLClassLoader loader = new URLClassLoader(classes, null)) {
        Class<?> type = loader.loadClass(Model.class.getName());
        Object model = type.getMethod("load", Path.class).invoke(null, SUM);
        assertEquals("[y: FLOAT32[-1, 1]]", type.getMethod("outputs").invoke(model).toString());
      }
    }
  }

  @Test
  void aMillionCallsLeaveMemoryFlat() throws Exception {
    try (Model model = Model.load(SUM)) {
      long[] resident = new long[2];
      for (int half = 0; half < 2; half++) {
        for (int i = 0; i < (half == 0 ? 200_000 : 1_000_000); i++) {
          sum(model, new float[3 * (1 + i % 7)]);
        }
        resident[half] = 4096 * Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]);
      }
      // The smallest leak, of one block for each call, would be 32 MB.
      assertTrue(resident[1] - resident[0] < 16 << 20, Arrays.toString(resident));
    }
  }

  @Test
  void tokenizesAndPads() {
    Tokenizer tokenizer = Tokenizer.load(Path.of("tokenizer.json"));
    assertArrayEquals(new int[] {2, 1}, tokenizer.encode("Blue, green, red"));
    assertArrayEquals(new int[] {0, 1, 1, 2}, tokenizer.encode(List.of("red", "red red blue"), 2).ints());
    List<String> texts = List.of("red", "red red blue");
    Tensor padded = tokenizer.encode(texts, 2, Tokenizer.Side.POST, Tokenizer.Side.PRE);
    assertArrayEquals(new int[] {1, 0, 1, 2}, padded.ints());
    Tensor cut = tokenizer.encode(texts, 2, Tokenizer.Side.PRE, Tokenizer.Side.POST);
    assertArrayEquals(new int[] {0, 1, 1, 1}, cut.ints());
  }
}
