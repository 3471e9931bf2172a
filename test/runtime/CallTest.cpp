//===- CallTest.cpp - Describing, querying and running --------------------===//

#include "LibraryTest.h"

#include <cstring>

namespace dlc::test {
namespace {

using Call = WindowSumTest;

TEST_F(Call, DescribesItself) {
  EXPECT_EQ(library->api_version, DLC_API_VERSION);
  EXPECT_STREQ(library->name, "window");
  EXPECT_STREQ(library->precision, "highest");
  ASSERT_EQ(library->num_entries, 1);
  const dlc_entry_info &entry = *library->entries[DLC_FORWARD];
  ASSERT_EQ(entry.num_inputs, 2);
  ASSERT_EQ(entry.num_outputs, 2);
  EXPECT_STREQ(entry.inputs[1]->name, "bias");
  EXPECT_EQ(entry.inputs[1]->dtype, DLC_INT32);
  EXPECT_EQ(entry.inputs[0]->flags, DLC_TENSOR_FLATTENED);
  EXPECT_EQ(entry.outputs[0]->shape[1], DLC_RUNTIME_EXTENT);
  EXPECT_STREQ(entry.outputs[0]->extents[1], "W - 2");
}

TEST_F(Call, HasNoWeightsToLoad) {
  EXPECT_EQ(library->num_weights, 0);
  dlc_weights *loaded = weights;
  EXPECT_EQ(library->load_weights("model.params", &loaded, &error),
            DLC_INVALID_ARGUMENT);
  EXPECT_THAT(error.message, testing::HasSubstr("call create_weights"));
  EXPECT_EQ(loaded, nullptr);
}

TEST_F(Call, QueryNeedsNoDataAndLeavesItAlone) {
  inputs[0].data = inputs[1].data = nullptr;
  outputs[0] = makeTensor(sums.data(), DLC_BOOL, {});
  ASSERT_EQ(query(), DLC_OK);
  EXPECT_EQ(outputs[0].data, sums.data());
  EXPECT_EQ(outputs[0].dtype, DLC_FLOAT32);
  EXPECT_THAT(std::vector(outputs[0].shape, outputs[0].shape + outputs[0].rank),
              testing::ElementsAre(5, 5));
  // Alignment, scratch for two threads, and 140 bytes of arena.
  EXPECT_EQ(workspaceBytes, 63 + 2 * 64 + 192);
}

TEST_F(Call, FollowsChangingShapesAndAddresses) {
  for (auto [rows, width] : {std::pair(1, 3), {300, 1000}, {7, 5}, {5, 7}}) {
    setShape(rows, width);
    expectCorrectRun();
    std::vector<float> old = std::exchange(sums, std::vector(sums));
    outputs[0].data = sums.data();
    expectCorrectRun();
  }
}

TEST_F(Call, RunsAnEmptyBatchWithoutData) {
  setShape(0, 7);
  inputs[0].data = inputs[1].data = outputs[0].data = outputs[1].data = nullptr;
  EXPECT_EQ(run(), DLC_OK) << error.message;
}

TEST_F(Call, TakesAFlattenedInputInAnyShape) {
  setShape(5, 12);
  inputs[0] = makeTensor(data.data(), DLC_FLOAT32, {5, 2, 3, 2});
  expectCorrectRun();
}

TEST_F(Call, TakesTensorsAtAnyAlignment) {
  std::vector<char> in(1 + data.size() * 4), out(3 + sums.size() * 4);
  inputs[0].data = std::memcpy(&in[1], data.data(), data.size() * 4);
  outputs[0].data = &out[3];
  ASSERT_EQ(run(), DLC_OK);
  std::memcpy(sums.data(), &out[3], sums.size() * 4);
  EXPECT_TRUE(isCorrect());
}

TEST_F(Call, ExplainsBadInputsAndRecovers) {
  auto expectRefusal = [&](size_t position, dlc_tensor tensor,
                           dlc_status status, const std::string &message) {
    dlc_tensor good = std::exchange(inputs[position], tensor);
    expectFailure(run(), status, message);
    expectFailure(query(), status, message);
    inputs[position] = good;
    expectCorrectRun();
  };
  void *any = data.data();
  expectRefusal(0, makeTensor(any, DLC_FLOAT64, {5, 7}), DLC_INVALID_ARGUMENT,
                "input 'data' has type float64, but must have float32");
  expectRefusal(0, {any, -7, 2, {5, 7}}, DLC_INVALID_ARGUMENT,
                "input 'data' has type unknown, but must have float32");
  expectRefusal(0, {any, DLC_FLOAT32, 17, {}}, DLC_BAD_SHAPE,
                "input 'data' has rank 17, but ranks go from 0 to 16");
  expectRefusal(1, makeTensor(any, DLC_INT32, {5, 1}), DLC_BAD_SHAPE,
                "input 'bias' has shape (5, 1), but must have rank 1: (N)");
  expectRefusal(1, makeTensor(any, DLC_INT32, {4}), DLC_BAD_SHAPE,
                "input 'bias' has shape (4), but must have (N) with N = 5");
  expectRefusal(0, makeTensor(any, DLC_FLOAT32, {5, -7}), DLC_BAD_SHAPE,
                "input 'data' has shape (5, -7), with a negative extent");
  expectRefusal(0, makeTensor(any, DLC_FLOAT32, {5, 1L << 40}), DLC_BAD_SHAPE,
                "input 'data' has shape (5, 1099511627776), past the limit of "
                "2^40 elements");
  // The negative output extent is only a consequence.
  expectRefusal(0, makeTensor(any, DLC_FLOAT32, {5, 1}), DLC_BAD_SHAPE,
                "node 'window': the width is 1, but must be at least 3");
}

TEST_F(Call, ExplainsBadOutputs) {
  outputs[0].shape[1] = 7;
  expectFailure(run(), DLC_BAD_SHAPE,
                "output 'sums' has shape (5, 7), but these inputs give (5, 5)");
  outputs[0].dtype = DLC_INT8;
  expectFailure(run(), DLC_INVALID_ARGUMENT,
                "output 'sums' has type int8, but must have float32");
}

TEST_F(Call, RefusesOverlapButNotNeighbours) {
  data.resize(35 + 5);
  inputs[0].data = data.data();
  outputs[1].data = &data[35];
  EXPECT_EQ(run(), DLC_OK);
  outputs[1].data = &data[34];
  for (int repeat = 0; repeat < 2; ++repeat)
    expectFailure(run(), DLC_INVALID_ARGUMENT,
                  "output 'first' overlaps input 'data'");
  outputs[1].data = &sums[3];
  expectFailure(run(), DLC_INVALID_ARGUMENT,
                "output 'first' overlaps output 'sums'");
}

TEST_F(Call, RefusesBadArguments) {
  dlc_context *other = context;
  expectFailure(library->create_context(weights, -1, &other, &error),
                DLC_INVALID_ARGUMENT,
                "the number of threads is -1, but must be from 0 to 1024");
  EXPECT_EQ(other, nullptr);
  expectFailure(library->create_context(nullptr, 1, &other, &error),
                DLC_INVALID_ARGUMENT, "`weights` is NULL");
  expectFailure(library->run(nullptr, 0, inputs.data(), outputs.data(), &error),
                DLC_INVALID_ARGUMENT, "`context` is NULL");
  expectFailure(library->run(context, 1, inputs.data(), outputs.data(), &error),
                DLC_INVALID_ARGUMENT, "there is no entry 1; the library has 1");
  expectFailure(library->run(context, 0, nullptr, outputs.data(), &error),
                DLC_INVALID_ARGUMENT, "`inputs` is NULL");
  expectFailure(library->run(context, 0, inputs.data(), nullptr, &error),
                DLC_INVALID_ARGUMENT, "`outputs` is NULL");
  inputs[1].data = nullptr;
  expectFailure(run(), DLC_INVALID_ARGUMENT,
                "the data of input 'bias' is NULL");
  EXPECT_EQ(library->create_weights(nullptr, nullptr), DLC_INVALID_ARGUMENT);
}

TEST_F(Call, ContextKeepsItsWeightsAlive) {
  library->destroy_weights(std::exchange(weights, nullptr));
  expectCorrectRun();
}

TEST_F(Call, ProfilesEachKernel) {
  EXPECT_EQ(library->get_profile(context, 0, 0), nullptr);
  ASSERT_EQ(library->set_profiling(context, 1, &error), DLC_OK);
  expectCorrectRun();
  expectCorrectRun();
  ASSERT_EQ(library->set_profiling(context, 0, &error), DLC_OK);
  expectCorrectRun();

  const dlc_kernel_profile *window = library->get_profile(context, 0, 1);
  ASSERT_NE(window, nullptr);
  EXPECT_STREQ(window->nodes, "window");
  EXPECT_STREQ(window->algorithm, "direct");
  EXPECT_EQ(window->flops, 3 * 35);
  EXPECT_EQ(window->bytes, 8 * 35);
  EXPECT_EQ(window->runs, 2);
  EXPECT_GT(window->nanoseconds, 0);
  EXPECT_EQ(library->get_profile(context, 0, 2), nullptr);
  EXPECT_EQ(library->get_profile(context, 0, -1), nullptr);

  ASSERT_EQ(library->set_profiling(context, 1, &error), DLC_OK);
  EXPECT_EQ(library->get_profile(context, 0, 1)->runs, 0);
}

} // namespace
} // namespace dlc::test
