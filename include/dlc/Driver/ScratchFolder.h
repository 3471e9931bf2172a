//===- ScratchFolder.h - A hidden folder that does not outlive dlc --------===//

#ifndef DLC_DRIVER_SCRATCHFOLDER_H
#define DLC_DRIVER_SCRATCHFOLDER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorOr.h"

#include <memory>
#include <string>

namespace dlc {

/// A new folder `.dlc-*`, for plain files only. It goes with this object.
class ScratchFolder {
public:
  static llvm::ErrorOr<std::unique_ptr<ScratchFolder>>
  create(llvm::StringRef parent);
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder();

  /// Absolute.
  const std::string &getPath() const { return path; }

  /// Has SIGHUP, SIGINT and SIGTERM remove all folders as they end the process.
  /// Call it before InitLLVM, whose handlers hide which signals are ignored.
  static void removeAllOnSignals();

private:
  explicit ScratchFolder(std::string path);

  std::string path;
};

} // namespace dlc

#endif // DLC_DRIVER_SCRATCHFOLDER_H
