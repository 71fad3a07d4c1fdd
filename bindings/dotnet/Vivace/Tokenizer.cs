using System.Text;

namespace Vivace;

/// <summary>The front or the back of a row of ids.</summary>
public enum Side
{
    /// <summary>The front, which is Keras's default.</summary>
    Pre,

    /// <summary>The back.</summary>
    Post,
}

/// <summary>A fitted Keras Tokenizer, which gives the ids that Keras gives. Any thread may use it.</summary>
public sealed unsafe class Tokenizer
{
    private readonly Native.TokenizerHandle handle;

    private Tokenizer(string path) => Native.Check(Native.vivace_tokenizer_load(path, out handle));

    /// <summary>Reads the output of its to_json, or its pickle, of which nothing is executed.</summary>
    public static Tokenizer Load(string path) => new(Path.GetFullPath(path));

    /// <summary>The ids of a text.</summary>
    public int[] Encode(string text)
    {
        byte[] utf8 = Encoding.UTF8.GetBytes(text);
        for (var count = (nuint)utf8.Length; ;)
        {
            var ids = new int[count];
            fixed (byte* start = utf8)
            fixed (int* room = ids)
            {
                Native.Check(Native.vivace_tokenizer_encode(handle, start, (nuint)utf8.Length, room, count, out count));
            }
            if ((int)count <= ids.Length) return ids[..(int)count];
        }
    }

    /// <summary>A row of ids for each text, as pad_sequences gives it.</summary>
    /// <remarks>
    /// A short text gets zeros at the side <paramref name="padding"/>, and a long one is cut at the side
    /// <paramref name="truncating"/>. Both must be what the model was trained with.
    /// </remarks>
    public Tensor Encode(IReadOnlyList<string> texts, int length, Side padding = Side.Pre, Side truncating = Side.Pre)
    {
        var rows = new int[checked(texts.Count * length)];
        for (int row = 0; row < texts.Count; row++)
        {
            int[] ids = Encode(texts[row]);
            int kept = Math.Min(ids.Length, length);
            int from = truncating == Side.Pre ? ids.Length - kept : 0;
            int to = padding == Side.Pre ? length - kept : 0;
            ids.AsSpan(from, kept).CopyTo(rows.AsSpan(row * length + to));
        }
        return Tensor.Of(rows, texts.Count, length);
    }
}
