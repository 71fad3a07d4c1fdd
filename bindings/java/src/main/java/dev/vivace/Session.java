package dev.vivace;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * One stream of calls to a signature, with its own state, for one thread at a time. While shapes stay
 * the same, it allocates nothing.
 *
 * <pre>{@code
 * session.floatInput(0).put(features);
 * session.run();
 * float p = session.floatOutput(0).get(0);
 * }</pre>
 *
 * <p>Inputs and outputs are numbered in the signature's order, a ragged one taking a number for its
 * values and one for each of its row splits. An input starts with 1 for each open size. A run fails
 * until each has been set, or its buffer asked for. The buffers come rewound. An input's stays its own
 * until it is resized or set; an output's should be asked for again after each run.
 */
public final class Session implements AutoCloseable {
  private static final int IDLE = 0;
  private static final int BUSY = 1;
  private static final int CLOSED = 2;

  private final long session;
  private final Signature signature;
  private final AtomicInteger state = new AtomicInteger(IDLE);
  private final Cleaner.Cleanable cleanable;
  private final Views[] inputs;
  private final BitSet unset = new BitSet();
  private final Views[] outputs;
  private ByteBuffer results = Wire.allocate(0);
  private long resultsAddress = Native.address(results);
  private boolean hasResults;

  Session(long session, Signature signature) {
    this.session = session;
    this.signature = signature;
    cleanable = Native.CLEANER.register(this, freeing(session, state));
    inputs = new Views[Signature.tensorCount(signature.inputs())];
    outputs = new Views[Signature.tensorCount(signature.outputs())];
    int index = 0;
    for (TensorSpec spec : signature.inputs()) {
      long[] shape = spec.shape() == null ? new long[0] : spec.shape();
      shape = Arrays.stream(shape).skip(spec.raggedRank()).map(n -> n < 0 ? 1 : n).toArray();
      allocate(index++, spec.dtype(), shape);
      for (int level = 0; level < spec.raggedRank(); level++) {
        setInput(index++, Tensor.of(new long[] {0, 1}, 2));
      }
    }
    unset.set(0, inputs.length);
  }

  private static Runnable freeing(long session, AtomicInteger state) {
    return () -> {
      while (!state.compareAndSet(IDLE, CLOSED)) {
        LockSupport.parkNanos(50_000);
      }
      Native.freeSession(session);
    };
  }

  /** Gives an input another shape, which leaves it unset, unless it has that shape already. */
  public void resize(int input, long... shape) {
    if (!Arrays.equals(shape, inputs[input].entry.shape)) {
      allocate(input, inputs[input].entry.dtype, shape.clone());
      unset.set(input);
    }
  }

  /** Copies a dense tensor, of any shape and also of strings, into an input. */
  public void setInput(int input, Tensor tensor) {
    if (tensor.rowSplits.length > 0) {
      throw new InputException("set a ragged tensor's values and row splits as inputs of their own");
    }
    long size = Wire.sizeOf(tensor);
    enter();
    try {
      ByteBuffer old = inputs[input] == null ? null : inputs[input].entry.buffer;
      ByteBuffer buffer = old != null && old.capacity() >= size ? old.clear() : Wire.allocate(2 * size);
      Wire.write(buffer, tensor);
      attach(input, buffer);
      unset.clear(input);
    } finally {
      leave();
    }
  }

  /** Returns the little-endian bytes of an input, to write to. */
  public ByteBuffer input(int input) {
    return handOut(input, inputs[input].bytes());
  }

  /** Returns an input of float32, to write to. */
  public FloatBuffer floatInput(int input) {
    return handOut(input, (FloatBuffer) inputs[input].as(DType.FLOAT32));
  }

  /** Returns an input of int32, to write to. */
  public IntBuffer intInput(int input) {
    return handOut(input, (IntBuffer) inputs[input].as(DType.INT32));
  }

  /** Returns an input of int64, to write to. */
  public LongBuffer longInput(int input) {
    return handOut(input, (LongBuffer) inputs[input].as(DType.INT64));
  }

  /** Runs on what the inputs now hold. */
  public void run() {
    compute(Native.UNWATCHED);
  }

