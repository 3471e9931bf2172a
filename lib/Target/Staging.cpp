//===- Staging.cpp - The shape of work on tiles ---------------------------===//

#include "dlc/Target/Staging.h"

#include "dlc/Runtime/Tiles.h"

using namespace dlc;

int64_t dlc::choosePanelWidthOnTiles(const ContractionShape &shape) {
  return Extent(DlcTileRows).isAtLeast(shape.columns) ? DlcTileRows
                                                      : 2 * DlcTileRows;
}

Staging::Staging(const Target &target, const ContractionShape &shape,
                 ArrayRef<Extent> rows, int64_t pieces)
    : window(shape.isPointwise() ? nn::Window(1) : shape.window),
      box(rows.size()), width(choosePanelWidthOnTiles(shape)) {
  for (const nn::WindowAxis &axis : window) {
    planes.push_back(min(axis.stride, axis.getSpan()));
    halo.push_back(floorDiv(axis.getSpan() - 1, axis.stride));
  }

  // Each box reads the whole filter. That is cheap if it stays in L2; if not, a
  // box is as large as L2 allows beside two panels.
  constexpr int64_t fewest = 2 * DlcTileRows, most = 256;
  int64_t rowBytes =
      std::max<int64_t>(ceilDiv(shape.channels, tileDepth).estimate(), 1) *
      pieces * DlcTileRowBytes;
  int64_t panelBytes = rowBytes * shape.getTaps() * width;
  Extent panels = max(ceilDiv(shape.columns, width), 1);
  int64_t wanted =
      (panels * panelBytes).estimate() > target.l2Bytes / 4 ? most : most / 2;
  int64_t fitting = floorDiv(target.l2Bytes * 3 / 4, product(planes) * rowBytes)
                        .getConstant();
  Extent room = std::clamp(fitting, fewest, wanted);
  panelsPerItem = splitEvenly(
      panels, std::max<int64_t>(target.l2Bytes / 16 / panelBytes, 1));

  // Lines are cut short enough that a box has several, which share their halo.
  for (size_t axis = rows.size(); axis-- > 0;) {
    bool hasHaloAbove = axis > 0 && halo[axis - 1] != 0;
    box[axis] = splitEvenly(rows[axis],
                            hasHaloAbove ? max(floorDiv(room, 4), 1) : room);
    room = max(floorDiv(room, box[axis]), 1);
  }
  if (shape.isPointwise())
    box[0] = ceilDiv(box[0], DlcTileRows) * DlcTileRows;
}

Extent Staging::getPlaces(ArrayRef<Extent> size) const {
  Index last = shift(Index(size), Shape(size.size(), -1));
  return dot(last, getDenseStrides(getPlane(box))) + 1;
}
