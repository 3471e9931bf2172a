// RUN: dlc-opt %s --run-stages --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// CHECK: func.func @map_0({{.*}}plan.algorithm = "elementwise"
// CHECK: arith.negf {{.*}} : vector<8xf32>
// CHECK: plan.launch @map_0
module attributes {dlc.cpu = "x86-64-v3"} {
  func.func @forward(%x: !nn.tensor<[N], f32>) -> !nn.tensor<[N], f32> {
    %0 = nn.map neg %x : <[N], f32>
    return %0 : !nn.tensor<[N], f32>
  }
}

// -----

func.func @forward(%x: !nn.tensor<[4], f64>) -> !nn.tensor<[4], f64> {
  // CHECK: llvm.call @exp(
  %0 = nn.map exp %x : <[4], f64>
  return %0 : !nn.tensor<[4], f64>
}
