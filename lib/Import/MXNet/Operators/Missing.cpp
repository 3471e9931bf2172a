//===- Missing.cpp - Operators that have no converter, and why ------------===//

#include "../Operators.h"

using namespace dlc;
using namespace dlc::mxnet;

void mxnet::addMissingOperators(OperatorTable &table) {
  table.addMissing(
      {"_contrib_calibrate_entropy", "_contrib_dequantize", "_contrib_quantize",
       "_contrib_quantize_asym", "_contrib_quantize_v2", "_contrib_requantize",
       "_contrib_quantized_act", "_contrib_quantized_batch_norm",
       "_contrib_quantized_concat", "_contrib_quantized_conv",
       "_contrib_quantized_elemwise_add", "_contrib_quantized_elemwise_mul",
       "_contrib_quantized_embedding", "_contrib_quantized_flatten",
       "_contrib_quantized_fully_connected", "_contrib_quantized_pooling",
       "_contrib_quantized_rnn"},
      "belongs to a quantized model");
  table.addMissing({"_sg_mkldnn_conv", "_sg_mkldnn_fully_connected",
                    "_sg_mkldnn_selfatt_qk", "_sg_mkldnn_selfatt_valatt"},
                   "is a group of nodes that MXNet fused for oneDNN");
  table.addMissing(
      {"_contrib_dgl_adjacency", "_contrib_dgl_csr_neighbor_non_uniform_sample",
       "_contrib_dgl_csr_neighbor_uniform_sample", "_contrib_dgl_graph_compact",
       "_contrib_dgl_subgraph", "_contrib_edge_id", "_contrib_getnnz"},
      "asks which elements a sparse matrix stores, and dlc's tensors are "
      "dense");
  table.addMissing({"_contrib_boolean_mask", "_npi_boolean_mask"},
                   "gives a result whose shape depends on the data; use "
                   "`where` in its place");
  table.addMissing(
      {"_CachedOp", "_CachedOpThreadSafe", "_CustomFunction", "_NoGradient"},
      "is a part of MXNet's executor or of its autograd; export the model "
      "before it is partitioned or differentiated");
  table.addMissing({"_NDArray", "_Native"},
                   "holds the address of a Python function in the process that "
                   "saved the model; use `Custom` in its place");
  table.addMissing({"_imdecode", "_onehot_encode", "_set_value"},
                   "writes into an existing NDArray, and cannot be a node of a "
                   "graph in MXNet either");
}
