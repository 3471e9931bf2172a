//===- Reports.h - What --info, --bench and --profile print ---------------===//

#ifndef DLC_TOOLS_DLC_RUN_REPORTS_H
#define DLC_TOOLS_DLC_RUN_REPORTS_H

#include "dlc/Library/LoadedModel.h"

#include <vector>

namespace dlc {

void printSignature(const LoadedModel &model);
void printLatency(std::vector<double> seconds, double firstRunSeconds,
                  size_t workspaceBytes);
/// Each kernel has run at least once.
void printProfile(const std::vector<dlc_kernel_profile> &kernels);

} // namespace dlc

#endif // DLC_TOOLS_DLC_RUN_REPORTS_H
