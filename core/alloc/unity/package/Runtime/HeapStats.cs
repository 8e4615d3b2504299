using System.Runtime.InteropServices;

namespace Heapwright {
  /// <summary>Bytes count whole blocks, with their headers and padding, and in check mode their guards.</summary>
  [StructLayout(LayoutKind.Sequential)]
  public struct HeapStats {
    // In the order of hw_heap_stats.
    public readonly long CapacityBytes;
    public readonly long UsedBytes;
    public readonly long FreeBytes;
    public readonly long PeakUsedBytes;
    public readonly long LiveBlocks;
    public readonly long Allocations;
    public readonly long Releases;
    /// <summary>Requests that got IntPtr.Zero.</summary>
    public readonly long Failures;
    public readonly long Growths;
  }
}
