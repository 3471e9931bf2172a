dlc_add_library(DlcTarget CostModel.cpp Staging.cpp Target.cpp LINK DlcNN)
