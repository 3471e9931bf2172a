//===- Npy.c - NumPy's file of one array ----------------------------------===//
//
// A magic string, a version, and a Python dictionary such as
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
// come before the elements.
//
//===----------------------------------------------------------------------===//

#include "Formats.h"

static void skipSpace(DlcCursor *text) {
  while (dlcConsume(text, " ") || dlcConsume(text, "\t") ||
         dlcConsume(text, "\n")) {
  }
}

static bool consumeToken(DlcCursor *text, const char *token) {
  skipSpace(text);
  return dlcConsume(text, token);
}

static bool parseString(DlcCursor *text, DlcCursor *contents) {
  if (!consumeToken(text, "'") && !consumeToken(text, "\""))
    return false;
  char quote = text->next[-1];
  size_t length = 0;
  while (length < text->remaining && text->next[length] != quote)
    ++length;
  *contents = dlcTake(text, length);
  return !dlcTake(text, 1).isTruncated;
}

static bool parseExtent(DlcCursor *text, int64_t *extent) {
  skipSpace(text);
  const char *first = text->next;
  while (text->remaining != 0 && *text->next >= '0' && *text->next <= '9')
    if (__builtin_mul_overflow(*extent, 10, extent) ||
        __builtin_add_overflow(*extent, *dlcTake(text, 1).next - '0', extent))
      return false;
  bool hasDigits = text->next != first;
  dlcConsume(text, "L"); // Python 2 marks long integers.
  return hasDigits;
}

static bool parseShape(DlcCursor *text, DlcStoredArray *array) {
  if (!consumeToken(text, "("))
    return false;
  while (!consumeToken(text, ")")) {
    if (array->rank == DLC_MAX_RANK ||
        !parseExtent(text, &array->shape[array->rank++]))
      return false;
    if (!consumeToken(text, ","))
      return consumeToken(text, ")");
  }
  return true;
}

static bool parseBool(DlcCursor *text, bool *value) {
  *value = consumeToken(text, "True");
  return *value || consumeToken(text, "False");
}

/// The three keys come once each, in any order.
static bool parseHeader(DlcCursor text, DlcCursor *type,
                        DlcStoredArray *array) {
  bool hasType = false, hasOrder = false, hasShape = false;
  for (int i = 0; i < 3; ++i) {
    DlcCursor key;
    if (!consumeToken(&text, i == 0 ? "{" : ",") || !parseString(&text, &key) ||
        !consumeToken(&text, ":"))
      return false;
    if (dlcEquals(key, "descr"))
      hasType = parseString(&text, type);
    else if (dlcEquals(key, "fortran_order"))
      hasOrder = parseBool(&text, &array->isColumnMajor);
    else if (dlcEquals(key, "shape"))
      hasShape = parseShape(&text, array);
  }
  consumeToken(&text, ",");
  return hasType && hasOrder && hasShape && consumeToken(&text, "}");
}

static dlc_status parseType(DlcCursor text, DlcElements *elements,
                            dlc_error *error) {
  DlcCursor code = text;
  elements->isBigEndian = dlcConsume(&code, ">");
  if (!elements->isBigEndian && !dlcConsume(&code, "<") &&
      !dlcConsume(&code, "|"))
    dlcConsume(&code, "=");
  for (elements->type = 0; elements->type < DlcNumStoredTypes; ++elements->type)
    if (dlcEquals(code, dlcStoredTypes[elements->type].code))
      return DLC_OK;
  return DLC_REFUSE("type '%.*s' is not supported",
                    text.remaining < 16 ? (int)text.remaining : 16, text.next);
}

dlc_status dlcParseNpy(DlcCursor file, DlcStoredArray *array,
                       dlc_error *error) {
  if (!dlcConsume(&file, "\x93NUMPY"))
    return DLC_REFUSE("it is not in .npy format");
  int version = (int)(dlcReadUnsigned(&file, 2) & 0xFF);
  if (version < 1 || version > 3)
    return DLC_REFUSE("unknown .npy version %d", version);
  DlcCursor header =
      dlcTake(&file, dlcReadUnsigned(&file, version == 1 ? 2 : 4));
  DlcCursor type = {0};
  if (!parseHeader(header, &type, array))
    return DLC_REFUSE("its .npy header is damaged, or describes no plain array "
                      "of at most %d axes",
                      DLC_MAX_RANK);
  DLC_TRY(parseType(type, &array->values, error));
  return dlcTakeElements(&file, array->rank, array->shape, &array->values,
                         error);
}