  /** The same, until the timeout passes or the thread is interrupted, as in {@link Model}. */
  public void run(Duration timeout) {
    compute(Native.secondsOf(timeout));
  }

  private void compute(double timeout) {
    enter();
    try {
      boolean hadResults = hasResults;
      hasResults = false;
      if (!unset.isEmpty()) {
        throw new InputException(nameOf(unset.nextSetBit(0)) + " has not been set");
      }
      long size = Native.runSession(session, true, outputs.length, resultsAddress, results.capacity(), timeout);
      if (size != 0 || !hadResults) {
        layOutResults(size);
      }
      hasResults = true;
    } finally {
      leave();
    }
  }

  /** Sets every input, runs, and returns copies of the outputs: the easy form, with this state. */
  public Map<String, Tensor> run(Map<String, Tensor> tensors) {
    int index = 0;
    for (Tensor tensor : signature.arrange(tensors)) {
      setInput(index++, new Tensor(tensor.dtype, tensor.values, tensor.shape));
      for (long[] splits : tensor.rowSplits) {
        setInput(index++, Tensor.of(splits, splits.length));
      }
    }
    run();
    return signature.readOutputs(results);
  }

  /** Returns the little-endian bytes of an output of the last run. */
  public ByteBuffer output(int output) {
    return result(output).bytes();
  }

  /** Returns an output of float32. */
  public FloatBuffer floatOutput(int output) {
    return (FloatBuffer) result(output).as(DType.FLOAT32);
  }

  /** Returns an output of int32. */
  public IntBuffer intOutput(int output) {
    return (IntBuffer) result(output).as(DType.INT32);
  }

  /** Returns an output of int64. */
  public LongBuffer longOutput(int output) {
    return (LongBuffer) result(output).as(DType.INT64);
  }

  /** Returns a copy of an output, with its shape. */
  public Tensor outputTensor(int output) {
    return result(output).entry.copy();
  }

  /** Puts the state that carries over between runs back to its start. */
  public void resetStates() {
    enter();
    try {
      Native.resetSession(session);
    } finally {
      leave();
    }
  }

  /** Waits for a run in flight, and frees the session. Its buffers stay safe to touch. */
  @Override
  public void close() {
    cleanable.clean();
  }

  private <T> T handOut(int input, T buffer) {
    unset.clear(input);
    return buffer;
  }

  private String nameOf(int input) {
    int first = 0;
    for (TensorSpec spec : signature.inputs()) {
      if (input <= first + spec.raggedRank()) {
        return "input " + input + (input == first ? " (\"" : " (row splits of \"") + spec.name() + "\")";
      }
      first += 1 + spec.raggedRank();
    }
    throw new IndexOutOfBoundsException(input);
  }

  private void enter() {
    if (!state.compareAndSet(IDLE, BUSY)) {
      throw new IllegalStateException(
          state.get() == CLOSED ? "the session is closed" : "another thread is using the session");
    }
  }

  private void leave() {
    state.setRelease(IDLE);
    Reference.reachabilityFence(this);
  }

  private void allocate(int input, DType dtype, long[] shape) {
    long count = Tensor.countOf(shape);
    ByteBuffer buffer = Wire.allocate(128 + count * (dtype == DType.STRING ? 8 : dtype.size));
    Wire.writeHeader(buffer, dtype, shape, count * dtype.size);
    enter();
    try {
      attach(input, buffer);
    } finally {
      leave();
    }
  }

  /** The native session reads the buffer in each run, so `inputs` holds on to it. */
  private void attach(int input, ByteBuffer buffer) {
    Views views = new Views(new Wire.Entry(buffer.clear()));
    Native.setInput(session, input, buffer);
    inputs[input] = views;
  }

  private void layOutResults(long size) {
    if (size > results.capacity()) {
      ByteBuffer larger = Wire.allocate(size + size / 2);
      resultsAddress = Native.address(larger);
      results = larger;
      Native.runSession(session, false, outputs.length, resultsAddress, results.capacity(), Native.UNWATCHED);
    }
    results.clear();
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = new Views(new Wire.Entry(results));
    }
  }

  private Views result(int output) {
    if (!hasResults) {
      throw new IllegalStateException("there are no outputs until a run succeeds");
    }
    return outputs[output];
  }
}
