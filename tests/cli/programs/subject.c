/* An unmodified program: does what each of its arguments names. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile size_t block_bytes = 24;

static void lose_block(void) {
  char* volatile block = malloc(100);
  block[0] = 1;
  block = NULL;
}

static void overrun_block(void) {
  char* volatile block = malloc(block_bytes);
  block[block_bytes] = 0;
  free(block);
}

/* So that no stale pointer on the stack makes a lost block look reachable. */
static void wipe_stack(void) {
  volatile char area[16384];
  for (size_t at = 0; at < sizeof area; ++at) area[at] = 0;
}

int main(int count, char** words) {
  for (int at = 1; at < count; ++at) {
    const char* word = words[at];
    if (strcmp(word, "leak") == 0) lose_block();
    if (strcmp(word, "overflow") == 0) overrun_block();
    if (strcmp(word, "kill") == 0) raise(SIGKILL);
    if (strcmp(word, "fail") == 0) return 7;
    if (strcmp(word, "fork") == 0 && fork() != 0) return wait(NULL) < 0;
    if (strcmp(word, "echo") == 0) putchar(getchar());
    if (strcmp(word, "wait") == 0) {
      puts("waiting");
      fflush(stdout);
      while (access("go", F_OK) != 0) usleep(5000);
    }
    wipe_stack();
  }
  return 0;
}
