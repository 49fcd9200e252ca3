#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Fajin
{
    /// <summary>
    /// A dense field's memory, which stays where it is until this is disposed, even if the field or the engine does
    /// not. It has no finalizer, which could free the memory under a span.
    /// </summary>
    public sealed unsafe class Tensor : IDisposable
    {
        private readonly Native.Tensor handle;
        private readonly void* data;
        private readonly long count = 1;
        private readonly bool isPacked = true;
        private int isDisposed;

        public FajinScalar Scalar { get; }

        /// <summary>With the element's axes last.</summary>
        public IReadOnlyList<long> Shape { get; }

        /// <summary>In bytes.</summary>
        public IReadOnlyList<long> Strides { get; }

        /// <summary>The number whose indices are all zero.</summary>
        public IntPtr Address => isDisposed == 0 ? (IntPtr)data : throw new ObjectDisposedException(nameof(Tensor));

        internal Tensor(Native.Tensor handle)
        {
            Native.Buffer buffer;
            FajinException.Check(Native.fajin_tensor_buffer(handle, &buffer));
            this.handle = handle;
            data = buffer.data;
            Scalar = buffer.scalar;
            Shape = Native.ToShape(buffer.shape, buffer.rank);
            Strides = Native.ToArray(buffer.strides, buffer.rank, stride => (long)stride);
            for (var axis = Shape.Count - 1; axis >= 0; count *= Shape[axis--])
            {
                isPacked &= Shape[axis] == 1 || Strides[axis] == count * Layout.SizeOf(Scalar);
            }
        }

        /// <summary>
        /// All of it, as numbers, vectors or matrices. Use the span only while the engine is not at work, or lend it to
        /// a call, and never after <see cref="Dispose"/>.
        /// </summary>
        public Span<T> AsSpan<T>()
            where T : unmanaged =>
            isPacked || count == 0
                ? Layout.View<T>((void*)Address, Scalar, count)
                : throw new InvalidOperationException(
                    "the field is not packed with its last index fastest; copy it instead"
                );

        public void Dispose()
        {
            if (Interlocked.Exchange(ref isDisposed, 1) == 0)
                FajinException.Check(Native.fajin_release_tensor(handle));
        }
    }
}
