//===- Fuse.cpp - Gathers ops into kernels --------------------------------===//
//
// There are three kinds of op. An anchor, such as a convolution, starts a
// kernel. An elementwise op joins the last kernel that it depends on, as its
// epilogue, if it reads that kernel's values only at its own index; since all
// else that it needs is ready by then, no cycle can form. Views and sources
// are copied into every kernel that reads them.
//
// A kernel of elementwise ops alone is then merged into its only reader, where
// that evaluates each element once.
//
//===----------------------------------------------------------------------===//

#include "ViewDepth.h"
#include "dlc/NN/Region.h"
#include "dlc/Passes/Passes.h"

#include "llvm/ADT/SetVector.h"

namespace dlc {
#define GEN_PASS_DEF_FUSE
#include "dlc/Passes/Passes.h.inc"
} // namespace dlc

using namespace dlc;
using namespace dlc::nn;

/// An epilogue is emitted once for each register of a tile.
static constexpr size_t maxOpsPerKernel = 32;

static bool isElementwise(Operation *op) { return isa<MapOp, CastOp>(op); }

namespace {
/// The kernels, in an order in which they can run. Nothing joins a routine, or
/// an op that is no kernel.
class Grouping {
public:
  explicit Grouping(mlir::Block &body) {
    for (Operation &op : body)
      if (isa<TensorOp>(op) || isScheduled(&op))
        add(&op);
    for (int64_t group = std::ssize(groups) - 1; group >= 0; --group)
      mergeIntoReader(group);
  }

  std::vector<SmallVector<Operation *>> groups;

private:
  static constexpr int64_t none = -1;

  int64_t getGroup(Operation *op) const { return groupOf.lookup_or(op, none); }

  void add(Operation *op) {
    // The last group that the op reads directly, and the last through views.
    int64_t direct = none, indirect = none;
    for (Value operand : op->getOperands()) {
      direct = std::max(direct, getGroup(operand.getDefiningOp()));
      indirect = std::max(indirect, lastViewed.lookup_or(operand, none));
    }
    viewDepth.add(op);
    if (isComputedOnDemand(op) || isa<WeightOp>(op)) {
      lastViewed[op->getResult(0)] = std::max(direct, indirect);
      return;
    }
    if (!isElementwise(op) || direct <= indirect ||
        isScheduled(groups[direct].front()) ||
        isa<RoutineOp>(groups[direct].front()) ||
        groups[direct].size() >= maxOpsPerKernel) {
      direct = std::ssize(groups);
      groups.emplace_back();
      depths.push_back(0);
    }
    groups[direct].push_back(op);
    groupOf[op] = direct;
    for (Value operand : op->getOperands())
      depths[direct] = std::max(depths[direct], viewDepth.get(operand));
  }

  /// The one op outside a group that reads its values, each element once.
  Operation *findOnlyReader(int64_t group) const {
    SmallVector<Operation *> readers;
    for (Operation *op : groups[group])
      for (Operation *user : op->getUsers())
        if (getGroup(user) != group)
          readers.push_back(user);
    if (readers.size() != 1)
      return nullptr;
    Operation *reader = readers.front();
    while (isa<ReshapeOp, TransposeOp, SliceOp, PadOp>(reader) &&
           reader->hasOneUse())
      reader = *reader->user_begin();
    return isElementwise(reader) || isa<ReduceOp>(reader) ? reader : nullptr;
  }

  void mergeIntoReader(int64_t group) {
    if (!llvm::all_of(groups[group], isElementwise))
      return;
    int64_t reader = getGroup(findOnlyReader(group));
    if (reader == none ||
        groups[reader].size() + groups[group].size() > maxOpsPerKernel ||
        depths[reader] + depths[group] > ViewDepth::limit)
      return;
    depths[reader] += depths[group];
    for (Operation *op : groups[group])
      groupOf[op] = reader;
    groups[reader].append(groups[group]);
    groups[group].clear();
  }

  DenseMap<Operation *, int64_t> groupOf;
  DenseMap<Value, int64_t> lastViewed;
  ViewDepth viewDepth;
  /// For each group, at least the depth of its deepest load.
  std::vector<int64_t> depths;
};

/// A kernel's ops in program order, and the values that cross its border.
struct Kernel {
  Kernel(ArrayRef<Operation *> group);

  SmallVector<Operation *> ops;
  llvm::SetVector<Value> inputs;
  Location location;
};
} // namespace

Kernel::Kernel(ArrayRef<Operation *> group) : location(group[0]->getLoc()) {
  llvm::SetVector<Operation *> all(group.begin(), group.end());
  for (size_t next = 0; next < all.size(); ++next)
    for (Value operand : all[next]->getOperands())
      if (isComputedOnDemand(operand.getDefiningOp()))
        all.insert(operand.getDefiningOp());
  ops.assign(all.begin(), all.end());
  llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));

  SmallVector<Location> nodes;
  for (Operation *op : ops) {
    if (!isComputedOnDemand(op))
      nodes.push_back(op->getLoc());
    for (Value operand : op->getOperands())
      if (!all.contains(operand.getDefiningOp()))
        inputs.insert(operand);
  }
  location = mlir::FusedLoc::get(location.getContext(), nodes);
}

/// Builds the nn.fused op, and records which values its results stand for.
static void outline(OpBuilder &builder, const Kernel &kernel,
                    const DenseSet<Value> &inMemory, mlir::IRMapping &outer) {
  SmallVector<Value> results;
  for (Operation *op : kernel.ops)
    if (inMemory.contains(op->getResult(0)))
      results.push_back(op->getResult(0));
  if (results.empty())
    return;
  auto lookUpIn = [](const mlir::IRMapping &mapping, ArrayRef<Value> values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  auto fused =
      FusedOp::create(builder, kernel.location, ValueRange(results).getTypes(),
                      lookUpIn(outer, kernel.inputs.getArrayRef()));
  outer.map(results, fused.getResults());

  OpBuilder::InsertionGuard guard(builder);
  mlir::Block *body = builder.createBlock(&fused.getRegion());
  mlir::IRMapping inner;
  for (Value input : kernel.inputs)
    inner.map(input,
              body->addArgument(input.getType(), builder.getUnknownLoc()));
  for (Operation *op : kernel.ops)
    builder.clone(*op, inner);
  YieldOp::create(builder, builder.getUnknownLoc(), lookUpIn(inner, results));
}

namespace {
struct Fuse : dlc::impl::FuseBase<Fuse> {
  void runOnOperation() override {
    mlir::Block &body = getOperation().front();
    Operation *terminator = body.getTerminator();
    SmallVector<Operation *> replaced;
    for (Operation &op : body)
      if ((isa<TensorOp>(op) && !isa<WeightOp>(op)) || isScheduled(&op))
        replaced.push_back(&op);

    std::vector<Kernel> kernels;
    DenseSet<Value> inMemory(llvm::from_range, terminator->getOperands());
    for (ArrayRef<Operation *> group : Grouping(body).groups)
      if (!group.empty())
        inMemory.insert_range(kernels.emplace_back(group).inputs);

    OpBuilder builder(terminator);
    mlir::IRMapping mapping;
    for (const Kernel &kernel : kernels) {
      if (isScheduled(kernel.ops.back()))
        builder.clone(*kernel.ops.back(), mapping);
      else
        outline(builder, kernel, inMemory, mapping);
    }
    builder.clone(*terminator, mapping);
    terminator->erase();
    for (Operation *op : llvm::reverse(replaced))
      op->erase();
  }
};
} // namespace
