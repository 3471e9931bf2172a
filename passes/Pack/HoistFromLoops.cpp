//===- HoistFromLoops.cpp - Work that every step would repeat -------------===//
//
// What does not depend on a loop's states is computed in front of it, and
// passed in as an invariant. That takes the packing of filters out of the body,
// to where hoist-weights finds it.
//
//===----------------------------------------------------------------------===//

#include "../Invariance.h"
#include "dlc/NN/Region.h"
#include "dlc/Passes/Passes.h"

namespace dlc {
#define GEN_PASS_DEF_HOISTFROMLOOPS
#include "dlc/Passes/Passes.h.inc"
} // namespace dlc

using namespace dlc;
using namespace dlc::nn;
using mlir::func::FuncOp;

static void hoistFrom(LoopOp loop) {
  FuncOp function = getBody(loop);
  mlir::Block &body = function.front();
  Invariance::Split split = Invariance(loop).split(body);

  OpBuilder builder(loop);
  mlir::IRMapping outer;
  outer.map(body.getArguments(), loop.getOperands());
  for (Operation &op : body)
    if (split.hoisted.contains(&op))
      builder.clone(op, outer);
  for (Value value : split.stored) {
    loop.getInvariantsMutable().append(outer.lookup(value));
    value.replaceAllUsesWith(body.addArgument(value.getType(), value.getLoc()));
  }
  split.eraseAllButKept(body);

  unsigned numStates = loop.getStates().size();
  for (unsigned index = body.getNumArguments(); index-- > numStates;) {
    if (body.getArgument(index).use_empty()) {
      body.eraseArgument(index);
      loop.getInvariantsMutable().erase(index - numStates);
    }
  }
  function.setType(builder.getFunctionType(body.getArgumentTypes(),
                                           function.getResultTypes()));
}

namespace {
struct HoistFromLoops : dlc::impl::HoistFromLoopsBase<HoistFromLoops> {
  // A body comes before its caller, so work moves out of a whole nest.
  void runOnOperation() override { getOperation().walk(hoistFrom); }
};
} // namespace
