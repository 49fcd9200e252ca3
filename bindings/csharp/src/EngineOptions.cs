#nullable enable
using System;
using System.Collections.Generic;

namespace Fajin
{
    /// <summary>
    /// The settings of an engine. Its callbacks can come on any of the engine's threads, but one at a time.
    /// </summary>
    public sealed class EngineOptions
    {
        public FajinTier Tier { get; set; }
        public FajinIsa Isa { get; set; }

        /// <summary>The threads that share a loop, with the caller. Zero is one for each CPU.</summary>
        public int Threads { get; set; }

        /// <summary>The most bytes that the program may take. Zero is no limit.</summary>
        public long MaxMemory { get; set; }

        /// <summary>
        /// Whether every program gives the same bits on every run and machine, at some cost in speed.
        /// </summary>
        public bool Deterministic { get; set; }

        /// <summary>What follows the program's name in <c>sys.argv</c>.</summary>
        public IList<string> Arguments { get; } = new List<string>();

        /// <summary>Where <c>import</c> looks after the program's own folder.</summary>
        public IList<string> ImportPaths { get; } = new List<string>();

        /// <summary>Takes each line that is printed, without its end.</summary>
        public Action<string> Print { get; set; } = Console.WriteLine;

        /// <summary>Takes each line of fajin's warnings and of <c>sys.stderr</c>.</summary>
        public Action<string> PrintError { get; set; } = line => Console.Error.WriteLine(line);

        /// <summary>With none, the program has no files, and so no modules of its own.</summary>
        public ProgramFiles? Files { get; set; }

        /// <summary>Gives an environment variable, or null. With none, the program has no such variables.</summary>
        public Func<string, string?>? Environment { get; set; }

        /// <summary>Your threads, in place of the engine's. Set <see cref="Threads"/> to their count.</summary>
        public IJobSystem? Jobs { get; set; }
    }

    /// <summary>
    /// The files that a program sees. What you do not override is refused. A path is the program's own, so check it.
    /// An exception is raised in the program as the matching <c>OSError</c>.
    /// </summary>
    public abstract class ProgramFiles
    {
        /// <summary>Gives null if there is no such file, and <c>import</c> then tries the next folder.</summary>
        public virtual byte[]? Read(string path) => throw Refusal();

        /// <summary>Makes or empties the file, and writes the bytes.</summary>
        public virtual void Write(string path, ReadOnlySpan<byte> bytes) => throw Refusal();

        public virtual void Append(string path, ReadOnlySpan<byte> bytes) => throw Refusal();

        /// <summary>As <see cref="Write"/>, but a failure should leave the old file as it was.</summary>
        public virtual void Replace(string path, ReadOnlySpan<byte> bytes) => throw Refusal();

        public virtual void Remove(string path) => throw Refusal();

        /// <summary>Makes one folder, inside one that exists. Gives false if it is there already.</summary>
        public virtual bool CreateFolder(string path) => throw Refusal();

        /// <summary>The names in a folder.</summary>
        public virtual IEnumerable<string> List(string path) => throw Refusal();

        /// <summary>Where relative paths start.</summary>
        public virtual string CurrentFolder() => throw Refusal();

        private static Exception Refusal() => new UnauthorizedAccessException("the host does not allow that");
    }

    /// <summary>Runs an engine's work on your threads. Its methods may be called at the same time.</summary>
    public interface IJobSystem
    {
        /// <summary>
        /// Has up to <paramref name="count"/> threads run the job at once. It is best to hand out all but one of the
        /// runs, make that one yourself, and return. fajin waits for those that have started.
        /// </summary>
        void Share(Job job, int count);

        /// <summary>Has the job run once in the background, and returns at once.</summary>
        void Spawn(Job job);
    }

    /// <summary>Work for your threads.</summary>
    public readonly struct Job
    {
        private readonly Native.Job handle;

        internal Job(Native.Job handle) => this.handle = handle;

        /// <summary>Does nothing if the work is done, or the engine is gone.</summary>
        public void Run()
        {
            var status = Native.fajin_run_job(handle);
            if (status != FajinStatus.BadHandle)
                FajinException.Check(status);
        }
    }
}
