using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Heapwright;

/// <summary>Programs whose captures unity_test.cpp reads. Their comments name lines for it.</summary>
static class Scenarios {
  static readonly ReferencePool<Bullet> Bullets = new ReferencePool<Bullet>("bullets", () => new Bullet());

  static Bullet Fire() => Bullets.Acquire();  // fired

  static Bullet Ricochet() => Bullets.Acquire();  // ricocheted

  /// <summary>Of 600 bullets that are fired all come back, and of 6 that ricochet none.</summary>
  public static void Leak() {
    var flying = new Queue<Bullet>();
    var heap = new NativeHeap("meshés", 1 << 20);
    for (int frame = 0; frame < 60; ++frame) {
      using (Recording.Tag("combat")) {
        for (int shot = 0; shot < 10; ++shot) flying.Enqueue(Fire());
      }
      while (flying.Count > 20 + frame % 30) Bullets.Release(flying.Dequeue());
      if (frame % 10 == 0) Ricochet();
      GC.Collect(0);
      Recording.Frame();
    }
    Recording.Mark("battle");
    while (flying.Count > 0) Bullets.Release(flying.Dequeue());
    heap.Allocate(777);  // the mesh
  }

  public static void MisuseAPool() {
    using (var shells = new ReferencePool<Bullet>("shells", () => new Bullet())) {
      Bullet bullet = Fire();
      Check.That(!shells.Release(bullet));  // to the wrong pool
      Check.That(Bullets.Release(bullet));  // the first release
      GC.Collect();
      Check.That(!Bullets.Release(bullet));  // the second release
      Check.That(!Bullets.Release(new Bullet()));  // a stranger
      Check.That(Bullets.Counters.RefusedReleases == 2 && Bullets.Counters.Idle == 1);
    }
  }

  public static void Overflow() {
    using (var heap = new NativeHeap("audio", 1 << 20)) {
      IntPtr clip = heap.Allocate(480);  // the clip
      Marshal.WriteByte(clip, 480, 0);
      heap.Free(clip);  // the clip's end
    }
  }

  static Bullet nobody = null;

  /// <summary>
  /// Mono turns SIGSEGV and SIGFPE into exceptions, and stops threads for a collection with signals. Here both go on
  /// while four threads are in and out of the tracer.
  /// </summary>
  public static void BesideMonosSignals() {
    int caught = 0;
    int zero = 0;
    using (var heap = new NativeHeap("busy", 8 << 20)) {
      List<Thread> threads = Enumerable.Range(0, 4).Select(_ => new Thread(() => {
        for (int round = 0; round < 1000; ++round) {
          IntPtr block = heap.Allocate(64);
          Bullet bullet = Fire();
          if (round % 50 == 0) {
            if (Check.Throws<NullReferenceException>(() => nobody.Owner = 1)) Interlocked.Increment(ref caught);
            if (Check.Throws<DivideByZeroException>(() => bullet.Owner /= zero)) Interlocked.Increment(ref caught);
          }
          if (round % 100 == 0) GC.Collect();
          if (round % 25 == 0) Recording.Frame();
          Bullets.Release(bullet);
          heap.Free(block);
        }
      })).ToList();
      threads.ForEach(thread => thread.Start());
      threads.ForEach(thread => thread.Join());
    }
    Check.That(caught == 4 * 20 * 2 && GC.CollectionCount(GC.MaxGeneration) >= 10);
  }
}
