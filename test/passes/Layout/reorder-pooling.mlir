// RUN: dlc-opt %s --reorder-pooling | FileCheck %s

!wide = !nn.tensor<[1, 8, 8, 64], f32>
!narrow = !nn.tensor<[1, 8, 8, 32], f32>
!pooled = !nn.tensor<[1, 4, 4, 32], f32>
!filter = !nn.tensor<[1, 1, 64, 32], f32>

// CHECK-LABEL: @fewer_pixels
// CHECK-NEXT: %[[SUMS:.*]] = nn.pool sum %arg0
// CHECK-NEXT: nn.conv %[[SUMS]], {{.*}} -> <[1, 4, 4, 32], f32>
// CHECK-NEXT: return
func.func @fewer_pixels(%x: !wide, %w: !filter) -> !pooled {
  %0 = nn.conv %x, %w <size = [1, 1]> groups 1 : !wide, !filter -> !narrow
  %1 = nn.pool sum %0 <size = [2, 2], stride = [2, 2]> : !narrow -> !pooled
  return %1 : !pooled
}

// CHECK-LABEL: @fewer_channels
// CHECK-NEXT: %[[LAYER:.*]] = nn.conv %arg0
// CHECK-NEXT: %[[SUMS:.*]] = nn.pool sum %[[LAYER]]
// CHECK: nn.map div %[[SUMS]], {{.*}} : <[1, 8, 8, 32], f32>
// CHECK-NEXT: return
func.func @fewer_channels(%x: !wide, %w: !filter) -> !narrow {
  %0 = nn.pool sum %x <size = [3, 3], low = [1, 1], high = [1, 1]> : !wide -> !wide
  %1 = nn.fill 9.0 : !wide
  %2 = nn.map div %0, %1 : !wide
  %3 = nn.conv %2, %w <size = [1, 1]> groups 1 : !wide, !filter -> !narrow
  return %3 : !narrow
}

// CHECK-LABEL: @not_linear
// CHECK-NEXT: nn.conv %arg0
// CHECK-NEXT: nn.pool max
func.func @not_linear(%x: !wide, %w: !filter) -> !pooled {
  %0 = nn.conv %x, %w <size = [1, 1]> groups 1 : !wide, !filter -> !narrow
  %1 = nn.pool max %0 <size = [2, 2], stride = [2, 2]> : !narrow -> !pooled
  return %1 : !pooled
}

// A divisor for each channel cannot move past the layer that mixes them.
// CHECK-LABEL: @divided_by_channel
// CHECK-NEXT: nn.pool sum %arg0
func.func @divided_by_channel(%x: !wide, %w: !filter, %d: !nn.tensor<[1, 1, 1, 64], f32>) -> !narrow {
  %0 = nn.pool sum %x <size = [3, 3], low = [1, 1], high = [1, 1]> : !wide -> !wide
  %1 = nn.broadcast %d : <[1, 1, 1, 64], f32> -> !wide
  %2 = nn.map div %0, %1 : !wide
  %3 = nn.conv %2, %w <size = [1, 1]> groups 1 : !wide, !filter -> !narrow
  return %3 : !narrow
}
