//===- OutputFiles.cpp - Files that appear together or not at all ---------===//

#include "OutputFiles.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace dlc;
namespace fs = llvm::sys::fs;

static llvm::Error cannotWrite(const std::string &path, std::error_code cause) {
  return llvm::createStringError("cannot write " + llvm::Twine(path) + ": " +
                                 cause.message());
}

llvm::ErrorOr<OutputFiles::Draft>
OutputFiles::makeDraft(llvm::StringRef parent) {
  auto created = ScratchFolder::create(parent);
  if (!created)
    return created.getError();
  std::string folder = folders.emplace_back(std::move(*created))->getPath();
  return Draft{"", folder, folder + "/output"};
}

llvm::Expected<OutputFiles::Draft> OutputFiles::addTemporary() {
  llvm::SmallString<256> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  llvm::ErrorOr<Draft> draft = makeDraft(parent);
  if (!draft)
    return cannotWrite("in " + std::string(parent), draft.getError());
  return *draft;
}

llvm::Expected<OutputFiles::Draft>
OutputFiles::add(const std::string &destination) {
  if (fs::is_directory(destination))
    return cannotWrite(destination,
                       std::make_error_code(std::errc::is_a_directory));
  // A rename would replace a device, such as /dev/null, rather than write to
  // it.
  if (fs::exists(destination) && !fs::is_regular_file(destination))
    return llvm::createStringError(llvm::Twine(destination) +
                                   " is not a regular file");
  llvm::ErrorOr<Draft> draft =
      makeDraft(llvm::sys::path::parent_path(destination));
  if (!draft)
    return cannotWrite(destination, draft.getError());
  draft->destination = destination;
  return drafts.emplace_back(*draft);
}

llvm::Error OutputFiles::add(const std::string &destination,
                             llvm::StringRef contents) {
  llvm::Expected<Draft> draft = add(destination);
  if (!draft)
    return draft.takeError();
  std::error_code cause;
  llvm::raw_fd_ostream stream(draft->path, cause);
  if (!cause) {
    stream << contents;
    stream.close();
    cause = stream.error();
    stream.clear_error();
  }
  return cause ? cannotWrite(destination, cause) : llvm::Error::success();
}

llvm::Error OutputFiles::commit() {
  for (const Draft &draft : drafts)
    if (std::error_code cause = fs::rename(draft.path, draft.destination))
      return cannotWrite(draft.destination, cause);
  return llvm::Error::success();
}
