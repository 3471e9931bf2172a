//===- Cuts.cpp - Finding where a model starts to go wrong ----------------===//

#include "Cuts.h"

#include "dlc/NN/NNDialect.h"
#include "dlc/NN/Signature.h"

#include "mlir/IR/IRMapping.h"

using namespace dlc;
using mlir::func::FuncOp;

/// The ops of `block` that compute `values`.
static DenseSet<Operation *> findProducers(mlir::Block &block,
                                           ArrayRef<Value> values) {
  DenseSet<Operation *> producers;
  SmallVector<Value> pending(values);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op && op->getBlock() == &block && producers.insert(op).second)
      op->walk([&](Operation *nested) {
        llvm::append_range(pending, nested->getOperands());
      });
  }
  return producers;
}

/// Whether the value leaves the node that computes it. In text that names no
/// nodes, each op is one.
static bool isNodeResult(Value value) {
  StringRef node = nn::getNodeName(value.getLoc());
  return node.empty() || llvm::any_of(value.getUsers(), [&](Operation *user) {
           return nn::getNodeName(user->getLoc()) != node;
         });
}

SmallVector<Value> dlc::findNodeResultsBefore(Value value) {
  mlir::Block &block = *value.getParentBlock();
  DenseSet<Operation *> producers = findProducers(block, value);
  producers.erase(value.getDefiningOp());

  // A weight, however it is viewed, is not worth a compilation of its own.
  DenseSet<Value> weights;
  SmallVector<Value> results;
  for (Operation &op : block) {
    if (isa<nn::WeightOp>(op) ||
        (isa<nn::ViewOp, nn::CastOp>(op) && weights.contains(op.getOperand(0))))
      weights.insert(op.getResult(0));
    else if (producers.contains(&op))
      llvm::copy_if(op.getResults(), std::back_inserter(results), isNodeResult);
  }
  return results;
}

mlir::OwningOpRef<ModuleOp> dlc::cutAt(FuncOp entry, ArrayRef<Value> results) {
  mlir::IRMapping mapping;
  mlir::OwningOpRef<ModuleOp> module =
      cast<ModuleOp>(entry->getParentOp()->clone(mapping));
  auto cut = module->lookupSymbol<FuncOp>(entry.getName());
  SmallVector<Value> copies = llvm::map_to_vector(
      results, [&](Value result) { return mapping.lookup(result); });
  cut.front().getTerminator()->setOperands(copies);

  OpBuilder builder(cut);
  cut.setFunctionType(builder.getFunctionType(cut.getArgumentTypes(),
                                              ValueRange(copies).getTypes()));
  SmallVector<mlir::DictionaryAttr> names;
  while (names.size() < copies.size())
    names.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
        nn::nameAttr, builder.getStringAttr("cut" + Twine(names.size())))));
  cut.setAllResultAttrs(names);

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(cut.front())))
    if (op.getNumResults() != 0 && op.use_empty())
      op.erase();
  return module;
}

FailureOr<Value> dlc::bisect(Value differing,
                             function_ref<FailureOr<bool>(Value)> differs) {
  SmallVector<Value> suspects = findNodeResultsBefore(differing);
  while (!suspects.empty()) {
    Value middle = suspects[suspects.size() / 2];
    FailureOr<bool> isDiffering = differs(middle);
    if (failed(isDiffering))
      return failure();
    if (*isDiffering)
      differing = middle;
    DenseSet<Operation *> before =
        findProducers(*middle.getParentBlock(), middle);
    before.erase(middle.getDefiningOp());
    llvm::erase_if(suspects, [&](Value suspect) {
      return suspect == middle ||
             before.contains(suspect.getDefiningOp()) != *isDiffering;
    });
  }
  return differing;
}
