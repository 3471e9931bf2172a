/* Scales each row by its median size, which a Custom operator finds.
 *
 *   dlc median-symbol.json --custom 'median=(N, C) -> (N, 1)' -o median.so
 *   cc scale.c ./median.so -o scale
 *   ./scale
 */

#include "median.h"

#include <stdio.h>

/* The smallest element that at least half of the row does not exceed. */
static float findMedian(const float *row, int64_t count) {
  float best = 0;
  int64_t fewest = count + 1;
  for (int64_t i = 0; i < count; ++i) {
    int64_t notAbove = 0;
    for (int64_t j = 0; j < count; ++j)
      notAbove += row[j] <= row[i];
    if (2 * notAbove >= count && notAbove < fewest) {
      best = row[i];
      fewest = notAbove;
    }
  }
  return best;
}

/* The library has checked the shapes against those that --custom declared. */
static dlc_status median(void *userData, const dlc_node_info *node,
                         const dlc_tensor *inputs, const dlc_tensor *outputs,
                         dlc_error *error) {
  const float *rows = inputs[0].data;
  float *medians = outputs[0].data;
  int64_t width = inputs[0].shape[1];
  for (int64_t row = 0; row < inputs[0].shape[0]; ++row)
    medians[row] = findMedian(rows + row * width, width);
  return DLC_OK;
}

int main(void) {
  float rows[2][3] = {{2, -8, 4}, {30, 10, -5}}, scaled[2][3] = {{0}};
  const dlc_tensor input = {rows, DLC_FLOAT32, 2, {2, 3}};
  const dlc_tensor output = {scaled, DLC_FLOAT32, 2, {2, 3}};

  const dlc_library *model = median_model();
  dlc_weights *weights = NULL;
  dlc_context *context = NULL;
  dlc_error error;
  int failed =
      model->create_weights(&weights, &error) ||
      model->create_context(weights, /*threads=*/1, &context, &error) ||
      model->register_operator(context, "median", median, NULL, &error) ||
      model->run(context, DLC_FORWARD, &input, &output, &error);
  model->destroy_context(context);
  model->destroy_weights(weights);
  if (failed) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  for (int row = 0; row < 2; ++row)
    printf("%g %g %g\n", scaled[row][0], scaled[row][1], scaled[row][2]);
  return 0;
}
