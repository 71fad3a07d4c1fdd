namespace Vivace;

/// <summary>The base of vivace's exceptions. A file that cannot be read gives an IOException.</summary>
public class VivaceException(string message) : Exception(message);

/// <summary>The file is damaged, or is not a model.</summary>
public sealed class ModelFormatException(string message) : VivaceException(message);

/// <summary>The file is valid, but uses something that vivace does not compute.</summary>
public sealed class UnsupportedException(string message) : VivaceException(message);

/// <summary>The arguments do not fit the model. The model and its state are unchanged.</summary>
public sealed class InputException(string message) : VivaceException(message);

/// <summary>A file or a call asks for more than one of the <see cref="Limits"/> allows.</summary>
public sealed class LimitException(string message) : VivaceException(message);
