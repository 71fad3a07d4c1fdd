package dev.vivace;

/** A call was stopped, as its timeout had passed. The model and its state are unchanged. */
public final class DeadlineException extends VivaceException {
  private static final long serialVersionUID = 1;

  DeadlineException(String message) {
    super(message);
  }
}
