#nullable enable
using System.Collections.Generic;

namespace Fajin
{
    /// <summary>What a load did with one kernel, field or variable.</summary>
    public sealed class Change
    {
        public FajinSubject Subject { get; }
        public FajinOutcome Outcome { get; }
        public string Name { get; }

        /// <summary>How or why, for a person to read. It may be empty.</summary>
        public string Detail { get; }

        internal unsafe Change(Native.Change* change)
        {
            (Subject, Outcome) = (change->subject, change->outcome);
            (Name, Detail) = (Native.Decode(change->name), Native.Decode(change->detail));
        }
    }

    /// <summary>An error or a warning in a file.</summary>
    public sealed class Finding
    {
        private readonly string report;

        /// <summary>False for a warning, and for an error that may not happen.</summary>
        public bool IsError { get; }

        /// <summary>The exception's class, such as "TaichiNameError", or "Warning".</summary>
        public string ClassName { get; }

        /// <summary>What is wrong, with no position.</summary>
        public string Reason { get; }

        /// <summary>Empty if no line of the program is at fault.</summary>
        public string File { get; }

        /// <summary>Counted from one, or zero if there is no file.</summary>
        public int Line { get; }

        /// <summary>In characters, counted as lines are.</summary>
        public int Column { get; }

        private unsafe Finding(Native.Finding* finding)
        {
            (IsError, Line, Column) = (finding->is_error != 0, (int)finding->line, (int)finding->column);
            (ClassName, Reason) = (Native.Decode(finding->class_name), Native.Decode(finding->message));
            (File, report) = (Native.Decode(finding->file), Native.Decode(finding->report));
        }

        /// <summary>All of that, with the source.</summary>
        public override string ToString() => report;

        internal static unsafe void AddTo(object list, void* finding) =>
            ((List<Finding>)list).Add(new Finding((Native.Finding*)finding));
    }

    public sealed class LoadReport
    {
        /// <summary>One for each kernel and field of either version.</summary>
        public IReadOnlyList<Change> Changes { get; }

        /// <summary>The new version's warnings.</summary>
        public IReadOnlyList<Finding> Findings { get; }

        internal LoadReport(List<Change> changes, List<Finding> findings) => (Changes, Findings) = (changes, findings);
    }

    public sealed unsafe partial class FajinEngine
    {
        /// <summary>
        /// Loads a file of kernels, or a new version of it. The path names it in messages, and its modules are looked
        /// for beside it. A new version is refused, and the old one carries on, if it has a new error, if it no longer
        /// serves a kernel or a field that you have found, or if more data would be lost than
        /// <paramref name="discard"/> allows.
        /// </summary>
        public LoadReport Load(string path, string source, FajinDiscard discard = FajinDiscard.Nothing)
        {
            using var arena = new Arena();
            var (own, changes, findings) = (Handle, new List<Change>(), new List<Finding>());
            byte* name = arena.Text(path, nameof(path)),
                text = arena.Text(source, nameof(source));
            var visits = stackalloc Visit[2];
            visits[0] = new Visit(changes, (_, change) => changes.Add(new Change((Native.Change*)change)));
            visits[1] = new Visit(findings, Finding.AddTo);
            var status = Native.fajin_reload(own, name, text, discard, Visit.Address, Visit.SecondAddress, visits);
            visits[1].End();
            End(visits, status);
            return new LoadReport(changes, findings);
        }

        /// <summary>
        /// Gives a file's errors and warnings. It launches no kernel, and leaves the engine's program alone.
        /// </summary>
        public IReadOnlyList<Finding> Check(string path, string source)
        {
            using var arena = new Arena();
            var (own, findings) = (Handle, new List<Finding>());
            byte* name = arena.Text(path, nameof(path)),
                text = arena.Text(source, nameof(source));
            var visit = new Visit(findings, Finding.AddTo);
            End(&visit, Native.fajin_check(own, name, text, Visit.Address, &visit));
            return findings;
        }

        /// <summary>
        /// Says what every version must have, as a Taichi file of stubs. The loaded one must have it too.
        /// </summary>
        public void DeclareInterface(string source)
        {
            fixed (byte* text = Native.Encode(source, nameof(source)))
                Check(Native.fajin_declare_interface(Handle, text));
        }

        /// <summary>
        /// Lets a new version change or drop a kernel or a field that you have found, until you find it again.
        /// </summary>
        public void StopUsing(string name)
        {
            fixed (byte* text = Native.Encode(name, nameof(name)))
                Check(Native.fajin_stop_using(Handle, text));
        }
    }
}
