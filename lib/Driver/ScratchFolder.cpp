//===- ScratchFolder.cpp - A hidden folder that does not outlive dlc ------===//

#include "dlc/Driver/ScratchFolder.h"

#include "llvm/Support/FileSystem.h"

#include <array>
#include <atomic>
#include <csignal>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

using namespace dlc;

/// What a signal handler can read. One run of dlc needs four at most.
static std::array<std::atomic<const char *>, 16> livePaths;

static void replaceLivePath(const char *old, const char *path) {
  for (std::atomic<const char *> &slot : livePaths)
    if (const char *expected = old;
        slot.compare_exchange_strong(expected, path))
      return;
}

/// Makes only system calls, so that a signal handler may call it.
static void removeFolder(const char *path) {
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0)
    return;
  alignas(dirent64) char entries[2048];
  for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
    for (ssize_t at = 0; at < size;) {
      const auto *entry = reinterpret_cast<const dirent64 *>(entries + at);
      unlinkat(folder, entry->d_name, 0);
      at += entry->d_reclen;
    }
  close(folder);
  rmdir(path);
}

static void removeAllAndDie(int number) {
  for (const char *path : livePaths)
    if (path)
      removeFolder(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void ScratchFolder::removeAllOnSignals() {
  for (int number : {SIGHUP, SIGINT, SIGTERM})
    if (std::signal(number, removeAllAndDie) == SIG_IGN)
      std::signal(number, SIG_IGN);
}

llvm::ErrorOr<std::unique_ptr<ScratchFolder>>
ScratchFolder::create(llvm::StringRef parent) {
  llvm::SmallString<256> absolute(parent);
  if (std::error_code cause = llvm::sys::fs::make_absolute(absolute))
    return cause;
  std::string pattern = (absolute + "/.dlc-XXXXXX").str();
  if (!mkdtemp(pattern.data()))
    return llvm::errnoAsErrorCode();
  return std::unique_ptr<ScratchFolder>(new ScratchFolder(std::move(pattern)));
}

ScratchFolder::ScratchFolder(std::string created) : path(std::move(created)) {
  replaceLivePath(nullptr, path.c_str());
}

ScratchFolder::~ScratchFolder() {
  removeFolder(path.c_str());
  replaceLivePath(path.c_str(), nullptr);
}
