namespace Heapwright {
  /// <summary>A pool's counters at one moment.</summary>
  public struct PoolCounters {
    public int Active { get; internal set; }
    public int Idle { get; internal set; }
    public int PeakActive { get; internal set; }
    public long Borrowed { get; internal set; }
    public long Returned { get; internal set; }
    public long Created { get; internal set; }
    /// <summary>Objects that the pool has let go of.</summary>
    public long Destroyed { get; internal set; }
    /// <summary>Borrows that got null.</summary>
    public long Failures { get; internal set; }
    /// <summary>Double and foreign releases.</summary>
    public long RefusedReleases { get; internal set; }
  }
}
