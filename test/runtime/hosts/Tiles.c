//===- Tiles.c - Stands in for AMX, or for its denial ---------------------===//
//
// For LD_PRELOAD, on a CPU that has AVX-512. It grants the request for tiles,
// and carries out each tile instruction of a library when that traps, as
// Intel's manual defines it. Built with DENY_TILES, it refuses the request
// instead.
//
// It shows whether the machine code is right, and nothing of its speed.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "dlc/Runtime/Tiles.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

#ifdef __x86_64__

#ifndef DENY_TILES
#define DENY_TILES 0
#endif

enum { NumTiles = 8, Rows = 16, RowBytes = 64 };

typedef union Row {
  float sums[16];
  uint16_t numbers[32];
} Row;

static _Thread_local Row tiles[NumTiles][Rows];
static _Thread_local bool isConfigured;
static _Atomic bool isPermitted;

static void require(bool condition, const char *fault) {
  if (condition)
    return;
  fprintf(stderr, "AMX: %s\n", fault);
  abort();
}

/// Only the one configuration that has every tile at its largest is emulated.
static void configure(const uint8_t *bytes) {
  uint8_t expected[64] = {1};
  for (int tile = 0; tile < NumTiles; ++tile) {
    expected[16 + 2 * tile] = RowBytes;
    expected[48 + tile] = Rows;
  }
  require(memcmp(bytes, expected, sizeof expected) == 0,
          "another configuration");
  // Hardware gives zeros. NaN shows a tile that is used before it is set.
  memset(tiles, 0xff, sizeof tiles);
  isConfigured = true;
}

static float widen(uint16_t number) {
  uint32_t bits = (number & 0x7f80) == 0 ? 0 : (uint32_t)number << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/// The even and the odd products are summed apart, and then added to the tile.
static void multiply(Row *sums, const Row *lhs, const Row *rhs) {
  require(sums != lhs && sums != rhs && lhs != rhs, "a product repeats a tile");
  float columns[Rows][32];
  for (int k = 0; k < Rows; ++k)
    for (int n = 0; n < 32; ++n)
      columns[k][n] = widen(rhs[k].numbers[n]);
  for (int m = 0; m < Rows; ++m) {
    float partial[32] = {0};
    for (int k = 0; k < Rows; ++k) {
      float even = widen(lhs[m].numbers[2 * k]),
            odd = widen(lhs[m].numbers[2 * k + 1]);
      for (int n = 0; n < 32; n += 2) {
        partial[n] += even * columns[k][n];
        partial[n + 1] += odd * columns[k][n + 1];
      }
    }
    for (int n = 0; n < 16; ++n)
      sums[m].sums[n] += partial[2 * n] + partial[2 * n + 1];
  }
}

typedef struct Address {
  char *base;
  /// The scaled index register, which is the distance between a tile's rows.
  int64_t pitch;
} Address;

/// `code` is at the ModRM byte, and ends up after the instruction.
static Address decodeAddress(const uint8_t **code, uint8_t prefix,
                             const greg_t *registers) {
  static const int byNumber[] = {
      REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
      REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  uint8_t modRm = *(*code)++;
  int mode = modRm >> 6, base = modRm & 7;
  int64_t pitch = 0;
  if (base == 4) {
    uint8_t sib = *(*code)++;
    int index = (sib >> 3 & 7) | (prefix & 0x40 ? 0 : 8);
    pitch = index == 4 ? 0 : registers[byNumber[index]] * (1 << (sib >> 6));
    base = sib & 7;
  }
  bool hasNoBase = mode == 0 && base == 5;
  int32_t displacement = 0;
  if (mode == 1) {
    displacement = (*(*code)++ ^ 0x80) - 0x80;
  } else if (mode == 2 || hasNoBase) {
    memcpy(&displacement, *code, sizeof displacement);
    *code += sizeof displacement;
  }
  intptr_t start = registers[byNumber[base | (prefix & 0x20 ? 0 : 8)]];
  if (hasNoBase)
    start = (modRm & 7) == 5 ? (intptr_t)*code : 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): registers hold addresses.
  return (Address){(char *)(start + displacement), pitch};
}

static void emulate(int signal, siginfo_t *info, void *context) {
  // The opcode, and the two bits of the VEX prefix that extend it.
  enum {
    Configure = 0x490,
    Zero = 0x493,
    Store = 0x4b2,
    Load = 0x4b3,
    Multiply = 0x5c2
  };
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  const uint8_t *start = info->si_addr, *code = start + 4;
  require(start[0] == 0xc4 && (start[1] & 0x9f) == 0x82 && !(start[2] & 0x84),
          "an instruction that is not emulated");
  int operation = start[3] << 4 | (start[2] & 3);
  uint8_t modRm = *code;
  Row *tile = tiles[modRm >> 3 & 7];
  Address address = {0};
  if (modRm < 0xc0)
    address = decodeAddress(&code, start[1], registers);
  else
    ++code;

  require(operation == Configure || (isConfigured && isPermitted),
          "tiles are used without configuration or permission");
  switch (operation) {
  case Configure:
    isConfigured = false; // Without an address, this is tilerelease.
    if (address.base)
      configure((const uint8_t *)address.base + address.pitch);
    break;
  case Zero:
    memset(tile, 0, sizeof *tiles);
    break;
  case Load:
  case Store:
    require(address.base, "a tile has no address");
    for (int row = 0; row < Rows; ++row, address.base += address.pitch)
      memcpy(operation == Load ? (void *)&tile[row] : address.base,
             operation == Load ? address.base : (void *)&tile[row], RowBytes);
    break;
  case Multiply:
    multiply(tile, tiles[modRm & 7], tiles[~start[2] >> 3 & 7]);
    break;
  default:
    require(false, "an instruction that is not emulated");
  }
  registers[REG_RIP] += code - start;
}

long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  long arguments[6];
  for (int i = 0; i < 6; ++i)
    arguments[i] = va_arg(list, long);
  va_end(list);

  if (number == SYS_arch_prctl && arguments[0] == DlcRequestStatePermission) {
    if (DENY_TILES) {
      errno = ENOSPC;
      return -1;
    }
    struct sigaction action = {.sa_sigaction = emulate, .sa_flags = SA_SIGINFO};
    sigaction(SIGILL, &action, NULL);
    isPermitted = true;
    return 0;
  }
  long (*original)(long, ...) = dlsym(RTLD_NEXT, "syscall");
  return original(number, arguments[0], arguments[1], arguments[2],
                  arguments[3], arguments[4], arguments[5]);
}

#endif // __x86_64__
