//===- Cursor.h - Reading bytes that nobody vouches for -------------------===//

#ifndef DLC_RUNTIME_READER_CURSOR_H
#define DLC_RUNTIME_READER_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/// The bytes that are still to be read. A read past their end gives nothing and
/// marks the cursor, so a parser need only look after a group of reads.
typedef struct DlcCursor {
  const char *next;
  size_t remaining;
  bool isTruncated;
} DlcCursor;

/// Moves past `size` bytes, and returns a cursor over them.
static inline DlcCursor dlcTake(DlcCursor *cursor, uint64_t size) {
  if (cursor->isTruncated || size > cursor->remaining) {
    *cursor = (DlcCursor){cursor->next, 0, true};
    return *cursor;
  }
  DlcCursor taken = {cursor->next, size, false};
  cursor->next += size;
  cursor->remaining -= size;
  return taken;
}

/// A little-endian number of up to 8 bytes.
static inline uint64_t dlcReadUnsigned(DlcCursor *cursor, size_t width) {
  uint64_t value = 0;
  DlcCursor field = dlcTake(cursor, width);
  memcpy(&value, field.next, field.remaining);
  return value;
}

/// Moves past `text` if it comes next.
static inline bool dlcConsume(DlcCursor *cursor, const char *text) {
  size_t length = strlen(text);
  if (length > cursor->remaining || memcmp(cursor->next, text, length) != 0)
    return false;
  dlcTake(cursor, length);
  return true;
}

/// Drops `text` from the end, if it is there.
static inline bool dlcConsumeLast(DlcCursor *cursor, const char *text) {
  size_t length = strlen(text);
  if (length > cursor->remaining ||
      memcmp(cursor->next + cursor->remaining - length, text, length) != 0)
    return false;
  cursor->remaining -= length;
  return true;
}

static inline bool dlcEquals(DlcCursor cursor, const char *text) {
  return dlcConsume(&cursor, text) && cursor.remaining == 0;
}

#endif // DLC_RUNTIME_READER_CURSOR_H
