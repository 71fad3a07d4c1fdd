package dev.vivace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * A trained model, ready to run. Any number of threads may call it at once.
 *
 * <pre>{@code
 * try (Model model = Model.load(Path.of("saved_model"))) {
 *   Tensor age = Tensor.of(new float[] {31f}, 1, 1);
 *   float[] p = model.run(Map.of("age", age)).get("p").floats();
 * }
 * }</pre>
 *
 * <p>It is serialized with its weights and without its state, in a form that later releases read.
 */
public final class Model implements AutoCloseable, Serializable {
  private static final long serialVersionUID = 1;
  private static final int PREDICT = -1;

  /** A thread keeps its buffer between calls, up to this size. */
  private static final int LARGEST_KEPT = 16 << 20;

  /** Holds no class of ours, so it does not keep our class loader alive. */
  private static final ThreadLocal<ByteBuffer> BUFFER = new ThreadLocal<>();

  private final transient Handle handle;
  private final transient Cleaner.Cleanable cleanable;
  private final transient Map<String, Signature> signatures = new LinkedHashMap<>();
  private final transient Signature first;
  private final transient int threads;

  private Model(byte[] source, boolean isPath, LoadOptions options) {
    byte[][] outputs = options.outputs.stream().map(x -> x.getBytes(UTF_8)).toArray(byte[][]::new);
    byte[] weights = options.weights.getBytes(UTF_8);
    byte[] precision = options.precision.getBytes(UTF_8);
    byte[][] inputs = options.inputs.stream().map(x -> x.getBytes(UTF_8)).toArray(byte[][]::new);
    boolean seeded = options.seed != null;
    long seed = seeded ? options.seed : 0;
    long model = Native.load(source, isPath, options.threads, weights, outputs, precision, seeded, seed, inputs);
    handle = new Handle(model, Native::freeModel);
    cleanable = Native.CLEANER.register(this, handle);
    threads = options.threads;
    for (int number = 0; number < Native.signatureCount(model); number++) {
      Signature signature = new Signature(model, number);
      signatures.put(signature.name(), signature);
    }
    first = signatures.values().iterator().next();
  }

  /** Opens a model's file or folder. The format is told from the content. */
  public static Model load(Path path) {
    return load(path, LoadOptions.DEFAULT);
  }

