#nullable enable
using System;

namespace Fajin
{
    /// <summary>
    /// A kernel with its code found, which any thread can call. It follows reloads. Calls that only read a tree run
    /// together, and beside those that write other trees. One that conflicts with another, or with the engine, waits.
    /// </summary>
    public sealed unsafe partial class BoundCall : ICallable<Results>, IDisposable
    {
        private readonly FajinEngine engine;
        private readonly Native.BoundCall handle;
        private volatile bool isDisposed;

        internal BoundCall(FajinEngine engine, Native.BoundCall handle) =>
            (this.engine, this.handle) = (engine, handle);

        ~BoundCall() => Native.fajin_unbind(handle);

        /// <summary>
        /// Runs it to its end. Numbers and the lengths of arrays may be any, but fields and template arguments must be
        /// those that it was bound with.
        /// </summary>
        public Results Call() => Arguments.Pass(this);

        /// <summary>Calls that are running end as they would have.</summary>
        public void Dispose()
        {
            isDisposed = true;
            Native.fajin_unbind(handle);
            GC.SuppressFinalize(this);
        }

        Results ICallable<Results>.Invoke(Native.Value* arguments, nuint count)
        {
            if (isDisposed)
                throw new ObjectDisposedException(nameof(BoundCall));
            fixed (Native.Value* results = Results.Received)
            {
                nuint given;
                engine.Check(Native.fajin_call_bound(handle, arguments, count, results, Results.Most, &given));
                GC.KeepAlive(this);
                return new Results(results, given);
            }
        }
    }
}
