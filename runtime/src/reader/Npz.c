//===- Npz.c - A zip archive of .npy files --------------------------------===//
//
// Entries come first, then a directory of them, then an end record that locates
// the directory. A field that is too narrow holds all ones, and its value is in
// a "zip64" record. MXNet 2.0 stores a sparse array as a folder of its parts.
//
//===----------------------------------------------------------------------===//

#include "Formats.h"

enum { EndSize = 22, Locator64Size = 20, DirectoryRecordSize = 46 };

typedef struct Entry {
  DlcCursor name, contents;
  uint32_t checksum;
  bool isEncoded;
} Entry;

/// `steps[n][byte]` is the CRC-32 step for a byte with n more behind it.
typedef struct ChecksumTable {
  uint32_t steps[8][256];
} ChecksumTable;

static void fillChecksumTable(ChecksumTable *table) {
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t sum = byte;
    for (int behind = 0; behind < 8; ++behind) {
      for (int bit = 0; bit < 8; ++bit)
        sum = (sum >> 1) ^ (sum & 1 ? 0xEDB88320 : 0);
      table->steps[behind][byte] = sum;
    }
  }
}

static uint32_t computeChecksum(const ChecksumTable *table, DlcCursor bytes) {
  uint32_t sum = UINT32_MAX;
  while (bytes.remaining >= 8) {
    uint64_t word = dlcReadUnsigned(&bytes, 8) ^ sum;
    sum = 0;
    for (int i = 0; i < 8; ++i)
      sum ^= table->steps[7 - i][(word >> 8 * i) & 0xFF];
  }
  while (bytes.remaining != 0)
    sum =
        (sum >> 8) ^ table->steps[0][(sum ^ dlcReadUnsigned(&bytes, 1)) & 0xFF];
  return ~sum;
}

static DlcCursor seek(DlcCursor file, uint64_t offset) {
  dlcTake(&file, offset);
  return file;
}

static bool findDirectory(DlcCursor file, DlcCursor *directory,
                          uint64_t *count) {
  // A comment of unknown length may follow the end record.
  size_t back = EndSize;
  DlcCursor end;
  for (;; ++back) {
    if (back > file.remaining || back > EndSize + UINT16_MAX)
      return false;
    end = seek(file, file.remaining - back);
    if (dlcConsume(&end, "PK\5\6"))
      break;
  }

  // An offset before the file's start wraps around to one past its end.
  DlcCursor locator = seek(file, file.remaining - back - Locator64Size);
  bool isWide = dlcConsume(&locator, "PK\6\7");
  if (isWide) {
    dlcTake(&locator, 4);
    end = seek(file, dlcReadUnsigned(&locator, 8));
    if (!dlcConsume(&end, "PK\6\6"))
      return false;
  }
  dlcTake(&end, isWide ? 28 : 6);
  *count = dlcReadUnsigned(&end, isWide ? 8 : 2);
  dlcTake(&end, isWide ? 8 : 4);
  *directory = seek(file, dlcReadUnsigned(&end, isWide ? 8 : 4));
  return !end.isTruncated &&
         *count <= directory->remaining / DirectoryRecordSize;
}

/// Replaces each of the three fields that overflowed by its value in `extra`.
static void widenFields(DlcCursor extra, uint64_t *const fields[3]) {
  enum { Zip64Tag = 1 };
  while (extra.remaining != 0) {
    uint64_t tag = dlcReadUnsigned(&extra, 2);
    DlcCursor record = dlcTake(&extra, dlcReadUnsigned(&extra, 2));
    for (int i = 0; tag == Zip64Tag && i < 3; ++i)
      if (*fields[i] == UINT32_MAX)
        *fields[i] = dlcReadUnsigned(&record, 8);
  }
}

static bool readEntry(DlcCursor file, DlcCursor *directory, Entry *entry) {
  if (!dlcConsume(directory, "PK\1\2"))
    return false;
  dlcTake(directory, 4); // Versions.
  bool isEncrypted = dlcReadUnsigned(directory, 2) & 1;
  entry->isEncoded = dlcReadUnsigned(directory, 2) != 0 || isEncrypted;
  dlcTake(directory, 4); // Time and date.
  entry->checksum = (uint32_t)dlcReadUnsigned(directory, 4);
  uint64_t storedSize = dlcReadUnsigned(directory, 4);
  uint64_t size = dlcReadUnsigned(directory, 4);
  uint64_t nameSize = dlcReadUnsigned(directory, 2);
  uint64_t extraSize = dlcReadUnsigned(directory, 2);
  uint64_t commentSize = dlcReadUnsigned(directory, 2);
  dlcTake(directory, 8); // Disk and attributes.
  uint64_t offset = dlcReadUnsigned(directory, 4);
  entry->name = dlcTake(directory, nameSize);
  widenFields(dlcTake(directory, extraSize),
              (uint64_t *[]){&size, &storedSize, &offset});
  dlcTake(directory, commentSize);

  DlcCursor header = seek(file, offset);
  if (!dlcConsume(&header, "PK\3\4"))
    return false;
  dlcTake(&header, 22);
  nameSize = dlcReadUnsigned(&header, 2);
  dlcTake(&header, nameSize + dlcReadUnsigned(&header, 2));
  entry->contents = dlcTake(&header, storedSize);
  return !directory->isTruncated && !header.isTruncated;
}

