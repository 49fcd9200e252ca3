using System.IO;
using System.Text;

static class HostTests
{
    const string Busy = """
        @ti.kernel
        def count(step: ti.template()) -> ti.i32:
            total = 0
            for i in range(20000):
                x = 0.0
                for j in range(20):
                    x += ti.sin(i + j)
                total += step + int(x / 100)
            return total
        """;

    sealed class MemoryFiles : ProgramFiles
    {
        public readonly SortedDictionary<string, string> Texts = new(StringComparer.Ordinal);

        public override byte[]? Read(string path) =>
            path switch
            {
                "secret" => throw new UnauthorizedAccessException("not for you"),
                "lost" => throw new DirectoryNotFoundException(),
                "torn" => throw new IOException("the disk is on fire"),
                _ => Texts.TryGetValue(path, out var text) ? Encoding.UTF8.GetBytes(text) : null,
            };

        public override void Write(string path, ReadOnlySpan<byte> bytes) =>
            Texts[path] = Encoding.UTF8.GetString(bytes);

        public override void Append(string path, ReadOnlySpan<byte> bytes) =>
            Texts[path] += Encoding.UTF8.GetString(bytes);

        public override void Replace(string path, ReadOnlySpan<byte> bytes) => Texts[path] = "whole";

        public override void Remove(string path) => Texts.Remove(path);

        public override bool CreateFolder(string path) => false;

        public override IEnumerable<string> List(string path) => Texts.Keys;

        public override string CurrentFolder() => "/game";
    }

    sealed class NoFiles : ProgramFiles;

    sealed class Jobs(Action<Job, int> share, Action<Job> spawn) : IJobSystem
    {
        public void Share(Job job, int count) => share(job, count);

        public void Spawn(Job job) => spawn(job);
    }

    public static void TheProgramGetsConstantsAndFunctions()
    {
        using var engine = new FajinEngine();
        engine.DefineConstant("GRAVITY", (0f, -10, new[] { DayOfWeek.Friday }));
        engine.DefineFunction("last", arguments => arguments.LastOrDefault());
        GC.Collect();
        engine.Load(
            "test.py",
            """
            assert GRAVITY == (0.0, -10, (5,)) and last() is None
            assert last(1, [True, 'ä', [None, 2**63, 0.5], []]) == (True, 'ä', (None, 2**63, 0.5), ())
            """
        );
        var loop = new List<object>();
        loop.Add(loop);
        Throws<ArgumentException>("64 deep", () => engine.DefineConstant("LOOP", loop));
        Throws<ArgumentException>("DateTime", () => engine.DefineConstant("NOW", DateTime.Now));
    }

    public static void ACallbacksExceptionReachesTheProgramAndThenTheCaller()
    {
        using var engine = Loaded(
            """
            def plain():
                fail()
            def caught(then):
                try:
                    fail()
                except RuntimeError as error:
                    assert not then, 'another matter'
                    return str(error)
            """
        );
        var thrown = new InvalidOperationException("no such level");
        engine.DefineFunction("fail", _ => throw thrown);
        Equal<Exception?>(thrown, Refused("no such level", () => engine.FindKernel("plain").Call()).InnerException);
        True(((string)engine.FindKernel("caught").Call(false)[0]!).Contains("no such level"));
        Equal(null, Refused("another matter", () => engine.FindKernel("caught").Call(true)).InnerException);
    }

    public static void PrintingComesInLines()
    {
        var (lines, errors) = (new List<string>(), new List<string>());
        var engine = Loaded(
            """
            import sys
            @ti.kernel
            def greet():
                print('from', 'a kernel')
            greet()
            print('one ', end='')
            print('line\n\nü', end='', flush=True)
            print('oh', file=sys.stderr)
            print('unfinished', end='')
            """,
            new() { Print = lines.Add, PrintError = errors.Add }
        );
        engine.Dispose();
        Equal(["from a kernel", "one line", "", "ü", "unfinished"], lines);
        Equal(["oh"], errors);

        var error = Refused("", () => Loaded("print(1)", new() { Print = _ => throw new EndOfStreamException() }));
        True(error.ClassName == "OSError" && error.InnerException is EndOfStreamException);
    }

    public static void FilesAndSettingsComeFromTheHost()
    {
        var files = new MemoryFiles();
        files.Texts["mods/extra.py"] = "ANSWER = 42";
        files.Texts["main.py"] = """
            import os, sys, extra, numpy as np
            assert (__name__, sys.argv, extra.ANSWER) == ('__main__', ['main.py', '--fast'], 42)
            assert (os.getcwd(), os.environ.get('LEVEL'), os.environ.get('HOME')) == ('/game', '3', None)
            for mode in 'wwa':
                with open('log', mode) as log:
                    log.write('x')
            np.save('saved.npy', np.zeros(1))
            os.remove('main.py')
            assert os.listdir('.') == ['log', 'mods/extra.py', 'saved.npy']

            def raised(attempt, path):
                try:
                    attempt(path)
                except OSError as error:
                    return type(error)
            assert [raised(open, path) for path in ('secret', 'lost', 'absent')] == [PermissionError] + [FileNotFoundError] * 2
            assert raised(os.mkdir, 'made') is FileExistsError
            open('torn')
            """;
        using var engine = new FajinEngine(
            new()
            {
                Files = files,
                Arguments = { "--fast" },
                ImportPaths = { "mods" },
                Environment = name => name == "LEVEL" ? "3" : null,
            }
        );
        True(Refused("on fire", () => engine.Run("main.py")).InnerException is IOException);
        Equal(("xx", "whole"), (files.Texts["log"], files.Texts["saved.npy"]));

        Refused("no access to files", () => Loaded("open('log')"));
        Equal("PermissionError", Refused("", () => Loaded("open('log')", new() { Files = new NoFiles() })).ClassName);
    }

    public static void AnExceptionThatTheProgramCannotBeToldOfIsThrownAfterwards()
    {
        Throws<FormatException>(
            "mine",
            () =>
                Loaded(
                    "import os\nos.environ.get('LEVEL')",
                    new() { Environment = _ => throw new FormatException("mine") }
                )
        );
        using var engine = Loaded(
            Busy,
            new() { Threads = 2, Jobs = new Jobs((_, _) => throw new FormatException("mine"), job => job.Run()) }
        );
        Throws<FormatException>(
            "mine",
            () => Equal(1, Enumerable.Range(0, 5).Sum(_ => engine.FindKernel("count").Call(1).Count))
        );
    }

    public static void LoopsRunOnTheHostsThreads()
    {
        var (shared, spawned) = (new List<Job>(), 0);
        void Share(Job job, int count)
        {
            shared.Add(job);
            var threads = Enumerable.Range(0, count).Select(_ => new Thread(job.Run)).ToList();
            threads.ForEach(thread => thread.Start());
            threads.ForEach(thread => thread.Join());
        }
        void Spawn(Job job)
        {
            Interlocked.Increment(ref spawned);
            new Thread(job.Run).Start();
        }
        using (var engine = Loaded(Busy, new() { Threads = 3, Jobs = new Jobs(Share, Spawn) }))
        {
            foreach (var step in new[] { 1, 1, 2, 2 })
                Equal(20000 * step, engine.FindKernel("count").Call(step).Get<int>());
        }
        True(shared.Count > 0 && spawned > 0);
        shared[0].Run();
    }
}
