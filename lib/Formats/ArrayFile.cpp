//===- ArrayFile.cpp - Reading and writing files of arrays ----------------===//

#include "dlc/Formats/ArrayFile.h"

#include "ByteReader.h"
#include "Npy.h"
#include "Npz.h"
#include "Params.h"
#include "Zip.h"

#include "dlc/Formats/Archive.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <unistd.h>

using namespace dlc;
namespace fs = std::filesystem;

static std::vector<Array> parseAnyFormat(Bytes file, ExpansionBudget budget) {
  if (isParams(file))
    return parseParams(file, budget);
  if (isZip(file))
    return parseNpz(file, budget);
  if (isNpy(file))
    return {parseNpy(file)};
  if (file.empty())
    throw FormatError("the file is empty");
  if (file.size() < 8)
    throw FormatError("the file is truncated: it ends inside its header");
  if (asText(file).starts_with("version https://git-lfs"))
    throw FormatError("it is a Git LFS pointer; run 'git lfs pull'");
  if (isArchive(file))
    throw FormatError("it is an archive; name a file in it, as in "
                      "model.tar.gz/model-0000.params");
  throw FormatError("it is not a .params, .npz or .npy file");
}

std::vector<Array> dlc::parseArrays(const File &file, const std::string &path) {
  // What an archive has expanded already earns no larger budget.
  Bytes stored = file.onDisk ? file.onDisk->getBytes() : file.bytes;
  try {
    std::vector<Array> arrays =
        parseAnyFormat(file.bytes, ExpansionBudget(stored.size()));
    for (Array &array : arrays)
      if (!array.owner)
        array.owner = file.owner;
    return arrays;
  } catch (const FormatError &error) {
    throw FormatError("cannot read '", path, "': ", error.what());
  } catch (const std::bad_alloc &) {
    throw FormatError("cannot read '", path, "': out of memory");
  }
}

std::vector<Array> dlc::parseArrays(Bytes file, const std::string &path) {
  return parseArrays(File{{file, nullptr}, nullptr}, path);
}

std::vector<Array> dlc::readArrays(const std::string &path) {
  return parseArrays(readFile(path), path);
}

/// Writes beside `path` and renames, so that no reader sees half a file.
static void writeFile(const std::string &path,
                      const std::function<void(std::ostream &)> &write) {
  std::error_code error;
  // Renaming would replace a link or a device, not write to it.
  fs::file_status status = fs::symlink_status(path, error);
  bool inPlace = fs::exists(status) && !fs::is_regular_file(status);
  std::string target =
      inPlace ? path : path + ".tmp" + std::to_string(getpid());
  try {
    std::ofstream stream(target, std::ios::binary);
    if (stream) {
      write(stream);
      stream.close();
    }
    if (!stream || (!inPlace && std::rename(target.c_str(), path.c_str()) != 0))
      throw FormatError(std::strerror(errno));
  } catch (const FormatError &cause) {
    if (!inPlace)
      fs::remove(target, error);
    throw FormatError("cannot write '", path, "': ", cause.what());
  }
}

static void checkSize(const Array &array) {
  if (array.bytes.size() != getByteSize(array.dtype, array.shape))
    throw FormatError("array '", array.name, "' has ", array.bytes.size(),
                      " bytes, which does not fit its shape ",
                      formatShape(array.shape));
}

void dlc::writeNpy(const std::string &path, const Array &array) {
  writeFile(path, [&](std::ostream &stream) {
    checkSize(array);
    stream << makeNpyHeader(array) << asText(array.bytes);
  });
}

void dlc::writeNpz(const std::string &path, std::span<const Array> arrays) {
  writeFile(path, [&](std::ostream &stream) {
    ZipWriter zip(stream);
    std::set<std::string_view> names;
    for (const Array &array : arrays) {
      checkSize(array);
      if (!names.insert(array.name).second)
        throw FormatError("two arrays are named '", array.name, "'");
      std::string header = makeNpyHeader(array);
      zip.add(array.name + std::string(npySuffix),
              std::as_bytes(std::span(header)), array.bytes);
    }
    zip.finish();
  });
}
