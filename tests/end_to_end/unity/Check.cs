using System;
using System.Reflection;
using System.Runtime.CompilerServices;

/// <summary>Runs the public static methods that its arguments name, such as HeapTests or Scenarios.Leak.</summary>
static class Check {
  static int Main(string[] names) {
    int count = 0;
    foreach (string name in names) {
      string[] parts = name.Split('.');
      Type type = Type.GetType(parts[0], true);
      foreach (MethodInfo test in type.GetMethods(BindingFlags.Public | BindingFlags.Static)) {
        if (parts.Length > 1 && test.Name != parts[1]) continue;
        ((Action)Delegate.CreateDelegate(typeof(Action), test))();
        ++count;
      }
    }
    Console.WriteLine($"{count} passed");
    return count == 0 ? 2 : 0;
  }

  internal static void That(bool isTrue, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0) {
    if (isTrue) return;
    Console.Error.WriteLine($"{file}:{line}: the check failed");
    Environment.Exit(99);
  }

  internal static bool Throws<TException>(Action action) where TException : Exception {
    try {
      action();
      return false;
    } catch (TException) {
      return true;
    }
  }
}
