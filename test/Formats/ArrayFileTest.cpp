//===- ArrayFileTest.cpp - Reading and writing files of arrays ------------===//

#include "dlc/Formats/ArrayFile.h"

#include <gmock/gmock.h>

#include <cstring>
#include <filesystem>
#include <unistd.h>

using namespace dlc;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename... Fields>
static std::string pack(Fields... fields) {
  return (std::string(reinterpret_cast<const char *>(&fields), sizeof(fields)) +
          ...);
}

static Bytes asBytes(const std::string &file) {
  return std::as_bytes(std::span(file));
}

static std::vector<float> getFloats(const Array &array) {
  std::vector<float> values(array.bytes.size() / sizeof(float));
  std::memcpy(values.data(), array.bytes.data(), array.bytes.size());
  return values;
}

/// Empty if the file is accepted.
static std::string getRefusal(const std::string &file) {
  try {
    parseArrays(asBytes(file), "file");
    return "";
  } catch (const FormatError &error) {
    return error.what();
  }
}

static void expectEveryTruncationRefused(const std::string &file) {
  ASSERT_EQ(getRefusal(file), "");
  for (size_t length = 8; length < file.size(); ++length)
    EXPECT_THAT(getRefusal(file.substr(0, length)), HasSubstr("truncated"))
        << length;
}

//===----------------------------------------------------------------------===//
// .params
//===----------------------------------------------------------------------===//

constexpr uint32_t version1 = 0xF993FAC8, version2 = 0xF993FAC9,
                   version3 = 0xF993FACA;

/// The records are named "a", "b", and so on.
static std::string makeParams(const std::vector<std::string> &records) {
  std::string file = pack(0x112L, 0L, records.size());
  for (const std::string &record : records)
    file += record;
  file += pack(records.size());
  for (size_t index = 0; index < records.size(); ++index)
    file += pack(1L, static_cast<char>('a' + index));
  return file;
}

/// What follows the shape: a GPU's number, the type, and two elements.
static std::string makePair(int32_t dtype = DLC_FLOAT32) {
  return pack(2, 3, dtype, 1.5F, -2.0F);
}

static std::string makeEveryVersion() {
  return makeParams({pack(2, 1, 2) + makePair(),
                     pack(version1, 2, 1L, 2L) + makePair(),
                     pack(version2, 0, 2, 1L, 2L) + makePair(),
                     pack(version3, 0, 2, 1L, 2L) + makePair()});
}

TEST(Params, ReadsEveryVersionWithoutCopying) {
  std::string file = makeEveryVersion();
  std::vector<Array> arrays = parseArrays(asBytes(file), "file");
  ASSERT_EQ(arrays.size(), 4U);
  EXPECT_EQ(arrays[3].name, "d");
  for (const Array &array : arrays) {
    EXPECT_THAT(array.shape, ElementsAre(1, 2));
    EXPECT_THAT(getFloats(array), ElementsAre(1.5, -2));
    EXPECT_EQ(array.owner, nullptr);
  }
}

TEST(Params, TellsScalarsFromArraysWithoutShape) {
  std::string file =
      makeParams({pack(0), pack(version2, -1, 0), pack(version3, 0, -1),
                  pack(version3, 0, 0, 1, 0, 0, 7.0F)});
  std::vector<Array> arrays = parseArrays(asBytes(file), "file");
  ASSERT_EQ(arrays.size(), 1U);
  EXPECT_EQ(arrays[0].name, "d");
  EXPECT_THAT(arrays[0].shape, ElementsAre());
  EXPECT_THAT(getFloats(arrays[0]), ElementsAre(7));
}

TEST(Params, RefusesEveryTruncation) {
  expectEveryTruncationRefused(makeEveryVersion());
  // A 1x3 CSR matrix: shapes and types, then values, row starts and columns.
  expectEveryTruncationRefused(makeParams(
      {pack(version2, 2, 1, 1L, 2, 1L, 3L, 1, 0, 0, 6, 1, 2L, 6, 1, 1L) +
       pack(1.5F, 0L, 1L, 2L)}));
}

TEST(Params, NamesTheCause) {
  auto refuse = [](const std::string &record) {
    return getRefusal(makeParams({record}));
  };
  EXPECT_THAT(refuse(pack(version2, 3)),
              HasSubstr("array 1 of 1: unknown kind of storage 3"));
  EXPECT_THAT(refuse(pack(version2, 0, 17)), HasSubstr("rank 17"));
  EXPECT_THAT(refuse(pack(version1, 1, -2L) + makePair()),
              HasSubstr("negative"));
  EXPECT_THAT(refuse(pack(version1, 2, 1L << 32, 1L << 32) + makePair()),
              HasSubstr("limit of 2^40"));
  EXPECT_THAT(refuse(pack(1, 2) + makePair(13)), HasSubstr("type code 13"));
  EXPECT_THAT(getRefusal(pack(0x112L, 0L, 1L << 60)), HasSubstr("announces"));
}

