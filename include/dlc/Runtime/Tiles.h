//===- Tiles.h - Access to the tiles of AMX -------------------------------===//
//
// Valid C and C++.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_RUNTIME_TILES_H
#define DLC_RUNTIME_TILES_H

#include <stdint.h>

/// Linux's ARCH_REQ_XCOMP_PERM, and its number for the tiles' contents.
enum { DlcRequestStatePermission = 0x1023, DlcTileState = 18 };

/// Every tile has this shape: 16 x 16 sums of f32, or 16 x 32 numbers of bf16.
enum { DlcTileRows = 16, DlcTileRowBytes = 64 };

/// Makes the calling thread's tiles ready and returns 1, or returns 0 if the
/// process cannot have them. The answer never changes. Kernels call this.
int64_t dlcClaimTiles(void);
/// Follows every claim. Tiles in use would slow each context switch.
void dlcReleaseTiles(void);

#endif // DLC_RUNTIME_TILES_H
