package dev.vivace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CancellationException;

/** The native library. Text goes both ways as UTF-8 bytes, and tensors as {@link Wire} says. */
final class Native {
  /** Frees what was never closed. */
  static final Cleaner CLEANER = Cleaner.create();

  private static final String LIBRARY = "libvivace_jni.so";
  /** A portable jar holds this too, and the library looks for it in its own folder. */
  private static final String DEPENDENCY = "libre2.so.9";

  /** The timeout of a call that nothing can stop. */
  static final double UNWATCHED = 0;

  static {
    try {
      // A JVM gives a library to one class loader only, so each gets a copy of its own.
      Path folder = Files.createTempDirectory("vivace").toAbsolutePath();
      try {
        unpack(DEPENDENCY, folder);
        if (!unpack(LIBRARY, folder)) {
          throw new UnsatisfiedLinkError("this vivace jar has no native library for " + platform());
        }
        System.load(folder.resolve(LIBRARY).toString());
      } finally {
        Files.deleteIfExists(folder.resolve(LIBRARY));
        Files.deleteIfExists(folder.resolve(DEPENDENCY));
        Files.delete(folder);
      }
    } catch (IOException error) {
      throw new UncheckedIOException("cannot unpack vivace's library into java.io.tmpdir", error);
    }
  }

  private Native() {}

  private static String platform() {
    String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
    return System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + machine;
  }

  /** Returns whether the jar has the file. */
  private static boolean unpack(String name, Path folder) throws IOException {
    try (InputStream file = Native.class.getResourceAsStream(platform() + "/" + name)) {
      if (file != null) {
        Files.copy(file, folder.resolve(name));
      }
      return file != null;
    }
  }

  /** Called by the library, with a vivace_status. */
  private static void fail(int status, byte[] utf8) {
    String message = new String(utf8, UTF_8);
    switch (status) {
      case 1:
        throw new FormatException(message);
      case 2:
        throw new UnsupportedException(message);
      case 3:
        throw new InputException(message);
      case 4:
        throw new UncheckedIOException(message, new NoSuchFileException(message));
      case 5:
        throw new UncheckedIOException(message, new IOException(message));
      case 6:
        throw new OutOfMemoryError(message);
      case 8:
        throw new LimitException(message);
      case 9:
        throw new CancellationException(message);
      case 10:
        throw new DeadlineException(message);
      default:
        throw new VivaceException(message);
    }
  }

  /** Called by the library, in the course of a call that has a timeout. */
  private static boolean interrupted() {
    return Thread.currentThread().isInterrupted();
  }

  /** Returns a timeout as the library takes it, to which only a negative one has passed already. */
  static double secondsOf(Duration timeout) {
    return timeout.isZero() ? -1e-9 : timeout.getSeconds() + timeout.getNano() * 1e-9;
  }

  /** Sets a limit, unless the value is 0, and returns it. */
  static native long limit(int ordinal, long value);

  static native long address(ByteBuffer direct);

  static native long load(
      byte[] source, boolean isPath, int threads, byte[] weights, byte[][] outputs, byte[] precision,
      boolean seeded, long seed, byte[][] inputs);

  static native void freeModel(long model);

  static native int signatureCount(long model);

  /** Returns the name, and fills in the numbers of inputs and outputs. */
  static native byte[] signature(long model, int signature, int[] counts);

  /** Returns the name, and fills in: dtype, ragged rank, zero point, rank, eight sizes; the scale. */
  static native byte[] spec(long model, int signature, boolean isInput, int index, long[] numbers, float[] scale);

  /**
   * Replaces the inputs in the buffer by the outputs, and returns 0. If those do not fit, leaves the
   * size that they need at its start, and returns them for {@link #deliver}. Signature -1 predicts.
   */
  static native long run(long model, int signature, ByteBuffer buffer, int count, double timeout);

  /** Writes the result, unless the buffer is null, and frees it. */
  static native void deliver(long result, ByteBuffer buffer);

  static native void resetModel(long model);

  static native byte[] serialize(long model);

  static native long createSession(long model, int signature);

  static native void freeSession(long session);

  static native void setInput(long session, int index, ByteBuffer tensor);

  /**
   * Runs, if asked to, and writes the outputs. Returns 0 if they lie just where those before did, and
   * otherwise their size, which may be more than the capacity.
   */
  static native long runSession(long session, boolean compute, int outputs, long address, int capacity, double timeout);

  static native void resetSession(long session);

  static native long loadTokenizer(byte[] source);

  static native void freeTokenizer(long tokenizer);

  static native int[] encode(long tokenizer, byte[] text);
}
