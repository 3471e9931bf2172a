//===- Structure.cpp - Ops that hold or guard other ops -------------------===//

#include "dlc/NN/Region.h"

using namespace dlc;
using namespace dlc::nn;

bool nn::isAnchor(Operation *op) {
  return isa<ContractOp, WinogradOp, ConvOp, ConvTransposeOp, MatmulOp,
             CorrelateOp, PoolOp, FindTapsOp, UnpoolOp, ScatterOp, RecurrenceOp,
             ReduceOp, SoftmaxOp, NormalizeOp, RoutineOp>(op);
}

bool nn::isComputedOnDemand(Operation *op) {
  return llvm::isa_and_present<ViewOp, PadOp, GatherOp, FillOp, IotaOp,
                               ExtentOp, ConstantOp, RandomOp>(op);
}

bool nn::isScheduled(Operation *op) {
  return isa<ConcatOp, LoopOp, CustomOp>(op);
}

bool nn::needsDenseMemory(Operation *op) {
  return llvm::isa_and_present<RoutineOp, LoopOp, CustomOp>(op);
}

Operation *nn::findAnchor(mlir::Block &body) {
  auto found = llvm::find_if(body, [](Operation &op) { return isAnchor(&op); });
  return found == body.end() ? nullptr : &*found;
}

std::optional<int64_t> nn::getBandAxis(mlir::Block &body) {
  return cast<YieldOp>(body.getTerminator()).getBandAxis();
}

Value nn::getBandedInput(FusedOp stage) {
  Operation *anchor = findAnchor(*stage.getBody());
  // Whole patches would read rows beyond the band.
  if (!anchor || isa<WinogradOp>(anchor))
    return {};
  auto argument = dyn_cast<mlir::BlockArgument>(anchor->getOperand(0));
  return argument && argument.hasOneUse()
             ? stage.getInputs()[argument.getArgNumber()]
             : Value();
}

std::optional<WindowAxis> nn::getBandWindow(FusedOp stage, int64_t axis) {
  int64_t rank = rankOf(stage.getResult(0));
  if (axis < 1 || axis + 1 >= rank || getBandAxis(*stage.getBody()))
    return std::nullopt;
  Operation *anchor = findAnchor(*stage.getBody());
  if (!anchor)
    return WindowAxis();
  using Result = std::optional<WindowAxis>;
  return llvm::TypeSwitch<Operation *, Result>(anchor)
      .Case([&](ContractOp op) -> Result {
        int64_t index = axis - op.getBatchRank();
        if (index < 0 ||
            op.getWindow().take_front(index) != ArrayRef(Window(index)))
          return std::nullopt;
        return op.getWindow()[index];
      })
      .Case<ConvOp, PoolOp, WinogradOp>([&](auto op) {
        return axis == 1 && rank > 3 ? Result(op.getWindow().front())
                                     : Result();
      })
      .Case<SoftmaxOp, NormalizeOp>([&](auto op) {
        return !op.getAxes().empty() && op.getAxes().front() > axis
                   ? Result(WindowAxis())
                   : Result();
      })
      .Default(Result());
}

static bool canShareLoops(Operation *first, Operation *second) {
  auto lhs = dyn_cast<ReduceOp>(first), rhs = dyn_cast<ReduceOp>(second);
  return lhs && rhs && lhs.getInput().getType() == rhs.getInput().getType() &&
         lhs.getProperties() == rhs.getProperties();
}

static LogicalResult verifyStages(mlir::Block &body, int64_t axis) {
  Operation *previous = nullptr;
  for (Operation &op : body.without_terminator()) {
    auto stage = dyn_cast<FusedOp>(op);
    if (!stage || !getBandWindow(stage, axis))
      return op.emitOpError("cannot be computed in bands along axis ") << axis;
    if (previous && (!previous->hasOneUse() ||
                     !llvm::equal(previous->getResults(),
                                  ValueRange(getBandedInput(stage)))))
      return op.emitOpError("must be the only reader of the stage before it");
    previous = &op;
  }
  if (!previous ||
      !llvm::equal(previous->getResults(), body.back().getOperands()))
    return body.back().emitOpError("must yield the results of the last stage");
  return success();
}

LogicalResult nn::verifyKernelBody(Operation *owner, mlir::Block &body,
                                   mlir::TypeRange inputs,
                                   mlir::TypeRange results) {
  if (!llvm::equal(body.getArgumentTypes(), inputs))
    return owner->emitOpError("has a body whose arguments are not its inputs");
  auto yield = body.empty() ? YieldOp() : dyn_cast<YieldOp>(body.back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), results))
    return owner->emitOpError("has a body that does not yield its results");
  if (results.empty() ||
      !llvm::all_equal(llvm::map_range(yield.getValues(), shapeOf)))
    return owner->emitOpError("must have results of one shape");
  if (std::optional<int64_t> axis = getBandAxis(body))
    return verifyStages(body, *axis);
  Operation *anchor = findAnchor(body);
  for (Operation &op : body)
    if (isAnchor(&op) && &op != anchor && !canShareLoops(anchor, &op))
      return owner->emitOpError("holds two ops that each need a loop nest");
  if (llvm::isa_and_present<ScatterOp>(anchor) &&
      (!isa<mlir::BlockArgument>(anchor->getOperand(0)) ||
       !llvm::equal(yield.getValues(), anchor->getResults())))
    return owner->emitOpError(
        "must scatter into an input, and yield just that");
  if (llvm::isa_and_present<RoutineOp>(anchor) &&
      body.getOperations().size() > 2)
    return owner->emitOpError("holds other ops beside a routine");
  for (Operation &op : body.without_terminator())
    if (!isa<TensorOp>(op) || isa<WeightOp, ConcatOp>(op))
      return op.emitOpError("cannot be part of a kernel");
  return success();
}

LogicalResult FusedOp::verifyRegions() {
  return verifyKernelBody(*this, *getBody(), getOperandTypes(),
                          getResultTypes());
}
