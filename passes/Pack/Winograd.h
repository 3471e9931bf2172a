//===- Winograd.h - Lays a convolution out for nn.winograd ----------------===//

#ifndef DLC_PASSES_PACK_WINOGRAD_H
#define DLC_PASSES_PACK_WINOGRAD_H

#include "dlc/NN/Builder.h"
#include "dlc/Target/CostModel.h"

namespace dlc {

Value buildWinograd(nn::Builder &builder, const Target &target, nn::ConvOp op,
                    const ContractionShape &shape, const WinogradPlan &plan);

} // namespace dlc

#endif // DLC_PASSES_PACK_WINOGRAD_H