//===----------------------------------------------------------------------===//
// .npy
//===----------------------------------------------------------------------===//

static std::string makeNpy(const std::string &descr, const std::string &order,
                           const std::string &shape, const std::string &data) {
  std::string header = "{'descr': " + descr + ", 'fortran_order': " + order +
                       ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY" + pack(uint16_t(1), static_cast<uint16_t>(header.size())) +
         header + data;
}

TEST(Npy, ReordersFortranArrays) {
  std::string file =
      makeNpy("'<f4'", "True", "(2L, 3L)", pack(0.F, 3.F, 1.F, 4.F, 2.F, 5.F));
  Array array = parseArrays(asBytes(file), "file").front();
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_THAT(getFloats(array), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(Npy, SwapsBigEndianBytes) {
  std::string file = makeNpy("'>f4'", "False", "()", pack(0x0000C03F));
  EXPECT_THAT(getFloats(parseArrays(asBytes(file), "file").front()),
              ElementsAre(1.5));
}

TEST(Npy, RefusesEveryTruncation) {
  expectEveryTruncationRefused(makeNpy("'<f4'", "False", "(1,)", pack(1.F)));
}

TEST(Npy, NamesTheCause) {
  EXPECT_THAT(getRefusal(makeNpy("'|O'", "False", "()", "")),
              HasSubstr("'|O' is not supported"));
  EXPECT_THAT(getRefusal(makeNpy("[('a', '<f4')]", "False", "()", "")),
              HasSubstr("structured"));
  EXPECT_THAT(getRefusal(makeNpy("'<f4'", "False", "(x,)", "")),
              HasSubstr("expected an extent"));
}

//===----------------------------------------------------------------------===//
// Writing, and .npz
//===----------------------------------------------------------------------===//

namespace {

class Written : public testing::Test {
protected:
  ~Written() override { std::remove(path.c_str()); }

  std::string read() const {
    MappedFile file(path);
    return {reinterpret_cast<const char *>(file.getBytes().data()),
            file.getBytes().size()};
  }

  std::string path =
      testing::TempDir() + "dlc-arrays-" + std::to_string(getpid());
  std::string data = pack(1.5F, -2.0F);
  std::vector<Array> arrays = {{"pair", DLC_FLOAT32, {2, 1}, asBytes(data), {}},
                               {"none", DLC_INT64, {0, 3}, {}, {}}};
};

} // namespace

TEST_F(Written, NpyReadsBack) {
  writeNpy(path, arrays[0]);
  Array array = readArrays(path).front();
  EXPECT_THAT(array.shape, ElementsAre(2, 1));
  EXPECT_THAT(getFloats(array), ElementsAre(1.5, -2));
}

TEST_F(Written, NpzReadsBack) {
  writeNpz(path, arrays);
  std::vector<Array> read = readArrays(path);
  ASSERT_EQ(read.size(), 2U);
  EXPECT_EQ(read[0].name, "pair");
  EXPECT_THAT(getFloats(read[0]), ElementsAre(1.5, -2));
  EXPECT_EQ(read[1].dtype, DLC_INT64);
  EXPECT_THAT(read[1].shape, ElementsAre(0, 3));
}

TEST_F(Written, NpzRefusesEveryTruncation) {
  writeNpz(path, arrays);
  expectEveryTruncationRefused(read());
}

TEST_F(Written, NpzNeverGivesDamagedValues) {
  writeNpz(path, std::span(arrays).first(1));
  std::string file = read();
  for (size_t position = 0; position < file.size(); ++position) {
    std::string damaged = file;
    damaged[position] ^= 0x41;
    if (!getRefusal(damaged).empty())
      continue;
    for (const Array &array : parseArrays(asBytes(damaged), "file"))
      EXPECT_THAT(getFloats(array), ElementsAre(1.5, -2)) << position;
  }
}

TEST_F(Written, FailureKeepsTheOldFile) {
  writeNpz(path, arrays);
  std::string old = read();
  arrays[1].name = "pair";
  EXPECT_THROW(writeNpz(path, arrays), FormatError);
  EXPECT_EQ(read(), old);
}
