#nullable enable
using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Fajin
{
    /// <summary>
    /// Takes the items that a C function shows to a callback. It lives on the caller's stack, so it is no garbage.
    /// After an exception it skips the rest, and <see cref="End"/> throws it.
    /// </summary>
    internal unsafe struct Visit
    {
        /// <summary>Each visiting callback of the header has this form.</summary>
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void Callback(void* visit, void* item);

        public delegate void Handler(object state, void* item);

        private static readonly Callback OnItemFn = OnItem,
            OnSecondItemFn = OnSecondItem;
        private static readonly Native.BytesFn OnBytesFn = OnBytes;

        public static readonly IntPtr Address = Marshal.GetFunctionPointerForDelegate(OnItemFn);

        /// <summary>For a function's second callback. Its user data is then an array of two visits.</summary>
        public static readonly IntPtr SecondAddress = Marshal.GetFunctionPointerForDelegate(OnSecondItemFn);

        /// <summary>For a callback that takes bytes. Its item is a <see cref="Bytes"/>.</summary>
        public static readonly IntPtr BytesAddress = Marshal.GetFunctionPointerForDelegate(OnBytesFn);

        public struct Bytes
        {
            public void* First;
            public nuint Size;

            public readonly ReadOnlySpan<byte> Span => new(First, checked((int)Size));
        }

        private GCHandle handler,
            state,
            failure;

        public Visit(object state, Handler handler)
        {
            (this.state, this.handler, failure) = (GCHandle.Alloc(state), GCHandle.Alloc(handler), default);
        }

        public void End()
        {
            state.Free();
            handler.Free();
            if (!failure.IsAllocated)
                return;
            var exception = (Exception)failure.Target;
            failure.Free();
            ExceptionDispatchInfo.Throw(exception);
        }

        [MonoPInvokeCallback(typeof(Native.BytesFn))]
        private static void OnBytes(void* userData, void* first, nuint size)
        {
            var bytes = new Bytes { First = first, Size = size };
            OnItem(userData, &bytes);
        }

        [MonoPInvokeCallback(typeof(Callback))]
        private static void OnSecondItem(void* userData, void* item) => OnItem((Visit*)userData + 1, item);

        [MonoPInvokeCallback(typeof(Callback))]
        private static void OnItem(void* userData, void* item)
        {
            var visit = (Visit*)userData;
            try
            {
                if (!visit->failure.IsAllocated)
                    ((Handler)visit->handler.Target)(visit->state.Target, item);
            }
            catch (Exception exception)
            {
                visit->failure = GCHandle.Alloc(exception);
            }
        }
    }
}
