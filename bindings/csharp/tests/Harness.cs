using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;

/// <summary>Runs each public method of the classes named *Tests. Mono's own libraries have no test runner.</summary>
static class Harness
{
    static int Main(string[] filters)
    {
        var tests = typeof(Harness)
            .Assembly.GetTypes()
            .Where(type => type.Name.EndsWith("Tests"))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            .Where(test => filters.All(test.Name.Contains))
            .ToList();
        var failures = 0;
        foreach (var test in tests)
        {
            try
            {
                ((Action)test.CreateDelegate(typeof(Action)))();
            }
            catch (Exception exception)
            {
                Console.WriteLine($"FAILED {test.DeclaringType}.{test.Name}: {exception}");
                failures++;
            }
        }
        Console.WriteLine($"{tests.Count} tests ran, with {failures} failures.");
        return failures == 0 && tests.Count > 0 ? 0 : 1;
    }

    public const string Prelude = "import taichi as ti\n";

    public static FajinEngine Loaded(string source, EngineOptions? options = null)
    {
        var engine = new FajinEngine(options);
        engine.Load("test.py", Prelude + source);
        return engine;
    }

    public static void True(bool condition, [CallerLineNumber] int line = 0) => Equal(true, condition, line);

    /// <summary>Compares sequences item by item.</summary>
    public static void Equal<T>(T expected, T actual, [CallerLineNumber] int line = 0)
    {
        static object?[] Items(T value) =>
            value is IEnumerable items and not string ? items.Cast<object?>().ToArray() : [value];
        if (Items(expected).SequenceEqual(Items(actual)))
            return;
        throw new Exception(
            $"line {line}: expected {string.Join(", ", Items(expected))}, found {string.Join(", ", Items(actual))}"
        );
    }

    public static T Throws<T>(string part, Action action, [CallerLineNumber] int line = 0)
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T exception)
        {
            return exception.Message.Contains(part)
                ? exception
                : throw new Exception($"line {line}: no \"{part}\"", exception);
        }
        throw new Exception($"line {line}: nothing was thrown");
    }

    public static FajinException Refused(string part, Action action, [CallerLineNumber] int line = 0) =>
        Throws<FajinException>(part, action, line);
}
