#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Fajin
{
    internal static unsafe partial class Native
    {
#if (UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR
        // There the static library is linked into the game.
        private const string Library = "__Internal";
#else
        private const string Library = "fajin";
#endif

        private static readonly UTF8Encoding Strict = new(false, throwOnInvalidBytes: true);

        /// <summary>Gives UTF-8 that ends with a zero.</summary>
        internal static byte[] Encode(string text, string name)
        {
            if (text is null)
                throw new ArgumentNullException(name);
            if (text.Contains('\0'))
                throw new ArgumentException("the text has a NUL character", name);
            var bytes = new byte[Strict.GetByteCount(text) + 1];
            Strict.GetBytes(text, bytes);
            return bytes;
        }

        internal static string Decode(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text);

        internal static TItem[] ToArray<TNative, TItem>(TNative* first, nuint count, Func<TNative, TItem> convert)
            where TNative : unmanaged
        {
            var items = new TItem[count];
            for (var n = 0; n < items.Length; n++)
                items[n] = convert(first[n]);
            return items;
        }

        internal static long[] ToShape(nuint* extents, nuint rank) => ToArray(extents, rank, extent => (long)extent);
    }

    /// <summary>
    /// Has IL2CPP and Mono's ahead-of-time compiler make a static method callable from C. They know it by its name.
    /// </summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type signature) { }
    }
}
