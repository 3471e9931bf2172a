//===- Archive.cpp - The files in a .tar, .tar.gz or zip ------------------===//

#include "dlc/Formats/Archive.h"

#include "Expansion.h"
#include "Tar.h"
#include "Zip.h"

#include "dlc/Formats/FormatError.h"

#include <algorithm>

using namespace dlc;

static constexpr size_t maxArchivedFiles = 100'000;
static constexpr size_t maxPathLength = 4096;

/// Without its "./" and doubled slashes. Empty for a path that is no file's
/// inside the archive.
static std::string normalizePath(std::string_view path) {
  constexpr std::string_view separators = "/\\"; // Some zips have Windows'.
  if (path.size() > maxPathLength || path.find('\0') != path.npos ||
      path.find_last_of(separators) == path.size() - 1)
    return {};
  std::string result;
  while (!path.empty()) {
    std::string_view part = path.substr(0, path.find_first_of(separators));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part == "..")
      return {};
    if (!part.empty() && part != ".")
      result.append(result.empty() ? "" : "/").append(part);
  }
  return result;
}

/// As when it is unpacked, a later file replaces an earlier one of its name.
static void addFile(Archive &archive, std::string_view path,
                    Archive::mapped_type read) {
  if (std::string name = normalizePath(path); !name.empty())
    archive[name] = std::move(read);
  if (archive.size() > maxArchivedFiles)
    throw FormatError("the archive is past the limit of ", maxArchivedFiles,
                      " files");
}

static Archive parseZipArchive(const SharedBytes &file) {
  Archive archive;
  ExpansionBudget budget(file.bytes.size());
  for (const ZipEntry &entry : parseZip(file.bytes, budget))
    addFile(archive, entry.name, [entry, owner = file.owner] {
      SharedBytes content = entry.read();
      return content.owner ? content : SharedBytes{content.bytes, owner};
    });
  return archive;
}

static Archive parseTarArchive(const SharedBytes &file) {
  if (!isTar(file.bytes))
    throw FormatError("it is compressed, but holds no tar archive; unpack it "
                      "with gunzip");
  Archive archive;
  walkTar(file.bytes, [&](std::string_view path, std::optional<Bytes> content) {
    addFile(archive, path, [content, owner = file.owner] {
      if (!content)
        throw FormatError("the archive holds only a link of that name; pack "
                          "it again with 'tar --dereference "
                          "--hard-dereference'");
      return SharedBytes{*content, owner};
    });
  });
  return archive;
}

bool dlc::isArchive(Bytes file) {
  return isZip(file) || isGzip(file) || isTar(file);
}

Archive dlc::parseArchive(const SharedBytes &file) {
  if (isZip(file.bytes))
    return parseZipArchive(file);
  return parseTarArchive(
      isGzip(file.bytes) ? decompress(file.bytes, Framing::Gzip) : file);
}
