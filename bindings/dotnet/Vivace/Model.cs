using System.Runtime.InteropServices;

namespace Vivace;

/// <summary>How to load a model.</summary>
public sealed record LoadOptions
{
    /// <summary>The most for one call. 0 is VIVACE_THREADS, or else every usable CPU.</summary>
    public int Threads { get; init; }

    /// <summary>The path of the weights that go with a Keras architecture in JSON.</summary>
    public string? Weights { get; init; }

    /// <summary>The nodes to fetch from a frozen graph.</summary>
    public IReadOnlyList<string> Outputs { get; init; } = [];

    /// <summary>Narrows large weights to "float16", "bfloat16", "int8" or "int4", which changes the answers.</summary>
    public string? Precision { get; init; }

    /// <summary>Makes a random model repeat its answers. Without it, each load draws afresh.</summary>
    public ulong? Seed { get; init; }

    /// <summary>The nodes to feed in a frozen graph, which cuts off their producers.</summary>
    public IReadOnlyList<string> Inputs { get; init; } = [];
}

/// <summary>A trained model, ready to run. Any number of threads may call it at once.</summary>
public sealed unsafe class Model : IDisposable
{
    private readonly Native.ModelHandle handle;

    private Model(string? path, ReadOnlySpan<byte> bytes, LoadOptions options)
    {
        ulong seed = options.Seed ?? 0;
        nint[] texts = [.. options.Outputs.Concat(options.Inputs).Prepend(options.Precision).Prepend(options.Weights).Select(Marshal.StringToCoTaskMemUTF8)];
        try
        {
            fixed (nint* names = texts)
            fixed (byte* start = bytes)
            {
                var native = new Native.LoadOptions
                {
                    Threads = options.Threads,
                    Weights = names[0],
                    Precision = names[1],
                    Outputs = names + 2,
                    OutputCount = options.Outputs.Count,
                    Inputs = names + 2 + options.Outputs.Count,
                    InputCount = options.Inputs.Count,
                    Seed = options.Seed is null ? null : &seed,
                };
                Native.Check(path is null
                    ? Native.vivace_model_load_bytes(start, (nuint)bytes.Length, &native, out handle)
                    : Native.vivace_model_load(path, &native, out handle));
            }
        }
        finally
        {
            Array.ForEach(texts, Marshal.FreeCoTaskMem);
        }
        int count = Native.vivace_model_signature_count(handle);
        Signatures = [.. Enumerable.Range(0, count).Select(number => new Signature(handle, number))];
    }

    /// <summary>The ways to call the model. The first is the default.</summary>
    public IReadOnlyList<Signature> Signatures { get; }

    /// <summary>The inputs of the default signature.</summary>
    public IReadOnlyList<TensorSpec> Inputs => Signatures[0].Inputs;

    /// <summary>The outputs of the default signature.</summary>
    public IReadOnlyList<TensorSpec> Outputs => Signatures[0].Outputs;

    /// <summary>Opens a model's file or folder. The format is told from the content.</summary>
    public static Model Load(string path, LoadOptions? options = null) =>
        new(Path.GetFullPath(path), default, options ?? new());

    /// <summary>Loads the contents of a model's file.</summary>
    public static Model Load(ReadOnlySpan<byte> bytes, LoadOptions? options = null) =>
        new(null, bytes, options ?? new());

    /// <summary>Runs a signature, and returns its outputs by name.</summary>
    public Dictionary<string, Tensor> Run(
        IReadOnlyDictionary<string, Tensor> inputs, string? signature = null, CancellationToken cancellation = default) =>
        Call(Find(signature), inputs, false, cancellation);

    /// <summary>Runs the default signature as Keras's predict does: any number of rows, in pieces.</summary>
    public Dictionary<string, Tensor> Predict(
        IReadOnlyDictionary<string, Tensor> inputs, CancellationToken cancellation = default) =>
        Call(Signatures[0], inputs, true, cancellation);

    /// <summary>Starts a stream of calls, which stays usable after the model is disposed.</summary>
    public Session CreateSession(string? signature = null)
    {
        Signature found = Find(signature);
        Native.Check(Native.vivace_session_create(handle, found.Number, out Native.SessionHandle session));
        return new Session(session, found);
    }

    /// <summary>Puts the state that carries over between the model's own calls back to its start.</summary>
    public void ResetStates() => Native.Check(Native.vivace_model_reset_states(handle));

    /// <summary>Frees the model once the calls in flight have ended.</summary>
    public void Dispose() => handle.Dispose();

    private Signature Find(string? name) =>
        Signatures.FirstOrDefault(signature => name is null || signature.Name == name)
        ?? throw new InputException(
            $"there is no signature \"{name}\", only {string.Join(", ", Signatures.Select(s => s.Name))}");

    private Dictionary<string, Tensor> Call(
        Signature signature, IReadOnlyDictionary<string, Tensor> inputs, bool predicts, CancellationToken cancellation)
    {
        using var watch = new Watch(cancellation);
        List<Tensor> tensors = signature.Flatten(inputs);
        var pins = new List<GCHandle>(tensors.Count);
        nint result = 0;
        try
        {
            tensors.ForEach(tensor => tensor.Pin(pins));
            fixed (Native.Tensor* native = tensors.Select(tensor => tensor.Describe()).ToArray())
            {
                var count = (nuint)tensors.Count;
                Watch* watched = Watch.IfNeeded(&watch);
                watch.Check(predicts
                    ? Native.vivace_model_predict_watched(handle, native, count, watched, out result)
                    : Native.vivace_model_run_watched(handle, signature.Number, native, count, watched, out result));
            }
            return signature.Gather(index => CopyOut(result, index));
        }
        finally
        {
            Native.vivace_result_free(result);
            pins.ForEach(pin => pin.Free());
        }
    }

    private static Tensor CopyOut(nint result, int index)
    {
        var native = new Native.Tensor();
        Native.Check(Native.vivace_result_tensor(result, (nuint)index, &native));
        return Tensor.CopyOf(&native);
    }
}
