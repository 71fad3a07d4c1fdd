namespace Vivace;

/// <summary>
/// Bounds on what a file or a call may ask for, in the whole process. Going past one throws
/// LimitException, or for memory InsufficientMemoryException.
/// </summary>
public sealed record Limits
{
    /// <summary>Bytes of weights, tensors and scratch memory held at once, by all models together.</summary>
    public long MaxMemory { get; init; }

    /// <summary>Bytes that one compressed member of an archive, dataset or picture unpacks to.</summary>
    public long MaxUnpacked { get; init; }

    /// <summary>Turns of one loop in a graph.</summary>
    public long MaxIterations { get; init; }

    /// <summary>Levels of whatever a file nests.</summary>
    public long MaxNesting { get; init; }

    /// <summary>Layers or ops in a model.</summary>
    public long MaxNodes { get; init; }

    /// <summary>The limits in force. One that is set to 0 stays as it is.</summary>
    public static unsafe Limits Current
    {
        get
        {
            var native = new Native.Limits();
            Native.Check(Native.vivace_get_limits(&native));
            return new()
            {
                MaxMemory = native.Memory,
                MaxUnpacked = native.Unpacked,
                MaxIterations = native.Iterations,
                MaxNesting = native.Nesting,
                MaxNodes = native.Nodes,
            };
        }
        set
        {
            var native = new Native.Limits
            {
                Memory = value.MaxMemory,
                Unpacked = value.MaxUnpacked,
                Iterations = value.MaxIterations,
                Nesting = value.MaxNesting,
                Nodes = value.MaxNodes,
            };
            Native.Check(Native.vivace_set_limits(&native));
        }
    }
}
