package dev.vivace;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;

/**
 * A native object that many threads may use, and that is freed only once none does. Each thread
 * counts itself in on a cache line of its own, so callers do not slow each other.
 */
final class Handle implements Runnable {
  private static final int STRIPES = 128;
  private static final int INTS_APART = 16;

  private final AtomicIntegerArray users = new AtomicIntegerArray((STRIPES + 1) * INTS_APART);
  private final long pointer;
  private final LongConsumer free;
  private volatile boolean closed;

  Handle(long pointer, LongConsumer free) {
    this.pointer = pointer;
    this.free = free;
  }

  private static int stripe() {
    return (1 + (int) (Thread.currentThread().getId() % STRIPES)) * INTS_APART;
  }

  /** Returns the pointer, which stays valid until this thread calls {@link #leave}. */
  long enter() {
    users.incrementAndGet(stripe());
    if (closed) {
      leave();
      throw new IllegalStateException("the model is closed");
    }
    return pointer;
  }

  void leave() {
    users.decrementAndGet(stripe());
  }

  /** Waits for the calls in flight, and frees the object. A Cleaner runs this once at most. */
  @Override
  public void run() {
    closed = true;
    for (int i = 0; i < users.length(); i += INTS_APART) {
      while (users.get(i) != 0) {
        LockSupport.parkNanos(50_000);
      }
    }
    free.accept(pointer);
  }
}
