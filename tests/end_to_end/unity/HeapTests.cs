using System;
using System.Runtime.InteropServices;
using System.Threading;
using Heapwright;

static class HeapTests {
  public static void BlocksKeepTheirContentsAndAlignmentAndAreCounted() {
    using (var heap = new NativeHeap("heap", 1 << 20)) {
      IntPtr block = heap.Allocate(100, 256);
      IntPtr neighbour = heap.Allocate(1000);
      Marshal.WriteInt64(block, 88, 0x1122334455);
      block = heap.Reallocate(block, 50000);
      Check.That((long)block % 256 == 0 && Marshal.ReadInt64(block, 88) == 0x1122334455);
      Check.That(heap.Allocate(1 << 20) == IntPtr.Zero && heap.Reallocate(block, NativeHeap.NoLimit) == IntPtr.Zero);
      heap.Free(neighbour);
      heap.Free(IntPtr.Zero);
      HeapStats stats = heap.Stats;
      Check.That(stats.CapacityBytes == 1 << 20 && stats.LiveBlocks == 1 && stats.Failures == 2 && stats.Growths == 0);
      Check.That(stats.UsedBytes > 50000 && stats.UsedBytes < 51000 && stats.Allocations == stats.Releases + 1);
      heap.Reset();
      Check.That(heap.Verify() && heap.Stats.LiveBlocks == 0);
    }
  }

  public static void AHeapGrowsAndTrims() {
    using (var heap = new NativeHeap("growing", 4096, NativeHeap.NoLimit, threadSafe: false)) {
      heap.Free(heap.Allocate(1 << 20));
      Check.That(heap.Stats.Growths == 1 && heap.Trim() > 1 << 20 && heap.Stats.CapacityBytes == 4096);
    }
  }

  public static void MisuseThrows() {
    Check.That(Check.Throws<OutOfMemoryException>(() => new NativeHeap("huge", 1L << 60)));
    Check.That(Check.Throws<ArgumentOutOfRangeException>(() => new NativeHeap("negative", -1)));
    foreach (bool threadSafe in new[] { true, false }) {
      var heap = new NativeHeap("short-lived", 4096, threadSafe: threadSafe);
      Check.That(Check.Throws<ArgumentOutOfRangeException>(() => heap.Allocate(8, 24)));
      heap.Dispose();
      heap.Dispose();
      Check.That(Check.Throws<ObjectDisposedException>(() => heap.Allocate(8)));
    }
  }

  public static void DisposingWhileAnotherThreadIsInACallIsSafe() {
    for (int round = 0; round < 20; ++round) {
      var heap = new NativeHeap("contested", 1 << 16);
      var started = new ManualResetEventSlim();
      var thread = new Thread(() => Check.That(Check.Throws<ObjectDisposedException>(() => {
        for (; heap.Verify(); Thread.Yield()) started.Set();
      })));
      thread.Start();
      started.Wait();
      heap.Dispose();
      thread.Join();
    }
  }
}

static class CollectorTests {
  // There is room for 4,096 heaps.
  public static void TheCollectorDestroysForgottenHeaps() {
    for (int count = 1; count <= 4200; ++count) {
      Check.That(!new NativeHeap("forgotten", 0).IsInvalid);
      if (count % 100 != 0) continue;
      GC.Collect();
      GC.WaitForPendingFinalizers();
    }
  }
}
