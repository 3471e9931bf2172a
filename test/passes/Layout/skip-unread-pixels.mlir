// RUN: dlc-opt %s --skip-unread-pixels | FileCheck %s

!whole = !nn.tensor<[1, 7, 8, 4], f32>
!half = !nn.tensor<[1, 4, 4, 4], f32>
!window = !nn.tensor<[3, 3, 4, 4], f32>
!point = !nn.tensor<[1, 1, 4, 4], f32>

// The stride moves up to the first layer that needs all of its input.
// CHECK-LABEL: @residual
// CHECK: %[[WIDE:.*]] = nn.conv %arg0, %arg1 <size = [3, 3], stride = [2, 2],
// CHECK: %[[BRANCH:.*]] = nn.conv %[[WIDE]], %arg2 <size = [1, 1]>
// CHECK: %[[SHORTCUT:.*]] = nn.slice %arg0 {{.*}} by [1, 2, 2, 1]
// CHECK: %[[SUM:.*]] = nn.map add %[[BRANCH]], %[[SHORTCUT]] : <[1, 4, 4, 4], f32>
// CHECK: nn.conv %[[SUM]], %arg2 <size = [1, 1]>
func.func @residual(%x: !whole, %v: !window, %w: !point) -> !half {
  %0 = nn.conv %x, %v <size = [3, 3], low = [1, 1], high = [1, 1]> groups 1 : !whole, !window -> !whole
  %1 = nn.conv %0, %w <size = [1, 1]> groups 1 : !whole, !point -> !whole
  %2 = nn.map add %1, %x : !whole
  %3 = nn.conv %2, %w <size = [1, 1], stride = [2, 2]> groups 1 : !whole, !point -> !half
  return %3 : !half
}

// CHECK-LABEL: @another_reader
// CHECK: nn.map tanh %arg0 : <[1, 7, 8, 4], f32>
// CHECK-COUNT-2: stride = [2, 2]
func.func @another_reader(%x: !whole, %v: !window, %w: !point) -> (!half, !half) {
  %0 = nn.map tanh %x : !whole
  %1 = nn.conv %0, %w <size = [1, 1], stride = [2, 2]> groups 1 : !whole, !point -> !half
  %2 = nn.conv %0, %v <size = [3, 3], stride = [2, 2], low = [1, 1], high = [1, 1]> groups 1 : !whole, !window -> !half
  return %1, %2 : !half, !half
}

// With padding, the window meets the odd pixels.
// CHECK-LABEL: @padded
// CHECK-NEXT: nn.map tanh %arg0 : <[1, 7, 8, 4], f32>
func.func @padded(%x: !whole) -> !nn.tensor<[1, 4, 5, 4], f32> {
  %0 = nn.map tanh %x : !whole
  %1 = nn.pool sum %0 <size = [1, 1], stride = [2, 2], low = [1, 1]> : !whole -> <[1, 4, 5, 4], f32>
  return %1 : !nn.tensor<[1, 4, 5, 4], f32>
}
