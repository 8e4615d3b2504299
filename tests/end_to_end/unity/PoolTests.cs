using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Heapwright;

/// <summary>All are equal, so a pool must tell them apart by identity.</summary>
sealed class Bullet {
  internal int Owner;
  internal Bullet Child;

  public override bool Equals(object other) => other is Bullet;
  public override int GetHashCode() => 0;
}

static class PoolTests {
  public static void ObjectsAreReusedResetAndCounted() {
    int destroyed = 0;
    using (var pool = new ReferencePool<Bullet>("bullets", () => new Bullet(), bullet => bullet.Owner = 0,
                                                bullet => ++destroyed, max: 3)) {
      Check.That(pool.Prewarm(2) == 2 && pool.Counters.Created == 2);
      Bullet[] bullets = { pool.Acquire(), pool.Acquire(), pool.Acquire() };
      Check.That(pool.Acquire() == null && pool.Prewarm(1) == 0);
      bullets[1].Owner = 7;
      Check.That(pool.Release(bullets[1]) && !pool.Release(null));
      Check.That(pool.Acquire() == bullets[1] && bullets[1].Owner == 0);
      pool.ReleaseAll();
      Check.That(pool.Trim(keep: 1) == 2 && destroyed == 2);
      PoolCounters counters = pool.Counters;
      Check.That(counters.Active == 0 && counters.Idle == 1 && counters.PeakActive == 3 && counters.Failures == 1);
      Check.That(counters.Borrowed == 4 && counters.Returned == 4 && counters.Created == 3 && counters.Destroyed == 2);
    }
    Check.That(destroyed == 3);
  }

  public static void ClearReclaimsParentsWhoseResetReleasesTheirChildren() {
    ReferencePool<Bullet> pool = null;
    pool = new ReferencePool<Bullet>("family", () => new Bullet(), bullet => pool.Release(bullet.Child));
    Bullet older = pool.Acquire();
    Bullet parent = pool.Acquire();
    parent.Child = older;
    pool.Acquire().Child = pool.Acquire();
    pool.Clear();
    PoolCounters counters = pool.Counters;
    Check.That(counters.Returned == 4 && counters.Destroyed == 4 && counters.RefusedReleases == 0);
    pool.Dispose();
    Check.That(Check.Throws<ObjectDisposedException>(() => pool.Acquire()));
  }

  public static void AHookThatThrowsLosesNoRoom() {
    bool fails = true;
    Func<Bullet> create = () => fails ? throw new FormatException() : new Bullet();
    using (var pool = new ReferencePool<Bullet>("fragile", create, _ => throw new FormatException(), max: 1)) {
      Check.That(Check.Throws<FormatException>(() => pool.Acquire()));
      fails = false;
      Bullet first = pool.Acquire();
      Check.That(Check.Throws<FormatException>(() => pool.Release(first)));
      Check.That(pool.Counters.Active == 0 && pool.Counters.Destroyed == 1 && pool.Prewarm(5) == 1);
    }
    var shared = new Bullet();
    using (var pool = new ReferencePool<Bullet>("shared", () => shared)) {
      Check.That(Check.Throws<InvalidOperationException>(() => pool.Prewarm(2)));
    }
  }

  public static void NoObjectHasTwoBorrowers() {
    using (var pool = new ReferencePool<Bullet>("contested", () => new Bullet(), bullet => bullet.Owner = 0)) {
      List<Thread> threads = Enumerable.Range(1, 4).Select(owner => new Thread(() => {
        for (int round = 0; round < 5000; ++round) {
          Bullet bullet = pool.Acquire();
          Check.That(Interlocked.Exchange(ref bullet.Owner, owner) == 0 && pool.Release(bullet));
        }
      })).ToList();
      threads.ForEach(thread => thread.Start());
      threads.ForEach(thread => thread.Join());
      Check.That(pool.Counters.Returned == 20000 && pool.Counters.Created <= 4);
    }
  }

  public static void AWarmPoolAndAHeapMakeNoGarbage() {
    using (var pool = new ReferencePool<Bullet>("warm", () => new Bullet(), bullet => bullet.Owner = 0))
    using (var heap = new NativeHeap("warm", 1 << 20)) {
      long garbage = 0;
      for (int pass = 0; pass < 2; ++pass) {
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int round = 0; round < 2000; ++round) {
          using (Recording.Tag("warm")) pool.Release(pool.Acquire());
          heap.Free(heap.Allocate(32));
        }
        garbage = GC.GetAllocatedBytesForCurrentThread() - before;
      }
      Check.That(garbage == 0);
    }
  }
}
