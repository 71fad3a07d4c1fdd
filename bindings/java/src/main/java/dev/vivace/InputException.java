package dev.vivace;

/** The arguments of a call do not fit the model. The model and its state are unchanged. */
public final class InputException extends VivaceException {
  private static final long serialVersionUID = 1;

  InputException(String message) {
    super(message);
  }
}
