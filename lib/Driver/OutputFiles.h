//===- OutputFiles.h - Files that appear together or not at all -----------===//

#ifndef DLC_LIB_DRIVER_OUTPUTFILES_H
#define DLC_LIB_DRIVER_OUTPUTFILES_H

#include "dlc/Driver/ScratchFolder.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace dlc {

/// Files are made in a hidden folder beside their destination, and renamed into
/// place once all of them are whole.
class OutputFiles {
public:
  struct Draft {
    std::string destination, folder, path;
  };
  /// The caller writes the file at `path`, and may use `folder` for others.
  llvm::Expected<Draft> add(const std::string &destination);
  llvm::Error add(const std::string &destination, llvm::StringRef contents);
  /// A file in the system's temporary folder, which is never put in place.
  llvm::Expected<Draft> addTemporary();
  llvm::Error commit();

private:
  llvm::ErrorOr<Draft> makeDraft(llvm::StringRef parent);

  std::vector<std::unique_ptr<ScratchFolder>> folders;
  std::vector<Draft> drafts;
};

} // namespace dlc

#endif // DLC_LIB_DRIVER_OUTPUTFILES_H