static dlc_status verifyEntry(const Entry *entry, const ChecksumTable *table,
                              dlc_error *error) {
  if (entry->isEncoded)
    return DLC_REFUSE("it is compressed or encrypted; write the file with "
                      "numpy.savez, not savez_compressed");
  if (computeChecksum(table, entry->contents) != entry->checksum)
    return DLC_REFUSE("it is damaged: its checksum does not match");
  return DLC_OK;
}

/// Decoding refuses a sparse array whose parts do not fit together.
static dlc_status readSparsePart(DlcCursor part, DlcCursor contents,
                                 DlcStoredArray *array, dlc_error *error) {
  if (array->isFound && array->storage == DlcDense)
    return DLC_REFUSE("it is stored twice, dense and sparse");
  // MXNet writes no valid header before the format's name.
  if (dlcEquals(part, "format")) {
    if (dlcConsumeLast(&contents, "csr"))
      array->storage = DlcCsr;
    else if (dlcConsumeLast(&contents, "row_sparse"))
      array->storage = DlcRowSparse;
    else
      return DLC_REFUSE("its sparse format is neither csr nor row_sparse");
    array->isFound = true;
    return DLC_OK;
  }

  DlcStoredArray found = {0};
  DLC_TRY(dlcParseNpy(contents, &found, error));
  if (found.isColumnMajor)
    return DLC_REFUSE("a part of it is in Fortran order");
  if (dlcEquals(part, "data")) {
    array->values = found.values;
  } else if (dlcEquals(part, "indices")) {
    array->indices = found.values;
  } else if (dlcEquals(part, "indptr")) {
    array->rowStarts = found.values;
  } else if (dlcEquals(part, "shape")) {
    if (found.values.count > DLC_MAX_RANK)
      return DLC_REFUSE("its rank is past the limit of %d", DLC_MAX_RANK);
    array->rank = (int32_t)found.values.count;
    for (int32_t axis = 0; axis < array->rank; ++axis)
      array->shape[axis] = dlcLoadIndex(&found.values, axis);
  }
  return DLC_OK;
}

/// The wanted array that `key` is a part of, or null. Leaves the part's name.
static DlcStoredArray *lookUpFolder(DlcArraySet wanted, DlcCursor *key) {
  static const char *const parts[] = {"/data", "/indices", "/indptr", "/shape",
                                      "/format"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; ++i) {
    DlcCursor folder = *key;
    if (dlcConsumeLast(&folder, parts[i])) {
      dlcTake(key, folder.remaining + 1);
      return dlcLookUpKey(wanted, folder);
    }
  }
  return NULL;
}

static dlc_status visitEntry(const Entry *entry, const ChecksumTable *table,
                             DlcArraySet wanted, dlc_error *error) {
  DlcCursor key = entry->name;
  dlcConsumeLast(&key, ".npy");
  DlcStoredArray *whole = dlcLookUpKey(wanted, key);
  DlcStoredArray *array = whole ? whole : lookUpFolder(wanted, &key);
  if (!array)
    return DLC_OK;

  DlcStoredArray found = {0};
  dlc_status status = verifyEntry(entry, table, error);
  if (status == DLC_OK)
    status = whole ? dlcParseNpy(entry->contents, &found, error)
                   : readSparsePart(key, entry->contents, array, error);
  if (status != DLC_OK)
    return dlcPrefixError(error, status, "array '%s'", array->name);
  return whole ? dlcKeepArray(whole, &found, error) : DLC_OK;
}

dlc_status dlcParseNpz(DlcCursor file, DlcArraySet wanted, dlc_error *error) {
  DlcCursor directory;
  uint64_t count;
  if (!findDirectory(file, &directory, &count))
    return DLC_REFUSE(
        "the archive is truncated or damaged: it has no directory");

  ChecksumTable table;
  fillChecksumTable(&table);
  size_t storedBytes = 0;
  for (uint64_t i = 0; i < count; ++i) {
    Entry entry;
    if (!readEntry(file, &directory, &entry))
      return DLC_REFUSE("the archive's directory is damaged");
    // Entries that share their bytes would be summed again and again.
    storedBytes += entry.contents.remaining;
    if (storedBytes > file.remaining)
      return DLC_REFUSE("the archive is damaged: its entries overlap");
    DLC_TRY(visitEntry(&entry, &table, wanted, error));
  }
  return DLC_OK;
}
