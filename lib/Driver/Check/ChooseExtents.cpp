//===- ChooseExtents.cpp - Run-time extents that a model accepts ----------===//
//
// The conditions are polynomials with floor divisions, and few, so they are
// searched rather than solved: first with all extents growing together, as an
// image's do, and then one extent at a time.
//
//===----------------------------------------------------------------------===//

#include "ChooseExtents.h"

#include <set>

using namespace dlc;
using mlir::func::FuncOp;

/// Enough for a whole tile and a partial one, yet quick to interpret.
static constexpr int64_t preferredBatch = 2, preferredExtent = 33;
static constexpr int64_t largestExtent = 4096;

namespace {
/// `excess` must be 0, or with `mayExceed`, at least 0.
struct Condition {
  Extent excess;
  bool mayExceed;
};

class ExtentSearch {
public:
  ExtentSearch(FuncOp entry, bool allowsEmpty);
  std::optional<nn::ExtentValues> run() const;

private:
  void require(const Extent &excess, bool mayExceed);
  /// How many conditions hold before the first that does not.
  size_t countMet(const nn::ExtentValues &values) const;
  nn::ExtentValues makeStart(int64_t extent, int64_t step) const;
  bool repair(nn::ExtentValues &values) const;

  llvm::SetVector<StringRef> batches, others;
  /// In the order of the model's nodes.
  std::vector<Condition> conditions;
  std::set<Extent, ExtentOrder> known[2];
};
} // namespace

ExtentSearch::ExtentSearch(FuncOp entry, bool allowsEmpty) {
  for (Value input : entry.getArguments())
    for (auto [axis, extent] : llvm::enumerate(nn::shapeOf(input)))
      if (StringRef name = extent.getSymbol(); !name.empty())
        (axis == 0 && nn::rankOf(input) > 1 ? batches : others).insert(name);
  others.set_subtract(batches);

  auto requireShape = [&](Value value) {
    if (auto type = dyn_cast<nn::TensorType>(value.getType()))
      for (const Extent &extent : type.getShape())
        require(allowsEmpty ? extent : extent - 1, /*mayExceed=*/true);
  };
  llvm::for_each(entry.getArguments(), requireShape);
  for (Operation &op : entry.front()) {
    if (auto check = dyn_cast<nn::CheckOp>(op))
      require(check.getActual() - check.getWanted(), check.getAtLeast());
    llvm::for_each(op.getResults(), requireShape);
  }
}

void ExtentSearch::require(const Extent &excess, bool mayExceed) {
  if (!excess.isConstant() && known[mayExceed].insert(excess).second)
    conditions.push_back({excess, mayExceed});
}

size_t ExtentSearch::countMet(const nn::ExtentValues &values) const {
  auto isMet = [&](const Condition &condition) {
    int64_t excess = values.evaluate(condition.excess);
    return condition.mayExceed ? excess >= 0 : excess == 0;
  };
  return llvm::find_if_not(conditions, isMet) - conditions.begin();
}

nn::ExtentValues ExtentSearch::makeStart(int64_t extent, int64_t step) const {
  nn::ExtentValues values;
  for (StringRef name : batches)
    values[name] = preferredBatch;
  for (auto [index, name] : llvm::enumerate(others))
    values[name] = extent + int64_t(index % 3) * step;
  return values;
}

/// Changes an extent of the first condition that fails, for as long as that
/// moves the failure further back.
bool ExtentSearch::repair(nn::ExtentValues &values) const {
  for (size_t met = countMet(values); met < conditions.size();) {
    size_t before = met;
    const nn::ExtentValues start = values;
    conditions[before].excess.forEachSymbol([&](StringRef name) {
      nn::ExtentValues trial = start;
      for (int64_t &value = trial[name] = 1;
           value <= largestExtent && met < conditions.size(); ++value)
        if (size_t count = countMet(trial); count > met) {
          met = count;
          values = trial;
        }
    });
    if (met == before)
      return false;
  }
  return true;
}

std::optional<nn::ExtentValues> ExtentSearch::run() const {
  // Unequal extents come first, since they show a mix-up of axes.
  for (int64_t i = 0; i < largestExtent / 4; ++i)
    for (int64_t step : {3, 0}) {
      int64_t extent = (preferredExtent - 1 + i) % (largestExtent / 4) + 1;
      if (nn::ExtentValues values = makeStart(extent, step);
          countMet(values) == conditions.size())
        return values;
    }
  for (int64_t extent : {32, 8, 5, 3, 2, 1})
    if (nn::ExtentValues values = makeStart(extent, 0); repair(values))
      return values;
  return std::nullopt;
}

std::optional<nn::ExtentValues> dlc::chooseExtents(FuncOp entry) {
  if (auto values = ExtentSearch(entry, /*allowsEmpty=*/false).run())
    return values;
  return ExtentSearch(entry, /*allowsEmpty=*/true).run();
}
