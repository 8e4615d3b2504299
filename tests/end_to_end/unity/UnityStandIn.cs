// The few members of Unity's API that HeapArray uses, with the signatures that Unity gives them.
using System;
using System.Runtime.InteropServices;

namespace Unity.Collections {
  public enum Allocator { Invalid, None }

  public struct NativeArray<T> where T : struct {
    public IntPtr Buffer;
    public int Length;
    public LowLevel.Unsafe.AtomicSafetyHandle Safety;
  }
}

namespace Unity.Collections.LowLevel.Unsafe {
  public struct AtomicSafetyHandle {
    public static int Outstanding;
    public static bool IsInAJob;

    public static AtomicSafetyHandle Create() {
      ++Outstanding;
      return new AtomicSafetyHandle();
    }
    public static void CheckDeallocateAndThrow(AtomicSafetyHandle handle) {
      if (IsInAJob) throw new InvalidOperationException();
    }
    public static void Release(AtomicSafetyHandle handle) { --Outstanding; }
  }

  public static class UnsafeUtility {
    public static bool IsUnmanaged<T>() => typeof(T).IsPrimitive;
    public static int SizeOf<T>() where T : struct => Marshal.SizeOf<T>();
    public static int AlignOf<T>() where T : struct => Marshal.SizeOf<T>();
  }

  public static class NativeArrayUnsafeUtility {
    public static unsafe NativeArray<T> ConvertExistingDataToNativeArray<T>(void* data, int length, Allocator allocator)
        where T : struct => new NativeArray<T> { Buffer = (IntPtr)data, Length = length };
    public static void SetAtomicSafetyHandle<T>(ref NativeArray<T> array, AtomicSafetyHandle safety) where T : struct {
      array.Safety = safety;
    }
    public static AtomicSafetyHandle GetAtomicSafetyHandle<T>(NativeArray<T> array) where T : struct => array.Safety;
  }
}
