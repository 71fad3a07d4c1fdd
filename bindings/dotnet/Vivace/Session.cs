namespace Vivace;

/// <summary>
/// One stream of calls to a signature, with its own state, for one thread at a time. While shapes
/// stay the same, it allocates nothing.
/// </summary>
/// <remarks>
/// Inputs and outputs are numbered in the signature's order, a ragged one taking a number for its
/// values and one for each of its row splits. An input starts with 1 for each open size. A run
/// fails until each has been set, or its span asked for.
/// The spans are of managed memory, so they are always safe to touch.
/// </remarks>
public sealed unsafe class Session : IDisposable
{
    private readonly Native.SessionHandle handle;
    private readonly Signature signature;
    private readonly List<Tensor> inputs = []; // Pinned: the native session reads them in each run.
    private readonly List<string> inputNames = [];
    private readonly bool[] isSet;
    private readonly Tensor?[] outputs;
    private bool hasOutputs;
    private int busy;

    internal Session(Native.SessionHandle handle, Signature signature)
    {
        (this.handle, this.signature) = (handle, signature);
        outputs = new Tensor[signature.Outputs.Sum(spec => 1 + spec.RaggedRank)];
        foreach (TensorSpec spec in signature.Inputs)
        {
            long[] shape = [.. (spec.Shape ?? []).Skip(spec.RaggedRank).Select(size => size < 0 ? 1 : size)];
            inputs.Add(Tensor.PinnedZeros(spec.DType, shape));
            inputNames.Add($"\"{spec.Name}\"");
            for (int level = 0; level < spec.RaggedRank; level++)
            {
                inputs.Add(Tensor.PinnedZeros(DType.Int64, [2]));
                inputs[^1].Values<long>()[1] = 1;
                inputNames.Add($"row splits of \"{spec.Name}\"");
            }
        }
        isSet = new bool[inputs.Count];
        using var turn = new Turn(this);
        for (int i = 0; i < inputs.Count; i++) Attach(turn, i, inputs[i]);
    }

    /// <summary>An input's elements, to write to. They stay its own until it is resized or set.</summary>
    public Span<T> Input<T>(int index) where T : unmanaged
    {
        Span<T> values = inputs[index].Values<T>();
        isSet[index] = true;
        return values;
    }

    /// <summary>Gives an input another shape, which leaves it unset, unless it has that shape.</summary>
    public void Resize(int index, params long[] shape)
    {
        if (inputs[index].Shape.SequenceEqual(shape)) return;
        using var turn = new Turn(this);
        Attach(turn, index, Tensor.PinnedZeros(inputs[index].DType, [.. shape]));
        isSet[index] = false;
    }

    /// <summary>Copies a dense tensor, of any shape and also of strings, into an input.</summary>
    public void SetInput(int index, Tensor tensor)
    {
        if (tensor.RowSplits.Count > 0)
        {
            throw new InputException("set a ragged tensor's values and row splits as inputs of their own");
        }
        using var turn = new Turn(this);
        Attach(turn, index, tensor.CopyToPinned(inputs[index]));
        isSet[index] = true;
    }

    /// <summary>
    /// Resizes a frame to an input of shape (1, height, width, 3), and writes value * scale + offset
    /// of its red, green and blue there. `stride` is the bytes from row to row, or 0 if unpadded.
    /// </summary>
    public void SetImage(
        int index, ReadOnlySpan<byte> pixels, int width, int height, PixelFormat format,
        int stride = 0, float scale = 1, float offset = 0)
    {
        Tensor input = inputs[index];
        Native.Tensor target = input.Describe();
        fixed (byte* start = pixels)
        {
            var frame = new Native.Frame
            {
                Pixels = start,
                ByteSize = (nuint)pixels.Length,
                Stride = (nuint)stride,
                Width = width,
                Height = height,
                Format = format,
            };
            Native.Check(Native.vivace_frame_to_tensor(&frame, scale, offset, &target));
        }
        GC.KeepAlive(input);
        isSet[index] = true;
    }

    /// <summary>Runs on what the inputs now hold.</summary>
    public void Run() => Run(CancellationToken.None);

    /// <summary>The same, unless it is cancelled, which leaves the state as it was.</summary>
    public void Run(CancellationToken cancellation)
    {
        using var watch = new Watch(cancellation);
        using var turn = new Turn(this);
        hasOutputs = false;
        int unset = Array.IndexOf(isSet, false);
        if (unset >= 0) throw new InputException($"input {unset} ({inputNames[unset]}) has not been set");
        watch.Check(Native.vivace_session_run_watched(turn.Pointer, Watch.IfNeeded(&watch)));
        for (int i = 0; i < outputs.Length; i++)
        {
            var native = new Native.Tensor();
            Native.Check(Native.vivace_session_output(turn.Pointer, (nuint)i, &native));
            outputs[i] = Tensor.CopyOf(&native, outputs[i]);
        }
        hasOutputs = true;
    }

    /// <summary>Sets every input, runs, and returns new tensors: the easy form, with this state.</summary>
    public Dictionary<string, Tensor> Run(IReadOnlyDictionary<string, Tensor> tensors)
    {
        List<Tensor> flat = signature.Flatten(tensors);
        for (int i = 0; i < flat.Count; i++) SetInput(i, flat[i]);
        Array.Clear(outputs);
        Run();
        Tensor?[] results = [.. outputs];
        Array.Clear(outputs);
        hasOutputs = false;
        return signature.Gather(index => results[index]!);
    }

    /// <summary>An output's elements. The next run may write over them.</summary>
    public ReadOnlySpan<T> Output<T>(int index) where T : unmanaged => OutputTensor(index).Values<T>();

    /// <summary>An output with its shape. The next run may write over it.</summary>
    public Tensor OutputTensor(int index) =>
        hasOutputs ? outputs[index]! : throw new InvalidOperationException("there are no outputs until Run() succeeds");

    /// <summary>Puts the state that carries over between runs back to its start.</summary>
    public void ResetStates()
    {
        using var turn = new Turn(this);
        Native.Check(Native.vivace_session_reset_states(turn.Pointer));
    }

    /// <summary>Frees the session once a run in flight has ended.</summary>
    public void Dispose() => handle.Dispose();

    private void Attach(Turn turn, int index, Tensor pinned)
    {
        Native.Tensor native = pinned.Describe();
        Native.Check(Native.vivace_session_set_input(turn.Pointer, (nuint)index, &native));
        inputs[index] = pinned;
    }

    /// <summary>Keeps other threads out, and the native session alive.</summary>
    private readonly ref struct Turn
    {
        private readonly Session session;

        public Turn(Session session)
        {
            bool added = false;
            session.handle.DangerousAddRef(ref added);
            if (Interlocked.Exchange(ref session.busy, 1) != 0)
            {
                session.handle.DangerousRelease();
                throw new InvalidOperationException("another thread is using the session");
            }
            this.session = session;
        }

        public nint Pointer => session.handle.DangerousGetHandle();

        public void Dispose()
        {
            Volatile.Write(ref session.busy, 0);
            session.handle.DangerousRelease();
        }
    }
}
