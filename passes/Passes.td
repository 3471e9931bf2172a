//===- Passes.td - Every pass, in the order of the pipeline ---------------===//

include "mlir/Pass/PassBase.td"

def InferShapes : Pass<"infer-shapes", "::mlir::ModuleOp"> {
  let summary = "Turns sym into nn, solving for the shapes on the way";
  let dependentDialects = ["::dlc::nn::NNDialect", "::mlir::func::FuncDialect"];
}

def Autodiff : Pass<"autodiff", "::mlir::ModuleOp"> {
  let summary = "Appends the backward pass to each function that asks for one";
}

def AddOptimizer : Pass<"add-optimizer", "::mlir::ModuleOp"> {
  let summary = "Builds @update and @step from @gradients";
}

def AddInitializer : Pass<"add-initializer", "::mlir::ModuleOp"> {
  let summary = "Builds @initialize for the weights that no file supplies";
}

def Simplify : Pass<"simplify", "::mlir::func::FuncOp"> {
  let summary = "Folds small constants, merges views and drops dead ops";
}

def PropagateLayout : Pass<"propagate-layout", "::mlir::func::FuncOp"> {
  let summary = "Moves transposes downstream until they cancel";
}

def FoldScales : Pass<"fold-scales", "::mlir::func::FuncOp"> {
  let summary = "Folds per-channel scales and shifts into filters and biases";
}

def SkipUnreadPixels : Pass<"skip-unread-pixels", "::mlir::func::FuncOp"> {
  let summary = "Moves strides up to the layers whose results they skip";
}

def ReorderPooling : Pass<"reorder-pooling", "::mlir::func::FuncOp"> {
  let summary = "Puts averages and pointwise layers in their cheaper order";
}

def MergeSiblings : Pass<"merge-siblings", "::mlir::func::FuncOp"> {
  let summary = "Turns layers that have one input into one wider layer";
}

def ExpandConvTranspose
    : Pass<"expand-conv-transpose", "::mlir::func::FuncOp"> {
  let summary = "Turns transposed convolutions into plain ones";
}

def ExpandRecurrences : Pass<"expand-recurrences", "::mlir::ModuleOp"> {
  let summary = "Turns recurrent layers into loops of a product and a cell";
}

def SelectAlgorithms : Pass<"select-algorithms", "::mlir::ModuleOp"> {
  let summary = "Chooses how to compute each product, and packs its filter";
}

def SplitSums : Pass<"split-sums", "::mlir::ModuleOp"> {
  let summary = "Cuts long sums into parts that threads can share out";
}

def HoistFromLoops : Pass<"hoist-from-loops", "::mlir::ModuleOp"> {
  let summary = "Moves what no step changes in front of its loop";
}

def HoistWeights : Pass<"hoist-weights", "::mlir::ModuleOp"> {
  let summary = "Moves all work on weights alone into @prepare";
}

def InsertCopies : Pass<"insert-copies", "::mlir::func::FuncOp"> {
  let summary = "Gives memory of their own to the values that need it";
}

def Fuse : Pass<"fuse", "::mlir::func::FuncOp"> {
  let summary = "Gathers ops into kernels";
}

def FormBands : Pass<"form-bands", "::mlir::ModuleOp"> {
  let summary = "Chains kernels that can take turns on bands of rows";
}

def Recompute : Pass<"recompute", "::mlir::ModuleOp"> {
  let summary = "Runs kernels again rather than keep their results, to fit a budget";
}

def Bufferize : Pass<"bufferize", "::mlir::ModuleOp"> {
  let summary = "Turns tensors into buffers, and fused regions into launches";
  let dependentDialects = ["::dlc::plan::PlanDialect"];
}

def PlanMemory : Pass<"plan-memory", "::mlir::func::FuncOp"> {
  let summary = "Places the buffers in one arena";
}

def GenerateKernels : Pass<"generate-kernels", "::mlir::ModuleOp"> {
  let summary = "Turns each kernel into vectorised loops";
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}
