namespace Vivace;

/// <summary>One input or output of a model.</summary>
/// <param name="Name">Its name.</param>
/// <param name="DType">The type of its elements.</param>
/// <param name="Shape">Has -1 for a size that each call chooses. Null if the rank is open.</param>
/// <param name="RaggedRank">How many axes after the first are ragged.</param>
/// <param name="Scale">0, unless it is quantized: real = Scale * (integer - ZeroPoint).</param>
/// <param name="ZeroPoint">The integer that stands for zero.</param>
public sealed record TensorSpec(
    string Name, DType DType, IReadOnlyList<long>? Shape, int RaggedRank, float Scale, long ZeroPoint);

/// <summary>One way to call a model.</summary>
public sealed class Signature
{
    internal unsafe Signature(Native.ModelHandle model, int number)
    {
        var described = new Native.Signature();
        Native.Check(Native.vivace_model_signature(model, number, &described));
        Number = number;
        Name = Native.Text(described.Name);
        Inputs = [.. Enumerable.Range(0, described.InputCount).Select(i => Describe(model, true, i))];
        Outputs = [.. Enumerable.Range(0, described.OutputCount).Select(i => Describe(model, false, i))];
    }

    /// <summary>Its name.</summary>
    public string Name { get; }

    /// <summary>Its inputs, in order.</summary>
    public IReadOnlyList<TensorSpec> Inputs { get; }

    /// <summary>Its outputs, in order.</summary>
    public IReadOnlyList<TensorSpec> Outputs { get; }

    internal int Number { get; }

    /// <summary>The dense tensors that the inputs cross into native code as, in order.</summary>
    internal List<Tensor> Flatten(IReadOnlyDictionary<string, Tensor> given)
    {
        if (given.Count != Inputs.Count || !Inputs.All(spec => given.ContainsKey(spec.Name)))
        {
            string names = string.Join(", ", Inputs.Select(spec => spec.Name));
            throw new InputException(
                $"the inputs given are [{string.Join(", ", given.Keys)}], but the model takes [{names}]");
        }
        var tensors = new List<Tensor>(Inputs.Count);
        foreach (TensorSpec spec in Inputs)
        {
            Tensor tensor = given[spec.Name];
            if (tensor.RowSplits.Count != spec.RaggedRank)
            {
                throw new InputException($"input \"{spec.Name}\" has {tensor.RowSplits.Count} ragged axes, " +
                    $"but the model takes {spec.RaggedRank}: see Tensor.Ragged");
            }
            tensors.Add(tensor.WithSplits([]));
            tensors.AddRange(tensor.RowSplits.Select(splits => Tensor.Of(splits, splits.Length)));
        }
        return tensors;
    }

    /// <summary>The outputs by name, from a function that gives each dense tensor of them.</summary>
    internal Dictionary<string, Tensor> Gather(Func<int, Tensor> tensorAt)
    {
        var outputs = new Dictionary<string, Tensor>(Outputs.Count);
        int next = 0;
        foreach (TensorSpec spec in Outputs)
        {
            Tensor values = tensorAt(next++);
            var splits = new long[spec.RaggedRank][];
            for (int i = 0; i < splits.Length; i++) splits[i] = tensorAt(next++).Values<long>().ToArray();
            outputs[spec.Name] = values.WithSplits(splits);
        }
        return outputs;
    }

    private unsafe TensorSpec Describe(Native.ModelHandle model, bool isInput, int index)
    {
        var spec = new Native.Spec();
        Native.Check(isInput
            ? Native.vivace_model_input(model, Number, index, &spec)
            : Native.vivace_model_output(model, Number, index, &spec));
        long[]? shape = spec.Rank < 0 ? null : new Span<long>(spec.Shape, spec.Rank).ToArray();
        return new(Native.Text(spec.Name), spec.DType, shape, spec.RaggedRank, spec.Scale, spec.ZeroPoint);
    }
}
