//===- Tar.cpp - The archives that SageMaker writes -----------------------===//
//
// Each entry is a header block and its content, padded to whole blocks. A block
// of zeros ends the archive. What does not fit in a header is the content of an
// extra entry before it, in GNU's form or in that of POSIX ("pax").
//
//===----------------------------------------------------------------------===//

#include "Tar.h"

#include "ByteReader.h"

#include <charconv>
#include <numeric>
#include <utility>

using namespace dlc;

namespace {

/// The fields of a header block that matter here.
class TarHeader {
public:
  static constexpr size_t blockSize = 512;

  explicit TarHeader(Bytes block) : block(asText(block)) {}

  bool isEnd() const { return block.find_first_not_of('\0') == block.npos; }
  bool hasMagic() const { return block.substr(257).starts_with("ustar"); }
  char getKind() const { return block[156]; }
  uint64_t getSize() const { return getNumber(124, 12); }

  std::string getPath() const {
    // GNU's headers, whose magic ends in a space, have no field for a folder.
    std::string folder(getString(257, 6) == "ustar" ? getString(345, 155) : "");
    return folder.append("/").append(getString(0, 100));
  }

  /// The sum of all bytes, with those of the checksum itself taken as spaces.
  bool isIntact() const {
    auto sum = [](std::string_view text) {
      return std::accumulate(
          text.begin(), text.end(), uint64_t(0),
          [](uint64_t total, unsigned char byte) { return total + byte; });
    };
    return !verifiesChecksums ||
           getNumber(148, 8) ==
               sum(block) - sum(block.substr(148, 8)) + sum("        ");
  }

private:
  std::string_view getString(size_t offset, size_t size) const {
    std::string_view field = block.substr(offset, size);
    return field.substr(0, field.find('\0'));
  }

  /// In octal digits, or in base 256 after a byte 0x80.
  uint64_t getNumber(size_t offset, size_t size) const {
    uint64_t number = 0;
    if (block[offset] == '\x80') {
      for (unsigned char digit : block.substr(offset + 1, size - 1))
        number = number << 8 | digit;
      return number;
    }
    for (char digit : getString(offset, size))
      if (digit >= '0' && digit <= '7')
        number = number * 8 + (digit - '0');
    return number;
  }

  std::string_view block;
};

/// What extra entries say of the next one.
struct TarOverrides {
  std::optional<std::string_view> path;
  std::optional<uint64_t> size;
};

} // namespace

/// Removes the decimal number that `text` starts with.
static uint64_t takeDecimal(std::string_view &text) {
  uint64_t number = 0;
  auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc())
    throw FormatError("the archive is damaged: a pax record lacks its number");
  text.remove_prefix(end - text.data());
  return number;
}

/// Each record is "LENGTH KEY=VALUE\n", and its length counts all of that.
static void readPaxRecords(std::string_view records, TarOverrides &overrides) {
  while (!records.empty()) {
    std::string_view rest = records;
    uint64_t length = takeDecimal(rest);
    size_t numDigits = records.size() - rest.size();
    if (length < numDigits + 2 || length > records.size())
      throw FormatError("the archive is damaged: a pax record has length ",
                        length);
    std::string_view record = rest.substr(1, length - numDigits - 2);
    std::string_view value = record.substr(record.find('=') + 1);
    if (record.starts_with("path="))
      overrides.path = value;
    else if (record.starts_with("size="))
      overrides.size = takeDecimal(value);
    records.remove_prefix(length);
  }
}

bool dlc::isTar(Bytes file) {
  return file.size() >= TarHeader::blockSize &&
         TarHeader(file.first(TarHeader::blockSize)).hasMagic();
}

void dlc::walkTar(
    Bytes file,
    const std::function<void(std::string_view, std::optional<Bytes>)> &visit) {
  ByteReader reader(file);
  TarOverrides next;
  while (true) {
    TarHeader header(reader.take(TarHeader::blockSize, "an entry's header"));
    if (header.isEnd())
      return;
    if (!header.isIntact())
      throw FormatError("the archive is damaged: the checksum of an entry's "
                        "header does not match");
    char kind = header.getKind();
    bool isExtra = kind == 'L' || kind == 'K' || kind == 'x' || kind == 'g';
    TarOverrides own = isExtra ? TarOverrides() : std::exchange(next, {});
    Bytes content =
        reader.take(own.size.value_or(header.getSize()), "an entry");
    reader.take(-content.size() % TarHeader::blockSize, "an entry's padding");

    std::string path = own.path ? std::string(*own.path) : header.getPath();
    if (kind == 'L')
      next.path = asText(content).substr(0, asText(content).find('\0'));
    else if (kind == 'x')
      readPaxRecords(asText(content), next);
    else if (kind == '0' || kind == '\0' || kind == '7')
      visit(path, content);
    else if (kind == '1' || kind == '2')
      visit(path, std::nullopt);
    else if (kind == 'S')
      throw FormatError("'", path, "' was packed with 'tar --sparse'; unpack ",
                        "the archive first");
  }
}
