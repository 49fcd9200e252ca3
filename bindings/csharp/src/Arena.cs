#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Fajin
{
    /// <summary>Keeps arrays still until it is disposed, for requests whose pointers lead to more pointers.</summary>
    internal sealed unsafe class Arena : IDisposable
    {
        private readonly List<GCHandle> pins = new();

        public T* Pin<T>(T[] items)
            where T : unmanaged
        {
            var pin = GCHandle.Alloc(items, GCHandleType.Pinned);
            pins.Add(pin);
            return (T*)pin.AddrOfPinnedObject();
        }

        public byte* Text(string text, string name) => Pin(Native.Encode(text, name));

        public byte** Texts(IList<string> texts, string name)
        {
            var addresses = new IntPtr[texts.Count];
            for (var n = 0; n < addresses.Length; n++)
                addresses[n] = (IntPtr)Text(texts[n], name);
            return (byte**)Pin(addresses);
        }

        public void Dispose()
        {
            foreach (var pin in pins)
                pin.Free();
            pins.Clear();
        }
    }
}
