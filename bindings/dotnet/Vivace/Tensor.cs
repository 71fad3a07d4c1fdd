using System.Runtime.InteropServices;
using System.Text;

namespace Vivace;

/// <summary>
/// Values in row-major order, and their shape, in managed memory. With no shape given, one value is
/// a scalar and any other number a vector. A model converts numbers to its own type, if they fit.
/// </summary>
public sealed class Tensor
{
    private readonly Array data; // Of the elements, or of their bytes.
    private readonly int byteSize;
    private readonly long[]? offsets; // Of strings.
    private readonly long[] shape;

    private Tensor(DType dtype, long[] shape, Array data, int byteSize, long[]? offsets, long[][] splits)
    {
        (DType, this.shape, this.data, this.byteSize) = (dtype, shape, data, byteSize);
        (this.offsets, RowSplits) = (offsets, splits);
    }

    /// <summary>The type of the elements.</summary>
    public DType DType { get; }

    /// <summary>The shape; for a ragged tensor, that of its flat values.</summary>
    public ReadOnlySpan<long> Shape => shape;

    /// <summary>For each ragged axis, outermost first. Empty for a dense tensor.</summary>
    public IReadOnlyList<long[]> RowSplits { get; }

    /// <summary>The bytes of the elements.</summary>
    public Span<byte> Bytes => MemoryMarshal.CreateSpan(ref MemoryMarshal.GetArrayDataReference(data), byteSize);

    /// <summary>A tensor of numbers or bools, which shares the array.</summary>
    public static Tensor Of<T>(T[] values, params long[] shape) where T : unmanaged =>
        new(DTypes.Of<T>(), Filled(shape, values.Length), values,
            MemoryMarshal.AsBytes(values.AsSpan()).Length, null, []);

    /// <summary>A tensor of strings, in UTF-8.</summary>
    public static Tensor Of(string[] values, params long[] shape) =>
        Of(Array.ConvertAll(values, Encoding.UTF8.GetBytes), shape);

    /// <summary>A tensor of strings of any bytes, such as encoded pictures.</summary>
    public static Tensor Of(byte[][] values, params long[] shape)
    {
        var offsets = new long[values.Length + 1];
        for (int i = 0; i < values.Length; i++) offsets[i + 1] = offsets[i] + values[i].Length;
        var bytes = new byte[offsets[^1]];
        for (int i = 0; i < values.Length; i++) values[i].CopyTo(bytes, offsets[i]);
        return new(DType.String, Filled(shape, values.Length), bytes, bytes.Length, offsets, []);
    }

    /// <summary>Rows of different lengths: row i is from rowSplits[i] up to rowSplits[i + 1].</summary>
    public static Tensor Ragged(Tensor values, params long[] rowSplits) =>
        values.WithSplits([rowSplits, .. values.RowSplits]);

    /// <summary>The elements, which must be of type T.</summary>
    public Span<T> Values<T>() where T : unmanaged => DTypes.Of<T>() == DType
        ? MemoryMarshal.Cast<byte, T>(Bytes)
        : throw new InputException($"this tensor is {DType}, not {DTypes.Of<T>()}");

    /// <summary>The bytes of each string.</summary>
    public byte[][] ByteStrings() => offsets is null
        ? throw new InputException($"this tensor is {DType}, not String")
        : [.. offsets.Zip(offsets.Skip(1), (begin, end) => Bytes[(int)begin..(int)end].ToArray())];

    /// <summary>The strings, read as UTF-8.</summary>
    public string[] Strings() => Array.ConvertAll(ByteStrings(), Encoding.UTF8.GetString);

    /// <inheritdoc/>
    public override string ToString() => $"{DType}[{string.Join(", ", shape)}]";

    internal Tensor WithSplits(long[][] splits) => new(DType, shape, data, byteSize, offsets, splits);

    /// <summary>Zeros, or empty strings, in memory that the collector never moves.</summary>
    internal static Tensor PinnedZeros(DType dtype, long[] shape, int? byteSize = null)
    {
        int count = CountOf(shape);
        int size = byteSize ?? checked(count * dtype.Size());
        long[]? offsets = dtype == DType.String ? GC.AllocateArray<long>(count + 1, true) : null;
        return new(dtype, shape, GC.AllocateArray<long>(size / 8 + 1, true), size, offsets, []);
    }

    /// <summary>Copies this over a pinned tensor if that has the same layout, or else into a new one.</summary>
    internal Tensor CopyToPinned(Tensor old)
    {
        bool fits = old.DType == DType && old.byteSize == byteSize && old.Shape.SequenceEqual(shape);
        Tensor copy = fits ? old : PinnedZeros(DType, shape, byteSize);
        Bytes.CopyTo(copy.Bytes);
        offsets?.CopyTo(copy.offsets!, 0);
        return copy;
    }

    /// <summary>Copies a native tensor over `old` if that has the same layout, or else into a new one.</summary>
    internal static unsafe Tensor CopyOf(Native.Tensor* native, Tensor? old = null)
    {
        var shape = new ReadOnlySpan<long>(native->Shape, native->Rank);
        int size = checked((int)native->ByteSize);
        if (old is null || old.byteSize != size || !shape.SequenceEqual(old.shape))
        {
            long[] sizes = shape.ToArray();
            long[]? offsets = native->DType == DType.String ? new long[CountOf(sizes) + 1] : null;
            old = new(native->DType, sizes, new long[size / 8 + 1], size, offsets, []);
        }
        new ReadOnlySpan<byte>(native->Data, size).CopyTo(old.Bytes);
        new ReadOnlySpan<long>(native->Offsets, old.offsets?.Length ?? 0).CopyTo(old.offsets);
        return old;
    }

    /// <summary>Pins the arrays until the caller frees the handles that this adds to `pins`.</summary>
    internal void Pin(List<GCHandle> pins)
    {
        pins.Add(GCHandle.Alloc(data, GCHandleType.Pinned));
        if (offsets is not null) pins.Add(GCHandle.Alloc(offsets, GCHandleType.Pinned));
    }

    /// <summary>Valid while the arrays are pinned.</summary>
    internal unsafe Native.Tensor Describe()
    {
        var native = new Native.Tensor { DType = DType, Rank = shape.Length, ByteSize = (nuint)byteSize };
        shape.CopyTo(new Span<long>(native.Shape, Native.MaxRank));
        fixed (void* start = &MemoryMarshal.GetArrayDataReference(data)) native.Data = start;
        fixed (long* start = offsets) native.Offsets = start;
        return native;
    }

    private static int CountOf(long[] shape)
    {
        double count = shape.Aggregate(1.0, (product, size) => size < 0 ? double.NaN : product * size);
        return count < int.MaxValue && shape.Length <= Native.MaxRank
            ? (int)count
            : throw new InputException($"a tensor cannot have shape [{string.Join(", ", shape)}]");
    }

    private static long[] Filled(long[] shape, int count)
    {
        long[] sizes = shape.Length == 0 && count != 1 ? [count] : [.. shape];
        return CountOf(sizes) == count
            ? sizes
            : throw new InputException($"{count} values do not fill shape [{string.Join(", ", shape)}]");
    }
}
