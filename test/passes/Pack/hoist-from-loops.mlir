// RUN: dlc-opt %s --hoist-from-loops | FileCheck %s
// RUN: dlc-opt %s --run-stages=until=plan | FileCheck %s --check-prefix PLAN

!flag = !nn.tensor<[], i1>
!row = !nn.tensor<[16], f32>

// What depends on the invariant alone leaves; a random number stays.
// CHECK: func.func private @step(%{{.*}}, %[[STATE:.*]]: {{.*}}, %[[ROOT:.*]]: {{.*}}) ->
// CHECK-NOT: sqrt
// CHECK: nn.random
// CHECK: nn.map mul %[[STATE]], %[[ROOT]]
func.func private @step(%on: !flag, %x: !row, %scale: !row) -> (!flag, !row) {
  %root = nn.map sqrt %scale : !row
  %drawn = nn.random stream 0 : <[16], f64>
  %noise = nn.cast %drawn : <[16], f64> -> !row
  %0 = nn.map mul %x, %root : !row
  %1 = nn.map add %0, %noise : !row
  return %on, %1 : !flag, !row
}

// CHECK: func.func @forward
// CHECK: %[[HOISTED:.*]] = nn.map sqrt
// CHECK: nn.loop @step({{.*}}) with(%[[HOISTED]]) count

// The root is needed in every step, so no buffer of a step may take its place.
// PLAN-NOT: func.func private
// PLAN: plan.arena_bytes = 320
// PLAN: plan.loop
// PLAN: plan.launch
// PLAN: plan.continue
func.func @forward(%on: !flag, %x: !row, %scale: !row) -> !row {
  %0:2 = nn.loop @step(%on, %x) with (%scale) count <3>
      : (!flag, !row, !row) -> (!flag, !row)
  return %0#1 : !row
}
