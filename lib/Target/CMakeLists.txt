dlc_add_library(DlcTarget Correlation.cpp CostModel.cpp GpuLibrary.cpp
  GpuProducts.cpp Staging.cpp Target.cpp Winograd.cpp LINK DlcNN)
