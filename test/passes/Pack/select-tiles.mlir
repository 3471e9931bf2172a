// RUN: dlc-opt %s --select-algorithms --split-input-file | FileCheck %s

// A wide product splits its filter in two. One row gains nothing, and a product
// of weights may have to run on the compiler's machine.
// CHECK: nn.contract on_tiles %arg0, %{{.*}} + %{{.*}} : <[64, 256], f32>, <[1, 8, 8, 1, 16, 64], bf16> +
// CHECK: nn.contract %arg1
// CHECK: nn.contract %
module attributes {dlc.cpu = "x86-64-v4+amx"} {
  func.func @forward(%x: !nn.tensor<[64, 256], f32>, %row: !nn.tensor<[1, 256], f32>) {
    %w = nn.weight "w" : <[256, 256], f32>
    %0 = nn.matmul %x, %w : <[64, 256], f32>, <[256, 256], f32> -> <[64, 256], f32>
    %1 = nn.matmul %row, %w : <[1, 256], f32>, <[256, 256], f32> -> <[1, 256], f32>
    %2 = nn.matmul %w, %w : <[256, 256], f32>, <[256, 256], f32> -> <[256, 256], f32>
    return
  }
}

// -----

// CHECK-LABEL: dlc.precision = "highest"
// CHECK-NOT: on_tiles
module attributes {dlc.cpu = "sapphirerapids", dlc.precision = "highest"} {
  func.func @forward(%x: !nn.tensor<[64, 256], f32>) {
    %w = nn.weight "w" : <[256, 256], f32>
    %0 = nn.matmul %x, %w : <[64, 256], f32>, <[256, 256], f32> -> <[64, 256], f32>
    return
  }
}
