//===- Variables.h - The nn values of a graph's variables -----------------===//

#ifndef DLC_PASSES_IMPORT_VARIABLES_H
#define DLC_PASSES_IMPORT_VARIABLES_H

#include "dlc/Import/Node.h"

#include "llvm/ADT/StringSet.h"

namespace dlc {

/// Turns inputs into arguments of a function, and weights into nn.weight ops.
/// Each extent that is not known yet becomes a symbol for the solver.
class VariableBuilder {
public:
  /// Gives `function` an argument for each input, whose type is set later.
  VariableBuilder(sym::GraphOp graph, mlir::func::FuncOp function,
                  nn::ShapeSolver &solver);

  ArrayRef<sym::VariableOp> getInputs() const { return inputs; }

  /// Null if neither the variable nor `expectation` gives a rank.
  Value build(sym::VariableOp variable, Expectation expectation);
  /// Builds an input that stands for any shape with the right row size.
  Value buildFlattened(sym::VariableOp input);

  /// Once every node is converted, gives each weight a fixed shape, taking from
  /// the recorded shapes what that needs. Throws ImportError if it cannot.
  void fixWeightShapes();

private:
  Value buildInput(sym::VariableOp input, int64_t rank, bool isChannelsLast);
  Value buildWeight(sym::VariableOp weight, int64_t rank);
  Extent addAutomaticExtent(StringRef preferredName);
  mlir::BlockArgument getArgument(sym::VariableOp input);
  std::optional<int64_t> getRecordedExtent(sym::VariableOp input, size_t axis);
  void applyRecordedExtents(const Extent &needed);
  [[noreturn]] void refuseUnfixed(nn::WeightOp weight);

  mlir::func::FuncOp function;
  nn::ShapeSolver &solver;
  SmallVector<sym::VariableOp> inputs;
  DenseMap<Operation *, unsigned> argumentIndices;
  SmallVector<nn::WeightOp> weights;
  llvm::StringSet<> extentNames;
  llvm::StringMap<unsigned> timesPreferred;
  /// Weights of another floating-point type are converted to this. Null
  /// if the model mixes such types on purpose.
  Type floatType;
};

} // namespace dlc

#endif // DLC_PASSES_IMPORT_VARIABLES_H
