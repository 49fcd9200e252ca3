#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Fajin
{
    /// <summary>
    /// One program, with its kernels and fields. It does one thing at a time, on any thread: using it from its own
    /// callback, or from two threads at once, throws with the status <see cref="FajinStatus.Busy"/>.
    /// </summary>
    public sealed unsafe partial class FajinEngine : IDisposable
    {
        private readonly Native.Engine handle;
        private readonly Host host;
        private volatile bool isAlive;
        private int isInCall;

        /// <summary>The C library's version, such as "0.1.0".</summary>
        public static string Version => Native.Decode(Native.fajin_version());

        /// <summary>Makes an engine with no program. It starts no thread until a kernel needs one.</summary>
        public FajinEngine(EngineOptions? options = null)
        {
            options ??= new EngineOptions();
            if (options.Threads < 0 || options.MaxMemory < 0)
            {
                throw new ArgumentOutOfRangeException(nameof(options), "neither Threads nor MaxMemory can be negative");
            }
            using var arena = new Arena();
            var native = new Native.Options
            {
                size = (nuint)sizeof(Native.Options),
                tier = options.Tier,
                isa = options.Isa,
                threads = (nuint)options.Threads,
                max_memory = (ulong)options.MaxMemory,
                deterministic = (byte)(options.Deterministic ? 1 : 0),
                arguments = arena.Texts(options.Arguments, nameof(options.Arguments)),
                argument_count = (nuint)options.Arguments.Count,
                import_paths = arena.Texts(options.ImportPaths, nameof(options.ImportPaths)),
                import_path_count = (nuint)options.ImportPaths.Count,
            };
            host = new Host(options);
            host.Install(ref native);
            Native.Engine made;
            // Mono's collector, and Unity's, would crash on finding a thread away from its own stack.
            Native.fajin_never_switch_stacks();
            Check(Native.fajin_create_engine(&native, &made));
            (handle, isAlive) = (made, true);
        }

        ~FajinEngine()
        {
            // The constructor may have thrown at any point.
            if (!isAlive || Native.fajin_destroy_engine(handle) == FajinStatus.Ok)
                host?.Release();
        }

        internal Native.Engine Handle => isAlive ? handle : throw new ObjectDisposedException(nameof(FajinEngine));

        /// <summary>
        /// Runs a whole program as <c>__main__</c>. With no source, it is read from the engine's files.
        /// </summary>
        public void Run(string path, string? source = null)
        {
            using var arena = new Arena();
            Check(
                Native.fajin_run(
                    Handle,
                    arena.Text(path, nameof(path)),
                    source is null ? null : arena.Text(source, nameof(source))
                )
            );
        }

        /// <summary>Looks up a kernel or a plain function, by a name such as "step" or "levels[0].step".</summary>
        public Kernel FindKernel(string name)
        {
            Native.Kernel kernel;
            fixed (byte* text = Native.Encode(name, nameof(name)))
                Check(Native.fajin_find_kernel(Handle, text, &kernel));
            return new Kernel(this, kernel, name);
        }

        /// <summary>Looks up a field or an array, by a name such as "x", "x.grad" or "particles.mass".</summary>
        public Field FindField(string name)
        {
            Native.Field field;
            fixed (byte* text = Native.Encode(name, nameof(name)))
                Check(Native.fajin_find_field(Handle, text, &field));
            return new Field(this, field, name);
        }

        public IReadOnlyList<KernelDescription> ListKernels()
        {
            var (own, found) = (Handle, new List<KernelDescription>());
            var visit = new Visit(found, (_, info) => found.Add(new KernelDescription((Native.KernelInfo*)info)));
            End(&visit, Native.fajin_list_kernels(own, Visit.Address, &visit));
            return found;
        }

        public IReadOnlyList<FieldDescription> ListFields()
        {
            var (own, found) = (Handle, new List<FieldDescription>());
            var visit = new Visit(found, FieldDescription.AddTo);
            End(&visit, Native.fajin_list_fields(own, Visit.Address, &visit));
            return found;
        }

        /// <summary>Gives every module a name for null, a number, a string, or a tuple or a list of those.</summary>
        public void DefineConstant(string name, object? value)
        {
            using var arena = new Arena();
            Check(
                Native.fajin_define_constant(Handle, arena.Text(name, nameof(name)), Values.FromObject(value, arena))
            );
        }

        /// <summary>
        /// Gives every module a function. Its arguments are null, bools, longs, ulongs, doubles, strings and arrays of
        /// those. Its exception is a <c>RuntimeError</c> in the program. A kernel calls it once, as it is compiled.
        /// </summary>
        public void DefineFunction(string name, Func<object?[], object?> function)
        {
            if (function is null)
                throw new ArgumentNullException(nameof(function));
            fixed (byte* text = Native.Encode(name, nameof(name)))
            {
                Check(Native.fajin_define_function(Handle, text, Host.FunctionCallback, host.Add(function)));
            }
        }

        /// <summary>Starts the numbers of <c>ti.random</c> again. Each kernel has a stream of its own.</summary>
        public void SeedRandom(ulong seed) => Check(Native.fajin_seed_random(Handle, seed));

        /// <summary>
        /// Once that time has passed, whatever runs fails, until another deadline is set. Null is none.
        /// </summary>
        public void SetDeadline(TimeSpan? fromNow)
        {
            var isSet = fromNow.HasValue && fromNow != Timeout.InfiniteTimeSpan;
            Check(Native.fajin_set_deadline(Handle, isSet ? fromNow!.Value.TotalSeconds : double.PositiveInfinity));
        }

        /// <summary>
        /// Makes the call that is running, or else the next one, fail. Any thread may call it at any time.
        /// </summary>
        public void Interrupt()
        {
            FajinException.Check(Native.fajin_interrupt(Handle));
            GC.KeepAlive(this);
        }

        /// <summary>Ends its threads, and frees its code and all memory that no tensor holds.</summary>
        public void Dispose()
        {
            if (!isAlive)
                return;
            EnterCall();
            try
            {
                if (!isAlive)
                    return;
                FajinException.Check(Native.fajin_destroy_engine(handle));
                isAlive = false;
            }
            finally
            {
                LeaveCall();
            }
            GC.SuppressFinalize(this);
            host.Release();
            host.Flush();
        }

        /// <summary>Follows each request, and so keeps the finalizer from running during it.</summary>
        internal void Check(FajinStatus status)
        {
            host.Check(status);
            GC.KeepAlive(this);
        }

        internal void End(Visit* visit, FajinStatus status)
        {
            visit->End();
            Check(status);
        }

        /// <summary>
        /// A call's text is freed by the next call, so no other thread may start one until it is copied.
        /// </summary>
        internal void EnterCall()
        {
            if (Interlocked.Exchange(ref isInCall, 1) == 0)
                return;
            throw new FajinException(
                FajinStatus.Busy,
                "the engine is at work: it cannot be used from its own callback, or by two threads at once"
            );
        }

        internal void LeaveCall() => Volatile.Write(ref isInCall, 0);
    }
}
