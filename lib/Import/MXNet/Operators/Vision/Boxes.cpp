//===- Boxes.cpp - What the detection operators share ---------------------===//

#include "Boxes.h"

using namespace dlc;
using namespace dlc::mxnet;
using namespace dlc::mxnet::vision;

/// How the routines are told that a candidate does not take part.
static constexpr double absent = std::numeric_limits<double>::quiet_NaN();

Term Boxes::low() const {
  return isCentered ? center() - size() / 2 : values.slice(-1, 0, 2);
}

Term Boxes::high() const {
  return isCentered ? center() + size() / 2 : values.slice(-1, 2, 2);
}

Term Boxes::center() const {
  return isCentered ? values.slice(-1, 0, 2) : (low() + high()) / 2;
}

Term Boxes::size() const {
  return isCentered ? values.slice(-1, 2, 2) : high() - low();
}

Term Boxes::asCorners() const {
  return isCentered ? joinColumns({low(), high()}) : values;
}

Term Boxes::asCenters() const {
  return isCentered ? values : joinColumns({center(), size()});
}

static Term getArea(Term size) { return size.slice(-1, 0) * size.slice(-1, 1); }

Term vision::getOverlap(const Boxes &lhs, const Boxes &rhs) {
  auto getSharedLength = [&](int64_t axis) {
    Term high = minimum(lhs.high().slice(-1, axis), rhs.high().slice(-1, axis));
    Term low = maximum(lhs.low().slice(-1, axis), rhs.low().slice(-1, axis));
    Term length = high - low;
    return where(0 < length, length, 0);
  };
  Term shared = getSharedLength(0) * getSharedLength(1);
  Term either = getArea(lhs.size()) + getArea(rhs.size()) - shared;
  return where(0 < shared, shared / either, 0);
}

Term vision::encodeOffsets(const Boxes &boxes, const Boxes &anchors) {
  Term unit = anchors.size();
  return joinColumns({(boxes.center() - anchors.center()) / unit,
                      (boxes.size() / unit).map(Function::Log)});
}

Term vision::decodeOffsets(Term offsets, const Boxes &anchors) {
  Term unit = anchors.size();
  Term center = offsets.slice(-1, 0, 2) * unit + anchors.center();
  Term reach = offsets.slice(-1, 2, 2).map(Function::Exp) * unit / 2;
  return joinColumns({center - reach, center + reach});
}

static Term dropLastAxis(Term column) {
  Shape shape = column.shape();
  shape.pop_back();
  return column.reshape(shape);
}

Term vision::findBest(Term scores, Term isEligible, const Extent &count) {
  Builder &b = scores.builder();
  Value keys = dropLastAxis(where(isEligible, scores, absent));
  return Term(b, b.routine("FindBest", keys, {}, {count})).append();
}

Term vision::takeRows(Term table, Term positions) {
  Builder &b = table.builder();
  Term rows = dropLastAxis(positions);
  Value members = b.iota(0, rows.shape(), b.getI64Type());
  Term taken(b, gatherElements(b, table, {members, rows}));
  return where(0 <= positions, taken, -1);
}

Term Suppression::findSurvivors(Term corners, Term classes,
                                Term isPresent) const {
  Builder &b = corners.builder();
  bool isSingle = !corners.type().isF64();
  Value survives = b.routine(
      "Suppress", {corners, dropLastAxis(where(isPresent, classes, absent))},
      {threshold, margin, limit, double(isSingle)});
  return Term(b, survives).append();
}

Term vision::matchGreedily(Term scores, Term isEligible, double limit) {
  Builder &b = scores.builder();
  Shape pairs = {scores.size(0), scores.size(1) * scores.size(2), 1};
  Term order =
      findBest(scores.reshape(pairs), isEligible.reshape(pairs), pairs[1]);
  return {b, b.routine("MatchInOrder", Value(order.reshape(scores.shape())),
                       {limit})};
}
