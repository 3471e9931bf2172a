//===- Plan.td - The plan dialect -----------------------------------------===//

include "NN/NNBase.td"
include "mlir/IR/SymbolInterfaces.td"

def Plan_Dialect : Dialect {
  let name = "plan";
  let cppNamespace = "::dlc::plan";
  let summary = "The schedule: kernels, their buffers, and launches";
  let description = [{
    An entry point takes its inputs and then its outputs as buffers, and
    launches kernels one after another.
  }];
  let dependentDialects = ["::dlc::nn::NNDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Plan_Buffer : TypeDef<Plan_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "tensor in memory";
  let description = "Strides count elements. Dense ones are not printed.";
  let parameters = (ins "::dlc::Shape":$shape, "::mlir::Type":$elementType,
                        "::dlc::Shape":$strides);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static BufferType getDense(nn::TensorType tensor);
    nn::TensorType getTensorType() const;
    /// The bytes that the elements take, without gaps.
    Extent getBytes() const;
  }];
}

class Plan_Op<string mnemonic, list<Trait> traits = []>
    : Op<Plan_Dialect, mnemonic, traits>;

def Plan_KernelOp : Plan_Op<"kernel", [IsolatedFromAbove, SingleBlock, Symbol]> {
  let summary = "A fused region, and how its tensors lie in memory";
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$signature);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict `:` $signature $region";
  let hasRegionVerifier = 1;
}

def Plan_AllocOp : Plan_Op<"alloc"> {
  let summary = "A dense buffer in the arena";
  let description = [{
    It starts at byte `offset`, or at the end of the highest buffer that it
    lies `above` if that is later. Where sizes depend on run-time extents, the
    planner fixes only this order.
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$offset,
                       Variadic<Plan_Buffer>:$above);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = [{
    (`at` $offset^)? (`above` `(` $above^ `:` type($above) `)`)? attr-dict
    `:` type($result)
  }];
  let hasVerifier = 1;
}

def Plan_WeightOp : Plan_Op<"weight", [Pure]> {
  let summary = "The result of @prepare that has this name";
  let arguments = (ins StrAttr:$name);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = "$name attr-dict `:` type($result)";
}

def Plan_ViewOp : Plan_Op<"view", [Pure]> {
  let summary = "The part of a buffer that starts `offset` elements in";
  let arguments = (ins Plan_Buffer:$source, NN_ExtentAttr:$offset);
  let results = (outs Plan_Buffer:$result);
  let assemblyFormat = [{
    $source `at` $offset attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Plan_LaunchOp : Plan_Op<"launch", [
    AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel to its end";
  let description = [{
    An output may be the very buffer of an input that the kernel reads only at
    the element that it is about to write. No others overlap.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<Plan_Buffer>:$inputs,
                       Variadic<Plan_Buffer>:$outputs);
  let assemblyFormat = [{
    $kernel `(` $inputs `)` `into` `(` $outputs `)` attr-dict
    `:` functional-type($inputs, $outputs)
  }];
}

def Plan_CustomOp : Plan_Op<"custom", [AttrSizedOperandSegments]> {
  let summary = "An nn.custom, on dense buffers";
  let arguments = (ins StrAttr:$op_type, StrAttr:$node, DictionaryAttr:$settings,
                       Variadic<Plan_Buffer>:$inputs,
                       Variadic<Plan_Buffer>:$outputs);
  let assemblyFormat = [{
    $op_type `(` $inputs `)` `into` `(` $outputs `)` `for` $node $settings
    attr-dict `:` functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

def Plan_LoopOp : Plan_Op<"loop", [
    AttrSizedOperandSegments, NoRegionArguments, SingleBlock]> {
  let summary = "An nn.loop, on dense buffers";
  let description = [{
    After each step, what its plan.continue names is copied over the states, and
    into that step's part of the stacks.
  }];
  let arguments = (ins NN_ExtentAttr:$count, Variadic<Plan_Buffer>:$states,
                       Variadic<Plan_Buffer>:$stacks);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `(` $states `)` `into` `(` $stacks `)` `count` $count attr-dict `:`
    functional-type($states, $stacks) $region
  }];
  let hasRegionVerifier = 1;
}

def Plan_ContinueOp : Plan_Op<"continue", [HasParent<"LoopOp">, Terminator]> {
  let summary = "The next states and the outputs of a step";
  let arguments = (ins Variadic<Plan_Buffer>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
