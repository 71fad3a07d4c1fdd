package dev.vivace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** A fitted Keras Tokenizer, which gives the ids that Keras gives. Any thread may use it. */
public final class Tokenizer {
  /** The front or the back of a row of ids. */
  public enum Side {
    PRE,
    POST
  }

  private final long tokenizer;

  private Tokenizer(long tokenizer) {
    this.tokenizer = tokenizer;
    Native.CLEANER.register(this, () -> Native.freeTokenizer(tokenizer));
  }

  /** Reads the output of its to_json, or its pickle, of which nothing is executed. */
  public static Tokenizer load(Path path) {
    try {
      return load(Files.readAllBytes(path));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Reads the contents of such a file. */
  public static Tokenizer load(byte[] bytes) {
    return new Tokenizer(Native.loadTokenizer(bytes));
  }

  /** Returns the ids of a text. */
  public int[] encode(String text) {
    try {
      return Native.encode(tokenizer, text.getBytes(UTF_8));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns a row of ids for each text, padded and cut at the front as pad_sequences does. */
  public Tensor encode(List<String> texts, int length) {
    return encode(texts, length, Side.PRE, Side.PRE);
  }

  /**
   * Returns a row of ids for each text. A short one gets zeros at the side {@code padding}, and a
   * long one is cut at the side {@code truncating}. Both must be what the model was trained with.
   */
  public Tensor encode(List<String> texts, int length, Side padding, Side truncating) {
    Objects.requireNonNull(padding, "padding");
    Objects.requireNonNull(truncating, "truncating");
    long[] shape = {texts.size(), length};
    int[] rows = new int[Tensor.countOf(shape)];
    int start = 0;
    for (String text : texts) {
      int[] ids = encode(text);
      int kept = Math.min(ids.length, length);
      int from = truncating == Side.PRE ? ids.length - kept : 0;
      int to = padding == Side.PRE ? length - kept : 0;
      System.arraycopy(ids, from, rows, start + to, kept);
      start += length;
    }
    return Tensor.of(rows, shape);
  }
}
