//===- Source.td - Ops without operands -----------------------------------===//

include "NN/NNBase.td"

def NN_WeightOp : NN_Op<"weight"> {
  let summary = "An array of the weight store, which lies outside the IR";
  let arguments = (ins StrAttr:$name);
  let assemblyFormat = "$name attr-dict `:` type($result)";
}

def NN_ConstantOp : NN_Op<"constant"> {
  let summary = "A small array, listed in row-major order";
  let arguments = (ins DenseF64ArrayAttr:$values);
  let assemblyFormat = "custom<Numbers>($values) attr-dict `:` type($result)";
}

def NN_FillOp : NN_Op<"fill"> {
  let summary = "One number everywhere";
  let arguments = (ins F64Attr:$value);
  let assemblyFormat = "$value attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    double getNumber() { return getValueAttr().getValueAsDouble(); }
  }];
}

def NN_ExtentOp : NN_Op<"extent"> {
  let summary = "The value of an extent everywhere";
  let arguments = (ins NN_ExtentAttr:$value);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def NN_IotaOp : NN_Op<"iota"> {
  let summary = "Each element's coordinate along an axis";
  let arguments = (ins I64Attr:$axis);
  let assemblyFormat = "`axis` $axis attr-dict `:` type($result)";
}

def NN_RandomOp : NN_Op<"random"> {
  let summary = "Uniform numbers of f64 strictly between 0 and 1, new in each run";
  let description = [{
    An element depends only on the run's key, the stream and its position. Ops
    of different streams are independent.
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$stream);
  let assemblyFormat = "`stream` $stream attr-dict `:` type($result)";
}
