using System.Text;

namespace Vivace;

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

    /// <summary>A row of ids for each text, padded and cut at the front as pad_sequences does.</summary>
    public Tensor Encode(IReadOnlyList<string> texts, int length)
    {
        var rows = new int[checked(texts.Count * length)];
        for (int row = 0; row < texts.Count; row++)
        {
            int[] ids = Encode(texts[row]);
            int kept = Math.Min(ids.Length, length);
            ids.AsSpan(^kept).CopyTo(rows.AsSpan((row + 1) * length - kept));
        }
        return Tensor.Of(rows, texts.Count, length);
    }
}
