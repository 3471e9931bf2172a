//===- Archive.h - The files in a .tar, .tar.gz or zip --------------------===//

#ifndef DLC_FORMATS_ARCHIVE_H
#define DLC_FORMATS_ARCHIVE_H

#include "dlc/Formats/File.h"

#include <functional>
#include <map>

namespace dlc {

/// For each file's path, such as "code/main.py", a function that reads it or
/// throws FormatError.
using Archive = std::map<std::string, std::function<SharedBytes()>>;

bool isArchive(Bytes file);

/// Throws FormatError. Leaves out paths that lead outside the archive.
Archive parseArchive(const SharedBytes &file);

} // namespace dlc

#endif // DLC_FORMATS_ARCHIVE_H
