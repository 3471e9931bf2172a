//===- ShapeSolver.h - Equations over extents -----------------------------===//
//
// Shape rules post equalities and inequalities here. An equality with exactly
// one solution defines a symbol, so knowledge flows backwards as well as
// forwards. Whatever can be neither proved nor refuted becomes a run-time
// check. A solver that has been given no symbols is a verifier.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_NN_SHAPESOLVER_H
#define DLC_NN_SHAPESOLVER_H

#include "dlc/NN/NNDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

#include <stdexcept>

namespace dlc::nn {

/// A contradiction among shapes, in the user's terms.
///
/// dlc departs from LLVM's ban on exceptions here, so that shape rules and
/// converters can be read without error plumbing. It is caught by whoever
/// started the rule, and never passes through MLIR's frames.
class ShapeError : public std::runtime_error {
public:
  explicit ShapeError(const Twine &message,
                      std::optional<Location> location = std::nullopt)
      : std::runtime_error(message.str()), location(location) {}

  /// The node to blame, if it is not the one being converted.
  std::optional<Location> location;
};

inline void require(bool condition, const Twine &message) {
  if (!condition)
    throw ShapeError(message);
}

class ShapeSolver {
public:
  /// When two symbols are equal, the one whose kind comes first here is
  /// replaced; within a kind, the one that was added last.
  enum class SymbolKind : uint8_t {
    /// Of a weight or a state: it must be solved before the end.
    Unknown,
    /// Of an input, named by dlc.
    Automatic,
    /// Of an input, named by the user.
    Named
  };

  /// Adding a name again gives the same symbol.
  Extent addSymbol(StringRef name, SymbolKind kind);
  /// A new symbol of kind Unknown.
  Extent addUnknown();

  /// The node that later constraints belong to.
  void setLocation(Location node) { location = node; }

  /// `subject` names `actual`, as in "<subject> is 3, but must be 4". Returns
  /// the simpler of the two.
  Extent equate(const Extent &actual, const Extent &wanted,
                const Twine &subject);
  Shape equate(ArrayRef<Extent> actual, ArrayRef<Extent> wanted,
               const Twine &subject);
  void requireAtLeast(const Extent &actual, const Extent &wanted,
                      const Twine &subject);

  /// Substitutes everything that has been solved so far.
  Extent resolve(const Extent &extent) const;
  Shape resolve(ArrayRef<Extent> shape) const;
  /// Whether the extent, resolved, still holds a symbol of kind Unknown.
  bool isUnknown(const Extent &extent) const;

  /// Tries the open constraints again, until nothing more follows.
  void propagate();

  /// Propagates, substitutes the solutions throughout the module, and starts
  /// the function with an nn.check for each open constraint.
  void finish(mlir::func::FuncOp function);

private:
  struct Symbol {
    SymbolKind kind;
    size_t age;
    std::optional<Extent> solution;
  };
  struct Constraint {
    Extent actual, wanted;
    bool isEquality;
    std::string subject;
    std::optional<Location> location;
  };

  /// Returns whether the constraint is done with.
  bool settle(Constraint &constraint);
  bool solve(const Extent &zero);
  bool solveThroughQuotients();

  llvm::StringMap<Symbol> symbols;
  std::vector<Constraint> open;
  std::optional<Location> location;
};

} // namespace dlc::nn

#endif // DLC_NN_SHAPESOLVER_H
