using System;
using System.Runtime.InteropServices;
using Heapwright;
using Unity.Collections.LowLevel.Unsafe;

static class ArrayTests {
  public static void TheViewCoversABlockThatGoesOnlyAfterItsJobs() {
    using (var heap = new NativeHeap("arrays", 1 << 16)) {
      var array = new HeapArray<long>(heap, 1000);
      Marshal.WriteInt64(array.View.Buffer, 999 * 8, -1);
      Check.That(array.View.Length == 1000 && heap.Verify() && heap.Stats.UsedBytes >= 8000);
      AtomicSafetyHandle.IsInAJob = true;
      Check.That(Check.Throws<InvalidOperationException>(array.Dispose) && heap.Stats.LiveBlocks == 1);
      AtomicSafetyHandle.IsInAJob = false;
      array.Dispose();
      array.Dispose();
      Check.That(heap.Stats.Releases == 1 && AtomicSafetyHandle.Outstanding == 0);
      Check.That(Check.Throws<OutOfMemoryException>(() => new HeapArray<long>(heap, int.MaxValue)));
    }
  }
}
