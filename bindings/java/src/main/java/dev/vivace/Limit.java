package dev.vivace;

/**
 * A bound on what a file or a call may ask for, in the whole process. Going past one throws {@link
 * LimitException}, or for memory {@link OutOfMemoryError}.
 */
public enum Limit {
  /** Bytes of weights, tensors and scratch memory held at once, by all models together. */
  MAX_MEMORY,
  /** Bytes that one compressed member of an archive, dataset or picture unpacks to. */
  MAX_UNPACKED,
  /** Turns of one loop in a graph. */
  MAX_ITERATIONS,
  /** Levels of whatever a file nests. */
  MAX_NESTING,
  /** Layers or ops in a model. */
  MAX_NODES;

  /** Returns the limit in force. */
  public long get() {
    return Native.limit(ordinal(), 0);
  }

  /** Changes it, at once and for every thread. */
  public void set(long value) {
    if (value <= 0) {
      throw new InputException(this + " must be positive, not " + value);
    }
    Native.limit(ordinal(), value);
  }
}
