//===- SymOps.td - The network as its file wrote it -----------------------===//

#ifndef DLC_SYM_OPS_TD
#define DLC_SYM_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Sym_Dialect : Dialect {
  let name = "sym";
  let cppNamespace = "::dlc::sym";
  let summary = "The network as its file wrote it";
  let description = [{
    Variables, and one generic op for every operator. Nothing here knows what
    an operator means or what shape its result has: `infer-shapes` finds that
    out as it converts the graph to `nn`.
  }];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Sym_Tensor : TypeDef<Sym_Dialect, "Tensor"> {
  let mnemonic = "tensor";
  let summary = "a tensor whose shape and element type are not inferred yet";
}

def Sym_Role : I32Enum<"Role", "what supplies a variable", [
    I32EnumCase<"Input", 0, "input">,
    I32EnumCase<"Weight", 1, "weight">]> {
  let cppNamespace = "::dlc::sym";
}
def Sym_RoleAttr : EnumAttr<Sym_Dialect, Sym_Role, "role">;

class Sym_Op<string mnemonic, list<Trait> traits = []>
    : Op<Sym_Dialect, mnemonic, traits>;

/// An op of a graph, whose results are printed with its name.
class Sym_NamedOp<string mnemonic, list<Trait> traits> : Sym_Op<mnemonic, [
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>] #
    traits> {
  let hasVerifier = 1;
}

def Sym_GraphOp : Sym_Op<"graph", [
    IsolatedFromAbove, NoRegionArguments, SingleBlock]> {
  let summary = "A network";
  let description = [{
    `framework` says whose operators the nodes name. The inputs stand in the
    order in which the compiled model takes them.

    ```mlir
    sym.graph "mxnet" {
      %data = sym.variable input "data"
      %w = sym.variable weight "fc_weight" shape [10, 784] type f32
      %fc = sym.node "FullyConnected"(%data, %w)
          {no_bias = "True", num_hidden = "10"} loc("fc")
      sym.outputs %fc as ["fc_output"]
    }
    ```
  }];
  let arguments = (ins StrAttr:$framework);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$framework attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def Sym_VariableOp : Sym_NamedOp<"variable", [HasParent<"GraphOp">]> {
  let summary = "An input or a weight";
  let description = [{
    `shape` and `type` are binding. An extent is a number, `?` for one that
    inference must find, or, for an input, the name of a run-time extent.

    `recorded` is the shape that an input had in training, with 0 where it is
    not known. It supplies only the rank, and extents that the shapes of
    weights depend on.

    ```mlir
    %image = sym.variable input "image" shape [N, 3, ?, 224] type f32
    %data = sym.variable input "data" recorded [100, 1, 28, 28]
    ```
  }];
  let arguments = (ins
    Sym_RoleAttr:$role,
    StrAttr:$name,
    OptionalAttr<ArrayAttr>:$shape,
    OptionalAttr<DenseI64ArrayAttr>:$recordedShape,
    OptionalAttr<TypeAttr>:$elementType);
  let results = (outs Sym_Tensor:$result);
  let assemblyFormat = [{
    `` $role $name (`shape` custom<Extents>($shape)^)?
    (`recorded` $recordedShape^)? (`type` $elementType^)? attr-dict
  }];
  let extraClassDeclaration = [{
    bool isInput() { return getRole() == Role::Input; }
  }];
}

def Sym_NodeOp : Sym_NamedOp<"node", [
    ParentOneOf<["GraphOp", "NodeOp"]>, IsolatedFromAbove]> {
  let summary = "One use of an operator";
  let description = [{
    The settings are the node's attributes, as strings. The node's name is the
    op's location, which every op made from it inherits. The number of results
    is written where it is not 1. A loop's or a branch's subgraphs are regions,
    with an argument for each of their variables.

    ```mlir
    %halves:2 = sym.node "split"(%x) -> 2 {num_outputs = "2"} loc("halves")
    ```
  }];
  let arguments = (ins
    StrAttr:$operatorName,
    Variadic<Sym_Tensor>:$inputs,
    OptionalAttr<DictionaryAttr>:$settings);
  let results = (outs Variadic<Sym_Tensor>:$outputs);
  let regions = (region VariadicRegion<SizedRegion<1>>:$subgraphs);
  let assemblyFormat = [{
    $operatorName `(` $inputs `)` `` custom<ResultCount>(type($outputs))
    `` custom<Settings>($settings) (`subgraphs` $subgraphs^)?
    attr-dict-with-keyword
  }];
}

def Sym_OutputsOp : Sym_Op<"outputs", [
    ParentOneOf<["GraphOp", "NodeOp"]>, Terminator]> {
  let summary = "The network's results, and their names";
  let arguments = (ins Variadic<Sym_Tensor>:$values, StrArrayAttr:$names);
  let assemblyFormat = "$values `as` $names attr-dict";
  let hasVerifier = 1;
}

#endif // DLC_SYM_OPS_TD
