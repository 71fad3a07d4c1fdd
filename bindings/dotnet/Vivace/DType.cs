namespace Vivace;

#pragma warning disable CS1591 // The members' names say all there is to say.

/// <summary>The type of a tensor's elements.</summary>
public enum DType
{
    Bool, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64,
    Float16, BFloat16, Float32, Float64, Complex64, String,
}

/// <summary>The order of a pixel's bytes in memory.</summary>
public enum PixelFormat { Rgb, Bgr, Rgba, Bgra }

#pragma warning restore CS1591

internal static class DTypes
{
    private static readonly Type?[] Elements =
    [
        typeof(bool), typeof(sbyte), typeof(byte), typeof(short), typeof(ushort), typeof(int),
        typeof(uint), typeof(long), typeof(ulong), typeof(Half), null, typeof(float), typeof(double),
    ];

    private static readonly int[] Sizes = [1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8, 0];

    public static int Size(this DType dtype) => Sizes[(int)dtype];

    public static DType Of<T>() => Known<T>.Value >= 0
        ? Known<T>.Value
        : throw new InputException($"there are no tensors of {typeof(T).Name}");

    private static class Known<T>
    {
        public static readonly DType Value = (DType)Array.IndexOf(Elements, typeof(T));
    }
}
