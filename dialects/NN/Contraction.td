//===- Contraction.td - Sums of products ----------------------------------===//

include "NN/NNBase.td"

def NN_MatmulOp : NN_Op<"matmul", [NN_Differentiable]> {
  let summary = "(batch..., rows..., K) times (batch..., K, N)";
  let arguments = (ins NN_Tensor:$lhs, NN_Tensor:$rhs);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
}

class NN_Convolution<string mnemonic> : NN_Op<mnemonic, [NN_Differentiable]> {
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

def NN_CorrelateOp : NN_Op<"correlate", [NN_Differentiable]> {
  let summary = "The gradient of a convolution's filter, or of a matrix";
  let description = [{
    `input` is (N, spatial..., C) and `output` is (N, positions..., F). The
    result (window..., C / groups, F) sums, over the batch and the positions,
    the products of `output` with what each tap reads of `input`. Outside the
    input that is 0, whatever the window's `high`.

    With a `box`, the axes (N, positions...) are cut into boxes of that size,
    and a new first axis holds the sum over each, in row-major order.

    With a `tile`, the positions are taken in patches of that size, which the
    box then counts. The result has Winograd's points in place of the window.
  }];
  let arguments = (ins NN_Tensor:$input, NN_Tensor:$output,
                       NN_WindowAttr:$window, I64Attr:$groups,
                       OptionalAttr<NN_ExtentsAttr>:$box,
                       OptionalAttr<DenseI64ArrayAttr>:$tile);
  let assemblyFormat = [{
    $input `,` $output $window `groups` $groups (`box` $box^)? (`tile` $tile^)?
    attr-dict `:` type($input) `,` type($output) `->` type($result)
  }];
  let extraClassDeclaration = [{
    /// The extents of (N, positions...), in patches if there is a tile.
    Shape getRows();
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
    The output is computed in patches of `tile` pixels, with the transforms of
    dlc/NN/Winograd.h. The input has groups * K channels, and the result
    groups * columns. The filter is (groups * panels, points, points, K, width).
  }];
  let arguments = (ins NN_Tensor:$input, NN_Tensor:$filter,
                       NN_WindowAttr:$window, DenseI64ArrayAttr:$tile,
                       I64Attr:$columns);
  let assemblyFormat = [{
    $input `,` $filter $window `tile` $tile `columns` $columns attr-dict
    `:` type($input) `,` type($filter) `->` type($result)
  }];
}
