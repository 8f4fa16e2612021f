// usage: bench_time REPORT COMMAND...
// Runs the command, and writes its wall seconds and peak resident kilobytes to REPORT.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>

namespace {

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) return 2;
  const double start = seconds_now();
  const pid_t child = fork();
  if (child == 0) {
    execvp(words[2], words + 2);
    std::perror(words[2]);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) < 0) return 1;
  const double seconds = seconds_now() - start;

  FILE* report = std::fopen(words[1], "w");
  if (report == nullptr) return 1;
  std::fprintf(report, "%.6f %ld\n", seconds, usage.ru_maxrss);
  std::fclose(report);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
