#nullable enable

namespace Fajin
{
    /// <summary>Takes arguments once they are pinned.</summary>
    internal unsafe interface ICallable<T>
    {
        T Invoke(Native.Value* arguments, nuint count);
    }

    /// <summary>A kernel or a plain function, by name. It stays valid across reloads.</summary>
    public sealed unsafe partial class Kernel : ICallable<Results>
    {
        private readonly FajinEngine engine;
        private readonly Native.Kernel handle;

        public string Name { get; }

        internal Kernel(FajinEngine engine, Native.Kernel handle, string name)
        {
            (this.engine, this.handle, Name) = (engine, handle, name);
        }

        /// <summary>Runs it to its end, with up to 16 arguments.</summary>
        public Results Call() => Arguments.Pass(this);

        /// <summary>Compiles it for such arguments and starts the threads, but does not run it.</summary>
        public void WarmUp() => Arguments.Pass(new Warming(this));

        /// <summary>Warms it up, and gives a call for arguments of the same kinds that any thread can make.</summary>
        public BoundCall Bind() => Arguments.Pass(new Binding(this));

        Results ICallable<Results>.Invoke(Native.Value* arguments, nuint count)
        {
            engine.EnterCall();
            try
            {
                fixed (Native.Value* results = Results.Received)
                {
                    nuint given;
                    engine.Check(
                        Native.fajin_call(engine.Handle, handle, arguments, count, results, Results.Most, &given)
                    );
                    return new Results(results, given);
                }
            }
            finally
            {
                engine.LeaveCall();
            }
        }

        private sealed class Warming : ICallable<Results>
        {
            private readonly Kernel kernel;

            public Warming(Kernel kernel) => this.kernel = kernel;

            public Results Invoke(Native.Value* arguments, nuint count)
            {
                kernel.engine.Check(Native.fajin_warm_up(kernel.engine.Handle, kernel.handle, arguments, count));
                // This makes the thread's room for results, which the first call would otherwise allocate.
                _ = Results.Received;
                return default;
            }
        }

        private sealed class Binding : ICallable<BoundCall>
        {
            private readonly Kernel kernel;

            public Binding(Kernel kernel) => this.kernel = kernel;

            public BoundCall Invoke(Native.Value* arguments, nuint count)
            {
                Native.BoundCall call;
                kernel.engine.Check(Native.fajin_bind(kernel.engine.Handle, kernel.handle, arguments, count, &call));
                return new BoundCall(kernel.engine, call);
            }
        }
    }
}
