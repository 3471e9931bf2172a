//===- Npy.cpp - NumPy's file of one array --------------------------------===//
//
// A magic string, a version, and a Python dictionary such as
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
// come before the elements.
//
//===----------------------------------------------------------------------===//

#include "Npy.h"

#include "ByteReader.h"
#include "StoredType.h"

#include <algorithm>
#include <charconv>
#include <optional>

using namespace dlc;

static constexpr std::string_view magic = "\x93NUMPY";

namespace {

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> isFortranOrder;
  std::optional<std::vector<int64_t>> shape;
};

class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    Header header;
    expect("{");
    parseList("}", [&] {
      std::string_view key = parseString();
      expect(":");
      if (key == "descr")
        header.descr = parseDescr();
      else if (key == "fortran_order")
        header.isFortranOrder = parseBool();
      else if (key == "shape")
        header.shape = parseShape();
      else
        fail("'descr', 'fortran_order' or 'shape'");
    });
    return header;
  }

private:
  [[noreturn]] static void fail(std::string_view expected) {
    throw FormatError("the .npy header is damaged: expected ", expected);
  }

  void skipSpace() {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\n"), rest.size()));
  }

  bool consume(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!consume(token))
      fail(token);
  }

  template <typename ParseElement>
  void parseList(std::string_view close, ParseElement parseElement) {
    while (!consume(close)) {
      parseElement();
      if (!consume(",")) {
        expect(close);
        return;
      }
    }
  }

  std::string_view parseString() {
    char quote = consume("'") ? '\'' : consume("\"") ? '"' : '\0';
    size_t end = rest.find(quote);
    if (!quote || end == std::string_view::npos)
      fail("a string");
    std::string_view text = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return text;
  }

  std::string_view parseDescr() {
    if (consume("["))
      throw FormatError("structured types are not supported");
    return parseString();
  }

  bool parseBool() {
    if (consume("True"))
      return true;
    expect("False");
    return false;
  }

  std::vector<int64_t> parseShape() {
    std::vector<int64_t> shape;
    expect("(");
    parseList(")", [&] {
      if (shape.size() == DLC_MAX_RANK)
        throw FormatError("its rank is past the limit of ", DLC_MAX_RANK);
      skipSpace();
      auto [end, error] = std::from_chars(
          rest.data(), rest.data() + rest.size(), shape.emplace_back());
      if (error != std::errc())
        fail("an extent");
      rest.remove_prefix(end - rest.data());
      consume("L"); // Python 2 marks long integers.
    });
    return shape;
  }

  std::string_view rest;
};

} // namespace

static const StoredType &getStoredType(std::string_view descr) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  auto found = std::ranges::find(getStoredTypes(), code, &StoredType::npyCode);
  if (found == getStoredTypes().end())
    throw FormatError("type '", descr.substr(0, 16),
                      "' is not supported; dlc reads integers, bool, and "
                      "floats of up to 64 bits");
  return *found;
}

static void swapByteOrder(Array &array, size_t size) {
  std::vector<std::byte> swapped(array.bytes.begin(), array.bytes.end());
  for (size_t offset = 0; offset < swapped.size(); offset += size)
    std::ranges::reverse(std::span(swapped).subspan(offset, size));
  array.adopt(std::move(swapped));
}

static void convertFromFortranOrder(Array &array) {
  size_t size = getElementSize(array.dtype);
  std::vector<std::byte> rowMajor(array.bytes.size());
  for (size_t target = 0; target < rowMajor.size() / size; ++target) {
    // The same digits, read in the opposite order.
    size_t source = 0;
    size_t rest = target;
    for (size_t axis = array.shape.size(); axis-- > 0;) {
      auto extent = static_cast<size_t>(array.shape[axis]);
      source = source * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&rowMajor[target * size], &array.bytes[source * size], size);
  }
  array.adopt(std::move(rowMajor));
}

bool dlc::isNpy(Bytes file) { return asText(file).starts_with(magic); }

Array dlc::parseNpy(Bytes file) {
  if (!isNpy(file))
    throw FormatError("it is not in .npy format");
  ByteReader reader(file.subspan(magic.size()));
  int version = reader.read<uint16_t>("the version") & 0xFF;
  if (version < 1 || version > 3)
    throw FormatError("unknown .npy version ", version);
  uint32_t length = version == 1 ? reader.read<uint16_t>("the header")
                                 : reader.read<uint32_t>("the header");
  Header header =
      HeaderParser(asText(reader.take(length, "the header"))).parse();
  if (!header.descr || !header.isFortranOrder || !header.shape)
    throw FormatError("the .npy header lacks one of 'descr', 'fortran_order' "
                      "and 'shape'");

  const StoredType &type = getStoredType(*header.descr);
  Array array;
  array.shape = *header.shape;
  array.bytes = reader.take(type.getByteSize(array.shape), "its data");
  if (header.descr->starts_with('>'))
    swapByteOrder(array, type.size);
  type.decode(array);
  if (*header.isFortranOrder)
    convertFromFortranOrder(array);
  return array;
}

std::string dlc::makeNpyHeader(const Array &array) {
  std::string text = "{'descr': '";
  text += getElementSize(array.dtype) == 1 ? '|' : '<';
  text += getStoredTypes()[array.dtype].npyCode;
  text += "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : array.shape)
    text += std::to_string(extent) + ", ";
  text += "), }";

  // The elements start at a multiple of 64 bytes.
  size_t unpadded = magic.size() + 4 + text.size() + 1;
  text.append(-unpadded % 64, ' ');
  text += '\n';
  std::string header(magic);
  header += {1, 0, static_cast<char>(text.size() & 0xFF),
             static_cast<char>(text.size() >> 8)};
  return header + text;
}
