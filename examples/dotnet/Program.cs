// Prints what an SSD detector of uint8 pictures finds, and the time that a frame takes.
//
//   dotnet run -c Release --project examples/dotnet -- detect.tflite labels.txt photo.ppm
//
// .NET has no picture decoder of its own, so this reads binary PPM: `djpeg photo.jpg > photo.ppm`.

using System.Diagnostics;
using System.Text;
using System.Text.RegularExpressions;
using Vivace;

string[] labels = [.. File.ReadLines(args[1]).SkipWhile(label => label == "???")];
byte[] file = File.ReadAllBytes(args[2]);
Match header = Regex.Match(Encoding.Latin1.GetString(file), @"^P6\s+(\d+)\s+(\d+)\s+255\s");
int width = int.Parse(header.Groups[1].Value), height = int.Parse(header.Groups[2].Value);

using var model = Model.Load(args[0]);
using var session = model.CreateSession();
session.SetImage(0, file.AsSpan(header.Length), width, height, PixelFormat.Rgb);

var times = new double[100];
for (int i = 0; i < times.Length; i++)
{
    long start = Stopwatch.GetTimestamp();
    session.Run();
    times[i] = Stopwatch.GetElapsedTime(start).TotalMilliseconds;
}

// TensorFlow 1's exporter gives boxes, classes, scores, count; and 2's scores, boxes, count, classes.
(int boxesAt, int classesAt, int scoresAt) = model.Outputs[0].Shape?.Count == 3 ? (0, 1, 2) : (1, 3, 0);
float[] boxes = session.Output<float>(boxesAt).ToArray();
float[] classes = session.Output<float>(classesAt).ToArray();
float[] scores = session.Output<float>(scoresAt).ToArray();
for (int i = 0; i < scores.Length && scores[i] >= 0.4; i++)
{
    float[] box = boxes[(4 * i)..(4 * i + 4)];
    Console.WriteLine($"{labels[(int)classes[i]],-12} {scores[i]:0.00}  from ({box[1] * width:0}, " +
        $"{box[0] * height:0}) to ({box[3] * width:0}, {box[2] * height:0})");
}
Console.WriteLine($"{times.Order().ElementAt(times.Length / 2):0.00} ms for each frame");
