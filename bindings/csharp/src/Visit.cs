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

        private static readonly Callback OnItemFn = OnItem;
        public static readonly IntPtr Address = Marshal.GetFunctionPointerForDelegate(OnItemFn);

        private GCHandle handler, state, failure;

        public Visit(object state, Handler handler)
        {
            (this.state, this.handler, failure) = (GCHandle.Alloc(state), GCHandle.Alloc(handler), default);
        }

        public void End()
        {
            state.Free();
            handler.Free();
            if (!failure.IsAllocated) return;
            var exception = (Exception)failure.Target;
            failure.Free();
            ExceptionDispatchInfo.Throw(exception);
        }

        [MonoPInvokeCallback(typeof(Callback))]
        private static void OnItem(void* userData, void* item)
        {
            var visit = (Visit*)userData;
            try
            {
                if (!visit->failure.IsAllocated) ((Handler)visit->handler.Target)(visit->state.Target, item);
            }
            catch (Exception exception)
            {
                visit->failure = GCHandle.Alloc(exception);
            }
        }
    }
}
