//===- Pipeline.cpp - The stages from sym to kernels ----------------------===//

#include "dlc/Passes/Pipeline.h"

#include "dlc/Passes/Passes.h"
#include "dlc/Sym/SymDialect.h"
#include "dlc/Target/Target.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/PassRegistry.h"

using namespace dlc;

namespace {
#define GEN_PASS_REGISTRATION
#include "dlc/Passes/Passes.h.inc"
} // namespace

static constexpr llvm::StringLiteral stageAttr = "dlc.stage";
static constexpr llvm::StringLiteral stageNames[] = {
    "sym",  "nn",   "train", "simplify", "layout",
    "pack", "fuse", "plan",  "kernels"};

namespace {
enum class Machine : uint8_t { Cpu, Gpu };

/// Runs a pass if the module is compiled for one kind of machine.
struct OnlyFor : mlir::PassWrapper<OnlyFor, mlir::OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OnlyFor)
  OnlyFor(Machine machine, std::unique_ptr<mlir::Pass> pass)
      : machine(machine) {
    nested.addPass(std::move(pass));
  }
  StringRef getName() const override {
    return machine == Machine::Gpu ? "OnlyForGpu" : "OnlyForCpu";
  }
  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    if (failed(target) || (target->isGpu() == (machine == Machine::Gpu) &&
                           failed(runPipeline(nested, getOperation()))))
      signalPassFailure();
  }

  Machine machine;
  mlir::OpPassManager nested{ModuleOp::getOperationName()};
};
} // namespace

static void addStage(mlir::OpPassManager &manager, Stage stage) {
  auto addToEntries = [&](std::unique_ptr<mlir::Pass> pass) {
    manager.addNestedPass<mlir::func::FuncOp>(std::move(pass));
  };
  auto addFor = [&](Machine machine, std::unique_ptr<mlir::Pass> pass) {
    manager.addPass(std::make_unique<OnlyFor>(machine, std::move(pass)));
  };
  switch (stage) {
  case Stage::Sym:
    // The network as its file wrote it.
    return;
  case Stage::NN:
    // Framework-neutral ops, every one with its shape.
    return manager.addPass(createInferShapes());
  case Stage::Train:
    // The backward pass and the optimizer are ordinary nn ops.
    manager.addPass(createAutodiff());
    manager.addPass(createAddOptimizer());
    return manager.addPass(createAddInitializer());
  case Stage::Simplify:
    return addToEntries(createSimplify());
  case Stage::Layout:
    // Activations are channels-last, and BatchNorm is part of the filters.
    addToEntries(createPropagateLayout());
    addToEntries(createSimplify());
    addToEntries(createFoldScales());
    addToEntries(createSimplify());
    // With pixels and channels apart, some layers turn out to need less work.
    addToEntries(createSkipUnreadPixels());
    addToEntries(createReorderPooling());
    addToEntries(createMergeSiblings());
    return addToEntries(createSimplify());
  case Stage::Pack:
    // Only ops with kernels remain, and the weights are as those want them.
    addFor(Machine::Gpu, createExpandRecurrences());
    // A product that ends up in @prepare must be known to be the host's.
    addFor(Machine::Gpu, createHoistFromLoops());
    addToEntries(createExpandConvTranspose());
    manager.addPass(createSelectAlgorithms());
    manager.addPass(createSplitSums());
    manager.addPass(createHoistFromLoops());
    addToEntries(createSimplify());
    return manager.addPass(createHoistWeights());
  case Stage::Fuse:
    // Every value outside a fused region exists in memory.
    addToEntries(createInsertCopies());
    addToEntries(createFuse());
    return addFor(Machine::Cpu, createFormBands());
  case Stage::Plan:
    // A list of launches over one arena.
    manager.addPass(createRecompute());
    manager.addPass(createBufferize());
    return addToEntries(createPlanMemory());
  case Stage::Kernels:
    // Loops in scf and vector, which upstream MLIR lowers the rest of the way.
    return manager.addPass(createGenerateKernels());
  }
}

namespace {
/// Notes the stage in the module, so that its text can be resumed.
struct RecordStage
    : mlir::PassWrapper<RecordStage, mlir::OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RecordStage)
  explicit RecordStage(Stage stage) : stage(stage) {}
  StringRef getName() const override { return "RecordStage"; }
  StringRef getArgument() const override { return "record-stage"; }
  void runOnOperation() override {
    getOperation()->setAttr(
        stageAttr, mlir::StringAttr::get(&getContext(), toString(stage)));
  }
  Stage stage;
};

struct RunStages : mlir::PassWrapper<RunStages, mlir::OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RunStages)
  RunStages() = default;
  RunStages(const RunStages &other) : PassWrapper(other) {}

  StringRef getName() const override { return "RunStages"; }
  StringRef getArgument() const override { return "run-stages"; }
  StringRef getDescription() const override {
    return "Runs the stages that the module has not been through";
  }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registerDialects(registry);
  }
  void runOnOperation() override {
    std::optional<Stage> last = parseStage(until);
    if (!last) {
      mlir::emitError(getOperation().getLoc())
          << "'" << until << "' is none of the stages " << listStages();
      return signalPassFailure();
    }
    mlir::OpPassManager manager(ModuleOp::getOperationName());
    addStages(manager, getStage(getOperation()), *last);
    if (failed(runPipeline(manager, getOperation())))
      signalPassFailure();
  }

  Option<std::string> until{*this, "until", llvm::cl::desc("The last stage"),
                            llvm::cl::init("kernels")};
};
} // namespace

std::optional<Stage> dlc::parseStage(StringRef name) {
  const auto *found = llvm::find(stageNames, name);
  if (found == std::end(stageNames))
    return std::nullopt;
  return Stage(found - stageNames);
}

StringRef dlc::toString(Stage stage) { return stageNames[size_t(stage)]; }

std::string dlc::listStages() { return llvm::join(ArrayRef(stageNames), ", "); }

Stage dlc::getStage(ModuleOp module) {
  if (auto name = module->getAttrOfType<mlir::StringAttr>(stageAttr))
    if (std::optional<Stage> stage = parseStage(name))
      return *stage;
  return module.getOps<mlir::func::FuncOp>().empty() ? Stage::Sym : Stage::NN;
}

void dlc::addStages(mlir::OpPassManager &manager, Stage done, Stage last) {
  for (int stage = int(done) + 1; stage <= int(last); ++stage)
    addStage(manager, Stage(stage));
  manager.addPass(std::make_unique<RecordStage>(std::max(done, last)));
}

void dlc::registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<sym::SymDialect, nn::NNDialect, plan::PlanDialect,
                  mlir::arith::ArithDialect, mlir::func::FuncDialect,
                  mlir::gpu::GPUDialect, mlir::LLVM::LLVMDialect,
                  mlir::NVVM::NVVMDialect, mlir::math::MathDialect,
                  mlir::scf::SCFDialect, mlir::vector::VectorDialect>();
}

void dlc::registerPassesAndStages() {
  registerPasses();

  mlir::PassRegistration<RunStages>();
}
