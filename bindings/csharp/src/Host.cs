#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace Fajin
{
    /// <summary>
    /// Serves one engine's callbacks. C calls only static methods, as IL2CPP requires, and no exception may leave them.
    /// Their handles are weak, so that a callback that refers to its engine does not keep it alive for ever.
    /// </summary>
    internal sealed unsafe class Host
    {
        // These fields keep the delegates alive for as long as C has their addresses.
        private static readonly Native.PrintFn PrintFn = OnPrint;
        private static readonly Native.FileFn FileFn = OnFile;
        private static readonly Native.EnvironmentFn EnvironmentFn = OnEnvironment;
        private static readonly Native.ShareJobFn ShareJobFn = OnShareJob;
        private static readonly Native.SpawnJobFn SpawnJobFn = OnSpawnJob;
        private static readonly Native.HostFn HostFn = OnFunction;

        private readonly LinePrinter output,
            errors;
        private readonly ProgramFiles? files;
        private readonly Func<string, string?>? environment;
        private readonly IJobSystem? jobs;
        private readonly List<(object Target, GCHandle Handle)> handles = new();
        private readonly Arena lastVariable = new();
        private Failure? failure;

        public Host(EngineOptions options)
        {
            output = new LinePrinter(options.Print ?? throw new ArgumentNullException(nameof(options.Print)));
            errors = new LinePrinter(options.PrintError ?? throw new ArgumentNullException(nameof(options.PrintError)));
            (files, environment, jobs) = (options.Files, options.Environment, options.Jobs);
        }

        public static IntPtr FunctionCallback => Marshal.GetFunctionPointerForDelegate(HostFn);

        public void Install(ref Native.Options options)
        {
            options.user_data = Keep(this);
            options.print = Marshal.GetFunctionPointerForDelegate(PrintFn);
            if (files != null)
                options.access_file = Marshal.GetFunctionPointerForDelegate(FileFn);
            if (environment != null)
                options.read_environment = Marshal.GetFunctionPointerForDelegate(EnvironmentFn);
            if (jobs == null)
                return;
            options.share_job = Marshal.GetFunctionPointerForDelegate(ShareJobFn);
            options.spawn_job = Marshal.GetFunctionPointerForDelegate(SpawnJobFn);
        }

        /// <summary>Gives the user data for <see cref="FunctionCallback"/>.</summary>
        public void* Add(Func<object?[], object?> function) => Keep(Tuple.Create(this, function));

        /// <summary>Throws if the request failed, or if a callback failed and the program could not be told.</summary>
        public void Check(FajinStatus status)
        {
            // A failure that the program was told of is left for the call that it ends, which may be another thread's.
            if (status == FajinStatus.Ok && failure is not { Told: null })
                return;
            var failed = status == FajinStatus.Busy ? null : Interlocked.Exchange(ref failure, null);
            if (status != FajinStatus.Ok)
            {
                var error = Native.fajin_last_error();
                // The program may have caught it, and failed for another reason.
                var isCause = failed != null && Native.Decode(error->message).Contains(failed.Told ?? "");
                throw new FajinException(error, isCause ? failed!.Exception : null);
            }
            if (failed is { Told: null })
                ExceptionDispatchInfo.Throw(failed.Exception);
        }

        public void Flush()
        {
            output.Flush();
            errors.Flush();
        }

        /// <summary>Only for an engine that has been destroyed.</summary>
        public void Release()
        {
            foreach (var (_, handle) in handles)
                handle.Free();
            handles.Clear();
            lastVariable.Dispose();
        }

        private void* Keep(object target)
        {
            var handle = GCHandle.Alloc(target, GCHandleType.WeakTrackResurrection);
            lock (handles)
                handles.Add((target, handle));
            return (void*)GCHandle.ToIntPtr(handle);
        }

        private static T Target<T>(void* userData) => (T)GCHandle.FromIntPtr((IntPtr)userData).Target;

        private void Refuse(Native.Reply reply, Exception exception)
        {
            var message = Encoding.UTF8.GetBytes(exception.Message.Replace('\0', ' ') + '\0');
            fixed (byte* text = message)
            {
                failure = new Failure(exception, Native.Decode(text));
                Native.fajin_reply_error(reply, text);
            }
        }

        [MonoPInvokeCallback(typeof(Native.PrintFn))]
        private static byte OnPrint(void* userData, FajinStream stream, byte* text, nuint size)
        {
            var host = Target<Host>(userData);
            try
            {
                if (size == 0)
                    host.Flush();
                else
                    (stream == FajinStream.Output ? host.output : host.errors).Add(
                        Encoding.UTF8.GetString(text, (int)size)
                    );
                return 1;
            }
            catch (Exception exception)
            {
                host.failure = new Failure(exception, "could not print");
                return 0;
            }
        }

        [MonoPInvokeCallback(typeof(Native.HostFn))]
        private static void OnFunction(void* userData, Native.Value* arguments, nuint count, Native.Reply reply)
        {
            var (host, function) = Target<Tuple<Host, Func<object?[], object?>>>(userData);
            try
            {
                using var arena = new Arena();
                var result = Values.FromObject(function(Values.ToObjects(arguments, count)), arena);
                FajinException.Check(Native.fajin_reply_value(reply, result));
            }
            catch (Exception exception)
            {
                host.Refuse(reply, exception);
            }
        }

        [MonoPInvokeCallback(typeof(Native.FileFn))]
        private static FajinFileResult OnFile(
            void* userData,
            FajinFileAction action,
            byte* path,
            void* bytes,
            nuint size,
            Native.Reply reply
        )
        {
            var host = Target<Host>(userData);
            try
            {
                return Access(
                    host.files!,
                    action,
                    Native.Decode(path),
                    new ReadOnlySpan<byte>(bytes, checked((int)size)),
                    reply
                );
            }
            catch (Exception exception)
            {
                host.Refuse(reply, exception);
                return exception switch
                {
                    FileNotFoundException or DirectoryNotFoundException => FajinFileResult.NotFound,
                    UnauthorizedAccessException => FajinFileResult.Denied,
                    _ => FajinFileResult.Failed,
                };
            }
        }

        private static FajinFileResult Access(
            ProgramFiles files,
            FajinFileAction action,
            string path,
            ReadOnlySpan<byte> bytes,
            Native.Reply reply
        )
        {
            switch (action)
            {
                case FajinFileAction.Read:
                    if (files.Read(path) is not { } contents)
                        return FajinFileResult.NotFound;
                    Give(reply, contents);
                    break;
                case FajinFileAction.Write:
                    files.Write(path, bytes);
                    break;
                case FajinFileAction.Append:
                    files.Append(path, bytes);
                    break;
                case FajinFileAction.Replace:
                    files.Replace(path, bytes);
                    break;
                case FajinFileAction.Remove:
                    files.Remove(path);
                    break;
                case FajinFileAction.CreateDir:
                    return files.CreateFolder(path) ? FajinFileResult.Done : FajinFileResult.Exists;
                case FajinFileAction.ReadDir:
                    foreach (var name in files.List(path))
                        Give(reply, Encoding.UTF8.GetBytes(name));
                    break;
                case FajinFileAction.CurrentDir:
                    Give(reply, Encoding.UTF8.GetBytes(files.CurrentFolder()));
                    break;
                default:
                    return FajinFileResult.Denied;
            }
            return FajinFileResult.Done;
        }

        private static void Give(Native.Reply reply, byte[] bytes)
        {
            fixed (byte* first = bytes)
                FajinException.Check(Native.fajin_reply_bytes(reply, first, (nuint)bytes.Length));
        }

        [MonoPInvokeCallback(typeof(Native.EnvironmentFn))]
        private static byte* OnEnvironment(void* userData, byte* name)
        {
            var host = Target<Host>(userData);
            try
            {
                host.lastVariable.Dispose();
                return host.environment!(Native.Decode(name)) is { } value
                    ? host.lastVariable.Text(value, nameof(value))
                    : null;
            }
            catch (Exception exception)
            {
                host.failure = new Failure(exception, null);
                return null;
            }
        }

        [MonoPInvokeCallback(typeof(Native.ShareJobFn))]
        private static void OnShareJob(void* userData, Native.Job job, nuint count)
        {
            var host = Target<Host>(userData);
            try
            {
                host.jobs!.Share(new Job(job), (int)count);
            }
            catch (Exception exception)
            {
                host.failure = new Failure(exception, null);
            }
        }

        [MonoPInvokeCallback(typeof(Native.SpawnJobFn))]
        private static void OnSpawnJob(void* userData, Native.Job job)
        {
            var host = Target<Host>(userData);
            try
            {
                host.jobs!.Spawn(new Job(job));
            }
            catch (Exception exception)
            {
                host.failure = new Failure(exception, null);
            }
        }

        /// <summary>A callback's exception, and what the program was told of it, if anything.</summary>
        private sealed class Failure
        {
            public readonly Exception Exception;
            public readonly string? Told;

            public Failure(Exception exception, string? told) => (Exception, Told) = (exception, told);
        }
    }
}
