//===- Expansion.cpp - Content that is larger than its file ---------------===//
//
// The buffers come from C's allocator, which reports a lack of memory where
// LLVM's handler for `new` aborts, and which grows a block without copying it.
//
//===----------------------------------------------------------------------===//

#include "Expansion.h"

#include "ByteReader.h"

#include <algorithm>
#include <cstdlib>

#define ZLIB_CONST
#include <zlib.h>

using namespace dlc;

static constexpr uint64_t freeExpansion = uint64_t(512) << 20;
static constexpr uint64_t expansionFactor = 32;

ExpansionBudget::ExpansionBudget(uint64_t fileSize)
    : left(freeExpansion + expansionFactor * fileSize) {}

void ExpansionBudget::spend(uint64_t size, const char *advice) {
  if (size > left)
    throw FormatError("it expands past the limit of ", freeExpansion >> 20,
                      " MiB plus ", expansionFactor, " times the file's size; ",
                      advice);
  left -= size;
}

std::shared_ptr<std::byte> dlc::allocateZeros(size_t size) {
  void *memory = std::calloc(std::max<size_t>(size, 1), 1);
  if (!memory)
    throw FormatError("out of memory for ", size, " bytes");
  return {static_cast<std::byte *>(memory), std::free};
}

bool dlc::isGzip(Bytes file) { return asText(file).starts_with("\x1F\x8B"); }

namespace {

class Inflater {
public:
  Inflater(Bytes input, Framing framing) : input(input), framing(framing) {
    int format = framing == Framing::Gzip ? MAX_WBITS + 16 : -MAX_WBITS;
    if (inflateInit2(&stream, format) != Z_OK)
      throw FormatError("out of memory");
  }
  Inflater(const Inflater &) = delete;
  Inflater &operator=(const Inflater &) = delete;
  ~Inflater() { inflateEnd(&stream); }

  SharedBytes run() {
    for (int status = Z_OK; status != Z_STREAM_END;) {
      status = inflateMore();
      if (status == Z_BUF_ERROR)
        throw FormatError("the file is truncated: its compressed data ends "
                          "early");
      if (status != Z_OK && status != Z_STREAM_END)
        throw FormatError("its compressed data is damaged");
      // Judging by the part read so far stops a bomb early, however long it is.
      ExpansionBudget(consumed).spend(size, "unpack it first");
      // Parallel compressors write one gzip stream after another.
      if (status == Z_STREAM_END && framing == Framing::Gzip &&
          isGzip(input.subspan(consumed)))
        status = inflateReset(&stream);
    }
    return {Bytes(output.get(), size), std::move(output)};
  }

private:
  int inflateMore() {
    if (size == capacity)
      grow();
    stream.next_in = reinterpret_cast<const Bytef *>(input.data() + consumed);
    stream.avail_in = std::min(input.size() - consumed, largestStep);
    stream.next_out = reinterpret_cast<Bytef *>(output.get() + size);
    stream.avail_out = capacity - size;
    consumed += stream.avail_in;
    int status = inflate(&stream, Z_NO_FLUSH);
    consumed -= stream.avail_in;
    size = capacity - stream.avail_out;
    return status;
  }

  void grow() {
    capacity += std::min(std::max(capacity, input.size() + 1), largestStep);
    std::byte *old = output.release();
    void *grown = std::realloc(old, capacity);
    output.reset(grown ? static_cast<std::byte *>(grown) : old);
    if (!grown)
      throw FormatError("out of memory for ", capacity, " bytes");
  }

  static constexpr size_t largestStep = size_t(64) << 20;

  Bytes input;
  Framing framing;
  z_stream stream = {};
  std::unique_ptr<std::byte, void (*)(void *)> output = {nullptr, std::free};
  size_t consumed = 0, size = 0, capacity = 0;
};

} // namespace

SharedBytes dlc::decompress(Bytes deflated, Framing framing) {
  return Inflater(deflated, framing).run();
}
