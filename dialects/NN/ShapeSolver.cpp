//===- ShapeSolver.cpp - Equations over extents ---------------------------===//

#include "dlc/NN/ShapeSolver.h"

#include "mlir/IR/AttrTypeSubElements.h"

#include <map>

using namespace dlc;
using namespace dlc::nn;

Extent ShapeSolver::addSymbol(StringRef name, SymbolKind kind) {
  symbols.try_emplace(name, Symbol{kind, symbols.size(), std::nullopt});
  return Extent::symbol(name);
}

Extent ShapeSolver::addUnknown() {
  return addSymbol("unknown" + std::to_string(symbols.size()),
                   SymbolKind::Unknown);
}

Extent ShapeSolver::resolve(const Extent &extent) const {
  if (symbols.empty())
    return extent;
  return extent.substitute([&](StringRef name) -> std::optional<Extent> {
    auto found = symbols.find(name);
    if (found == symbols.end())
      return std::nullopt;
    const std::optional<Extent> &solution = found->second.solution;
    return solution ? std::optional(resolve(*solution)) : std::nullopt;
  });
}

Shape ShapeSolver::resolve(ArrayRef<Extent> shape) const {
  return llvm::map_to_vector<4>(
      shape, [&](const Extent &extent) { return resolve(extent); });
}

bool ShapeSolver::isUnknown(const Extent &extent) const {
  bool unknown = false;
  resolve(extent).forEachSymbol([&](StringRef name) {
    auto found = symbols.find(name);
    unknown |=
        found != symbols.end() && found->second.kind == SymbolKind::Unknown;
  });
  return unknown;
}

/// Defines the most replaceable symbol for which `zero` = 0 has one solution.
bool ShapeSolver::solve(const Extent &zero) {
  Symbol *best = nullptr;
  Extent bestSolution;
  zero.forEachSymbol([&](StringRef name) {
    auto found = symbols.find(name);
    std::optional<Extent::Linear> linear = zero.asLinearIn(name);
    if (found == symbols.end() || !linear)
      return;
    Symbol &symbol = found->second;
    std::optional<Extent> solution =
        divideExactly(-linear->rest, linear->slope);
    if (!solution || solution->getRange().max < 0)
      return;
    // N * C = N * 64 says nothing about N.
    if (*solution == 0 && !linear->slope.isConstant())
      return;
    // An input's extent must not be defined by one that is still to be found.
    if (symbol.kind != SymbolKind::Unknown && isUnknown(*solution))
      return;
    if (!best ||
        std::tie(symbol.kind, best->age) < std::tie(best->kind, symbol.age)) {
      best = &symbol;
      bestSolution = *solution;
    }
  });
  if (!best)
    return false;
  best->solution = bestSolution;
  return true;
}

bool ShapeSolver::settle(Constraint &constraint) {
  constraint.actual = resolve(constraint.actual);
  constraint.wanted = resolve(constraint.wanted);
  Extent excess = constraint.actual - constraint.wanted;
  Extent::Range range = excess.getRange();
  if (range.max < 0 || (constraint.isEquality && range.min > 0))
    throw ShapeError(constraint.subject + " is " + constraint.actual.str() +
                         ", but must be " +
                         (constraint.isEquality ? "" : "at least ") +
                         constraint.wanted.str(),
                     constraint.location);
  return constraint.isEquality ? excess == 0 || solve(excess) : range.min >= 0;
}

Extent ShapeSolver::equate(const Extent &actual, const Extent &wanted,
                           const Twine &subject) {
  if (actual == wanted)
    return resolve(wanted);
  Constraint constraint = {actual, wanted, true, subject.str(), location};
  if (!settle(constraint))
    open.push_back(constraint);
  Extent resolved = resolve(actual);
  return resolved.isConstant() || isUnknown(wanted) ? resolved
                                                    : resolve(wanted);
}

Shape ShapeSolver::equate(ArrayRef<Extent> actual, ArrayRef<Extent> wanted,
                          const Twine &subject) {
  Shape result = resolve(actual), other = resolve(wanted);
  if (result == other)
    return result;
  // Whole shapes make a clearer message than the one axis that differs.
  auto differ = [](const Extent &lhs, const Extent &rhs) {
    return (lhs - rhs).isConstant() && lhs != rhs;
  };
  if (result.size() != other.size() ||
      !llvm::equal(result, other, std::not_fn(differ)))
    throw ShapeError(subject + " has shape " + toString(result) +
                     ", but must have " + toString(other));
  for (auto [axis, extent] : llvm::enumerate(result))
    extent =
        equate(extent, other[axis], "axis " + Twine(axis) + " of " + subject);
  return result;
}

void ShapeSolver::requireAtLeast(const Extent &actual, const Extent &wanted,
                                 const Twine &subject) {
  if (actual.isAtLeast(wanted))
    return;
  Constraint constraint = {actual, wanted, false, subject.str(), location};
  if (!settle(constraint))
    open.push_back(constraint);
}

/// C / 5 = 3 does not fix C, but together with C = 5 * (C / 5) it does.
bool ShapeSolver::solveThroughQuotients() {
  std::map<Extent, Extent, ExtentOrder> known;
  for (const Constraint &constraint : open)
    if (constraint.isEquality && constraint.wanted.isConstant())
      known.emplace(constraint.actual, constraint.wanted);

  return llvm::any_of(open, [&](const Constraint &constraint) {
    if (!constraint.isEquality)
      return false;
    Extent excess = constraint.actual - constraint.wanted, rest = excess;
    for (const Extent::Term &term : excess.getTerms())
      if (auto found = known.find(Extent({{1, term.factors}}, 0));
          found != known.end())
        rest += (found->second - found->first) * term.coefficient;
    return solve(rest);
  });
}

void ShapeSolver::propagate() {
  size_t before;
  do {
    before = open.size();
    std::vector<Constraint> remaining;
    for (Constraint &constraint : open)
      if (!settle(constraint))
        remaining.push_back(constraint);
    open = std::move(remaining);
  } while (open.size() != before || solveThroughQuotients());
}

void ShapeSolver::finish(mlir::func::FuncOp function) {
  propagate();

  MLIRContext *context = function.getContext();
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([&](TensorType type) {
    return TensorType::get(resolve(type.getShape()), type.getElementType());
  });
  replacer.addReplacement([&](ExtentAttr attr) {
    return ExtentAttr::get(context, resolve(attr.getValue()));
  });
  replacer.addReplacement([&](ExtentsAttr attr) {
    return ExtentsAttr::get(context, resolve(attr.getValue()));
  });
  Operation *module = function->getParentOp();
  replacer.recursivelyReplaceElementsIn(module ? module : function,
                                        /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);

  auto builder = OpBuilder::atBlockBegin(&function.front());
  DenseSet<std::pair<mlir::Attribute, int>> seen;
  for (const Constraint &constraint : open) {
    auto excess =
        ExtentAttr::get(context, constraint.actual - constraint.wanted);
    if (seen.insert({excess, constraint.isEquality}).second)
      CheckOp::create(builder, constraint.location.value_or(function.getLoc()),
                      constraint.subject, constraint.actual, constraint.wanted,
                      !constraint.isEquality);
  }
}
