// Runs every public method of the classes named *Tests, in the folder given: tests/fixtures/api.
// A test framework would be the project's only package, so this stands in for one.

using System.Reflection;

Directory.SetCurrentDirectory(args[0]);
MethodInfo[] tests =
[
    .. Assembly.GetExecutingAssembly().GetTypes()
        .Where(type => type.Name.EndsWith("Tests"))
        .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static)),
];
int failed = 0;
foreach (MethodInfo test in tests)
{
    try
    {
        test.Invoke(null, null);
    }
    catch (TargetInvocationException error)
    {
        failed++;
        Console.WriteLine($"FAILED {test.Name}: {error.InnerException}");
    }
}
Console.WriteLine($"{tests.Length - failed} passed, {failed} failed");
return failed > 0 || tests.Length == 0 ? 1 : 0;

static class Assert
{
    public static void Equal<T>(ReadOnlySpan<T> actual, params T[] expected)
    {
        if (actual.ToArray().SequenceEqual(expected)) return;
        throw new Exception($"[{string.Join(", ", actual.ToArray())}] is not [{string.Join(", ", expected)}]");
    }

    public static void Below(long actual, long limit)
    {
        if (actual >= limit) throw new Exception($"{actual} is not below {limit}");
    }

    public static void Fails<T>(string text, Action call) where T : Exception
    {
        try
        {
            call();
        }
        catch (T error) when (error.Message.Contains(text))
        {
            return;
        }
        throw new Exception($"there was no {typeof(T).Name}");
    }
}
