//===- Contraction.td - Sums of products ----------------------------------===//

include "NN/NNBase.td"

def NN_MatmulOp : NN_Op<"matmul"> {
  let summary = "(batch..., rows..., K) times (batch..., K, N)";
  let arguments = (ins NN_Tensor:$lhs, NN_Tensor:$rhs);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
}

class NN_Convolution<string mnemonic> : NN_Op<mnemonic> {
  let arguments = (ins NN_Tensor:$input, NN_Tensor:$filter,
                       NN_WindowAttr:$window, I64Attr:$groups);
  let assemblyFormat = [{
    $input `,` $filter $window `groups` $groups attr-dict
    `:` type($input) `,` type($filter) `->` type($result)
  }];
}

def NN_ConvOp : NN_Convolution<"conv"> {
  let summary = "(N, spatial..., C) with a filter (window..., C / groups, F)";
  let description = [{
    Output position o reads input position o * stride + tap * dilation - low.
  }];
}

def NN_ConvTransposeOp : NN_Convolution<"conv_transpose"> {
  let summary = "Like nn.conv, with the roles of the positions exchanged";
  let description = [{
    Input position i adds to output position i * stride + tap * dilation - low.
    The padding crops the output; a negative `high` extends it.
  }];
}

def NN_ContractOp : NN_Op<"contract"> {
  let summary = "A convolution or matrix product with a packed filter";
  let description = [{
    The form in which both reach the kernel generator. The input is
    (batch..., rows..., groups * K), and the window has an axis for each axis
    of rows. The filter is
    (batch..., groups, panels, blocks, window..., depth, width): each group's
    columns are cut into panels of `width`, and K into blocks of `depth`, with
    zeros to fill the last of each.
    The result is (batch..., rows..., groups * columns).

    Operands of bf16 give f32. Their filter ends in (depth / 2, width * 2): each
    column has the weights of two neighbouring channels side by side.

    `on_tiles` is for a matrix unit, and has blocks of 32 channels. It may take
    an input of f32 and a filter in two pieces of bf16, whose sum counts.
  }];
  let arguments = (ins NN_Tensor:$input, NN_Tensor:$filter,
                       Optional<NN_Tensor>:$residue, NN_WindowAttr:$window,
                       NN_ExtentAttr:$columns, UnitAttr:$on_tiles);
  let assemblyFormat = [{
    (`on_tiles` $on_tiles^)? $input `,` $filter (`+` $residue^)? $window
    `columns` $columns attr-dict
    `:` type($input) `,` type($filter) (`+` type($residue)^)? `->` type($result)
  }];
  let extraClassDeclaration = [{
    int64_t getPack() {
      return getFilter().getType().getElementType().isBF16() ? 2 : 1;
    }
    int64_t getBatchRank() {
      return getInput().getType().getRank() - int64_t(getWindow().size()) - 1;
    }
  }];
}

def NN_WinogradOp : NN_Op<"winograd"> {
  let summary = "A 2-D convolution of stride 1 with a transformed filter";
  let description = [{
    The output is computed in patches of `tile` pixels. The filter is
    (panels, points, points, C, width); dlc/NN/Winograd.h has the transforms.
  }];
  let arguments = (ins NN_Tensor:$input, NN_Tensor:$filter,
                       NN_WindowAttr:$window, DenseI64ArrayAttr:$tile,
                       I64Attr:$columns);
  let assemblyFormat = [{
    $input `,` $filter $window `tile` $tile `columns` $columns attr-dict
    `:` type($input) `,` type($filter) `->` type($result)
  }];
}
