//===- JsonFile.cpp - Reading JSON within limits --------------------------===//

#include "JsonFile.h"

#include "JsonLimits.h"

#include "dlc/Formats/File.h"
#include "dlc/Import/ImportError.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

#include <cmath>

using namespace mlir;
using namespace dlc;

static constexpr size_t maxFileSize = size_t(256) << 20;

namespace {

/// Builds the tree from the parser's events.
class TreeBuilder final : public nlohmann::json_sax<Json> {
public:
  TreeBuilder(Json &root, StringRef streamedKey,
              function_ref<void(const Json &)> consume)
      : root(root), streamedKey(streamedKey), consume(consume) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string &) override {
    // Tools that know only one kind of number write 3.0 for 3.
    bool isWhole = value == std::trunc(value) && std::abs(value) < 0x1p53;
    if (!isWhole || (value == 0 && std::signbit(value)))
      return add(value);
    return value < 0 ? add(int64_t(value)) : add(uint64_t(value));
  }
  bool string(std::string &value) override { return add(std::move(value)); }
  bool binary(Json::binary_t &) override { return false; }
  bool start_object(size_t) override { return open(Json::object()); }
  bool start_array(size_t) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string &name) override {
    if (parents.back()->contains(name))
      refuse("the key \"{0}\" appears twice in one JSON object", name);
    if (parents.size() == 1)
      isInStreamedKey = consume && name == streamedKey;
    nextKey = std::move(name);
    return true;
  }

  bool parse_error(size_t, const std::string &,
                   const Json::exception &error) override {
    // Skip the library's own label, "[json.exception.parse_error.101] ".
    StringRef cause = StringRef(error.what()).split("] ").second;
    cause.consume_front("parse error ");
    bool endsEarly = cause.contains("end of input") ||
                     cause.contains("missing closing quote");
    refuse("the file is {0}: {1}",
           endsEarly ? "truncated JSON" : "not valid JSON",
           cause.split("; last read").first);
  }

private:
  Json &place(Json value) {
    if (parents.empty())
      return root = std::move(value);
    Json &parent = *parents.back();
    if (parent.is_object())
      return parent[nextKey] = std::move(value);
    return parent.emplace_back(std::move(value));
  }

  bool add(Json value) {
    place(std::move(value));
    return finishValue();
  }

  bool open(Json container) {
    parents.push_back(&place(std::move(container)));
    return true;
  }

  bool close() {
    parents.pop_back();
    return finishValue();
  }

  bool finishValue() {
    if (isInStreamedKey && parents.size() == 2 && parents.back()->is_array()) {
      consume(parents.back()->back());
      parents.back()->clear();
    }
    return true;
  }

  Json &root;
  StringRef streamedKey;
  function_ref<void(const Json &)> consume;

  std::vector<Json *> parents;
  std::string nextKey;
  bool isInStreamedKey = false;
};

} // namespace

/// Recognises the files that are most often given in place of a model.
static void checkIsText(StringRef content) {
  if (content.trim().empty())
    refuse("the file is empty");
  if (content.starts_with(StringRef("\x12\x01\0\0", 4)))
    refuse("the file holds weights; give the model's -symbol.json");
  for (StringRef magic :
       {"BZh", "\3757zXZ", "\x28\xB5\x2F\xFD", "7z\xBC\xAF", "Rar!"})
    if (content.starts_with(magic))
      refuse(
          "the file is an archive, but not a .tar.gz, .tar or zip; unpack it");
  if (content.starts_with("version https://git-lfs"))
    refuse("the file is a Git LFS pointer; run 'git lfs pull'");
}

/// Nothing unless a byte order mark, or a zero in the first character, shows
/// that `text` is UTF-16.
static std::optional<std::string> convertFromUtf16(StringRef text) {
  bool isBigEndian = text.starts_with("\xFE\xFF") || text.front() == '\0';
  if (!isBigEndian && !text.starts_with("\xFF\xFE") && text.find('\0') != 1)
    return std::nullopt;
  std::vector<llvm::UTF16> units(text.size() / 2);
  for (auto [index, unit] : llvm::enumerate(units))
    unit = llvm::support::endian::read16(
        text.data() + 2 * index,
        isBigEndian ? llvm::endianness::big : llvm::endianness::little);

  std::string converted(3 * units.size(), '\0');
  const llvm::UTF16 *source = units.data();
  auto *start = reinterpret_cast<llvm::UTF8 *>(converted.data()), *end = start;
  if (text.size() % 2 != 0 ||
      llvm::ConvertUTF16toUTF8(&source, source + units.size(), &end,
                               start + converted.size(),
                               llvm::strictConversion) != llvm::conversionOK)
    refuse("the file is not valid JSON: it is neither UTF-8 nor UTF-16");
  converted.resize(end - start);
  return converted;
}

Json dlc::readJsonFile(const std::string &path, StringRef streamedKey,
                       function_ref<void(const Json &)> consume) {
  File file = readFile(path);
  StringRef text = file.getText();
  checkIsText(text.take_front(maxFileSize));
  if (text.size() > maxFileSize)
    refuse("the file is past the limit of {0} MiB", maxFileSize >> 20);

  std::optional<std::string> converted = convertFromUtf16(text);
  if (converted)
    text = *converted;

  checkJsonLimits(text, streamedKey);

  Json root;
  TreeBuilder builder(root, streamedKey, consume);
  Json::sax_parse(text.begin(), text.end(), &builder);
  return root;
}
