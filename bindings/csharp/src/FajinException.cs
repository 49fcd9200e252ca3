#nullable enable
using System;

namespace Fajin
{
    /// <summary>
    /// The program raised an exception, or the engine refused a request. The message shows the source and the calls
    /// that led there. If one of your callbacks was the cause, its exception is the inner one.
    /// </summary>
    public sealed class FajinException : Exception
    {
        public FajinStatus Status { get; }

        /// <summary>The class of the program's exception, such as "TaichiTypeError".</summary>
        public string ClassName { get; }

        /// <summary>What is wrong, with no position.</summary>
        public string Reason { get; }

        /// <summary>Empty if no line of the program is at fault.</summary>
        public string File { get; } = "";

        /// <summary>Counted from one, or zero if there is no file.</summary>
        public int Line { get; }

        /// <summary>What the program gave to <c>exit()</c>, if that is how it ended.</summary>
        public long? ExitStatus { get; }

        internal unsafe FajinException(Native.Error* error, Exception? cause)
            : base(Native.Decode(error->report), cause)
        {
            Status = error->status;
            ClassName = Native.Decode(error->class_name);
            Reason = Native.Decode(error->message);
            File = Native.Decode(error->file);
            Line = (int)error->line;
            ExitStatus = error->has_exit_status != 0 ? error->exit_status : null;
        }

        internal FajinException(FajinStatus status, string reason)
            : base($"error[RuntimeError]: {reason}")
        {
            (Status, ClassName, Reason) = (status, "RuntimeError", reason);
        }

        internal static unsafe void Check(FajinStatus status)
        {
            if (status != FajinStatus.Ok)
                throw new FajinException(Native.fajin_last_error(), null);
        }
    }
}