  /** Opens a model's file or folder, with options. */
  public static Model load(Path path, LoadOptions options) {
    if (path.getFileSystem() == FileSystems.getDefault()) {
      return new Model(path.toString().getBytes(UTF_8), true, options);
    }
    try {
      return load(Files.readAllBytes(path), options);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Loads the contents of a model's file. A SavedModel is given as a zip of its folder. */
  public static Model load(byte[] bytes) {
    return load(bytes, LoadOptions.DEFAULT);
  }

  /** Loads the contents of a model's file, with options. */
  public static Model load(byte[] bytes, LoadOptions options) {
    return new Model(bytes, false, options);
  }

  /** Loads the rest of a stream, such as a resource's, and leaves it open. */
  public static Model load(InputStream stream) {
    try {
      return load(stream.readAllBytes());
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Returns the ways to call the model, by name. The first is the default. */
  public Map<String, Signature> signatures() {
    return Collections.unmodifiableMap(signatures);
  }

  /** Returns the inputs of the default signature. */
  public List<TensorSpec> inputs() {
    return first.inputs();
  }

  /** Returns the outputs of the default signature. */
  public List<TensorSpec> outputs() {
    return first.outputs();
  }

  /** Runs the default signature, and returns its outputs by name, in order. */
  public Map<String, Tensor> run(Map<String, Tensor> inputs) {
    return call(first, first.number, inputs, Native.UNWATCHED);
  }

  /** Runs the signature of this name. */
  public Map<String, Tensor> run(Map<String, Tensor> inputs, String signature) {
    Signature found = find(signature);
    return call(found, found.number, inputs, Native.UNWATCHED);
  }

  /**
   * The same, but throws {@link DeadlineException} if it is still running after the timeout, and
   * {@link java.util.concurrent.CancellationException} if the thread is interrupted.
   */
  public Map<String, Tensor> run(Map<String, Tensor> inputs, String signature, Duration timeout) {
    Signature found = find(signature);
    return call(found, found.number, inputs, Native.secondsOf(timeout));
  }

  /** Runs the default signature as Keras's predict does: over any number of rows, in pieces. */
  public Map<String, Tensor> predict(Map<String, Tensor> inputs) {
    return call(first, PREDICT, inputs, Native.UNWATCHED);
  }

  /** The same, until the timeout passes or the thread is interrupted. */
  public Map<String, Tensor> predict(Map<String, Tensor> inputs, Duration timeout) {
    return call(first, PREDICT, inputs, Native.secondsOf(timeout));
  }

  /** Starts a stream of calls to the default signature. It stays usable after this is closed. */
  public Session createSession() {
    return createSession(first.name());
  }

  /** Starts a stream of calls to the signature of this name. */
  public Session createSession(String signature) {
    Signature found = find(signature);
    return new Session(use(model -> Native.createSession(model, found.number)), found);
  }

  /** Puts the state that carries over between the model's own calls back to its start. */
  public void resetStates() {
    use(
        model -> {
          Native.resetModel(model);
          return null;
        });
  }

  /** Waits for calls in flight, and frees the model. Later calls throw IllegalStateException. */
  @Override
  public void close() {
    cleanable.clean();
  }

  private Signature find(String name) {
    Signature found = signatures.get(name);
    if (found == null) {
      throw new InputException("there is no signature \"" + name + "\", only " + signatures.keySet());
    }
    return found;
  }

  private <T> T use(LongFunction<T> action) {
    long model = handle.enter();
    try {
      return action.apply(model);
    } finally {
      handle.leave();
      Reference.reachabilityFence(this);
    }
  }

  private Map<String, Tensor> call(Signature signature, int number, Map<String, Tensor> inputs, double timeout) {
    Tensor[] tensors = signature.arrange(inputs);
    long size = 8;
    int count = 0;
    for (Tensor tensor : tensors) {
      size += Wire.sizeOf(tensor);
      count += 1 + tensor.rowSplits.length;
    }
    ByteBuffer buffer = bufferFor(size);
    for (Tensor tensor : tensors) {
      Wire.write(buffer, tensor);
    }
    int written = count;
    long overflow = use(model -> Native.run(model, number, buffer, written, timeout));
    if (overflow == 0) {
      return signature.readOutputs(buffer);
    }
    ByteBuffer larger = null;
    try {
      larger = bufferFor(buffer.getLong(0));
    } finally {
      Native.deliver(overflow, larger);
    }
    return signature.readOutputs(larger);
  }

  private static ByteBuffer bufferFor(long size) {
    ByteBuffer buffer = BUFFER.get();
    if (buffer != null && buffer.capacity() >= size) {
      return buffer.clear();
    }
    if (size > LARGEST_KEPT) {
      return Wire.allocate(size);
    }
    buffer = Wire.allocate(Math.max(4096, 2 * Long.highestOneBit(size)));
    BUFFER.set(buffer);
    return buffer;
  }

  private Object writeReplace() {
    return new Stored(use(Native::serialize), threads);
  }

  private void readObject(ObjectInputStream stream) throws InvalidObjectException {
    throw new InvalidObjectException("a Model is read through its stored form");
  }

  /** What a serialized model is. Streams name this class and its fields, so they never change. */
  private static final class Stored implements Serializable {
    private static final long serialVersionUID = 1;
    private final byte[] bytes;
    private final int threads;

    Stored(byte[] bytes, int threads) {
      this.bytes = bytes;
      this.threads = threads;
    }

    private Object readResolve() {
      return load(bytes, LoadOptions.DEFAULT.threads(threads));
    }
  }
}
